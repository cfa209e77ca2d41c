// Which side is seen, where each triangle is there twice: see deform/back_first.glsl.
#slot shared
varying float mm_side;

#slot project
mm_side = float(gl_VertexID & 1) * 2.0 - 1.0;
