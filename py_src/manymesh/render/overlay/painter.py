"""Draws the overlay's strata into the canvas, after the frame graph has run."""

from collections.abc import Sequence
from itertools import count
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.gl.commands import encode
from manymesh.gpu.buffer import Buffer
from manymesh.gpu.device import Device
from manymesh.gpu.geometry import VertexArray
from manymesh.gpu.layout import Attribute, Layout
from manymesh.gpu.pipeline import Pipeline
from manymesh.gpu.recording import Recording
from manymesh.gpu.target import Target
from manymesh.gpu.target_pool import TargetPool
from manymesh.gpu.target_spec import TargetSpec, Usage
from manymesh.gpu.texture import ImageTexture
from manymesh.gpu.uploader import Uploader
from manymesh.model.material import Texture
from manymesh.model.problems import Problem
from manymesh.render.declarations import constants_glsl
from manymesh.render.effects.context import Easel
from manymesh.render.effects.fullscreen import blur, blur_steps
from manymesh.render.frame import Frame
from manymesh.render.overlay.atlas import AtlasFullError, GlyphAtlas
from manymesh.render.overlay.quads import (
    QUAD_FLOATS,
    Bank,
    Canvas,
    Inset,
    QuadRun,
    build_quads,
    clip_box,
)
from manymesh.render.overlay.stamps import stamped_quads
from manymesh.render.overlay.typeset import FILLS, GLYPH, OPAQUE_IMAGE, SOLID, Typesetter
from manymesh.scene.overlay.elements import ERASER, Box, Stamped, Stratum, Texts, is_light

_NAMES = "quad_origin", "quad_axes", "quad_uv", "quad_color", "quad_clip"
QUAD_LAYOUT = Layout((tuple(Attribute(name, "vec4") for name in _NAMES),))
Quads = tuple[NDArray[np.float32], list[QuadRun]]
_NO_QUADS = np.zeros((0, QUAD_FLOATS), np.float32)
_IDLE_FRAMES = 120  # An image that blinks is not decoded again each time.
_FILLS = constants_glsl("int", SOLID=SOLID, OPAQUE_IMAGE=OPAQUE_IMAGE, GLYPH=GLYPH, FILLS=FILLS)


class _Blur(NamedTuple):
    """The content of a quad that shows what lies beneath it."""

    sigma_px: float


