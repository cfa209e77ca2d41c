// A selected instance is magenta, which few colour maps come near. It keeps its shading.
#slot shared
flat varying float mm_v_selected;

#slot project
mm_v_selected = mm_selected.x;

#slot output
float brightness = min(max(max(color.r, color.g), color.b), 1.0);
color.rgb = mix(color.rgb, vec3(1.0, 0.12, 0.86) * (0.55 + 0.45 * brightness), mm_v_selected);
