// Reads a set's columns, as render/deform/columns.py lays them out. A key is 64 bits, low word first.
#slot vertex
#include "word table"
uniform highp usampler2D mm_steps;
int mm_data_row;

uvec4 mm_data_texel(highp usampler2D table, int index) {
    return texelFetch(table, ivec2(index % MM_ROW_TEXELS, index / MM_ROW_TEXELS), 0);
}

// The last of some ascending keys that is not above this one.
int mm_data_find(highp usampler2D table, int first, int count, uvec2 key) {
    while (count > 1) {
        int some = count / 2;
        uvec2 edge = mm_data_texel(table, first + some).xy;
        first += edge.y < key.y || (edge.y == key.y && edge.x <= key.x) ? some : 0;
        count -= some;
    }
    return first;
}

// What a rule makes of this instance's value in a column.
uint mm_data_step(highp usampler2D column, int rule) {
    ivec2 steps = ivec2(mm_data_texel(mm_steps, rule).xy);
    uvec2 key = mm_data_texel(column, mm_data_row).xy;
    int found = mm_data_find(mm_steps, steps.x, steps.y, key) - steps.x;
    uvec2 results = mm_data_texel(mm_steps, steps.x + steps.y + found / 2).xy;
    return (found & 1) == 0 ? results.x : results.y;
}

#slot deform
mm_data_row = int((mm_instance.serial - mm_data_texel(mm_steps, 0).x) & MM_SERIAL_MASK);
