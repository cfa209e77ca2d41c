// The shortest turn of +Z onto a vector, as rotation_onto in model/rotations.py has it.
#slot vertex
vec4 mm_rotation_onto(vec3 vector) {
    float size = max(max(abs(vector.x), abs(vector.y)), abs(vector.z));
    if (size == 0.0) return vec4(0.0, 0.0, 0.0, 1.0);
    vec3 unit = normalize(vector / size);
    float aside = dot(unit.xy, unit.xy);
    // Near -Z, 1 + z would cancel to nothing.
    if (unit.z >= 0.0) return vec4(-unit.y, unit.x, 0.0, 1.0 + unit.z);
    if (aside < 1e-20) return vec4(0.0, 1.0, 0.0, 0.0);
    return vec4(-unit.y, unit.x, 0.0, aside / (1.0 - unit.z)) * inversesqrt(aside);
}
