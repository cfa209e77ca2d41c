"""OBJ text to arrays. Python loops over blocks of text and over named statements only."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from manymesh.formats import limits
from manymesh.formats.geometry import Array
from manymesh.formats.numerals import as_numbers, per_line, word_starts
from manymesh.formats.obj.block import FACE, NORMAL, OTHER, UV, VERTEX, Block, plain_lines
from manymesh.formats.steps import Progress, Steps
from manymesh.formats.text import decode, excerpt
from manymesh.model.problems import FormatError, Problem

_BLOCK_BYTES = 1 << 20
_SPACE, _SLASH = b" /"
_SHAPES = {VERTEX: ("x y z", 3), UV: ("u v", 1), NORMAL: ("x y z", 3)}
_NOT_DRAWN = {"p": "points", "l": "lines"} | dict.fromkeys(
    ("curv", "curv2", "surf"), "free-form curves and surfaces"
)
_HARMLESS = re.compile(
    "vp|cstype|deg|bmat|step|parm|trim|hole|scrv|sp|end|con|mg|bevel|c_interp|d_interp|lod"
    "|shadow_obj|trace_obj|ctech|stech|usemap|maplib"
)


class FaceRun(NamedTuple):
    """Faces [start, stop), with the latest `g`, `o` and `usemtl` before them."""

    start: int
    stop: int
    g: str | None
    o: str | None
    name: str | None  # The later of `g` and `o`.
    material: str | None


class MarkKey(NamedTuple):
    """What the `p` or `l` statements of one part have in common."""

    keyword: str
    name: str | None
    material: str | None


@dataclass
class ObjFile:
    """An OBJ as written, before any rule about groups or materials."""

    file: str
    positions: Array  # (V, 3) float64
    colors: Array | None  # (V, 3); NaN for a vertex without one.
    uvs: Array
    normals: Array
    corners: Array  # (3, C): position, UV and normal indices from 0; -1 for none.
    sizes: Array  # Corners in each face.
    lines: Array  # The line of each face.
    smoothing: Array  # Each face's group: 0 is off, and -1 means that the file has not said.
    runs: list[FaceRun]
    libraries: list[str]
    first_grouping: str | None
    problems: list[Problem] = field(default_factory=list)
    marks: dict[MarkKey, Array] = field(default_factory=dict)  # Vertices, or pairs of them.


def parse_obj(data: bytes, file: str, faces_only: bool = True) -> Steps[ObjFile]:
    yield Progress(f"Reading {file}", 0)
    text = plain_lines(decode(data, file).encode(errors="replace"))
    if not text or text.isspace():
        raise FormatError(file, "the file is empty")
    parser = _Parser(file, faces_only)
    start = 0
    while start < len(text):
        stop = text.find(b"\n", start + _BLOCK_BYTES) + 1 or len(text)
        what = "bytes in one line"
        limits.check(file, stop - start - _BLOCK_BYTES, limits.LINE_BYTES, what)
        parser.read(text[start:stop])
        start = stop
        yield Progress(f"Reading {file}", stop / len(text))
    return parser.result()


class _Parser:
    def __init__(self, file: str, faces_only: bool) -> None:
        self.file, self.faces_only = file, faces_only
        self.marks: dict[MarkKey, list[int]] = {}
        self.next_line = 1
        self.vectors: dict[int, list[Array]] = {kind: [] for kind in _SHAPES}
        self.counts = dict.fromkeys((VERTEX, UV, NORMAL, FACE, OTHER), 0)
        self.triangles = 0
        self.colors: list[tuple[int, Array]] = []
        self.corners, self.sizes, self.lines = (list[Array]() for _ in range(3))
        self.runs = [FaceRun(0, 0, None, None, None, None)]
        self.smoothing = [(0, -1)]  # (first face, group)
        self.smoothing_groups = {"off": 0, "0": 0, "": 0, "null": 0}
        self.libraries: list[str] = []
        self.first_grouping: str | None = None
        self.skipped: dict[str, tuple[int, int, str]] = {}  # What: (count, first line, its text).

    def read(self, text: bytes) -> None:
        block = Block(text, self.next_line, self.file)
        self.next_line = int(block.lines[-1])
        face_rows = self._read_faces(block)
        rows = np.flatnonzero(block.kinds == OTHER)
        self.counts[OTHER] += len(rows)
        limits.check(self.file, self.counts[OTHER], limits.STATEMENTS, "statements")
        faces_before = np.searchsorted(face_rows, rows) + self.counts[FACE]
        vertices_before = (
            np.searchsorted(np.flatnonzero(block.kinds == VERTEX), rows) + self.counts[VERTEX]
        )
        for row, face, vertices in np.column_stack([rows, faces_before, vertices_before]).tolist():
            self._read_statement(block.statement(row), int(block.lines[row]), face, vertices)
        self.counts[FACE] += len(face_rows)
        for kind in _SHAPES:
            self._read_vectors(block, kind)

    def _read_vectors(self, block: Block, kind: int) -> None:
        rows, text = block.arguments(kind)
        if not len(rows):
            return
        if b"," in text:  # Exporters that follow their machine's locale write decimal commas.
            text = text.replace(b", ", b" ").replace(b",", b".")
        chars = np.frombuffer(text, np.uint8)
        words = word_starts(chars > _SPACE)
        firsts, counts = per_line(chars, words)
        names, least = _SHAPES[kind]
        if counts.min() < least:
            block.fail(rows[np.argmax(counts < least)], f"needs {names}; is the file cut short?")
        values = as_numbers(text, np.float64, len(words))
        if values is None:
            lines = zip(text.split(b"\n"), counts.tolist(), strict=False)
            wrong = (as_numbers(line, np.float64, count) is None for line, count in lines)
            block.fail(rows[np.argmax(list(wrong))], "holds something other than numbers")

        width = len(names.split())
        if (counts == width).all():
            vectors = values.reshape(-1, width)
        else:
            vectors = values.take(firsts[:, None] + np.arange(width), mode="clip")
        usable = np.abs(vectors) <= limits.COORDINATE
        if kind == VERTEX and not usable.all():
            block.fail(rows[np.argmin(usable.all(axis=1))], "is not a finite position")
        vectors[~usable] = 0
        if kind == UV:
            vectors[counts == 1, 1] = 0
        if kind == VERTEX and counts.max() >= 6:
            colors = values.take(firsts[:, None] + np.arange(3, 6), mode="clip")
            colors[counts < 6] = np.nan
            self.colors.append((self.counts[VERTEX], colors.clip(0, 255)))
        self.vectors[kind].append(vectors)
        self.counts[kind] += len(rows)
        limits.check(self.file, self.counts[kind], limits.VERTICES, "vertices")

    def _read_faces(self, block: Block) -> Array:
        """Gives the rows that became faces."""
        rows, text = block.arguments(FACE)
        if not len(rows):
            return rows
        parsed = _face_indices(text)
        if parsed is None:
            wrong = [_face_indices(line + b"\n") is None for line in text.split(b"\n")[:-1]]
            block.fail(rows[np.argmax(wrong)], "is not a list of v, v/vt, v//vn or v/vt/vn indices")
        corners, sizes = parsed
        if not corners[0].all():
            row = np.repeat(rows, sizes)[np.argmin(corners[0] != 0)]
            block.fail(row, "uses vertex 0, but OBJ counts from 1")
        for indices, kind in zip(corners, (VERTEX, UV, NORMAL), strict=True):
            backwards = indices < 0
            indices -= 1
            if backwards.any():
                known = np.cumsum(block.kinds == kind)[rows] + self.counts[kind]
                indices[backwards] += np.repeat(known, sizes)[backwards] + 1
                if kind == VERTEX and indices.min() < 0:
                    row = np.repeat(rows, sizes)[np.argmax(indices < 0)]
                    block.fail(row, "counts back past the first vertex")
                indices[backwards & (indices < 0)] = limits.VERTICES  # Reported as absent.
        if sizes.min() < 3:
            short = rows[sizes < 3]
            if block.ends_abruptly and short[-1] == len(block.starts) - 1:
                block.fail(short[-1], "ends the file in the middle of a face; it is cut short")
            line, statement = int(block.lines[short[0]]), block.statement(short[0])
            self._skip("faces with fewer than 3 corners", line, statement, len(short))
            corners = corners[:, np.repeat(sizes >= 3, sizes)]
            rows, sizes = rows[sizes >= 3], sizes[sizes >= 3]
        self.triangles += corners.shape[1] - 2 * len(sizes)
        limits.check(self.file, self.triangles, limits.TRIANGLES, "triangles")
        self.corners.append(corners)
        self.sizes.append(sizes.astype(np.int32))
        self.lines.append(block.lines[rows])
        return rows

    def _read_statement(self, statement: str, line: int, face: int, vertices: int) -> None:
        keyword, _, text = statement.partition(" ")
        # A '#' within a word is part of the name, as in MTR's "body#interior".
        keyword, text = keyword.lower(), re.split(r"(?<=\S) +#(?: |$)", text.strip())[0]
        run = self.runs[-1]
        if keyword in ("g", "o"):
            self.first_grouping = self.first_grouping or keyword
            name = "" if text.startswith("# ") else " ".join(text.split())
            run = (
                run._replace(g=name, name=name)
                if keyword == "g"
                else run._replace(o=name, name=name)
            )
        elif keyword == "usemtl":
            run = run._replace(material=text)
        elif keyword == "mtllib":
            self.libraries.append(text)
        elif keyword == "s":
            groups, word = self.smoothing_groups, text.partition("#")[0].strip().lower()
            self.smoothing.append((face, groups.setdefault(word, len(groups))))
        elif keyword in ("p", "l") and not self.faces_only:
            if indices := _mark_indices(keyword, text, vertices):
                self.marks.setdefault(MarkKey(keyword, run.name, run.material), []).extend(indices)
            else:
                self._skip(f"{_NOT_DRAWN[keyword]} without usable vertices", line, statement)
        elif statement and not _HARMLESS.fullmatch(keyword):
            self._skip(_NOT_DRAWN.get(keyword, "unknown statements"), line, statement)
        if run != self.runs[-1]:
            self._close_run(face)
            self.runs.append(run._replace(start=face))

    def _close_run(self, face: int) -> None:
        run = self.runs.pop()
        if face > run.start:
            self.runs.append(run._replace(stop=face))

    def _skip(self, what: str, line: int, statement: str, count: int = 1) -> None:
        before, line, statement = self.skipped.get(what, (0, line, statement))
        self.skipped[what] = before + count, line, statement

    def result(self) -> ObjFile:
        skipped = [
            f"line {line}: {what} are skipped ({count:,} in all), such as {excerpt(statement)}"
            for what, (count, line, statement) in self.skipped.items()
        ]
        marks = {
            key: np.array(own).reshape((-1, 2) if key.keyword == "l" else -1)
            for key, own in self.marks.items()
        }
        problems = [Problem("warning", self.file, message) for message in skipped]
        is_empty = not self.counts[FACE] and not marks
        if is_empty and self.counts[VERTEX] and not (skipped or self.faces_only):
            run = self.runs[-1]
            marks[MarkKey("p", run.name, run.material)] = np.arange(self.counts[VERTEX])
            if self.counts[UV]:  # A point cloud has no use for those.
                message = "it has no faces, so its vertices are drawn as points; is it cut short?"
                problems.append(Problem("warning", self.file, message))
        elif is_empty:
            found = f"{self.counts[VERTEX]:,} vertices"
            raise FormatError(self.file, "; ".join([f"no faces ('f'), and {found}", *skipped]))
        self._close_run(self.counts[FACE])
        positions, uvs, normals = (
            np.concatenate([np.empty((0, len(names.split()))), *self.vectors.pop(kind)])
            for kind, (names, _) in _SHAPES.items()
        )
        firsts, groups = np.array(self.smoothing, np.int32).T
        obj = ObjFile(
            self.file,
            positions,
            self._vertex_colors(),
            uvs,
            normals,
            np.concatenate(self.corners or [np.zeros((3, 0), np.int32)], axis=1),
            np.concatenate(self.sizes or [np.zeros(0, np.int32)]),
            np.concatenate(self.lines or [np.zeros(0, np.int32)]),
            np.repeat(groups, np.diff(firsts, append=self.counts[FACE]).astype(np.intp)),
            self.runs,
            self.libraries,
            self.first_grouping,
            problems,
            marks,
        )
        _check_indices(obj)
        return obj

    def _vertex_colors(self) -> Array | None:
        if not self.colors:
            return None
        colors = np.full((self.counts[VERTEX], 3), np.nan, np.float32)
        for start, block in self.colors:
            colors[start : start + len(block)] = block
        return (colors / 255 if (colors >= 2).any() else colors).clip(0, 1)


def _mark_indices(keyword: str, text: str, vertices: int) -> list[int]:
    """From 0: the points, or both ends of each line. Only vertices that came before will do."""
    try:
        written = [int(word.partition("/")[0]) for word in text.partition("#")[0].split()]
    except ValueError:
        return []
    if not all(0 < abs(index) <= vertices for index in written):
        return []
    indices = [index - 1 if index > 0 else index + vertices for index in written]
    return indices if keyword == "p" else [end for pair in pairwise(indices) for end in pair]


def _face_indices(text: bytes) -> tuple[Array, Array] | None:
    """(3, C) indices as written, with 0 for none, and each line's corner count."""
    chars = np.frombuffer(text, np.uint8)
    is_slash = chars == _SLASH if b"/" in text else None
    words = word_starts(chars > _SPACE if is_slash is None else (chars > _SPACE) ^ is_slash)
    values = as_numbers(text.replace(b"/", b" "), np.int64, len(words))
    if values is None:
        return None
    values = values.clip(-2 * 10**9, 2 * 10**9)
    if is_slash is None:
        corners = np.zeros((3, len(words)), np.int32)
        corners[0] = values
        return corners, per_line(chars, words)[1]

    if (is_slash[1:] & (chars[:-1] <= _SPACE)).any():
        return None
    firsts = np.flatnonzero(~is_slash.take(words - 1))
    fields = np.diff(firsts, append=len(words))
    skips_uv = is_slash.take(words.take(firsts + 1, mode="clip") - 2) & (fields > 1)
    if (fields + skips_uv).max() > 3:
        return None
    corners = np.empty((3, len(firsts)), np.int32)
    corners[0] = values.take(firsts)
    corners[1] = values.take(firsts + 1, mode="clip") * ((fields > 1) & ~skips_uv)
    corners[2] = values.take(firsts + fields - 1) * ((fields == 3) | skips_uv)
    return corners, per_line(chars, words.take(firsts))[1]


def _check_indices(obj: ObjFile) -> None:
    """A face cannot do without its positions, but it can without UVs or normals."""
    tables = {"v": obj.positions, "vt": obj.uvs, "vn": obj.normals}
    for indices, (keyword, table) in zip(obj.corners, tables.items(), strict=True):
        absent = indices >= len(table)
        if absent.any():
            corner = np.argmax(absent)
            line = np.repeat(obj.lines, obj.sizes)[corner]
            which = (
                f"number {indices[corner] + 1}"
                if indices[corner] < limits.VERTICES
                else "that is absent"
            )
            message = f"line {line}: the face uses a '{keyword}' {which}; the file has {len(table)}"
            if keyword == "v":
                raise FormatError(obj.file, message)
            obj.problems.append(Problem("warning", obj.file, message))
            indices[absent] = -1
