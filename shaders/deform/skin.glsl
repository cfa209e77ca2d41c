// Poses a vertex by its joints, at the keys that clip.glsl has found.
#slot vertex
uniform sampler2D mm_influences;
uniform uint mm_influence_row_bits;

#slot deform
vec4 influences = mm_table_texel(mm_influences, mm_influence_row_bits, uint(mm_vertex_number));
vec4 weights = fract(influences);
weights /= dot(weights, vec4(1.0));
uvec4 joints = 3u * uvec4(influences);
mat3x4 rows = mat3x4(0.0);
for (int i = 0; i < 4 && weights[i] > 0.0; i++) rows += mm_clip_joint(joints[i]) * weights[i];
mat3 linear = transpose(mat3(rows));
mm_apply(linear, position, normal);
position += vec3(rows[0].w, rows[1].w, rows[2].w);
normal *= determinant(linear) < 0.0 ? -1.0 : 1.0;
