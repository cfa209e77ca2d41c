// A run may span slots that are empty, hidden or another draw's. Their tags tell them apart.
#slot vertex
// The class of instance that this draw is for, the oldest serial number, and the draw limit.
uniform uvec4 mm_select;

#slot fetch
mm_instance.serial = mm_instance.tag >> MM_SERIAL_SHIFT;
mm_instance.shows = (mm_instance.tag & MM_CLASS_MASK) == mm_select.x
    && ((mm_instance.serial - mm_select.y) & MM_SERIAL_MASK) < mm_select.z;
