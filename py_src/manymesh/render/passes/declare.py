"""Declares the passes of a frame. An effect that is off is left unread, so the graph culls it."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import NamedTuple

from manymesh.gpu.target_spec import TargetSpec, Usage
from manymesh.render.passes.context import Attachments, PassContext
from manymesh.render.passes.graph import CompiledGraph, FrameGraph, GraphError, Handle, Pass
from manymesh.render.passes.meshes import draw_opaque, draw_translucent
from manymesh.render.passes.settings import Settings

_BLOOM_LEVELS = 8


class FrameBuilder:
    """What `scene.add_pass` callbacks get. Assign to `color` to replace the picture."""

    def __init__(self, graph: FrameGraph, color: Handle, depth: Handle, added: set[Pass]) -> None:
        self.color = color  # sRGB, after tone mapping.
        self.depth = depth
        self._graph, self._added = graph, added

    def add_pass(self, name: str, keep: bool = False) -> Pass:
        """A new pass. With `keep`, it runs even if nothing uses its output."""
        step = self._graph.add_pass(name, keep)
        self._added.add(step)
        return step


class Declared(NamedTuple):
    graph: CompiledGraph
    mesh_defines: list[frozenset[str]]  # Of each pass that needs its own draws, the main one first.
    added: set[Pass]  # By the scene. These run with a PassRun, and the others with a PassContext.


def declare_frame(settings: Settings) -> Declared:
    request, graph, added = settings.request, FrameGraph(), set[Pass]()
    screen = graph.import_target("screen")
    shadow_map = _shadows(graph, request.shadow_tile_px)
    received = shadow_map if request.shadows else None

    opaque = graph.add_pass("opaque")
    usage = Usage.ATTACH | (Usage.COPY_FROM if settings.samples else Usage.SAMPLE)
    spec = TargetSpec(settings.color_format, usage, samples=settings.samples)
    glow = opaque.create("glow", spec, optional=True)
    if settings.offscreen:
        depth = opaque.create("depth", spec._replace(format="depth24"))
        into = Attachments(opaque.create("color", spec), glow if request.bloom else None, depth)
    else:
        into = Attachments(opaque.write(screen))
    if received:
        opaque.read(received)
    opaque.execute(partial(draw_opaque, into=into, shadow_map=received))
    if request.sky:
        sky = graph.add_pass("sky")
        into = into.written_by(sky)
        sky.execute(_effect("atmosphere", "draw_sky", into=into))
    if request.grid:
        grid = graph.add_pass("grid")
        into = into.written_by(grid)
        grid.execute(_effect("grid", "draw_grid", into=into))
    # The host's picture is not in our targets, so glass must wait until they are merged.
    blend_last = settings.offscreen and request.shared
    blend_defines = settings.mesh_defines - {"GLOW"} if blend_last else settings.mesh_defines
    if not blend_last:
        into = _translucent(graph, into, received, blend_defines)

    bloom = _bloom(graph, _resolved(graph, into.glow or glow))
    if into.depth:
        color, depth = _resolved(graph, into.color), _resolved(graph, into.depth)
        unmapped = bloom if request.bloom else None
        if request.passes:
            if unmapped:
                step = graph.add_pass("tone map")
                color, unmapped = _present(step, color, unmapped, None, step.create("toned")), None
            color, depth = _added_passes(FrameBuilder(graph, color, depth, added), settings)
        step = graph.add_pass("tone map" if unmapped else "present")
        screen = _present(step, color, unmapped, depth if blend_last else None, step.write(screen))
    if blend_last:
        _translucent(graph, Attachments(screen), received, blend_defines)

    compiled = graph.compile()
    for step in compiled.order:
        if step.run is None:
            raise GraphError(f"pass {step.name!r} has no commands; add a function with @execute")
    return Declared(compiled, list(dict.fromkeys([settings.mesh_defines, blend_defines])), added)


def _effect(module: str, function: str, **handles: object) -> Callable[[PassContext], None]:
    """Imported when it is first recorded, so a scene never loads an effect that it leaves off."""

    def record(context: PassContext) -> None:
        getattr(import_module(f"manymesh.render.passes.{module}"), function)(context, **handles)

    return record


def _shadows(graph: FrameGraph, tile_px: int) -> Handle:
    step = graph.add_pass("shadows")
    shadow_map = step.create("shadow map", TargetSpec("depth24", size=(2 * tile_px, tile_px)))
    shadow_map.resource.kept = True
    step.execute(_effect("shadows", "draw_shadows", shadow_map=shadow_map))
    return shadow_map


def _translucent(
    graph: FrameGraph, over: Attachments, shadow_map: Handle | None, defines: frozenset[str]
) -> Attachments:
    step = graph.add_pass("translucent")
    into = over.written_by(step)
    if shadow_map:
        step.read(shadow_map)
    step.execute(partial(draw_translucent, into=into, shadow_map=shadow_map, defines=defines))
    return into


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

    @step.execute
    def resolve(context: PassContext) -> None:
        easel = context.easel
        easel.pool.resolve(easel.recording, context.view(source), context.view(resolved))

    return resolved


def _bloom(graph: FrameGraph, glow: Handle) -> Handle:
    assert glow.resource.spec
    step = graph.add_pass("bloom")
    step.read(glow)
    spec = TargetSpec(glow.resource.spec.format, scale=0.5, levels=_BLOOM_LEVELS)
    bloom = step.create("bloom", spec)
    step.execute(_effect("post", "draw_bloom", glow=glow, bloom=bloom))
    return bloom


def _present(
    step: Pass, color: Handle, bloom: Handle | None, depth: Handle | None, into: Handle
) -> Handle:
    for handle in (color, bloom, depth):
        if handle:
            step.read(handle)
    step.execute(_effect("post", "present", color=color, bloom=bloom, depth=depth, into=into))
    return into


def _added_passes(builder: FrameBuilder, settings: Settings) -> tuple[Handle, Handle]:
    for declare in settings.request.passes:
        declare(builder)
        if not isinstance(builder.color, Handle):
            raise GraphError(
                f"{getattr(declare, '__name__', declare)} set frame.color to {builder.color!r}; "
                "give it a handle from create() or write()"
            )
    return builder.color, builder.depth
