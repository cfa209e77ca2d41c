"""Which rung of its ladder each chunk of a set is drawn with.

The choice is a view's own, and only says where one run ends and the next begins. So it sends
nothing to the GPU, and a pick, which makes none, meets the real mesh.
"""

import math

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.draws.ranges import expand_runs, merge_rows
from manymesh.render.levels.ladder import Ladder
from manymesh.render.sets.runs import ClassRuns, classes_of
from manymesh.render.sets.set import NO_LIMIT, RenderSet, Rungs
from manymesh.render.sets.slots import LEAF_SLOTS
from manymesh.render.sets.tags import count_per_row
from manymesh.render.view import View

_MOST_SINGLE_SLOTS = 16_384  # In a larger set, a chunk is a leaf.
_TRIANGLES_PER_DRAW = 1500  # A coarser run has to save this many to be worth its own draw.
_BLOCK_CHUNKS = 4, 16, 64, 256


class Detail:
    def __init__(self, render_set: RenderSet, ladder: Ladder) -> None:
        self._set, self.ladder, self.models = render_set, ladder, ladder.models
        self._spheres: tuple[object, tuple[Array, Array, Array]] | None = None
        self._chosen: tuple[object, Rungs] | None = None

    def rungs_for(self, view: View, error_px: float) -> Rungs:
        """For each chunk, the coarsest that is off by no more than that."""
        replica = self._set.replica
        version = replica, replica.bounds.version, replica.snapshot.version
        if self._chosen and self._chosen[0] == (version, view.key, error_px):
            return self._chosen[1]
        chunk_slots = 1 if replica.slots.used <= _MOST_SINGLE_SLOTS else LEAF_SLOTS
        if not (self._spheres and self._spheres[0] == version):
            self._spheres = version, self._of_slots() if chunk_slots == 1 else self._of_leaves()
        centres, reaches, radii = self._spheres[1]
        eye = np.subtract(view.eye, replica.snapshot.origin)
        radii_px = radii * _most_px_per_unit(view, centres - eye[:, None], reaches)
        found = self.ladder.errors[1:].searchsorted(error_px / np.maximum(radii_px, 1e-30), "right")
        rungs = Rungs(
            np.broadcast_to(found, centres.shape[1]).astype(np.uint8).tobytes(), chunk_slots
        )
        self._chosen = (version, view.key, error_px), rungs
        return rungs

    def split(self, found: ClassRuns, rungs: Rungs) -> list[ClassRuns]:
        """The runs of one class, as runs for each rung."""
        replica, size = self._set.replica, rungs.chunk_slots
        firsts = found.runs[:, 0] // size
        ends = -(-found.runs.sum(axis=1) // size)
        chunks = expand_runs(np.column_stack([firsts, ends - firsts]))
        if size == 1 or self._set.window != NO_LIMIT:
            slots = (chunks[:, None] * size + np.arange(size)).ravel()
            counts = count_per_row(classes_of(self._set, slots).reshape(-1, size) == found.number)
        else:
            counts = replica.tags.counts_by_leaf(found.number).take(chunks)
        chunks, counts = chunks[counts > 0], counts[counts > 0]
        if not len(chunks):
            return []
        own = np.frombuffer(rungs.of_chunk, np.uint8).take(chunks, mode="clip")
        if replica.snapshot.choice is None:  # Else its instances are listed one by one.
            own = _evened(own, counts, self.ladder.triangles)
        run = firsts.searchsorted(chunks, "right")
        breaks = (own[1:] != own[:-1]) | (run[1:] != run[:-1])
        runs = merge_rows(chunks, breaks) * np.int32(size)
        runs[-1, 1] = min(runs[-1, 1], replica.slots.used - runs[-1, 0])
        rung_of_run = own[np.append(True, breaks)]
        return [
            ClassRuns(found.number, runs[rung_of_run == rung], int(instances), rung)
            for rung, instances in enumerate(np.bincount(own, counts).tolist())
            if instances
        ]

    def _of_slots(self) -> tuple[Array, Array, Array]:
        """(3, N) centres, how far each chunk reaches from its own, and its largest radius."""
        replica = self._set.replica
        snapshot, slots = replica.snapshot, slice(0, replica.slots.used)
        centres, scales = snapshot.spheres(slots, now=True)
        models = 0 if snapshot.choice is None else snapshot.choice[slots]
        radii = reaches = scales * replica.bounds.model_radii.take(models)
        for deformer in snapshot.deformers:
            if not deformer.moves_instances:  # A robot's links may be far from its position.
                reaches = reaches + deformer.reach(snapshot.serials(slots), centres, scales)[2]
        return centres.T.astype(np.float64), reaches, radii

    def _of_leaves(self) -> tuple[Array, Array, Array]:
        bounds = self._set.replica.bounds
        low, high = np.split(bounds.boxes(LEAF_SLOTS), 2)
        halves = (high - low) / 2
        radii = np.minimum(halves.min(axis=0), bounds.largest_scale * bounds.model_radius)
        return (low + high) / 2, np.sqrt(np.einsum("in,in->n", halves, halves)), radii


def _most_px_per_unit(view: View, from_eye: Array, reaches: Array) -> Array | float:
    """Anywhere in spheres about (3, N) centres. Perspective enlarges what is off its axis."""
    if view.orthographic:
        return view.focal_px
    distances = np.maximum(np.sqrt(np.einsum("in,in->n", from_eye, from_eye)), 1e-30)
    depths = np.einsum("i,in->n", view.forward, from_eye) - reaches
    at_corner = math.cos(math.atan2(math.hypot(*view.size_px) / 2, view.focal_px))
    cosines = np.maximum(depths / distances, at_corner)
    most: Array = view.focal_px / (np.maximum(distances - reaches, 1e-30) * cosines**2)
    return most


def _evened(rungs: Array, counts: Array, triangles: Array) -> Array:
    """Gives a block of chunks its finest rung, where that costs less than the draws it saves."""
    size = len(rungs)
    spare = -size % _BLOCK_CHUNKS[-1]
    rungs = np.concatenate([rungs, rungs[-1:].repeat(spare)])
    counts = np.concatenate([counts, np.zeros(spare, counts.dtype)])
    for chunks in _BLOCK_CHUNKS:
        blocks = rungs.reshape(-1, chunks)
        finest = blocks.min(axis=1, keepdims=True)
        more = triangles.take(finest) - triangles.take(blocks)
        cost = np.einsum("bc,bc->b", more, counts.reshape(-1, chunks))
        draws = (blocks[:, 1:] != blocks[:, :-1]).sum(axis=1)
        np.copyto(blocks, finest, where=(cost < draws * _TRIANGLES_PER_DRAW)[:, None])
    return rungs[:size]
