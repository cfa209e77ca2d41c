"""Colours and filters a set by its columns, in the vertex shader.

Each column that is used goes up once, as a table of keys by cell. A colouring or a filter is only a
few steps of those keys, which all lie in one small table.
"""

from array import array

import numpy as np

from manymesh.gpu.device import Device
from manymesh.gpu.module import Module
from manymesh.gpu.program import Program
from manymesh.gpu.table import ROW_BITS, Table
from manymesh.model.transform import Array
from manymesh.render.declarations import SEGMENT_END_COLOR, SERIAL_MASK
from manymesh.render.deform.deformer import Deformer
from manymesh.render.draws.ranges import merge_rows
from manymesh.scene.columns.steps import Steps, keys_of
from manymesh.scene.dirty import DirtyColumns, DirtyRows
from manymesh.scene.feed import Columns
from manymesh.scene.sets import large
from manymesh.scene.sets.data import DATA, Data
from manymesh.scene.sets.fields import ATTRIBUTE
from manymesh.scene.sets.store import FIRST_ID

_KEY_BYTES = 8
_BRIDGED_ROWS = 64  # Sending these again costs less than another call.
_SERIALS = "serials"  # Stands for a column. With gaps among the ids, the shader searches it.
_ROWS = Module("deform/data.glsl")
_SEARCH = Module("deform/data_search.glsl")
_COLOR = Module("deform/data_color.glsl", gives=("mm_color", "one_color"))


def _test(number: int) -> Module:
    sampler = f"mm_filtered{number}"
    test = f"mm_instance.shows = mm_instance.shows && mm_data_step({sampler}, {number + 2}) != 0u;"
    return Module(
        "a filter", f"#slot vertex\nuniform highp usampler2D {sampler};\n#slot deform\n{test}"
    )


