// An instance of a draft stands for others, and is enlarged to cover them. mm_draft_sizes has how
// much it grows at most; for a point or a line, the width in the world that is enough; and how
// many it stands for.
#slot deform
if (mm_instance.size_px == 0.0) {
    position *= mm_draft_sizes.x;
    normal *= mm_draft_sizes.x;
}

#slot project
float growth = mm_draft_sizes.x;
if (mm_instance.size_px > 0.0) {
    float enough_px = mm_draft_sizes.y * abs(mm_px_per_unit(position)) / mm_viewport.z;
    growth = clamp(enough_px / mm_instance.size_px, 1.0, growth);
    mm_instance.size_px *= growth;
}
// What it lacks in area, a translucent one makes up for in opacity.
float layers = max(mm_draft_sizes.z / (growth * growth), 1.0);
color.a = color.a < 1.0 ? 1.0 - pow(1.0 - color.a, layers) : color.a;
