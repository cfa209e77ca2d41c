// Where the ids have gaps, an instance's row is found in a list of them.
#slot vertex
uniform highp usampler2D mm_serials;

#slot deform
int rows = int(mm_data_texel(mm_steps, 0).y);
mm_data_row = mm_data_find(mm_serials, 0, rows, uvec2(mm_data_row, 0));
