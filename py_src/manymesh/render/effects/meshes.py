"""The passes that every picture has, and the effects' places among them."""

from collections.abc import Collection
from functools import partial
from typing import Any

from manymesh.gl import constants as C
from manymesh.gl.commands import encode
from manymesh.gpu.target_spec import TargetSpec, Usage
from manymesh.render.effects.context import PassContext
from manymesh.render.effects.effect import Effect
from manymesh.render.effects.plan import Attachments, Plan
from manymesh.render.frame import Output
from manymesh.render.viewpoint import Viewpoint

_CLEAR = (0.0, 0.0, 0.0, 0.0)
_ALPHA_WHERE_DRAWN: dict[str, Any] = {
    "blend": "alpha",
    "depth_test": True,
    "depth_write": False,
    "depth_passes": C.GREATER,
}


def declare_passes(plan: Plan, effects: Collection[Effect]) -> None:
    graph, needs = plan.graph, plan.needs
    screen = graph.import_target("screen")
    for effect in effects:
        effect.before_meshes(plan)
    shading = [effect for effect in effects if effect.modules]
    reads = [handle for effect in shading for handle in effect.mesh_reads]

    opaque = graph.add_pass("opaque")
    if plan.offscreen:
        usage = Usage.ATTACH | (Usage.COPY_FROM if plan.samples else Usage.SAMPLE)
        spec = TargetSpec(needs.color_format, usage, samples=plan.samples)
        plan.into = Attachments(
            opaque.create("color", spec),
            opaque.create("glow", spec) if needs.glow else None,
            opaque.create("depth", spec._replace(format="depth24")),
        )
    else:
        plan.into = Attachments(opaque.write(screen))
    for handle in reads:
        opaque.read(handle)
    opaque.execute(partial(_draw_opaque, into=plan.into, effects=shading, shared=needs.shared))
    for effect in effects:
        effect.behind_glass(plan)

    # The host's picture is not in our targets, so glass must wait until they are merged.
    is_merged = plan.offscreen and needs.shared
    draw_glass = partial(_draw_translucent, effects=shading)
    if not is_merged:
        plan.draw_over("translucent", draw_glass, *reads)
    for effect in effects:
        effect.after_meshes(plan)
    if plan.offscreen:
        plan.apply_filter(screen)
    if is_merged:
        plan.draw_over("translucent", draw_glass, *reads)
        plan.notes.append(
            "translucent surfaces miss the passes that work on the whole picture: in a shared "
            "context they are drawn last, to blend with the host's picture"
        )


def _draw_opaque(
    context: PassContext, into: Attachments, effects: list[Effect], shared: bool
) -> None:
    recording, output = context.recording, context.destination(*into)
    recording.draw_into(*output)
    red, green, blue, alpha = _CLEAR if shared else context.frame.contents.effects.background
    background = red * alpha, green * alpha, blue * alpha, alpha
    is_ours = into.depth or not shared
    if into.glow:
        recording.clear()
        recording.add(encode.clearBufferfv(C.COLOR, 0, background))
        recording.add(encode.clearBufferfv(C.COLOR, 1, _CLEAR))
    elif is_ours:
        recording.clear(background)
    if context.frame.rehearsal:
        return
    recording.include(_bound(context, effects).opaque)
    if is_ours and alpha < 1:
        from manymesh.render.effects.fullscreen import draw_statements

        # The samples that the edge of a point or a line covers got that share as their alpha.
        draw_statements(context, "color.a = 1.0;", output, {}, **_ALPHA_WHERE_DRAWN)


def _draw_translucent(context: PassContext, into: Output, effects: list[Effect]) -> None:
    context.recording.draw_into(*into)
    glass = _bound(context, effects).translucent
    context.recording.needed = lambda: glass.code
    if not context.frame.rehearsal:
        context.recording.include(glass)


def _bound(context: PassContext, effects: list[Effect]) -> Viewpoint:
    """The camera's viewpoint, with everything bound that its shaders read."""
    context.viewpoint.bind(context.recording)
    for effect in effects:
        effect.bind(context)
    return context.viewpoint
