// Full block light. The lamps hang above, so that an interior keeps its shapes.
#slot shared
varying float mm_v_lamps;

#slot project
mm_v_lamps = 0.75 + 0.2 * dot(normal, mm_up.xyz);

#slot light
mm_sunlit = mm_open = 0.0;
mm_lighting = mm_block_light.rgb * mm_v_lamps;
