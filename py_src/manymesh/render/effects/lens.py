"""What effects share that work from the depth buffer: the way from it back to places in the view.

The view's x points to the right, its y up, and its z at the eye.
"""

from collections.abc import Mapping
from operator import mul
from typing import Any

from manymesh.gpu.module import Module
from manymesh.render.effects.context import PassContext
from manymesh.render.effects.effect import Effect
from manymesh.render.effects.fullscreen import draw_statements
from manymesh.render.effects.graph import Handle
from manymesh.render.effects.plan import Layer, Needs, Plan
from manymesh.render.frame import Output
from manymesh.render.view import View

LENS_MEMBERS = {
    "lens_across": "vec4",  # Scale and offset from pixels to a ray's x and y.
    "lens_depth": "vec4",  # With e for the depth less 1, the distance is (x + y e) / (z + w e).
    "lens_view": "vec4",  # Width, height, device pixels in a CSS pixel, and 1 for parallel rays.
}


def lens_values(view: View, pixel_ratio: float) -> dict[str, tuple[float, ...]]:
    """Those of LENS_MEMBERS."""
    (width_px, height_px), columns = view.size_px, view.clip_columns
    slope, offset = sum(map(mul, columns[2:12:4], view.forward)), columns[14]
    step, parallel = 1 / view.focal_px, ((1 - offset) / slope, 2 / slope, 1, 0)
    return {
        "lens_across": (step, step, step * (1 - width_px) / 2, step * (1 - height_px) / 2),
        "lens_depth": parallel if view.orthographic else (-offset, 0, slope - 1, -2),
        "lens_view": (width_px, height_px, pixel_ratio, view.orthographic),
    }


def layer_module(plan: Plan, layer: Layer, *writers: Module, gives: tuple[str, ...] = ()) -> Module:
    """Adds a layer to the plan. In the meshes' shaders, `writers` set `mm_out_` plus its name."""
    glsl = (
        f"#slot fragment\nlayout(location = {plan.add_layer(layer)}) out vec4 mm_out_{layer.name};"
    )
    return Module(f"the layer {layer.name}", glsl, writers, gives, only_with="picture")


class DepthEffect(Effect):
    """Its block starts with LENS_MEMBERS."""

    functions = ""  # GLSL for all of its passes.

    def aim(self, needs: Needs) -> object:
        needs.offscreen = True
        return None

    def draw(
        self,
        file: str,
        inputs: Mapping[str, Handle],
        context: PassContext,
        into: Output,
        **state: Any,
    ) -> None:
        """Runs the statements in a file of shaders/. They may use the block and lens.glsl."""
        assert self.block
        self.bind(context)
        views = {name: context.view(handle) for name, handle in inputs.items()}
        declarations = f'{self.block.glsl}#include "lens.glsl"\n{self.functions}'
        glsl = f'#include "{file}"'
        draw_statements(context, glsl, into, views, declarations, (self.block,), **state)
