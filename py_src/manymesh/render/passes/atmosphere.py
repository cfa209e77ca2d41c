"""The sky, and the colours that it shares with the fog."""

import math

from manymesh.gpu.block_buffer import BlockBuffer
from manymesh.model.color import linear_from_srgb
from manymesh.render.declarations import ATMOSPHERE, SKY
from manymesh.render.passes.context import Attachments, PassContext
from manymesh.render.passes.fullscreen import draw_triangle, fullscreen_pipeline
from manymesh.scene.camera import Camera
from manymesh.scene.contents import Contents
from manymesh.scene.light import Light


def night(light: Light) -> float:
    """From 0 to 1, as the zenith darkens."""
    return float(min(max((0.42 - max(light.zenith_color)) / 0.25, 0.0), 1.0))


def send_atmosphere(block: BlockBuffer, contents: Contents) -> None:
    light, effects = contents.light, contents.effects
    source = light, light.version, effects, contents.camera.up
    if source == block.source:
        return
    colors = [effects.background[:3], effects.background[:3], (0, 0, 0)]
    if effects.sky:
        colors = [light.horizon_color, light.zenith_color, light.sun_color]
    horizon, zenith, sun = linear_from_srgb(colors)
    haze = sun * (0.3 * light.sun_intensity * (1 - 0.7 * night(light)))
    near, far = effects.fog or (0.0, math.inf)
    block.set(
        air_horizon=(*horizon, near),
        air_zenith=(*zenith, 1 / (far - near)),
        air_haze=(*haze, night(light)),
        air_to_sun=(*light.sun_direction, 0),
        air_up=(*contents.camera.up_vector, 0),
    )
    block.send(source)


def send_sky(block: BlockBuffer, light: Light, camera: Camera, size_px: tuple[int, int]) -> None:
    source = light, light.version, camera.state(), size_px
    if source == block.source:
        return
    (width_px, height_px), (right, up, back) = size_px, camera.axes()
    slope, darkness = math.tan(math.radians(camera.fov_degrees) / 2), night(light)
    # The sun is far brighter than white, and the moon is just white.
    brightness = min(light.sun_intensity * 10, 1) * (14 - 12.9 * darkness)
    disc = [channel ** (2.2 - 1.5 * darkness) * brightness for channel in light.sun_color]
    pixel_rad = 2 * slope / height_px
    if camera.orthographic:  # Parallel rays all meet one point of the sky, and never the sun.
        slope, disc = 0.0, [0.0, 0.0, 0.0]
    block.set(
        ray_forward=(*[-axis for axis in back], pixel_rad),
        ray_right=(*[axis * slope * width_px / height_px for axis in right], 0),
        ray_up=(*[axis * slope for axis in up], 0),
        disc_color=(*disc, 0),
    )
    block.send(source)


def draw_sky(context: PassContext, into: Attachments) -> None:
    """Fills what the opaque pass left on the far plane, so that hidden sky costs nothing."""
    easel, inputs = context.easel, context.inputs
    for block in ATMOSPHERE, SKY:
        inputs.blocks[block.name].bind(easel.recording)
    defines = ("GLOW",) * bool(into.glow) + ("STARS",) * inputs.has_stars
    pipeline = fullscreen_pipeline(easel, "sky.frag", defines, depth_test=True, depth_write=False)
    draw_triangle(easel, context.destination(*into), pipeline, {})
