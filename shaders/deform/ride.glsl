// Places an instance that rides along a track. rail/ride.py has the idea.
//
// The table holds the track's stretches and then the poses, three texels each. A stretch is its start
// as float32 and its length; what float32 left over and the next stretch; and the sine and cosine of
// its heading, its curvature and its gradient.
#slot vertex
#include "table.glsl"
uniform sampler2D mm_ride_table;
// Four to a texel. They start with each train's stretch, then how far into it its tail lies.
uniform sampler2D mm_ride_numbers;
// The row bits of those two, the first pose's texel, and the number of trains.
uniform uvec4 mm_ride_shape;
uniform vec2 mm_ride_lights; // The first and the last number that is a light.
uniform vec3 mm_ride_pivot;
// An instance has these attributes:
//   stations: how far ahead of the tail lie two points that carry its front, and two its back
//   riding: its train, its car, and its frame's shift forwards

mat4 mm_ride_pose = mat4(1.0);

vec4 mm_ride_texel(uint index) {
    return mm_table_texel(mm_ride_table, mm_ride_shape.x, index);
}

float mm_ride_number(float place) {
    uint index = uint(place);
    return mm_table_texel(mm_ride_numbers, mm_ride_shape.y, index >> 2u)[index & 3u];
}

// Moves on to the stretch that holds a distance, and returns its first texel.
vec4 mm_follow_track(inout uint stretch, inout float along) {
    vec4 start = mm_ride_texel(3u * stretch);
    for (int steps = 0; steps < 4096 && along >= start.w; steps++) {
        along -= start.w;
        stretch = uint(mm_ride_texel(3u * stretch + 1u).w);
        start = mm_ride_texel(3u * stretch);
    }
    return start;
}

vec3 mm_track_point(uint stretch, float along, vec3 origin) {
    vec3 start = mm_follow_track(stretch, along).xyz - origin;
    vec4 way = mm_ride_texel(3u * stretch + 2u);
    // A stretch turns little, so these series are more exact than a GPU's sine.
    float turn = way.z * along, t = turn * turn;
    float ahead = along * (1.0 - t / 6.0 * (1.0 - t / 20.0));
    float left = along * turn * 0.5 * (1.0 - t / 12.0 * (1.0 - t / 30.0));
    vec3 onwards = vec3(way.x * ahead + way.y * left, way.w * along, way.y * ahead - way.x * left);
    return start + (mm_ride_texel(3u * stretch + 1u).xyz + onwards);
}

#slot deform
vec3 riding = mm_custom_mm_riding;
vec4 stations = mm_custom_mm_stations;
float rearmost = min(min(stations.x, stations.y), min(stations.z, stations.w));
uint stretch = uint(mm_ride_number(riding.x));
float along = mm_ride_number(riding.x + float(mm_ride_shape.w)) + rearmost;
vec3 origin = mm_follow_track(stretch, along).xyz;
stations += along - rearmost;
vec3 front = mm_track_point(stretch, stations.x, origin);
vec3 back = mm_track_point(stretch, stations.z, origin);
if (stations.x != stations.y) {
    front = 0.5 * (front + mm_track_point(stretch, stations.y, origin));
    back = 0.5 * (back + mm_track_point(stretch, stations.w, origin));
}
vec3 forward = normalize(front - back), left = normalize(vec3(forward.z, 0.0, -forward.x));
mat4 matrix = mat4(mat3(left, cross(forward, left), forward));
matrix[3].xyz = 0.5 * (front + back) + forward * riding.z;
mat4 own = mat4(mm_instance.linear);
own[3].xyz = mm_instance.position;
matrix = matrix * own * mm_ride_pose;
mm_instance.position = origin;
mm_instance.shift += (matrix * vec4(mm_ride_pivot, 1.0)).xyz;
mm_instance.linear = mat3(matrix);
uint light = uint(mm_ride_number(min(mm_ride_lights.x + riding.y, mm_ride_lights.y)));
mm_instance.light = vec2(light & 255u, light >> 8u);
