// The air's colour, in linear light. Fog and sky share it, so far things melt into the sky.
#include "Fog"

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

float fog_amount(float ray_length) {
    return clamp((ray_length - fog_range.x) * fog_range.y, 0.0, 1.0);
}
