// A point of a cloud that was thinned for a draft. Its normal is as long as the width that is
// enough, and the ratio of its y to its x is how much the point grows at most.
#slot project
if (mm_normal.x > 0.0) {
    float enough_px = length(normal) * abs(mm_px_per_unit(position)) / mm_viewport.z;
    mm_instance.size_px = clamp(
        enough_px, mm_instance.size_px, mm_instance.size_px * mm_normal.y / mm_normal.x);
}
