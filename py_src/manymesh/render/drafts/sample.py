"""Some of a set's instances for one view, in buffers of their own.

Each chunk has a level, and gives one in two to that power of its instances. What has been gathered
is kept while there is room and the set stays as it is, so most moves of the camera send nothing.
"""

from copy import copy
from functools import partial

import numpy as np

from manymesh.gpu.program import Program
from manymesh.gpu.table import Scratch
from manymesh.model.transform import Array
from manymesh.render.drafts.chords import stretch_segments
from manymesh.render.drafts.scatter import spread_sample
from manymesh.render.drafts.strays import shown
from manymesh.render.drafts.survey import START, STOP, Survey
from manymesh.render.draws import classes
from manymesh.render.draws.eyes import Eyes
from manymesh.render.draws.payload import Payload
from manymesh.render.draws.ranges import expand_runs, joined_runs
from manymesh.render.draws.routing import Listing, Records, Routes, fewest_parts
from manymesh.render.sets.buffers import SetBuffers
from manymesh.render.sets.runs import classes_of
from manymesh.render.sets.set import NO_LIMIT
from manymesh.render.sets.slots import Slots
from manymesh.render.sets.tags import Tags
from manymesh.render.shading import inputs
from manymesh.render.shading.variant import Style

UNSEEN, MOST_LEVEL = -1, 30  # The first is the level of a chunk that gives nothing.
_CLASSES = classes.SORTED, classes.FIRST_OPAQUE, classes.FIRST_OPAQUE + 1
_GROUP_LEVEL = 11  # Two to this power samples are gathered together, and so make one run.
_MOST_SPARE = 400_000


