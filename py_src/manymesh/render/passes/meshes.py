"""The passes that draw meshes in colour."""

from manymesh.gl import constants as C
from manymesh.gl.commands import encode
from manymesh.render.declarations import ATMOSPHERE, SHADOW, SHADOW_UNIT
from manymesh.render.passes.context import Attachments, PassContext
from manymesh.render.passes.graph import Handle
from manymesh.render.viewpoint import Viewpoint

_CLEAR = (0.0, 0.0, 0.0, 0.0)


def draw_opaque(context: PassContext, into: Attachments, shadow_map: Handle | None) -> None:
    recording, inputs = context.easel.recording, context.inputs
    viewpoint = inputs.meshes[inputs.settings.mesh_defines]
    _begin(context, viewpoint, into, shadow_map)
    background = None
    if not inputs.settings.request.shared:
        red, green, blue, alpha = inputs.effects.background
        background = red * alpha, green * alpha, blue * alpha, alpha
    elif inputs.settings.offscreen:
        background = _CLEAR  # The host's picture shows through.
    if background:
        recording.clear(None if into.glow else background)
        if into.glow:
            recording.add(encode.clearBufferfv(C.COLOR, 0, background))
            recording.add(encode.clearBufferfv(C.COLOR, 1, _CLEAR))
    if not inputs.rehearsal:
        recording.include(viewpoint.opaque)
        if background and background[3] < 1:
            _make_solid(context, into)


def draw_translucent(
    context: PassContext, into: Attachments, shadow_map: Handle | None, defines: frozenset[str]
) -> None:
    recording, viewpoint = context.easel.recording, context.inputs.meshes[defines]
    if not context.inputs.rehearsal:
        recording.needed = lambda: viewpoint.translucent.code
        _begin(context, viewpoint, into, shadow_map)
        recording.include(viewpoint.translucent)


def _make_solid(context: PassContext, into: Attachments) -> None:
    """The samples that the edge of a point or a line covers got that share as their alpha."""
    from manymesh.render.passes.fullscreen import draw_triangle, fullscreen_pipeline

    state = {"depth_test": True, "depth_write": False, "depth_passes": C.GREATER, "blend": "alpha"}
    defines = ("GLOW",) * bool(into.glow)
    pipeline = fullscreen_pipeline(context.easel, "solid.frag", defines, **state)
    draw_triangle(context.easel, context.destination(*into), pipeline, {})


def _begin(
    context: PassContext, viewpoint: Viewpoint, into: Attachments, shadow_map: Handle | None
) -> None:
    """Binds everything that the mesh shader's effects read."""
    recording, inputs = context.easel.recording, context.inputs
    recording.draw_into(*context.destination(*into))
    viewpoint.block.bind(recording)
    if shadow_map:
        context.view(shadow_map).bind(recording, SHADOW_UNIT, compare=True)
        inputs.blocks[SHADOW.name].bind(recording)
    if inputs.settings.request.fog:
        inputs.blocks[ATMOSPHERE.name].bind(recording)
