// Each pixel blends the values of its corners, and only then finds their colour on the bar.
#slot shared
centroid varying vec2 mm_v_ramped;

#slot vertex
uniform highp usampler2D mm_ramped;
uniform vec4 mm_ramped_moment;

#slot project
mm_v_ramped = mm_lane_number(mm_ramped, mm_ramped_moment, uint(mm_vertex_number));

#slot fragment
// The colours for missing values and those below the bar, then the bar's, and the one above it.
uniform highp usampler2D mm_ramp;
uniform vec4 mm_ramped_rule; // The bar's levels, and with a logarithm, the share of it that e spans.

#slot surface
float levels = mm_ramped_rule.x, share = mm_v_ramped.x / max(mm_v_ramped.y, 0.5);
if (mm_ramped_rule.y != 0.0) share = share > 0.0 ? 0.5 + log(share) * mm_ramped_rule.y : -1.0;
// A blend of equal values differs from them by its rounding, which must not speckle the surface.
const float SLACK = 2e-6;
float level = share > 1.0 + SLACK ? levels : clamp(floor((share + SLACK) * levels), -1.0, levels - 1.0);
mm_texel.rgb = mm_word_color(mm_lane_texel(mm_ramp, mm_v_ramped.y < 0.5 ? 0u : uint(level + 2.0)).x).rgb;
