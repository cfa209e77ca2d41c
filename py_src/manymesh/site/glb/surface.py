"""A surface at one time, as plain meshes.

A colour bar becomes a texture, and each value a place on it. So other programs too blend the values
and then map them.
"""

from collections.abc import Callable

import numpy as np

from manymesh.model.material import Material, Texture
from manymesh.model.model import Mesh, Model, Part, smooth_normals
from manymesh.model.transform import Array
from manymesh.scene.colors.scale import Ramp
from manymesh.scene.columns.column import Column
from manymesh.scene.columns.steps import keys_of
from manymesh.scene.sets.surface.part import SurfacePart
from manymesh.scene.sets.surface.vertices import Surface

# A triangle's corners, the middles of its edges and its centre; and six triangles over those.
_SPLIT = np.vstack([np.eye(3), (np.eye(3) + np.roll(np.eye(3), 1, axis=1)) / 2, np.full(3, 1 / 3)])
_SIXTHS = np.array([(0, 3, 6), (0, 6, 5), (1, 4, 6), (1, 6, 3), (2, 5, 6), (2, 6, 4)])
_MOST_BARS = 100  # How far past the bar a place may lie, which leaves float32 its digits.
_INSET = 0.01  # In texels. The ends of the bar must not round to the colours beyond them.


class _Patches:
    """Triangles that are each of one kind. Where corners differ, each takes what is nearest."""

    def __init__(self, triangles: Array, kinds: Array) -> None:
        is_mixed = (kinds[triangles] != kinds[triangles[:, :1]]).any(axis=(1, 2))
        self._mixed, count = triangles[is_mixed], len(kinds)
        added = np.arange(_SIXTHS.size * len(self._mixed)).reshape(-1, 3)
        self.triangles = np.vstack([triangles[~is_mixed], count + added])
        # For each vertex, the one of the surface whose kind it has.
        self.nearest = np.append(np.arange(count), self._mixed.repeat(6, axis=1))

    def spread(self, rows: Array) -> Array:
        """From a row for each of the surface's vertices to one for each of these."""
        added = np.einsum("pc,tc...->tp...", _SPLIT[_SIXTHS.ravel()], rows[self._mixed])
        return np.concatenate([rows, added.reshape(-1, *rows.shape[1:])])

    def blended(self, numbers: Array, weights: Array) -> Array:
        """NaN where the nearest is missing."""
        total = self.spread(weights)
        total[weights[self.nearest] == 0] = np.nan
        blend: Array = self.spread(numbers) / total
        return blend


