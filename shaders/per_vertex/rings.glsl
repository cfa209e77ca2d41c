// The triangles about each vertex, as render/deform/rings.py lays them out.
#slot shared
uniform highp usampler2D mm_rings;
const uint MM_RING_VERTEX = 0x3FFFFFFFu;

// The first of its texels, and the one after the last. Each has the other corners of two triangles.
uvec2 mm_ring_of(uint vertex) {
    uvec4 two = mm_lane_texel(mm_rings, vertex >> 1u);
    return (vertex & 1u) == 0u ? two.xy : two.zw;
}
