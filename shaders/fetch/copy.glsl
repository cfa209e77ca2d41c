// A mesh that its model holds K times is drawn K times for each record, with divisor K.
#slot vertex
uniform int mm_placement_count;

#slot fetch
mm_instance.copy = gl_InstanceID % mm_placement_count;
