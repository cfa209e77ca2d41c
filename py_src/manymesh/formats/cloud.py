"""A file that holds only points, as it gave them: exact positions, colours and other columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from manymesh.formats.geometry import Array
from manymesh.formats.marks import marks_part
from manymesh.model.color import linear_from_srgb, srgb_from_linear
from manymesh.model.model import Model, Part
from manymesh.model.problems import Problem


@dataclass(frozen=True, eq=False)
class Categories:
    """A column of names, kept as small numbers. `data=` knows it as it knows pandas' kind."""

    codes: Array
    categories: Sequence[str]

    def __len__(self) -> int:
        return len(self.codes)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        names: Array = np.array(self.categories, dtype or object)[self.codes]
        return names

    def __getitem__(self, rows: Any) -> Any:
        codes = self.codes[rows]
        return Categories(codes, self.categories) if np.ndim(codes) else self.categories[codes]

    def __iter__(self) -> Iterator[str]:
        return iter(np.asarray(self))

    def __eq__(self, other: object) -> Any:
        """By row, as for an array."""
        if isinstance(other, str):
            return (np.array(self.categories) == other)[self.codes]
        return np.asarray(self) == other

    def __ne__(self, other: object) -> Any:
        return ~(self == other)


class Cloud(Model):
    """Its one part is made on first use, since a set of points has no need of it."""

    def __init__(
        self,
        name: str,
        position: Array,
        color: Array | None,
        columns: Mapping[str, Any],
        problems: Iterable[Problem] = (),
    ) -> None:
        """`color` is RGBA bytes. `columns` gets x, y and z, unless it has its own."""
        super().__init__([], name, problems)
        del self.parts
        self.position, self.color = position, color
        has_axes = "x" in map(str.lower, columns)
        self.columns = {
            **({} if has_axes else dict(zip("xyz", position.T, strict=True))),
            **columns,
        }

    @cached_property
    def parts(self) -> tuple[Part, ...]:  # type: ignore[override]
        return (marks_part(self.position, np.arange(len(self.position)), self.color, "default"),)

    @cached_property
    def bounds(self) -> Array:
        return np.array([[f(axis) for axis in self.position.T] for f in (np.min, np.max)], float)

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {len(self.position):,} points>"


def as_cloud(model: Model) -> Cloud | None:
    """The same points, if they are all that a model has, and they neither move nor glow."""
    if isinstance(model, Cloud):
        return model
    parts = model.parts
    if model.clips or not parts or any(each.mesh.shape != "points" for each in parts):
        return None
    if any(each.copies > 1 or np.any(each.material.emissive[:3]) for each in parts):
        return None
    position = np.concatenate([*map(_positions, parts)])
    color = np.concatenate([*map(_color_bytes, parts)])
    return Cloud(model.name, position, color, {}, model.problems)


def _positions(part: Part) -> Array:
    if part.placements is None:
        return part.mesh.positions
    (matrix,) = part.placements
    placed: Array = part.mesh.positions @ matrix[:3, :3].T + matrix[:3, 3]
    return placed


def _color_bytes(part: Part) -> Array:
    """Its colours under its material's, which multiplies them as light."""
    tint = np.array(part.material.color) * (1 if part.colors is None else part.colors[0])
    levels = np.linspace(0, 1, 256)[:, None]
    rgb = srgb_from_linear(linear_from_srgb(levels) * linear_from_srgb(tint[:3]))
    alpha = levels * tint[3] if part.material.alpha_mode == "blend" else np.ones((256, 1))
    tinted = np.round(255 * np.hstack([rgb, alpha])).astype(np.uint8)
    own = np.ones((1, 4)) if part.mesh.colors is None else part.mesh.colors
    rgba = tinted[(own * 255 + 0.5).astype(np.uint8), np.arange(4)]
    return np.broadcast_to(rgba, (len(part.mesh.positions), 4))
