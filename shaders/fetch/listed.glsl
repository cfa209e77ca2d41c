// A listed draw finds its instance in a list, which render/shading/inputs.py reads the record by.
#slot vertex
#include "word table"
uniform highp usampler2D mm_list;
uniform int mm_first_draw;
uniform int mm_first_entry; // Of a draw that is made in pieces.
int mm_record;

ivec2 mm_word_at(int texel) {
    return ivec2(texel % MM_ROW_TEXELS, texel / MM_ROW_TEXELS);
}

#slot fetch
int first = int(texelFetch(mm_list, mm_word_at(mm_first_draw + mm_draw_number()), 0).x);
ivec2 entry = ivec2(texelFetch(mm_list, mm_word_at(first + mm_first_entry + gl_InstanceID), 0).xy);
mm_record = mm_instance.slot = entry.x;
mm_instance.copy = entry.y;
