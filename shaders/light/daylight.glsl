// Adds the sun and the surroundings to the lamps.
#slot light
float sun = max(dot(normal, mm_to_sun.xyz), 0.0) * mm_sunlit;
mm_ambient *= mm_open;
mm_lighting += mm_ambient + mm_sun_light.rgb * sun;
