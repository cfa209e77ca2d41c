// Eye-dome lighting: a point or a line is the darker, the more steeply its neighbours rise in front
// of it. Slopes have no unit. The near ring finds edges, and the far one the lie of the land.
float depth = texelFetch(depths, pixel, 0).r, ahead = distance_of(depth);
float unit = pixel_size(ahead), slack = distance_error(depth);
vec2 along = vec2(1.0, 0.0);
for (int at = 0; at < 8; at++) {
    float reach_px = lens_view.z * (at % 2 == 0 ? 2.0 : 5.0);
    float other = texel_at(depths, pixel + ivec2(round(along * reach_px))).r;
    float slope = max(ahead - distance_of(other) - slack, 0.0) / (reach_px * unit);
    hidden += slope / (slope + 2.0);
    along = vec2(along.x - along.y, along.x + along.y) * 0.7071068;
}
// A pixel whose depth is the background's is only grazed by a point.
hidden = depth < 1.0 ? 1.0 - exp(-0.45 * hidden) : 0.0;
