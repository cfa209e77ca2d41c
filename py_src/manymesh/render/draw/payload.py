"""What an instance carries to the shader: its layouts, and its values before they are packed."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from manymesh.gpu.layout import Attribute, Layout
from manymesh.model.color import linear_from_srgb, srgb_from_linear
from manymesh.model.transform import Array, transformed
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.declarations import CUSTOM
from manymesh.render.shading import inputs

Widths = tuple[tuple[str, int], ...]
"""The name and width of each custom attribute."""


_BLOCK_ROWS = 16_384
_PAINT = inputs.COLOR, inputs.LIGHT


def _custom(widths: Widths) -> tuple[Attribute, ...]:
    return tuple(inputs.custom(name, width) for name, width in widths)


@cache
def general_layout(widths: Widths, numbered: bool) -> Layout:
    """One interleaved record of 72 bytes, for whatever is packed afresh each frame."""
    record = (inputs.MATRIX, *_PAINT, *[inputs.SERIAL] * numbered, *_custom(widths))
    return inputs.instance_layout((record,))


@cache
def retained_layout(widths: Widths, uses_matrix: bool, wide: bool) -> Layout:
    """A stream for each thing that changes by itself, so that moving uploads only positions."""
    streams: list[tuple[Attribute, ...]] = [(inputs.MATRIX,)]
    if not uses_matrix:
        streams = [(inputs.POSITION,), (inputs.ROTATION,), (inputs.SCALE,)]
    if wide:
        streams.append((inputs.POSITION_LOW,))
    streams.append(_PAINT)
    if widths:
        streams.append(_custom(widths))
    return inputs.instance_layout((*streams, (inputs.TAG,)))


def color_bytes(color: Array) -> Array:
    return _as_bytes(color, 255)


def _as_bytes(values: Array, per_unit: int) -> Array:
    """In blocks, whose temporaries stay in the cache."""
    rounded = np.empty(values.shape, np.uint8)
    for start in range(0, len(values), _BLOCK_ROWS):
        some = slice(start, start + _BLOCK_ROWS)
        rounded[some] = values[some] * np.float32(per_unit) + np.float32(0.5)
    return rounded


def light_bytes(light: Array, layer: Array) -> Array:
    packed = np.empty((max(len(light), len(layer)), 2), np.uint16)
    levels = _as_bytes(light, 17)
    packed[:, 0], packed[:, 1] = levels.view(np.uint16)[:, 0], layer
    return packed.view(np.uint8)


def as_words(four_bytes: Array) -> Array:
    """(N, 4) bytes as (N,) words, which NumPy moves several times faster."""
    words: Array = four_bytes.view(np.uint32)[:, 0]
    return words


def write_matrices(matrices: Array, linear: Array, translation: Array) -> None:
    """Fills (N, 4, 4) by columns, as GLSL reads a mat4, from (N, 3, 3) and (3, N)."""
    # Gathered with the instances innermost, each copy is a few long loops and not many of three.
    columns = np.zeros((4, 4, len(matrices)), np.float32)
    columns[:3, :3], columns[3, :3], columns[3, 3] = linear.T, translation, 1
    matrices[:] = columns.transpose(2, 0, 1)


class Payload(NamedTuple):
    """The values of some instances. Any array but `position` may be one row that serves all."""

    position: Array  # (N, 3) float64, in world space.
    linear: Array
    color: Array  # (N,) words of RGBA.
    light: Array  # (N,) words, as in mm_light.
    serial: Array
    custom: dict[str, Array]
    choice: Array | None = None  # In a many-mesh set: each one's model or, once spread, its piece.

    @property
    def size(self) -> int:
        return len(self.position)

    @property
    def widths(self) -> Widths:
        return tuple((name, values.shape[1]) for name, values in self.custom.items())

    def take(self, rows: Array) -> "Payload":
        def some(values: Array) -> Array:
            if len(values) != self.size:
                return values
            if values.flags.c_contiguous:
                return values.take(rows, axis=0)
            return values.T.take(rows, axis=-1).T

        custom = {name: some(values) for name, values in self.custom.items()}
        position, linear, color, light, serial = map(some, self[:5])
        choice = None if self.choice is None else some(self.choice)
        return Payload(position, linear, color, light, serial, custom, choice)

    def spread(self, part: PreparedPart) -> "Payload":
        """One instance for each copy of a mesh that the part draws for these."""
        if part.pieces is None:
            return self.placed(part.placements, part.colors)
        assert self.choice is not None
        rows, pieces = part.pieces.of(self.choice)
        spread = self.take(rows)._replace(choice=pieces)
        if part.colors is not None:
            spread = spread._replace(color=_words(_linear_colors(spread) * part.colors[pieces]))
        if part.placements is None:
            return spread
        placements = part.placements.take(pieces, axis=0)
        return spread._replace(
            position=spread.position + transformed(spread.linear, placements[:, :3, 3]).T,
            linear=np.einsum("nij,njk->nik", spread.linear, placements[:, :3, :3]),
        )

    def placed(self, placements: Array | None, colors: Array | None = None) -> "Payload":
        """One instance for each placement of each instance; the instances vary fastest.

        `colors` has each placement's linear RGBA.
        """
        if placements is None:
            return self

        def repeated(values: Array) -> Array:
            return values if len(values) == 1 else np.concatenate([values] * len(placements))

        if len(placements) > 64:
            spread = self.take(np.tile(np.arange(self.size), len(placements)))
        else:
            custom = {name: repeated(values) for name, values in self.custom.items()}
            spread = Payload(*self[:2], *map(repeated, self[2:5]), custom)  # type: ignore[arg-type, call-arg]
        if colors is not None:
            both = colors[:, None] * _linear_colors(self)
            spread = spread._replace(color=_words(both.reshape(-1, 4)))
        rows = np.empty((3, 3, self.size))
        rows[:] = self.linear.transpose(1, 2, 0)
        product = np.einsum("rin,kic->crkn", rows, placements[:, :3], order="C")
        product[3] += self.position.T[:, None]
        product = product.reshape(4, 3, -1)
        return spread._replace(position=product[3].T, linear=product[:3].T)

    def pack(self, records: Array, origin: Sequence[float]) -> None:
        """Fills records of a general layout, with positions relative to `origin`."""
        translation = np.subtract(self.position.T, np.array(origin)[:, None], order="C")
        write_matrices(records["mm_matrix"], self.linear, translation)
        as_words(records["mm_color"])[:] = self.color
        as_words(records["mm_light"])[:] = self.light
        if "mm_serial" in (records.dtype.names or ()):
            records["mm_serial"][:, 0] = self.serial
        for name, values in self.custom.items():
            records[CUSTOM + name] = values


def _linear_colors(payload: Payload) -> Array:
    colors = np.ascontiguousarray(payload.color).view(np.uint8).reshape(-1, 4) / 255
    colors[:, :3] = linear_from_srgb(colors[:, :3])
    return np.broadcast_to(colors, (payload.size, 4))


def _words(linear_colors: Array) -> Array:
    linear_colors[:, :3] = srgb_from_linear(linear_colors[:, :3])
    return as_words(color_bytes(linear_colors))


def join(payloads: Sequence[Payload]) -> Payload:
    """The instances of several payloads with the same custom attributes, in order."""
    if len(payloads) == 1:
        return payloads[0]

    def joined(arrays: Sequence[Array]) -> Array:
        return np.concatenate(
            [
                array if len(array) == each.size else array.repeat(each.size, axis=0)
                for array, each in zip(arrays, payloads, strict=True)
            ]
        )

    position, linear, color, light, serial = map(joined, list(zip(*payloads, strict=True))[:5])
    custom = {name: joined([each.custom[name] for each in payloads]) for name in payloads[0].custom}
    choices = [each.choice for each in payloads if each.choice is not None]
    choice = joined(choices) if choices else None
    return Payload(position, linear, color, light, serial, custom, choice)
