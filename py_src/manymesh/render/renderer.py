"""The renderer: follows a scene, and runs the stages of a frame in order."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, overload

from manymesh.formats.convert import as_model
from manymesh.gl import constants as C
from manymesh.gl.protocol import GL
from manymesh.gl.state import CachedGL
from manymesh.gpu.uploader import Uploader
from manymesh.model.problems import Problem
from manymesh.render.assets.registry import Lease, ModelHandle
from manymesh.render.follower import SceneFollower
from manymesh.render.frame import Options, Output
from manymesh.render.retained.sets import RetainedSets
from manymesh.render.stages import Stages
from manymesh.render.stats import FrameStats
from manymesh.scene.contents import Contents
from manymesh.scene.scene import Hit, Scene, contents_of
from manymesh.scene.sets.instances import InstanceSet

if TYPE_CHECKING:
    from manymesh.render.inspect.explain import Explanation, InstanceReport


class _Work(Enum):
    """How much a frame has to do."""

    NONE = auto()  # The last frame's commands draw it.
    TIME = auto()  # So do they, once the shaders are told the time.
    VIEWS = auto()  # At most the camera or the time has moved.
    ALL = auto()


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
        self._given: tuple[Any, ...] = ()
        self._read_options()
        self._gl = gl if isinstance(gl, CachedGL) else CachedGL(gl)
        self._sets = RetainedSets(Uploader(self._gl))
        self._follower: SceneFollower | None = None
        self._stages: Stages | None = None
        self._lease = Lease()
        self._frame = 0

    def render(self, scene: Scene) -> FrameStats:
        """Draws one frame. It never advances time; `scene.step` does."""
        contents, stats = contents_of(scene), None
        try:
            self._read_options()
            if self._gl.raw.lost:
                pass
            elif not self.shared:
                stats = self._render(scene, contents, self._own_output)
            else:
                with self._protected() as host:
                    if all(host.size_px):  # It is empty when hidden, or lost.
                        stats = self._render(scene, contents, host)
        except Exception:
            # Queries fail from the moment of a loss, a little before the browser announces it.
            if self._gl.getParameter(C.VIEWPORT) is not None:
                raise
        finally:
            contents.end_frame()
        contents.stats = stats = stats or FrameStats()
        return stats

    def _render(self, scene: Scene, contents: Contents, output: Output) -> FrameStats:
        self._frame += 1
        work, stages = self._work_for(contents, output), self._stages
        if stages and (work is _Work.NONE or self._keeps_commands(work, stages)):
            stages.replay()
        else:
            stages, follower = self._current(), self._follow(contents)
            follower.has_news = follower.camera_moved = False
            try:
                if work is _Work.VIEWS:
                    frame = stages.look_again(self._frame)
                else:
                    frame = stages.extract(self._frame, scene, follower, self._options, output)
                    stages.upload(frame)
                stages.cull(frame)
                stages.queue(frame)
                stages.submit(frame)
            except BaseException:
                stages.forget_draws()
                raise
        if self._frame >= stages.registry.next_sweep_frame:
            stages.sweep(self._frame)
        assert stages.last
        return stages.last.stats.copy()

    def prepare_repeat(self, contents: Contents) -> bool:
        """For the page, whose shell can replay the last table of commands without being sent it.

        If that table will do, this does all else of a frame. If not, call `render`.
        """
        stages, gl = self._stages, self._gl
        if not (stages and stages.is_at_rest) or self.shared or gl.raw.lost:
            return False
        if stages.registry.next_sweep_frame < math.inf:
            return False
        self._read_options()
        work = self._work_for(contents, self._own_output)
        if work is not _Work.NONE and not self._keeps_commands(work, stages):
            return False
        if not gl.expect_repeat(stages.table.commands, stages.device.values.floats):
            return False
        self._frame += 1
        contents.end_frame()
        return True

    def _keeps_commands(self, work: _Work, stages: Stages) -> bool:
        """Sends the time or the view, if the last frame's commands then draw this one."""
        if work is _Work.TIME:
            stages.tick(self._frame)
            return True
        if work is _Work.VIEWS and self._follower and stages.glide(self._frame):
            self._follower.camera_moved = False
            return True
        return False

    def needs_frame(self, scene: Scene) -> bool:
        """False while a frame would only repeat the last one, for a host that draws on demand."""
        self._read_options()
        last = self._stages.last if self._stages else None
        return not last or self._work_for(contents_of(scene), last.output) is not _Work.NONE

    def pick(self, x: float, y: float) -> Hit | None:
        """The nearest instance of the last frame at a point, in CSS pixels from the top left."""
        from manymesh.render.inspect.picking import pick

        ratio, last = self.pixel_ratio, self._stages.last if self._stages else None
        with self._scope():  # It may read a cutout's texel back.
            return pick(last, x * ratio, y * ratio) if last else None

    @overload
    def explain(self) -> "Explanation": ...
    @overload
    def explain(self, what: Hit | InstanceSet, id: int | None = None) -> "InstanceReport": ...
    def explain(self, what: Hit | InstanceSet | None = None, id: int | None = None) -> Any:
        """Each part's path and reason in the last frame; or, for a hit or a set and an id, one
        instance's, with its payload."""
        from manymesh.render.inspect import explain

        stages, drawn = self._stages, None
        if stages and stages.last and stages.main.viewpoints:
            drawn = stages.last, stages.main.viewpoints[0]
        return explain.parts(drawn) if what is None else explain.instance(drawn, what, id)

    def frame_graph(self) -> dict[str, Any]:
        """The last frame's passes and targets, as plain data."""
        stages = self._current()
        notes = [problem.message for problem in stages.reductions]
        return {**stages.main.describe(), "notes": notes, "compiles": stages.main.compiles}

    @property
    def problems(self) -> list[Problem]:
        """What was worked around while preparing, such as a missing texture."""
        return list(dict.fromkeys(self._stages.problems)) if self._stages else []

    @property
    def least_upload_budget(self) -> int:
        """Bytes of the widest record among the last frame's sets, which a budget has to cover."""
        replicas = self._sets.by_number.values()
        budgeted = (each for each in replicas if each.gpu and not each.instances.immediate)
        return max((each.first_record_bytes for each in budgeted), default=0)

    def handle(self, model: Any) -> ModelHandle:
        """Prepares a model now. The handle stands for it until the next `reload`."""
        source = as_model(model)
        handle = ModelHandle(self._lease, source.parts, source.name, source.problems)
        if not self._gl.lost:
            with self._scope():
                self._current().registry.borrow(handle, self._frame)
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
            if self._stages:
                self._stages.device.dispose()
        if self._follower:
            self._follower.stop()
        self._sets = RetainedSets(Uploader(self._gl))
        self._stages = self._follower = None

    def _scope(self) -> AbstractContextManager[object]:
        return self._protected() if self.shared else nullcontext()

    @contextmanager
    def _protected(self) -> Iterator[Output]:
        from manymesh.gl.protect import protected

        with protected(self._gl) as host:
            yield Output(*host)

    def _read_options(self) -> None:
        width_px, height_px = self.size
        given = (
            width_px, height_px, self.upload_budget, self.instancing, self.culling, self.shared,
            self.pixel_ratio, self.view_mode,
        )  # fmt: skip
        if given != self._given:
            self._options, self._given = Options(*given).checked(), given
            self._own_output = Output(0, (0, 0, int(width_px), int(height_px)))

    def _work_for(self, contents: Contents, output: Output) -> _Work:
        stages, follower, sets = self._stages, self._follower, self._sets
        contents.poll()
        if sets.leases:
            sets.note_ended_leases()
        if not (
            (stages and stages.last and stages.is_at_rest)
            and (follower and follower.contents is contents and not follower.has_news)
            and not (sets.noted or sets.upkeep.is_busy)
            and not (sets.movers and sets.due_at(contents.time))
            and stages.last.options is self._options
            and stages.last.output == output
            and stages.device.epoch == self._gl.raw.epoch
        ):
            return _Work.ALL
        if follower.camera_moved:
            return _Work.VIEWS
        if stages.time_read not in (None, contents.time):
            return _Work.TIME if stages.can_tick else _Work.VIEWS
        return _Work.NONE if stages.can_replay else _Work.VIEWS

    def _follow(self, contents: Contents) -> SceneFollower:
        follower = self._follower
        if follower is None or follower.contents is not contents:
            if follower:
                follower.stop()
                self._sets.drop_all(self._current().registry)
                self._current().forget_draws()
            follower = self._follower = SceneFollower(contents, self._sets)
        return follower

    def _current(self) -> Stages:
        if self._stages and self._stages.device.epoch != self._gl.epoch:
            self._stages.device.dispose()
            self._stages = None
            self._sets.lose_gpu()
        if self._stages is None:
            self._stages = Stages(self._gl, self._sets)
        return self._stages
