"""Bloom, and the triangle that tone maps an off-screen picture onto the screen."""

from typing import Any

from manymesh.render.passes.fullscreen import blur, draw_triangle, fullscreen_pipeline
from manymesh.render.passes.graph import Handle
from manymesh.render.passes.run import PassRun
from manymesh.render.passes.settings import amount

_STRENGTH = 0.5


def draw_bloom(run: PassRun, glow: Handle, bloom: Handle) -> None:
    chain = run.view(bloom).target
    # Stopping at about a dozen rows makes a halo the same share of any screen.
    levels = max(1, (chain.size[1] // 8).bit_length())
    blur(run._context.encoder, run._shared, run.view(glow), chain, levels, share=0.62)


def present(
    run: PassRun, color: Handle, bloom: Handle | None, depth: Handle | None, into: Handle
) -> None:
    """A triangle, since a blit into an anti-aliased canvas is an error.

    With `depth`, the picture is merged into the host's, in front of it or behind.
    """
    inputs: dict[str, Any] = {"picture": run.view(color)}
    defines: tuple[str, ...] = ()
    state: dict[str, Any] = {}
    if bloom:
        defines += ("BLOOM",)
        inputs["bloom"] = run.view(bloom, 0, 1)
        inputs["bloom_strength"] = (_STRENGTH * (amount("bloom", run.scene.bloom) or 1),)
    if depth:
        defines += ("DEPTH",)
        inputs["depth"] = run.view(depth)
        state = {"depth_test": True, "blend": "premultiplied"}
    pipeline = fullscreen_pipeline(run._shared, "present.frag", defines, **state)
    draw_triangle(run._context.encoder, run._step.name, run._destination([into]), pipeline, inputs)
