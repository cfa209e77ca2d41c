"""Fades the meshes into the air, by their distance."""

from manymesh.render.declarations import FOG
from manymesh.render.effects.air import air_values
from manymesh.render.effects.effect import Effect
from manymesh.render.frame import Frame
from manymesh.render.shading.effects import FOGGED
from manymesh.render.view import View
from manymesh.scene.camera import Camera


class Fog(Effect):
    block = FOG
    modules = (FOGGED,)

    def look(self, frame: Frame, camera: Camera, view: View) -> None:
        contents = frame.contents
        source = contents.light, contents.light.version, contents.effects, camera.up
        if source != self.uniforms.source:
            near, far = contents.effects.fog
            self.uniforms.set(**air_values(contents), fog_range=(near, 1 / (far - near), 0, 0))
            self.uniforms.send(source)
