// What a view shares between its draws. Positions are relative to the eye; colours are linear.
layout(std140) uniform View {
    mat4 mm_clip_from_eye;
    vec4 mm_eye_and_time;
    vec4 mm_to_sun;
    vec4 mm_up;
    vec4 mm_sun_light;
    vec4 mm_sky_light;
    vec4 mm_ground_light;
    vec4 mm_block_light;
};
