#slot shared
varying vec3 mm_v_from_eye;

#slot project
mm_v_from_eye = position;

#slot surface
mm_from_eye = mm_v_from_eye;
