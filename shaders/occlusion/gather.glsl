// One round of render/effects/open_sky.py. Red is the hidden share of the sky, and green the share
// that has been tried. Blue is higher the nearer the things are that hide it, for soften.glsl.
// An alpha of 1 adds them to the earlier rounds'.
ivec2 pixel = ivec2(gl_FragCoord.xy);
vec4 surface = texelFetch(surfaces, pixel, 0);
float depth = texelFetch(depths, pixel, 0).r;
color = vec4(0.0, 0.0, 0.0, sky_round.x > 1.0);
if (share_of(surface) < NO_SHARE || depth == 1.0) return;

vec3 place = place_of(pixel, depth) * stretch_of(surface), normal = normal_of(surface);
vec2 outside = vec2(length(place - sky_zones[0].xyz), length(place - sky_zones[1].xyz));
outside = smoothstep(sky_round.w, 0.99, outside / vec2(sky_zones[0].w, sky_zones[1].w));
float share = sky_round.y * (1.0 - outside.x) * (sky_zones[1].w > 0.0 ? outside.y : 1.0);
vec2 hidden = vec2(0.0); // As it is, and weighted by nearness.
if (share > 0.0) {
    float unit = pixel_size(-place.z), texel = sky_round.z, near = lens_view.y * unit / 32.0;
    float slack = 0.5 * unit + 0.25 * texel + distance_error(depth);
    vec2 map_px = vec2(textureSize(sky_map, 0));
    for (int at = 0; at < sky_directions.length(); at++) {
        float cosine = dot(normal, sky_directions[at].xyz);
        vec4 in_map = sky_map_from_view[at] * vec4(place, 1.0);
        float gap = (in_map.z - textureLod(sky_map, in_map.xy, 0.0).r) * sky_directions[at].w;
        // A surface must not hide itself. So what counts is the texel's height above its plane.
        vec2 tilt = (mat3(sky_map_from_view[at]) * normal).xy * map_px * texel;
        gap += (dot(tilt, 0.5 - fract(in_map.xy * map_px)) * texel - slack) / max(cosine, 1e-3);
        float weight = gap > 0.0 ? max(cosine, 0.0) * in_map.w : 0.0;
        hidden += weight * vec2(1.0, near / max(gap, near));
    }
}
// The mean of the cosine over the whole sphere is a quarter.
hidden *= 4.0 / float(sky_directions.length());
// More directions leave finer steps, which need less softening.
vec3 added = share * vec3(hidden.x, 1.0, hidden.y * inversesqrt(8.0 * sky_round.y));
// Noise keeps the rounding to 8 bits from adding up.
float noise = fract(dot(vec3(pixel, sky_round.x), vec3(0.7548777, 0.5698403, 0.6180340)));
color.rgb = floor(added * 255.0 + noise * 0.999) / 255.0;
