// How metallic and how rough a surface is.
#slot fragment
uniform vec2 mm_material_finish;
vec2 mm_finish;
float mm_normal_spread; // Within the pixel. It roughens what would otherwise sparkle.

#slot surface
mm_finish = mm_material_finish;
vec3 across = dFdx(normal), down = dFdy(normal);
float turn = dot(across, across) + dot(down, down);
// A broad curve needs only what keeps the sun in view. A small shape needs more, or it flickers.
mm_normal_spread = min(turn * min(0.1 + 120.0 * turn, 0.5), 0.18);
