// An opaque edge covers whole samples. Rounded here, that is the same on every GPU.
#slot discard
float samples = max(mm_target.x, 1.0);
mm_covering = floor(mm_covering * samples + 0.5) / samples;
