// Works out the move of each link of each robot, for render/deform/joints.py. A move is a
// shift, and then a turn about the robot's origin.
#include "table.glsl"
#include "word table"
#include "turns.glsl"
uniform sampler2D chains;
// A robot's joints and its links, and the row bits of the chains.
uniform uvec4 shape;
layout(location = 0) out uvec4 shift_bits;
layout(location = 1) out uvec4 turn_bits;

vec4 chain_texel(int index) {
    return mm_table_texel(chains, shape.z, uint(index));
}

vec4 floats_at(highp usampler2D table, int index) {
    return uintBitsToFloat(texelFetch(table, ivec2(index % MM_ROW_TEXELS, index / MM_ROW_TEXELS), 0));
}

vec4 unit(vec4 turn) {
    return dot(turn, turn) > 0.0 ? normalize(turn) : vec4(0.0, 0.0, 0.0, 1.0);
}

#ifdef JOINTS
uniform highp usampler2D joints;

// From a link's last step back to the root.
void walk(int robot, int step, inout vec3 shift, inout vec4 turn) {
    while (step >= 0) {
        int at = 2 * int(shape.y) + 3 * step;
        vec4 about = chain_texel(at), anchor = chain_texel(at + 1), axis = chain_texel(at + 2);
        int joint = robot * int(shape.x) + int(about.y);
        float value = floats_at(joints, joint).x, amount = value * about.z + about.w;
        vec4 own = vec4(0.0, 0.0, 0.0, 1.0);
        if (anchor.w == 0.0) {
            float angle = 0.5 * (amount - 6.2831853 * round(amount / 6.2831853));
            own = vec4(axis.xyz * sin(angle), cos(angle));
        } else if (anchor.w == 1.0) {
            shift += axis.xyz * amount;
        } else {
            vec3 vector;
            for (int i = 0; i < 3; i++) vector[i] = floats_at(joints, joint + 1 + i).x;
            own = unit(vec4(mm_turned(axis, vector), value));
        }
        shift = anchor.xyz + mm_turned(own, shift - anchor.xyz);
        turn = mm_times(own, turn);
        step = int(about.x);
    }
}
#endif

#ifdef ASSIGNED
uniform highp usampler2D assigned;
#endif

void main() {
    int texel = int(gl_FragCoord.y) * MM_ROW_TEXELS + int(gl_FragCoord.x);
    int robot = texel / int(shape.y), link = texel - robot * int(shape.y);
    vec3 shift = vec3(0.0);
    vec4 turn = vec4(0.0, 0.0, 0.0, 1.0), place = vec4(0.0), rest = chain_texel(2 * link);
#ifdef ASSIGNED
    place = floats_at(assigned, 2 * texel);
    if (place.w != 0.0) {
        turn = mm_times(unit(floats_at(assigned, 2 * texel + 1)), mm_back(chain_texel(2 * link + 1)));
        shift = place.xyz - mm_turned(turn, rest.xyz);
    }
#endif
#ifdef JOINTS
    if (place.w == 0.0) walk(robot, int(rest.w), shift, turn);
#endif
    turn = normalize(turn); // A GPU's sine is coarse.
    shift_bits = floatBitsToUint(vec4(mm_turned(mm_back(turn), shift), 0.0));
    turn_bits = floatBitsToUint(turn);
}
