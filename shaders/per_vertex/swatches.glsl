// Categories cannot be blended, so each pixel has the colour of its nearest corner.
#slot fragment
uniform highp usampler2D mm_swatched;
uniform vec4 mm_swatched_moment;

#slot surface
mm_texel.rgb = mm_word_color(mm_lane_at(mm_swatched, mm_swatched_moment.x, mm_nearest_vertex).x).rgb;
