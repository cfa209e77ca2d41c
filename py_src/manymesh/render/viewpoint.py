"""What one view draws: the main camera's, a shadow cascade's, an inset's or a pick's."""

import numpy as np

from manymesh.gpu.block_buffer import BlockBuffer
from manymesh.gpu.device import Device
from manymesh.gpu.recording import Recording
from manymesh.gpu.uploader import Uploader
from manymesh.model.color import linear_from_srgb
from manymesh.render import due
from manymesh.render.declarations import VIEW
from manymesh.render.draws.eyes import AT_THE_EYE, Eyes
from manymesh.render.draws.loose import loose_draws
from manymesh.render.draws.routing import Routes
from manymesh.render.draws.stream import Stream
from manymesh.render.draws.table import DrawSequence, DrawTable
from manymesh.render.frame import Frame
from manymesh.render.sets.collection import Some
from manymesh.render.sets.planner import Planner
from manymesh.render.sets.set import RenderSet
from manymesh.render.shading.variant import Style
from manymesh.render.sight import Sight
from manymesh.render.view import View

_PER_OBJECT = -1  # The rank of those draws, which belong to no one set.


class Viewpoint:
    """Keeps its draws from frame to frame, and replaces only those that have changed.

    `look`, `cull`, `encode` and `sort` are its part in the stages of those names.
    """

    view: View  # What its picture wants it to draw next.

    def __init__(self, device: Device, style: Style) -> None:
        self.style = style
        self.leader: Viewpoint | None = None  # Whose view chooses its automatic levels of detail.
        self.block = BlockBuffer(device, VIEW)
        self._planes = None
        if style.cuts:
            from manymesh.render.cutting import PlanesBlock

            self._planes = PlanesBlock(device)
        self.stream = Stream(device)
        self.opaque, self.translucent = DrawTable(), DrawSequence()
        self.planners: dict[RenderSet, Planner] = {}
        self.instances = 0
        self.samples = 0  # In each pixel of its target.
        self.is_volatile = False  # It calls a user's function in every frame.
        self.is_kept = style.depth_only  # Its picture is drawn again only once it has `changed`.
        self.changed = True  # Whether it may have another picture than when it was last drawn.
        self._values, self._uploader = device.values, Uploader(device.gl)
        self.eyes, self._own_eye = Eyes(device.values), device.values.allocate()
        device.values.write(self._own_eye, *AT_THE_EYE)
        self._sight = Sight(is_widened=not style.depth_only)
        self._due: Some = {}
        self._routes: dict[RenderSet, Routes] = {}
        self._loose: dict[RenderSet, Routes] = {}  # Those that have sorted or per-object parts.
        self._loose_are_due = False
        self._key: object = None
        self._light: object = None
        self._time: float | None = None

    def look(self, frame: Frame) -> int:
        """Tells the shaders of the view and the light. Most small moves make nothing else due."""
        view, light, block, raised = self.view, frame.contents.light, self.block, 0
        if view.key != self._key:
            self._key, self.changed = view.key, True
            self.eyes.move_to(view.eye)
            self._loose_are_due |= bool(self._loose)
            raised = due.ORDER * self._loose_are_due | due.TABLE * self.is_kept
            raised |= due.BOUNDS * self._sight.strays(view, frame)
            if frame.sets.with_levels:
                frame.sets.to_cull |= frame.sets.with_levels
                raised |= due.BOUNDS
        if self._planes and self._planes.follow(frame.planes, view.eye, frame.distance):
            self.changed, raised = True, raised | due.TABLE * self.is_kept
        lit, ratio = (light, light.version, frame.contents.camera), frame.options.pixel_ratio
        if (source := (view.key, lit, ratio, self.samples)) == block.source:
            return raised
        if lit != self._light:
            self._set_light(frame)
            self._light = lit
        block.set(
            mm_clip_from_eye=view.clip_columns,
            mm_eye_and_time=(*view.eye, frame.time),
            mm_forward=(*view.forward, view.orthographic),
            mm_target=(self.samples, 0, 0, 0),
            mm_viewport=(*view.size_px, ratio, view.focal_px),
        )
        block.send(source)
        self._time = frame.time
        return raised

    @property
    def triangles(self) -> int:
        return self.opaque.totals.triangles + self.translucent.totals.triangles

    @property
    def loose_instances(self) -> int:
        """At least so many primitives have to be packed by `sort`."""
        return sum([routes.instances for routes in self._loose.values()])

    def bind(self, recording: Recording) -> None:
        """The blocks that its draws read."""
        self.block.bind(recording)
        if self._planes:
            self._planes.bind(recording)

    def tell_time(self, time: float) -> int:
        """If any of its draws reads the time."""
        opaque, translucent = self.opaque.totals, self.translucent.totals
        if time == self._time or not (opaque.timed or translucent.timed):
            return 0
        if opaque.hooked or translucent.hooked:  # Only hooks take it from the block.
            self.block.set(mm_eye_and_time=(*self.view.eye, time))
            self.block.send(self.block.source)
        self._time, self.changed = time, True
        return due.TABLE * self.is_kept

    def cull(self, frame: Frame) -> int:
        """Finds what the view sees of each set for which that may have changed."""
        for render_set in self._sight.sets_to_cull(self.view, frame):
            if render_set not in self.planners:
                planner = Planner(render_set, self.style, self.eyes)
                self.planners[render_set] = render_set.draws[self] = planner
                self._due[render_set] = None
                frame.new_planners.append(planner)
                if self.style.tells_instances_apart:  # The set may have to send its serials.
                    frame.sets.to_draw[render_set] = None
            if self._sight.cull(self.planners[render_set], frame):
                self._due[render_set] = None
            if render_set.detail and self.planners[render_set].choose((self.leader or self).view):
                self._due[render_set] = None
        return due.DRAWS if self._due else 0

    def encode(self, frame: Frame) -> int:
        """Builds the draws that have changed."""
        raised = 0
        for planner in map(self.planners.__getitem__, self._due | frame.sets.to_draw):
            frame.stats.exempt_bytes += planner.update()
            if planner.plan.routes is not self._routes.get(planner.set):
                self.put(planner.set, planner.plan.routes)
                raised = due.TABLE
        self._due = {}
        self.opaque.finish()
        return due.ORDER * self._loose_are_due | raised

    def sort(self, frame: Frame) -> None:
        """Packs the sorted and the per-object instances, which are measured from the eye."""
        if not (self._loose_are_due or self.is_volatile):
            return
        routes = [self._loose[each] for each in sorted(self._loose, key=lambda each: each.rank)]
        per_object = [item for each in routes for item in each.per_object]
        translucent = [item for each in routes for item in each.translucent]
        common = self.view, self._own_eye, self.stream, self.style
        self.stream.restart()
        if per_object or self.opaque.has(_PER_OBJECT):
            self.opaque.put(_PER_OBJECT, loose_draws(per_object, False, *common))
            self.opaque.finish()
        self.translucent.replace(loose_draws(translucent, True, *common))
        frame.stats.exempt_bytes += self.stream.upload(self._uploader)
        parts = per_object + translucent
        self.is_volatile = any(part.batch.material.object_uniforms for part, _ in parts)
        self._loose_are_due, self.changed = False, True

    def note_new_values(self, render_set: RenderSet) -> int:
        """The set's instances have other values. Returns what that makes due."""
        self.changed = True
        if render_set in self._loose:
            self._loose_are_due = True
            return due.ORDER
        return due.TABLE * self.is_kept

    def note_new_uniforms(self) -> int:
        self.changed |= self.opaque.totals.hooked > 0
        return due.TABLE * self.is_kept

    def drop(self, render_set: RenderSet) -> None:
        del render_set.draws[self]
        self.planners.pop(render_set).release()
        self._due.pop(render_set, None)
        self._sight.partial.discard(render_set)
        self.put(render_set, None)

    def release(self) -> None:
        for render_set, planner in self.planners.items():
            del render_set.draws[self]
            planner.release()
        self.planners = {}
        self._values.free(self._own_eye)
        self.block.release()
        if self._planes:
            self._planes.release()
        self.stream.release()

    def put(self, render_set: RenderSet, routes: Routes | None) -> None:
        old = self._routes.pop(render_set, None)
        self.instances += (routes.instances if routes else 0) - (old.instances if old else 0)
        self.opaque.put(render_set.rank, routes.draws if routes else [])
        self._loose_are_due |= self._loose.pop(render_set, None) is not None
        self.changed = True
        if routes:
            self._routes[render_set] = routes
            if routes.per_object or routes.translucent:
                self._loose[render_set], self._loose_are_due = routes, True

    def _set_light(self, frame: Frame) -> None:
        light, up = frame.contents.light, frame.contents.camera.up_vector
        colors = light.sun_color, light.sky_color, light.ground_color, light.block_color
        intensities = light.sun_intensity, light.sky_intensity, light.sky_intensity, 1.0
        lights = np.zeros((4, 4))
        lights[:, :3] = linear_from_srgb(colors) * np.array(intensities)[:, None]
        sun, sky, ground, lamps = lights.tolist()
        self.block.set(mm_to_sun=(*light.sun_direction, 0), mm_up=(*up, 0))
        self.block.set(
            mm_sun_light=sun, mm_sky_light=sky, mm_ground_light=ground, mm_block_light=lamps
        )
