// Averages the estimate over the cells nearby that lie on the same surface.
ivec2 cell = ivec2(gl_FragCoord.xy), last = textureSize(rough, 0) - 1;
if (texelFetch(rough, cell, 0).g == 0.0) return;

float depth = texel_at(depths, 2 * cell).r;
vec3 place = place_of(2 * cell, depth), normal = normal_of(texel_at(surfaces, 2 * cell));
float tolerance = TOLERANCE_PX * pixel_size(-place.z) + distance_error(depth);
vec2 sum = vec2(0.0);
for (int at = 0; at < 9; at++) {
    ivec2 other = clamp(cell + STRIDE * (ivec2(at % 3, at / 3) - 1), ivec2(0), last);
    float height = dot(place_of(2 * other, texel_at(depths, 2 * other).r) - place, normal);
    sum += texelFetch(rough, other, 0).rg * clamp(2.0 - abs(height) / tolerance, 0.0, 1.0);
}
color.rg = vec2(sum.r / max(sum.g, 1e-3), 1.0);
