"""The fields that say how an instance looks."""

from typing import Any

import numpy as np

from manymesh.model.color import as_rgba, read_colors
from manymesh.model.transform import Array
from manymesh.scene.sets.fields.checks import (
    check_count,
    numbers,
    read_whole_numbers,
    refuse,
    shaped,
)
from manymesh.scene.sets.fields.field import Field, Format, as_four_bytes


class Color(Field):
    """Kept as four bytes if it came as bytes, and as three floats if it is opaque."""

    name, default, input = "color", np.ones((1, 4), np.float32), "mm_color"
    format = Format("u1", 4, normalized=True)

    def check(self, value: Any) -> Array:
        colors = read_colors(value)
        if colors.ndim > 2:
            raise ValueError(f"color must be one colour or one per instance; got {np.shape(value)}")
        rows = np.atleast_2d(colors)
        check_count(len(rows))
        return self.pack(rows) if rows.dtype == np.uint8 else self.narrowed(rows)

    def narrowed(self, rows: Array) -> Array:
        is_opaque = rows.dtype != np.uint8 and rows[:, 3:].min(initial=1) == 1
        return rows[:, :3] if is_opaque else rows

    def pack(self, rows: Array) -> Array:
        if rows.dtype != np.uint8:
            return as_four_bytes(rows, 255, spare=255)
        return np.ascontiguousarray(rows) if rows.shape[1] == 4 else as_four_bytes(rows, 1, 255)

    def decoded(self, rows: Array) -> Array:
        return as_rgba(rows)

    def encoded(self, values: Array, like: Array) -> Array:
        return self.pack(values) if like.dtype == np.uint8 else super().encoded(values, like)


class Light(Field):
    """The block and the sky level. The shader gets each as 17 times that."""

    name, default, input = "light", np.array([[0, 15]], np.float32), "mm_light"
    format = Format("u1", 4)

    def check(self, value: Any) -> Array:
        rows = shaped(self.name, numbers(self.name, value), (2,), np.float32)
        refuse(self.name, rows, (rows >= 0) & (rows <= 15), "block and sky levels run from 0 to 15")
        return rows

    def pack(self, rows: Array) -> Array:
        return as_four_bytes(rows, 17, spare=0)


class Layer(Field):
    name, default, input = "layer", np.zeros(1, np.uint16), "mm_layer"

    def check(self, value: Any) -> Array:
        rule = "a layer is a whole number from 0 to 65535"
        return read_whole_numbers(self.name, value, np.uint16, 0, rule)
