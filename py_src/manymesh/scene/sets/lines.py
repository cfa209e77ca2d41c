"""A set of lines, each through any number of points."""

from contextlib import suppress
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from manymesh.model.color import parse_colors
from manymesh.model.masked import refuse_masked
from manymesh.model.transform import Array
from manymesh.scene.editing import one_edit
from manymesh.scene.feed import Cells, Columns
from manymesh.scene.sets.fields import ATTRIBUTE, MAX_INSTANCES, SIZE_PX, Checked, count_rows
from manymesh.scene.sets.fields.paths import (
    PATH,
    PATH_COLOR,
    POINT_TYPES,
    check_points,
    point_counts,
    points_in,
    unpacked,
)
from manymesh.scene.sets.figures import INK, Existing, Fields, FigureSet, with_size_px
from manymesh.scene.sets.instances import TrackedField
from manymesh.scene.sets.rows import as_indices, length_of
from manymesh.scene.sets.store import Store

_MOST_ATTRIBUTES = 2  # Of the user's own. A segment needs the other two.
_SHAPES = "paths must be numbers shaped (K, 3) or (N, K, 3), or a list of (K, 3); 2 may stand for 3"


class _Paths(TrackedField):
    def __get__(self, instances: Any, owner: type) -> Any:
        return instances._paths()  # noqa: SLF001 (a part of that class)


class LineSet(FigureSet):
    """Made by `Scene.add_lines`. A line's `position`, `rotation` and `scale` move its points."""

    __slots__ = ("_most_points",)
    _USUAL: ClassVar[Fields] = {"width_px": 2, "color": INK}
    paths = _Paths()
    width_px = TrackedField(ATTRIBUTE + SIZE_PX)

    def __init__(self, *arguments: Any, usual: Fields | None = None) -> None:
        # Never below its number of points, so that most edits need not count them.
        self._most_points = MAX_INSTANCES
        super().__init__(*arguments, usual=usual)

    @staticmethod
    def as_ordinary(fields: Fields, existing: Existing) -> Fields:
        if len({*fields.get("attributes", ())} - {SIZE_PX}) > _MOST_ATTRIBUTES:
            raise ValueError(f"lines take at most {_MOST_ATTRIBUTES} attributes")
        if "paths" in fields:
            counts, points = _read_paths(fields.pop("paths"))
            fields[PATH] = Checked(_packed(points, counts))
            if existing:
                count_rows({"paths": counts}, len(as_indices(existing[1])))
                _keep_colors(fields, counts, *existing)
        elif not existing:
            raise ValueError("new lines need paths")
        elif "color" in fields:
            counts = point_counts(existing[0].read(PATH, existing[1]), PATH)
        if "color" in fields:
            fields["color"], fields[PATH_COLOR] = _read_colors(fields["color"], counts)
        fields = with_size_px(fields, "width_px", existing)
        if not existing:
            count_rows({"paths": counts, "width_px": fields["attributes"][SIZE_PX]})
        return fields

    @one_edit
    def bounds(self, *, hidden: bool = True) -> Array | None:
        store = self._store
        cells = self._bounded_cells(hidden)
        moves = store.motion and store.motion.moves
        points = unpacked(store.read(PATH, cells), PATH) if moves else world_points(store, cells)[1]
        axes = points.T.compress(~np.isnan(points.T.sum(axis=0)), axis=1)
        if not axes.size:
            return None
        box = np.array([axes.min(axis=1), axes.max(axis=1)])
        return store.motion.bounds(cells, box) if moves else box

    def _read(self, fields: Fields, cells: Cells | None) -> Columns:
        columns = super()._read(fields, cells)
        if PATH in columns:
            count = count_rows(columns) if cells is None else length_of(cells)
            self._make_room(points_in(columns[PATH], count), cells)
        return columns

    def _make_room(self, new_points: int, replaced: Cells | None) -> None:
        if self._most_points + new_points > MAX_INSTANCES:
            store = self._store
            self._most_points = points_in(store.rows(PATH, store.living_cells()), store.count)
            total = self._most_points + new_points
            if replaced is not None:
                total -= points_in(store.rows(PATH, replaced), length_of(replaced))
            if total > MAX_INSTANCES:
                raise ValueError(
                    f"{total:,} points is past the limit of {MAX_INSTANCES:,} in one set of lines"
                )
        self._most_points += new_points

    @one_edit
    def _paths(self) -> tuple[Array, ...]:
        cells = self._store.read(PATH, self._store.living_cells())
        return tuple(np.frombuffer(each, POINT_TYPES[PATH]) for each in cells)


