"""The values of some instances on the CPU, for the paths that pack them afresh."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from manymesh.gpu.layout import Attribute, Layout, float_type
from manymesh.model.color import linear_from_srgb, srgb_from_linear
from manymesh.model.transform import Array, compose, transformed
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.declarations import CUSTOM
from manymesh.render.shading import inputs
from manymesh.scene.sets.fields import FIELDS, Field


def input_of(field: Field) -> Attribute:
    """How a field reaches the vertex shader."""
    assert field.input
    stored_as, count, normalized = field.format
    return Attribute(
        field.input, "mat3" if count == 9 else float_type(count), stored_as, normalized
    )


@cache
def _layout(others: tuple[Attribute, ...], numbered: bool) -> Layout:
    return inputs.instance_layout(((inputs.MATRIX, *others, *[inputs.SERIAL] * numbered),))


class Payload(NamedTuple):
    """Any array but `position` may be one row that serves all."""

    position: Array  # (N, 3) float64, in world space.
    linear: Array
    serial: Array
    others: dict[Attribute, Array]  # In their GPU form. Colour and light are always among them.
    choice: Array | None = None  # In a many-mesh set: each one's model or, once spread, its piece.
    set_number: int = 0  # Until it is taken or spread.
    link_moves: Array | None = None  # Likewise. In a fleet, as model/rig.py has them.

    @property
    def size(self) -> int:
        return len(self.position)

    def layout(self, numbered: bool) -> Layout:
        """One interleaved record, of 72 bytes if it has only a matrix, colour and light."""
        return _layout(tuple(self.others), numbered)

    def with_set_number(self) -> "Payload":
        """As an input of the shader, since draws that are packed afresh mix sets."""
        number = np.array([[self.set_number]], np.float32)
        return self._replace(others=self.others | {inputs.SET_NUMBER: number})

    def value_of(self, field: Field, row: int) -> Array:
        """One instance's, in its GPU form."""
        rows = self.others.get(input_of(field), field.pack(field.default))
        value: Array = rows[row % len(rows)]
        return value

    @property
    def custom(self) -> dict[str, Array]:
        """The attributes that hooks read, by name."""
        named = ((each.name, rows) for each, rows in self.others.items())
        return {name.removeprefix(CUSTOM): rows for name, rows in named if name.startswith(CUSTOM)}

    def take(self, rows: Array) -> "Payload":
        size = len(self.position)

        def some(values: Array) -> Array:
            if len(values) != size:
                return values
            if values.flags.c_contiguous:
                return values.take(rows, axis=0)
            return values.T.take(rows, axis=-1).T

        position, linear, serial = map(some, self[:3])
        others = {each: some(values) for each, values in self.others.items()}
        choice = None if self.choice is None else some(self.choice)
        return Payload(position, linear, serial, others, choice)

    def spread(self, part: PreparedPart) -> "Payload":
        """One instance for each copy of a mesh that the part draws for these."""
        if self.link_moves is not None and part.link is not None:
            return self._moved(self.link_moves[:, part.link]).spread(part)
        if part.pieces is None:
            return self if part.placements is None else self._placed(part.placements, part.colors)
        assert self.choice is not None
        rows, pieces = part.pieces.of(self.choice)
        spread = self.take(rows)._replace(choice=pieces)
        if part.colors is not None:
            spread = spread.tinted(part.colors[pieces])
        if part.placements is None:
            return spread
        placements = part.placements.take(pieces, axis=0)
        return spread._replace(
            position=spread.position + transformed(spread.linear, placements[:, :3, 3]).T,
            linear=np.einsum("nij,njk->nik", spread.linear, placements[:, :3, :3]),
        )

    def pack(self, records: Array, origin: Sequence[float]) -> None:
        """Fills records of its `layout`, with positions relative to `origin`."""
        # Gathered with the instances innermost, each copy is a few long loops and not many short.
        words = np.zeros((records.itemsize // 4, len(records)), np.uint32)
        columns = words[:16].view(np.float32).reshape(4, 4, -1)
        columns[:3, :3], columns[3, :3], columns[3, 3] = (
            self.linear.T,
            (self.position - origin).T,
            1,
        )
        start = 16
        for values in self.others.values():
            own = np.ascontiguousarray(values).view(np.uint32).T
            words[start : (start := start + len(own))] = own
        words[start:] = self.serial
        records.view(np.uint32).reshape(len(records), -1)[:] = words.T

    def _moved(self, moves: Array) -> "Payload":
        return self._replace(
            position=self.position + transformed(self.linear, moves[:, :3]).T,
            linear=self.linear @ compose(moves[:, 3:], np.ones((1, 3))),
            link_moves=None,
        )

    def _placed(self, placements: Array, colors: Array | None) -> "Payload":
        """The instances vary fastest. `colors` has each placement's linear RGBA."""
        size, spread = self.size, self
        if len(placements) > 1:
            tiled = self._replace(position=self.position[:, :0], linear=self.linear[:, :0])
            spread = tiled.take(np.tile(np.arange(size), len(placements)))
        if colors is not None:
            spread = spread.tinted(colors.repeat(size, axis=0))
        rows = np.empty((3, 3, size))
        rows[:] = self.linear.transpose(1, 2, 0)
        product = np.einsum("rin,kic->crkn", rows, placements[:, :3], order="C")
        product[3] += self.position.T[:, None]
        product = product.reshape(4, 3, -1)
        return spread._replace(position=product[3].T, linear=product[:3].T)

    def tinted(self, linear_colors: Array) -> "Payload":
        own = self.others[inputs.COLOR] / 255
        own[:, :3] = linear_from_srgb(own[:, :3])
        both = own * linear_colors
        both[:, :3] = srgb_from_linear(both[:, :3])
        return self._replace(others=self.others | {inputs.COLOR: FIELDS["color"].pack(both)})
