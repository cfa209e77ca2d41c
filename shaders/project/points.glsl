// A disc.
#slot shared
varying float mm_v_radius_px;

#slot project
mm_v_radius_px = mm_radius_px(1.42);
gl_PointSize = 2.0 * mm_v_radius_px + 1.0;
gl_Position = mm_lifted(position, mm_v_radius_px);

#slot surface
float distance_px = mm_length(gl_PointCoord - 0.5) * (2.0 * mm_v_radius_px + 1.0);
mm_covering = mm_covered(mm_v_radius_px, distance_px);