class Painter:
    """Its methods are the stages of a frame, in order. Each reuses its work while it holds."""

    def __init__(self, device: Device, pool: TargetPool) -> None:
        self.problems: list[Problem] = []
        self.insets: list[Inset] = []
        self.images_pending = 0
        self.is_idle = True  # It shows and holds nothing that the next frame has to take away.
        self.follows_view = False  # If not, what it last laid out holds for any camera.
        self._device, self._pool = device, pool
        self._typesetter = Typesetter(GlyphAtlas(device))
        self.measure_text = self._typesetter.width_px
        self._buffer = Buffer(device, 0)
        self._vertices = VertexArray(device, None, QUAD_LAYOUT, [self._buffer], moves=True)
        self._images: dict[Texture, tuple[ImageTexture, int]] = {}  # With the last frame of use.
        self._in_use: dict[Texture, None] = {}
        self._is_loaded = False
        self._laid_out_for: object = None
        self._layout_notes: list[str] = []
        self._unsent: NDArray[np.float32] | None = None
        self._runs: list[QuadRun] = []
        self._ready_runs: list[QuadRun] = []
        self._recorded_for: object = None
        self._recording = Recording()
        self._inset_targets: list[Target] = []

    def lay_out(self, frame: Frame, axes: list[Box | Texts], keys: Sequence[Stamped]) -> None:
        """The guides lie beneath the scene's own strata."""
        strata, ratio = frame.contents.overlay.strata, frame.options.pixel_ratio
        own = [each for stratum in strata for each in stratum.elements]
        has_labels = bool(own) and any(
            isinstance(each, Texts) and each.world is not None for each in own
        )
        effects = frame.contents.effects
        on_light = bool(own) and not effects.sky and is_light(effects.background)
        # Labels follow the camera, and hold arrays.
        source = None if has_labels else (axes, keys, strata, frame.output, ratio, on_light)
        if source is None or source != self._laid_out_for:
            self._laid_out_for = None
            canvas = Canvas(frame.output.size_px, ratio, frame.view, on_light)
            self._build(axes, keys, strata, canvas, can_blur=not frame.output.framebuffer)
            self._laid_out_for, self.follows_view = source, has_labels or bool(self.insets)

    def upload(self, frame: Frame) -> None:
        if self._unsent is not None and len(self._unsent):
            Uploader(self._device.gl).write_buffer(self._buffer, self._unsent)
            frame.stats.exempt_bytes += self._unsent.nbytes
        self._unsent = None
        if not self._is_loaded:
            self._load_images(frame.number)
        self.is_idle = self._is_loaded and not frame.contents.overlay.strata

    def _load_images(self, frame_number: int) -> None:
        """Until those in use have come, and the others have gone."""
        self.problems = [Problem("note", "overlay", note) for note in self._layout_notes]
        textures = dict.fromkeys(each for run in self._runs for each in _images_of(run.content))
        pending = {each for each in textures if not self._load(each, frame_number)}
        self._ready_runs = [
            run for run in self._runs if pending.isdisjoint(_images_of(run.content))
        ]
        for texture in self._in_use.keys() - textures.keys():  # It was until the last frame.
            self._images[texture] = self._images[texture][0], frame_number - 1
        self._in_use = textures
        for texture, (image, last_used) in list(self._images.items()):
            # Pixels need no decoding, and a scene may well make new ones in every frame.
            if frame_number - last_used > (_IDLE_FRAMES if texture.data else 1):
                image.release()
                del self._images[texture]
        self.images_pending = len(pending)
        self._is_loaded = not pending and len(self._images) == len(textures)

    def is_outdated(self, frame: Frame) -> bool:
        """Whether `record` would give other commands. Quads that only move need none."""
        return self._source(frame) != self._recorded_for

    def record(self, frame: Frame) -> tuple[Recording, list[Target]]:
        """Also gives the targets that each of `insets` must be drawn into first."""
        if (source := self._source(frame)) != self._recorded_for:
            self._recorded_for = None
            self._record(frame)
            self._recorded_for = source
        return self._recording, self._inset_targets

    def _source(self, frame: Frame) -> object:
        handles = [image.handle for image, _ in self._images.values()]
        return self._ready_runs, frame.output, handles, self._typesetter.atlas.generation

    def _build(
        self,
        axes: list[Box | Texts],
        keys: Sequence[Stamped],
        strata: Sequence[Stratum],
        canvas: Canvas,
        can_blur: bool,
    ) -> None:
        typesetter, atlas, notes = self._typesetter, self._typesetter.atlas, []
        for attempt in count():
            try:
                pieces = [build_quads(axes, canvas, typesetter)] if axes else []
                pieces += [stamped_quads(keys, canvas, typesetter)] if keys else []
                built = [build_quads(each.elements, canvas, typesetter) for each in strata]
                break
            except AtlasFullError:
                atlas.make_room(attempt)
        atlas.end_layout()
        if atlas.dropped and (pieces or built):
            notes.append(
                f"{atlas.dropped} glyphs are left out: they do not fit in an atlas of "
                f"{atlas.size_px} pixels; use fewer sizes, smaller text or shorter lines"
            )
        for stratum, piece in zip(strata, built, strict=True):
            if stratum.blur and not can_blur:
                notes.append("the blur is left out: the host's framebuffer may not be readable")
            elif stratum.blur:
                pieces.append(_blurred_quad(stratum, canvas))
            pieces.append(piece)
        self._unsent, runs = pieces[0] if len(pieces) == 1 else _joined(pieces)
        if runs != self._runs or notes != self._layout_notes:
            self._runs, self._layout_notes, self._is_loaded = runs, notes, False
            contents = dict.fromkeys(run.content for run in runs)
            self.insets = [each for each in contents if isinstance(each, Inset)]

    def _load(self, texture: Texture, frame_number: int) -> bool:
        known = self._images.get(texture)
        image = known[0] if known else ImageTexture(self._device, (texture,), is_array=False)
        self._images[texture] = image, frame_number
        image.measure()
        ready = image.advance()
        self.problems += image.problems
        return ready

    def _record(self, frame: Frame) -> None:
        output, runs = frame.output, self._ready_runs
        specs = [TargetSpec(size=inset.size_px) for inset in self.insets]
        if any(isinstance(run.content, _Blur) for run in runs):
            specs.append(TargetSpec("rgb8", Usage.COPY_TO | Usage.SAMPLE, size=output.size_px))
            specs.append(TargetSpec(scale=0.5, levels=12).sized(output.size_px))
        targets = self._pool.lease(self, specs, private=range(len(self.insets)))
        self._inset_targets, self._recording = targets[: len(self.insets)], Recording()
        easel = Easel(self._device, self._pool, self._recording)
        for content, first, length in runs:
            if isinstance(content, _Blur):
                beneath, chain = targets[-2:]
                easel.recording.bind_framebuffer(output.framebuffer)
                beneath.copy_from_framebuffer(easel.recording, *output.viewport[:2])
                blur(easel, beneath.view(), chain, *blur_steps(content.sigma_px))
                content = chain
            elif isinstance(content, Inset):
                content = targets[self.insets.index(content)]
            self._draw(frame, content, first, length)

    def _draw(self, frame: Frame, content: Any, first: int, length: int) -> None:
        recording, device = self._recording, self._device
        defines = ("LINEAR_TEXELS",) * isinstance(content, Texture)
        # Few sizes of bank make few programs.
        bank = content.images if isinstance(content, Bank) else ()
        snippets = {"fills": _FILLS, "bank": _bank_glsl((1 << len(bank).bit_length()) - 1)}
        program = device.program("overlay.vert", "overlay.frag", defines, (QUAD_LAYOUT,), snippets)
        recording.draw_into(*frame.output)
        blend: Literal["erase", "over"] = "erase" if content is ERASER else "over"
        recording.set_pipeline(Pipeline(program, QUAD_LAYOUT, blend, depth_test=False, cull=False))
        recording.set((program, "canvas_px"), program.uniform("canvas_px", frame.output.size_px))
        if isinstance(content, Target):
            content.view(0, 1).bind(recording, 0)
        elif not isinstance(content, Texture):
            recording.bind_texture(0, self._typesetter.atlas.handle())
        for unit, image in enumerate(_images_of(content), start=bool(bank)):
            recording.bind_texture(
                unit, self._images[image][0].handle, device.sampler("linear", "clamp", "clamp")
            )
        for unit in range(1, 1 << len(bank).bit_length()):
            # A spare sampler must not be left on a unit that holds another kind of texture.
            used = unit if unit <= len(bank) else 0
            recording.set((program, unit), program.uniform(f"image{unit}", (used,)))
        recording.set(C.VERTEX_ARRAY_BINDING, encode.bindVertexArray(self._vertices.handle))
        recording.set(self._vertices, self._vertices.pointers_code(first))
        recording.draw_arrays(self._vertices.handle, 4, length, C.TRIANGLE_STRIP)


