"""The stages of a frame, and everything that they keep on one life of a context.

`schedule.py` has their order, and what wakes each.
"""

import math
import sys
from time import monotonic
from typing import TYPE_CHECKING, Any

from manymesh.gl import constants as C
from manymesh.gl.state import CachedGL
from manymesh.gpu.device import Device
from manymesh.gpu.recording import FrameTable
from manymesh.gpu.target_pool import TargetPool
from manymesh.model.problems import Problem
from manymesh.render import due
from manymesh.render.aim import Aim
from manymesh.render.assets.registry import ModelHandle, Registry
from manymesh.render.assets.texture_levels import TextureLevels
from manymesh.render.declarations import DECLARATIONS
from manymesh.render.frame import Frame
from manymesh.render.picture import Picture
from manymesh.render.sets.budget import GpuMemoryError
from manymesh.render.sets.collection import RenderSets
from manymesh.render.viewpoint import Viewpoint
from manymesh.scene.contents import Skipped
from manymesh.scene.reasons import Reason
from manymesh.scene.sets import large

if TYPE_CHECKING:
    from manymesh.render.levels.maker import LevelMaker
    from manymesh.render.overlay.layer import OverlayLayer
    from manymesh.render.rest import Rest
    from manymesh.render.sets.queued import Pool

_SETS_CHANGED = due.ROWS | due.POSES | due.BOUNDS | due.DRAWS | due.TABLE
# Of a frame, for making levels of detail. Only a page has to stay alive meanwhile.
_LEVELS_S = 0.1 if sys.platform == "emscripten" else math.inf


