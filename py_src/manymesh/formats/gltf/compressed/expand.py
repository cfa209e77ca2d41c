"""Rewrites a compressed glTF as a plain one, in memory, so that nothing else need know."""

from collections.abc import Iterator
from contextlib import contextmanager

from manymesh.formats import limits
from manymesh.formats.gltf.compressed import draco, meshopt
from manymesh.formats.gltf.data import WIDTHS, Document, Fields
from manymesh.formats.machine import DecodeError
from manymesh.formats.steps import Progress, Steps

_UNSIGNED_INT, _TRIANGLES, _TRIANGLE_STRIP = 5125, 4, 5


def expand(document: Document) -> Steps[None]:
    """A file that also holds its data uncompressed is read from that, with no decoder."""
    yield from _expand_views(document)
    yield from _expand_primitives(document)


@contextmanager
def _blaming(owner: Fields) -> Iterator[None]:
    try:
        yield
    except DecodeError as error:
        owner.fail("", str(error))


def _expand_views(document: Document) -> Steps[None]:
    required = document.root.items("extensionsRequired")
    streams = [
        (view, stream)
        for view in document.all("bufferViews")
        for name in meshopt.EXTENSIONS
        if (stream := view.extension(name))
        and (name in required or not _has_plain_bytes(document, view))
    ]
    if not streams:
        return
    sources = [document.view_bytes(stream) for _, stream in streams]
    _check_bytes(document, sum(meshopt.stated_bytes(stream) for _, stream in streams))
    with _blaming(streams[0][1]), meshopt.meshopt() as machine:
        for done, ((view, stream), source) in enumerate(zip(streams, sources, strict=True)):
            yield Progress(f"Decompressing {document.file}", done / len(streams))
            with _blaming(stream):
                view.value.update(document.hold(meshopt.decode_stream(machine, stream, source)))


def _has_plain_bytes(document: Document, view: Fields) -> bool:
    buffer = document.follow(view, "buffer", "buffers")
    return "uri" in buffer or not any(map(buffer.extension, meshopt.EXTENSIONS))


def _expand_primitives(document: Document) -> Steps[None]:
    compressed = [
        (primitive, packed)
        for mesh in document.all("meshes")
        for primitive in mesh.children("primitives")
        if (packed := primitive.extension(draco.EXTENSION))
        and primitive.whole("mode", _TRIANGLES) in (_TRIANGLES, _TRIANGLE_STRIP)
        and "bufferView"
        not in document.follow(primitive.child("attributes"), "POSITION", "accessors")
    ]
    if not compressed:
        return
    limits.check(document.file, len(compressed), limits.PARTS, "primitives")
    triangles = vertices = size_bytes = 0
    with _blaming(compressed[0][1]), draco.draco() as mesh:
        for done, (primitive, packed) in enumerate(compressed):
            yield Progress(f"Decompressing {document.file}", done / len(compressed))
            with _blaming(packed):
                mesh.decode(
                    document.view_bytes(document.follow(packed, "bufferView", "bufferViews"))
                )
                triangles, vertices = triangles + mesh.triangles, vertices + mesh.vertices
                limits.check(document.file, triangles, limits.TRIANGLES, "triangles")
                limits.check(document.file, vertices, limits.VERTICES, "vertices")
                for added_bytes in _replace_accessors(document, primitive, packed, mesh):
                    _check_bytes(document, size_bytes := size_bytes + added_bytes)


def _replace_accessors(
    document: Document, primitive: Fields, packed: Fields, mesh: draco.Draco
) -> Iterator[int]:
    """Gives the size of each. They are new ones, since exporters share and miscount the old."""

    def accessor(data: bytes, like: dict[str, object], count: int) -> int:
        view = document.append("bufferViews", document.hold(data))
        place = {"bufferView": view, "byteOffset": 0, "count": count}
        return document.append("accessors", like | place)

    indices = mesh.indices()
    plain = {"type": "SCALAR", "componentType": _UNSIGNED_INT}
    primitive.value.update(mode=_TRIANGLES, indices=accessor(indices, plain, 3 * mesh.triangles))
    yield len(indices)
    attributes, ids = primitive.child("attributes"), packed.child("attributes")
    for name in filter(attributes.__contains__, ids.value):
        old = document.follow(attributes, name, "accessors")
        component = old.choice("componentType", draco.COMPONENTS)
        data = mesh.attribute(ids.whole(name), component, old.choice("type", WIDTHS))
        attributes.value[name] = accessor(data, old.value, mesh.vertices)
        yield len(data)


def _check_bytes(document: Document, size_bytes: int) -> None:
    limits.check(document.file, size_bytes, limits.FILE_BYTES, "decompressed bytes")
