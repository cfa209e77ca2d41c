// VARYING is `out` in the vertex shader and `in` in the fragment shader. A software rasteriser
// pays for each of these per triangle, so a variant declares only those that it reads.
#if !defined(DEPTH_ONLY) || defined(CUTOUT)
#define HAS_COLOR
VARYING vec4 mm_v_color;
#endif
#if defined(TEXTURE) || defined(COLOR_HOOK)
#define HAS_UV
VARYING vec3 mm_v_uv_and_layer;
#endif
#if defined(LIT) || defined(COLOR_HOOK)
#define HAS_NORMAL
VARYING vec4 mm_v_normal_and_sky;
#endif
#if defined(LIT) && (defined(BLENDED) || defined(CUTOUT) || defined(COLOR_HOOK))
VARYING float mm_v_block;
#else
// Nothing reads the alpha here, so the block light takes its place.
#define mm_v_block mm_v_color.a
#endif
#if defined(SHADOWS) || defined(FOG) || defined(COLOR_HOOK)
#define HAS_FROM_EYE
VARYING vec3 mm_v_from_eye;
#endif
// A plain point has one colour, so it is made sRGB once instead of in each fragment.
#if defined(POINTS) && !defined(HAS_UV) && !defined(LIT) && !defined(FOG)
#if !defined(EMISSIVE) && !defined(TINT)
#define COLOR_IS_SRGB
#endif
#endif
#ifdef EMISSIVE
flat VARYING vec3 mm_v_emissive;
#endif
#ifdef COLOR_HOOK
flat VARYING int mm_v_instance_id;
#endif
#ifdef TINT
flat VARYING vec4 mm_v_tint;
#endif
