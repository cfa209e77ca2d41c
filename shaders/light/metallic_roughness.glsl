// glTF's BRDF, under the sun, the surroundings and the lamps.
#slot fragment
#include "root.glsl"
uniform sampler2D mm_lobes; // See render/shading/lobe_table.py.

// One of three round blurs that add up to what the surface reflects.
vec3 mm_lobe(vec4 lobe, vec3 mirror, vec3 normal) {
    return mm_surroundings(mirror + (normal - mirror) * lobe.x, lobe.y);
}

#slot light
vec3 to_eye = -mm_ray_through(mm_from_eye);
float eye_cosine = clamp(dot(normal, to_eye), 0.0, 1.0);
float alpha = mm_finish.y * mm_finish.y, own_alpha_squared = alpha * alpha;
float alpha_squared = min(own_alpha_squared + mm_normal_spread, 1.0);
vec3 head_on = mix(vec3(0.04), color.rgb, mm_finish.x);
vec3 diffuse = color.rgb * (0.96 * (1.0 - mm_finish.x));

// The table has a band for each lobe.
vec2 size = vec2(textureSize(mm_lobes, 0)), band = vec2(0.0, 1.0 / 3.0);
vec2 place = vec2(mm_root(eye_cosine), mm_root(mm_root(alpha_squared)));
place = (place * (size * vec2(1.0, band.y) - 1.0) + 0.5) / size;
vec3 mirror = 2.0 * eye_cosine * normal - to_eye;
vec4 low = textureLod(mm_lobes, place, 0.0), middle = textureLod(mm_lobes, place + band, 0.0);
vec4 high = textureLod(mm_lobes, place + 2.0 * band, 0.0);
vec3 glossy = mm_lobe(low, mirror, normal) * (head_on * low.z + low.w)
    + mm_lobe(middle, mirror, normal) * (head_on * middle.z + middle.w)
    + (mm_lobe(high, mirror, normal) * high.z + mm_ambient * high.w) * head_on;
// Rough facets hide each other, and keep about 1 / (1 + 2 alpha^2). A pixel's normals hide nothing.
glossy *= (0.5 + alpha_squared) / (0.5 + own_alpha_squared);
mm_ambient = (mm_ambient * diffuse + glossy) * mm_open;

// The sun has a size, so even a mirror shows it.
alpha_squared = max(alpha_squared, 1e-5);
float sun_cosine = max(dot(normal, mm_to_sun.xyz), 0.0);
vec3 halfway = to_eye + mm_to_sun.xyz;
halfway *= inversesqrt(max(dot(halfway, halfway), 1e-12));
vec3 tilt = cross(normal, halfway);
float spread = mix(alpha_squared, 1.0, dot(tilt, tilt));
float hiding = sun_cosine * mm_root(mix(eye_cosine * eye_cosine, 1.0, alpha_squared))
    + eye_cosine * mm_root(mix(sun_cosine * sun_cosine, 1.0, alpha_squared));
float gloss = alpha_squared / (spread * spread * max(2.0 * hiding, 1e-6));
float grazing = 1.0 - abs(dot(to_eye, halfway)), squared = grazing * grazing;
vec3 sun = mix(diffuse + head_on * gloss, vec3(gloss), squared * squared * grazing);

color.rgb = mm_ambient + sun * mm_sun_light.rgb * (sun_cosine * mm_sunlit)
    + mm_lighting * (diffuse + head_on * (low.z + middle.z + high.z + high.w) + low.w + middle.w);
