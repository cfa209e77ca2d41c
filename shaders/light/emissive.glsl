#slot shared
flat varying vec3 mm_v_emissive;

#slot vertex
uniform vec3 mm_material_emissive;

#slot project
mm_v_emissive = mm_material_emissive * mm_paint;

#slot surface
mm_glow = mm_v_emissive;

#slot light
color.rgb += mm_glow;
