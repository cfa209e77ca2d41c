// A box about the eye, as a strip of 14 vertices, for an occlusion query.
#include "view.glsl"
uniform vec3 low;
uniform vec3 high;

void main() {
    ivec3 is_high = (ivec3(0x287a, 0x02af, 0x31e3) >> gl_VertexID) & 1;
    gl_Position = mm_clip_from_eye * vec4(mix(low, high, bvec3(is_high)), 1.0);
}
