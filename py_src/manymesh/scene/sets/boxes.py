"""The box and the outline of a set. A large one is measured in steps, which its store remembers."""

from collections.abc import Callable, Generator, Iterator

import numpy as np

from manymesh.formats.steps import result_of
from manymesh.model.transform import Array, world_bounds
from manymesh.scene.feed import Cells
from manymesh.scene.sets import large
from manymesh.scene.sets.rows import as_indices, distinct
from manymesh.scene.sets.store import Store

_RUNS, _SAMPLED_PER_RUN = 512, 8
_SHAPING = frozenset({"rotation", "scale", "linear"})


def box_steps(
    store: Store, own_boxes: Callable[[Cells], Array], hidden: bool
) -> Generator[float, None, Array | None]:
    """For a set that does not move. Each step says how far it has got, from 0 to 1."""
    hidden = hidden and not ("visible" in store.shared and store.shared["visible"].item())
    if hidden in store.boxes:
        box = store.boxes[hidden]
    else:
        boxes = []
        for done, cells in _pieces(store, hidden):
            boxes.append(_box(store, own_boxes(cells), cells))
            yield done
        box = np.array([np.min(boxes, (0, 1)), np.max(boxes, (0, 1))]) if boxes else None
        if store.count > large.MEDIUM_ROWS:
            store.boxes[hidden] = box
    return None if box is None else box.copy()


def outline_steps(store: Store) -> Generator[float, None, Array]:
    """A few thousand visible cells that reach as far as they all do, or very nearly: the extremes
    of each run of rows, and a sample."""
    if store.outline_cells is not None:
        return store.outline_cells
    found, run = [np.arange(0)], max(store.count // _RUNS, 256)
    for done, some in _pieces(store, hidden=False):
        cells = as_indices(some)
        found.append(cells[large.sample_of(0, len(cells), run // _SAMPLED_PER_RUN)])
        for name in store.columns.keys() & {"position", "scale", "linear"}:
            for axis in store.rows(name, some).reshape(len(cells), -1).T:
                runs = np.pad(axis, (0, -len(axis) % run), "edge").reshape(-1, run)
                ends = np.array([runs.argmin(1), runs.argmax(1)]) + np.arange(len(runs)) * run
                found.append(cells.take(ends.ravel(), mode="clip"))
        yield done
    outline = distinct(np.concatenate(found))
    store.outline_cells = outline if store.count > large.LARGE_ROWS else None
    return outline


def outline_of(store: Store) -> Array | None:
    """None for a set that is small enough to be looked at whole."""
    is_large = store.outline_cells is not None or store.count > large.LARGE_ROWS
    return result_of(outline_steps(store)) if is_large else None


def _pieces(store: Store, hidden: bool) -> Iterator[tuple[float, Cells]]:
    for start in range(0, store.used_cells, large.PIECE_ROWS):
        cells = slice(start, min(start + large.PIECE_ROWS, store.used_cells))
        counted = store.are_alive(cells) & (hidden or store.rows("visible", cells))
        if counted.any():
            some = cells if counted.all() else as_indices(cells)[counted]
            yield cells.stop / store.used_cells, some


def _box(store: Store, own_boxes: Array, cells: Cells) -> Array:
    position = store.rows("position", cells)
    if own_boxes.ndim == 2 and _SHAPING.isdisjoint(store.columns):  # Only the outermost count.
        position = np.array([(axis.min(), axis.max()) for axis in position.T]).T
        cells = slice(0, 1)
    return world_bounds(store.linear(cells), position, own_boxes)
