// Poses a door or a wheel within its car. Its `posing` attribute has its first pose, and the number
// that says how far past that it is.
#slot fetch
float past = mm_ride_number(mm_custom_mm_posing.y);
uint at = mm_ride_shape.z + 3u * (uint(mm_custom_mm_posing.x) + uint(past));
mm_ride_pose = transpose(mat4(
    mix(mm_ride_texel(at), mm_ride_texel(at + 3u), fract(past)),
    mix(mm_ride_texel(at + 1u), mm_ride_texel(at + 4u), fract(past)),
    mix(mm_ride_texel(at + 2u), mm_ride_texel(at + 5u), fract(past)),
    vec4(0.0, 0.0, 0.0, 1.0)
));
