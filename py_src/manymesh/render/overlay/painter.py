"""Draws the overlay's strata into the canvas, after the frame graph has run."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.gpu.buffer import Buffer
from manymesh.gpu.geometry import VertexArray
from manymesh.gpu.layout import Attribute, Layout
from manymesh.gpu.pipeline import Pipeline
from manymesh.gpu.target import Target
from manymesh.gpu.target_spec import TargetSpec, Usage
from manymesh.gpu.texture import ImageTexture
from manymesh.model.material import Texture
from manymesh.model.problems import Problem
from manymesh.render.frame import FrameContext
from manymesh.render.overlay.atlas import AtlasFullError, GlyphAtlas
from manymesh.render.overlay.quads import Canvas, Inset, QuadRun, build_quads, clip_box
from manymesh.render.overlay.typeset import OPAQUE_IMAGE, Typesetter
from manymesh.render.passes.fullscreen import blur, blur_steps
from manymesh.render.passes.run import Shared
from manymesh.scene.camera import Camera
from manymesh.scene.overlay import Stratum, Texts

_NAMES = "quad_origin", "quad_axes", "quad_uv", "quad_color", "quad_clip"
QUAD_LAYOUT = Layout((tuple(Attribute(name, "vec4") for name in _NAMES),))
_IDLE_FRAMES = 120  # An image that blinks is not decoded again each time.

Quads = tuple[NDArray[np.float32], list[QuadRun]]


class Painter:
    def __init__(
        self, shared: Shared, draw_inset: Callable[[FrameContext, Camera, Target], None]
    ) -> None:
        device = self._device = shared.device
        self.problems: list[Problem] = []
        self._shared = shared
        self._draw_inset = draw_inset
        self._typesetter = Typesetter(GlyphAtlas(device))
        self._buffer = Buffer(device, 0)
        self._vertices = VertexArray(device, None, QUAD_LAYOUT, [self._buffer])
        self._frame = 0
        self._still: tuple[Any, list[Quads]] = None, []  # The last layout, and what it came from.
        self._images: dict[Texture, tuple[ImageTexture, int]] = {}  # With the last frame of use.

    def paint(self, context: FrameContext, strata: Sequence[Stratum]) -> int:
        """Returns the number of images that the browser is still decoding."""
        self._frame += 1
        self.problems = []
        for texture, (image, last_used) in list(self._images.items()):
            # Pixels need no decoding, and a scene may well make new ones in every frame.
            if self._frame - last_used > (_IDLE_FRAMES if texture.data else 1):
                image.release()
                del self._images[texture]
        if not strata:
            return 0
        view = context.view
        canvas = Canvas(
            context.viewport[2:], context.pixel_ratio, np.array(view.eye), view.clip_from_eye
        )
        laid_out = self._lay_out(strata, canvas)
        contents = dict.fromkeys(run.content for _, runs in laid_out for run in runs)
        pending = {each for each in contents if isinstance(each, Texture) and not self._load(each)}
        with ExitStack() as leases:
            insets = {}
            for inset in contents:
                if isinstance(inset, Inset):
                    spec = TargetSpec(size=inset.size_px)
                    (insets[inset],) = leases.enter_context(self._shared.pool.lease([spec]))
                    self._draw_inset(context, inset.camera, insets[inset])
            for stratum, (quads, runs) in zip(strata, laid_out, strict=True):
                if stratum.blur:
                    self._blur_beneath(context, stratum, canvas)
                ready = [
                    run._replace(content=insets.get(run.content, run.content))
                    for run in runs
                    if run.content not in pending
                ]
                self._draw(context, quads, ready)
        return len(pending)

    def _lay_out(self, strata: Sequence[Stratum], canvas: Canvas) -> list[Quads]:
        atlas = self._typesetter.atlas
        has_labels = any(
            isinstance(each, Texts) and each.world is not None
            for stratum in strata
            for each in stratum.elements
        )
        source = None if has_labels else (strata, canvas.size_px, canvas.pixel_ratio)
        if source is None or source != self._still[0]:
            self._still = None, []
            for attempt in count():
                try:
                    quads = [
                        build_quads(each.elements, canvas, self._typesetter) for each in strata
                    ]
                    break
                except AtlasFullError:
                    atlas.make_room(attempt)
            atlas.end_layout()
            self._still = source, quads
        if atlas.dropped:
            self._report(
                f"{atlas.dropped} glyphs are left out: they do not fit in an atlas of "
                f"{atlas.size_px} pixels; use fewer sizes, smaller text or shorter lines"
            )
        return self._still[1]

    def _load(self, texture: Texture) -> bool:
        known = self._images.get(texture)
        image = known[0] if known else ImageTexture(self._device, (texture,), is_array=False)
        self._images[texture] = image, self._frame
        image.measure()
        ready = image.advance()
        self.problems += image.problems
        return ready

    def _blur_beneath(self, context: FrameContext, stratum: Stratum, canvas: Canvas) -> None:
        if context.framebuffer:
            self._report("the blur is left out: the host's framebuffer may not be readable")
            return
        gl, (width, height) = self._device.gl, canvas.size_px
        levels, spread = blur_steps(stratum.blur * canvas.pixel_ratio)
        specs = [
            TargetSpec("rgb8", Usage.COPY_TO | Usage.SAMPLE, size=canvas.size_px),
            TargetSpec(scale=0.5, levels=12).sized(canvas.size_px),
        ]
        with self._shared.pool.lease(specs) as (beneath, chain):
            gl.bindFramebuffer(C.FRAMEBUFFER, context.framebuffer)
            beneath.copy_from_framebuffer(*context.viewport[:2])
            blur(context.encoder, self._shared, beneath.view(), chain, levels, spread)
            x0, y0, x1, y1 = clip = clip_box(stratum.blur_scissors, canvas)
            if x0 < x1 and y0 < y1:
                shape = x0, y0, OPAQUE_IMAGE, 0, x1 - x0, 0, 0, y1 - y0
                uv = x0 / width, 1 - y0 / height, x1 / width, 1 - y1 / height
                quad = np.array([[*shape, *uv, 1, 1, 1, 1, *clip]], np.float32)
                self._draw(context, quad, [QuadRun(chain, 0, 1)])

    def _draw(self, context: FrameContext, quads: NDArray[np.float32], runs: list[QuadRun]) -> None:
        # WebGL2 has no base instance, and a run's upload costs less than moving five pointers.
        for content, first, length in runs:
            context.encoder.write_buffer(self._buffer, quads[first : first + length])
            context.stats.exempt_bytes += length * quads.strides[0]
            defines = ("LINEAR_TEXELS",) * isinstance(content, Texture)
            program = self._device.program("overlay.vert", "overlay.frag", defines, (QUAD_LAYOUT,))
            pipeline = Pipeline(program, QUAD_LAYOUT, "over", depth_test=False, cull=False)
            with context.encoder.begin_pass(
                "overlay", context.framebuffer, context.viewport
            ) as render_pass:
                render_pass.set_pipeline(pipeline)
                program.set("canvas_px", context.viewport[2:])
                self._bind(content)
                render_pass.draw_arrays(self._vertices, 4, length, C.TRIANGLE_STRIP)

    def _bind(self, content: Any) -> None:
        gl = self._device.gl
        gl.activeTexture(C.TEXTURE0)
        if isinstance(content, Target):
            content.view(0, 1).bind(0)
        elif content is None:
            self._typesetter.atlas.bind()
            gl.bindSampler(0, 0)
        else:
            gl.bindTexture(C.TEXTURE_2D, self._images[content][0].handle)
            gl.bindSampler(0, self._device.sampler("linear", "clamp", "clamp"))

    def _report(self, message: str) -> None:
        self.problems.append(Problem("note", "overlay", message))
