"""The renderer: owns a context's resources, and runs the stages of a frame in order."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, overload

from manymesh.formats.convert import as_model
from manymesh.gl import constants as C
from manymesh.gl.protocol import GL
from manymesh.gl.state import CachedGL
from manymesh.gpu.device import Device
from manymesh.gpu.encoder import CommandEncoder, Viewport
from manymesh.model.model import Model
from manymesh.model.problems import Problem
from manymesh.render.assets import texture_levels as texture_lod
from manymesh.render.assets.registry import Lease, ModelHandle, Registry
from manymesh.render.draw.queued import QueuedFrame
from manymesh.render.draw.stream import Stream
from manymesh.render.frame import FrameContext, ViewResources
from manymesh.render.passes.runner import Frame
from manymesh.render.retained.buffers import SetBuffers
from manymesh.render.retained.planner import Planner
from manymesh.render.retained.resident import Resident
from manymesh.render.stats import FrameStats
from manymesh.render.upload.budget import commit_within_budget
from manymesh.render.view import View
from manymesh.scene.instances import InstanceSet
from manymesh.scene.reasons import Reason
from manymesh.scene.scene import Hit, Queued, Scene, Skipped

if TYPE_CHECKING:
    from manymesh.render.inspect.explain import Explanation, InstanceReport

_VIEW_MODES = (None, "path", "batch", "uploads")
_KEEP_UNUSED_FRAMES = 120  # A queued model that rests this long leaves the GPU.


class _Resources:
    """Everything that dies with a context, and is rebuilt from CPU data."""

    def __init__(self, gl: CachedGL) -> None:
        self.device = Device(gl)
        self.registry = Registry(self.device)
        self.passes = Frame(self.device)
        self.queued_stream = Stream(self.device)
        self.views: list[ViewResources] = []


def _is_stale(model: Model) -> bool:
    return isinstance(model, ModelHandle) and not model.valid


class Renderer:
    """Draws scenes on a GL context. Every argument but `gl` may be changed between frames.

    `size` is in device pixels, and `upload_budget` in bytes per frame. With `shared`, the context
    is someone else's: the frame goes into their framebuffer and viewport, uncleared, and their
    GL state is put back afterwards.
    """

    def __init__(
        self,
        gl: GL | CachedGL,
        size: tuple[int, int] = (640, 360),
        upload_budget: int | None = None,
        *,
        instancing: bool = True,
        culling: bool = True,
        shared: bool = False,
    ) -> None:
        self.size, self.upload_budget = size, upload_budget
        self.instancing, self.culling, self.shared = instancing, culling, shared
        self.pixel_ratio = 1.0
        self.view_mode: str | None = None
        self._check_settings()
        self._gl = gl if isinstance(gl, CachedGL) else CachedGL(gl)
        self._resources: _Resources | None = None
        self._planners: dict[InstanceSet, Planner] = {}
        self._lease = Lease()
        self._frame = 0
        self._view: tuple[Any, View] | None = None
        self._last: FrameContext | None = None
        self._skipped: list[Skipped] = []

    def render(self, scene: Scene) -> FrameStats:
        """Draws one frame. It never advances time; `scene.step` does."""
        stats = FrameStats()
        try:
            self._check_settings()
            width, height = self.size
            if not self._gl.lost:
                with self._scope() as host:
                    framebuffer, viewport = host or (0, (0, 0, int(width), int(height)))
                    if viewport[2] and viewport[3]:  # A host's is empty when hidden, or lost.
                        self._render(scene, stats, framebuffer, viewport)
        except Exception:
            # Queries fail from the moment of a loss, a little before the browser announces it.
            if self._gl.getParameter(C.VIEWPORT) is not None:
                raise
        finally:
            scene._end_frame()
        scene.stats = stats
        return stats

    def pick(self, x: float, y: float) -> Hit | None:
        """The nearest instance of the last frame at a point, in CSS pixels from the top left."""
        from manymesh.render.inspect.picking import pick

        ratio = self.pixel_ratio
        return pick(self._last, x * ratio, y * ratio) if self._last else None

    @overload
    def explain(self) -> "Explanation": ...
    @overload
    def explain(self, what: Hit | InstanceSet, id: int | None = None) -> "InstanceReport": ...
    def explain(self, what: Hit | InstanceSet | None = None, id: int | None = None) -> Any:
        """Each part's path and reason in the last frame; or, for a hit or a set and an id, one
        instance's, with its payload."""
        from manymesh.render.inspect import explain

        if what is None:
            return explain.parts(self._last, self._skipped)
        return explain.instance(self._last, what, id)

    def frame_graph(self) -> dict[str, Any]:
        """The last frame's passes and targets, as plain data."""
        return self._current().passes.describe()

    @property
    def problems(self) -> list[Problem]:
        """What was worked around while preparing, such as a missing texture."""
        if self._resources is None:
            return []
        sources: list[Any] = [*self._resources.registry.textures.values(), self._resources.passes]
        return list(dict.fromkeys(problem for each in sources for problem in each.problems))

    def handle(self, model: Any) -> ModelHandle:
        """Prepares a model now. The handle stands for it until the next `reload`."""
        source = as_model(model)
        handle = ModelHandle(self._lease, source.parts, source.name, source.problems)
        if not self._gl.lost:
            with self._scope():
                self._current().registry.prepare(handle, self._frame)
        return handle

    def reload(self) -> None:
        """Drops every mesh, texture, shader and buffer, and invalidates every handle."""
        self._release("the renderer was reloaded; get a new handle from renderer.handle(model)")

    def dispose(self) -> None:
        """Frees every GL object."""
        self._release("the renderer was disposed")

    def _release(self, reason: str) -> None:
        self._lease.reason, self._lease = reason, Lease()
        with nullcontext() if self._gl.lost else self._scope():
            while self._planners:
                self._planners.popitem()[1].resident.release()
            if self._resources:
                self._resources.device.dispose()
        self._resources = self._last = None

    def _scope(self) -> Any:
        return self._protected() if self.shared else _OWN_CONTEXT

    @contextmanager
    def _protected(self) -> Iterator[tuple[int, Viewport]]:
        from manymesh.gl.protect import protected

        with protected(self._gl) as host:
            yield host.framebuffer, tuple(host.viewport)  # type: ignore[misc]

    def _check_settings(self) -> None:
        width, height = self.size
        if not (width >= 1 and height >= 1 and width == int(width) and height == int(height)):
            raise ValueError(f"size must be two positive whole numbers of pixels; got {self.size}")
        if self.upload_budget is not None and not self.upload_budget >= 1:
            raise ValueError(
                f"the upload budget of {self.upload_budget} bytes is below one record; "
                "None turns the budget off"
            )
        if self.view_mode not in _VIEW_MODES:
            raise ValueError(f"view_mode is {self.view_mode!r}; choose from {_VIEW_MODES}")

    def _current(self) -> _Resources:
        if self._resources and self._resources.device.epoch != self._gl.epoch:
            self._resources.device.dispose()
            self._resources = self._last = None
            for planner in self._planners.values():  # Their snapshots survive, and are resent.
                planner.resident.gpu, planner.resident.models = None, []
                planner.forget()
        if self._resources is None:
            self._resources = _Resources(self._gl)
        return self._resources

    def _render(
        self, scene: Scene, stats: FrameStats, framebuffer: int, viewport: Viewport
    ) -> None:
        self._frame += 1
        resources, encoder = self._current(), CommandEncoder(self._gl)
        self._skipped = scene._skipped
        view = self._main_view(scene, viewport[2:])
        planners, set_left = self._prepare_sets(scene, resources)
        self._commit(planners, resources.device, encoder, stats)
        queued = None
        if calls := self._live_calls(scene._queued):
            stream = resources.queued_stream
            queued = QueuedFrame(calls, resources.registry, stream, view, self._frame)
            queued.pack(self.culling, self.instancing, scene.shadows)
            stats.exempt_bytes += stream.upload(encoder)
        if set_left or self._frame % _KEEP_UNUSED_FRAMES == 0:
            self._sweep(resources, 1 if set_left else _KEEP_UNUSED_FRAMES)
        if resources.registry.textures:
            self._advance_textures(resources.registry, planners, queued, view, stats)
        # A first picture waits for its textures, which spares a flash of white and a slow frame.
        rehearsal = stats.images_pending > 0 and (self._last is None or self._last.rehearsal)
        self._last = FrameContext(
            *(scene, resources.device, encoder, view, planners, queued, resources.views),
            *(self, framebuffer, viewport, stats, self._frame),
        )
        self._last.rehearsal = rehearsal
        resources.passes.draw(self._last)
        stats.images_pending += resources.passes.images_pending
        stats.draw_calls = encoder.draw_calls
        stats.draws_without_instancing += encoder.draw_calls

    def _main_view(self, scene: Scene, size_px: tuple[int, int]) -> View:
        camera = scene.camera
        if not camera.placed and (bounds := scene.bounds()) is not None:
            camera.frame(bounds, size_px[0] / size_px[1])
        key = camera.state(), size_px
        if self._view is None or self._view[0] != key:
            self._view = key, View.of(camera, size_px)
        return self._view[1]

    def _prepare_sets(self, scene: Scene, resources: _Resources) -> tuple[list[Planner], bool]:
        """The planners of the sets to draw, and whether any set has left since the last frame."""
        planners, held = [], 0
        for instances in scene.sets:
            planner = self._planners.get(instances)
            if stale := [model for model, _ in instances._levels if _is_stale(model)]:
                self._skip_stale(instances.name, stale[0])
                continue
            if planner is None:
                planner = self._planners[instances] = Planner(Resident(instances, self.culling))
            held += 1
            resident = planner.resident
            if not resident.models:
                resident.models = [
                    resources.registry.prepare(model, self._frame, instances.model)
                    for model, _ in instances._levels
                ]
                resident.chunks.model_radius = max(model.radius for model in resident.models)
            if instances.shown:
                planners.append(planner)
        gone = self._planners.keys() - scene.sets if len(self._planners) > held else ()
        for instances in gone:
            self._planners.pop(instances).resident.release()
        return planners, bool(gone)

    def _commit(
        self, planners: list[Planner], device: Device, encoder: CommandEncoder, stats: FrameStats
    ) -> None:
        waiting = []
        for planner in planners:
            resident = planner.resident
            if self.instancing != (resident.gpu is not None):
                if resident.gpu:
                    resident.gpu.release()
                resident.gpu = SetBuffers(device, resident.snapshot) if self.instancing else None
                planner.forget()
            stats.exempt_bytes += resident.fit(encoder)
            if resident.pending.streams:
                waiting.append(resident)
        if waiting:
            commit_within_budget(waiting, self.upload_budget, encoder, stats, self._frame)
        marking = self.view_mode == "uploads"
        for planner in planners:
            if marking or planner.resident.tags.marked:
                planner.resident.mark_uploads(marking)

    def _live_calls(self, calls: list[Queued]) -> list[Queued]:
        for call in calls:
            if _is_stale(call.model):
                self._skip_stale(call.name, call.model)
        return [call for call in calls if not _is_stale(call.model)] if calls else calls

    def _skip_stale(self, name: str, handle: Any) -> None:
        self._skipped.append(Skipped(name, Reason.STALE_HANDLE, handle.reason))

    def _sweep(self, resources: _Resources, unused_frames: int) -> None:
        retained = {model for each in self._planners.values() for model in each.resident.models}
        if meshes := resources.registry.sweep(self._frame - unused_frames + 1, retained):
            for stream in resources.queued_stream, *(view.stream for view in resources.views):
                stream.forget(meshes)

    @staticmethod
    def _advance_textures(
        registry: Registry,
        planners: list[Planner],
        queued: QueuedFrame | None,
        view: View,
        stats: FrameStats,
    ) -> None:
        textures = registry.textures.values()
        for texture in textures:
            texture.measure()
        if any(map(texture_lod.is_large, textures)):
            texture_lod.choose_sizes([planner.resident for planner in planners], queued, view)
        for texture in textures:
            stats.images_pending += not texture.advance()
            stats.texture_bytes += texture.nbytes


_OWN_CONTEXT = nullcontext()
