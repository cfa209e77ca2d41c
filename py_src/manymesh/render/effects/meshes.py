"""The passes that every picture has, and the effects' places among them."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from manymesh.gl import constants as C
from manymesh.gl.commands import encode
from manymesh.gpu.target_spec import TargetSpec, Usage
from manymesh.render.effects.context import PassContext
from manymesh.render.effects.effect import Effect
from manymesh.render.effects.graph import Handle, Pass
from manymesh.render.effects.plan import DRAWN_THEN_COPIED, Attachments, Layer, Plan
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
    plan.drawn_layers = {}
    if plan.offscreen:
        # A picture that is held must outlast the drawing of the next, and its depth that of glass.
        usage = DRAWN_THEN_COPIED if plan.samples or needs.gathers else Usage.ATTACH | Usage.SAMPLE
        spec = TargetSpec(needs.color_format, usage, samples=plan.samples)
        plan.into = Attachments(
            opaque.create("color", spec),
            opaque.create("glow", spec) if needs.glow else None,
            opaque.create("depth", spec._replace(format="depth24")),
        )
        for layer in plan.layers:
            plan.drawn_layers[layer] = opaque.create(layer.name, spec._replace(format="rgba8"))
    else:
        plan.into = Attachments(opaque.write(screen))
    for handle in reads:
        opaque.read(handle)
    opaque.execute(partial(_draw_opaque, plan.into, plan.drawn_layers, shading, needs.shared))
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
    if plan.hold:
        steps = [*graph.passes.values()]
        _let_hold(steps[steps.index(opaque) :], *plan.hold)


def _let_hold(steps: list[Pass], is_held: Callable[[], bool], but: Collection[Pass]) -> None:
    """Those that still run while the picture is held find what they read as it was left."""

    def unless_held(run: Callable[[PassContext], None], context: PassContext) -> None:
        run(context)
        needed, viewpoint = context.recording.needed, context.viewpoint
        context.recording.needed = lambda: (
            (viewpoint.is_volatile or not is_held()) and (needed is None or needed())
        )

    running = [
        step
        for step in steps
        if step in but or any(handle.resource.spec is None for handle in step.writes)
    ]
    for step in steps:
        if step not in running:
            step.run = step.run and partial(unless_held, step.run)
        for resource, version in step.reads if step in running else ():
            resource.kept |= resource.writers[version] not in running


def _draw_opaque(
    into: Attachments,
    layers: dict[Layer, Handle],
    effects: list[Effect],
    shared: bool,
    context: PassContext,
) -> None:
    recording = context.recording
    recording.draw_into(*context.destination(*into, *layers.values()))
    red, green, blue, alpha = _CLEAR if shared else context.frame.contents.effects.background
    background = red * alpha, green * alpha, blue * alpha, alpha
    is_ours = into.depth or not shared
    if others := [_CLEAR] * bool(into.glow) + [layer.background for layer in layers]:
        recording.clear()
        for location, values in enumerate([background, *others]):
            recording.add(encode.clearBufferfv(C.COLOR, location, values))
    elif is_ours:
        recording.clear(background)
    if context.frame.rehearsal:
        return
    recording.include(_bound(context, effects).opaque)
    if is_ours and alpha < 1:
        from manymesh.render.effects.fullscreen import draw_statements

        # The samples that the edge of a point or a line covers got that share as their alpha.
        output = context.destination(*into)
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
