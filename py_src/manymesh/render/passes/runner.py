"""Runs the frame graph, then the overlay."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from manymesh.gl import constants as C
from manymesh.model.problems import Problem
from manymesh.render.passes.declare import declare_frame
from manymesh.render.passes.graph import CompiledGraph, GraphError
from manymesh.render.passes.run import Output, PassRun, Shared
from manymesh.render.passes.settings import Request, Settings, settle

if TYPE_CHECKING:
    from manymesh.gpu.device import Device
    from manymesh.gpu.target import Target
    from manymesh.render.frame import FrameContext
    from manymesh.render.overlay.painter import Painter
    from manymesh.scene.camera import Camera

_LARGE_VIEW_PX = 900  # Above this height, shadow maps double.


class Frame:
    def __init__(self, device: Device) -> None:
        self.images_pending = 0
        self._device = device
        self._shared = Shared(device)
        self._painter: Painter | None = None
        # The main view's graph under False, and that of picture-in-picture views under True.
        self._plans: dict[bool, tuple[tuple[Any, ...], Settings, CompiledGraph]] = {}
        self._compiles = 0
        self._size_px = (0, 0)

    @property
    def problems(self) -> list[Problem]:
        """Why an effect is less than was asked for."""
        notes = self._plans[False][1].notes if False in self._plans else ()
        overlay = self._painter.problems if self._painter else []
        return [*(Problem("note", "effects", note) for note in notes), *overlay]

    def draw(self, context: FrameContext) -> None:
        scene = context.scene
        self._size_px = context.viewport[2:]
        try:
            output = Output(scene.camera, context.view, context.framebuffer, context.viewport)
            self._run(context, output, is_inset=False)
            strata = scene._overlay.strata
            if strata and not self._painter:
                from manymesh.render.overlay.painter import Painter

                self._painter = Painter(self._shared, self._draw_inset)
            if self._painter:
                self.images_pending = self._painter.paint(context, strata)
        finally:
            if self._shared.has_pool:
                self._shared.pool.trim()
                # Whoever reads the picture back expects to find it bound.
                self._device.gl.bindFramebuffer(C.FRAMEBUFFER, context.framebuffer)

    def describe(self) -> dict[str, Any]:
        """The last frame's graph as plain data."""
        graph: dict[str, Any] = {"passes": [], "resources": []}
        if False in self._plans:
            graph = self._plans[False][2].describe(self._size_px)
        notes = [problem.message for problem in self.problems]
        return {**graph, "notes": notes, "compiles": self._compiles}

    def _draw_inset(self, context: FrameContext, camera: Camera, into: Target) -> None:
        from manymesh.render.view import View

        framebuffer = self._shared.pool.framebuffer([into.view()])
        output = Output(camera, View.of(camera, into.size), framebuffer, (0, 0, *into.size))
        self._run(context, output, is_inset=True)

    def _run(self, context: FrameContext, output: Output, is_inset: bool) -> None:
        scene, size_px = context.scene, output.viewport[2:]
        shape = (  # A Request, as a bare tuple since it is built in every frame.
            bool(scene.shadows),
            bool(scene.bloom),
            scene.msaa,
            bool(scene.sky),
            scene.fog is not None,
            () if is_inset else tuple(scene.passes),
            context.shared and not is_inset,
            512 if is_inset else 2048 if scene.shadows and size_px[1] > _LARGE_VIEW_PX else 1024,
            is_inset,
        )
        plan = self._plans.get(is_inset)
        if plan is None or plan[0] != shape:
            settings = settle(Request(*shape), self._device)
            plan = self._plans[is_inset] = shape, settings, _compiled(settings)
            self._compiles += 1
        _, settings, graph = plan
        if not graph.storage:
            _execute(graph, PassRun(context, self._shared, settings, output, {}))
            return
        with self._shared.pool.lease([spec.sized(size_px) for spec in graph.storage]) as storage:
            targets = {
                resource: storage[life.storage]
                for resource, life in graph.lifetimes.items()
                if life.storage is not None
            }
            _execute(graph, PassRun(context, self._shared, settings, output, targets))


def _compiled(settings: Settings) -> CompiledGraph:
    graph = declare_frame(settings)
    for step in graph.order:
        if step.run is None:
            raise GraphError(f"pass {step.name!r} has no commands; add a function with @execute")
    return graph


def _execute(graph: CompiledGraph, run: PassRun) -> None:
    for step in graph.order:
        assert step.run
        run._step = step
        step.run(run)
