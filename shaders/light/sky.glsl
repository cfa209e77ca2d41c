// The sky and the ground, as two halves of a sphere.
#slot light
mm_ambient = mix(mm_ground_light.rgb, mm_sky_light.rgb, dot(normal, mm_up.xyz) * 0.5 + 0.5);
