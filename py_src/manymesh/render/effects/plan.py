"""A picture's frame graph while it is declared, on the targets that this device can give."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from manymesh.gl import constants as C
from manymesh.gl.state import CachedGL
from manymesh.gpu.target_spec import TargetFormat, TargetSpec, Usage
from manymesh.render.effects.context import PassContext
from manymesh.render.effects.graph import FrameGraph, Handle, Pass
from manymesh.render.frame import Output

DRAWN_THEN_COPIED = Usage.ATTACH | Usage.COPY_FROM
_CANVAS_SAMPLES = 4
_NO_FILTER: tuple[str, str, dict[str, Any]] = "present", "", {}


@dataclass
class Needs:
    """What a picture and its effects ask of the targets."""

    size_px: tuple[int, int] = field(compare=False)
    msaa: int
    passes: tuple[Callable[..., Any], ...]  # What the scene has given to `add_pass`.
    is_inset: bool
    shared: bool  # It is drawn into a host's picture.
    offscreen: bool  # In targets that a later pass can read.
    color_format: TargetFormat = "rgba8"
    gathers: bool = False  # An effect adds up frames at rest, while the last picture is held.
    glow: bool = False  # A second target takes the light that is emitted.
    notes: list[str] = field(default_factory=list)  # Why something is less than was asked for.


class Attachments(NamedTuple):
    """What the meshes are drawn into. The screen is a `color` that brings its own depth."""

    color: Handle
    glow: Handle | None = None
    depth: Handle | None = None


class Layer(NamedTuple):
    """A further 8-bit target, which only the opaque meshes draw into. Its alpha is kept for
    triangles; points, lines and spheres must write 1."""

    name: str
    background: tuple[float, float, float, float]


def _canvas_samples(needs: Needs, gl: CachedGL) -> int:
    """None are counted on in a host's picture."""
    if needs.shared:
        return 0
    gl.bindFramebuffer(C.FRAMEBUFFER, 0)
    return gl.getParameter(C.SAMPLES) or 0


