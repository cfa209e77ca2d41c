"""Fades the meshes into the air, by their distance."""

from manymesh.gpu.block import UniformBlock
from manymesh.gpu.module import Module
from manymesh.render.effects.air import AIR_GLSL, AIR_MEMBERS, air_values
from manymesh.render.effects.effect import Effect
from manymesh.render.frame import Frame
from manymesh.render.shading.composer import FROM_EYE
from manymesh.render.view import View
from manymesh.scene.camera import Camera

_GLSL = f"""
#slot fragment
#include "Fog"
{AIR_GLSL}
#slot air
float fog = clamp((mm_ray_length(mm_from_eye) - fog_range.x) * fog_range.y, 0.0, 1.0);
color.rgb = mix(color.rgb, air_color(mm_ray_through(mm_from_eye)), fog);
mm_ambient *= 1.0 - fog;
mm_glow *= 1.0 - fog;
"""


class Fog(Effect):
    block = UniformBlock("Fog", **AIR_MEMBERS, fog_range="vec4")  # Its start, and 1 over its depth.
    modules = (Module("fog", _GLSL, needs=(FROM_EYE,), blocks=(block,)),)

    def look(self, frame: Frame, camera: Camera, view: View) -> None:
        contents = frame.contents
        source = contents.light, contents.light.version, contents.effects, camera.up
        if source != self.uniforms.source:
            near, far = contents.effects.fog
            self.uniforms.set(**air_values(contents), fog_range=(near, 1 / (far - near), 0, 0))
            self.uniforms.send(source)
