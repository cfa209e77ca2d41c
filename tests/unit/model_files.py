"""Small model files, written by the tests."""

import base64
import io
import json
import struct
import zipfile
import zlib

import numpy as np

from manymesh.formats.opening import gather, open_model
from manymesh.formats.steps import finish

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
SQUARE_POINTS = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
CORNERS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], "f4")
_COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}


def as_bytes(files):
    return {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}


def opened(files, **options):
    return finish(open_model(gather(as_bytes(files)), **options))


def obj(text, mtl=None, **beside):
    files = {"a.obj": text} if mtl is None else {"a.obj": "mtllib a.mtl\n" + text, "a.mtl": mtl}
    return opened(files | beside).model


def messages(holder):
    return "\n".join(map(str, holder.problems))


def corner_values(part, name):
    """A vertex array, laid out by triangle and corner."""
    return getattr(part.mesh, name)[part.mesh.indices]


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def png(*pixel):
    """One RGB or RGBA pixel."""
    header = struct.pack(">IIBBBBB", 1, 1, 8, 6 if len(pixel) == 4 else 2, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(bytes([0, *pixel])), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


class Gltf:
    """A glTF under construction; `json` may be edited freely."""

    def __init__(self):
        self.binary = b""
        self.json = {"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}]}

    def add(self, kind, /, **entry):
        self.json.setdefault(kind, []).append(entry)
        return len(self.json[kind]) - 1

    def view(self, data, **more):
        start = len(self.binary)
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **more)

    def accessor(self, values, dtype="f4", padding=0, **more):
        rows = np.asarray(values, dtype).reshape(len(values), -1)
        data = b"".join(bytes(padding) + row.tobytes() for row in rows)
        stride = {"byteStride": len(data) // len(rows)} if padding else {}
        return self.add(
            "accessors",
            bufferView=self.view(data, **stride),
            byteOffset=padding,
            componentType=_COMPONENTS[dtype],
            count=len(rows),
            type="SCALAR" if rows.shape[1] == 1 else f"VEC{rows.shape[1]}",
            **more,
        )

    def mesh(self, positions=CORNERS, attributes=(), **primitive):
        attributes = {"POSITION": self.accessor(positions), **dict(attributes)}
        return self.add("meshes", primitives=[{"attributes": attributes, **primitive}])

    def text(self, uri=None):
        uri = (
            uri or "data:application/octet-stream;base64," + base64.b64encode(self.binary).decode()
        )
        return json.dumps({"buffers": [{"uri": uri, "byteLength": len(self.binary)}], **self.json})

    def glb(self):
        text = json.dumps({"buffers": [{"byteLength": len(self.binary)}], **self.json}).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.binary), b"BIN\0") + self.binary
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body

    def model(self):
        return opened({"a.glb": self.glb()}).model
