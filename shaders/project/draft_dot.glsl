// A mesh in a draft, as a square of the area that it covers. mm_normal has the root of that area,
// as seen along each of its axes. The three sides that face the eye get a strip each.
#slot shared
varying vec4 mm_v_top; // A normal, and where its strip ends.
varying vec4 mm_v_middle;
varying vec3 mm_v_bottom;

#slot project
vec3 widths_px = mm_normal * (mm_draft_sizes.x * mm_px_per_unit(position)), nowhere = vec3(0.0);
mat3 sides = matrixCompMult(outerProduct(widths_px, widths_px), mat3(1.0));
for (int side = 0; side < 3; side++) mm_place(nowhere, sides[side]);
vec3 seen = mm_ray_through(position) * sides;
for (int side = 0; side < 3; side++) {
    sides[side] *= inversesqrt(max(dot(sides[side], sides[side]), 1e-37));
    sides[side] *= seen[side] > 0.0 ? -1.0 : 1.0;
}
seen = abs(seen);
float area_px = seen.x + seen.y + seen.z;
mm_v_top = vec4(sides[1], seen.y / area_px);
mm_v_middle = vec4(sides[0], (seen.y + seen.x) / area_px);
mm_v_bottom = sides[2];
gl_PointSize = sqrt(area_px);
// No point is smaller than a pixel, so fewer of the smaller ones are drawn.
uvec3 bits = floatBitsToUint(mm_instance.position) * uvec3(0x9E3779B1u, 0x85EBCA6Bu, 0xC2B2AE35u);
mm_instance.shows = mm_instance.shows && area_px * 256.0 > float((bits.x ^ bits.y ^ bits.z) >> 24);

#slot surface
float down = gl_PointCoord.y;
normal = down < mm_v_top.w ? mm_v_top.xyz : down < mm_v_middle.w ? mm_v_middle.xyz : mm_v_bottom;
