// A translucent piece of a line adds only what the piece before it has left, or each joint would be
// blended twice.
#slot shared
// Times w: where the piece before this one starts, in pixels along and aside; 1 if there is one.
varying vec3 mm_v_previous;

#slot project
vec4 previous = mm_lifted(mm_line.start + mm_custom_segment.xyz, mm_line.radius_px);
bool follows = mm_custom_segment.w > 0.0 && previous.z + previous.w > 0.0;
vec2 offset = follows ? mm_px_of(previous) - mm_line.start_px : vec2(0.0);
vec2 along = mm_line.along, aside = vec2(-along.y, along.x);
mm_v_previous = vec3(dot(offset, along), dot(offset, aside), float(follows)) * gl_Position.w;

#slot surface
vec4 line = mm_v_line * gl_FragCoord.w;
vec3 previous = mm_v_previous * gl_FragCoord.w;
vec2 here = vec2(-line.x, line.z);
float share = clamp(dot(here, previous.xy) / max(dot(previous.xy, previous.xy), 1e-9), 0.0, 1.0);
float drawn = mm_covered(line.w, mm_length(here - previous.xy * share)) * previous.z;
mm_covering = max(mm_covering - drawn, 0.0) / max(1.0 - drawn * mm_v_alpha, 1e-3);
