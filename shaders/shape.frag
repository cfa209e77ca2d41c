// How much of its pixel a fragment of a point, a line or a sphere covers.
#include "shape_varyings.glsl"

// An opaque edge covers whole samples. Rounded here, that is the same on every GPU.
float mm_in_samples(float coverage) {
#ifdef BLENDED
    return coverage;
#else
    float samples = max(mm_target.x, 1.0);
    return floor(coverage * samples + 0.5) / samples;
#endif
}

float mm_covered(float radius_px, float distance_px) {
    return clamp(radius_px + 0.5 - distance_px, 0.0, min(2.0 * radius_px, 1.0));
}

#ifdef POINTS
float mm_coverage() {
    return mm_covered(mm_v_radius_px, length(gl_PointCoord - 0.5) * (2.0 * mm_v_radius_px + 1.0));
}
#endif

#ifdef LINES
// Round ends make the joins.
float mm_coverage() {
    vec4 line = mm_v_line * gl_FragCoord.w;
    float own = mm_covered(line.w, length(vec2(max(max(line.x, line.y), 0.0), line.z)));
#if defined(SEGMENT) && defined(BLENDED)
    // Adds only what the segment before has left, or each joint would be blended twice.
    vec3 previous = mm_v_previous * gl_FragCoord.w;
    vec2 here = vec2(-line.x, line.z);
    float share = clamp(dot(here, previous.xy) / max(dot(previous.xy, previous.xy), 1e-9), 0.0, 1.0);
    float drawn = mm_covered(line.w, length(here - previous.xy * share)) * previous.z;
    own = max(own - drawn, 0.0) / max(1.0 - drawn * mm_v_color.a, 1e-3);
#endif
    return own;
}
#endif

#ifdef SPHERES
vec3 mm_sphere_normal;
vec3 mm_sphere_from_eye;

// Also finds where the ray meets the sphere. It works from the centre, which keeps a far one exact.
float mm_coverage() {
    vec3 sight = mm_ray_through(mm_v_ray.xyz);
    vec3 nearest = mm_v_quad.xyz - sight * dot(mm_v_quad.xyz, sight);
    float miss = length(nearest);
    mm_sphere_normal = nearest / max(miss, 1.0) - sight * sqrt(max(1.0 - miss * miss, 0.0));
    mm_sphere_from_eye = mm_v_ray.xyz + (mm_sphere_normal - mm_v_quad.xyz) * mm_v_quad.w;
    vec4 clip = mm_clip_from_eye * vec4(mm_sphere_from_eye, 1.0);
    gl_FragDepth = 0.5 + 0.5 * clip.z / clip.w;
#ifdef DEPTH_ONLY
    return step(miss, 1.0);
#else
    return clamp((1.0 - miss) * mm_v_ray.w + 0.5, 0.0, 1.0) * step(-clip.w, clip.z);
#endif
}
#endif
