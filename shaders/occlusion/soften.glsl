// Each direction casts a hard shadow, and a few dozen would show as steps on a floor. The farther
// off the things that cast them, the wider the steps, and the wider this blurs along the surface.
// Red and green are as gather.glsl has them, and blue is 1 on a surface.
const int PAIRS = 8;
ivec2 pixel = ivec2(gl_FragCoord.xy);
vec3 own = texelFetch(hidden, pixel, 0).rgb;
if (own.g == 0.0) return;

float depth = texelFetch(depths, pixel, 0).r;
vec3 place = place_of(pixel, depth), normal = normal_of(texelFetch(surfaces, pixel, 0));
float unit = pixel_size(-place.z), slack = 0.5 * unit + distance_error(depth);
float radius_px = 0.003 * lens_view.y * own.g / (own.b + 0.04 * own.g);
// A disc on the surface looks flattened along its normal.
vec3 sight = lens_view.w > 0.5 ? vec3(0.0, 0.0, -1.0) : normalize(place);
vec2 tilt = normal.xy - sight.xy * dot(normal, sight);
vec2 flattening = tilt / (1.0 + abs(dot(normal, sight)));

float angle = 6.2831853 * fract(dot(vec2(pixel), vec2(0.7548777, 0.5698403)));
vec2 along = vec2(cos(angle), sin(angle)), sum = own.rg;
for (int pair = 0; pair < PAIRS; pair++) {
    float reach_px = radius_px * (float(pair) + 1.0) / float(PAIRS);
    ivec2 offset = ivec2(round((along - flattening * dot(along, tilt)) * reach_px));
    // Opposite samples count together or not at all, which leaves a gradient where it is.
    vec2 both = vec2(0.0);
    bool counts = true;
    for (int side = -1; side <= 1; side += 2) {
        ivec2 other = pixel + side * offset;
        float height = dot(place_of(other, texel_at(depths, other).r) - place, normal);
        counts = counts && abs(height) < slack + 0.04 * reach_px * unit;
        both += texel_at(hidden, other).rg;
    }
    sum += counts ? both : vec2(0.0);
    along = mat2(-0.7373689, 0.6754903, -0.6754903, -0.7373689) * along; // By the golden angle.
}
color.rgb = vec3(own.g * sum.r / sum.g, own.g, 1.0);
