// Finds the two keys of its clip between which an instance is. render/deform/skin.py has the table.
#slot vertex
#include "table.glsl"
uniform sampler2D mm_poses;
// Where the keys start, where the poses start, the texels of one pose, and the row bits.
uniform uvec4 mm_pose_shape;
uniform float mm_time;

// Where the two poses to blend start, and their shares.
uvec2 mm_keys;
vec2 mm_key_shares;

vec4 mm_pose_texel(uint index) {
    return mm_table_texel(mm_poses, mm_pose_shape.w, index);
}

vec4 mm_blended_texel(uvec2 at, vec2 shares) {
    return mm_pose_texel(at.x) * shares.x + mm_pose_texel(at.y) * shares.y;
}

// The three rows of a joint's matrix.
mat3x4 mm_blended_joint(uvec2 at, vec2 shares) {
    return mat3x4(
        mm_blended_texel(at, shares), mm_blended_texel(at + 1u, shares), mm_blended_texel(at + 2u, shares)
    );
}

// From a clip's number, its phase and its speed.
uvec2 mm_keys_of(vec3 playing, out vec2 shares) {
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
    shares = vec2(1.0 - blend, blend);
    return uvec2(first, clip.y > 1.0 ? first + mm_pose_shape.z : first);
}

#slot deform
mm_keys = mm_keys_of(mm_instance.playing, mm_key_shares);
