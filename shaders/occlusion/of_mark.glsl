// What a point or a line leaves in the layer that surfaces.glsl reads. Only fog lessens its share.
#slot fragment
#include "occlusion/ambient_share.glsl"

#slot light
mm_ambient = color.rgb;

#slot output
float share = mm_ambient_share(mm_ambient, color.rgb);
mm_out_surfaces = vec4(vec3(128.0 - 127.0 * share, 128.0, 128.0) / 255.0, 1.0);
