#slot fragment
#include "fog.glsl"

#slot output
float fog = fog_amount(mm_ray_length(mm_from_eye));
color.rgb = mix(color.rgb, air_color(mm_ray_through(mm_from_eye)), fog);
mm_glow *= 1.0 - fog;
