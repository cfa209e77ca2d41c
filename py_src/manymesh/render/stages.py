"""The stages of a frame, and everything that they keep on one life of a context."""

import math
from typing import TYPE_CHECKING

import numpy as np

from manymesh.gl.state import CachedGL
from manymesh.gpu.device import Device
from manymesh.gpu.recording import FrameTable
from manymesh.gpu.target_pool import TargetPool
from manymesh.gpu.uploader import Uploader
from manymesh.model.problems import Problem
from manymesh.render.assets.registry import ModelHandle, Registry
from manymesh.render.assets.texture_levels import TextureLevels
from manymesh.render.declarations import DECLARATIONS
from manymesh.render.draw.queued import QueuedFrame
from manymesh.render.draw.stream import Stream
from manymesh.render.follower import SceneFollower
from manymesh.render.frame import Frame, Options, Output
from manymesh.render.framing import meet_scene
from manymesh.render.picture import Picture
from manymesh.render.retained.sets import BoundsNeeds, RetainedSets
from manymesh.render.scene_box import SceneBox
from manymesh.render.stats import FrameStats
from manymesh.render.view import View
from manymesh.scene.camera import Camera
from manymesh.scene.contents import Queued, Skipped
from manymesh.scene.reasons import Reason
from manymesh.scene.scene import Scene

if TYPE_CHECKING:
    from manymesh.render.draw.rides import Convoys
    from manymesh.render.guides.layout import GuideLayout
    from manymesh.render.overlay.painter import Painter


