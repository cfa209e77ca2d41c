// The colours that a surface's vertices were given.
#slot vertex
uniform highp usampler2D mm_painted;
uniform vec4 mm_painted_moment;

#slot deform
if (mm_painted_moment.w != 0.0) {
    color *= mm_word_color(mm_lane_at(mm_painted, mm_painted_moment.x, uint(mm_vertex_number)).x);
}
