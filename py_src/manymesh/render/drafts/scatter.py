"""How points lie among each other, found in a few passes over them."""

import numpy as np

from manymesh.model.transform import Array, lengths
from manymesh.render.sets.slots import Curve, crowded_box, morton_order

# A sampled instance grows until it covers as much as those that it stands for, or is this many
# times as wide as the gaps in the sample. More would close no holes, and blur the picture.
COVER = 2.0
# In a volume, the samples behind close the gaps, so each can be smaller.
_OPAQUE_LAYERS, _LEAST_COVER = 14, 0.6
_NEAR_STEP, _VOLUME_LAYERS = 64, 2.2
_SLACK = 1.3
_WINDOW = 16
_SPREADERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def _steps(points: Array) -> tuple[Array, Array]:
    """Their order along the curve, and the distances between neighbours in it."""
    order = morton_order(points)
    x, y, z = np.diff(points.take(order, axis=0), axis=0).astype(np.float64).T
    return order, np.sqrt(x * x + y * y + z * z)


def spacing(points: Array) -> Array:
    """About how far apart the points are near each one. It takes more than `_WINDOW` of them."""
    if len(points) <= _WINDOW:
        return np.full(len(points), np.inf)
    order, steps = _steps(points)
    # The curve leaps now and then. A median of three, and a mean of roots, take little notice.
    a, b, c = steps[:-2], steps[1:-1], steps[2:]
    roots = np.sqrt(np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c)))
    sums, width = np.append(0, roots.cumsum()), _WINDOW - 3
    means = (sums[width:] - sums[:-width]) / width
    found = np.empty(len(points))
    found[order] = means.take(np.arange(len(points)) - _WINDOW // 2, mode="clip") ** 2
    return found


class Density:
    """How closely a set's instances lie at any place, judged by one in 2 ** `level` of them."""

    def __init__(self, probes: Array, level: int) -> None:
        self._curve, self._level = Curve(*crowded_box(probes.T)), level
        codes, self.gaps = self._curve.codes(probes.T), spacing(probes)
        order = codes.argsort()
        self._codes, self._gaps = codes.take(order), self.gaps.take(order)
        self._layers = np.zeros(len(order))
        if len(order) >= 4 * _NEAR_STEP:
            ordered, steps = probes.take(order, axis=0), (_NEAR_STEP, len(order) // 8)
            near, far = (_layers(ordered, self._gaps, step) for step in steps)
            self._layers = np.maximum(near, far) * (near > _VOLUME_LAYERS)

    def widths(self, points: Array, levels: Array) -> Array:
        """How wide each of a sample has to be, if it is one in 2 ** its level of those near it."""
        near = self._codes.searchsorted(self._curve.codes(points.T))
        gaps, layers = (each.take(near, mode="clip") for each in (self._gaps, self._layers))
        wider = np.exp2((levels - self._level) / np.where(layers, 3, 2))
        cover = np.sqrt(_OPAQUE_LAYERS * wider / (layers + 1e-9)).clip(_LEAST_COVER, COVER)
        # Their own gaps tell more, unless they are only some of those that lie there.
        widths: Array = cover * np.minimum(spacing(points), _SLACK * gaps * wider)
        return widths


def _layers(points: Array, gaps: Array, step: int) -> Array:
    """How often so many in a row along the curve cover the square that they span.

    On a surface that is about once. In a volume it is the cube root of their number.
    """
    spans = lengths((points[step:] - points[:-step]).astype(np.float64))[:, 0]
    sums = np.append(0, np.log((gaps[step:] + 1e-60) / (spans + 1e-30)).cumsum())
    width = min(len(spans), 16 * step)
    found: Array = step * np.exp(2 * (sums[width:] - sums[:-width]) / width)
    return found.take(np.arange(len(points)) - width // 2, mode="clip")


def isolation(points: Array) -> Array:
    """How far each is from the nearer of its two neighbours along the curve."""
    order, steps = _steps(points)
    found = np.empty(len(points))
    found[order] = np.minimum(np.append(steps, np.inf), np.append(np.inf, steps))
    return found


def cell_keys(places: Array) -> Array:
    """A number for the unit cube in which each of (N, 3) places lies."""
    x, y, z = np.floor(places.T.clip(-1e18, 1e18)).astype(np.int64).view(np.uint64)
    keys: Array = (x * _SPREADERS[0] >> 3) + (y * _SPREADERS[1] >> 5) + (z * _SPREADERS[2] >> 7)
    return keys


def one_of_each(keys: Array) -> Array:
    """For each key, the place of one that equals it, which is the same for all that do."""
    chosen, left, salt = np.arange(len(keys)), np.arange(len(keys)), _SPREADERS[0]
    while len(left):  # A hash table needs no sort. Those that collide try again.
        bits, own = min(len(left).bit_length() + 1, 22), keys.take(left)
        rows = (own * salt >> 64 - bits).astype(np.intp)
        table = np.empty(1 << bits, np.intp)
        table[rows] = left
        chosen[left] = found = table.take(rows)
        left, salt = left[keys.take(found) != own], salt + np.uint64(2 * len(left))
    return chosen


def spread_sample(blocks: Array, level: int) -> Array:
    """One place in each of those blocks of 2 ** level. A coarser level's is among a finer one's.

    They are jittered, since a fixed stride would make stripes of a lattice.
    """
    places = blocks.astype(np.uint32)
    for halving in range(level, 0, -1):
        mixed = (places + np.uint32(halving * 0x01234567)) * np.uint32(0x9E3779B1)
        places = 2 * places + ((mixed ^ mixed >> 15) * np.uint32(0x85EBCA6B) >> 31)
    return places.astype(np.intp)
