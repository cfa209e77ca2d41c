"""Geomview's OFF, with the normals, colours and UVs that its first word announces."""

import re

import numpy as np

from manymesh.formats import limits
from manymesh.formats.files import FileSet
from manymesh.formats.geometry import Array
from manymesh.formats.numerals import NumberLines, runs
from manymesh.formats.plain.surface import Surface, color_bytes
from manymesh.formats.steps import Progress, Steps
from manymesh.formats.text import decode
from manymesh.model.model import Model
from manymesh.model.problems import FormatError, Problem

_KEYWORD = re.compile(r"(?:\s|#[^\r\n]*+)*+((?:ST|UV|C|N)*+)(4?n?)OFF")


def read_off(files: FileSet, name: str) -> Steps[Model]:
    yield Progress(f"Reading {name}", 0)
    data, problems = files.read(name), list[Problem]()
    if re.search(rb"OFF\s+BINARY", data[:200]):
        raise FormatError(name, "binary OFF is not read; export it as text, or as PLY")
    text = decode(data, name)
    keyword = _KEYWORD.match(text)
    if keyword is None:
        raise FormatError(name, "line 1 must be 'OFF', followed by the vertex and face counts")
    if keyword[2]:
        raise FormatError(
            name, f"{keyword[2]}OFF has other than three dimensions; export plain OFF"
        )
    lines = NumberLines(text[keyword.end() :], name, keyword[0].count("\n") + 1)
    counts = lines.values[:2] if len(lines) and lines.counts[0] > 1 else np.array([-1])
    with np.errstate(all="ignore"):
        if not ((counts >= 0) & (counts % 1 == 0)).all():
            raise FormatError(name, "'OFF' must be followed by the vertex and face counts")
        vertices, faces = map(int, counts)
        limits.check(name, vertices, limits.VERTICES, "vertices")
        limits.check(name, faces, limits.TRIANGLES, "faces")
        if len(lines) <= vertices + faces:
            stated = f"{vertices:,} vertices and {faces:,} faces"
            raise FormatError(name, f"it is cut short: {len(lines) - 1:,} lines hold its {stated}")
        surface = _surface(lines, keyword[1], vertices, faces, problems)
        return surface.model(problems)


def _columns(lines: NumberLines, starts: Array, width: int) -> Array:
    return lines.values.take(starts[:, None] + np.arange(width), mode="clip")


def _colors(lines: NumberLines, starts: Array, counts: Array) -> Array | None:
    """RGB or RGBA at each start, where the count allows; white elsewhere."""
    if not (counts >= 3).any():
        return None
    rgba = np.where(
        np.where(counts < 3, 0, counts)[:, None] > range(4), _columns(lines, starts, 4), np.nan
    )
    return color_bytes(rgba[:, :3], rgba[:, 3])


def _surface(
    lines: NumberLines, prefix: str, vertices: int, faces: int, problems: list[Problem]
) -> Surface:
    starts, counts = lines.firsts[1 : 1 + vertices], lines.counts[1 : 1 + vertices]
    before, after = 3 + 3 * ("N" in prefix), 2 * ("ST" in prefix or "UV" in prefix)
    if (short := counts < before + after).any():
        lines.fail(1 + int(np.argmax(short)), f"a vertex needs {before + after} numbers")
    rows = slice(1 + vertices, 1 + vertices + faces)
    firsts, room = lines.firsts[rows], lines.counts[rows] - 1
    sizes = lines.values[firsts]
    if not (fit := (sizes >= 0) & (sizes <= room) & (sizes % 1 == 0)).all():
        message = "a face needs its number of corners, and then that many vertices"
        lines.fail(rows.start + int(np.argmin(fit)), message)
    sizes = sizes.astype(np.intp)
    corners = lines.values[runs(firsts + 1, sizes)]
    surface = Surface(lines.file, _columns(lines, starts, 3), corners, sizes)
    if "N" in prefix:
        surface.normals = _columns(lines, starts + 3, 3)
    if after and vertices:
        at = np.nan_to_num(corners).clip(0, vertices - 1).astype(np.intp)
        surface.corner_uvs = _columns(lines, starts + counts - 2, 2)[at]
    spare = counts - before - after
    # Without the C, three more numbers could as well be a normal.
    if "C" in prefix or (spare == 4).all():
        surface.vertex_colors = _colors(lines, starts + before, spare)
    elif spare.any():
        message = "the numbers after each position are not used; for colours, start with 'COFF'"
        problems.append(Problem("warning", lines.file, message))
    if (face_colors := _colors(lines, firsts + 1 + sizes, room - sizes)) is not None:
        surface.color_faces(face_colors)
    if (room - sizes == 1).any() or ("C" in prefix and (spare == 1).any()):
        message = "colours given by a number are not shown, since the file has no palette"
        problems.append(Problem("note", lines.file, message))
    return surface
