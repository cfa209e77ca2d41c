"""Draws one triangle over a target, and blurs through a target's mip levels."""

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np

from manymesh.gpu.pipeline import Pipeline
from manymesh.gpu.target import Target, TargetView
from manymesh.render.frame import Output
from manymesh.render.passes.context import Easel

_MIXED_LEVELS = 4  # A fixed count keeps a halo's shape the same at any resolution.

Inputs = Mapping[str, TargetView | tuple[float, ...]]


def fullscreen_pipeline(
    easel: Easel, fragment_file: str, defines: tuple[str, ...] = (), **state: Any
) -> Pipeline:
    program = easel.device.program("fullscreen.vert", fragment_file, defines)
    return Pipeline(program, **{"depth_test": False, "cull": False, **state})


def destination(easel: Easel, view: TargetView) -> Output:
    return Output(easel.pool.framebuffer([view]), (0, 0, *view.size))


def draw_triangle(easel: Easel, into: Output, pipeline: Pipeline, inputs: Inputs) -> None:
    recording, units = easel.recording, count()
    recording.draw_into(*into)
    recording.set_pipeline(pipeline)
    for uniform, value in inputs.items():
        if isinstance(value, TargetView):
            value.bind(recording, unit := next(units))
            value = (unit,)
        recording.set((pipeline.program, uniform), pipeline.program.uniform(uniform, value))
    recording.draw_arrays(easel.device.no_attributes, 3)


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
    shrink = fullscreen_pipeline(easel, "shrink.frag")
    grow = fullscreen_pipeline(easel, "grow.frag", blend="over" if share < 1 else None)
    views = [chain.view(level, 1) for level in range(min(levels, chain.spec.levels))]
    for larger, smaller in zip([source, *views], views, strict=False):
        inputs: Inputs = {"source": larger, "spread": (spread,)}
        draw_triangle(easel, destination(easel, smaller), shrink, inputs)
    for step, (smaller, larger) in enumerate(zip(views[::-1], views[-2::-1], strict=False)):
        kept = share if step < _MIXED_LEVELS else 1.0
        inputs = {"source": smaller, "spread": (spread / 2,), "share": (kept,)}
        draw_triangle(easel, destination(easel, larger), grow, inputs)
