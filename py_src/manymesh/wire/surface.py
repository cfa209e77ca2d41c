"""The edits of a surface's vertices. Their first places and its faces cross in its model."""

import numpy as np

from manymesh.scene.dirty import DirtyColumns
from manymesh.scene.sets.rows import length_of
from manymesh.scene.sets.surface.recording import Recording
from manymesh.scene.sets.surface.vertices import Surface
from manymesh.wire.columns import checked_ids, packed_column, packed_ids
from manymesh.wire.data import DataBacklog, apply_data, plain_column, read_plain_column
from manymesh.wire.errors import refuse_unknown
from manymesh.wire.format import Fields
from manymesh.wire.records import with_defaults, without_defaults

_OF_A_SURFACE = "position", "color", "edges", "recording", "data"


class SurfaceBacklog:
    def __init__(self, surface: Surface) -> None:
        self._surface, self._edits = surface, DirtyColumns(surface.feed)
        self._data = DataBacklog(surface.data)
        self._sent_edges: object = None
        self._sent_recording: Recording | None = None
        if surface.is_painted:
            self._edits.cells["color"].add(surface.all)

    def take(self) -> Fields:
        surface, entries = self._surface, dict[str, object]()
        for name, dirty in self._edits.cells.items():
            cells = dirty.rows()
            ids = None if length_of(cells) == surface.count else packed_ids(surface.ids_of(cells))
            written = {"ids": ids, "rows": packed_column(surface.rows(name, cells))}
            is_used = name != "color" or surface.is_painted
            entries[name] = without_defaults("written vertices", written) if is_used else None
        self._edits.cells.clear()
        if surface.edges != self._sent_edges:
            entries["edges"] = self._sent_edges = surface.edges
        if (recording := surface.recording) is not self._sent_recording:
            self._sent_recording = recording
            entries["recording"] = recording and {
                "keyframes": recording.keyframes,
                "vertices": recording.vertices,
                "columns": [plain_column(h, None, each) for h, each in recording.columns.items()],
            }
        return entries | {"data": data} if (data := self._data.take()) else entries


def apply_surface(surface: Surface | None, entries: Fields) -> None:
    refuse_unknown("part of a surface", entries, _OF_A_SURFACE)
    if surface is None:
        raise ValueError("only a surface has vertices")
    for name, write in ("position", surface.move), ("color", surface.paint):
        if entries.get(name):
            ids, rows = with_defaults("written vertices", entries[name], "part of a write").values()
            cells = surface.all if ids is None else surface.cells_of(checked_ids(ids))
            write(cells, np.broadcast_to(rows, (length_of(cells), *rows.shape[1:])))
        elif name in entries:
            write(surface.all, None)
    if "edges" in entries:
        surface.outline(entries["edges"])
    if "recording" in entries:  # It comes before the colouring, which must suit it.
        surface.play(entries["recording"] and _read_recording(entries["recording"], surface.count))
    if "data" in entries:
        apply_data(surface, entries["data"])


def _read_recording(given: Fields, vertex_count: int) -> Recording:
    keyframes, vertices, columns = with_defaults("recording", given, "part of a recording").values()
    if type(keyframes) is not int or not isinstance(vertices, np.ndarray | None):
        raise ValueError(f"a recording cannot have {keyframes!r:.20} keyframes of {vertices!r:.60}")
    named = {str(e["name"]): read_plain_column(e, keyframes * vertex_count) for e in columns}
    return Recording(keyframes, vertices, named)
