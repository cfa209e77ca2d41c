// Where removals have left gaps between serial numbers, the table starts with each one's row.
#slot deform
mm_keyframe_row = uint(mm_keyframe_texel(mm_keyframe_row >> 2u)[mm_keyframe_row & 3u]);
