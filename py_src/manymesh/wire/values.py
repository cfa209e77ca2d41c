"""Python values as JSON and binary buffers. docs/saving.md has the format.

JSON's own values stand for themselves. Any other is an object whose "$" names its kind.
"""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import count, pairwise
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary, finalize

import numpy as np

from manymesh.model.material import Material
from manymesh.model.transform import Array
from manymesh.scene.sets.instances import InstanceSet
from manymesh.wire import kinds
from manymesh.wire.errors import UnknownError, refuse_unknown
from manymesh.wire.reflection import Fields, check_types

Buffer = bytes | bytearray | memoryview

_EXACT_IN_JSON = frozenset({type(None), bool, int, str})
_DTYPES = {"|b1", "|i1", "|u1", "<f2", *(f"<{c}{n}" for c in "iuf" for n in "248")}
_COPIED_BYTES = 1024  # A smaller array is not worth keeping its whole packet for.


class Encoded(NamedTuple):
    """The buffers may be views of the scene, so use them before it changes."""

    text: bytes
    buffers: Sequence[Buffer]


class SetNumber(NamedTuple):
    """Stands for a set, as its sender numbers them."""

    number: int


class Uniforms:
    """A material's table of uniforms. Unlike a dict, it can be watched for its end.

    Functions cannot cross, so each of `object_uniforms` is fixed at its first value.
    """

    def __init__(self, material: Material) -> None:
        self.table, self.functions = material.uniforms, material.object_uniforms
        self._fixed = {name: function(0) for name, function in self.functions.items()}

    def values(self) -> dict[str, Any]:
        return {**self.table, **self._fixed}


class Encoder:
    """Remembers what its reader already has."""

    def __init__(self, number_of_set: Mapping[InstanceSet, int]) -> None:
        self.tables: WeakValueDictionary[tuple[int, int], Uniforms] = WeakValueDictionary()
        self.ended: list[int] = []  # Shared values that the reader may now forget.
        self.as_text: set[str] = set()  # The classes of values that crossed as their text.
        self._number_of_set = number_of_set
        self._kinds = {kind.cls: kind for kind in kinds.KINDS}
        self._numbers: WeakKeyDictionary[object, int] = WeakKeyDictionary()
        self._next_numbers = count()
        self._table_of: WeakKeyDictionary[Material, Uniforms] = WeakKeyDictionary()
        self._endings: WeakKeyDictionary[object, finalize[Any, Any]] = WeakKeyDictionary()
        self._buffers: list[Buffer] = []

    def encode(self, value: Any) -> Encoded:
        buffers = self._buffers = []
        try:
            text = json.dumps(self._plain(value), separators=(",", ":"), check_circular=False)
        finally:
            self._buffers = []
        return Encoded(text.encode(), buffers)

    def close(self) -> None:
        for ending in list(self._endings.values()):
            ending.detach()

    def _plain(self, value: Any) -> Any:
        cls = type(value)
        if cls in _EXACT_IN_JSON or (cls is float and math.isfinite(value)):
            return value
        if cls is list:
            return self._each(value)
        for base in cls.__mro__:
            if kind := self._kinds.get(base):
                return self._of_kind(kind, float(value) if base is float else value)
        if isinstance(value, Mapping):
            if all(type(key) is str and key != "$" for key in value):
                return self._named(value)
            return {"$": "dict", "items": self._each(map(list, value.items()))}
        return self._other(value)

    def _other(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, Buffer):
            self._buffers.append(bytes(value))
            return {"$": "bytes", "buffer": len(self._buffers) - 1}
        if isinstance(value, Uniforms):
            known = self._known(value)
            return known or {"$": "uniforms", "values": self._plain(value.values())} | self._new(
                value
            )
        if isinstance(value, InstanceSet):
            return {"$": "set", "number": self._number_of_set[value]}
        if isinstance(value, np.generic) and not isinstance(value.item(), np.generic):
            return self._plain(value.item())
        if isinstance(value, str | int):  # A subclass, which JSON writes as its base.
            return value
        if isinstance(value, Sequence):
            return self._each(value)
        if hasattr(value, "__array__"):
            return self._array(np.asarray(value))
        cls = type(value)
        if cls.__module__.startswith("manymesh."):
            raise TypeError(f"a {cls.__name__} cannot be sent until wire/kinds.py lists it")
        self.as_text.add(cls.__name__)
        return str(value)

    def _each(self, values: Iterable[Any]) -> list[Any]:
        listed = list(values)
        return listed if {*map(type, listed)} <= _EXACT_IN_JSON else [*map(self._plain, listed)]

    def _named(self, fields: Mapping[str, Any]) -> Fields:
        return {name: self._plain(value) for name, value in fields.items()}

    def _of_kind(self, kind: kinds.Kind, value: Any) -> Any:
        if kind.cls is float and math.isfinite(value):
            return value
        if kind.shared and (known := self._known(value)):
            return known
        fields = kind.fields_of(value)
        if isinstance(value, Material) and (value.uniforms or value.object_uniforms):
            fields.pop("object_uniforms", None)
            fields["uniforms"] = self._uniforms(value)
        plain = {"$": kind.cls.__name__, **self._named(fields)}
        return plain | self._new(value) if kind.shared else plain

    def _uniforms(self, material: Material) -> Uniforms:
        """Materials that share a table go on sharing it, so they still share a batch."""
        key = id(material.uniforms), id(material.object_uniforms or None)
        table = self._table_of[material] = self.tables.get(key) or Uniforms(material)
        self.tables[key] = table
        return table

    def _known(self, value: object) -> Fields | None:
        number = self._numbers.get(value)
        return None if number is None else {"$": "same", "as": number}

    def _new(self, value: object) -> Fields:
        number = self._numbers[value] = next(self._next_numbers)
        self._endings[value] = finalize(value, self.ended.append, number)
        return {"#": number}

    def _array(self, array: Array) -> Fields:
        if array.dtype == object and array.ndim == 1 and {*map(type, array)} == {bytes}:
            lengths = np.fromiter(map(len, array), np.uint32, len(array))
            return {"$": "ragged", **self._named({"lengths": lengths, "data": b"".join(array)})}
        if array.dtype.kind not in "biuf":
            return {
                "$": "objects",
                "shape": array.shape,
                "items": self._each(array.ravel().tolist()),
            }
        dtype = np.dtype("f8") if array.itemsize > 8 else array.dtype
        flat = np.ascontiguousarray(array, dtype.newbyteorder("<")).reshape(-1)
        self._buffers.append(flat.view(np.uint8).data)
        place = len(self._buffers) - 1
        return {"$": "array", "dtype": flat.dtype.str, "shape": array.shape, "buffer": place}


