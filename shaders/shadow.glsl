// How much of the sun reaches a surface. Two cascades lie side by side in one depth texture.
#include "Shadow"
uniform highp sampler2DShadow shadow_map;

// Where a point falls in a cascade. w is 0 at the centre and 1 at the rim.
vec4 shadow_place(mat4 clip_from_eye, vec2 depth_scale, vec3 point) {
    vec3 clip = (clip_from_eye * vec4(point, 1.0)).xyz;
    return vec4(clip, max(max(abs(clip.x), abs(clip.y)), clip.z * depth_scale.x + depth_scale.y));
}

float sun_visibility(vec3 from_eye, vec3 normal) {
    // Lift the point off its own surface, the more so the flatter the light.
    float facing = dot(normal, shadow_to_sun.xyz);
    vec3 lift = normal * (0.4 + 1.6 * sqrt(max(1.0 - facing * facing, 0.0))) + shadow_to_sun.xyz;

    vec4 near = shadow_place(
        shadow_clip_from_eye[0], shadow_depth_scale.xy, from_eye + lift * shadow_texels.x);
    vec4 far = shadow_place(
        shadow_clip_from_eye[1], shadow_depth_scale.zw, from_eye + lift * shadow_texels.y);
    // Dithering the seam costs less than filtering both cascades.
    float noise = fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403)));
    bool use_far = shadow_to_sun.w > 1.5 && near.w > 0.9 + 0.08 * noise;
    vec4 place = use_far ? far : near;

    vec3 uvz = place.xyz * vec3(0.25, 0.5, 0.5) + vec3(use_far ? 0.75 : 0.25, 0.5, 0.5);
    // Four bilinear comparisons make a tent three texels wide.
    vec3 reach = vec3(0.5 * shadow_texels.zw, 0.0);
    vec3 across = vec3(reach.x, -reach.y, 0.0);
    float lit = textureLod(shadow_map, uvz + reach, 0.0) + textureLod(shadow_map, uvz - reach, 0.0)
        + textureLod(shadow_map, uvz + across, 0.0) + textureLod(shadow_map, uvz - across, 0.0);
    float fade = use_far || shadow_to_sun.w < 1.5 ? smoothstep(0.85, 0.99, place.w) : 0.0;
    return mix(lit * 0.25, 1.0, fade);
}
