// One call makes many listed draws.
#slot vertex
#extension GL_ANGLE_multi_draw : require
int mm_draw_number() {
    return gl_DrawID;
}