class Decoder:
    """Builds only the given kinds. `strict` adds the slower checks that a file needs."""

    def __init__(self, known: Iterable[kinds.Kind] | None = None, strict: bool = False) -> None:
        self._kinds = {kind.cls.__name__: kind for kind in known or kinds.KINDS}
        self._strict = strict
        self._shared: dict[int, Any] = {}
        self._buffers: dict[int, Buffer] = {}

    def decode(self, encoded: Encoded) -> Any:
        self._buffers = dict(enumerate(encoded.buffers))
        try:
            return json.loads(
                encoded.text, object_hook=self._build, parse_constant=_refuse_constant
            )
        finally:
            self._buffers = {}

    def forget(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._shared.pop(number, None)

    def _build(self, fields: Fields) -> Any:
        name = fields.pop("$", None)
        if name is None:
            return fields
        number = fields.pop("#", None)
        if kind := self._kinds.get(name):
            refuse_unknown(f"field of a {name}", fields, kind.names)
            value = kind.build(**fields)
            if self._strict and hasattr(value, "_fields"):
                check_types(value)
        else:
            value = self._basic(name, fields)
        if number is not None:
            self._shared[number] = value
        return value

    def _basic(self, name: str, fields: Fields) -> Any:
        match name:
            case "same":
                return self._shared[fields["as"]]
            case "array":
                refuse_unknown("type of number", [fields["dtype"]], _DTYPES)
                # Each buffer serves once, so a small file cannot stand for a huge scene.
                array = np.frombuffer(self._buffers.pop(fields["buffer"]), fields["dtype"])
                array = array.reshape(fields["shape"])
                if array.dtype == bool:
                    return array.view(np.uint8) != 0
                return array.copy() if array.nbytes <= _COPIED_BYTES else array
            case "objects":
                items = fields["items"]
                return np.fromiter(items, object, len(items)).reshape(fields["shape"])
            case "ragged":
                ends, data = fields["lengths"].cumsum(dtype=np.int64).tolist(), fields["data"]
                return np.fromiter((data[a:b] for a, b in pairwise([0, *ends])), object, len(ends))
            case "bytes":
                return bytes(self._buffers.pop(fields["buffer"]))
            case "dict":
                return dict(fields["items"])
            case "uniforms":
                return dict(fields["values"])
            case "set":
                return SetNumber(fields["number"])
        raise UnknownError("kind of value", name)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")
