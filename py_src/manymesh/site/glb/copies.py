"""Some copies of some parts, wherever they have come from."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from manymesh.model.color import linear_from_srgb
from manymesh.model.model import Part
from manymesh.model.transform import Array


class Copies(NamedTuple):
    """Each array has a row for each copy."""

    name: str
    parts: list[Part]  # Their own placements are among the copies.
    linear: Array
    position: Array
    color: Array  # Linear RGBA.
    layer: Array

    def take(self, rows: Array) -> "Copies":
        if rows.dtype == bool and rows.all():
            return self
        return Copies(self.name, self.parts, *(each[rows] for each in self[2:]))

    def moved(self, linear: Array, position: Array) -> "Copies":
        """With a further transform inside each one's own."""
        shift = np.einsum("nij,nj->ni", self.linear, np.broadcast_to(position, self.position.shape))
        return self._replace(linear=self.linear @ linear, position=self.position + shift)

    def placed(self, part: Part) -> "Copies":
        """A copy for each of its placements in each of these."""
        if part.placements is None:
            return self
        rows, own = np.divmod(np.arange(len(self.position) * part.copies), part.copies)
        spread = self.take(rows).moved(part.placements[own, :3, :3], part.placements[own, :3, 3])
        if part.colors is None:
            return spread
        tints = linear_rgba(part.colors)
        if part.material.alpha_mode != "blend":
            tints[:, 3] = 1
        return spread._replace(color=spread.color * tints[own])


def linear_rgba(srgb: Array) -> Array:
    return np.column_stack([linear_from_srgb(srgb[:, :3].clip(0, 1)), srgb[:, 3].clip(0, 1)])


def alike(keys: Array) -> Iterator[Array]:
    """The rows of each distinct row of `keys`."""
    if len(keys) and (keys == keys[0]).all():
        yield np.arange(len(keys))
    elif len(keys):
        kinds = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        yield from np.split(kinds.argsort(kind="stable"), np.bincount(kinds).cumsum()[:-1])
