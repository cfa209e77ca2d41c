// An instance's block and sky levels. They brighten slowly at first, as they do in Minecraft.
#slot shared
varying vec2 mm_v_levels;

#slot project
mm_v_levels = mm_instance.light / (1020.0 - 3.0 * mm_instance.light);

#slot light
mm_sunlit *= mm_v_levels.y;
mm_open *= mm_v_levels.y;
mm_lighting = mm_block_light.rgb * mm_v_levels.x;
