"""What one view draws in one kind of pass: the main view, a shadow cascade, or an inset."""

import math

import numpy as np

from manymesh.gpu.block_buffer import BlockBuffer
from manymesh.gpu.device import Device
from manymesh.gpu.uploader import Uploader
from manymesh.model.color import linear_from_srgb
from manymesh.model.transform import Array
from manymesh.render.declarations import VIEW
from manymesh.render.draw.eyes import Eyes, write_eye
from manymesh.render.draw.per_object import object_draws
from manymesh.render.draw.routing import Routes
from manymesh.render.draw.sorted import sorted_draws
from manymesh.render.draw.stream import Stream
from manymesh.render.draw.table import DrawSequence, DrawTable
from manymesh.render.frame import Frame
from manymesh.render.retained.bounds import NO_LEAVES
from manymesh.render.retained.overview import CUT, FEW_SETS, OUTSIDE, WHOLE
from manymesh.render.retained.planner import Planner
from manymesh.render.retained.replica import Replica
from manymesh.render.retained.runs import choose_levels
from manymesh.render.retained.sets import Replicas
from manymesh.render.shading.variant import Style
from manymesh.render.view import ORIGIN, View

# Owners of draws, beside the sets, whose ranks are their numbers.
_QUEUED, _PER_OBJECT = math.inf, -1


