"""Draws one triangle over a target, and blurs through a target's mip levels."""

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np

from manymesh.gpu.block import UniformBlock
from manymesh.gpu.layout import float_type
from manymesh.gpu.pipeline import Pipeline
from manymesh.gpu.program import Program
from manymesh.gpu.target import Target, TargetView
from manymesh.render.effects.context import Easel, PassContext
from manymesh.render.frame import Output

_VERTEX = "fullscreen.vert"
_MIXED_LEVELS = 4  # A fixed count keeps a halo's shape the same at any resolution.

Inputs = Mapping[str, TargetView | tuple[float, ...]]


def _draw_triangle(
    easel: Easel, into: Output, program: Program, inputs: Inputs, **state: Any
) -> None:
    """`state` is as for a `Pipeline`."""
    recording, units = easel.recording, count()
    recording.draw_into(*into)
    recording.set_pipeline(Pipeline(program, **{"depth_test": False, "cull": False, **state}))
    for uniform, value in inputs.items():
        if isinstance(value, TargetView):
            value.bind(recording, unit := next(units))
            value = (unit,)
        recording.set((program, uniform), program.uniform(uniform, value))
    recording.draw_arrays(easel.device.no_attributes, 3)


def draw_statements(
    context: PassContext,
    glsl: str,
    into: Output,
    inputs: Inputs,
    declarations: str = "",
    blocks: tuple[UniformBlock, ...] = (),
    **state: Any,
) -> None:
    """Runs GLSL that reads `uv` and the inputs, and sets `color`."""
    label = f"pass {context.step.name!r}"
    for name, value in inputs.items():
        glsl_type = "sampler2D" if isinstance(value, TargetView) else float_type(len(value))
        declarations += f"uniform {glsl_type} {name};\n"
    snippets = {"pass inputs": (f"the inputs of {label}", declarations), "pass body": (label, glsl)}
    holder = context.recording if context.step.is_volatile else None  # A user's text may change.
    program = context.device.program(
        _VERTEX, "statements.frag", snippets=snippets, holder=holder, blocks=blocks
    )
    _draw_triangle(context, into, program, inputs, **state)


def blur_steps(sigma_px: float) -> tuple[int, float]:
    """The levels and spread with which `blur` comes closest to a Gaussian of this deviation."""
    spreads = np.linspace(0.5, 1.5, 5)
    for levels in range(1, 13):
        # Variances add up: each step's own, times the area of the texels that it reads.
        down = (0.25 + (spreads - 0.5) * 4 / 3) * (4**levels - 1) / 3
        up = (0.17 + spreads**2 / 4) * (4 ** (levels + 1) - 16) / 3 + 0.75
        sigmas = np.sqrt(down + up)
        if sigmas[-1] >= sigma_px:
            break
    return levels, float(np.interp(sigma_px, sigmas, spreads))


def blur(
    easel: Easel,
    source: TargetView,
    chain: Target,
    levels: int,
    spread: float = 1.0,
    share: float = 1.0,
) -> None:
    """Shrinks `source` down the chain's levels, then grows it back into the first.

    With `share` below 1, the smallest few levels each keep some of their own sharper picture.
    """
    shrink, grow = (easel.device.program(_VERTEX, each) for each in ("shrink.frag", "grow.frag"))
    views = [chain.view(level, 1) for level in range(min(levels, chain.spec.levels))]
    for larger, smaller in zip([source, *views], views, strict=False):
        _draw_triangle(easel, easel.into(smaller), shrink, {"source": larger, "spread": (spread,)})
    for step, (smaller, larger) in enumerate(zip(views[::-1], views[-2::-1], strict=False)):
        kept = share if step < _MIXED_LEVELS else 1.0
        inputs: Inputs = {"source": smaller, "spread": (spread / 2,), "share": (kept,)}
        _draw_triangle(easel, easel.into(larger), grow, inputs, blend="over" if share < 1 else None)
