"""Dims the ambient light by how much of the sky each surface cannot see.

The meshes leave their normals in a layer, with the share of their colour that is ambient light.
While things move, the depth buffer gives an estimate. At rest, `open_sky.py` replaces it with what
it gathers from all around. Points and lines have no normals, and get eye-dome lighting.
"""

from functools import partial

from manymesh.gl import constants as C
from manymesh.gl.commands import encode
from manymesh.gpu.block import UniformBlock
from manymesh.gpu.module import Module
from manymesh.gpu.target_spec import TargetSpec
from manymesh.render import due
from manymesh.render.effects import open_sky
from manymesh.render.effects.context import PassContext
from manymesh.render.effects.graph import Handle
from manymesh.render.effects.lens import LENS_MEMBERS, DepthEffect, layer_module, lens_values
from manymesh.render.effects.plan import Layer, Needs, Plan
from manymesh.render.frame import Frame, Output
from manymesh.render.view import View
from manymesh.scene.camera import Camera

# Red is the share of ambient light: above the middle for a surface, and below it for a point or a
# line. Green and blue are the normal, in a projection that can be averaged at an edge. Alpha
# corrects the depth.
_SURFACES = Layer("surfaces", (128 / 255, 128 / 255, 128 / 255, 1.0))
_OF_MARK = Module("occlusion/of_mark.glsl", only_with="marks")
_OF_TRIANGLE = Module("occlusion/of_triangle.glsl", unless="impostor")
_OF_SURFACE = Module("occlusion/of_surface.glsl", needs=(_OF_TRIANGLE,), unless="marks")
_OF_SUN = Module("occlusion/of_sun.glsl", only_with="sunlit", unless="shadows")
# A resolved depth is that of the first sample, which lies so far from its pixel's centre.
_FIRST_SAMPLES_PX = {2: (0.25, 0.25), 4: (-0.125, -0.375), 8: (0.0625, -0.1875)}
_TASK = "ambient occlusion"


class Occlusion(DepthEffect):
    block = UniformBlock("Occlusion", **LENS_MEMBERS, **open_sky.SKY_MEMBERS, depth_sample="vec4")
    functions = '#include "occlusion/surfaces.glsl"\n'
    gathers = True
    _gathering: open_sky.Gathering | None = None

    def aim(self, needs: Needs) -> int:
        super().aim(needs)
        self._tile_px = open_sky.tile_px_for(needs.size_px, self.device) if needs.gathers else 0
        return self._tile_px

    def before_meshes(self, plan: Plan) -> None:
        self.modules = (layer_module(plan, _SURFACES, _OF_MARK, _OF_SURFACE, _OF_SUN),)

    def behind_glass(self, plan: Plan) -> None:
        self.uniforms.set(depth_sample=(*_FIRST_SAMPLES_PX.get(plan.samples, (0, 0)), 0, 0))
        depths = plan.readable(plan.into.depth)
        scene = {"surfaces": plan.readable(plan.drawn_layers[_SURFACES]), "depths": depths}
        rough = self._add_estimate(plan, "rough occlusion", "estimate", scene)
        rough = self._add_estimate(plan, "even occlusion", "smooth", {**scene, "rough": rough})
        smooth = self._add_estimate(
            plan, "smooth occlusion", "smooth_wider", {**scene, "rough": rough}
        )
        gathered = self._add_gathering(plan, scene) if self._tile_px else smooth
        inputs = {**scene, "estimate": smooth, "gathered": gathered}
        plan.draw_over_color("ambient_occlusion", partial(self._darken, inputs), *inputs.values())

    def look(self, frame: Frame, camera: Camera, view: View) -> object:
        if not frame.is_still:
            self.forget_draws()
        self.uniforms.set(**lens_values(view, frame.options.pixel_ratio))
        if self._tile_px:
            self._advance(frame, camera, view)
        if self._gathering is None:
            self.uniforms.set(sky_round=(0, 0, 0, 0))
        self.uniforms.send(None)
        return self._gathering, [each.view.size_px for each in self.viewpoints[:1]]

    def forget_draws(self) -> None:
        super().forget_draws()
        self._gathering = None

    def _advance(self, frame: Frame, camera: Camera, view: View) -> None:
        """Starts a round, if the picture is at rest and has any left."""
        frame.gathering.pop(_TASK, None)
        gathering, sets = self._gathering, frame.sets.overview.row_of
        if gathering and gathering.progress == 1:
            super().forget_draws()  # What it has gathered stays.
        elif gathering or any(map(open_sky.work_of, sets)):
            if not gathering and frame.is_still and not frame.awaited:
                gathering = open_sky.Gathering(self.device, frame, camera, self._tile_px)
                self._gathering, self.viewpoints = gathering, gathering.viewpoints
            if gathering:
                gathering.aim_next_round(view, self.uniforms)
            if (progress := gathering.progress if gathering else 0) < 1:
                frame.gathering[_TASK] = progress
            frame.unfinished |= due.VIEW

    def _add_estimate(self, plan: Plan, name: str, file: str, inputs: dict[str, Handle]) -> Handle:
        """A pass at half size."""
        step = plan.graph.add_pass(name)
        for handle in inputs.values():
            step.read(handle)
        into = step.create(name, TargetSpec(scale=0.5))

        @step.execute
        def draw(context: PassContext) -> None:
            self.draw(f"occlusion/{file}.glsl", inputs, context, context.destination(into))

        return into

    def _add_gathering(self, plan: Plan, scene: dict[str, Handle]) -> Handle:
        """The passes of a round. A frame that has no round has no viewpoints."""
        mapping, adding = plan.graph.add_pass("sky map"), plan.graph.add_pass("hidden sky")
        sky_map = mapping.create("sky map", open_sky.map_spec(self._tile_px))
        inputs = {name: adding.read(each) for name, each in {**scene, "sky_map": sky_map}.items()}
        hidden = adding.create("hidden sky")
        hidden.resource.kept = True
        plan.hold_picture(
            lambda: bool(self._gathering and self._gathering.is_between_showings), mapping, adding
        )

        @mapping.execute
        def draw_map(context: PassContext) -> None:
            if self._gathering and self.viewpoints:
                self._gathering.draw_map(context, sky_map)

        @adding.execute
        def add_round(context: PassContext) -> None:
            if self.viewpoints:
                into = context.destination(hidden)
                self.draw("occlusion/gather.glsl", inputs, context, into, blend="scale and add")

        softening = plan.graph.add_pass("soften")
        raw = {name: softening.read(each) for name, each in {**scene, "hidden": hidden}.items()}
        softened = softening.create("softened")
        softened.resource.kept = True

        @softening.execute
        def soften(context: PassContext) -> None:
            if self.viewpoints:
                self.draw("occlusion/soften.glsl", raw, context, context.destination(softened))

        return softened

    def _darken(self, inputs: dict[str, Handle], context: PassContext, into: Output) -> None:
        context.recording.add(encode.blendEquation(C.FUNC_REVERSE_SUBTRACT))
        self.draw("occlusion/darken.glsl", inputs, context, into, blend="scale and add")
        context.recording.add(encode.blendEquation(C.FUNC_ADD))
