// One vec4 of a table made by gpu/table.py.
vec4 mm_table_texel(sampler2D table, uint row_bits, uint index) {
    return texelFetch(table, ivec2(index & ((1u << row_bits) - 1u), index >> row_bits), 0);
}
