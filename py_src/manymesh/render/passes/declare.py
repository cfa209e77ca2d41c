"""Declares the passes of a frame. An effect that is off is left unread, so the graph culls it."""

from manymesh.gpu.target_spec import TargetSpec, Usage
from manymesh.render.passes.graph import CompiledGraph, FrameGraph, GraphError, Handle, Pass
from manymesh.render.passes.run import PassRun
from manymesh.render.passes.settings import Settings

_BLOOM_LEVELS = 8


class FrameBuilder:
    """What `scene.add_pass` callbacks get. Assign to `color` to replace the picture."""

    def __init__(self, graph: FrameGraph, color: Handle, depth: Handle) -> None:
        self.add_pass = graph.add_pass
        self.color = color  # sRGB, after tone mapping.
        self.depth = depth


def declare_frame(settings: Settings) -> CompiledGraph:
    request, graph = settings.request, FrameGraph()
    screen = graph.import_target("screen")
    shadow_map = _shadows(graph, request.shadow_tile_px)
    received = shadow_map if request.shadows else None

    opaque = graph.add_pass("opaque")
    usage = Usage.ATTACH | (Usage.COPY_FROM if settings.samples else Usage.SAMPLE)
    spec = TargetSpec(settings.color_format, usage, samples=settings.samples)
    glow = opaque.create("glow", spec, optional=True)
    if settings.offscreen:
        depth = opaque.create("depth", spec._replace(format="depth24"))
        targets = [opaque.create("color", spec), *[glow] * request.bloom, depth]
    else:
        targets = [opaque.write(screen)]
    _opaque(opaque, targets, received)
    if request.sky:
        targets = _sky(graph, targets)
    # The host's picture is not in our targets, so glass must wait until they are merged.
    blend_last = settings.offscreen and request.shared
    if not blend_last:
        targets = _translucent(graph, targets, received, settings.mesh_defines)

    bloom = _bloom(graph, _resolved(graph, targets[1] if request.bloom else glow))
    if settings.offscreen:
        color, depth = _resolved(graph, targets[0]), _resolved(graph, targets[-1])
        unmapped = bloom if request.bloom else None
        if request.passes:
            if unmapped:
                step = graph.add_pass("tone map")
                color, unmapped = _present(step, color, unmapped, None, step.create("toned")), None
            color, depth = _added_passes(graph, settings, color, depth)
        step = graph.add_pass("tone map" if unmapped else "present")
        screen = _present(step, color, unmapped, depth if blend_last else None, step.write(screen))
    if blend_last:
        _translucent(graph, [screen], received, settings.mesh_defines - {"GLOW"})
    return graph.compile()


def _shadows(graph: FrameGraph, tile_px: int) -> Handle:
    step = graph.add_pass("shadows")
    shadow_map = step.create("shadow map", TargetSpec("depth24", size=(2 * tile_px, tile_px)))

    @step.execute
    def draw(run: PassRun) -> None:
        from manymesh.render.passes.shadows import draw_shadows

        draw_shadows(run, shadow_map)

    return shadow_map


def _opaque(step: Pass, targets: list[Handle], shadow_map: Handle | None) -> None:
    if shadow_map:
        step.read(shadow_map)

    @step.execute
    def draw(run: PassRun) -> None:
        draw_list = run._draw_list(run._settings.mesh_defines)
        with run._begin_meshes(targets, shadow_map, clear=True) as render_pass:
            draw_list.draw_opaque(render_pass)


def _sky(graph: FrameGraph, targets: list[Handle]) -> list[Handle]:
    step = graph.add_pass("sky")
    written = [step.write(handle) for handle in targets]

    @step.execute
    def draw(run: PassRun) -> None:
        from manymesh.render.passes.atmosphere import draw_sky

        draw_sky(run, written)

    return written


def _translucent(
    graph: FrameGraph, targets: list[Handle], shadow_map: Handle | None, defines: frozenset[str]
) -> list[Handle]:
    step = graph.add_pass("translucent")
    written = [step.write(handle) for handle in targets]
    if shadow_map:
        step.read(shadow_map)

    @step.execute
    def draw(run: PassRun) -> None:
        draw_list = run._draw_list(defines)
        if draw_list.has_translucent:
            with run._begin_meshes(written, shadow_map, clear=False) as render_pass:
                draw_list.draw_translucent(render_pass)

    return written


def _resolved(graph: FrameGraph, source: Handle) -> Handle:
    """The same picture, in a target that shaders can read."""
    name, spec = source.resource.name, source.resource.spec
    assert spec
    if not spec.samples:
        return source
    step = graph.add_pass(f"resolve {name}")
    step.read(source, Usage.COPY_FROM)
    usage = Usage.COPY_TO | Usage.SAMPLE | Usage.ATTACH
    resolved = step.create(f"resolved {name}", TargetSpec(spec.format, usage))
    step.execute(lambda run: run._shared.pool.resolve(run.view(source), run.view(resolved)))
    return resolved


def _bloom(graph: FrameGraph, glow: Handle) -> Handle:
    assert glow.resource.spec
    step = graph.add_pass("bloom")
    step.read(glow)
    spec = TargetSpec(glow.resource.spec.format, scale=0.5, levels=_BLOOM_LEVELS)
    bloom = step.create("bloom", spec)

    @step.execute
    def draw(run: PassRun) -> None:
        from manymesh.render.passes.post import draw_bloom

        draw_bloom(run, glow, bloom)

    return bloom


def _present(
    step: Pass, color: Handle, bloom: Handle | None, depth: Handle | None, into: Handle
) -> Handle:
    for handle in (color, bloom, depth):
        if handle:
            step.read(handle)

    @step.execute
    def draw(run: PassRun) -> None:
        from manymesh.render.passes.post import present

        present(run, color, bloom, depth, into)

    return into


def _added_passes(
    graph: FrameGraph, settings: Settings, color: Handle, depth: Handle
) -> tuple[Handle, Handle]:
    builder = FrameBuilder(graph, color, depth)
    for declare in settings.request.passes:
        declare(builder)
        if not isinstance(builder.color, Handle):
            raise GraphError(
                f"{getattr(declare, '__name__', declare)} set frame.color to {builder.color!r}; "
                "give it a handle from create() or write()"
            )
    return builder.color, builder.depth
