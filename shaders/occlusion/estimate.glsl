// The hidden share of the sky, from the horizons that a few rays find in the depth buffer. They
// reach over a share of the view, not of the world, so no scale is assumed. Green is 1 on a surface.
const int RAYS = 4, STEPS = 4;
ivec2 cell = ivec2(gl_FragCoord.xy), pixel = 2 * cell;
vec4 surface = texel_at(surfaces, pixel);
float depth = texel_at(depths, pixel).r;
if (share_of(surface) < NO_SHARE || depth == 1.0) return;

vec3 place = place_of(pixel, depth), normal = normal_of(surface);
float unit = pixel_size(-place.z), slack = unit + distance_error(depth);
// Each of 3 x 3 cells has other rays, and smooth.glsl averages over just so many.
float turn = (float(cell.x % 3 * 3 + cell.y % 3) + 0.5) / 9.0;
vec2 along = vec2(cos(1.5707963 * turn), sin(1.5707963 * turn));
float first_px = 2.0 * lens_view.z;
float growth = pow(max(0.4 * lens_view.y / first_px, 1.0), 1.0 / float(STEPS));
float hidden = 0.0;
for (int ray = 0; ray < RAYS; ray++) {
    float reach_px = first_px * pow(growth, fract(4.0 * turn + float(ray) / float(RAYS)));
    float most = 0.0;
    for (int at = 0; at < STEPS; at++) {
        ivec2 other = clamp(pixel + ivec2(along * reach_px), ivec2(0), ivec2(lens_view.xy) - 1);
        float other_depth = texelFetch(depths, other, 0).r;
        vec3 toward = place_of(other, other_depth) - place;
        float nearness = inversesqrt(max(dot(toward, toward), unit * unit));
        float sine = max((dot(toward, normal) - slack) * nearness, 0.0);
        // What is much farther off than it looks stands in front, and need not hide the sky.
        float belief = clamp(5.0 * reach_px * unit * nearness - 0.4, 0.0, 1.0);
        most = max(most, other_depth < 1.0 ? sine * sine * belief : 0.0);
        reach_px *= growth;
    }
    hidden += most;
    along = vec2(-along.y, along.x);
}
// So few steps miss the top of most horizons.
color.rg = vec2(1.0 - exp(-2.4 * hidden / float(RAYS)), 1.0);
