"""Python values as JSON and binary buffers. docs/saving.md has the format.

JSON's own values stand for themselves. Any other is an object whose "$" names its kind.
"""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import count, pairwise
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary, finalize

import numpy as np

from manymesh.model.material import Material
from manymesh.model.transform import Array
from manymesh.scene.sets.fields import check_count
from manymesh.scene.uniforms import uniform_values
from manymesh.wire import kinds
from manymesh.wire.errors import refuse_unknown
from manymesh.wire.format import Fields
from manymesh.wire.records import check_types, with_defaults, without_defaults

Buffer = bytes | bytearray | memoryview

_EXACT_IN_JSON = frozenset({type(None), bool, int, str})
_DTYPES = {"|b1", "|i1", "|u1", "<f2", *(f"<{c}{n}" for c in "iuf" for n in "248")}
_BASIC_KINDS = "same", "array", "objects", "ragged", "bytes", "dict", "uniforms"
_MOST_AXES = 32
_COPIED_BYTES = 1024  # A smaller array is not worth keeping its whole packet for.


class Encoded(NamedTuple):
    """The buffers may be views of the scene, so use them before it changes."""

    text: bytes
    buffers: Sequence[Buffer]
    arrays: Mapping[int, Array] = {}  # Those that the buffers show, by their places in the list.


class Buffers:
    """Those of one message. Each serves once, so a small file cannot stand for a huge scene."""

    def __init__(self, lengths: Iterable[int], read: Callable[[int], Buffer]) -> None:
        self._unread, self._read = dict(enumerate(lengths)), read

    def take(self, number: int, size_bytes: int | None = None) -> Buffer:
        length = self._unread.pop(number, None)
        if length is None or size_bytes not in (None, length):
            raise ValueError(f"buffer {number!r:.20} is missing, or of another size")
        return self._read(number)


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

    def __init__(self) -> None:
        self.tables: WeakValueDictionary[tuple[int, int], Uniforms] = WeakValueDictionary()
        self.ended: list[int] = []  # Shared values that the reader may now forget.
        self.as_text: set[str] = set()  # The classes of values that crossed as their text.
        self._names = {kind.cls: name for name, kind in kinds.KINDS.items()}
        self._numbers: WeakKeyDictionary[object, int] = WeakKeyDictionary()
        self._next_numbers = count()
        self._table_of: WeakKeyDictionary[Material, Uniforms] = WeakKeyDictionary()
        self._endings: WeakKeyDictionary[object, finalize[Any, Any]] = WeakKeyDictionary()
        self._buffers: list[Buffer] = []
        self._arrays: dict[int, Array] = {}

    def encode(self, value: Any) -> Encoded:
        self._buffers, self._arrays = [], {}
        buffers, arrays = self._buffers, self._arrays
        try:
            text = json.dumps(self._plain(value), separators=(",", ":"), check_circular=False)
        finally:
            self._buffers, self._arrays = [], {}
        return Encoded(text.encode(), buffers, arrays)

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
            if name := self._names.get(base):
                return self._of_kind(name, float(value) if base is float else value)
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
            raise TypeError(f"a {cls.__name__} cannot be sent until wire/format.py has it")
        self.as_text.add(cls.__name__)
        return str(value)

    def _each(self, values: Iterable[Any]) -> list[Any]:
        listed = list(values)
        return listed if {*map(type, listed)} <= _EXACT_IN_JSON else [*map(self._plain, listed)]

    def _named(self, fields: Mapping[str, Any]) -> Fields:
        return {name: self._plain(value) for name, value in fields.items()}

    def _of_kind(self, name: str, value: Any) -> Any:
        kind = kinds.KINDS[name]
        if kind.cls is float and math.isfinite(value):
            return value
        if kind.shared and (known := self._known(value)):
            return known
        fields = kind.fields_of(value)
        if isinstance(value, Material):
            fields["uniforms"] = self._uniforms(value)
        plain = {"$": name, **self._named(without_defaults(name, fields))}
        return plain | self._new(value) if kind.shared else plain

    def _uniforms(self, material: Material) -> Uniforms | Fields:
        """Materials that share a table go on sharing it, so they still share a batch."""
        if not (material.uniforms or material.object_uniforms):
            return {}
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
        self._arrays[place := len(self._buffers) - 1] = flat.reshape(array.shape)
        return {"$": "array", "dtype": flat.dtype.str, "shape": array.shape, "buffer": place}


