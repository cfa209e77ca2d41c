"""Draws a dark line wherever an instance ends in front of another, or of the background."""

from functools import partial

from manymesh.gpu.block import UniformBlock
from manymesh.gpu.module import Module
from manymesh.render.effects.lens import LENS_MEMBERS, DepthEffect, layer_module, lens_values
from manymesh.render.effects.plan import Layer, Plan
from manymesh.render.frame import Frame
from manymesh.render.view import View
from manymesh.scene.camera import Camera

_INSTANCES = Layer("instances", (0.0, 0.0, 0.0, 1.0))
# Records that are packed afresh bring this with them.
_SET_NUMBER = Module(
    "set number", "#slot vertex\nuniform float mm_set_number;", unless="mm_set_number"
)
_IDENTITY = Module("outline/identity.glsl", needs=(_SET_NUMBER,))


class Outline(DepthEffect):
    block = UniformBlock("Outline", **LENS_MEMBERS, fog_range="vec4")  # As the fog has it.

    def before_meshes(self, plan: Plan) -> None:
        self.modules = (layer_module(plan, _INSTANCES, _IDENTITY, gives=("identity",)),)

    def behind_glass(self, plan: Plan) -> None:
        inputs = {
            "instances": plan.readable(plan.drawn_layers[_INSTANCES]),
            "depths": plan.readable(plan.into.depth),
        }
        draw = partial(self.draw, "outline/lines.glsl", inputs, blend="over")
        plan.draw_over_color("outline", draw, *inputs.values())

    def look(self, frame: Frame, camera: Camera, view: View) -> None:
        ratio, fog = frame.options.pixel_ratio, frame.contents.effects.fog
        if (source := (view.key, ratio, fog)) != self.uniforms.source:
            fog_range = (fog[0], 1 / (fog[1] - fog[0])) if fog else (0, 0)
            self.uniforms.set(**lens_values(view, ratio), fog_range=(*fog_range, 0, 0))
            self.uniforms.send(source)
