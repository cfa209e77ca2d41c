"""The committed values of a retained set: the CPU's copy of its GPU buffers, slot by slot.

Drawing, culling and picking all read this, never the scene's newer values.
"""

from typing import Any

import numpy as np

from manymesh.model.transform import Array, compose, mirrors, stretch, transformed
from manymesh.render.declarations import CUSTOM, SERIAL_SHIFT
from manymesh.render.draw import classes
from manymesh.render.draw.payload import (
    Payload,
    Widths,
    as_words,
    light_bytes,
    retained_layout,
    write_matrices,
)
from manymesh.render.retained.slots import take_rows
from manymesh.render.retained.tags import Tags
from manymesh.scene.camera import Vector
from manymesh.scene.feed import Cells
from manymesh.scene.sets.fields import attribute_rows
from manymesh.scene.sets.store import Store, grown, length_of, put_rows

# What can change apart, as bits of a pending record.
POSITION, ROTATION, SCALE, PAINT, ATTRIBUTES = 1, 2, 4, 8, 16
TRANSFORM = POSITION | ROTATION | SCALE
EVERYTHING = TRANSFORM | PAINT | ATTRIBUTES

_LENDABLE = {"mm_position": "position", "mm_rotation": "rotation"}

BIT_OF_COLUMN = {
    "position": POSITION,
    "rotation": ROTATION,
    "scale": SCALE,
    "linear": TRANSFORM,
    "color": PAINT,
    "light": PAINT,
    "layer": PAINT,
    "visible": 0,
    "factors": 0,
    "mesh": POSITION | SCALE,  # It has its own pivot and size.
}
_BITS_OF_STREAM = {
    "mm_matrix": TRANSFORM,
    "mm_position": POSITION,
    "mm_position_low": POSITION,
    "mm_rotation": ROTATION,
    "mm_scale": SCALE,
    "mm_color": PAINT,
}


