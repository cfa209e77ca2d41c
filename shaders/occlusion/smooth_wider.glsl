// So few rays leave blotches on a floor. Only what lies flat is averaged over this wider reach.
#define STRIDE 3
#define TOLERANCE_PX 0.5
#include "occlusion/average.glsl"
