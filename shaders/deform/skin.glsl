// Poses a vertex by its instance's clip. render/assets/skins.py lays out the tables.
#slot vertex
#include "table.glsl"
uniform sampler2D mm_poses;
uniform sampler2D mm_influences;
// Where the keys start, where the poses start, the texels of one pose, and the row bits.
uniform uvec4 mm_pose_shape;
uniform uint mm_influence_row_bits;
uniform float mm_time;

vec4 mm_pose_texel(uint index) {
    return mm_table_texel(mm_poses, mm_pose_shape.w, index);
}

// The three rows of a joint's matrix.
mat3x4 mm_joint_rows(uint index) {
    return mat3x4(mm_pose_texel(index), mm_pose_texel(index + 1u), mm_pose_texel(index + 2u));
}

#slot deform
vec3 playing = mm_instance.playing;
vec4 clip = mm_pose_texel(min(uint(playing.x), mm_pose_shape.x - 1u));
float second = playing.y + playing.z * mm_time;
second = clip.z > 0.0 ? mod(second, clip.z) : 0.0;
uint key = uint(clip.x);
for (uint gaps = uint(clip.y) - 1u; gaps > 1u; gaps -= gaps >> 1u) {
    uint middle = key + (gaps >> 1u);
    key = mm_pose_texel(mm_pose_shape.x + middle).x <= second ? middle : key;
}
vec2 span = mm_pose_texel(mm_pose_shape.x + key).xy;
float blend = clamp((second - span.x) / max(span.y - span.x, 1e-30), 0.0, 1.0);
uint first = mm_pose_shape.y + key * mm_pose_shape.z;
uint next = clip.y > 1.0 ? first + mm_pose_shape.z : first;

vec4 influences = mm_table_texel(mm_influences, mm_influence_row_bits, uint(mm_vertex_number));
vec4 weights = fract(influences);
weights /= dot(weights, vec4(1.0));
uvec4 joints = 3u * uvec4(influences);
mat3x4 rows = mat3x4(0.0);
for (int i = 0; i < 4 && weights[i] > 0.0; i++) {
    rows += mm_joint_rows(first + joints[i]) * (weights[i] * (1.0 - blend));
    rows += mm_joint_rows(next + joints[i]) * (weights[i] * blend);
}
mat3 linear = transpose(mat3(rows));
mm_apply(linear, position, normal);
position += vec3(rows[0].w, rows[1].w, rows[2].w);
normal *= determinant(linear) < 0.0 ? -1.0 : 1.0;
