"""STL, PLY and OFF, parsed by trimesh. What it lets pass in silence is checked here."""

import io
import posixpath
import re
from typing import Any

import numpy as np
from trimesh.exchange import off, ply, stl

from manymesh.formats import limits
from manymesh.formats.files import FileSet
from manymesh.formats.from_trimesh import shaded_part
from manymesh.formats.geometry import Array, unit
from manymesh.formats.images import read_texture
from manymesh.formats.polygons import triangulate
from manymesh.formats.steps import Progress, Steps
from manymesh.formats.text import decode
from manymesh.model.material import Material, Texture
from manymesh.model.model import Model, Part
from manymesh.model.problems import FormatError, Problem

_PLY_UV_NAMES = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"))


def read_plain_mesh(files: FileSet, name: str) -> Steps[Model]:
    yield Progress(f"Reading {name}", 0)
    kind, problems = name[-3:].upper(), list[Problem]()
    try:
        with np.errstate(all="ignore"):
            parts = {"STL": _stl, "PLY": _ply, "OFF": _off}[kind](files, name, problems)
    except FormatError:
        raise
    except Exception as error:  # trimesh has no error type of its own.
        reason = f"{type(error).__name__}: {str(error)[:200]}"
        raise FormatError(name, f"this is not a whole {kind} file ({reason})") from None
    return Model(parts, posixpath.basename(name), problems)


def _plain_text(data: bytes, name: str) -> str:
    return "\n".join(line for line in decode(data, name).splitlines() if line.strip()) + "\n"


def _checked(name: str, positions: Array, corners: Array, triangles: int) -> Array:
    limits.check(name, triangles, limits.TRIANGLES, "triangles")
    if triangles < 1:
        raise FormatError(name, f"it has {len(positions):,} points but no faces to draw")
    usable = (np.abs(positions) <= limits.COORDINATE).all(axis=1)
    if not usable.all():
        raise FormatError(name, f"vertex {np.argmin(usable)} is not a finite position")
    if corners.min() < 0 or corners.max() >= len(positions):
        span = f"{corners.min()} to {corners.max()}"
        raise FormatError(name, f"faces use vertices {span}, but there are {len(positions)}")
    return positions.astype(np.float64)


def _text_solids(text: str, name: str) -> list[tuple[str, dict[str, Any]]]:
    """Each solid is parsed without its name, in which trimesh would look for keywords."""
    pieces, solids = re.split(r"(?im)^[ \t]*solid\b(.*)", text), []
    for group, body in zip(pieces[1::2], pieces[2::2], strict=True):
        facets, end, _ = body.lower().partition("endsolid")
        if not end:
            raise FormatError(name, f"it is cut short: solid {group.strip()!r} has no 'endsolid'")
        if "vertex" in facets:
            plain = f"solid\n{facets.replace(',', '.')}\nendsolid".encode()
            solids.append((group.strip(), stl.load_stl_ascii(io.BytesIO(plain))))
    return solids


def _stl(files: FileSet, name: str, problems: list[Problem]) -> list[Part]:
    data = files.read(name)
    stated = int.from_bytes(data[80:84], "little")
    length = 84 + 50 * stated
    if stated and length <= len(data):  # Some writers pad the end.
        limits.check(name, stated, limits.TRIANGLES, "triangles")
        solids = [("", stl.load_stl_binary(io.BytesIO(data[:length])))]
    elif b"facet" not in data[:4096].lower().replace(b"\0", b""):
        message = f"a binary STL of {stated:,} triangles has {length:,} bytes, not {len(data):,}"
        raise FormatError(name, f"it is empty, cut short or not an STL: {message}")
    else:
        solids = _text_solids(_plain_text(data, name), name)
    if not solids:
        raise FormatError(name, "it has no facets")
    parts, material = [], Material()
    for group, solid in solids:
        faces = solid["faces"]
        positions = _checked(name, solid["vertices"], faces, len(faces))
        parts.append(shaded_part(positions, faces, group or "default", material=material))
    return parts


def _off(files: FileSet, name: str, problems: list[Problem]) -> list[Part]:
    text = re.sub(r"#.*", "", _plain_text(files.read(name), name))
    header = re.match(r"\s*\w*OFF\s*(\d+)\s+(\d+).*", text)
    if header is None:
        raise FormatError(name, "line 1 must be 'OFF', followed by the vertex and face counts")
    vertices, faces = int(header[1]), int(header[2])
    rows = sum(1 for line in text[header.end() :].splitlines() if line.strip())
    if rows < vertices + faces:
        stated = f"{vertices:,} vertices and {faces:,} faces"
        raise FormatError(name, f"it is cut short: {rows:,} lines hold its {stated}")
    loaded = off.load_off(io.StringIO(text))
    triangles = np.asarray(loaded["faces"])
    positions = _checked(name, loaded["vertices"], triangles, len(triangles))
    if len(triangles) > faces:
        message = "polygons are cut into fans; if any is concave, export triangles"
        problems.append(Problem("note", name, message))
    return [shaded_part(positions, triangles, "default")]