class Plan:
    into: Attachments  # The picture so far.
    hold: tuple[Callable[[], bool], tuple[Pass, ...]] | None = None
    drawn_layers: dict[Layer, Handle]  # From the opaque pass on.

    def __init__(self, needs: Needs, gl: CachedGL) -> None:
        self.needs, self.notes, self.graph = needs, [*needs.notes], FrameGraph()
        self.samples = needs.msaa if needs.msaa > 1 else 0
        self.offscreen = needs.offscreen
        self.layers: list[Layer] = []
        self._filter = _NO_FILTER
        self._resolved: dict[Handle, Handle] = {}
        # With the last vertex, flat varyings cost a pass on Metal and Direct3D. A host has its own.
        if not (needs.shared or needs.is_inset) and gl.getExtension("WEBGL_provoking_vertex"):
            gl.provokingVertexWEBGL(C.FIRST_VERTEX_CONVENTION_WEBGL)
        if self.samples and (needs.offscreen or self.samples != _CANVAS_SAMPLES):
            self._limit_samples(gl)
        if not needs.offscreen and needs.msaa != _CANVAS_SAMPLES:
            if needs.shared:
                self.notes.append(
                    f"msaa={needs.msaa} is ignored: the host's framebuffer sets the samples"
                )
            else:
                self.offscreen = self.samples != _canvas_samples(needs, gl)
        self.multisampled = bool(self.samples) and (
            self.offscreen or _canvas_samples(needs, gl) > 0
        )

    def add_layer(self, layer: Layer) -> int:
        """Call it before the meshes. Returns the location of their shaders' output for it."""
        self.layers.append(layer)
        return self.needs.glow + len(self.layers)

    def draw_over(
        self, name: str, draw: Callable[[PassContext, Output], None], *reads: Handle
    ) -> None:
        """Adds a pass into the picture so far. Its shaders write a colour, and the glow second."""
        step, (color, glow, depth) = self.graph.add_pass(name), self.into
        self.into = into = Attachments(
            step.write(color), glow and step.write(glow), depth and step.write(depth)
        )
        for handle in reads:
            step.read(handle)
        step.execute(lambda context: draw(context, context.destination(*into)))

    def draw_over_color(
        self, name: str, draw: Callable[[PassContext, Output], None], *reads: Handle
    ) -> None:
        """Adds a pass into the picture's colour alone, which may therefore read its depth."""
        others, self.into = self.into, Attachments(self.into.color)
        self.draw_over(name, draw, *reads)
        self.into = others._replace(color=self.into.color)

    def hold_picture(self, is_held: Callable[[], bool], *but: Pass) -> None:
        """While `is_held()`, a frame runs only these passes, and shows the last picture again."""
        self.hold = is_held, but

    def readable(self, source: Handle | None) -> Handle:
        """One of `into`, in a target that shaders can read."""
        assert source and source.resource.spec, "this takes needs.offscreen"
        spec = source.resource.spec
        if (spec.samples or spec.usage == DRAWN_THEN_COPIED) and source not in self._resolved:
            name, usage = source.resource.name, Usage.COPY_TO | Usage.SAMPLE | Usage.ATTACH
            name += " again" * (f"resolve {name}" in self.graph.passes)
            step = self.graph.add_pass(f"resolve {name}")
            step.read(source, Usage.COPY_FROM)
            into = step.create(f"resolved {name}", TargetSpec(spec.format, usage))
            step.execute(lambda c: c.pool.resolve(c.recording, c.view(source), c.view(into)))
            self._resolved[source] = into
        return self._resolved.get(source, source)

    def add_filter(self, name: str, glsl: str, /, **inputs: Any) -> None:
        """Statements that change each pixel's sRGB `color`. The last filter draws the screen.

        An input is a handle, or a function that takes the scene's settings and gives numbers.
        """
        self.apply_filter()
        self._filter = name, glsl, inputs

    def apply_filter(self, screen: Handle | None = None) -> None:
        """Brings `into.color` up to date, for a pass that reads it, or else draws the `screen`."""
        if self._filter is _NO_FILTER and not screen:
            return
        # Also for a plain copy, since a blit into an anti-aliased canvas is an error.
        from manymesh.render.effects.fullscreen import draw_statements

        (name, glsl, inputs), self._filter = self._filter, _NO_FILTER
        glsl = f"color = texture(picture, uv); {glsl}"
        inputs, state = {"picture": self.readable(self.into.color), **inputs}, dict[str, Any]()
        if screen and self.needs.shared:  # It is merged into the host's, in front of it or behind.
            glsl += "\ngl_FragDepth = texture(depth, uv).r;"
            inputs["depth"] = self.readable(self.into.depth)
            state = {"depth_test": True, "blend": "premultiplied"}
        step = self.graph.add_pass(name)
        reads = {key: step.read(each) for key, each in inputs.items() if isinstance(each, Handle)}
        into = step.write(screen) if screen else step.create(f"after {name}")
        self.into = Attachments(into) if screen else self.into._replace(color=into)

        @step.execute
        def draw(context: PassContext) -> None:
            settings = context.frame.contents.effects
            values = {
                key: context.view(each, 0, 1) if key in reads else each(settings)
                for key, each in inputs.items()
            }
            draw_statements(context, glsl, context.destination(into), values, **state)

    def _limit_samples(self, gl: CachedGL) -> None:
        """Float targets need not take as many samples as others, or any."""
        color_format = self.needs.color_format
        formats = C.RGBA16F if color_format == "rgba16f" else C.RGBA8, C.DEPTH_COMPONENT24
        counts = (
            gl.getInternalformatParameter(C.RENDERBUFFER, each, C.SAMPLES) for each in formats
        )
        if self.samples > (most := min(max(each or (0,)) for each in counts)):
            self.notes.append(
                f"msaa is {most}, not {self.samples}: this device has no more samples for "
                f"{color_format}"
            )
            self.samples = most
