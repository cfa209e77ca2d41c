// What the tracks of an instance's keyframes share. Its table has a texel for each row of each
// track of each keyframe.
#slot vertex
#include "table.glsl"
uniform sampler2D mm_keyframes;
// The oldest serial number, how many follow it, the texels of the directory, and the row bits.
uniform uvec4 mm_keyframe_shape;
// The rows of each of the four lanes in a keyframe: none, one for all, or one for each instance.
uniform uvec4 mm_keyframe_rows;
// The places of two keyframes, the blend between them, and whether they have arrived.
uniform vec4 mm_keyframe_moment;

uint mm_keyframe_row;
bool mm_is_keyframed;

vec4 mm_keyframe_texel(uint index) {
    return mm_table_texel(mm_keyframes, mm_keyframe_shape.w, mm_is_keyframed ? index : 0u);
}

// Where the instance's two values in a lane lie.
uvec2 mm_keyframes_of(int lane) {
    uvec4 rows = mm_keyframe_rows;
    uvec4 firsts = uvec4(0u, rows.x, rows.x + rows.y, rows.x + rows.y + rows.z);
    uvec2 at = mm_keyframe_shape.z + uvec2(mm_keyframe_moment.xy) * (firsts.w + rows.w);
    return at + firsts[lane] + min(mm_keyframe_row, rows[lane] - 1u);
}

// The blend of those two, or `still` for an instance that has no keyframes.
vec4 mm_keyframed(int lane, vec4 still) {
    uvec2 at = mm_keyframes_of(lane);
    vec4 blend = mix(mm_keyframe_texel(at.x), mm_keyframe_texel(at.y), mm_keyframe_moment.z);
    return mm_is_keyframed ? blend : still;
}

#slot deform
mm_keyframe_row = (mm_instance.serial - mm_keyframe_shape.x) & MM_SERIAL_MASK;
mm_is_keyframed = mm_keyframe_row < mm_keyframe_shape.y && mm_keyframe_moment.w != 0.0;