class Viewpoint:
    """Keeps its draws from frame to frame, and replaces only those that have changed."""

    view: View  # What its picture wants it to draw next.

    def __init__(self, device: Device, style: Style) -> None:
        self.style = style
        self.block = BlockBuffer(device, VIEW)
        self.stream = Stream(device)
        self.opaque, self.translucent = DrawTable(), DrawSequence()
        self.planners: dict[Replica, Planner] = {}
        self.instances = 0
        self.samples = 0  # In each pixel of its target.
        self.is_volatile = False  # It calls a user's function in every frame.
        self.changed = True  # Whether the last frame may have given it another picture.
        self._values, self._uploader = device.values, Uploader(device.gl)
        self._eyes = Eyes(device.values)
        self._own_eye, self._queued_eye = device.values.allocate(), device.values.allocate()
        write_eye(device.values, self._own_eye, ORIGIN, ORIGIN)
        self._view: View | None = None
        self._main_view: View | None = None
        self._due: Replicas = {}
        self._verdicts: Array | None = None
        self._spans: list[range] = []
        self._routes: dict[float, Routes] = {}  # By rank.
        self._loose_ranks: set[float] = set()
        self._loose_are_due = False
        self._light: object = None
        self._time: float | None = None

    def cull(self, frame: Frame, view: View) -> None:
        """Finds what the view sees of each set for which that may have changed."""
        sets, culling, due = frame.sets, frame.options.culling, self._due
        moved = self._view is None or view.key != self._view.key
        due.update(sets.changed)
        if self._view is None:
            due.update(dict.fromkeys(sets.overview.row_of))
        if frame.view is not self._main_view:
            due.update(sets.with_levels)
        wider = _widened(view, frame) if frame.reach_px and not self.style.depth_only else view
        if culling and (moved or due):
            self._sort_out(frame, wider, moved)
        for replica in [each for each in due if each.shown]:
            if not self._cull_set(frame, wider, replica) and replica not in sets.changed:
                del due[replica]
        if frame.queued:
            self._spans = frame.queued.spans_in(wider, culling)
        if moved:
            self._eyes.move_to(view.eye)
            self._loose_are_due = True
        self._view, self._main_view, self.changed = view, frame.view, moved

    def queue(self, frame: Frame) -> None:
        """Builds the draws of what was culled anew, and sends the buffers that are the view's."""
        view, due = self._view, self._due
        assert view is not None
        due.update(frame.sets.changed)  # Another view may have changed their levels of detail.
        for replica in due:
            planner = self.planners.get(replica)
            if planner and replica.shown:
                frame.stats.exempt_bytes += planner.update()
                self._put(replica.number, planner.plan.routes, replica in frame.sets.changed)
            elif planner:
                self.planners.pop(replica).release()
                self._put(replica.number, None)
        due.clear()
        if frame.queued:
            write_eye(self._values, self._queued_eye, view.eye, frame.queued.origin)
            self._put(_QUEUED, frame.queued.routes(self._spans, self.style, self._queued_eye))
        elif _QUEUED in self._routes:
            self._put(_QUEUED, None)
        if self._loose_are_due or self.is_volatile:
            self._queue_loose(frame, view)
        self.opaque.finish()
        self.changed |= frame.uniforms_changed and self.opaque.totals.hooked > 0
        self.send_block(frame, view)

    def glide(self, frame: Frame, view: View) -> bool:
        """Stands for `cull` and `queue`, if the draws that it has will do for the view."""
        if self._loose_ranks or self._verdicts is not None:
            return False
        wider = _widened(view, frame) if frame.reach_px else view
        for planner in self.planners.values() if frame.options.culling else ():
            if not planner.serves(wider):
                return False
        self._view = self._main_view = view
        self._eyes.move_to(view.eye)
        self.send_block(frame, view)
        return True

    @property
    def reads_time(self) -> bool:
        return self.opaque.totals.timed + self.translucent.totals.timed > 0

    def release(self) -> None:
        for planner in self.planners.values():
            planner.release()
        self._values.free(self._own_eye)
        self._values.free(self._queued_eye)
        self.block.release()
        self.stream.release()

    def _sort_out(self, frame: Frame, view: View, moved: bool) -> None:
        """Adds to the due sets those of which the view now sees another part."""
        overview, before = frame.sets.overview, self._verdicts
        self._verdicts = None if len(overview.row_of) <= FEW_SETS else overview.verdicts(view)
        if self._verdicts is None or before is None or len(before) != len(self._verdicts):
            if moved or self._verdicts is not before:
                self._due.update(dict.fromkeys(overview.row_of))
            return
        differs = self._verdicts != before
        if moved:
            differs |= self._verdicts == CUT
        replicas = map(overview.replicas.__getitem__, differs.nonzero()[0].tolist())
        self._due.update(dict.fromkeys(filter(None, replicas)))

    def _cull_set(self, frame: Frame, view: View, replica: Replica) -> bool:
        """Returns whether its draws may have changed."""
        planner, sets = self.planners.get(replica), frame.sets
        is_new = planner is None
        if planner is None:
            planner = self.planners[replica] = Planner(replica, self.style, self._eyes)
        verdict, anew = CUT, True
        if not frame.options.culling or replica.bounds.stale:
            verdict = WHOLE
        elif self._verdicts is not None:
            verdict = self._verdicts.item(sets.overview.row_of[replica])
        if verdict != CUT:
            planner.show(NO_LEAVES if verdict == OUTSIDE else None)
        elif (anew := planner.cull(view)) and planner.leaves is not None and len(planner.leaves):
            sets.upkeep.note_searched(replica)
        if len(replica.models) > 1 and (planner.leaves is None or len(planner.leaves)):
            version = replica.tags.version
            choose_levels(replica, planner.leaves, frame.view)
            if version != replica.tags.version:
                sets.changed[replica] = None
        if is_new:
            planner.start_compiling()
        return anew

    def _put(self, rank: float, routes: Routes | None, values_changed: bool = True) -> None:
        old = self._routes.pop(rank, None)
        if routes is not None:
            self._routes[rank] = routes
        self.changed |= values_changed or routes is not old
        if routes is old:
            return
        self.instances += (routes.instances if routes else 0) - (old.instances if old else 0)
        self.opaque.put(rank, routes.draws if routes else [])
        self._loose_are_due |= rank in self._loose_ranks
        self._loose_ranks.discard(rank)
        if routes and (routes.per_object or routes.translucent):
            self._loose_ranks.add(rank)
            self._loose_are_due = True

    def _queue_loose(self, frame: Frame, view: View) -> None:
        """These are packed from the eye, so they are redone whenever it moves."""
        if self._loose_ranks or self.translucent.code or self.opaque.has(_PER_OBJECT):
            routes = [self._routes[rank] for rank in sorted(self._loose_ranks)]
            per_object = [item for each in routes for item in each.per_object]
            translucent = [item for each in routes for item in each.translucent]
            common = self._own_eye, self.stream, self.style
            self.stream.restart()
            objects = [
                draw
                for part, some in per_object
                for draw in object_draws(part, some, view.eye, *common)
            ]
            self.opaque.put(_PER_OBJECT, objects)
            self.translucent.replace(
                sorted_draws(translucent, view, *common) if translucent else []
            )
            frame.stats.exempt_bytes += self.stream.upload(self._uploader)
            materials = (part.batch.material for part, _ in per_object + translucent)
            self.is_volatile = any(material.object_uniforms for material in materials)
            self.changed = True
        self._loose_are_due = False

    def send_block(self, frame: Frame, view: View) -> None:
        contents, block, ratio = frame.contents, self.block, frame.options.pixel_ratio
        light, time = contents.light, contents.time if self.reads_time else None
        if time is not None:
            self.changed |= time != self._time
            self._time = time
            self._values.write(self._values.time_slot, time)
            if not self.opaque.totals.hooked + self.translucent.totals.hooked:
                time = None  # Only hooks take it from the block.
        source = view.key, time, (light, light.version, contents.camera.up), ratio, self.samples
        if source == block.source:
            return
        if source[2] != self._light:
            colors = light.sun_color, light.sky_color, light.ground_color, light.block_color
            intensities = light.sun_intensity, light.sky_intensity, light.sky_intensity, 1.0
            lights = np.zeros((4, 4))
            lights[:, :3] = linear_from_srgb(colors) * np.array(intensities)[:, None]
            sun, sky, ground, lamps = lights.tolist()
            block.set(mm_to_sun=(*light.sun_direction, 0), mm_up=(*contents.camera.up_vector, 0))
            block.set(
                mm_sun_light=sun, mm_sky_light=sky, mm_ground_light=ground, mm_block_light=lamps
            )
            self._light = source[2]
        block.set(
            mm_clip_from_eye=view.clip_columns,
            mm_eye_and_time=(*view.eye, contents.time),
            mm_forward=(*view.forward, view.orthographic),
            mm_target=(self.samples, 0, 0, 0),
            mm_viewport=(*view.size_px, ratio, view.focal_px),
        )
        block.send(source)
        self.changed |= time is not None


def _widened(view: View, frame: Frame) -> View:
    """By how far a point or a line may reach into the picture from outside it."""
    return view.through(0, 0, 1 / (1 + 2 * frame.reach_px / min(view.size_px)))
