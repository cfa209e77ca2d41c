"""A glTF file's JSON and binary data. Every read is checked, and a fault names its field."""

import binascii
import struct
from typing import Any, NoReturn
from urllib.parse import unquote, unquote_to_bytes

import numpy as np

from manymesh.formats import limits
from manymesh.formats.files import FileSet
from manymesh.formats.geometry import Array
from manymesh.formats.text import excerpt, parse_json
from manymesh.model.problems import FormatError, Problem, Severity

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Fields:
    """A JSON object that knows its place in the file."""

    def __init__(self, value: Any, path: str, file: str) -> None:
        if not isinstance(value, dict):
            raise FormatError(file, f"{path or 'the top level'} must be a JSON object")
        self.value: dict[str, Any] = value
        self.path, self.file = path, file

    def __contains__(self, key: str) -> bool:
        return self.value.get(key) is not None

    def place(self, key: str) -> str:
        return f"{self.path}.{key}".strip(".")

    def fail(self, key: str, reason: str) -> NoReturn:
        raise FormatError(self.file, f"{self.place(key)} {reason}")

    def _wrong(self, key: str, wanted: str) -> NoReturn:
        found = f"is {excerpt(str(self.value[key]))}" if key in self else "is missing"
        self.fail(key, f"{found}; it must be {wanted}")

    def _get(self, key: str, default: Any) -> Any:
        return self.value[key] if key in self else default

    def child(self, key: str) -> "Fields":
        return Fields(self._get(key, {}), self.place(key), self.file)

    def extension(self, name: str) -> "Fields | None":
        if "extensions" not in self or name not in self.child("extensions"):
            return None
        return self.child("extensions").child(name)

    def items(self, key: str) -> list[Any]:
        value = self._get(key, [])
        return value if isinstance(value, list) else self._wrong(key, "a list")

    def children(self, key: str) -> list["Fields"]:
        place = self.place(key)
        return [
            Fields(each, f"{place}[{at}]", self.file) for at, each in enumerate(self.items(key))
        ]

    def text(self, key: str, default: str = "") -> str:
        value = self._get(key, default)
        if not isinstance(value, str):
            self._wrong(key, "text")
        return value.encode(errors="replace").decode()  # JSON can spell half a character.

    def whole(self, key: str, default: int | None = None) -> int:
        value = self._get(key, default)
        if type(value) not in (int, float) or not 0 <= value < 2**31 or value % 1:
            self._wrong(key, "a whole number, 0 or more")
        return int(value)

    def choice(self, key: str, choices: dict[Any, Any], default: Any = None) -> Any:
        value = self._get(key, default)
        if type(value) not in (int, float, str) or value not in choices:
            self._wrong(key, f"one of {', '.join(map(str, choices))}")
        return choices[value]

    def number(self, key: str, default: float) -> float:
        value = self._get(key, default)
        return float(value) if _is_number(value) else self._wrong(key, "a finite number")

    def numbers(self, key: str, default: list[float]) -> list[float]:
        values = self._get(key, default)
        if values is not default and not (
            isinstance(values, list)
            and len(values) == len(default)
            and all(map(_is_number, values))
        ):
            self._wrong(key, f"{len(default)} finite numbers")
        return [float(value) for value in values]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= limits.COORDINATE


def within_range(values: Array, owner: Fields, key: str) -> Array:
    if values.size and not -limits.COORDINATE <= values.min() <= values.max() <= limits.COORDINATE:
        owner.fail(key, "holds a number that is not finite, or is too large to draw")
    return values


