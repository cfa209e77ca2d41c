"""Draws the casters as the sun sees them, and tells the receivers where to look."""

import numpy as np

from manymesh.gpu.block import UniformBlock
from manymesh.gpu.module import Module
from manymesh.gpu.target_spec import TargetSpec
from manymesh.render.effects.cascades import fit_cascades
from manymesh.render.effects.context import PassContext
from manymesh.render.effects.effect import Effect
from manymesh.render.effects.plan import Needs, Plan
from manymesh.render.frame import Frame
from manymesh.render.shading.composer import FROM_EYE
from manymesh.render.shading.variant import DEPTH, Style
from manymesh.render.view import View
from manymesh.render.viewpoint import Viewpoint
from manymesh.scene.camera import Camera

_LARGE_VIEW_PX = 900  # Above this height, the map doubles.
_GLSL = """
#slot fragment
// How much of the sun reaches a surface. Two cascades lie side by side in one depth texture.
#include "Shadow"
uniform highp sampler2DShadow shadow_map;

// Where a point falls in a cascade. w is 0 at the centre and 1 at the rim.
vec4 shadow_place(mat4 clip_from_eye, vec2 depth_scale, vec3 point) {
    vec3 clip = (clip_from_eye * vec4(point, 1.0)).xyz;
    return vec4(clip, max(max(abs(clip.x), abs(clip.y)), clip.z * depth_scale.x + depth_scale.y));
}

float sun_visibility(vec3 from_eye, vec3 normal) {
    // Lift the point off its own surface, the more so the flatter the light.
    float facing = dot(normal, shadow_to_sun.xyz);
    vec3 lift = normal * (0.4 + 1.6 * sqrt(max(1.0 - facing * facing, 0.0))) + shadow_to_sun.xyz;

    vec4 near = shadow_place(
        shadow_clip_from_eye[0], shadow_depth_scale.xy, from_eye + lift * shadow_texels.x);
    vec4 far = shadow_place(
        shadow_clip_from_eye[1], shadow_depth_scale.zw, from_eye + lift * shadow_texels.y);
    // Dithering the seam costs less than filtering both cascades.
    float noise = fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403)));
    bool use_far = shadow_to_sun.w > 1.5 && near.w > 0.9 + 0.08 * noise;
    vec4 place = use_far ? far : near;

    vec3 uvz = place.xyz * vec3(0.25, 0.5, 0.5) + vec3(use_far ? 0.75 : 0.25, 0.5, 0.5);
    // Four bilinear comparisons make a tent three texels wide.
    vec3 reach = vec3(0.5 * shadow_texels.zw, 0.0);
    vec3 across = vec3(reach.x, -reach.y, 0.0);
    float lit = textureLod(shadow_map, uvz + reach, 0.0) + textureLod(shadow_map, uvz - reach, 0.0)
        + textureLod(shadow_map, uvz + across, 0.0) + textureLod(shadow_map, uvz - across, 0.0);
    float fade = use_far || shadow_to_sun.w < 1.5 ? smoothstep(0.85, 0.99, place.w) : 0.0;
    return mix(lit * 0.25, 1.0, fade);
}

#slot light
mm_sunlit *= sun_visibility(mm_from_eye, normal);
"""


class Shadows(Effect):
    """It has a viewpoint for each cascade. Their tiles lie side by side in one map."""

    block = UniformBlock(
        "Shadow",
        shadow_clip_from_eye="mat4[2]",
        shadow_depth_scale="vec4",  # Per cascade: scale and offset from depth to radii behind it.
        shadow_texels="vec4",  # A texel of each cascade in world units; then a texel in u and v.
        shadow_to_sun="vec4",  # w is the number of cascades.
    )
    modules = (
        Module(
            "shadows",
            _GLSL,
            needs=(FROM_EYE,),
            gives=("shadows",),
            only_with="sunlit",
            blocks=(block,),
            pass_samplers=("shadow_map",),
        ),
    )

    def aim(self, needs: Needs) -> int:
        is_large = needs.size_px[1] > _LARGE_VIEW_PX
        self._tile_px = 512 if needs.is_inset else 2048 if is_large else 1024
        return self._tile_px

    def before_meshes(self, plan: Plan) -> None:
        spec = TargetSpec("depth24", size=(2 * self._tile_px, self._tile_px))
        step = plan.graph.add_pass("shadows")
        self._map = step.create("shadow map", spec)
        self._map.resource.kept = True
        self.mesh_reads = [self._map]
        step.execute(self._draw)

    def look(self, frame: Frame, camera: Camera, view: View) -> object:
        corners = frame.sets.bounds()
        every = np.concatenate(corners) if corners else camera.eye[None]
        bounds, tile_px = np.array([every.min(axis=0), every.max(axis=0)]), self._tile_px
        to_sun, setting = frame.contents.light.sun_direction, frame.contents.effects.shadows
        source = camera.state(), to_sun, bounds.tobytes(), tile_px, setting, frame.cuts
        if source == self.uniforms.source and self.viewpoints:
            return self.viewpoints
        eye, reach = camera.eye, None if setting is True else setting
        cascades = fit_cascades(
            eye, camera.target, to_sun, bounds, tile_px, reach, camera.orthographic
        )
        style = Style((), None, frame.options.instancing, DEPTH, cuts=frame.cuts)
        if self.viewpoints and self.viewpoints[0].style != style:
            self.forget_draws()
        old = self.viewpoints
        self.viewpoints = [*old[: len(cascades)]]
        self.viewpoints += [Viewpoint(self.device, style) for _ in cascades[len(old) :]]
        for spare in old[len(cascades) :]:
            spare.release()
        for caster, each in zip(self.viewpoints, cascades, strict=True):
            caster.view = View(each.center.tolist(), each.clip_from_center, size_px=(tile_px,) * 2)
        near, far = cascades[0], cascades[-1]  # A lone cascade fills both places.
        matrices = np.array([each.clip_from(eye).T for each in (near, far)])
        texels = 2 * near.radius / tile_px, 2 * far.radius / tile_px
        self.uniforms.set(
            shadow_clip_from_eye=matrices.ravel().tolist(),
            shadow_depth_scale=(*near.radii_from_depth, *far.radii_from_depth),
            shadow_texels=(*texels, 1 / (2 * tile_px), 1 / tile_px),
            shadow_to_sun=(*to_sun, len(cascades)),
        )
        self.uniforms.send(source)
        return self.viewpoints

    def bind(self, context: PassContext) -> None:
        super().bind(context)
        unit = context.viewpoint.style.unit("shadow_map")
        context.view(self._map).bind(context.recording, unit, compare=True)

    def _draw(self, context: PassContext) -> None:
        recording, casters, tile_px = context.recording, self.viewpoints, self._tile_px
        recording.needed = lambda: any(each.changed for each in casters)
        framebuffer = context.destination(self._map).framebuffer
        for place, viewpoint in enumerate(casters):
            viewpoint.changed = True  # The map may be another.
            recording.draw_into(framebuffer, (place * tile_px, 0, tile_px, tile_px))
            if place == 0:
                recording.clear()
            if not context.frame.rehearsal:
                viewpoint.bind(recording)
                recording.include(viewpoint.opaque)
