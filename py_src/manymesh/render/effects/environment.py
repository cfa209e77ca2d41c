"""Lights the meshes by `scene.light.environment`, in place of the sky and the ground."""

from manymesh.gpu.module import Module
from manymesh.gpu.texture import float_texture
from manymesh.render.effects.context import PassContext
from manymesh.render.effects.effect import Effect
from manymesh.render.frame import Frame
from manymesh.render.shading import panorama
from manymesh.render.view import View
from manymesh.scene.camera import Camera
from manymesh.scene.light import environment_of

_SIZES = "".join(
    f"const float MM_{name} = {getattr(panorama, name)}.0;\n"
    for name in ("SHARP_PX", "BLURRED_PX", "LAST_LEVEL", "SKIPPED_LEVELS")
)


class EnvironmentLight(Effect):
    modules = (
        Module(
            "light/environment.glsl",
            needs=(Module("the environment's sizes", f"#slot fragment\n{_SIZES}"),),
            gives=("environment",),
            only_with="sunlit",
            pass_samplers=("mm_environment",),
        ),
    )
    _environment: object = None
    _texture = 0

    def look(self, frame: Frame, camera: Camera, view: View) -> object:
        environment = environment_of(frame.contents.light)
        if environment and environment is not self._environment:
            texture = float_texture(self.device, panorama.atlas_of(environment))
            self.device.delete(self._texture)
            self._texture, self._environment = texture, environment
        return self._environment

    def bind(self, context: PassContext) -> None:
        unit = context.viewpoint.style.unit("mm_environment")
        context.recording.bind_texture(unit, self._texture)

    def release(self) -> None:
        super().release()
        self.device.delete(self._texture)
