// The light from all around. render/shading/panorama.py lays out its tiles.
#slot fragment
uniform sampler2D mm_environment;

const float MM_TO_COLUMN = MM_SHARP_PX / MM_BLURRED_PX;
const vec2 MM_TILE = 1.0 / vec2(MM_TO_COLUMN + MM_LAST_LEVEL / MM_TO_COLUMN, MM_TO_COLUMN);

// `place` is from -1 to 1 in a tile. Its level is from 1, since 0 is the sharp one.
vec2 mm_in_blurred_tile(vec2 place, float level) {
    const vec2 REACH = MM_TILE * (0.5 - 0.5 / MM_BLURRED_PX);
    const vec2 MIDDLE = MM_TILE * vec2(MM_TO_COLUMN + 0.5, 0.5);
    float columns = (level - 1.0) / MM_TO_COLUMN, column = floor(columns);
    return place * REACH + MIDDLE + vec2(column * MM_TILE.x, columns - column);
}

vec3 mm_environment_at(vec2 uv) {
    return textureLod(mm_environment, uv, 0.0).rgb;
}

vec2 mm_environment_place(vec3 direction) {
    direction = mm_up.z > 0.5 ? vec3(direction.xz, -direction.y) : direction;
    direction *= 1.0 / max(dot(abs(direction), vec3(1.0)), 1e-20);
    float fold = max(-direction.y, 0.0);
    vec2 folded = mix(vec2(fold), vec2(-fold), lessThan(direction.xz, vec2(0.0)));
    return direction.xz + folded;
}

// The direction need not be unit.
vec3 mm_surroundings(vec3 direction, float root_of_blur) {
    const vec2 MIDDLE = MM_TILE * (0.5 * MM_TO_COLUMN), REACH = MIDDLE * (1.0 - 1.0 / MM_SHARP_PX);
    vec2 place = mm_environment_place(direction);
    float level = (MM_LAST_LEVEL + MM_SKIPPED_LEVELS) * root_of_blur - MM_SKIPPED_LEVELS;
    level = clamp(level, 0.0, MM_LAST_LEVEL - 0.001);
    float lower = floor(level);
    vec2 sharper = level < 1.0 ? place * REACH + MIDDLE : mm_in_blurred_tile(place, lower);
    vec2 softer = mm_in_blurred_tile(place, lower + 1.0);
    return mix(mm_environment_at(sharper), mm_environment_at(softer), level - lower);
}

#slot light
mm_ambient = mm_environment_at(mm_in_blurred_tile(mm_environment_place(normal), MM_LAST_LEVEL));
