"""The methods of `Scene` that add points, lines, arrows, segments and surfaces."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from manymesh.model.color import parse_colors
from manymesh.model.model import Mesh, Model, Part
from manymesh.model.shapes import Lines, Points, Sphere, turned
from manymesh.scene.sets.instances import InstanceSet

if TYPE_CHECKING:
    from manymesh.scene.sets.figures import ArrowSet, FigureSet, PointSet, SegmentSet, SphereSet
    from manymesh.scene.sets.lines import LineSet
    from manymesh.scene.sets.surface.surface_set import SurfaceSet

Kind = TypeVar("Kind", bound="FigureSet")


@dataclass(frozen=True)
class Figure:
    """Stands for a model in `Scene.add`, and says what kind of set to make of it."""

    model: Any
    make: Callable[..., InstanceSet] = InstanceSet


class FigureMethods:
    """Each takes the other arguments of `add` too. They import their work, to spare start-up."""

    if TYPE_CHECKING:

        def add(self, model: Any, **fields: Any) -> InstanceSet: ...

    def add_points(
        self, position: Any, *, size_px: Any = None, radius: Any = None, **fields: Any
    ) -> "PointSet | SphereSet":
        """Flat discs of a size in pixels; or, with `radius`, shaded spheres in world units."""
        from manymesh.scene.sets.figures import PointSet, SphereSet

        fields["position"] = position
        if radius is None:
            return self._add_figure(PointSet, _point(), fields | {"size_px": size_px})
        if size_px is not None:
            raise ValueError("give either size_px or radius; not both")
        return self._add_figure(SphereSet, _sphere(), fields | {"radius": radius})

    def add_lines(self, paths: Any, *, width_px: Any = None, **fields: Any) -> "LineSet":
        """One line through (K, 3) points, or many: (N, K, 3), or a list. NaN leaves a gap."""
        from manymesh.scene.sets.lines import LineSet

        return self._add_figure(LineSet, _line(), fields | {"paths": paths, "width_px": width_px})

    def add_arrows(
        self, position: Any, vector: Any, *, thickness: float = 1.0, **fields: Any
    ) -> "ArrowSet":
        """Arrows with their tips at `position + vector`. Their girth follows their length."""
        from manymesh.scene.sets.figures import ArrowSet

        if not (isinstance(thickness, Real) and 0 < thickness < math.inf):
            raise ValueError(f"thickness must be one positive number; got {thickness!r}")
        fields |= {"position": position, "vector": vector}
        return self._add_figure(ArrowSet, _arrow(float(thickness)), fields)

    def add_segments(
        self, start: Any, end: Any, *, radius: Any = 0.1, **fields: Any
    ) -> "SegmentSet":
        """Cylinders, such as bonds."""
        from manymesh.scene.sets.figures import SegmentSet

        fields |= {"start": start, "end": end, "radius": radius}
        return self._add_figure(SegmentSet, _cylinder(), fields)

    def add_surface(
        self, vertices: Any, faces: Any, *, edges: Any = False, uvs: Any = None, **fields: Any
    ) -> "SurfaceSet":
        """A two-sided mesh of triangles or quads, whose `vertices` can be assigned and keyframed.

        `data` and `uvs` have a row for each vertex, as `color` may. `edges` is True or a colour.
        """
        from manymesh.scene.sets.surface.surface_set import SurfaceSet, surface_model

        model = surface_model(vertices, faces, fields.pop("material", None), uvs)
        color = fields.pop("color", None)

        def make(*arguments: Any) -> SurfaceSet:
            made = SurfaceSet(*arguments)
            made.edges = edges
            if color is not None:
                made.color = color
            return made

        return cast(SurfaceSet, self.add(Figure(model, make), **fields))

    def _add_figure(self, kind: type[Kind], model: Model, fields: dict[str, Any]) -> Kind:
        given = {name: value for name, value in fields.items() if value is not None}
        ordinary = kind.as_first(given)
        usual = {name: given[name] for name in _SIZES if np.ndim(given.get(name, ())) == 0}
        if _is_one_color(given.get("color")):
            usual["color"] = parse_colors(given["color"])
        return cast(Kind, self.add(Figure(model, partial(kind, usual=usual)), **ordinary))


_SIZES = "size_px", "width_px", "radius", "least_px"


def _is_one_color(color: Any) -> bool:
    is_row = isinstance(color, tuple | list) or getattr(color, "ndim", 0) == 1
    return isinstance(color, str) or (is_row and isinstance(next(iter(color), None), Real))


def _model(mesh: Mesh, name: str) -> Model:
    return Model([Part(mesh)], name)


@cache
def _point() -> Model:
    return _model(Points([(0, 0, 0)]), "points")


@cache
def _sphere() -> Model:
    return _model(Sphere(), "spheres")


@cache
def _line() -> Model:
    return _model(Lines([(0, 0, 0), (0, 0, 1)]), "lines")


@lru_cache(maxsize=16)
def _arrow(thickness: float) -> Model:
    shaft, head, neck = 0.03 * thickness, 0.09 * thickness, 1 - min(0.3 * thickness**0.5, 0.6)
    return _model(turned([(0, 0), (shaft, 0), (shaft, neck), (head, neck), (0, 1)], 12), "arrows")


@cache
def _cylinder() -> Model:
    return _model(turned([(0, 0), (1, 0), (1, 1), (0, 1)]), "segments")
