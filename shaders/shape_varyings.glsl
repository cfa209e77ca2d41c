// The varyings of points, lines and spheres.
#ifdef POINTS
VARYING float mm_v_radius_px;
#endif
#ifdef LINES
// Times w, which undoes the perspective: pixels before the start, past the end and aside, and
// half the width.
VARYING vec4 mm_v_line;
#if defined(SEGMENT) && defined(BLENDED)
// Times w too: where the segment before this one starts, in pixels along and aside; 1 if there is one.
VARYING vec3 mm_v_previous;
#endif
#endif
#ifdef SPHERES
VARYING vec4 mm_v_quad; // From the centre, in radii. w is the radius.
VARYING vec4 mm_v_ray; // From the eye. w is the radius in pixels.
#endif
