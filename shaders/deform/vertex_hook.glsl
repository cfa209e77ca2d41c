// Runs the material's own statements.
#slot vertex
#include "hook uniforms"

#slot deform
#include "vertex locals"
float time = mm_eye_and_time.w;
vec3 instance_position = mm_origin() + mm_eye_and_time.xyz;
int mm_instance_id = int(mm_instance.serial);
#include "vertex hook"
