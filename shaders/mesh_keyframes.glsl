// Blends an instance's keyframes. render/retained/keyframes.py lays out the table.
uniform sampler2D mm_keyframes;
// The oldest serial number, how many follow it, the texels of the directory, and the row bits.
uniform uvec4 mm_keyframe_shape;
// The rows of position, rotation, scale and colour in a keyframe: none, one for all, or one each.
uniform uvec4 mm_keyframe_rows;
// The places of two keyframes, the blend between them, and whether they have arrived.
uniform vec4 mm_keyframe_moment;

vec4 mm_keyframed_color;
#ifndef MATRIX
vec4 mm_keyframed_rotation;
vec3 mm_keyframed_scale;
#endif

vec4 mm_keyframe_texel(uint index) {
    return mm_table_texel(mm_keyframes, mm_keyframe_shape.w, index);
}

vec4 mm_keyframe_mix(uvec2 at) {
    return mix(mm_keyframe_texel(at.x), mm_keyframe_texel(at.y), mm_keyframe_moment.z);
}

// The short way round, at an even pace. The result need not be unit.
vec4 mm_keyframe_slerp(uvec2 at) {
    vec4 first = normalize(mm_keyframe_texel(at.x)), second = normalize(mm_keyframe_texel(at.y));
    float cosine = dot(first, second);
    vec2 shares = vec2(1.0 - mm_keyframe_moment.z, mm_keyframe_moment.z);
    if (abs(cosine) < 0.999) shares = sin(shares * acos(abs(cosine)));
    return first * shares.x + second * (cosine < 0.0 ? -shares.y : shares.y);
}

void mm_move_instance() {
    mm_moved_shift = vec3(0.0);
    mm_keyframed_color = mm_color;
#ifndef MATRIX
    mm_keyframed_rotation = mm_rotation;
    mm_keyframed_scale = mm_scale;
#endif
    uint row = ((mm_tag >> MM_SERIAL_SHIFT) - mm_keyframe_shape.x) & MM_SERIAL_MASK;
    if (row >= mm_keyframe_shape.y || mm_keyframe_moment.w == 0.0) return;
    if (mm_keyframe_shape.z > 0u) row = uint(mm_keyframe_texel(row >> 2u)[row & 3u]);
    uvec4 rows = mm_keyframe_rows;
    uvec4 track = uvec4(0u, rows.x, rows.x + rows.y, rows.x + rows.y + rows.z);
    uvec2 at = mm_keyframe_shape.z + uvec2(mm_keyframe_moment.xy) * (track.w + rows.w);
    track += min(uvec4(row), rows - 1u);
#ifdef KEYFRAMED_POSITION
    mm_moved_shift = mm_keyframe_mix(at + track.x).xyz;
#endif
#ifdef KEYFRAMED_ROTATION
    mm_keyframed_rotation = mm_keyframe_slerp(at + track.y);
#endif
#ifdef KEYFRAMED_SCALE
    mm_keyframed_scale = mm_keyframe_mix(at + track.z).xyz;
#endif
#ifdef KEYFRAMED_COLOR
    mm_keyframed_color = mm_keyframe_mix(at + track.w);
#endif
}

// From here on, the instance's inputs are the blended ones.
#define mm_color mm_keyframed_color
#define mm_rotation mm_keyframed_rotation
#define mm_scale mm_keyframed_scale
