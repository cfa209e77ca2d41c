"""The committed values of a set: the CPU's copy of what the GPU has, slot by slot.

Drawing, culling and picking all read this, never the scene's newer values.

A field in which instances differ is a *stream*, with a record for each slot. One that they share
is a uniform, and one that has its default is not given to the shader at all.
"""

from collections.abc import Sequence

import numpy as np

from manymesh.gpu.layout import Attribute
from manymesh.model.transform import Array, compose, mirrors, stretch, transformed
from manymesh.render.declarations import FIRST_QUEUED_RANK, SEGMENT
from manymesh.render.deform.deformer import Deformer
from manymesh.render.draws import classes
from manymesh.render.draws.payload import Payload, input_of
from manymesh.render.sets.slots import Slots
from manymesh.render.sets.tags import Tags
from manymesh.render.shading import inputs
from manymesh.scene.camera import Vector
from manymesh.scene.feed import Cells, Columns
from manymesh.scene.sets.fields import ATTRIBUTE, SIZE_PX
from manymesh.scene.sets.rows import as_indices, grown, length_of, put_rows, take_rows
from manymesh.scene.sets.store import TRANSFORM_COLUMNS, Store

LOW = "position_low"  # The stream for what float32 leaves over of each position.
SIZES_PX = frozenset({ATTRIBUTE + SIZE_PX, ATTRIBUTE + SEGMENT})  # Each ends with a size.
_FLAGGED = SIZES_PX | {"linear", "scale", "color"}
_ALWAYS_CARRIED = "color", "light"  # By a payload, so that sets share its layout.