def _split_glb(data: bytes, file: str) -> tuple[bytes, memoryview | None]:
    """The JSON chunk and the binary chunk."""
    if len(data) < 20:
        raise FormatError(file, f"the GLB header is cut short after {len(data)} bytes")
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise FormatError(file, f"this is GLB version {version}; export it as glTF 2.0")
    if length > len(data):
        raise FormatError(file, f"it is cut short: {len(data):,} of the {length:,} bytes stated")
    chunks: dict[bytes, memoryview] = {}
    start = 12
    while start + 8 <= length and len(chunks) < 2:
        size, kind = struct.unpack_from("<I4s", data, start)
        if start + 8 + size > length or (start == 12) != (kind == b"JSON"):
            raise FormatError(file, f"the GLB chunk at byte {start} has a wrong length or type")
        chunks[kind] = memoryview(data)[start + 8 : start + 8 + size]
        start += 8 + size
    return bytes(chunks.get(b"JSON", b"")).rstrip(b"\0"), chunks.get(b"BIN\0")


class Document:
    def __init__(self, files: FileSet, file: str) -> None:
        self.files, self.file = files, file
        self.problems: list[Problem] = []
        data, self._binary = files.read(file), None
        self._own_bytes = len(data)
        if data.startswith(b"glTF"):
            data, self._binary = _split_glb(data, file)
        elif file.lower().endswith(".glb") and not data.lstrip().startswith(b"{"):
            raise FormatError(file, f"a GLB starts with 'glTF', but this starts with {data[:24]!r}")
        self.root = Fields(parse_json(data, file), "", file)
        self._lists: dict[str, list[Fields]] = {}
        self._sources: dict[str, memoryview] = {}
        self._arrays: dict[str, Array] = {}
        self._rows_read = self._zero_rows = 0

    def report(self, severity: Severity, message: str) -> None:
        self.problems.append(Problem(severity, self.file, message))

    def all(self, kind: str) -> list[Fields]:
        if kind not in self._lists:
            limits.check(self.file, len(self.root.items(kind)), limits.PLACEMENTS, kind)
            self._lists[kind] = self.root.children(kind)
        return self._lists[kind]

    def append(self, kind: str, value: dict[str, Any]) -> int:
        """Adds an entry to a top-level list, and gives its index."""
        entries = self.all(kind)
        entries.append(Fields(value, f"{kind}[{len(entries)}]", self.file))
        return len(entries) - 1

    def hold(self, data: bytes) -> dict[str, Any]:
        """Keeps decoded bytes as a new buffer, and gives the fields of a view of them."""
        index = self.append("buffers", {})
        self._sources[f"/buffers[{index}]"] = memoryview(data)
        return {"buffer": index, "byteOffset": 0, "byteLength": len(data)}

    def follow(self, owner: Fields, key: str, kind: str) -> Fields:
        """The entry of a top-level list that a field points at."""
        index, entries = owner.whole(key), self.all(kind)
        if index >= len(entries):
            owner.fail(key, f"is {index}, but the file has {len(entries)} {kind}")
        return entries[index]

    def uri_bytes(self, owner: Fields) -> memoryview:
        """What a `uri` holds or names. Nothing is fetched."""
        uri = owner.text("uri")
        if uri.startswith("data:"):
            header, _, body = uri.partition(",")
            try:
                data = unquote_to_bytes(body) if "%" in body else body.encode()
                return memoryview(binascii.a2b_base64(data + b"==") if "base64" in header else data)
            except binascii.Error:
                owner.fail("uri", "is not valid base64")
        name = self.files.resolve(unquote(uri), self.file) or self.files.resolve(uri, self.file)
        if name is None:
            why = "is an address, and is never fetched" if "://" in uri else "is missing"
            owner.fail("uri", f"{excerpt(uri, 200)} {why}; add the file beside the model")
        if name not in self._sources:
            self._sources[name] = memoryview(self.files.read(name))
        return self._sources[name]

    def view_bytes(self, view: Fields) -> memoryview:
        buffer = self.follow(view, "buffer", "buffers")
        if (key := "/" + buffer.path) not in self._sources:
            if "uri" in buffer:
                self._sources[key] = self.uri_bytes(buffer)
            elif self._binary is not None:
                self._sources[key] = self._binary
            else:
                buffer.fail("uri", "is missing, and there is no binary chunk")
        data, start = self._sources[key], view.whole("byteOffset", 0)
        stop = start + view.whole("byteLength")
        if stop > len(data):
            view.fail("", f"ends at byte {stop:,}, but {buffer.path} is cut short at {len(data):,}")
        return data[start:stop]

    def _elements(self, owner: Fields, dtype: str, count: int, width: int) -> Array:
        view = self.follow(owner, "bufferView", "bufferViews")
        data, start, size = self.view_bytes(view), owner.whole("byteOffset", 0), int(dtype[-1])
        stride = view.whole("byteStride", 0) or size * width
        if stride < size * width:
            view.fail("byteStride", f"is {stride}, less than one element of {owner.path}")
        if not count:
            return np.empty((0, width), dtype)
        if (stop := start + stride * (count - 1) + size * width) > len(data):
            owner.fail("", f"needs {stop:,} bytes, but {view.path} has {len(data):,}")
        return np.ndarray((count, width), dtype, data, start, (stride, size)).copy()

    def count(self, owner: Fields, key: str) -> int:
        """How many elements the accessor that a field points at says that it has."""
        accessor = self.follow(owner, key, "accessors")
        count = accessor.whole("count")
        limits.check(self.file, count, limits.VERTICES, f"elements in {accessor.path}")
        return count

    def has_data(self, owner: Fields, key: str) -> bool:
        self.count(owner, key)
        accessor = self.follow(owner, key, "accessors")
        return "bufferView" in accessor or "sparse" in accessor

    def require_data(self, owner: Fields, key: str) -> None:
        """Fails unless the file holds, or can afford, as many elements as the accessor states."""
        accessor, count = self.follow(owner, key, "accessors"), self.count(owner, key)
        if "bufferView" in accessor:
            view = self.follow(accessor, "bufferView", "bufferViews")
            if count > len(self.view_bytes(view)):
                accessor.fail("count", f"is {count:,}, more than {view.path} can hold")
        else:
            self._allow_zeros(accessor, count)

    def _allow_zeros(self, accessor: Fields, count: int) -> None:
        """Zeros take no room in a file, so they are rationed by the size of what does."""
        self._zero_rows += count
        stored_bytes = self._own_bytes + sum(map(len, self._sources.values()))
        what = f"elements without data, up to {accessor.path},"
        limits.check(self.file, self._zero_rows, limits.ZERO_ROWS + stored_bytes, what)

    def array(self, owner: Fields, key: str, *widths: int, count: int | None = None) -> Array:
        """The accessor that a field points at, as (count, width). Do not write to it."""
        accessor = self.follow(owner, key, "accessors")
        width = accessor.choice("type", {name: n for name, n in WIDTHS.items() if n in widths})
        if count not in (None, self.count(owner, key)):
            owner.fail(
                key, f"has {accessor.whole('count')} elements, where the others have {count}"
            )
        if accessor.path not in self._arrays:
            self._arrays[accessor.path] = self._decode(accessor, width)
        return self._arrays[accessor.path]

    def _decode(self, accessor: Fields, width: int) -> Array:
        dtype, count = accessor.choice("componentType", _COMPONENTS), accessor.whole("count")
        self._rows_read += count
        limits.check(self.file, self._rows_read, 4 * limits.VERTICES, "accessor elements")
        if "bufferView" in accessor:
            values = self._elements(accessor, dtype, count, width)
        else:
            self._allow_zeros(accessor, count)
            values = np.zeros((count, width), dtype)
        if "sparse" in accessor:
            sparse = accessor.child("sparse")
            changed, where = sparse.whole("count"), sparse.child("indices")
            row_type = where.choice("componentType", {5121: "u1", 5123: "<u2", 5125: "<u4"})
            rows = self._elements(where, row_type, changed, 1).ravel()
            if changed and rows.max() >= count:
                sparse.fail("indices", f"holds {rows.max()}, but there are {count} elements")
            values[rows] = self._elements(sparse.child("values"), dtype, changed, width)
        if accessor.value.get("normalized") and values.dtype.kind != "f":
            values = np.maximum(values / np.iinfo(values.dtype).max, -1)
        return values