class DataRules(Deformer):
    follows_time = False
    first_reach_version, paced_bytes = 0, 8 * 2**20

    def __init__(self, data: Data) -> None:
        self._data, self._edits = data, DirtyColumns(data.feed)
        self._version, self._listed_cells = -1, 0
        self._keys: dict[str, Table] = {}  # By column.
        self._used: dict[str, str] = {}  # The column of each sampler.
        self._columns_for: object = None
        self._head = 0, 0  # The oldest serial, and the number of rows.
        self._steps: Table | None = None
        self._sent_steps = b""
        self._bound: dict[str, int] = {}

    def advance(self, time: float, device: Device | None, allowance_bytes: float) -> int:
        if self._version == self._data.version and not self.is_behind:
            return 0
        self.pose_version += 1
        if self._version != self._data.version and device:
            self._follow(device)
        self._version, sent_bytes, self.is_behind = self._data.version, 0, False
        for name in dict.fromkeys(self._used.values()):
            if dirty := self._edits.cells.pop(name, None):
                sent_bytes += self._send(name, dirty, allowance_bytes - sent_bytes)
        return sent_bytes

    def code(self, program: Program) -> bytes:
        return b"".join(program.texture(*each) for each in self._bound.items())

    def reach(self, serials: Array, centres: Array, scales: Array) -> tuple[Array, Array, Array]:
        return centres, scales, np.zeros(1, np.float32)

    def pose(self, values: Columns, serials: Array) -> None:
        data = self._data
        if "color" in values and data.coloring and data.scale:
            keys = keys_of(data.column(data.coloring.column).take(self._cells(serials)))
            words = data.scale.steps().at(keys) & 0xFFFFFF
            for name in values.keys() & {"color", ATTRIBUTE + SEGMENT_END_COLOR}:
                rgba = words.view(np.uint8).reshape(-1, 4).astype(values[name].dtype)
                rgba = rgba if name == "color" else rgba / np.float32(255)
                rgba[:, 3] = values[name][:, 3]
                values[name] = rgba

    def shows(self, serials: Array) -> Array | None:
        return self._data.passing(self._cells(serials)) if self._data.filter else None

    def release(self) -> None:
        for table in filter(None, [self._steps, *self._keys.values()]):
            table.release()
        self._keys, self._used, self._bound, self._steps = {}, {}, {}, None
        self._version, self._columns_for, self.is_behind = -1, None, False

    def _cells(self, serials: Array) -> Array:
        store = self._data.store
        cells: Array = store.cells_before(serials.astype(np.int64) + FIRST_ID)
        return cells.clip(0, store.used_cells - 1)

    def _follow(self, device: Device) -> None:
        """A new range or map of the same columns only sends its steps."""
        data, code_version = self._data, self.code_version
        scale, tests = data.scale, data.tests
        source = data.rows_version, data.coloring and data.coloring.column, *tests
        if is_new := source != self._columns_for:
            self._choose_columns(device)
            self._columns_for = source
        self._send_steps(device, [scale.steps() if scale else None, *tests.values()])
        if is_new or code_version != self.code_version:
            assert self._steps
            bound = {sampler: self._keys[name].handle for sampler, name in self._used.items()}
            if (bound := bound | {"mm_steps": self._steps.handle}) != self._bound:
                self._bound, self.code_version = bound, self.code_version + 1

    def _choose_columns(self, device: Device) -> None:
        data, store = self._data, self._data.store
        used = {f"mm_filtered{number}": DATA + each for number, each in enumerate(data.tests)}
        modules = [*map(_test, range(len(used)))]
        if data.coloring:
            used["mm_colored"] = DATA + data.coloring.column
            modules.append(_COLOR)
        oldest, newest = (
            store.serials(np.array([0, store.used_cells - 1])) if store.count else (0, 0)
        )
        if used and newest - oldest >= max(store.used_cells, 1):
            used["mm_serials"] = _SERIALS
            modules.insert(0, _SEARCH)
        self._used, self.modules = used, (_ROWS, *modules) if used else ()
        self._make_room(device)
        self._head = int(oldest) & SERIAL_MASK, store.used_cells

    def _make_room(self, device: Device) -> None:
        data, store, edits = self._data, self._data.store, self._edits
        size_bytes = max(store.capacity, 1) * _KEY_BYTES
        for name, table in [*self._keys.items()]:
            is_gone = name != _SERIALS and name not in data.columns
            if is_gone or edits.were_renumbered or table.nbytes != size_bytes:
                self._keys.pop(name).release()
                self.code_version += 1  # A new table may get the old one's handle.
        edits.were_renumbered = False
        if self._listed_cells < store.used_cells:
            edits.cells[_SERIALS].add(slice(self._listed_cells, store.used_cells))
        self._listed_cells = store.used_cells
        for name in self._used.values():
            if name not in self._keys:
                self._keys[name] = Table.of_words(device, _KEY_BYTES, max(store.capacity, 1))
                edits.cells[name] = DirtyRows()
                edits.cells[name].add(slice(0, store.used_cells))

    def _send_steps(self, device: Device, rules: list[Steps | None]) -> None:
        """A texel about the rows, and one that says where each rule's steps are. Those follow: a
        texel for each edge, and then one for every two results."""
        places, steps, texels = array("I", self._head), b"", 1 + len(rules)
        for rule in rules:
            count = len(rule.edges) if rule else 0
            places.extend((texels, count))
            if rule:
                steps += rule.edges.tobytes() + rule.results.tobytes() + bytes(count % 2 * 4)
                texels += count + (count + 1) // 2
        if self._steps is None or self._steps.nbytes < texels * _KEY_BYTES:
            if self._steps:
                self._steps.release()
            self._steps = Table(device, max(2 * texels, 1 << ROW_BITS), words=2)
            self._sent_steps, self.code_version = b"", self.code_version + 1
        if (packed := places.tobytes() + steps) != self._sent_steps:
            self._steps.write(0, np.frombuffer(packed, np.uint32))
            self._sent_steps = packed

    def _send(self, name: str, dirty: DirtyRows, allowance_bytes: float) -> int:
        """A key that has yet to arrive reads as missing, or as it was."""
        store, room = self._data.store, int(min(allowance_bytes, 2**62)) // _KEY_BYTES
        sent_bytes = 0
        for start, stop in _spans(*dirty.parts()):
            reached = start + max(min(stop - start, room), 0)
            for first in range(start, reached, large.PIECE_ROWS):
                some = slice(first, min(first + large.PIECE_ROWS, reached))
                if name == _SERIALS:
                    keys = (store.serials(some) - store.serials(slice(0, 1))).astype(np.uint64)
                else:
                    keys = keys_of(self._data.columns[name].take(some))
                sent_bytes += self._keys[name].write(first, keys.view(np.uint32))
            room -= reached - start
            if reached < stop:
                self._edits.cells[name].add(slice(reached, stop))
                self.is_behind = True
        return sent_bytes


def _spans(cells: Array, run: slice) -> list[tuple[int, int]]:
    ranges = merge_rows(cells, np.diff(cells) > _BRIDGED_ROWS).tolist() if len(cells) else []
    return sorted([*((first, first + count) for first, count in ranges), (run.start, run.stop)])
