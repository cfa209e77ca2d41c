// Where removals have left gaps between serial numbers, a table has each one's row.
#slot vertex
uniform highp usampler2D mm_robot_rows;

#slot fetch
ivec2 texel = ivec2(mm_robot % MM_ROW_TEXELS, mm_robot / MM_ROW_TEXELS);
mm_robot = int(texelFetch(mm_robot_rows, texel, 0).x);