class Snapshot:
    """`streams` maps the first attribute of each stream to its records."""

    def __init__(
        self, widths: Widths, uses_matrix: bool, pivot: Array | None, has_choice: bool
    ) -> None:
        self.widths, self.pivot = widths, pivot
        self.choice = np.zeros(0, np.int32) if has_choice else None  # Each slot's `mesh`.
        self.choice_version = 0
        self.keyframes: Any = None  # A KeyframeMover, if the streams hold only the first of them.
        self.origin: Vector = (0.0, 0.0, 0.0)
        self.tags = Tags()
        self.streams: dict[str, Array] = {}
        self.version = 0
        self._capacity = 0
        # With a pivot, the position depends on the rotation, so they must travel together.
        self._lay_out(uses_matrix or pivot is not None, wide=False)

    def _lay_out(self, uses_matrix: bool, wide: bool) -> None:
        self.uses_matrix, self.wide = uses_matrix, wide
        self.layout = retained_layout(self.widths, uses_matrix, wide)
        streams = {}
        for stream, dtype in zip(self.layout.streams[:-1], self.layout.dtypes, strict=False):
            name = stream[0].name
            known = self.streams.get(name)
            streams[name] = np.zeros(self._capacity, dtype) if known is None else known
        self.streams = streams
        self.bits = {name: _BITS_OF_STREAM.get(name, ATTRIBUTES) for name in streams}
        if uses_matrix and wide:
            self.bits["mm_position_low"] = TRANSFORM
        sizes = [(self.bits[name], records.itemsize) for name, records in streams.items()]
        self.bytes_of_bits = np.array(
            [sum(size for bits, size in sizes if bits & dirty) for dirty in range(EVERYTHING + 1)],
            np.int32,
        )

    def grow(self, capacity: int) -> None:
        self._capacity = capacity
        self.streams = {name: grown(records, capacity) for name, records in self.streams.items()}
        self.tags.grow(capacity)
        if self.choice is not None:
            self.choice = grown(self.choice, capacity)

    def widen(self) -> None:
        """Adds a stream for the part of each position that float32 leaves over."""
        self._lay_out(self.uses_matrix, wide=True)

    def switch_to_matrix(self) -> None:
        arrived = np.flatnonzero(self.tags.flags & classes.ARRIVED)
        linear, translation = self._linear(arrived), self.translations()[arrived]
        self._lay_out(True, self.wide)
        self._put_matrices(arrived, linear, translation)

    def latest_positions(self, store: Store, cells: Cells) -> Array:
        """The store's positions of the model's pivot, from our origin, in float64."""
        position = store.rows("position", cells)
        position = np.broadcast_to(position, (length_of(cells), 3))
        if self.pivot is not None:
            pivot = self.pivot if self.choice is None else self.pivot[store.read("mesh", cells)]
            position = position + transformed(store.linear(cells), pivot).T
        return position - self.origin if any(self.origin) else position

    def copy_stream(self, name: str, store: Store, cells: Cells, slots: Cells) -> None:
        """Brings one stream of some slots up to the store's values, and their flags with it."""
        records = self.streams[name]

        def latest(column: str) -> Array:
            return store.read(column, cells)

        if self.choice is not None and name in ("mm_matrix", "mm_scale"):
            self.choice_version += not np.array_equal(self.choice[slots], models := latest("mesh"))
            self.choice[slots] = models
        if name in _LENDABLE and self._borrow(name, store, cells, slots):
            return
        if name == "mm_matrix":
            linear = store.linear(cells)
            self._put_matrices(slots, linear, self.latest_positions(store, cells))
            self.tags.flag(slots, classes.MIRRORED, mirrors(linear))
        elif name == "mm_position":
            put_rows(records[name], slots, self.latest_positions(store, cells))
        elif name == "mm_position_low":
            exact = self.latest_positions(store, cells)
            put_rows(records[name], slots, exact - exact.astype(np.float32))
        elif name == "mm_rotation":
            put_rows(records[name], slots, latest("rotation"))
        elif name == "mm_scale":
            put_rows(records[name], slots, scale := latest("scale"))
            self.tags.flag(slots, classes.MIRRORED, scale.min() < 0 and mirrors(scale))
        elif name == "mm_color":
            paint = np.empty((length_of(cells), 2), np.uint32)
            paint[:, 0] = as_words(store.fields["color"].pack(store.rows("color", cells)))
            paint[:, 1] = as_words(
                light_bytes(store.rows("light", cells), store.rows("layer", cells))
            )
            put_rows(records.view(np.uint32).reshape(-1, 2), slots, paint)
            self.tags.flag(slots, classes.FADED, classes.fades(paint[:, 0]))
        else:
            columns = {
                each: store.rows(each, cells) for each in store.fields if each not in BIT_OF_COLUMN
            }
            for attribute, _ in self.widths:
                records[CUSTOM + attribute][slots] = attribute_rows(columns, attribute)

    def _borrow(self, name: str, store: Store, cells: Cells, slots: Cells) -> bool:
        """Where a whole stream equals a whole column, takes the column in place of a copy."""
        is_whole = (
            isinstance(slots, slice)
            and isinstance(cells, slice)
            and slots == cells == slice(0, store.used_cells)
        )
        if not is_whole or (name == "mm_position" and any(self.origin)):
            return False
        lent = store.lend(_LENDABLE[name], self._capacity)
        if lent is not None:
            self.streams[name] = lent.view(self.streams[name].dtype)[:, 0]
        return lent is not None

    def translations(self) -> Array:
        """(capacity, 3) float32 positions from the origin."""
        if self.uses_matrix:
            translations: Array = self.streams["mm_matrix"]["mm_matrix"][:, 3, :3]
            return translations
        return self.streams["mm_position"]["mm_position"]

    def spheres(self, slots: Cells) -> tuple[Array, Array]:
        """(N, 3) float32 centres from the origin, and how much each instance is enlarged."""
        if self.uses_matrix:
            matrices = take_rows(self.streams["mm_matrix"]["mm_matrix"], slots)
            return matrices[:, 3, :3], stretch(matrices[:, :3, :3].swapaxes(1, 2))
        scale = abs(take_rows(self.streams["mm_scale"]["mm_scale"], slots))
        largest = np.maximum(np.maximum(scale[:, 0], scale[:, 1]), scale[:, 2])
        return take_rows(self.translations(), slots), largest

    def payload(self, slots: Array) -> Payload:
        position = self.translations()[slots].astype(np.float64)
        if self.wide:
            position += self.streams["mm_position_low"]["mm_position_low"][slots]
        paint = self.streams["mm_color"]
        custom = self.streams[CUSTOM + self.widths[0][0]] if self.widths else paint
        payload = Payload(
            position + self.origin,
            self._linear(slots),
            as_words(paint["mm_color"])[slots],
            as_words(paint["mm_light"])[slots],
            self.tags.words[slots] >> SERIAL_SHIFT,
            {name: custom[CUSTOM + name][slots] for name, _ in self.widths},
            None if self.choice is None else self.choice.take(slots),
        )
        if self.keyframes:
            self.keyframes.pose(self, slots, payload)
        return payload

    def _linear(self, slots: Array) -> Array:
        if self.uses_matrix:
            matrices = self.streams["mm_matrix"]["mm_matrix"].take(slots, axis=0)
            return matrices[:, :3, :3].swapaxes(1, 2)
        rotation, scale = (
            self.streams[name][name].take(slots, axis=0) for name in ("mm_rotation", "mm_scale")
        )
        return compose(rotation, scale)

    def _put_matrices(self, slots: Cells, linear: Array, translation: Array) -> None:
        all_matrices = self.streams["mm_matrix"]["mm_matrix"]
        if isinstance(slots, slice):
            write_matrices(all_matrices[slots], linear, translation.T)
        else:
            matrices = np.empty((len(slots), 4, 4), np.float32)
            write_matrices(matrices, linear, translation.T)
            put_rows(all_matrices.reshape(-1, 16), slots, matrices.reshape(-1, 16))
