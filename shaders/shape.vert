// Gives a point, a line or a sphere its size on screen. Each `mm_shape` takes the vertex from the
// eye and the vector that came with it, both transformed, and returns the corner in clip space.
#include "shape_varyings.glsl"
uniform float mm_size_px;

const vec4 MM_NOWHERE = vec4(2.0, 2.0, 2.0, 1.0);

// `least_px` is what it takes to reach the centre of some pixel, where there are no samples.
float mm_radius_px(float least_px) {
#if defined(SEGMENT)
    float size = abs(mm_custom_segment.w) * mm_viewport.z;
#elif defined(SIZED)
    float size = mm_custom_size_px * mm_viewport.z;
#else
    float size = mm_size_px * mm_viewport.z;
#endif
    return 0.5 * (mm_target.x > 0.0 || size == 0.0 ? size : max(size, least_px));
}

// As near as the front of a ball of that size, so that the surface it lies on does not cut it.
vec4 mm_lifted(vec3 from_eye, float radius_px) {
    float lift = (radius_px + 1.0) / mm_viewport.w;
    from_eye -= mm_is_orthographic()
        ? mm_forward.xyz * lift : from_eye * min(lift, 0.25);
    return mm_clip_from_eye * vec4(from_eye, 1.0);
}

#ifdef POINTS
vec4 mm_shape(vec3 point, vec3 unused, inout vec4 color) {
    mm_v_radius_px = mm_radius_px(1.42);
    gl_PointSize = 2.0 * mm_v_radius_px + 1.0;
    return mm_lifted(point, mm_v_radius_px);
}
#endif

#ifdef LINES
// Moves an end that lies behind the near plane up to it. Returns the share of the way that is.
float mm_cut(inout vec4 end, vec4 other) {
    float behind = -(end.z + end.w), ahead = other.z + other.w;
    float share = behind > 0.0 && ahead > 0.0 ? behind / (behind + ahead) : 0.0;
    end = mix(end, other, share);
    return share;
}

vec2 mm_px_of(vec4 clip) {
    return clip.xy / clip.w * 0.5 * mm_viewport.xy;
}

vec4 mm_shape(inout vec3 point, vec3 to_other_end, inout vec4 color) {
    float radius = mm_radius_px(1.0), reach = radius + 1.0;
    vec4 own = mm_lifted(point, radius), other = mm_lifted(point + to_other_end, radius);
    if (own.z + own.w <= 0.0 && other.z + other.w <= 0.0) return MM_NOWHERE;
    float cut = mm_cut(own, other);
    mm_cut(other, own);

    bool is_end = mm_uv.x > 0.0;
    vec2 along = (mm_px_of(own) - mm_px_of(other)) * mm_uv.x;
    float length_px = length(along);
    along = length_px > 1e-3 ? along / length_px : vec2(1.0, 0.0);
    vec2 aside = vec2(-along.y, along.x);
    vec2 beyond = vec2(reach, -reach - length_px);
    mm_v_line = vec4(is_end ? beyond.yx : beyond, mm_uv.y * reach, radius) * own.w;
#ifdef SEGMENT
    vec4 last = vec4(linear_from_unit_srgb(mm_custom_end_color.rgb), mm_custom_end_color.a);
    color = mix(color, last * mm_material_color, is_end ? 1.0 - cut : cut);
#ifdef BLENDED
    vec4 start = is_end ? other : own;
    vec3 joint = is_end ? point + to_other_end : point;
    vec4 previous = mm_lifted(joint + mm_custom_segment.xyz, radius);
    bool follows = mm_custom_segment.w > 0.0 && previous.z + previous.w > 0.0;
    vec2 offset = follows ? mm_px_of(previous) - mm_px_of(start) : vec2(0.0);
    mm_v_previous = vec3(dot(offset, along), dot(offset, aside), float(follows)) * own.w;
#endif
#endif
    point += to_other_end * cut; // For the fog.
    own.xy += (along * mm_uv.x + aside * mm_uv.y) * reach * 2.0 / mm_viewport.xy * own.w;
    return own;
}
#endif

#ifdef SPHERES
vec4 mm_shape(vec3 centre, vec3 to_surface, inout vec4 color) {
    float radius = length(to_surface);
    // The quad stands at the centre, and must fill the cone of rays that graze the sphere.
    float nearness = mm_is_orthographic() ? 0.0 : radius * radius / dot(centre, centre);
    if (!(radius > 0.0 && nearness < 1.0)) return MM_NOWHERE;
    float reach = inversesqrt(1.0 - nearness), radius_px = 1.0;
#ifndef DEPTH_ONLY
    float depth = mm_is_orthographic() ? 1.0 : max(dot(centre, mm_forward.xyz), radius);
    radius_px = radius * mm_viewport.w / depth;
    reach += 1.0 / radius_px;
#endif
    vec3 sight = mm_ray_through(centre);
    vec3 right = normalize(cross(sight, abs(sight.y) < 0.9 ? vec3(0, 1, 0) : vec3(1, 0, 0)));
    vec3 corner = (right * mm_uv.x + cross(right, sight) * mm_uv.y) * reach;
    mm_v_quad = vec4(corner, radius);
    mm_v_ray = vec4(centre + corner * radius, radius_px);
    return mm_clip_from_eye * vec4(mm_v_ray.xyz, 1.0);
}
#endif
