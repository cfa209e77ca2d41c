// Runs the material's own statements.
#slot shared
#include "hook uniforms"
#include "hook varyings"
flat varying int mm_v_instance_id;

#slot project
#include "hook values"
mm_v_instance_id = int(mm_instance.serial);

#slot surface
#include "color locals"
float time = mm_eye_and_time.w;
vec2 uv = mm_v_uv;
vec3 to_eye = -mm_ray_through(mm_from_eye);
int mm_instance_id = mm_v_instance_id;
#include "color hook"
