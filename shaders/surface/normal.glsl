#slot shared
varying vec3 mm_v_normal;

#slot project
// It has grown by the square of the scale, so its own square could leave float32's range.
normal /= max(dot(abs(normal), vec3(1.0)), 1e-37);
normal *= mm_eye_high.w * inversesqrt(max(dot(normal, normal), 1e-37));
mm_v_normal = normal;

#slot surface
normal = mm_v_normal * inversesqrt(max(dot(mm_v_normal, mm_v_normal), 1e-12));
