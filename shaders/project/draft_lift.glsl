// A dot stands for the near side of a solid. At its centre, it would lie in its own shadow.
#slot project
position -= mm_ray_through(position) * (0.4 * gl_PointSize / mm_px_per_unit(position));
