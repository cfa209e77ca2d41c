"""The text that shows over an instance. A table keeps its columns; a row is written on demand."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from manymesh.formats.table.read import Table
from manymesh.model.transform import Array
from manymesh.scene.colors.colormap import is_blank

_MOST_BATCHES = 256


@dataclass(frozen=True, eq=False)
class TooltipBatch:
    """What one call gave. It never changes, so a reader is sent it once."""

    ids: Array  # Ascending.
    columns: dict[str, Array]  # By heading. Plain texts have the heading "".

    def __post_init__(self) -> None:
        arrays = [self.ids, *self.columns.values()]
        if not (
            all(isinstance(each, np.ndarray) and each.ndim for each in arrays)
            and (self.ids.ndim == 1 and self.ids.dtype.kind in "iu")
            and all(len(each) in (1, len(self.ids)) for each in arrays)
        ):
            raise ValueError("tooltips need a row for each id")

    def text(self, row: int) -> str:
        cells = ((name, _written(each[row % len(each)])) for name, each in self.columns.items())
        return "\n".join(f"{name}: {text}" if name else text for name, text in cells if text)

    def of_rows(self, rows: Array) -> "TooltipBatch":
        columns = {
            name: each[rows] if len(each) > 1 else each for name, each in self.columns.items()
        }
        return TooltipBatch(self.ids[rows], columns)


Tooltips = tuple[TooltipBatch, ...]  # Oldest first. An id's is in the last batch that has it.


def read_tooltips(given: Any, count: int) -> dict[str, Array]:
    """Copies of the columns of one text for all, a text for each instance, or a table."""
    columns = {str(name): _column(each) for name, each in _table(given).items()}
    for name, column in columns.items():
        if len(column) not in (1, count):
            what = f"the tooltip's column {name!r}" if name else "tooltip"
            raise ValueError(f"{what} has {len(column)} rows for {count} instances")
    return columns


def with_batch(
    tooltips: Tooltips, ids: Array, columns: dict[str, Array], living: Array
) -> Tooltips:
    """Many small batches are joined, less what they said of instances that have gone."""
    batch = TooltipBatch(ids, columns).of_rows(np.argsort(ids, kind="stable"))
    if np.array_equal(batch.ids, living):
        return (batch,)
    if len(tooltips) >= _MOST_BATCHES:
        told = np.intersect1d(np.concatenate([each.ids for each in tooltips[1:]]), living)
        tooltips = tooltips[0], TooltipBatch(told, {"": np.array(texts_of(tooltips, told), object)})
    return (*tooltips, batch)


def texts_of(tooltips: Tooltips, ids: Array) -> list[str]:
    texts = [""] * len(ids)
    for batch, places, rows in sources_of(tooltips, ids):
        for place, row in zip(places.tolist(), rows.tolist(), strict=True):
            texts[place] = batch.text(row)
    return texts


def sources_of(tooltips: Tooltips, ids: Array) -> Iterator[tuple[TooltipBatch, Array, Array]]:
    """Newest first: each batch that speaks for some of `ids`, their places, and its rows."""
    untold = np.arange(len(ids))
    for batch in reversed(tooltips):
        if len(batch.ids) and len(untold):
            rows = np.searchsorted(batch.ids, ids[untold], side="right") - 1
            if (found := batch.ids[rows] == ids[untold]).any():
                yield batch, untold[found], rows[found]
                untold = untold[~found]


def _table(given: Any) -> Mapping[Any, Any]:
    if isinstance(given, Mapping):
        return given
    if isinstance(given, Table):
        given = [*map(given.row, range(len(given)))]
    names = getattr(getattr(given, "dtype", None), "names", None)
    for attribute in "column_names", "columns":  # Arrow's; those of pandas and Polars.
        names = getattr(given, attribute, None) if names is None else names
    if isinstance(names, Mapping):
        return names
    if names is not None:
        return {name: given[name] for name in names}
    if isinstance(given, Sequence) and given and all(isinstance(row, Mapping) for row in given):
        headings = dict.fromkeys(name for row in given for name in row)
        return {name: [row.get(name) for row in given] for name in headings}
    return {"": given}


def _column(values: Any) -> Array:
    """Numbers stay numbers. The rest becomes text now, so that it reads the same everywhere."""
    if isinstance(values, str | bytes) or not np.iterable(values):
        values = [values]
    if hasattr(values, "__array__"):
        array = np.asarray(values)
        if array.dtype.kind in "biuf":
            return array.copy()
        values = array if array.dtype.kind in "mM" else array.tolist()
    return np.array([each if type(each) is str else _written(each) for each in values], object)


def _written(value: Any) -> str:
    if isinstance(value, np.ndarray | list | tuple):
        return ", ".join(map(_written, value))
    if is_blank(value):
        return ""
    if isinstance(value, float | np.floating):  # A coordinate keeps its whole part.
        return (
            f"{value:.2f}".rstrip("0").rstrip(".")
            if 1e4 <= abs(float(value)) < 1e15
            else f"{value:.6g}"
        )
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, "auto")).replace("T", " ")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
