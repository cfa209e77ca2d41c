// Moves an instance to one of the places where its model holds the mesh. In the table, the three
// rows of each matrix lie side by side, and then any colour.
#slot vertex
#include "placement table"
uniform sampler2D mm_placements;
uniform int mm_texels_per_placement;
mat4 mm_model_from_mesh;

vec4 mm_placement_texel(int column) {
    column += mm_instance.copy % MM_PLACEMENTS_PER_ROW * mm_texels_per_placement;
    return texelFetch(mm_placements, ivec2(column, mm_instance.copy / MM_PLACEMENTS_PER_ROW), 0);
}

#slot deform
mm_model_from_mesh = transpose(mat4(
    mm_placement_texel(0), mm_placement_texel(1), mm_placement_texel(2), vec4(0.0, 0.0, 0.0, 1.0)
));
vec3 shift = mm_model_from_mesh[3].xyz, unused = vec3(0.0);
mm_place(shift, unused);
mm_instance.shift += shift;
