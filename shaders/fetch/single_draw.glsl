// Each listed draw is a call of its own.
#slot vertex
int mm_draw_number() {
    return 0;
}