def world_points(store: Store, cells: Cells) -> tuple[Array, Array]:
    """How many points each of those lines has, and all of them. A gap has a NaN."""
    paths = store.read(PATH, cells)
    counts, points = point_counts(paths, PATH), unpacked(paths, PATH)
    linear, position = store.linear(cells), store.read("position", cells)
    if (linear != np.eye(3)).any():
        points = np.einsum("nij,nj->ni", linear.repeat(counts, axis=0), points)
    return counts, points + position.repeat(counts, axis=0) if position.any() else points


def _read_paths(paths: Any) -> tuple[Array, Array]:
    """How many points each line has, and all of them."""
    if isinstance(paths, str) or not np.iterable(paths):
        raise ValueError(f"{_SHAPES}; got a {type(paths).__name__}")
    paths = paths if hasattr(paths, "__array__") else list(paths)
    for each in paths if isinstance(paths, list) else [paths]:
        refuse_masked("paths", each)
    whole = _as_numbers(paths)
    if whole is not None and whole.shape == (0,):
        return np.zeros(0, np.intp), np.zeros((0, 3))
    if whole is not None:
        if whole.ndim not in (2, 3) or whole.shape[-1] not in (2, 3):
            raise ValueError(f"{_SHAPES}; got {whole.shape}")
        counts = np.full(len(whole) if whole.ndim == 3 else 1, whole.shape[-2], np.intp)
        points = _in_space(whole.reshape(-1, whole.shape[-1]))
    else:
        lines = [_read_line(row, each) for row, each in enumerate(paths)]
        counts, points = np.array([*map(len, lines)], np.intp), np.concatenate(lines)
    check_points(points, counts)
    return counts, points


def _read_line(row: int, path: Any) -> Array:
    points = _as_numbers(path)
    if points is not None and points.shape == (0,):
        return np.zeros((0, 3))
    if points is None or points.shape[1:] not in ((2,), (3,)):
        raise ValueError(f"{_SHAPES}; row {row} is {path!r:.60}")
    return _in_space(points)


def _as_numbers(value: Any) -> Array | None:
    with suppress(TypeError, ValueError):
        if (array := np.asarray(value)).dtype.kind in "fiuO":
            return array.astype("<f8", copy=False)
    return None


def _in_space(points: Array) -> Array:
    return points if points.shape[1] == 3 else np.pad(points, ((0, 0), (0, 1)))


def _read_colors(color: Any, counts: Array) -> tuple[Checked, Checked]:
    """Each line's colour, and those of its points if it has them."""
    is_listed = isinstance(color, list | tuple) and len(color) == len(counts) > 0
    if is_listed and all(map(_is_many_colors, color)):
        for row, (own, count) in enumerate(zip(color, counts.tolist(), strict=True)):
            if len(own) != count:
                raise ValueError(f"color row {row} has {len(own)} colours for {count} points")
        rgba = np.concatenate([parse_colors(own) for own in color])
    else:
        given = parse_colors(color)
        rgba = given.reshape(-1, 4)
        if given.ndim <= 2 and len(rgba) in (1, len(counts)):
            return Checked(rgba), Checked(np.array([b""], object))
        fits = given.ndim == 2 or (given.ndim == 3 and (counts == given.shape[1]).all())
        if not fits or len(rgba) != counts.sum():
            raise ValueError(
                f"color must be one colour, one for each line ({len(counts)}) or one for each "
                f"point ({counts.sum()}); got {' x '.join(map(str, given.shape[:-1]))}"
            )
    firsts = np.vstack([rgba, np.ones((1, 4), np.float32)])[counts.cumsum() - counts]
    return Checked(firsts), Checked(_packed((rgba * 255 + 0.5).astype(np.uint8), counts))


def _is_many_colors(value: Any) -> bool:
    is_sized = not isinstance(value, str) and np.iterable(value)
    return is_sized and (not len(value) or np.iterable(next(iter(value))))


def _keep_colors(fields: Fields, counts: Array, store: Store, cells: Cells) -> None:
    """A line's colours by point last for as long as it has that many points."""
    colored = point_counts(store.read(PATH_COLOR, cells), PATH_COLOR)
    if "color" not in fields and (unfit := (colored > 0) & (colored != counts)).any():
        row = int(np.argmax(unfit))
        raise ValueError(
            f"paths row {row} needs {colored[row]} points, to match its colours; "
            "or give color with it"
        )


def _packed(rows: Array, counts: Array) -> Array:
    """As bytes, `counts` rows to a cell."""
    data, row_bytes = rows.tobytes(), rows.itemsize * rows.shape[1]
    if data and counts.min() == counts.max():
        return np.frombuffer(data, f"V{counts[0] * row_bytes}").astype(object)
    edges = pairwise([0, *(counts.cumsum() * row_bytes).tolist()])
    return np.fromiter((data[start:end] for start, end in edges), object, len(counts))
