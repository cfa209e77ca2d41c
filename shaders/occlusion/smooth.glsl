// Brings together the 3 x 3 cells among which estimate.glsl has shared out its rays.
#define STRIDE 1
#define TOLERANCE_PX 3.0
#include "occlusion/average.glsl"