class Decoder:
    """`strict` adds the slower checks that a file needs."""

    def __init__(self, strict: bool = False) -> None:
        self._strict = strict
        self._shared: dict[int, Any] = {}

    def decode(self, encoded: Encoded) -> Any:
        text, buffers, _ = encoded
        return self.read(text, Buffers(map(len, buffers), buffers.__getitem__))

    def read(self, text: bytes, buffers: Buffers) -> Any:
        build = partial(self._build, buffers)
        return json.loads(text, object_hook=build, parse_constant=_refuse_constant)

    def forget(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._shared.pop(number, None)

    def _build(self, buffers: Buffers, fields: Fields) -> Any:
        name = fields.pop("$", None)
        if name is None:
            return fields
        kind = kinds.KINDS.get(name)
        # Only these have a number, or tuples of earlier tuples could double at each step.
        is_shared = kind.shared if kind else name == "uniforms"
        number = fields.pop("#") if is_shared else None
        if kind:
            value = kind.build(**with_defaults(name, fields, f"field of a {name}"))
            if self._strict and hasattr(value, "_fields"):
                check_types(value)
        else:
            value = self._basic(name, fields, buffers)
        if number is not None:
            if self._strict and number in self._shared:
                raise ValueError(f"two values have the number {number!r:.20}")
            self._shared[number] = value
        return value

    def _basic(self, name: str, fields: Fields, buffers: Buffers) -> Any:
        match name, fields:
            case "same", {"as": number}:
                return self._shared[number]
            case "array", {"dtype": dtype, "shape": [*shape], "buffer": number}:
                return _array(dtype, shape, buffers, number)
            case "objects", {"items": [*items], "shape": [*shape]}:
                return np.fromiter(items, object, len(items)).reshape(_checked_shape(shape))
            case "ragged", {"lengths": np.ndarray() as lengths, "data": bytes(data)}:
                check_count(lengths.size)
                ends = lengths.cumsum(dtype=np.int64).tolist()
                return np.fromiter((data[a:b] for a, b in pairwise([0, *ends])), object, len(ends))
            case "bytes", {"buffer": number}:
                return bytes(buffers.take(number))
            case "dict", {"items": [*items]}:
                return dict(items)
            case "uniforms", {"values": dict(values)}:
                for uniform, value in values.items() if self._strict else ():
                    uniform_values(uniform, value)
                return values
        refuse_unknown("kind of value", [name], _BASIC_KINDS)
        raise ValueError(f"a value of the kind {name} cannot have {fields!r:.60}")


def _array(dtype: str, shape: list[int], buffers: Buffers, number: int) -> Array:
    refuse_unknown("type of number", [dtype], _DTYPES)
    size_bytes = math.prod(_checked_shape(shape)) * np.dtype(dtype).itemsize
    array = np.frombuffer(buffers.take(number, size_bytes), dtype).reshape(shape)
    if array.dtype == bool:
        return array.view(np.uint8) != 0  # type: ignore[no-any-return]
    return array.copy() if array.nbytes <= _COPIED_BYTES else array


def _checked_shape(shape: list[Any]) -> list[int]:
    """Any number of empty rows would take no bytes."""
    if len(shape) > _MOST_AXES or {*map(type, shape)} - {int} or min(shape[1:], default=1) < 1:
        raise ValueError(f"an array cannot be shaped {shape!r:.60}")
    return shape


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")
