// On a triangle as vast as an endless floor, float32 may leave the depth several per cent too far,
// and the floor would hide its own sky. The w is right, so their ratio is the correction.
#slot output
vec3 z_row = vec3(mm_clip_from_eye[0].z, mm_clip_from_eye[1].z, mm_clip_from_eye[2].z);
float nearness = (2.0 * gl_FragCoord.z - 1.0 - dot(z_row, mm_forward.xyz)) / mm_clip_from_eye[3].z;
float excess = mm_is_orthographic() ? 0.0 : clamp(1.0 - nearness / gl_FragCoord.w, 0.0, 0.25);
mm_out_surfaces.a = 1.0 - 2.0 * excess * inversesqrt(max(excess, 1e-9));
