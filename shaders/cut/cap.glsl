// What the cuts leave is convex, so a ray enters it at one point. A solid that holds that point
// shows a cap there.
#slot fragment
bool mm_is_cap = false;
float mm_cap_lift = 1.0;

struct MmEntry {
    float along; // From the fragment, away from the eye.
    vec3 normal;
    bool exists;
};

// It is a little past the plane, so that a cut along a face caps the solid that it leaves.
MmEntry mm_entry(vec3 from_eye, vec3 sight) {
    MmEntry entry = MmEntry(0.0, vec3(0.0), false);
    for (int at = 0; at < int(mm_cutting.x); at++) {
        float slope = dot(mm_cuts[at].xyz, sight);
        float along = (dot(mm_cuts[at], vec4(from_eye, 1.0)) + mm_cutting.z) / max(-slope, 1e-6);
        if (slope < -1e-6 && (!entry.exists || along > entry.along)) {
            entry = MmEntry(along, mm_cuts[at].xyz, true);
        }
    }
    vec3 point = from_eye + sight * entry.along;
    vec4 clip = mm_clip_from_eye * vec4(point, 1.0);
    entry.exists = entry.exists && clip.z > -clip.w && !mm_is_cut(point, 0.0, mm_cutting.x);
    return entry;
}

// Where solids overlap, their caps lie in one plane. The smaller is lifted more, by at most a few
// pixels, and so shows within the larger. Among equals the colour decides.
float mm_cap_depth(vec3 point, vec3 sight, float size, vec3 color) {
    float px_per_unit = mm_px_per_unit(point);
    float lift_px = max(3.0 - 0.25 * log2(max(size * px_per_unit, 1.0)), 0.0);
    lift_px += 0.2 * dot(color, vec3(0.14, 0.57, 0.29));
    vec4 clip = mm_clip_from_eye * vec4(point - sight * mm_cap_lift * lift_px / px_per_unit, 1.0);
    return 0.5 + 0.5 * clip.z / clip.w;
}
