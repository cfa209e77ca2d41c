"""Cuts the values of large new sets out of a message, to follow it in pieces; and puts them back.

The message keeps every row's id, the set's box and outline, and a sample of the values. So a page
can frame the scene and draw a likeness of it at once. Each piece then brings the next rows.
"""

from collections.abc import Iterator
from itertools import filterfalse

import numpy as np

from manymesh.formats.steps import result_of
from manymesh.model.transform import Array
from manymesh.scene import heap
from manymesh.scene.contents import Contents, Member
from manymesh.scene.feed import Columns
from manymesh.scene.sets import large
from manymesh.scene.sets.boxes import outline_steps
from manymesh.scene.sets.fields import check_finite
from manymesh.scene.sets.rows import distinct
from manymesh.scene.sets.store import Store
from manymesh.wire.columns import checked_columns
from manymesh.wire.data import write_column
from manymesh.wire.errors import refuse_unknown
from manymesh.wire.format import Fields

_OF_A_PIECE = "stop", "columns", "data"
_OF_A_SAMPLE = "step", "box", "outline", "columns", "data"
_MOST_LABELS = 1000  # Each piece repeats them.


def cut(message: Fields, contents: Contents) -> Iterator[Fields]:
    """Changes what a sender took, and gives the messages that have to follow it.

    They have the values as they are now, so send them all before taking any more.
    """
    whole = [
        (entries, member)
        for entries in message.get("sets", ())
        if _is_all_new(entries, member := contents.members[entries["number"]])
    ]
    if (total := sum(member.store.count for _, member in whole)) <= large.LARGE_ROWS:
        return iter(())
    rests = [_cut(entries, member, large.sample_step(total)) for entries, member in whole]
    return (piece for rest in rests for piece in rest)


def _is_all_new(entries: Fields, member: Member) -> bool:
    """Lines, and sets that move, are worked out from all their rows at once."""
    store, blocks = member.store, entries.get("added", ())
    return (
        len(blocks) == 1
        and len(blocks[0]["ids"]) == store.count > large.MEDIUM_ROWS // 8
        and any(len(rows) > 1 for rows in blocks[0]["columns"].values())
        and not (store.motion or any(rows.dtype.hasobject for rows in store.columns.values()))
    )


def _cut(entries: Fields, member: Member, step: int) -> Iterator[Fields]:
    number, count = entries["number"], member.store.count
    given, written = entries["added"][0]["columns"], entries.get("data", {}).get("written", [])
    columns = {name: given.pop(name).copy() for name in [*given] if len(given[name]) > 1}
    data = [*filter(_can_be_cut, written)]
    written[:] = filterfalse(_can_be_cut, written)

    def values_of(rows: Array) -> Fields:
        return {
            "columns": {name: each.take(rows, axis=0) for name, each in columns.items()},
            "data": [
                each | {name: each[name][rows] for name in each.keys() & {"values", "known"}}
                for each in data
            ],
        }

    box = member.instances.bounds(hidden=False)
    outline = result_of(outline_steps(member.store))
    if not isinstance(living := member.store.living_cells(), slice):
        outline = living.searchsorted(outline)
    outline = distinct(np.concatenate([outline, *map(_extremes, data)]))
    first = values_of(np.concatenate([large.sample_of(0, count, step), outline]))
    entries["sample"] = {"step": step, "box": box, "outline": outline.astype(np.uint32), **first}
    starts = range(0, count, large.PIECE_ROWS)
    ends = zip(starts, [*starts[1:], count], strict=True)
    pieces = ({"stop": stop, **values_of(_unsampled(start, stop, step))} for start, stop in ends)
    return ({"sets": [{"number": number, "piece": piece}]} for piece in pieces)


def _can_be_cut(column: Fields) -> bool:
    return "ids" not in column and len(column.get("labels") or ()) <= _MOST_LABELS


def _extremes(column: Fields) -> Array:
    """The rows that a colour map's range hangs on, so that the colours hold from the start."""
    values = column["values"]
    if values.ndim > 1:
        return np.arange(0)
    if "labels" in column:
        found = np.zeros(len(column["labels"]) + 1, np.intp)
        found[np.where(column.get("known", True), values, -1)] = np.arange(len(values))
        return found
    if (known := column.get("known")) is None:
        return np.array([values.argmin(), values.argmax()])
    filled = np.where(known, values, values[known.argmax()])
    return np.array([filled.argmin(), filled.argmax(), known.argmax(), known.argmin()])


