"""A scanner's points as text, one to a line: XYZ, PTS, PTX and their like."""

import posixpath
import re

import numpy as np

from manymesh.formats.files import FileSet
from manymesh.formats.geometry import Array
from manymesh.formats.numerals import NumberLines, runs
from manymesh.formats.plain.surface import Surface, color_bytes
from manymesh.formats.table.header import NoHeaderError, find_header
from manymesh.formats.table.numbers import is_number
from manymesh.formats.table.read import read_table
from manymesh.formats.text import decode, excerpt
from manymesh.model.model import Model
from manymesh.model.problems import FormatError, Problem

_START_CHARACTERS = 100_000
_COUNT_LINE = re.compile(r"(?m)^[ \t]*\d+[ \t]*(?=\r?$)")
_CELL_ERROR = re.compile(r"#(?:N/A|NV\b|[A-Z/0]+[!?])")
_MOST_COLUMNS = 16
_PTX_HEADER = [1, 1, 3, 3, 3, 3, 4, 4, 4, 4]  # The numbers in each of its lines.
_ADD_A_HEADER = "add a first line that names the columns, such as: id x y z"
_SAMPLE = 10_000


def is_bare_points(data: bytes, name: str) -> bool:
    """Whether a text file is rows of numbers, with no header that would make it a table."""
    try:
        start = decode(data[:_START_CHARACTERS], name)
        return not _has_header(start, name) and _first_point(start, name)[0] < 5
    except FormatError:
        return False


@np.errstate(all="ignore")
def read_point_text(files: FileSet, name: str) -> Model:
    text, problems = decode(files.read(name), name), list[Problem]()
    if _has_header(text, name):
        table = read_table(_COUNT_LINE.sub("", text).encode(errors="replace"), name, "z")
        positions, rgba = table.fields["position"], table.fields.get("color")
        colors = None if rgba is None else color_bytes(rgba[:, :3], rgba[:, 3])
        problems += table.problems
        columns = table.typed_columns()
    else:
        text = _CELL_ERROR.sub("nan", text)  # Or its row would pass for a comment.
        is_ptx = name.lower().endswith(".ptx")
        rows = _ptx_rows(NumberLines(text, name)) if is_ptx else _rows(text, name, problems)
        positions, colors = rows[:, :3], None
        if at := _color_column(rows, name):
            colors = color_bytes(rows[:, at : at + 3])
        others = (n for n in range(3, rows.shape[1]) if not (at and at <= n < at + 3))
        columns = {f"column {n + 1}": rows[:, n] for n in others}
        if not name.lower().endswith((".ptx", ".pts", ".xyzrgb", ".xyzn")) and rows.shape[1] > 3:
            taken = "columns 1 to 3 are taken as x, y and z"
            taken += f", and {at + 1} to {at + 3} as the colour" if at else ""
            problems.append(Problem("note", name, f"it has no header, so {taken}"))
    surface = Surface(name, positions, np.arange(0), np.arange(0), vertex_colors=colors)
    surface.columns = columns
    return surface.model(problems)


def _has_header(text: str, name: str) -> bool:
    try:
        return bool(find_header(text, name))
    except NoHeaderError:
        return False


def _first_point(text: str, name: str) -> tuple[int, int, str]:
    """How many lines of titles come before it, where the numbers start, and its own line."""
    titles = start = end = 0
    for number, line in enumerate(text[:_START_CHARACTERS].splitlines(keepends=True), 1):
        end += len(line)
        words = re.findall(r'[^\s,;|"]+', line.partition("#")[0])
        if len(words) >= 3 and all(map(is_number, words)):
            return titles, start, line
        if not line.lstrip().startswith(("#", "//", "%")):
            if words[:1] == ["ncols"]:
                raise FormatError(name, "this is a grid of heights; export it as XYZ points")
            if sum(map(is_number, words)) >= max(3, len(words) - 1):  # As a molecule's atoms are.
                what = f"line {number}: {excerpt(line.strip())} is not just x, y, z and numbers"
                raise FormatError(name, f"{what}; {_ADD_A_HEADER}")
            if not words or _COUNT_LINE.match(line):
                continue
            titles += 1
        start = end
    raise FormatError(name, f"no line is a point, x y z; it starts {excerpt(text[:200].strip())}")


