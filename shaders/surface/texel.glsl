#slot surface
mm_texel *= texture(mm_texture, mm_texture_place(mm_v_uv));
