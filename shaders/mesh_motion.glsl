// Whatever moves a mesh by the time reads its poses from tables.

// One vec4 of a table made by gpu/table.py.
vec4 mm_table_texel(sampler2D table, uint row_bits, uint index) {
    return texelFetch(table, ivec2(index & ((1u << row_bits) - 1u), index >> row_bits), 0);
}

// These define mm_move_instance, which replaces some of the instance's inputs.
#if defined(KEYFRAMES) || defined(RIDING)
#define MOVED
vec3 mm_moved_shift; // Added once the eye is subtracted, so that it keeps its precision.
#endif
#ifdef RIDING
#include "mesh_ride.glsl"
#endif
#ifdef KEYFRAMES
#include "mesh_keyframes.glsl"
#endif
#ifdef SKINNED
#include "mesh_skin.glsl"
#endif