class Stages:
    """It dies with the context, and is rebuilt from what the CPU holds."""

    def __init__(self, gl: CachedGL, sets: RetainedSets) -> None:
        self.device = Device(gl, DECLARATIONS)
        self.registry = Registry(self.device)
        self.last: Frame | None = None
        self.is_at_rest = False  # The last frame left nothing to extract or upload.
        self.can_replay = False  # And it did nothing that the next must leave out, or do afresh.
        self.can_tick = False  # And at another time, it would need no other commands.
        self.time_read: float | None = None  # The last frame's, if a hook read it.
        self._sets, self._uploader = sets, Uploader(gl)
        self._pool = TargetPool(self.device)
        self.main = Picture(self.device, self._pool, is_inset=False)
        self._pictures = [self.main]  # Then those of the overlay's insets.
        self._painter: Painter | None = None
        self._guides: GuideLayout | None = None
        self._overlay_follows_view = False
        self._textures = TextureLevels(self.registry)
        self._queued_stream = Stream(self.device)
        self._convoys: Convoys | None = None
        self.table = FrameTable()
        self._viewed: tuple[object, View] | None = None
        self._ways: object = None
        self._depth_box = SceneBox()

    @property
    def problems(self) -> list[Problem]:
        textures = self.registry.textures.by_key.values()
        return [*(problem for each in textures for problem in each.problems), *self.reductions]

    @property
    def reductions(self) -> list[Problem]:
        """Why an effect is less than was asked for."""
        overlay = self._painter.problems if self._painter else []
        return [*(Problem("note", "effects", note) for note in self.main.notes), *overlay]

    def extract(
        self, number: int, scene: Scene, follower: SceneFollower, options: Options, output: Output
    ) -> Frame:
        """Takes from the scene what has changed, and prepares the models that are new."""
        contents, sets, registry = follower.contents, self._sets, self.registry
        if (ways := (options.instancing, options.culling, options.view_mode)) != self._ways:
            self._ways = ways
            self.forget_draws()
            sets.note_all()
        uniforms_changed = bool(follower.uniforms)
        for key, table in list(follower.uniforms.items()):
            if registry.refresh_uniforms(table):
                self.forget_draws()
            del follower.uniforms[key]
        instances_changed = bool(sets.noted or contents.queued)
        self._depth_box.is_outdated |= instances_changed
        if contents.guides:
            self._prepare_guides(scene, instances_changed)
        else:
            self._guides = None
        if sets.movers:  # Only now, since their bounds hold every pose.
            sets.noted.update(dict.fromkeys(sets.due_at(contents.time)))
        if sets.noted:
            sets.extract(contents, registry, options.instancing, options.culling)
        view, calls, skipped = (
            self._main_view(scene, output.size_px, options.pixel_ratio),
            [],
            [*contents.skipped],
        )
        for call in contents.queued:
            if isinstance(call.model, ModelHandle) and call.model.reason is not None:
                skipped.append(Skipped(call.name, Reason.STALE_HANDLE, call.model.reason))
            else:
                calls.append(call)
        frame = Frame(
            number=number,
            scene=scene,
            contents=contents,
            options=options,
            output=output,
            view=view,
            sets=sets,
            queued=self._queued_frame(calls, view, number),
            skipped=skipped,
            stats=FrameStats(),
            uniforms_changed=uniforms_changed,
        )
        if largest_px := max(sets.largest_px, registry.largest_px):
            frame.reach_px = largest_px * options.pixel_ratio / 2 + 1
        if contents.overlay.sheet or self._painter:
            self._lay_out_overlay(frame)
        return frame

    def tick(self, number: int) -> None:
        """All of a frame but `replay`, if only the time has moved and `can_tick` holds."""
        frame = self.last
        assert frame
        frame.number = number
        frame.time = self.time_read = time = frame.contents.time
        if self._sets.movers:
            self._sets.show_keyframes(time, None, frame.stats)
        self.main.viewpoints[0].send_block(frame, frame.view)

    def glide(self, number: int) -> bool:
        """The same, if the camera and the time have moved too little to change a command."""
        frame, sets = self.last, self._sets
        assert frame
        follow_the_view = frame.queued or self._textures.large or sets.with_levels
        if follow_the_view or self._overlay_follows_view or not self.can_replay:
            return False
        view = self._main_view(frame.scene, frame.output.size_px, frame.options.pixel_ratio)
        viewpoint, *others = self.main.viewpoints
        if others or self.main.look(frame, frame.contents.camera, view):
            return False
        if not viewpoint.glide(frame, view):
            return False
        if sets.movers:
            sets.show_keyframes(frame.contents.time, None, frame.stats)
        frame.number, frame.view, frame.time = number, view, frame.contents.time
        if self.time_read is not None:
            self.time_read = frame.time
        return True

    def look_again(self, number: int) -> Frame:
        """Stands for `extract` and `upload`, when only the camera or the time may have moved."""
        frame = self.last
        assert frame
        frame.number, frame.uniforms_changed = number, False
        frame.view = self._main_view(frame.scene, frame.output.size_px, frame.options.pixel_ratio)
        frame.stats = FrameStats(texture_bytes=frame.stats.texture_bytes)
        if self._painter and self._overlay_follows_view:
            self._lay_out_overlay(frame)
            self._painter.upload(frame)
        if self._sets.movers:
            self._sets.show_keyframes(frame.contents.time, None, frame.stats)
        if self._textures.large:
            self._advance_textures(frame)
        return frame

    def upload(self, frame: Frame) -> None:
        """Commits the sets' edits within the budget, and brings bounds and textures up to them."""
        sets, options, stats = self._sets, frame.options, frame.stats
        sets.upload(options.upload_budget, options.view_mode == "uploads", stats, frame.number)
        if sets.movers:
            sets.show_keyframes(frame.contents.time, options.upload_budget, stats)
        has_textures = self.registry.textures.by_key or self._textures.large
        if has_textures:
            self._textures.measure()
        shadows = bool(frame.contents.effects.shadows)
        needs = BoundsNeeds(
            options.culling, shadows, bool(self._textures.large), bool(options.upload_budget)
        )
        sets.update_bounds(frame.number, frame.view, needs)
        if has_textures:
            self._advance_textures(frame)
        if self._painter:
            self._painter.upload(frame)
            stats.images_pending += self._painter.images_pending

    def cull(self, frame: Frame) -> None:
        """Finds what each view sees, and at what level of detail."""
        self.main.aim(frame, frame.output.size_px)
        self.main.look(frame, frame.contents.camera, frame.view)
        if self._painter:
            for picture, (camera, size_px) in zip(
                self._pictures[1:], self._painter.insets, strict=True
            ):
                self._hold_in_depth(camera, frame.scene)
                picture.aim(frame, size_px)
                picture.look(frame, camera, View.of(camera, size_px))
        if frame.queued and frame.options.culling:
            frame.queued.put_seen_first(near_first=len(self.main.viewpoints) > 1)
        for picture in self._pictures:
            for viewpoint in picture.viewpoints:
                viewpoint.cull(frame, viewpoint.view)

    def queue(self, frame: Frame) -> None:
        """Builds the draws that have changed, and sends what depends on the views."""
        if frame.queued:
            frame.stats.exempt_bytes += frame.queued.upload(
                self._uploader, frame.options.instancing
            )
        self._sets.send_tags(frame.stats)
        for picture in self._pictures:
            for viewpoint in picture.viewpoints:
                viewpoint.queue(frame)

    def submit(self, frame: Frame) -> None:
        """Records the passes that have changed, and has the bridge replay them all."""
        recordings = [*self.main.record(frame, frame.output)]
        if self._painter:
            overlay, targets = self._painter.record(frame)
            for picture, target in zip(self._pictures[1:], targets, strict=True):
                output = Output(self._pool.framebuffer([target.view()]), (0, 0, *target.size))
                recordings += picture.record(frame, output)
            recordings.append(overlay)
        self.table.update(recordings)
        self.replay()
        self._pool.trim()
        self._conclude(frame)

    def replay(self) -> None:
        self.device.gl.replay(self.table.commands, self.device.values.floats)

    def sweep(self, frame_number: int) -> None:
        """Frees the models that have gone out of use."""
        if meshes := self.registry.sweep(frame_number):
            self._queued_stream.forget(meshes)
            if self._convoys:
                self._convoys.forget_draws(meshes)
            for viewpoint in (each for picture in self._pictures for each in picture.viewpoints):
                viewpoint.stream.forget(meshes)
        if self.last:
            self.last.stats.texture_bytes = self._textures.count_bytes()

    def forget_draws(self) -> None:
        self.is_at_rest = False
        self.registry.forget_encoded()
        if self._convoys:
            self._convoys.forget_draws(set())
        for picture in self._pictures:
            picture.forget_draws()

    def _queued_frame(self, calls: list[Queued], view: View, number: int) -> QueuedFrame | None:
        common = calls, self.registry, self._queued_stream, view, number
        if calls and not all(isinstance(call.columns, dict) for call in calls):
            from manymesh.render.draw.rides import Convoys, RidingFrame  # Few scenes have any.

            self._convoys = self._convoys or Convoys(self.device)
            return RidingFrame(*common, self._convoys)
        if self._convoys:
            self._convoys.keep_only([])
        return QueuedFrame(*common) if calls else None

    def _main_view(self, scene: Scene, size_px: tuple[int, int], ratio: float) -> View:
        camera = scene.camera
        if camera.wants_bounds:
            meet_scene(scene, size_px, ratio, self._guides)
        source = camera.state(), size_px, self._hold_in_depth(camera, scene)
        if self._viewed is None or self._viewed[0] != source:
            self._viewed = source, View.of(camera, size_px)
        return self._viewed[1]

    def _hold_in_depth(self, camera: Camera, scene: Scene) -> tuple[float, float] | None:
        """Parallel rays need a nearest and a farthest depth. The closer in, the more that takes."""
        if not camera.orthographic:
            return None
        camera.hold_in_depth(self._depth_box.of(scene, math.frexp(scene.camera.distance)[1]))
        return camera.clip_range()

    def _prepare_guides(self, scene: Scene, instances_changed: bool) -> None:
        if self._guides is None:
            from manymesh.render.guides.layout import GuideLayout

            self._guides = GuideLayout(self._needed_painter().measure_text)
        self._guides.note_frame(scene, instances_changed)

    def _needed_painter(self) -> "Painter":
        if self._painter is None:
            from manymesh.render.overlay.painter import Painter  # Most scenes have no overlay.

            self._painter = Painter(self.device, self._pool)
        return self._painter

    def _lay_out_overlay(self, frame: Frame) -> None:
        painter = self._needed_painter()
        guides, frame.grid = self._guides.lay_out(frame) if self._guides else ([], None)
        painter.lay_out(frame, guides)
        self._overlay_follows_view = any(e and e.follows_view for e in (painter, self._guides))
        while len(self._pictures) <= len(painter.insets):
            self._pictures.append(Picture(self.device, self._pool, is_inset=True))
        while len(self._pictures) > len(painter.insets) + 1:
            self._pictures.pop().release()

    def _advance_textures(self, frame: Frame) -> None:
        textures, sets, view = self._textures, self._sets, frame.view
        if textures.large:
            rows, places, units_per_uv = textures.retained_uses(
                sets.textured_version, sets.textured_parts
            )
            nearness = sets.overview.nearness(view, rows)
            if frame.queued:
                calls, more_places, more_units = textures.uses(frame.queued.textured_parts())
                nearness = np.append(nearness, frame.queued.nearness(view, calls))
                places, units_per_uv = (
                    np.append(places, more_places),
                    np.append(units_per_uv, more_units),
                )
            textures.choose_sizes(places, units_per_uv * nearness)
        if textures.advance():
            self.forget_draws()
        frame.stats.images_pending = len(self.registry.loading)
        frame.stats.texture_bytes = textures.nbytes
        # A first picture waits for its textures, which spares a flash of white and a slow frame.
        frame.rehearsal = bool(self.registry.loading) and (self.last is None or self.last.rehearsal)

    def _conclude(self, frame: Frame) -> None:
        stats, main = frame.stats, self.main.viewpoints[0]
        stats.instances_drawn = main.instances
        stats.triangles = main.opaque.totals.triangles + main.translucent.totals.triangles
        stats.draw_calls, stats.draws_without_instancing = (
            self.table.draw_calls,
            self.table.copies,
        )
        self.time_read, self.last = None, frame
        frame.time = frame.contents.time
        self.is_at_rest = not (
            self._sets.changed
            or stats.images_pending
            or (self._painter and not self._painter.is_idle)
        )
        self.can_replay = not (stats.exempt_bytes or self.main.is_volatile)
        self._sets.changed.clear()
        for picture in self._pictures:
            for viewpoint in picture.viewpoints:
                if viewpoint.reads_time:
                    self.time_read = frame.contents.time
                if viewpoint.is_volatile or (viewpoint.changed and viewpoint.style.depth_only):
                    self.can_replay = False
        self.can_tick = self.can_replay and len(self.main.viewpoints) == 1
