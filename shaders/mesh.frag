#define VARYING in
#include "view.glsl"
#include "srgb.glsl"
#include "mesh_varyings.glsl"
#include "fragment declarations"
#ifdef SHADOWS
#include "shadow.glsl"
#endif
#ifdef FOG
#include "fog.glsl"
#endif

#if defined(TEXTURE_ARRAY)
uniform sampler2DArray mm_texture;
#elif defined(TEXTURE)
uniform sampler2D mm_texture;
#endif
uniform float mm_alpha_cutoff;
#ifdef COVERAGE
#include "coverage.glsl"
#endif
#ifdef SHAPED
#include "shape.frag"
#endif

#ifndef DEPTH_ONLY
layout(location = 0) out vec4 mm_out_srgb;
#endif
#ifdef GLOW
layout(location = 1) out vec4 mm_out_glow;
#endif

void main() {
#ifdef SHAPED
    float mm_covering = mm_in_samples(mm_coverage());
    if (mm_covering == 0.0) discard;
#endif
#if defined(SPHERES)
    vec3 mm_from_eye = mm_sphere_from_eye;
#elif defined(HAS_FROM_EYE)
    vec3 mm_from_eye = mm_v_from_eye;
#endif
#ifdef HAS_COLOR
    vec4 texel = vec4(1.0);
#if defined(COVERAGE)
    texel = covering_texel(mm_v_uv_and_layer);
#elif defined(TEXTURE_ARRAY)
    texel = texture(mm_texture, mm_v_uv_and_layer);
#elif defined(TEXTURE)
    texel = texture(mm_texture, mm_v_uv_and_layer.xy);
#endif
#if !defined(CUTOUT) && !defined(BLENDED_MATERIAL)
    texel.a = 1.0;
#endif
    vec4 color = mm_v_color * texel;
#if defined(HAS_NORMAL) && defined(SPHERES)
    vec3 normal = mm_sphere_normal;
#elif defined(HAS_NORMAL)
    vec3 normal = mm_v_normal_and_sky.xyz;
    normal *= inversesqrt(max(dot(normal, normal), 1e-12));
#ifdef DOUBLE_SIDED
    normal = gl_FrontFacing ? normal : -normal;
#endif
#endif
#ifdef COLOR_HOOK
    {
        float time = mm_eye_and_time.w;
        vec2 uv = mm_v_uv_and_layer.xy;
        vec3 to_eye = -mm_ray_through(mm_from_eye);
        int mm_instance_id = mm_v_instance_id;
#include "fragment locals"
#include "color hook"
    }
#endif
#if defined(CUTOUT) && defined(BLENDED)
    // A faded instance keeps its holes, but must not become one.
    if (texel.a < mm_alpha_cutoff) discard;
#elif defined(CUTOUT)
    if (color.a < mm_alpha_cutoff) discard;
#endif
#endif

#ifndef DEPTH_ONLY
#ifndef BLENDED
    color.a = 1.0;
#endif
#ifdef SHAPED
    color.a *= mm_covering;
#endif
#ifdef TINT
    color.rgb = mix(color.rgb, mm_v_tint.rgb, mm_v_tint.a);
#endif
#ifdef LIT
    float sun = max(dot(normal, mm_to_sun.xyz), 0.0);
#ifdef SHADOWS
    sun *= sun_visibility(mm_from_eye, normal);
#endif
    vec3 sky = mix(mm_ground_light.rgb, mm_sky_light.rgb, dot(normal, mm_up.xyz) * 0.5 + 0.5);
    vec3 daylight = (sky + mm_sun_light.rgb * sun) * mm_v_normal_and_sky.w;
    color.rgb *= daylight + mm_block_light.rgb * mm_v_block;
#endif
    vec3 glow = vec3(0.0);
#ifdef EMISSIVE
    glow = mm_v_emissive;
#ifndef PLAIN_EMISSIVE
    glow *= texel.rgb;
#endif
    color.rgb += glow;
#endif
#ifdef FOG
    float fog = fog_amount(mm_ray_length(mm_from_eye));
    color.rgb = mix(color.rgb, air_color(mm_ray_through(mm_from_eye)), fog);
    glow *= 1.0 - fog;
#endif
#ifndef COLOR_IS_SRGB
    color.rgb = srgb_from_linear(color.rgb);
#endif
    mm_out_srgb = color;
#ifdef GLOW
    mm_out_glow = vec4(glow, color.a);
#endif
#endif
}
