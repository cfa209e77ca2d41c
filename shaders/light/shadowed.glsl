#slot fragment
#include "shadow.glsl"

#slot light
mm_sunlit *= sun_visibility(mm_from_eye, normal);
