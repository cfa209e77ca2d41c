"""The air's colour, in linear light. Fog and sky share it, so far things melt into the sky."""

from manymesh.model.color import linear_from_srgb
from manymesh.scene.contents import Contents
from manymesh.scene.light import Light

# The haze is sunlight scattered around the sun, and its w is 1 at night.
AIR_MEMBERS = dict.fromkeys(
    ["air_horizon", "air_zenith", "air_haze", "air_to_sun", "air_up"], "vec4"
)
AIR_GLSL = """
vec3 air_color(vec3 direction) {
    float low = 1.0 - clamp(dot(direction, air_up.xyz), 0.0, 1.0);
    low *= low;
    low *= low;
    float sunward = max(dot(direction, air_to_sun.xyz), 0.0);
    sunward *= sunward;
    sunward *= sunward;
    return mix(air_zenith.rgb, air_horizon.rgb, low * (0.6 + 0.4 * low))
        + air_haze.rgb * (sunward * sunward * (0.3 + 0.7 * low));
}
"""


def night(light: Light) -> float:
    """From 0 to 1, as the zenith darkens."""
    return float(min(max((0.42 - max(light.zenith_color)) / 0.25, 0.0), 1.0))


def air_values(contents: Contents) -> dict[str, tuple[float, ...]]:
    """Those of AIR_MEMBERS. Without a sky, the air has the background's colour."""
    light, background = contents.light, contents.effects.background[:3]
    colors = [background, background, (0, 0, 0)]
    if contents.effects.sky:
        colors = [light.horizon_color, light.zenith_color, light.sun_color]
    horizon, zenith, sun = linear_from_srgb(colors)
    haze = sun * (0.3 * light.sun_intensity * (1 - 0.7 * night(light)))
    return {
        "air_horizon": (*horizon, 0),
        "air_zenith": (*zenith, 0),
        "air_haze": (*haze, night(light)),
        "air_to_sun": (*light.sun_direction, 0),
        "air_up": (*contents.camera.up_vector, 0),
    }
