// The vertex shader of every mesh. A program's modules fill the slots: see render/shading.
#include "view.glsl"
#include "srgb.glsl"
#include "tag bits"

// One instance. Whatever no module sets has its default.
struct MmInstance {
    vec3 position; // From the origin that the eye is measured from.
    vec3 position_low; // What float32 left over of that.
    vec3 shift; // Added once the eye is subtracted, so that it keeps its precision.
    vec4 rotation; // A quaternion, which need not be unit.
    vec3 scale;
    mat3 linear; // Applied after those two.
    vec4 color; // In sRGB.
    vec2 light; // The block and sky levels, from 0 to 255.
    float layer;
    float size_px; // Of a point or a line.
    vec3 playing; // A clip's number, its phase and its speed.
    uint tag;
    uint serial;
    int slot; // Its place in its set's buffers, if the draw says so.
    int copy; // Which of its mesh's placements it is.
    bool shows;
};
MmInstance mm_instance;
int mm_vertex_number; // In the mesh as it was given.

const vec4 MM_NOWHERE = vec4(2.0, 2.0, 2.0, 1.0);

// The eye, as a float32 and what that left over. The w of the first is -1 if the draw is mirrored.
uniform vec4 mm_eye_high;
uniform vec3 mm_eye_low;

#slot shared
#slot vertex

// From the instance's own space to the world's axes.
void mm_place(inout vec3 point, inout vec3 normal) {
#slot place
}

// The instance's origin, from the eye. The large parts cancel first, which keeps the small ones.
vec3 mm_origin() {
    vec3 origin = (mm_instance.position - mm_eye_high.xyz) + (mm_instance.position_low - mm_eye_low);
    // Metal may fold those subtractions into one, unless the shader calls isnan.
    return (isnan(mm_eye_high.w) ? vec3(0.0) : origin) + mm_instance.shift;
}

void main() {
    mm_instance = MmInstance(
        vec3(0.0), vec3(0.0), vec3(0.0), vec4(0.0, 0.0, 0.0, 1.0), vec3(1.0), mat3(1.0), vec4(1.0),
        vec2(0.0, 255.0), 0.0, 0.0, vec3(0.0, 0.0, 1.0), 0u, 0u, 0, 0, true
    );
    mm_vertex_number = gl_VertexID;
    vec3 position = mm_vertex, normal = mm_normal;
    vec2 uv = vec2(0.0);
    vec4 color = vec4(1.0); // In linear light.
    vec3 mm_paint = vec3(1.0); // The instance's share of that.
#slot fetch
#slot deform
    mm_place(position, normal);
    position += mm_origin();
#slot project
    gl_Position = mm_instance.shows ? gl_Position : MM_NOWHERE;
}
