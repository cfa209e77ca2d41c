// Finds the edges in the layer that identity.glsl has drawn.
#define INSTANCE(steps) texel_at(instances, pixel + (steps) * width_px).rgb
#define DEPTH(steps) texel_at(depths, pixel + (steps) * width_px).r
#define APART(a, b) dot(abs((a) - (b)), vec3(1.0))
const ivec2 SIDES[4] = ivec2[](ivec2(1, 0), ivec2(0, 1), ivec2(-1, 0), ivec2(0, -1));
const float SAME = 0.5 / 255.0;
ivec2 pixel = ivec2(gl_FragCoord.xy);
int width_px = max(int(lens_view.z + 0.5), 1);

vec3 own = INSTANCE(ivec2(0)), next[4];
vec4 steps;
for (int side = 0; side < 4; side++) {
    next[side] = INSTANCE(SIDES[side]);
    steps[side] = APART(own, next[side]);
}
if (dot(steps, vec4(1.0)) < SAME) discard;

float depth = DEPTH(ivec2(0)), nearest = depth;
float across = max(APART(next[0], next[2]), APART(next[1], next[3]));
vec4 contrasts, further_steps, next_depths, further_depths;
for (int side = 0; side < 4; side++) {
    vec3 further = INSTANCE(2 * SIDES[side]);
    contrasts[side] = max(max(across, steps[side]), APART(own, further));
    further_steps[side] = APART(next[side], further);
    next_depths[side] = DEPTH(SIDES[side]);
    further_depths[side] = DEPTH(2 * SIDES[side]);
    nearest = min(nearest, min(next_depths[side], further_depths[side]));
}
// The line goes on the farther side of an edge, so that a thin thing keeps its colour.
const vec4 TIES = vec4(1.0, 1.0, -1.0, -1.0) * 1e-6;
vec4 is_behind = step((next_depths - depth) + (further_depths - next_depths.zwxy), TIES);
// A smoothed edge is spread over two steps, which add up to the contrast of its two sides.
vec4 shares = is_behind * steps / max(contrasts, SAME);
float line = min(1.25 * length(shares.xy + shares.zw), 1.0);
// Where no two neighbours are alike, the instances are too small to outline.
line *= float(any(lessThan(min(steps, further_steps), vec4(SAME))));

vec3 place = place_of(pixel, nearest);
float travelled = lens_view.w > 0.5 ? -place.z : length(place);
float fog = clamp((travelled - fog_range.x) * fog_range.y, 0.0, 1.0);
color = vec4(0.0, 0.0, 0.0, 0.85 * line * (1.0 - fog));
