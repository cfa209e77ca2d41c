// A sphere in a draft, as one round point.
#slot project
vec3 radius = vec3(mm_draft_sizes.x, 0.0, 0.0), unused = vec3(0.0);
mm_place(radius, unused);
gl_PointSize = 2.0 * length(radius) * mm_px_per_unit(position);

#slot surface
vec2 across = (gl_PointCoord - 0.5) * vec2(2.0, -2.0);
float facing = 1.0 - dot(across, across);
if (facing < 0.0) discard;
mat4 rows = transpose(mm_clip_from_eye);
normal = across.x * normalize(rows[0].xyz) + across.y * normalize(rows[1].xyz);
normal -= sqrt(facing) * mm_forward.xyz;