def surface_as_shown(part: SurfacePart, time: float, lose: Callable[[str], None]) -> Model:
    surface, triangles = part.mesh.surface, part.mesh.indices
    data, keyframe = surface.data, surface.moment(time).first
    scale, heading = data.scale, data.coloring.column if data.coloring else ""
    is_kept, kind = np.ones(surface.count, bool), np.zeros(surface.count, np.uint32)
    for name, steps in data.tests.items():
        if isinstance(data.filter[name], list):
            is_kept &= steps.at(keys_of(data.column(name, keyframe).take(surface.all))) != 0
        else:
            triangles = triangles[_is_in_range(surface, name, time, triangles, lose)]
    if isinstance(scale, Ramp):
        numbers, weights = _blended(surface, heading, time, _numbers_for(scale))
        kind += weights == 0
    elif scale:
        kind = scale.steps().at(keys_of(data.column(heading, keyframe).take(surface.all)))
    if surface.edges:
        lose("the edges of surfaces")

    patches, vertices = (
        _Patches(triangles, np.column_stack([is_kept, kind])),
        surface.vertices_at(time),
    )
    positions = patches.spread(vertices)
    normals = patches.spread(smooth_normals(vertices, part.mesh.indices))
    colors = patches.spread(surface.read("color", surface.all)) if surface.is_painted else None
    if scale and colors is not None:
        colors[:, :3] = 1

    def parts(is_in: Array, material: Material, uvs: Array | None, own: Array | None) -> list[Part]:
        corners = patches.triangles[(is_kept & is_in)[patches.nearest[patches.triangles[:, 0]]]]
        if not len(corners):
            return []
        used, indices = np.unique(corners, return_inverse=True)
        rows = (None if each is None else each[used] for each in (normals, uvs, own))
        return [Part(Mesh(positions[used], indices.reshape(-1, 3), *rows), material)]

    def painted(words: Array) -> Array:
        rgba = words[patches.nearest].view(np.uint8).reshape(-1, 4) / 255
        rgba[:, 3] = 1 if colors is None else colors[:, 3]
        return rgba

    if not isinstance(scale, Ramp):
        uvs = None if part.uvs is None else patches.spread(part.uvs)
        return Model(parts(is_kept, part.material, uvs, painted(kind) if scale else colors))
    if part.material.layers or part.material.maps:
        lose("the textures of a surface that has a colour bar")
    plain = part.material.replace(texture=None, **dict.fromkeys(part.material.maps))
    missing, *bar = words = scale.words()
    texture = Texture(name=heading, pixels=words[1:].view(np.uint8).reshape(1, -1, 4)[..., :3])
    mapped = plain.replace(texture=texture, filter="nearest", wrap_u="clamp")
    uvs = _places(scale, patches.blended(numbers, weights), len(bar) - 2)
    found = parts(kind == 0, mapped, uvs, colors)
    if kind.any():
        found += parts(kind == 1, plain, None, painted(np.full_like(kind, missing)))
    return Model(found)


def _blended(
    surface: Surface, heading: str, time: float, read: Callable[[Column], Array]
) -> tuple[Array, Array]:
    """Between two keyframes: each vertex's number times its weight, and that weight."""
    first, second, blend = surface.moment(time)
    numbers, weights = np.zeros((2, surface.count))
    for keyframe, share in (first, 1 - blend), (second, blend):
        column = surface.data.column(heading, keyframe).take(surface.all)
        numbers += np.where(column.known, read(column).clip(-1e300, 1e300), 0) * share
        weights += column.known * share
    return numbers * (weights >= 0.5), weights * (weights >= 0.5)


def _is_in_range(
    surface: Surface, heading: str, time: float, triangles: Array, lose: Callable[[str], None]
) -> Array:
    """Whether the middle of each triangle passes that range of the filter."""
    low, high = surface.data.limits(heading)
    origin = next((each for each in (low, high) if np.isfinite(float(each))), 0)
    numbers, weights = _blended(surface, heading, time, lambda each: each.offsets_from(origin))

    def passes(numbers: Array, weights: Array) -> Array:
        values = numbers / np.maximum(weights, 0.5)
        is_in: Array = (weights >= 0.5) & (values >= low - origin) & (values <= high - origin)
        return is_in

    corners = passes(numbers, weights)[triangles]
    is_whole, is_in = (
        corners.all(axis=1),
        passes(*(e[triangles].mean(1) for e in (numbers, weights))),
    )
    if ((is_in | corners.any(axis=1)) & ~is_whole).any():
        lose("a filter's cut through a surface's triangles, which are kept or left out whole")
    return is_in | is_whole


def _numbers_for(ramp: Ramp) -> Callable[[Column], Array]:
    is_log = ramp.log and ramp.high > ramp.low
    return (lambda column: column.numbers / float(ramp.low)) if is_log else ramp.fractions


def _places(ramp: Ramp, numbers: Array, levels: int) -> Array:
    """On a texture with one texel below the bar's levels and one above."""
    if ramp.log and ramp.high > ramp.low:
        numbers = np.log(np.maximum(numbers, 1e-300)) / np.log(ramp.high / ramp.low)
    shares = np.nan_to_num(numbers).clip(-_MOST_BARS, _MOST_BARS)
    across = (1 + _INSET + shares * (levels - 2 * _INSET)) / (levels + 2)
    return np.column_stack([across, np.full(len(across), 0.5)])