class Stages:
    """It dies with the context, and is rebuilt from what the CPU holds."""

    def __init__(self, gl: CachedGL, sets: RenderSets) -> None:
        self.device = Device(gl, DECLARATIONS)
        self.registry, self.table = Registry(self.device), FrameTable()
        self.follows_time = False  # The picture may change with the time alone.
        self.totals = 0, 0, 0, 0  # The first of the frame's stats, which hold while its draws do.
        self.texture_bytes = 0
        self._sets, self.targets = sets, TargetPool(self.device)
        self.main = Picture(self.device, self.targets, is_inset=False)
        self.viewpoints: list[Viewpoint] = []  # Of every picture.
        self._aim, self._textures = Aim(), TextureLevels(self.registry)
        self._pool: Pool | None = None
        self.layer: OverlayLayer | None = None
        self.rationing: Any = None  # A Rationing, while frames exceed the draw budget.
        self.resting: Rest | None = None  # While something asks whether the picture is at rest.
        self._has_drawn, self._forgettings = False, 0
        self._maker: LevelMaker | None = None

    @property
    def pictures(self) -> list[Picture]:
        return [self.main, *(self.layer.insets if self.layer else ())]

    @property
    def problems(self) -> list[Problem]:
        textures = self.registry.textures.by_key.values()
        return [*(problem for each in textures for problem in each.problems), *self.reductions]

    @property
    def reductions(self) -> list[Problem]:
        """Why an effect is less than was asked for."""
        overlay = self.layer.painter.problems if self.layer else []
        return [*(Problem("note", "effects", note) for note in self.main.notes), *overlay]

    def sync(self, frame: Frame) -> int:
        """Follows the scene's sets and uniforms, and prepares the models that are new."""
        raised, options = 0, frame.options
        for key, table in list(frame.uniforms.items()):
            if self.registry.refresh_uniforms(table):
                raised |= self.forget_draws()
            for viewpoint in self.viewpoints:
                raised |= viewpoint.note_new_uniforms()
            del frame.uniforms[key]
        if self._sets.noted:
            self._sets.sync(frame.contents, self.registry, options.instancing, options.culling)
            raised |= _SETS_CHANGED | due.IMAGES
        return raised

    def queue(self, frame: Frame) -> int:
        """Puts this frame's `scene.draw` calls into sets."""
        calls, frame.skipped, options = [], [*frame.contents.skipped], frame.options
        for call in frame.contents.queued:
            if isinstance(call.model, ModelHandle) and call.model.reason is not None:
                frame.skipped.append(Skipped(call.name, Reason.STALE_HANDLE, call.model.reason))
            else:
                calls.append(call)
        if not (calls or frame.placed):
            return 0
        if self._pool is None:
            from manymesh.render.sets.queued import Pool  # Many scenes queue nothing.

            self._pool = Pool(self._sets, self.registry)
        frame.placed, have_changed = self._pool.fill(
            calls, frame.number, options.instancing, options.culling
        )
        return _SETS_CHANGED | due.IMAGES if have_changed else due.ROWS | due.POSES

    def aim(self, frame: Frame) -> int:
        """Finds the main camera's view."""
        contents, before = frame.contents, frame.view
        if self.layer is None and (contents.guides or contents.keys or contents.overlay.sheet):
            from manymesh.render.overlay.layer import OverlayLayer  # Most scenes have none.

            self.layer = OverlayLayer(self.device, self.targets, self._aim)
        layer = self.layer
        raised = layer.note_scene(frame) if layer and frame.due != due.CAMERA else 0
        frame.view = self._aim.main_view(frame, layer.guides if layer else None)
        if frame.view is before:
            return raised
        raised |= due.OVERLAY if layer and layer.follows_view else 0
        return raised | due.VIEW | (due.IMAGES if self._textures.large else 0)

    def animate(self, frame: Frame) -> int:
        """Tells the shaders the time, and poses the sets that the CPU moves."""
        sets, raised = self._sets, 0
        if frame.due & due.TIME:
            raised = self._tell_time(frame)
            sets.waiting |= sets.posed_by_time
        for render_set in sets.waiting:
            for overlay in render_set.overlays:
                overlay.play(frame.time)
        return raised | due.ROWS if sets.waiting else raised

    def upload(self, frame: Frame) -> int:
        """Commits the sets' edits, as far as the budget allows."""
        sets, options = self._sets, frame.options
        is_marking = options.view_mode == "uploads"
        raised = sets.upload(
            options.upload_budget, is_marking, frame.view, frame.stats, frame.number
        )
        if sets.waiting:
            frame.unfinished |= due.ROWS
        if sets.intake_progress is not None:
            frame.awaited["sets"] = sets.intake_progress
        elif "sets" in frame.awaited:
            del frame.awaited["sets"]
            self._check_gpu_memory()
        if len(self.viewpoints) > 1:  # Those of the effects follow the scene's bounds.
            raised |= due.VIEW
        return raised | due.IMAGES if self._textures.large else raised

    def deform(self, frame: Frame) -> int:
        """Brings the deformers' tables to the time, with what is left of the budget."""
        frame.awaited.pop("columns", None)
        if not self._sets.deformed:
            return 0
        budget_bytes, pending = frame.options.upload_budget, frame.stats.pending
        raised, has_more = self._sets.deform(frame.time, budget_bytes, frame.stats)
        if has_more:
            frame.unfinished |= due.POSES
            if not budget_bytes and frame.stats.pending > pending:  # Only the pace has held it up.
                frame.awaited["columns"] = 0.9
        return raised

    def textures(self, frame: Frame) -> int:
        """Loads the materials' images, each at the size that its nearest instance can show."""
        textures, sets, loading = self._textures, self._sets, self.registry.loading
        textures.measure()
        if textures.large:
            rows, places, units_per_uv = textures.uses(sets.textured_version, sets.textured_parts)
            sets.tighten(sets.textured)
            textures.choose_sizes(places, units_per_uv * sets.overview.nearness(frame.view, rows))
        raised = self.forget_draws() if textures.advance() else 0
        frame.stats.images_pending, self.texture_bytes = len(loading), textures.nbytes
        frame.unfinished |= due.IMAGES if loading else 0
        # A first picture waits for its textures, which spares a flash of white and a slow frame.
        rehearsal = bool(loading) and (frame.rehearsal or not self._has_drawn)
        raised |= due.TABLE if rehearsal != frame.rehearsal else 0
        frame.rehearsal = rehearsal
        return raised

    def levels(self, frame: Frame) -> int:
        """Goes on making the automatic levels of detail that heavy sets lack."""
        if self._maker is None:
            if not self._sets.to_simplify:
                return 0
            from manymesh.render.levels.maker import LevelMaker  # Most scenes are light.

            self._maker = LevelMaker()
        is_moving = frame.due & (due.VIEW | due.TIME)
        return self._maker.advance(frame, _LEVELS_S / 10 if is_moving else _LEVELS_S)

    def overlay(self, frame: Frame) -> int:
        """Lays out the guides and the 2D elements."""
        if frame.is_refining:
            frame.unfinished |= due.OVERLAY
            return 0
        return self.layer.lay_out(frame) if self.layer else 0

    def passes(self, frame: Frame) -> int:
        """Settles each picture's effects and frame graph."""
        if frame.planes != frame.contents.planes:
            from manymesh.render.cutting import modules_for

            frame.planes, frame.cuts = frame.contents.planes, modules_for(frame.contents.planes)
        self.main.is_private = self.rationing is not None
        self.main.aim(frame, frame.output.size_px)
        if self.layer:
            self.layer.aim_insets(frame, self.main.is_private)
        if not self.main.gathers:
            frame.gathering.clear()
        if not (self.main.gathers or self.rationing):
            self.resting, frame.is_still = None, False
        elif self.resting is None:
            from manymesh.render.rest import Rest

            self.resting = Rest()
        return due.VIEW | due.TABLE | due.REST

    def rest(self, frame: Frame) -> int:
        """Finds out whether anything that the picture shows has changed."""
        if self.resting is None:
            return 0
        is_volatile = self.main.is_volatile or any(each.is_volatile for each in self.viewpoints)
        time = frame.time if self.follows_time or is_volatile else None
        insets = [(c.state(), size) for c, size in self.layer.painter.insets] if self.layer else []
        drawn_with = self._forgettings, self.main.is_private, len(self.registry.loading)
        self.resting.look(frame, (time, insets, drawn_with))
        return 0 if frame.is_still else due.VIEW

    def views(self, frame: Frame) -> int:
        """Gives each viewpoint its view, and tells the shaders of it."""
        raised = due.TABLE if self.main.look(frame, frame.contents.camera, frame.view) else 0
        self.viewpoints = self.main.viewpoints
        if self.layer and self.layer.insets:
            self.viewpoints = self.viewpoints + self.layer.look_through_insets(frame)
        for viewpoint in self.viewpoints:
            raised |= viewpoint.look(frame)
        return raised

    def cull(self, frame: Frame) -> int:
        """Finds what each view sees, and at what level of detail."""
        sets, options = self._sets, frame.options
        if largest_px := max(sets.bound(options.culling), self.registry.largest_px):
            frame.reach_px = largest_px * options.pixel_ratio / 2 + 1
        raised, frame.new_planners = 0, []
        for viewpoint in self.viewpoints:
            raised |= viewpoint.cull(frame)
        sets.to_cull = {}
        return raised | due.DRAWS if sets.to_draw else raised

    def encode(self, frame: Frame) -> int:
        """Builds the commands of the draws that have changed."""
        sets, raised = self._sets, 0
        for render_set in sets.to_draw:
            frame.stats.exempt_bytes += render_set.prepare_draws(frame.options.view_mode)
        while frame.new_planners:
            frame.new_planners.pop().start_compiling()
        for viewpoint in self.viewpoints:
            raised |= viewpoint.encode(frame)
        sets.to_draw = {}
        return raised

    def sort(self, frame: Frame) -> int:
        """Packs the translucent instances from far to near, and those drawn one by one."""
        loose = sum([viewpoint.loose_instances for viewpoint in self.viewpoints])
        frame.is_too_loose = 0 < frame.loose_limit < loose
        if frame.is_too_loose:
            return 0
        start_s = monotonic()
        for viewpoint in self.viewpoints:
            viewpoint.sort(frame)
            frame.unfinished |= due.ORDER if viewpoint.is_volatile else 0
        frame.packing_s = monotonic() - start_s
        return due.TABLE

    def graph(self, frame: Frame) -> int:
        """Records the passes that have changed, and joins them into one table of commands."""
        self._tell_time(frame)  # A draw that reads it may be new.
        recordings = self.main.record(frame, frame.output)
        self.table.update(recordings + self.layer.record(frame) if self.layer else recordings)
        self.note_drawn(self.viewpoints)
        for viewpoint in self.viewpoints:
            # A shadow map is drawn only when it has changed, so the next table leaves it out.
            if self.main.is_volatile or (viewpoint.changed and viewpoint.is_kept):
                frame.unfinished |= due.TABLE
            viewpoint.changed = False
        main = self.main.viewpoints[0]
        triangles = main.opaque.totals.triangles + main.translucent.totals.triangles
        self.totals = self.table.draw_calls, self.table.copies, main.instances, triangles
        return 0

    def is_over_budget(self, frame: Frame) -> bool:
        allowed = frame.allowance
        return allowed is not None and (frame.is_too_loose or self.table.primitives > allowed.whole)

    def note_drawn(self, viewpoints: list[Viewpoint]) -> None:
        self.follows_time, self._has_drawn = False, True
        for each in viewpoints:
            self.follows_time |= each.opaque.totals.timed + each.translucent.totals.timed > 0

    def sweep(self, frame_number: int) -> None:
        """Frees the sets and the models that have gone out of use."""
        if self._pool:
            self._pool.sweep()
        if meshes := self.registry.sweep(frame_number):
            for viewpoint in (
                *self.viewpoints,
                *(self.rationing.draft.sketches if self.rationing else ()),
            ):
                viewpoint.stream.forget(meshes)
        self.texture_bytes = self._textures.count_bytes()

    def forget_draws(self) -> int:
        """For when what they refer to has been replaced. Returns what that makes due."""
        self.registry.forget_encoded()
        for picture in self.pictures:
            picture.forget_draws()
        if self.rationing:
            self.rationing.draft.forget_draws()
        self.viewpoints, self._forgettings = [], self._forgettings + 1
        return due.EFFECTS

    def _check_gpu_memory(self) -> None:
        """Only once large sets are in, since the question waits for the GPU."""
        replicas = [each.replica for each in self._sets.by_number.values()]
        size_bytes = sum(each.slots.capacity * each.record_bytes for each in replicas)
        if size_bytes > large.GPU_BYTES and self.device.gl.getError() == C.OUT_OF_MEMORY:
            raise GpuMemoryError(sum(each.store.count for each in replicas), size_bytes)

    def _tell_time(self, frame: Frame) -> int:
        values, raised = self.device.values, 0
        values.write(values.time_slot, frame.time)
        for viewpoint in self.viewpoints:
            raised |= viewpoint.tell_time(frame.time)
        return raised
