// Swings between two unit vectors, as swing in model/rotations.py does.
#slot deform
uvec2 at = mm_keyframes_of(1);
vec3 first = mm_keyframe_texel(at.x).xyz, second = mm_keyframe_texel(at.y).xyz;
float cosine = dot(first, second);
vec3 aside = second - first * cosine;
float angle = atan(length(aside), cosine) * mm_keyframe_moment.z;
vec3 detour = abs(first.z) < 0.999 ? vec3(0.0, 0.0, 1.0) - first * first.z : vec3(1.0, 0.0, 0.0);
vec3 swung = first * cos(angle) + normalize(length(aside) > 1e-5 ? aside : detour) * sin(angle);
if (mm_is_keyframed) mm_instance.rotation = mm_rotation_onto(angle > 1e-5 ? swung : first);
