// The quaternion need not be unit, which spares the CPU a pass over every rotation.
#slot place
vec4 q = mm_instance.rotation;
vec3 axis = q.xyz * (2.0 / dot(q, q));
point += cross(axis, cross(q.xyz, point) + q.w * point);
normal += cross(axis, cross(q.xyz, normal) + q.w * normal);