def _joined(pieces: list[Quads]) -> Quads:
    """A run joins the one before it, if one draw can cover both."""
    runs, first = list[QuadRun](), 0
    for quads, own_runs in pieces:
        for content, start, length in own_runs:
            if runs and runs[-1].content is content:
                runs[-1] = runs[-1]._replace(length=runs[-1].length + length)
            else:
                runs.append(QuadRun(content, first + start, length))
        first += len(quads)
    return np.concatenate([_NO_QUADS, *(quads for quads, _ in pieces)]), runs


def _images_of(content: Any) -> tuple[Texture, ...]:
    return (
        content.images if isinstance(content, Bank) else (content,) * isinstance(content, Texture)
    )


def _bank_glsl(images: int) -> tuple[str, str]:
    """A sampler cannot be chosen by a variable, so there is a branch for each."""
    places = range(1, images + 1)
    samplers = "".join(f"uniform sampler2D image{n};\n" for n in places)
    branches = "".join(
        f"if (place == {n}) return textureGrad(image{n}, uv, dx, dy);\n" for n in places
    )
    head = "vec4 bank_texel(int place, vec2 uv, vec2 dx, vec2 dy)"
    function = f"{head} {{\n{branches}return vec4(0.0);\n}}\n"
    return "the overlay's bank", f"#define BANK\n{samplers}{function}" if images else ""


def _blurred_quad(stratum: Stratum, canvas: Canvas) -> Quads:
    x0, y0, x1, y1 = clip = clip_box(stratum.blur_scissors, canvas)
    if not (x0 < x1 and y0 < y1):
        return _NO_QUADS, []
    width, height = canvas.size_px
    shape = x0, y0, OPAQUE_IMAGE, 0, x1 - x0, 0, 0, y1 - y0
    uv = x0 / width, 1 - y0 / height, x1 / width, 1 - y1 / height
    quad = np.array([[*shape, *uv, 1, 1, 1, 1, *clip]], np.float32)
    return quad, [QuadRun(_Blur(stratum.blur * canvas.pixel_ratio), 0, 1)]
