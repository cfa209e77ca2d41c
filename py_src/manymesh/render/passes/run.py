"""What a pass can reach while it runs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from manymesh.gl import constants as C
from manymesh.gpu.buffer import Buffer
from manymesh.gpu.program import BLOCK_BINDINGS, TEXTURE_UNITS
from manymesh.render.passes.graph import GraphError, Handle, Pass, Resource

if TYPE_CHECKING:
    from manymesh.gpu.device import Device
    from manymesh.gpu.encoder import RenderPass, Viewport
    from manymesh.gpu.target import Target, TargetPool, TargetView
    from manymesh.render.frame import FrameContext
    from manymesh.render.passes.settings import Settings
    from manymesh.render.view import View
    from manymesh.scene.camera import Camera

_CLEAR = (0.0, 0.0, 0.0, 0.0)


class Shared:
    """What the effects keep between frames. Each piece is made when it is first needed."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.has_pool = False
        self.atmosphere_key: object = None

    @cached_property
    def pool(self) -> TargetPool:
        from manymesh.gpu.target import TargetPool

        self.has_pool = True
        return TargetPool(self.device)

    @cached_property
    def shadow_block(self) -> Buffer:
        return Buffer(self.device, 0, C.UNIFORM_BUFFER)

    @cached_property
    def atmosphere_block(self) -> Buffer:
        return Buffer(self.device, 0, C.UNIFORM_BUFFER)


class Output(NamedTuple):
    """A camera's picture, and the framebuffer that the graph imports as its screen."""

    camera: Camera
    view: View
    framebuffer: int
    viewport: Viewport


class PassRun:
    """Given to a pass's `execute` function. It reaches only the targets that the pass declared."""

    def __init__(
        self,
        context: FrameContext,
        shared: Shared,
        settings: Settings,
        output: Output,
        targets: dict[Resource, Target],
    ) -> None:
        self.scene = context.scene
        self._context = context
        self._shared = shared
        self._settings = settings
        self._output = output
        self._targets = targets
        self._draw_lists: dict[frozenset[str], Any] = {}
        self._step: Pass

    def view(self, handle: Handle, first_level: int = 0, levels: int | None = None) -> TargetView:
        """Some mip levels of a declared target; by default, all. Valid for this frame."""
        step = self._step
        declared = (each.resource for each in (*step.creates, *step.reads, *step.writes))
        if not isinstance(handle, Handle) or handle.resource not in declared:
            raise GraphError(
                f"pass {step.name!r} uses {handle!r} without declaring it; "
                "call its create(), read() or write() first"
            )
        if handle.resource not in self._targets:
            raise GraphError(f"pass {step.name!r} uses {handle!r}, which is optional and unread")
        return self._targets[handle.resource].view(first_level, levels)

    def fullscreen(
        self,
        glsl: str,
        /,
        into: Handle | TargetView,
        blend: Literal["over", "add"] | None = None,
        **inputs: Any,
    ) -> None:
        """Runs GLSL statements for each pixel of `into`. They read `uv` and set `vec4 color`.

        Each of `inputs` is declared by its name: a handle or a view as a sampler2D, and one to
        four numbers as a float or a vector.
        """
        from manymesh.render.passes.user import draw_statements

        draw_statements(self, glsl, into, blend, inputs)

    def _destination(self, targets: Sequence[Handle]) -> tuple[int, Viewport]:
        if targets[0].resource.spec is None:
            return self._output.framebuffer, self._output.viewport
        views = [self.view(handle) for handle in targets]
        return self._shared.pool.framebuffer(views), (0, 0, *views[0].size)

    def _draw_list(self, defines: frozenset[str]) -> Any:
        if defines not in self._draw_lists:
            self._draw_lists[defines] = self._context.queue(self._output.view, defines)
        return self._draw_lists[defines]

    def _begin_meshes(
        self, targets: Sequence[Handle], shadow_map: Handle | None, clear: bool
    ) -> RenderPass:
        """Opens a colour pass, with everything bound that the mesh shader's effects read."""
        request, gl = self._settings.request, self._context.device.gl
        framebuffer, viewport = self._destination(targets)
        if shadow_map:
            self.view(shadow_map).bind(TEXTURE_UNITS["shadow_map"], compare=True)
            block = self._shared.shadow_block
            gl.bindBufferBase(C.UNIFORM_BUFFER, BLOCK_BINDINGS["Shadow"], block.handle)
        if request.fog:
            from manymesh.render.passes.atmosphere import bind_atmosphere

            bind_atmosphere(self)
        background = None
        if clear and not request.shared:
            red, green, blue, alpha = self.scene.background
            background = red * alpha, green * alpha, blue * alpha, alpha
        elif clear and self._settings.offscreen:
            background = _CLEAR  # The host's picture shows through.
        has_glow = len(targets) == 3
        render_pass = self._context.encoder.begin_pass(
            self._step.name,
            framebuffer,
            viewport,
            None if has_glow else background,
            clear_depth=background is not None,
        )
        if has_glow and background:
            gl.clearBufferfv(C.COLOR, 0, background)
            gl.clearBufferfv(C.COLOR, 1, _CLEAR)
        return render_pass
