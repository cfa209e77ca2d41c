"""What a draft has to know of a set, whatever the view: its chunks, and its strays."""

import math
from bisect import bisect_left
from collections.abc import Generator
from time import monotonic

import numpy as np

from manymesh.model.model import Mesh, Part
from manymesh.model.transform import Array
from manymesh.render.assets.registry import PreparedModel
from manymesh.render.drafts.dots import DOT_ERROR, Dots
from manymesh.render.drafts.rough import FEW_PRIMITIVES, Rough, rough_steps
from manymesh.render.drafts.scatter import Density, spread_sample
from manymesh.render.drafts.strays import find_strays, shown
from manymesh.render.sets.planner import UNSEEN_ERROR_PX
from manymesh.render.sets.set import RenderSet
from manymesh.render.sets.snapshot import SIZES_PX

# The rows of `Survey.chunks`. Places are in the world, and lengths in its units.
BOX, CENTRE = slice(0, 6), slice(6, 9)
(
    SPAN,  # How far from the centre its instances mostly lie.
    RADIUS,  # Of its largest instance.
    WIDTH,  # Of a square that covers as much as a usual instance; infinite for points and lines.
    WIDTH_PX,  # For those, in CSS pixels; infinite for the others.
    PITCH,  # One in k of its instances lie about this times the root of k apart.
    START,  # Its first slot.
    STOP,
) = range(9, 16)

_MOST_CHUNKS = 2048
_LEAST_CHUNK_PRIMITIVES = 1024
_PROBES_IN_A_CHUNK = 16
_FEW_SLOTS = 256  # Fewer are not worth a search for their spacing and strays.
_QUICK_SLOTS = 4096  # More are probed only so often, however often they change.
_FRAMES_BETWEEN_PROBES = 8
_FRAMES_BETWEEN_POSES = 16
_FIRST_BLOCKS, _STILL_BLOCKS, _MOVING_BLOCKS = 64, 8, 1  # Searched for strays in a frame.
_EVERYWHERE = np.repeat([[-1e150], [1e150]], 3, axis=0)