def _ply_columns(name: str, elements: dict[str, Any], kind: str) -> dict[str, Any]:
    """One element's properties, whether the file was text or binary."""
    element = elements.get(kind) or elements.get(f"raw_{kind}", {"length": 0})
    if not element["length"]:
        return {}
    data = element["data"]
    columns = {key: data[key] for key in (data if isinstance(data, dict) else data.dtype.names)}
    if element["length"] == 1 and isinstance(data, dict):  # trimesh squeezes a lone row.
        columns = {key: np.reshape(values, (1, -1)) for key, values in columns.items()}
    if (found := min(map(len, columns.values()), default=0)) < element["length"]:
        raise FormatError(name, f"it is cut short: {kind} {found:,} of {element['length']:,}")
    return {key: values["f1"] if values.dtype.names else values for key, values in columns.items()}


def _ply_stack(columns: dict[str, Any], *keys: str) -> Array | None:
    if not all(key in columns for key in keys):
        return None
    return np.column_stack([columns[key] for key in keys])


def _ply_colors(columns: dict[str, Any]) -> Array | None:
    for prefix in ("", "diffuse_"):
        rgb = _ply_stack(columns, prefix + "red", prefix + "green", prefix + "blue")
        if rgb is not None:
            full = (
                1 if rgb.dtype.kind == "f" and rgb.max() <= 1 else 65535 if rgb.max() > 255 else 255
            )
            alpha = np.ravel(columns.get("alpha", np.zeros(len(rgb))))
            # Scanners often leave every alpha at zero.
            rgba = np.column_stack([rgb, alpha if alpha.any() else np.full(len(rgb), full)])
            levels: Array = np.round(np.nan_to_num(rgba / full).clip(0, 1) * 255)
            return levels.astype(np.uint8)
    return None


def _ply_texture(files: FileSet, name: str, header: str, problems: list[Problem]) -> Texture | None:
    references = re.findall(r"(?im)^comment TextureFile +(.*\S)", header)
    if not references:
        return None
    if len(references) > 1:
        problems.append(Problem("warning", name, "only the first TextureFile is used"))
    try:
        image = files.resolve(references[0], name) or references[0]
        return read_texture(files.read(image), image)
    except FormatError as error:
        problems.append(Problem("warning", name, f"TextureFile {error}"))
        return Texture(name=references[0])


def _ply(files: FileSet, name: str, problems: list[Problem]) -> list[Part]:
    data = files.read(name)
    if b"format binary" not in data[:4096]:
        data = _plain_text(data, name).encode()
    if not data.lstrip().lower().startswith(b"ply") or b"end_header" not in data:
        raise FormatError(name, "a PLY starts with a header from 'ply' to 'end_header'")
    header = data[: data.index(b"end_header")].decode(errors="replace")
    for kind, count in re.findall(r"(?m)^element +(\w+) +(\d+)", header):
        limits.check(name, int(count), limits.VERTICES, f"{kind} elements")
    # trimesh would cut the faces into fans; under other names it only parses the elements.
    body = data[data.index(b"end_header") :]
    renamed = re.sub(r"(?m)^element +(face|edge)\b", r"element raw_\1", header).encode() + body
    try:
        loaded = ply.load_ply(io.BytesIO(renamed), fix_texture=False, skip_materials=True)
    except ValueError:
        if "format binary" not in header:
            raise
        message = "it is cut short, or its faces differ in size; export triangles, or text PLY"
        raise FormatError(name, message) from None
    vertex, face = (
        _ply_columns(name, loaded["metadata"]["_ply_raw"], kind) for kind in ("vertex", "face")
    )
    polygons = face.get("vertex_indices", face.get("vertex_index", np.empty((0, 3))))
    if polygons.ndim == 2:
        corners, sizes = polygons.ravel(), np.full(len(polygons), polygons.shape[1])
    else:
        corners, sizes = np.concatenate(polygons), np.array([len(each) for each in polygons])
    if (sizes < 3).any():
        raise FormatError(name, f"face {np.argmax(sizes < 3)} has fewer than 3 corners")
    positions = _ply_stack(vertex, "x", "y", "z")
    if positions is None:
        raise FormatError(name, "its vertices need the properties x, y and z")
    positions = _checked(name, positions, corners, len(corners) - 2 * len(sizes))
    corners = corners.astype(np.intp)
    offsets, _ = triangulate(positions, corners, sizes)

    normals, colors = _ply_stack(vertex, "nx", "ny", "nz"), _ply_colors(vertex)
    if normals is not None:
        normals = unit(normals.T).T if normals.any() else None
    uvs = next(
        (uv for keys in _PLY_UV_NAMES if (uv := _ply_stack(vertex, *keys)) is not None), None
    )
    corner_uvs = None if uvs is None else uvs[corners]
    if "texcoord" in face and (given := np.concatenate(face["texcoord"])).size == 2 * len(corners):
        corner_uvs = given.reshape(-1, 2)
    face_colors = _ply_colors(face) if colors is None else None
    texture = _ply_texture(files, name, header, problems)
    part = shaded_part(
        positions,
        corners[offsets],
        "default",
        normals=normals,
        corner_uvs=None if corner_uvs is None else corner_uvs[offsets.ravel()],
        colors=colors if face_colors is None else np.repeat(face_colors, sizes - 2, axis=0),
        colors_are_per_face=face_colors is not None,
        material=Material(texture=texture) if texture else None,
    )
    return [part]
