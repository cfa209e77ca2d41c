// Moves a part of a robot with its link, as link_moves.frag has worked out. The turn is a part of
// `mm_place`, so that placements and caps follow it too.
#slot vertex
#include "word table"
#include "turns.glsl"
uniform highp usampler2D mm_link_shifts;
uniform highp usampler2D mm_link_turns;
// The oldest serial number, how many after it have arrived, and a robot's links.
uniform uvec4 mm_fleet;
uniform int mm_link;
int mm_robot, mm_own_link;
vec3 mm_link_shift;
vec4 mm_link_turn = vec4(0.0, 0.0, 0.0, 1.0);

#slot fetch
mm_own_link = mm_link;
mm_robot = int((mm_instance.serial - mm_fleet.x) & MM_SERIAL_MASK);
mm_instance.shows = mm_instance.shows && mm_robot < int(mm_fleet.y);

#slot deform
uint at = uint(mm_robot) * mm_fleet.z + uint(mm_own_link);
ivec2 texel = ivec2(at % uint(MM_ROW_TEXELS), at / uint(MM_ROW_TEXELS));
mm_link_shift = uintBitsToFloat(texelFetch(mm_link_shifts, texel, 0).xyz);
mm_link_turn = uintBitsToFloat(texelFetch(mm_link_turns, texel, 0));

#slot place
point = mm_turned(mm_link_turn, point);
normal = mm_turned(mm_link_turn, normal);
