// Pixel art packs small faces among empty texels, which would thin them out. One texel decides.
#slot surface
if (mm_texture_level > 0.0) mm_texel.a = max(mm_texel_at(mm_v_uv, 0.0).a, step(0.75, mm_texel.a));
