// In a mesh of several links, the square of a normal's length is one more than its link's number.
#slot fetch
mm_own_link = int(dot(mm_normal, mm_normal) - 0.5);
