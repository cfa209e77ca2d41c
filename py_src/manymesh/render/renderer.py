"""The renderer: follows a scene, and runs the stages of a frame in order."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any, overload

from manymesh.formats.convert import as_model
from manymesh.gl import constants as C
from manymesh.gl.protocol import GL
from manymesh.gl.state import CachedGL
from manymesh.model.problems import Problem
from manymesh.render import schedule
from manymesh.render.assets.registry import Lease, ModelHandle
from manymesh.render.due import EVERYTHING, IMAGES, POSES, REST, ROWS, STRUCTURE, TABLE, TIME
from manymesh.render.follower import SceneFollower
from manymesh.render.frame import Allowance, Frame, Options, Output, Step, Work
from manymesh.render.sets.collection import RenderSets
from manymesh.render.stages import Stages
from manymesh.render.stats import FrameStats
from manymesh.scene.contents import Contents
from manymesh.scene.scene import Hit, Scene, contents_of
from manymesh.scene.sets.instances import InstanceSet

if TYPE_CHECKING:
    from manymesh.render.inspect.explain import Explanation, InstanceReport


class Renderer:
    """Draws scenes on a GL context. Every argument but `gl` may be changed between frames.

    `size` is in device pixels, and `upload_budget` in bytes per frame. With `shared`, the context
    is someone else's: the frame goes into their framebuffer and viewport, uncleared, and their
    GL state is put back afterwards. `draw_budget` is the most triangles and points in a frame: a
    picture that has more is drafted while it changes, and finished over the frames that follow.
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
        draw_budget: int | None = None,
    ) -> None:
        self.draw_budget = draw_budget
        self.allowance: Allowance | None = None  # What a page chooses, if there is no draw budget.
        self.size, self.upload_budget = size, upload_budget
        self.instancing, self.culling, self.shared = instancing, culling, shared
        self.pixel_ratio = 1.0
        self.view_mode: str | None = None
        self.intake_s = math.inf  # For the page: how long a frame may spend on large new sets.
        self._given: tuple[Any, ...] = ()
        self._read_options()
        self._gl = gl if isinstance(gl, CachedGL) else CachedGL(gl)
        self._sets = RenderSets()
        self._follower: SceneFollower | None = None
        self._stages: Stages | None = None
        self._lease = Lease()
        self._frame: Frame | None = None
        self._count = 0  # Of frames.
        self._has_waited = False  # In the last frame, which drew nothing.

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

    def refine(self) -> FrameStats:
        """Draws the last frame again, a step nearer to `finished`, with its queued draws and
        overlay. The scene's later changes wait for the next `render`."""
        if (frame := self._frame) is None:
            raise ValueError("there is nothing to refine until a frame has been rendered")
        frame.is_refining = True
        try:
            return self.render(frame.scene)
        finally:
            frame.is_refining = False

    def _render(self, scene: Scene, contents: Contents, output: Output) -> FrameStats:
        due, stages, follower, frame = (
            self._due(contents, output),
            self._stages,
            self._follower,
            self._frame,
        )
        if due == EVERYTHING or not (stages and follower and frame):
            stages, follower, frame = self._start(scene, contents, output)
        self._has_waited = frame.is_refining and due != EVERYTHING and self._awaits_levels(frame)
        if self._has_waited:  # Drawing the same again could take far longer than they do.
            frame.due = 0
            frame.unfinished |= stages.levels(frame)
            progress = frame.awaited.get("levels", frame.stats.progress)
            frame.stats = replace(frame.stats, progress=progress, uploaded_bytes=0, exempt_bytes=0)
            return frame.stats
        self._count, stages.device.allocated_bytes = self._count + 1, 0
        frame.number, frame.stats, later = self._count, (stats := FrameStats()), 0
        if frame.is_refining and due != EVERYTHING:
            held = 0 if frame.awaited else ROWS | POSES  # An upload budget is one frame's.
            due, later = frame.unfinished & ~held, follower.due | frame.unfinished & held
        else:
            frame.time = contents.time
        try:
            allowance = frame.allowance = self._budgeted or self.allowance
            frame.loose_limit, frame.packing_s = allowance.whole if allowance else 0, 0.0
            if due:
                frame.due = due | REST if stages.resting else due
                frame.unfinished, follower.due, self._sets.slice_s = 0, later, self.intake_s
                schedule.run(
                    stages, frame, schedule.PREPARING if stages.rationing else schedule.SCHEDULE
                )
            if stages.rationing or (due and allowance and stages.is_over_budget(frame)):
                from manymesh.render.drafts.rationing import ration  # Most scenes are light.

                ration(stages, frame, bool(due))
                due = frame.due = TABLE
            self._gl.replay(stages.table.commands, stages.device.values.floats)
        except BaseException:
            stages.forget_draws()
            follower.due = EVERYTHING
            raise
        if due and frame.due & TABLE:
            stages.targets.trim()
        if self._count >= stages.registry.next_sweep_frame:
            stages.sweep(self._count)
        stats.draw_calls, stats.draws_without_instancing, *main = stages.totals
        stats.instances_drawn, stats.triangles = main
        stats.texture_bytes = stages.texture_bytes
        if frame.awaited or frame.gathering:
            stats.finished = False
            stats.progress = min((*frame.awaited.values(), *frame.gathering.values()))
        if stages.rationing:
            stages.rationing.report(stats, frame)
        return stats

    def _awaits_levels(self, frame: Frame) -> bool:
        """And for nothing else, while its own canvas still shows the last frame."""
        is_shown = not (self.shared or frame.unfinished & IMAGES)
        return is_shown and frame.awaited.keys() == {"levels"}

    @property
    def drafted(self) -> str:
        """What the picture leaves out, in a sentence, if it is a draft."""
        rationing = self._stages and self._stages.rationing
        return rationing.draft.summary() if rationing and rationing.shows_draft else ""

    @property
    def work(self) -> Work:
        """What the last frame drew."""
        stages, frame = self._stages, self._frame
        if not (stages and frame) or self._has_waited:
            return Work("nothing", 0, 0.0)
        device = stages.device
        if "sets" in frame.awaited:  # While sets arrive, a frame's time is that of its uploads.
            return Work("nothing", 0, 0.0, allocated_bytes=device.allocated_bytes)
        is_round = frame.is_still and frame.gathering  # It says nothing of a moving picture's cost.
        kind: Step = "instalment" if is_round else "whole"
        grain_px = 0.0
        if rationing := stages.rationing:
            kind, grain_px = rationing.step, rationing.draft.grain_px * (rationing.step == "draft")
        drawn = stages.table.primitives
        return Work(kind, drawn, frame.packing_s, grain_px, device.compiles, device.allocated_bytes)

    def needs_frame(self, scene: Scene) -> bool:
        """False while a frame would only repeat the last one, for a host that draws on demand."""
        self._read_options()
        return not self._frame or bool(self._due(contents_of(scene), self._frame.output))

    @property
    def follows_time(self) -> bool:
        """Whether the last frame's picture may change with the time alone."""
        return bool(self._stages and (self._stages.follows_time or self._sets.timed))

    def pick(self, x: float, y: float) -> Hit | None:
        """The nearest instance of the last frame at a point, in CSS pixels from the top left."""
        if self._frame and self._frame.is_covered(x, y):
            return None
        from manymesh.render.inspect.picking import pick

        stages, last, ratio = self._stages, self._frame, self.pixel_ratio
        if not (stages and last and stages.main.viewpoints):
            return None
        if self._gl.lost or stages.device.epoch != self._gl.epoch:
            return None
        if stages.rationing and stages.rationing.shows_hooks:
            stages.rationing.catch_up(last)
        with self._scope():
            return pick(last, stages.device, stages.main.viewpoints[0], x * ratio, y * ratio)

    def select(self, polygon: Any, mode: str = "replace") -> int:
        """Selects the instances whose positions lie in a polygon on the last frame, at any depth.

        Its corners are (x, y) in CSS pixels from the top left; with none it holds nothing. `mode`
        may also be "add" or "subtract". Returns how many instances are selected now.
        """
        from manymesh.render.inspect.selection import select

        return select(self._frame, polygon, mode)

    @overload
    def explain(self) -> "Explanation": ...
    @overload
    def explain(self, what: Hit | InstanceSet, id: int | None = None) -> "InstanceReport": ...
    def explain(self, what: Hit | InstanceSet | None = None, id: int | None = None) -> Any:
        """Each part's path and reason in the last frame; or, for a hit or a set and an id, one
        instance's, with its payload."""
        from manymesh.render.inspect import explain

        stages, drawn = self._stages, None
        if stages and self._frame and stages.main.viewpoints:
            if stages.rationing:
                stages.rationing.catch_up(self._frame)
            drawn = self._frame, stages.main.viewpoints[0]
        rationing = stages and stages.rationing
        drafted = rationing.draft.notes() if rationing and rationing.shows_draft else {}
        if what is None:
            return explain.parts(drawn, drafted)
        return explain.instance(drawn, drafted, what, id)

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
        budgeted = (s for s in self._sets.by_number.values() if s.device and not s.is_immediate)
        return max((each.first_record_bytes for each in budgeted), default=0)

    def handle(self, model: Any) -> ModelHandle:
        """Prepares a model now. The handle stands for it until the next `reload`."""
        source = as_model(model)
        handle = ModelHandle(self._lease, source.parts, source.name, source.problems)
        handle.rig = source.rig
        if not self._gl.lost:
            with self._scope():
                self._current().registry.borrow(handle, self._count)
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
        self._sets = RenderSets()
        self._stages = self._follower = self._frame = None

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
            self.pixel_ratio, self.view_mode, self.draw_budget,
        )  # fmt: skip
        if given != self._given:
            self._options, self._given = Options(*given).checked(), given
            budget = self.draw_budget
            self._budgeted = Allowance(budget, budget, budget) if budget else None
            self._own_output = Output(0, (0, 0, int(width_px), int(height_px)))

    def _due(self, contents: Contents, output: Output) -> int:
        stages, follower, frame, sets = self._stages, self._follower, self._frame, self._sets
        contents.poll()
        if not (
            (stages and follower and frame and frame.contents is contents)
            and (frame.options is self._options and frame.output == output)
            and stages.device.epoch == self._gl.raw.epoch
        ):
            return EVERYTHING
        due = follower.due | frame.unfinished
        if sets.leases and sets.note_ended_leases():
            due |= STRUCTURE
        if sets.tidying:
            due |= ROWS
        if contents.time != frame.time and (stages.follows_time or sets.timed):
            due |= TIME
        return due

    def _start(
        self, scene: Scene, contents: Contents, output: Output
    ) -> tuple[Stages, SceneFollower, Frame]:
        """For another scene, context, size or option."""
        stages, follower, sets, options = self._current(), self._follower, self._sets, self._options
        if follower is None or follower.contents is not contents:
            if follower:
                follower.stop()
                sets.drop_all(stages.registry)
                stages.forget_draws()
            follower = self._follower = SceneFollower(contents, sets)
        frame = self._frame
        if frame is None or frame.contents is not contents:
            shared = {
                "sets": sets,
                "uniforms": follower.uniforms,
                "placed": frame.placed if frame else (),
            }
            frame = Frame(scene=scene, contents=contents, options=options, output=output, **shared)  # type: ignore[arg-type]
        if frame.options.ways != options.ways:
            stages.forget_draws()
            sets.note_all()
        sets.note_ended_leases()
        self._frame, frame.options, frame.output = frame, options, output
        return stages, follower, frame

    def _current(self) -> Stages:
        if self._stages and self._stages.device.epoch != self._gl.epoch:
            self._stages.device.dispose()
            self._stages = self._frame = None
            self._sets.lose_gpu()
        if self._stages is None:
            self._stages = Stages(self._gl, self._sets)
        return self._stages
