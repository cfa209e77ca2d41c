// Every mesh, on every path: the instance's inputs are attributes, or uniforms when per object,
// or fetched from textures in a listed draw.
#define VARYING out
#ifdef LISTED
#include "word table"
ivec2 mm_word_at(int texel) { return ivec2(texel % MM_ROW_TEXELS, texel / MM_ROW_TEXELS); }
#endif
#include "inputs"
#ifdef LISTED
#include "listed.glsl"
#endif
#include "view.glsl"
#include "tag bits"
#include "srgb.glsl"
#include "mesh_varyings.glsl"
#include "mesh_transform.glsl"
#if defined(KEYFRAMES) || defined(RIDING) || defined(SKINNED)
#include "mesh_motion.glsl"
#endif
#include "vertex declarations"

// The eye, from the origin of the instance positions, as a float32 and what that left over.
// The w of the first is -1 when this draw's instances are mirrored.
uniform vec4 mm_eye_high;
uniform vec3 mm_eye_low;
uniform vec4 mm_material_color;
uniform vec3 mm_material_emissive;
// The class of instance that this draw is for, the oldest serial number, and the draw limit.
uniform uvec4 mm_select;
uniform vec4 mm_tint;
#ifdef SHAPED
#include "shape.vert"
#endif

void main() {
#ifdef LISTED
    mm_fetch_instance();
#endif
    vec3 position = mm_vertex;
    vec3 normal = mm_normal;
#ifdef MOVED
    mm_move_instance();
#endif
#ifdef SKINNED
    mm_skin(position, normal);
#endif
    vec2 uv = vec2(0.0);
#ifdef UVS
    uv = mm_uv;
#endif
    vec3 mm_paint = linear_from_unit_srgb(mm_color.rgb);
#ifdef PLACEMENT_COLORS
    mm_paint *= mm_placement_texel(3).rgb;
#endif
    vec4 color = vec4(mm_paint, mm_color.a) * mm_material_color;
#ifdef VERTEX_COLORS
    color *= mm_vertex_color;
#endif
    int mm_instance_id = 0;
#ifdef TAGGED
    mm_instance_id = int(mm_tag >> MM_SERIAL_SHIFT);
#endif

    // Subtracting the large parts first keeps the small ones, however far from the origin.
#ifdef MATRIX
    vec3 mm_origin = mm_matrix[3].xyz - mm_eye_high.xyz;
#else
    vec3 mm_origin = mm_position - mm_eye_high.xyz;
#endif
#ifdef WIDE
    mm_origin += mm_position_low - mm_eye_low;
#else
    mm_origin -= mm_eye_low;
#endif
    // Metal may fold those subtractions into one, unless the shader calls isnan.
    mm_origin = isnan(mm_eye_high.w) ? vec3(0.0) : mm_origin;
#ifdef MOVED
    mm_origin += mm_moved_shift;
#endif

#ifdef PLACED
    mat4 mm_placement = mm_model_from_mesh();
    vec3 mm_shift = mm_placement[3].xyz;
    vec3 mm_unused = vec3(0.0);
#ifdef MATRIX
    mm_apply(mat3(mm_matrix), mm_shift, mm_unused);
#else
    mm_apply_rotation_scale(mm_rotation, mm_scale, mm_shift, mm_unused);
#endif
    mm_origin += mm_shift;
#endif

    {
        float time = mm_eye_and_time.w;
        vec3 instance_position = mm_origin + mm_eye_and_time.xyz;
#include "vertex locals"
#include "vertex hook"
    }

#ifdef BACK_FIRST
    normal *= float(gl_VertexID & 1) * 2.0 - 1.0;
#endif
#ifdef PLACED
    mm_apply(mat3(mm_placement), position, normal);
#endif
#ifdef MATRIX
    mm_apply(mat3(mm_matrix), position, normal);
#else
    mm_apply_rotation_scale(mm_rotation, mm_scale, position, normal);
#endif
    position += mm_origin;
#ifdef SHAPED
    gl_Position = mm_shape(position, normal, color);
#else
    gl_Position = mm_clip_from_eye * vec4(position, 1.0);
#endif
#ifdef RETAINED
    // A run may span slots that are empty, hidden or another draw's. Those leave the screen.
    bool mm_selected = (mm_tag & MM_CLASS_MASK) == mm_select.x
        && (((mm_tag >> MM_SERIAL_SHIFT) - mm_select.y) & MM_SERIAL_MASK) < mm_select.z;
    gl_Position = mm_selected ? gl_Position : vec4(2.0, 2.0, 2.0, 1.0);
#endif

#ifdef COLOR_IS_SRGB
    color.rgb = srgb_from_linear(color.rgb);
#endif
#ifdef HAS_COLOR
    mm_v_color = color;
#endif
#ifdef HAS_UV
    mm_v_uv_and_layer = vec3(uv, mm_light.z + 256.0 * mm_light.w);
#endif
#ifdef HAS_NORMAL
    normal *= mm_eye_high.w * inversesqrt(max(dot(normal, normal), 1e-37));
    // The lightmap: block and sky levels brighten slowly at first, as they do in Minecraft.
#ifdef FULL_LIGHT
    vec2 mm_levels = vec2(1.0, 0.0);
#else
    vec2 mm_levels = mm_light.xy / (1020.0 - 3.0 * mm_light.xy);
#endif
    mm_v_normal_and_sky = vec4(normal, mm_levels.y);
#endif
#ifdef LIT
    mm_v_block = mm_levels.x;
#ifdef FULL_LIGHT
    // Lamps hang above, so that an interior keeps its shapes.
    mm_v_block *= 0.75 + 0.2 * dot(normal, mm_up.xyz);
#endif
#endif
#ifdef HAS_FROM_EYE
    mm_v_from_eye = position;
#endif
#ifdef EMISSIVE
    mm_v_emissive = mm_material_emissive * mm_paint;
#endif
#ifdef COLOR_HOOK
    mm_v_instance_id = mm_instance_id;
#endif
#ifdef TINT
    mm_v_tint = mm_tint;
#ifdef RETAINED
    mm_v_tint = (mm_tag & MM_PENDING_MARK) != 0u ? vec4(1.0, 0.12, 0.03, 0.85) : mm_v_tint;
    mm_v_tint = (mm_tag & MM_SENT_MARK) != 0u ? vec4(0.25, 1.0, 0.2, 0.9) : mm_v_tint;
#endif
#endif
}