class Snapshot:
    def __init__(self, store: Store, pivot: Array | None, deformers: Sequence[Deformer]) -> None:
        self.store, self.pivot, self.deformers = store, pivot, deformers
        self.slots, self.tags = Slots(), Tags()
        self.origin: Vector = (0.0, 0.0, 0.0)  # What the positions are measured from.
        self.is_shifted = pivot is not None  # By that, or by the pivot.
        self.rows: Columns = {}  # By field, in its GPU form. Just one, unless it is a stream.
        self.streams: dict[str, Attribute] = {}
        self.uniforms: dict[str, Attribute] = {}
        self.choice = np.zeros(0, np.int32) if "mesh" in store.fields else None  # By slot.
        self.version = self.choice_version = 0
        self.largest_px = 0.0  # Of any point or line that it has had.
        for name, field in store.fields.items():
            if field.input:
                self.admit(name, slice(0, 0), 0)

    def grow(self) -> None:
        capacity = self.slots.capacity
        self.rows |= {name: grown(self.rows[name], capacity) for name in self.streams}
        self.tags.grow(capacity)
        if self.choice is not None:
            self.choice = grown(self.choice, capacity)

    def admit(self, name: str, slots: Cells, committed: int) -> None:
        """For a field that has been written and is no stream: takes its one row, or makes it one.

        The first `committed` slots have values that must stay until theirs are sent.
        """
        field = self.store.fields[name]
        is_placing = name in ("position", "linear") or self.pivot is not None
        if name in self.store.shared and not (is_placing and name in TRANSFORM_COLUMNS):
            row = self.rows[name] = field.pack(self.store.shared[name]).copy()
            is_needed = field.is_optional or name[0] == ATTRIBUTE
            if is_needed or row.tobytes() != field.pack(field.default).tobytes():
                self.uniforms[name] = input_of(field)
            self._flag(name, slots, row)
            return
        old = self.rows.get(name, field.pack(field.default))
        if name == "linear" and "rotation" in self.rows:
            turns = self._values(slice(0, committed), "rotation", "scale")
            is_blank = ~turns["rotation"].any(axis=1, keepdims=True)  # It has never arrived.
            turns["rotation"] = turns["rotation"] + is_blank
            old = field.pack(_linear_of(turns))
            for table in self.rows, self.streams, self.uniforms:
                table.pop("rotation", None), table.pop("scale", None)
        self.uniforms.pop(name, None)
        self.rows[name] = np.zeros((self.slots.capacity, old.shape[1]), old.dtype)
        self.rows[name][:committed] = old
        self.streams[name] = input_of(field)

    def widen(self) -> None:
        self.rows[LOW] = np.zeros((self.slots.capacity, 3), np.float32)
        self.streams[LOW] = inputs.POSITION_LOW

    def latest_positions(self, cells: Cells) -> Array:
        """The store's positions of the model's pivot, from our origin, as precise as they came."""
        store = self.store
        position = store.rows("position", cells)
        if "position" in store.shared:
            position = position.repeat(length_of(cells), axis=0)
        if self.pivot is not None:
            pivot = self.pivot if self.choice is None else self.pivot[store.read("mesh", cells)]
            position = position + transformed(store.linear(cells), pivot).T
        return position - self.origin if any(self.origin) else position

    def put(self, name: str, slots: Cells) -> Array:
        """Brings a stream up to the store's values in some slots, and returns those records."""
        store, stream, cells = self.store, self.rows[name], self.slots.cells_of(slots)
        if name == "position" and self.choice is not None:  # A mesh has its own pivot and size.
            models = store.read("mesh", cells)
            self.choice_version += not np.array_equal(self.choice[slots], models)
            self.choice[slots] = models
        if cells is slots and isinstance(slots, slice) and self._borrow(name, slots):
            packed = self.rows[name][slots]
        else:
            if name == "position":
                latest = (
                    self.latest_positions(cells) if self.is_shifted else store.rows(name, cells)
                )
                packed = np.ascontiguousarray(latest, np.float32)
            elif name == LOW:
                exact = self.latest_positions(cells)
                packed = np.ascontiguousarray(exact - exact.astype(np.float32), np.float32)
            else:
                packed = store.fields[name].pack(store.rows(name, cells))
            put_rows(stream, slots, packed)
            if isinstance(slots, slice) or len(packed) < len(slots):
                packed = take_rows(stream, slots)
        if name in _FLAGGED:
            self._flag(name, slots, packed)
        return packed

    def serials(self, slots: Cells) -> Array:
        """An empty slot is given any."""
        if not (last := self.store.used_cells):
            return np.zeros(length_of(slots), np.intp)
        return self.store.serials(np.minimum(as_indices(self.slots.cells_of(slots)), last - 1))

    def spheres(self, slots: Cells, now: bool = False) -> tuple[Array, Array]:
        """Centres from the origin, and how much each instance is enlarged, or all of them are.

        With `now`, as the deformers have them; otherwise at rest.
        """
        values = self._values(slots, "position", "linear", "scale")
        if now and self.deformers:
            values |= self._values(slots, "rotation")
            self._pose(values, self.serials(slots))
        if "linear" in values:
            return values["position"], stretch(_linear_of(values))
        x, y, z = abs(values["scale"]).T
        return values["position"], np.maximum(np.maximum(x, y), z)

    def kept(self, slots: Array) -> Array:
        """Those that no deformer leaves out."""
        for deformer in self.deformers:
            if (shows := deformer.shows(self.serials(slots))) is not None:
                slots = slots[shows]
        return slots

    @property
    def set_number(self) -> int:
        """As shaders know it, exact in a float32. It is negative for a set of queued calls."""
        number = self.store.number
        return number % 2**23 - 2**23 * (number >= FIRST_QUEUED_RANK)

    def payload(self, slots: Array) -> Payload:
        values, serials = self._values(slots, *self.rows), self.serials(slots)
        values["position"] = values["position"] + np.array(self.origin)
        if LOW in values:
            values["position"] += values.pop(LOW)
        self._pose(values, serials)
        names = {*self.streams, *self.uniforms, *_ALWAYS_CARRIED} & values.keys()
        fields = [self.store.fields[name] for name in sorted(names - TRANSFORM_COLUMNS)]
        others = {input_of(each): values[each.name] for each in fields if each.input}
        choice = None if self.choice is None else self.choice.take(slots)
        placed, moves = (values["position"], _linear_of(values)), values.get("link_moves")
        return Payload(*placed, serials, others, choice, self.set_number, moves)

    def _values(self, slots: Cells, *names: str) -> Columns:
        return {
            name: take_rows(self.rows[name], slots) if name in self.streams else self.rows[name]
            for name in names
            if name in self.rows
        }

    def _pose(self, values: Columns, serials: Array) -> None:
        for deformer in self.deformers:
            deformer.pose(values, serials)

    def _borrow(self, name: str, slots: slice) -> bool:
        """Where a whole stream equals a whole column, takes the column in place of a copy."""
        is_shifted = name == "position" and self.is_shifted
        if name == LOW or is_shifted or slots != slice(0, self.store.used_cells):
            return False
        if (lent := self.store.lend(name, self.slots.capacity)) is not None:
            self.rows[name] = lent
        return lent is not None

    def _flag(self, name: str, slots: Cells, packed: Array) -> None:
        """What follows from a field's new values."""
        if name == "linear":
            self.tags.flag(slots, classes.MIRRORED, mirrors(packed.reshape(-1, 3, 3)))
        elif name == "scale":
            self.tags.flag(slots, classes.MIRRORED, packed.min() < 0 and mirrors(packed))
        elif name == "color":
            self.tags.flag(slots, classes.FADED, classes.fades(packed))
        elif name in SIZES_PX:
            self.largest_px = float(abs(packed[:, -1]).max(initial=self.largest_px))


def _linear_of(values: Columns) -> Array:
    if "linear" in values:
        return values["linear"].reshape(-1, 3, 3).swapaxes(1, 2)
    return compose(values["rotation"], values["scale"])
