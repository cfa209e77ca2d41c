// The sun, and the sky and the ground as two halves of a sphere.
#slot light
float sun = max(dot(normal, mm_to_sun.xyz), 0.0) * mm_sunlit;
vec3 sky = mix(mm_ground_light.rgb, mm_sky_light.rgb, dot(normal, mm_up.xyz) * 0.5 + 0.5);
mm_lighting = sky + mm_sun_light.rgb * sun;
