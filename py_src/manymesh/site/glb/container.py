"""A GLB that is being written: its JSON, and the bytes that accessors and images point at."""

import hashlib
import json
import struct
from collections import defaultdict
from typing import Any

import numpy as np

from manymesh.model.transform import Array

Json = dict[str, Any]
VERTICES, INDICES = 34962, 34963
_COMPONENT_TYPES = {"uint16": 5123, "uint32": 5125, "float32": 5126}
_MOST_BYTES = 2**32 - 1


class Container:
    def __init__(self) -> None:
        self.lost: dict[str, None] = {}  # What it cannot hold, in words for a warning.
        self._lists: dict[str, list[Any]] = defaultdict(list)
        self._chunks: list[bytes] = []
        self._size_bytes = 0
        self._known: dict[object, int] = {}

    def lose(self, what: str) -> None:
        self.lost[what] = None

    def add(self, kind: str, value: Json) -> int:
        self._lists[kind].append(value)
        return len(self._lists[kind]) - 1

    def shared(self, kind: str, value: Json) -> int:
        """As `add`, unless it has an equal one."""
        if (key := (kind, json.dumps(value))) not in self._known:
            self._known[key] = self.add(kind, value)
        return self._known[key]

    def extension(self, name: str, value: Json, is_required: bool = False) -> Json:
        """An entry for some object's `extensions`."""
        for kind in ("extensionsUsed", "extensionsRequired")[: 1 + is_required]:
            self._lists[kind] += [name] * (name not in self._lists[kind])
        return {name: value}

    def view(self, data: bytes, target: int | None = None, kind: object = None) -> int:
        """Equal bytes of one `kind` are stored once."""
        if (key := (hashlib.sha256(data).digest(), target, kind)) not in self._known:
            view = {"buffer": 0, "byteOffset": self._size_bytes, "byteLength": len(data)}
            self._known[key] = self.add(
                "bufferViews", view | ({"target": target} if target else {})
            )
            self._chunks += [data, bytes(-len(data) % 4)]
            self._size_bytes += len(data) + -len(data) % 4
            _check_size(self._size_bytes)
        return self._known[key]

    def accessor(self, rows: Array, target: int | None = None) -> int:
        """Of (N, width) numbers, or of (N,) indices."""
        rows = rows if target == INDICES else rows.astype(np.float32, copy=False)
        if not np.isfinite(rows).all():
            raise ValueError("the scene has a number that is too large for a GLB")
        accessor: Json = {
            "bufferView": self.view(rows.tobytes(), target, (rows.shape, rows.dtype)),
            "componentType": _COMPONENT_TYPES[rows.dtype.name],
            "count": len(rows),
            "type": "SCALAR" if rows.ndim == 1 else f"VEC{rows.shape[1]}",
        }
        if target == VERTICES and rows.shape[1] == 3:  # Positions must have them.
            axes = np.ascontiguousarray(rows.T)
            accessor |= {"min": axes.min(axis=1).tolist(), "max": axes.max(axis=1).tolist()}
        return self.shared("accessors", accessor)

    def finished(self, roots: list[int]) -> bytes:
        document: Json = {"asset": {"version": "2.0", "generator": "manymesh"}}
        document |= {"scene": 0, "scenes": [{"nodes": roots}]}
        document |= {kind: values for kind, values in self._lists.items() if values}
        binary = []
        if self._size_bytes:
            document["buffers"] = [{"byteLength": self._size_bytes}]
            binary = [struct.pack("<I4s", self._size_bytes, b"BIN\0"), *self._chunks]
        text = json.dumps(document, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        chunks = [struct.pack("<I4s", len(text), b"JSON"), text, *binary]
        _check_size(size_bytes := 12 + sum(map(len, chunks)))
        return b"".join([struct.pack("<4sII", b"glTF", 2, size_bytes), *chunks])


def _check_size(size_bytes: int) -> None:
    if size_bytes > _MOST_BYTES:
        raise ValueError("the scene needs more than the 4 GB that a GLB can hold; hide some of it")
