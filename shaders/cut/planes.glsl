// The scene's cuts. Points are relative to the eye.
#slot shared
#include "Cuts"

// Whether any of those cuts hides the point. One that lies on a plane stays.
bool mm_is_cut(vec3 point, float first, float stop) {
    bool is_cut = false;
    for (int at = int(first); at < int(stop); at++) {
        is_cut = is_cut || dot(mm_cuts[at], vec4(point, 1.0)) > mm_cutting.z;
    }
    return is_cut;
}

#slot vertex
mat4 mm_cut_placement = mat4(1.0); // Of the mesh in its model.
