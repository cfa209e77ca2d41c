#slot discard
vec3 sight = mm_ray_through(mm_v_ray.xyz);
MmEntry entry = mm_entry(mm_from_eye, sight);
float chord = -2.0 * mm_v_quad.w * dot(normal, sight);
if (entry.exists && entry.along > 0.0 && entry.along < chord) {
    mm_is_cap = true;
    mm_from_eye += sight * entry.along;
    normal = entry.normal;
    gl_FragDepth = mm_cap_depth(mm_from_eye, sight, 2.0 * mm_v_quad.w, color.rgb);
}