def _rows(text: str, name: str, problems: list[Problem]) -> Array:
    _, start, first = _first_point(text, name)
    first_line, text = len(text[:start].splitlines()) + 1, text[start:].replace('"', "")
    # Between blanks or semicolons, a comma is a decimal mark.
    has_commas = len(first.partition("#")[0].replace(", ", ",").split()) < 3
    if separator := next((each for each in ";|" + "," * has_commas if each in first), None):
        if separator * 2 in text:  # Empty cells, which must keep their places.
            text = re.sub(rf"[{separator}]+(?=[\r\n]|\Z)", "", text)
            text = re.sub(rf"[{separator}](?=[{separator}])", " nan", text)
        text = text.replace(separator, " ")
    lines = NumberLines(text, name, first_line)
    # A line of one number counts the points of the next scan.
    is_point = (lines.counts > 1) | (np.arange(len(lines)) == len(lines) - 1)
    width = int(lines.counts[np.argmax(is_point)])
    if (odd := is_point & (lines.counts != width)).any() or width < 3:
        row = int(np.argmax(odd))
        lines.fail(row, f"it has {lines.counts[row]} numbers, but a point here has {max(width, 3)}")
    rows = lines.values[runs(lines.firsts[is_point], lines.counts[is_point])].reshape(-1, width)
    if len(rows) < (stated := lines.values[lines.firsts[~is_point]].sum()):
        message = f"it is cut short: it has {len(rows):,} of {stated:,.0f} points"
        problems.append(Problem("warning", name, message))
    if width > _MOST_COLUMNS:
        raise FormatError(name, f"it has {width} numbers to a line; {_ADD_A_HEADER}")
    if width > 3 and len(rows) > 3 and (np.diff(rows[:, 0]) == 1).all():
        raise FormatError(name, f"its first column counts the rows; {_ADD_A_HEADER}")
    return rows


def _ptx_rows(lines: NumberLines) -> Array:
    """Scans, each with its grid's size, the scanner's place, a matrix, and a line for each ray."""
    scans, at = list[Array](), 0
    while at < len(lines):
        points = at + len(_PTX_HEADER)
        if lines.counts[at:points].tolist() != _PTX_HEADER:
            lines.fail(at, "this is not the header of a PTX scan")
        header = lines.values[lines.firsts[at] :][: sum(_PTX_HEADER)]
        if not 0 < (count := header[0] * header[1]) // 1 <= len(lines) - points:
            lines.fail(at, f"this scan should have {count:,.0f} points; is the file cut short?")
        at = points + int(count)
        firsts, counts = lines.firsts[points:at], lines.counts[points:at]
        if counts.min() < 3:
            lines.fail(points + int(np.argmin(counts)), "a point needs x, y and z")
        rows = lines.values.take(firsts[:, None] + np.arange(7), mode="clip")
        rows[counts < 7, 4:] = 255
        rows = rows[rows[:, :3].any(axis=1)]  # A ray that hit nothing is at the origin.
        world_from_scan = header[-16:].reshape(4, 4)
        rows[:, :3] = rows[:, :3] @ world_from_scan[:3, :3] + world_from_scan[3, :3]
        scans.append(rows)
    if not any(map(len, scans)):
        raise FormatError(lines.file, "it has no points")
    return np.concatenate(scans)


def _color_column(rows: Array, name: str) -> int | None:
    """Where red is. An intensity or a normal may come before the colour, or after it."""
    suffix = posixpath.splitext(name)[1].lower()
    if suffix in (".xyzn", ".xyzrgb"):
        return 3 if suffix == ".xyzrgb" and rows.shape[1] >= 6 else None
    sample = np.nan_to_num(rows[:: 1 + len(rows) // _SAMPLE])
    normal = next((at for at in (3, 4, 6, 7) if _are_normals(sample[:, at : at + 3])), -3)
    places = [
        at for at in (3, 4, 6, 7) if abs(at - normal) >= 3 and _are_colors(sample[:, at : at + 3])
    ]
    if places[:2] != [3, 4]:
        return next(iter(places), None)
    if suffix in (".pts", ".ptx"):
        return 4
    # Intensity usually comes first. But alpha hardly varies, and a colour's channels vary together.
    if (sample[:, 6] == sample[:, 4:7].max()).all() or (sample[:, 6] == 1).all():
        return 3
    alike = np.nan_to_num(np.corrcoef(sample[:, 3:7].T)) if len(sample) > 20 else np.eye(4)
    return 3 if alike[0, 1] > alike[2, 3] else 4


def _are_normals(triples: Array) -> bool:
    if triples.shape[1] < 3 or np.abs(triples).max() > 1.01:
        return False
    lengths = np.linalg.norm(triples, axis=1)
    return bool(((np.abs(lengths - 1) < 0.02) | (lengths == 0)).all())


def _are_colors(triples: Array) -> bool:
    if triples.shape[1] < 3 or triples.min() < 0 or not 0 < triples.max() <= 65535:
        return False
    most = triples.max(axis=0)
    is_of_one_depth = len(set(most[most > 0] > 255)) == 1
    return bool(most.max() <= 1 or (is_of_one_depth and not (triples % 1).any()))