class Survey:
    def __init__(self, render_set: RenderSet) -> None:
        self.set, self.replica, self.models = render_set, render_set.replica, [*render_set.models]
        self.rungs: list[PreparedModel] = []  # Its model, and ever coarser ones.
        self.true_rungs = 0  # So many of them are for finished pictures too.
        self.stray_rung = 0  # The coarsest mesh. A stray may be too large to be a dot.
        self.errors: list[float] = []  # Of each, as a share of the radius.
        self.chunks = np.zeros((STOP + 1, 0))
        self.chunk_level = 0  # A chunk has two to this power slots.
        self.strays = np.arange(0)
        self.density: Density | None = None
        self.values: object = None  # Differs whenever its instances do, or have played a while.
        self.unit_width = _width_of(render_set.models[0])
        self.is_marks = all(_is_one_mark(part.mesh) for part in render_set.models[0].drawn)
        self._rungs_for: object = None
        self._probe_level = self._next_probe_frame = self._used = 0
        self._probed: object = None
        self._searched: object = None
        self._search: Generator[None, None, Array] | None = None
        self._roughing: Generator[None, None, Rough] | None = None

    @property
    def is_current(self) -> bool:
        its = self.set
        return its.is_shown and its.replica is self.replica and its.models == self.models

    def follow(self, frame_number: int) -> bool:
        """Returns whether `chunks` or `rungs` have changed."""
        render_set, snapshot, used = self.set, self.replica.snapshot, self.replica.slots.used
        values = (
            *(snapshot.version - render_set.poses, render_set.poses // _FRAMES_BETWEEN_POSES),
            *(self.replica.tags.version, snapshot.choice_version, render_set.window, used),
        )
        is_edited, self.values = values != self.values, values
        is_due = (
            used != self._used or used <= _QUICK_SLOTS or frame_number >= self._next_probe_frame
        )
        if is_probed := is_due and values != self._probed:
            self._probed, self._used = values, used
            self._next_probe_frame = frame_number + _FRAMES_BETWEEN_PROBES
            self._probe()
        if is_edited or is_probed:
            self._bound()
        if used >= _FEW_SLOTS:
            self._search_on(_MOVING_BLOCKS if is_edited else _STILL_BLOCKS)
        return self._find_rungs() or is_edited or is_probed

    @property
    def lacks_rungs(self) -> bool:
        """Until `make_rungs`."""
        coarsest = self._levels()[0][-1]
        return coarsest.triangles > 2 * FEW_PRIMITIVES and self.models[-1].rough is None

    def make_rungs(self, until_s: float) -> bool:
        """Works at them until that time. Returns whether they are there."""
        model = self.models[-1]
        while model.rough is None and monotonic() < until_s:
            job, self._roughing = self._roughing or rough_steps(model), None
            try:
                next(job)
                self._roughing = job
            except StopIteration as done:
                model.rough = done.value
        return model.rough is not None

    def _levels(self) -> tuple[list[PreparedModel], list[float]]:
        """Its own levels of detail and their errors, unless automatic ones leave much out."""
        detail, member = self.set.detail, self.set.member
        if detail and detail.models[-1].triangles <= 2 * FEW_PRIMITIVES:
            return detail.models, detail.ladder.errors.tolist()
        given = member.levels[1 : len(self.models)] if member else ()
        return self.models, [0.0, *(UNSEEN_ERROR_PX * 2 / below_px for _, below_px in given)]

    def _find_rungs(self) -> bool:
        rough = self.models[-1].rough
        if (source := (self.set.detail, rough)) == self._rungs_for:
            return False
        self._rungs_for, (models, errors) = source, self._levels()
        self.rungs, self.errors = [*models], [*errors]
        if rough and models is self.models:
            self.rungs += rough.models[1:]
            self.errors += [max(each, errors[-1]) for each in rough.errors[1:]]
        self.true_rungs, coarsest = len(models), self.models[-1]
        self.stray_rung = len(self.rungs) - 1
        coarsest.dots = coarsest.dots or Dots(coarsest)
        if coarsest.dots.parts:
            kept = max(bisect_left(self.errors, DOT_ERROR), len(models))
            self.rungs[kept:] = [coarsest.dots.model]
            self.errors[kept:] = [max(DOT_ERROR, self.errors[kept - 1])]
            self.stray_rung = kept - 1
        return True

    def _probe(self) -> None:
        """Measures each chunk by a few of its instances."""
        snapshot, used, model = self.replica.snapshot, self._used, self.models[0]
        least = max(used / _MOST_CHUNKS, _LEAST_CHUNK_PRIMITIVES / max(model.triangles, 1), 1)
        level = self.chunk_level = math.ceil(math.log2(min(least, max(used, 1))))
        count, each = -(-used >> level), min(1 << level, _PROBES_IN_A_CHUNK)
        chunks = self.chunks = np.full((STOP + 1, count), np.inf)
        if not used:
            return
        chunks[START] = np.arange(count) << level
        chunks[STOP] = np.minimum(chunks[START] + (1 << level), used)
        self._probe_level = level - each.bit_length() + 1
        slots = spread_sample(np.arange(count * each), self._probe_level)
        real = np.count_nonzero(slots < used)
        slots[real:] = used - 1 - np.arange(len(slots) - real) % (used - (count - 1 << level))
        self._probes = slots[:real]
        centres, scales = snapshot.spheres(slots, now=True)
        radii = self.replica.bounds.model_radii
        radii = scales * radii.take(
            0 * slots if snapshot.choice is None else snapshot.choice[slots]
        )
        self.density = Density(centres[:real], self._probe_level) if used >= _FEW_SLOTS else None
        if self.density:
            gaps = self.density.gaps.take(np.arange(len(slots)), mode="clip")
            chunks[PITCH] = _middles(gaps, each) / 2 ** (self._probe_level / 2)
        chunks[CENTRE], chunks[SPAN] = _spheres_about(centres, each)
        centre, span = _spheres_about(centres, len(centres))
        if count > 1 and np.median(chunks[SPAN]) > span[0] * 0.7:  # They differ only by chance.
            chunks[CENTRE], chunks[SPAN], chunks[PITCH] = centre, span, np.median(chunks[PITCH])
        chunks[CENTRE] += np.array(snapshot.origin)[:, None]
        chunks[RADIUS] = radii.reshape(-1, each).max(axis=1)
        if self.is_marks:
            chunks[WIDTH_PX] = max((part.batch.key.size_px or 0 for part in model.drawn), default=0)
            for name in SIZES_PX & snapshot.rows.keys():
                sizes_px = snapshot.rows[name].take(slots, axis=0, mode="clip")[:, -1]
                chunks[WIDTH_PX] = _middles(abs(sizes_px), each)
        else:
            chunks[WIDTH] = _middles(radii, each) * self.unit_width

    def _bound(self) -> None:
        render_set, bounds, count = self.set, self.replica.bounds, self.chunks.shape[1]
        if render_set.upkeep.is_unbounded or not (render_set.is_culled and count):
            self.chunks[BOX] = _EVERYWHERE
        else:
            origin = np.array(self.replica.snapshot.origin * 2)[:, None]
            self.chunks[BOX] = bounds.boxes(1 << self.chunk_level)[:, :count] + origin

    def _search_on(self, blocks: int) -> None:
        if self._search is None and self._searched != self._probed:
            blocks = _FIRST_BLOCKS if self._searched is None else blocks
            self._search = find_strays(self.set, shown(self.set, self._probes))
            self._searched = self._probed
        try:
            for _ in range(blocks + 1 if self._search else 0):
                next(self._search)  # type: ignore[arg-type]
        except StopIteration as done:
            self._search = None
            if not np.array_equal(self.strays, done.value):
                self.strays = done.value


def _is_one_mark(mesh: Mesh) -> bool:
    return mesh.shape in ("points", "lines") and mesh.primitives == 1


def _middles(values: Array, each: int) -> Array:
    """The median of each so many along the last axis."""
    return np.sort(values.reshape(*values.shape[:-1], -1, each))[..., each // 2]


def _spheres_about(centres: Array, each: int) -> tuple[Array, Array]:
    """(3, N) middles of each so many, and how far off they mostly lie. Strays move neither."""
    axes = centres.T.astype(np.float64)
    middles = _middles(axes, each)
    x, y, z = axes - middles.repeat(each, axis=1)
    return middles, _middles(np.sqrt(x * x + y * y + z * z), each)


def _width_of(model: PreparedModel) -> float:
    """Of a square that covers as much of a view as the model does on average, in its radii."""
    parts = [part for part in model.drawn if part.mesh.shape == "triangles" and not part.pieces]
    if not parts or model.triangles > 20_000 or not model.radius:
        return 1.2
    area = sum(Part(part.mesh, placements=part.placements).area for part in parts)
    return min(math.sqrt(area / 4) / model.radius, 1.7)
