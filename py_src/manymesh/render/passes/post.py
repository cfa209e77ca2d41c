"""Bloom, and the triangle that tone maps an off-screen picture onto the screen."""

from typing import Any

from manymesh.render.passes.context import PassContext
from manymesh.render.passes.fullscreen import blur, draw_triangle, fullscreen_pipeline
from manymesh.render.passes.graph import Handle
from manymesh.scene.effects import amount

_STRENGTH = 0.5


def draw_bloom(context: PassContext, glow: Handle, bloom: Handle) -> None:
    chain = context.view(bloom).target
    # Stopping at about a dozen rows makes a halo the same share of any screen.
    levels = max(1, (chain.size[1] // 8).bit_length())
    blur(context.easel, context.view(glow), chain, levels, share=0.62)


def present(
    context: PassContext, color: Handle, bloom: Handle | None, depth: Handle | None, into: Handle
) -> None:
    """A triangle, since a blit into an anti-aliased canvas is an error.

    With `depth`, the picture is merged into the host's, in front of it or behind.
    """
    inputs: dict[str, Any] = {"picture": context.view(color)}
    defines: tuple[str, ...] = ()
    state: dict[str, Any] = {}
    if bloom:
        defines += ("BLOOM",)
        inputs["bloom"] = context.view(bloom, 0, 1)
        inputs["bloom_strength"] = (_STRENGTH * (amount(context.inputs.effects.bloom) or 1),)
    if depth:
        defines += ("DEPTH",)
        inputs["depth"] = context.view(depth)
        state = {"depth_test": True, "blend": "premultiplied"}
    pipeline = fullscreen_pipeline(context.easel, "present.frag", defines, **state)
    draw_triangle(context.easel, context.destination(into), pipeline, inputs)
