"""The sky, and the colours that it shares with the fog."""

import math
from typing import Any

import numpy as np

from manymesh.gl import constants as C
from manymesh.gpu.program import BLOCK_BINDINGS
from manymesh.model.color import linear_from_srgb
from manymesh.render.passes.fullscreen import draw_triangle, fullscreen_pipeline
from manymesh.render.passes.graph import Handle
from manymesh.render.passes.run import PassRun
from manymesh.scene.light import Light


def _fog_range(fog: Any) -> tuple[float, float]:
    try:
        near, far = map(float, fog)
        if 0 <= near < far < math.inf:
            return near, far
    except (TypeError, ValueError):
        pass
    raise ValueError(f"scene.fog is {fog!r}; give None, or (near, far) with 0 <= near < far")


def _night(light: Light) -> float:
    """From 0 to 1, as the zenith darkens."""
    return float(min(max((0.42 - max(light.zenith_color)) / 0.25, 0.0), 1.0))


def bind_atmosphere(run: PassRun) -> None:
    """Binds the Atmosphere block of shaders/fog.glsl, writing it first if it has changed."""
    scene, shared, light = run.scene, run._shared, run.scene.light
    near, far = (0.0, math.inf) if scene.fog is None else _fog_range(scene.fog)
    key = light, light.version, near, far, bool(scene.sky), scene.background
    if shared.atmosphere_key != key:
        block = np.zeros((5, 4), np.float32)
        if scene.sky:
            colors = light.horizon_color, light.zenith_color, light.sun_color
            block[:3, :3] = linear_from_srgb(colors)
            block[2] *= 0.3 * light.sun_intensity * (1 - 0.7 * _night(light))
        else:
            block[:2, :3] = linear_from_srgb(scene.background[:3])
        block[:3, 3] = near, 1 / (far - near), _night(light)
        block[3:, :3] = light.sun_direction, scene.camera.up_vector
        run._context.encoder.write_buffer(shared.atmosphere_block, block)
        shared.atmosphere_key = key
    binding = BLOCK_BINDINGS["Atmosphere"]
    shared.device.gl.bindBufferBase(C.UNIFORM_BUFFER, binding, shared.atmosphere_block.handle)


def draw_sky(run: PassRun, targets: list[Handle]) -> None:
    """Fills what the opaque pass left on the far plane, so that hidden sky costs nothing."""
    bind_atmosphere(run)
    light, camera = run.scene.light, run._output.camera
    width_px, height_px = run._output.viewport[2:]
    right, up, back = camera.axes()
    slope = math.tan(math.radians(camera.fov_degrees) / 2)
    night = _night(light)
    # The sun is far brighter than white, and the moon is just white.
    brightness = min(light.sun_intensity * 10, 1) * (14 - 12.9 * night)
    inputs = {
        "ray_forward": tuple(-axis for axis in back),
        "ray_right": tuple(axis * slope * width_px / height_px for axis in right),
        "ray_up": tuple(axis * slope for axis in up),
        "pixel_rad": (2 * slope / height_px,),
        "disc_color": tuple(
            channel ** (2.2 - 1.5 * night) * brightness for channel in light.sun_color
        ),
    }
    defines = ("GLOW",) * run._settings.request.bloom + ("STARS",) * (night > 0)
    pipeline = fullscreen_pipeline(
        run._shared, "sky.frag", defines, depth_test=True, depth_write=False
    )
    draw_triangle(run._context.encoder, "sky", run._destination(targets), pipeline, inputs)
