"""What the cuts do to the places where a pick's ray meets a part, in float64."""

from collections.abc import Iterable, Iterator

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.cutting import SLACK
from manymesh.render.draws.payload import Payload
from manymesh.render.draws.solids import solid_of
from manymesh.render.frame import Frame
from manymesh.render.inspect.rays import Crossing, Ray
from manymesh.scene.cuts import kept


class CutRay:
    def __init__(self, ray: Ray, frame: Frame) -> None:
        self._wholes = [each for each in frame.planes if each.whole]
        self._planes = planes = [each for each in frame.planes if not each.whole]
        self._slack = SLACK * frame.distance
        self.entry: Crossing | None = None  # Where it comes into what is left, as on any cap.
        facing = [(each, slope) for each in planes if (slope := ray.step @ each.normal) < 0]
        depth = max((float(-p.heights(ray.start) / slope) for p, slope in facing), default=-np.inf)
        if depth >= ray.view.near and kept(
            planes, point := ray.start + ray.step * depth, self._slack
        ):
            self.entry = Crossing(0, 0, point, depth)
            self._past_entry = point + ray.step * self._slack

    def keeps(self, positions: Array) -> Array:
        """Which instances."""
        return kept(self._wholes, positions, self._slack)

    def with_entry(
        self, found: Iterable[Crossing], part: PreparedPart, drawn: Crossing
    ) -> Iterator[Crossing]:
        """Wherever that which was drawn may truly be."""
        yield from self._left_of(found)
        if self.entry and (part.solid or part.mesh.shape == "spheres"):
            yield drawn._replace(point=self.entry.point, depth=self.entry.depth)

    def with_caps(
        self, found: Iterable[Crossing], part: PreparedPart, copies: Payload
    ) -> Iterator[Crossing]:
        """All that it meets, for a context that draws no ids."""
        yield from self._left_of(found)
        solid = None if part.batch.translucent else solid_of(part)
        if self.entry is None or not (solid or part.mesh.shape == "spheres"):
            return
        linear = np.broadcast_to(copies.linear, (copies.size, 3, 3)).astype(np.float64)
        offsets = self._past_entry - copies.position
        if solid is None:
            inside = np.linalg.norm(offsets, axis=1) < np.linalg.norm(linear[:, :, 0], axis=1)
            rows = np.flatnonzero(inside).tolist()
        else:
            points = np.einsum("nij,nj->ni", np.linalg.pinv(linear), offsets)
            low, high = part.mesh.bounds
            near = np.flatnonzero(((low <= points) & (points <= high)).all(axis=1)).tolist()
            pieces = np.zeros(copies.size, int) if copies.choice is None else copies.choice
            rows = [row for row in near if solid.holds(pieces[row], points[row])]
        yield from (self.entry._replace(copy=row) for row in rows)

    def _left_of(self, found: Iterable[Crossing]) -> Iterator[Crossing]:
        return (each for each in found if kept(self._planes, each.point, self._slack))