class Sample:
    def __init__(self, survey: Survey, style: Style, eyes: Eyes) -> None:
        self.survey, self._style, self._eyes = survey, style, eyes
        self.routes = Routes()
        self.sent_bytes = 0  # By the last `choose`.
        self.version = -1  # The snapshot's, as the view last knew it.
        self._origin = survey.replica.snapshot.origin
        self._eye_slot = eyes.take(self._origin)
        self._buffers: SetBuffers | None = None
        self._lists: Scratch | None = None
        self._gathered_for: object = None
        self._chosen: object = None
        self._levels = self._strays = np.arange(0)
        # By class, level and chunk, with the strays as a last one: the first record, and how many.
        self._runs, self._has = np.zeros((0, 0, 0, 2), np.int32), np.zeros((0, 0), bool)
        self._slots, self._sizes, self._used = np.arange(0), np.zeros((0, 3), np.float32), 0

    def choose(self, levels: Array, rungs: Array, strays: int) -> bool:
        """Takes each chunk's level and mesh, and how many strays. Returns if `routes` are new."""
        survey, gpu = self.survey, self.survey.replica.gpu
        kind = survey.values, survey.chunk_level, gpu, gpu and gpu.version
        own_strays = survey.strays[:strays]
        code = survey.set.code_version, survey.rungs
        chosen = kind, code, levels.tobytes(), rungs.tobytes(), own_strays.tobytes()
        if chosen == self._chosen:
            return False
        self._chosen, self.sent_bytes = None, 0
        levels = np.append(levels, 0 if len(own_strays) else UNSEEN)
        is_new = kind != self._gathered_for or not np.array_equal(own_strays, self._strays)
        self._gathered_for, self._strays = kind, own_strays
        if is_new or not self._complete(levels):
            self._restart(levels)
        self._build(levels, np.append(rungs, survey.stray_rung))
        self._chosen, self._levels, self._rungs = chosen, levels[:-1], rungs
        return True

    def note(self) -> str:
        """What it leaves out, if anything."""
        seen = self._levels != UNSEEN
        levels, rungs = self._levels[seen], self._rungs[seen]
        words, models = [], self.survey.rungs
        if levels.any():
            in_view = int(np.diff(self.survey.chunks[[START, STOP]][:, seen], axis=0).sum())
            drawn = self.routes.instances // max(models[0].copies, 1)
            words.append(f"{drawn:,} enlarged instances stand for {in_view:,}")
        if rungs.any():
            fewest = models[rungs.max()].triangles
            words.append(f"with as few as {fewest:,} of its {models[0].triangles:,} primitives")
        return "drafted: " + ", ".join(words) if words else ""

    def release(self) -> None:
        self._eyes.let_go(self._origin)
        for held in self._buffers, self._lists:
            if held:
                held.release()

    def _complete(self, levels: Array) -> bool:
        """Gathers what it lacks, and its neighbours at that level, unless there is no room."""
        chunks, survey = np.arange(len(levels)), self.survey
        lacking = (levels != UNSEEN) & ~self._has[levels, chunks]
        if lacking[-1]:
            return False
        for level in {*levels[lacking].tolist()}:
            shift = level + _GROUP_LEVEL - survey.chunk_level
            groups = chunks >> min(max(shift, 0), 30)
            wanted = np.bincount(groups, lacking & (levels == level)).take(groups) > 0
            wanted[-1] = False
            if not self._gather(np.full(len(levels), level), wanted):
                return False
        return True

    def _restart(self, levels: Array) -> None:
        survey, seen = self.survey, levels != UNSEEN
        snapshot, gpu = survey.replica.snapshot, survey.replica.gpu
        if snapshot.origin != self._origin:  # A set that was empty has chosen one.
            self._eyes.let_go(self._origin)
            self._origin, self._eye_slot = snapshot.origin, self._eyes.take(snapshot.origin)
        count = int(self._blocks(levels, np.flatnonzero(seen[:-1]))[:, 1].sum()) + len(self._strays)
        room = min(2 * count + min(5 * count + 8192, _MOST_SPARE), 3 * survey.replica.slots.used)
        if not room // 2 + 16 <= len(self._slots) <= 8 * room + 1024 or count > len(self._slots):
            self._slots = np.zeros(room + 32, np.intp)
            self._sizes = np.zeros((len(self._slots), 3), np.float32)
        self._has, self._used = np.zeros((MOST_LEVEL + 1, len(levels)), bool), 0
        if self._runs.shape[1:3] != self._has.shape:
            self._runs = np.zeros((len(_CLASSES), *self._has.shape, 2), np.int32)
        if gpu:
            if self._buffers is None or self._buffers.device is not gpu.device:
                self._like = copy(snapshot)  # All that buffers ask of a snapshot.
                self._like.tags, self._like.slots = Tags(), Slots()
                self._buffers = SetBuffers(gpu.device, self._like)
            like, more = self._like, {"serial": inputs.SERIAL, "sizes": inputs.DRAFT_SIZES}
            if len(like.tags.flags) > len(self._slots):  # Buffers only grow.
                self._buffers.release()
                self._buffers = SetBuffers(gpu.device, like)
            like.streams = snapshot.streams | more
            like.tags.flags = np.zeros(len(self._slots), np.uint8)  # Their number is its capacity.
            like.rows = dict.fromkeys(more, self._slots) | snapshot.rows
            self._buffers.fit(0)
        self._gather(levels, seen)

    def _blocks(self, levels: Array, chunks: Array) -> Array:
        """For each of those chunks, its first block of slots at its level, and how many it has."""
        own = levels.take(chunks)
        first, end = -(-self.survey.chunks[[START, STOP]].take(chunks, 1).astype(np.intp) >> own)
        return np.column_stack([first, end - first])

    def _gather(self, levels: Array, wanted: Array) -> bool:
        """Appends those chunks at those levels, unless there is no room."""
        survey, chunks = self.survey, np.flatnonzero(wanted[:-1])
        render_set, snapshot, used = survey.set, survey.replica.snapshot, survey.replica.slots.used
        blocks, own_levels = self._blocks(levels, chunks), levels.take(chunks)
        strays = self._strays[: len(self._strays) * wanted[-1]]
        if self._used + blocks[:, 1].sum() + len(strays) > len(self._slots):
            return False
        columns = [(strays, np.full(len(strays), len(levels) - 1), np.ones(len(strays)))]
        for level in np.flatnonzero(np.bincount(own_levels)).tolist():
            some = own_levels == level
            numbers, of_chunk = expand_runs(blocks[some]), chunks[some].repeat(blocks[some, 1])
            slots = np.minimum(spread_sample(numbers, level), used - 1)
            stands_for = np.minimum(used - (numbers << level), 1 << level)
            columns.append((slots, of_chunk, stands_for))
        slots, of_chunk, stands_for = map(np.concatenate, zip(*columns, strict=True))
        numbers = classes_of(render_set, slots)
        kinds = np.where(numbers > classes.SORTED, 1 + numbers % 2, 0).astype(np.intp)
        is_kept = numbers > 0
        if render_set.deformers:
            is_kept = np.isin(slots, shown(render_set, slots))
        if len(self._strays):  # Each is drawn once, as it is.
            known, others = np.sort(self._strays), slots[len(strays) :]
            is_kept[len(strays) :] &= known.take(known.searchsorted(others), mode="clip") != others
        keys = (kinds * len(levels) + of_chunk).astype(np.uint16)
        order = np.flatnonzero(is_kept)
        order = order.take(np.argsort(keys.take(order), kind="stable"))
        counts = np.bincount(keys.take(order), minlength=len(_CLASSES) * len(levels))
        runs = np.column_stack([self._used + counts.cumsum() - counts, counts])
        where = levels[wanted], np.flatnonzero(wanted)
        self._runs[:, *where] = runs.reshape(len(_CLASSES), -1, 2)[:, wanted]
        self._has[where] = True
        if not len(order):
            return True
        slots, stands_for = slots.take(order), stands_for.take(order)
        records = {name: snapshot.rows[name].take(slots, axis=0) for name in snapshot.streams}
        sizes = self._enlarged(slots, stands_for, records)
        new = slice(self._used, self._used + len(slots))
        self._slots[new], self._sizes[new], self._used = slots, sizes, new.stop
        if self._buffers and survey.replica.gpu:
            records |= {"serial": snapshot.serials(slots).astype(np.uint32), "sizes": sizes}
            for name, rows in records.items():
                self.sent_bytes += self._buffers.send(name, new, rows, 0)
        return True

    def _enlarged(self, slots: Array, stands_for: Array, records: dict[str, Array]) -> Array:
        """What shaders/deform/draft.glsl reads."""
        survey, replica = self.survey, self.survey.replica
        sizes = np.ones((len(slots), 3), np.float32)
        if stands_for.max() == 1:
            return sizes
        centres, scales = replica.snapshot.spheres(slots, now=True)
        enough = survey.density.widths(centres, np.log2(stands_for)) if survey.density else 1e30
        sizes[:, 0], sizes[:, 1], sizes[:, 2] = np.sqrt(stands_for), enough, stands_for
        if survey.is_marks:
            if getattr(survey.set, "segments", None):
                sizes[:, 0] = stretch_segments(replica, slots, stands_for, records)
            return sizes
        choice, radii = replica.snapshot.choice, replica.bounds.model_radii
        widths = scales * survey.unit_width * radii.take(0 if choice is None else choice[slots])
        sizes[:, 0] = np.minimum(sizes[:, 0], np.maximum(enough / np.maximum(widths, 1e-30), 1))
        return sizes

    def _build(self, levels: Array, rungs: Array) -> None:
        seen = np.flatnonzero(levels != UNSEEN)
        all_runs, rungs = self._runs[:, levels.take(seen), seen], rungs.take(seen)
        survey, style, routes = self.survey, self._style, Routes()
        buffers, choice = survey.replica.gpu and self._buffers, survey.replica.snapshot.choice
        if buffers and buffers.is_listed:
            self._lists = self._lists or Scratch(buffers.device)
            self._lists.restart()
        modules = tuple(each for deformer in survey.set.deformers for each in deformer.modules)
        for rung in np.flatnonzero(np.bincount(rungs)).tolist():
            model = survey.rungs[rung]
            for number, of_class in zip(_CLASSES, all_runs[:, rungs == rung], strict=True):
                if not of_class[:, 1].any() or (number == classes.SORTED and style.depth_only):
                    continue
                runs, records = joined_runs(of_class), None
                count = int(runs[:, 1].sum())
                if buffers:
                    listing = None
                    if self._lists and buffers.is_listed:
                        rows = expand_runs(runs)
                        models = None if choice is None else choice.take(self._slots.take(rows))
                        listing = Listing(rows, models, self._lists)
                    how = buffers.layout, modules, self._code, buffers.vertex_array, self._eye_slot
                    records = Records(*how, runs, count, NO_LIMIT, listing)
                routes.instances += count * model.copies
                parts = fewest_parts(model, number, style)
                routes.add(parts, number, style, records, partial(self._payload, runs))
        self.routes = routes
        self.sent_bytes += self._lists.sent_bytes if self._lists else 0

    def _payload(self, runs: Array) -> Payload:
        rows = expand_runs(runs)
        payload = self.survey.replica.snapshot.payload(self._slots.take(rows))
        sizes = {inputs.DRAFT_SIZES: self._sizes.take(rows, axis=0)}
        return payload._replace(others=payload.others | sizes)

    def _code(self, program: Program) -> bytes:
        assert self._buffers
        return self._buffers.code(program) + self.survey.set.code(program)
