// In a listed draw, the instance's inputs are variables, which mm_fetch_instance fills.
uniform highp usampler2D mm_list;
uniform int mm_first_draw;
uvec2 mm_entry;

void mm_fetch_instance() {
    int draw = mm_first_draw;
#ifdef MULTI_DRAW
    draw += gl_DrawID;
#endif
    int first = int(texelFetch(mm_list, mm_word_at(draw), 0).x);
    mm_entry = texelFetch(mm_list, mm_word_at(first + gl_InstanceID), 0).xy;
    mm_fetch_record(int(mm_entry.x));
}
