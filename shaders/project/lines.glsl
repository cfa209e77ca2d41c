// A quad about a line, whose round ends make the joins. `normal` leads to the line's other end.
#slot shared
// Times w, which undoes the perspective: pixels before the start, past the end and aside, and
// half the width.
varying vec4 mm_v_line;

#slot vertex
struct MmLine {
    vec3 start; // From the eye.
    vec2 start_px;
    vec2 along; // A unit step on the screen.
    float radius_px;
    float share; // How far along the line this vertex lies, from 0 to 1.
};
MmLine mm_line;

// Moves an end that lies behind the near plane up to it. Returns the share of the way that is.
float mm_cut(inout vec4 end, vec4 other) {
    float behind = -(end.z + end.w), ahead = other.z + other.w;
    float share = behind > 0.0 && ahead > 0.0 ? behind / (behind + ahead) : 0.0;
    end = mix(end, other, share);
    return share;
}

vec2 mm_px_of(vec4 clip) {
    return clip.xy / clip.w * 0.5 * mm_viewport.xy;
}

#slot project
float radius = mm_radius_px(1.0), reach = radius + 1.0;
vec4 own = mm_lifted(position, radius), other = mm_lifted(position + normal, radius);
mm_instance.shows = mm_instance.shows && (own.z + own.w > 0.0 || other.z + other.w > 0.0);
float cut = mm_cut(own, other);
mm_cut(other, own);

bool is_end = mm_uv.x > 0.0;
vec2 along = (mm_px_of(own) - mm_px_of(other)) * mm_uv.x;
float length_px = length(along);
along = length_px > 1e-3 ? along / length_px : vec2(1.0, 0.0);
vec2 aside = vec2(-along.y, along.x);
vec2 beyond = vec2(reach, -reach - length_px);
mm_v_line = vec4(is_end ? beyond.yx : beyond, mm_uv.y * reach, radius) * own.w;
mm_line = MmLine(
    is_end ? position + normal : position, mm_px_of(is_end ? other : own), along, radius,
    is_end ? 1.0 - cut : cut
);
position += normal * cut;
own.xy += (along * mm_uv.x + aside * mm_uv.y) * reach * 2.0 / mm_viewport.xy * own.w;
gl_Position = own;

#slot surface
vec4 line = mm_v_line * gl_FragCoord.w;
mm_covering = mm_covered(line.w, mm_length(vec2(max(max(line.x, line.y), 0.0), line.z)));