def _unsampled(start: int, stop: int, step: int) -> Array:
    are_left = np.ones(stop - start, bool)
    are_left[large.sample_of(start, stop, step) - start] = False
    return np.flatnonzero(are_left) + start


def promised_bytes(message: Fields) -> list[int]:
    """The size of each array that pieces are to fill."""
    return [
        len(rows["ids"]) * heap.row_bytes(array)
        for entries, rows in _blocks(message)
        if "sample" in entries
        for arrays in arrays_of(entries["sample"])
        for array in arrays.values()
    ]


def _blocks(message: Fields) -> Iterator[tuple[Fields, Fields]]:
    return ((each, rows) for each in message.get("sets", ()) for rows in each.get("added", ()))


def _cut_data(entries: Fields) -> list[Fields]:
    return [*entries.get("sample", {}).get("data", ())]


def room_steps(message: Fields) -> Iterator[None]:
    """For the page, before it applies a message. Raises MemoryError if that cannot fit."""
    need = heap.Need()
    for entries, rows in _blocks(message):
        need.add(len(rows["ids"]), *arrays_of(entries.get("sample", rows)))
    need.check()
    try:
        counts = (len(rows["ids"]) for each, rows in _blocks(message) for _ in _cut_data(each))
        yield from heap.room_steps([*promised_bytes(message), *counts])  # Which rows are known.
    except MemoryError:
        raise heap.TooLargeError(need) from None


def stand_ins(sample: Fields, store: Store) -> Columns:
    """Starts an arrival. Gives a row of each column, for all the rows until theirs have come."""
    refuse_unknown("part of a sample", sample, _OF_A_SAMPLE)
    if store.used_cells or not (type(step := sample["step"]) is int and 2 <= step < 2**16):
        raise ValueError("only a set without rows can come in pieces, with a step from 2")
    first = checked_columns(
        {name: rows[:1] for name, rows in sample["columns"].items()}, 1, store.widths
    )
    store.arrival = large.Arrival(step, _forms(sample), np.arange(0))
    return first


def apply_sample(store: Store, sample: Fields) -> None:
    """Once the rows are there."""
    outline = np.asarray(sample["outline"])
    if not (outline.dtype == np.uint32 and outline.max(initial=0) < store.count):
        raise ValueError("an outline must name rows of its set")
    store.outline_cells = outline = outline.astype(np.intp)
    cells = np.concatenate([large.sample_of(0, store.count, sample["step"]), outline])
    assert store.arrival
    store.arrival.sampled = distinct(cells)
    _write(store, cells, sample)
    if (box := sample["box"]) is not None:
        box = check_finite("a set's box", np.array(box, np.float64).reshape(2, 3))
    store.boxes[False] = box


def apply_piece(store: Store, piece: Fields) -> None:
    refuse_unknown("part of a piece", piece, _OF_A_PIECE)
    arrival, stop = store.arrival, piece["stop"]
    if not (arrival and type(stop) is int and arrival.cells < stop <= store.used_cells):
        raise ValueError(f"a set has no use for a piece that ends at {stop!r:.20}")
    if _forms(piece) != arrival.forms:  # Or a few bytes could ask for another whole column.
        raise ValueError("a piece needs the columns of its set's sample")
    _write(store, _unsampled(arrival.cells, stop, arrival.step), piece)
    arrival.cells = stop
    if stop == store.used_cells:
        _end(store)


def give_up(store: Store) -> None:
    """The rest will never come, so their rows go."""
    if arrival := store.arrival:
        _end(store)
        store.remove(_unsampled(arrival.cells, store.used_cells, arrival.step))


def arrays_of(values: Fields) -> tuple[Columns, Columns]:
    """The fields and the data in a sample, a piece or a block of rows."""
    return values["columns"], {each["name"]: each["values"] for each in values.get("data", ())}


def _forms(values: Fields) -> object:
    return [
        {name: (a.dtype, a.shape[1:]) for name, a in each.items()} for each in arrays_of(values)
    ]


def _end(store: Store) -> None:
    store.arrival = None
    if store.data:
        store.data.note_rows()


def _write(store: Store, cells: Array, values: Fields) -> None:
    if len(cells):
        store.write(cells, checked_columns(values["columns"], len(cells), store.widths), 0)
        for given in values["data"]:
            write_column(store, cells, given)
