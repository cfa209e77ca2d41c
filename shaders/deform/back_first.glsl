// The mesh's buffers hold each vertex twice, and the even ones face backwards: see gpu/geometry.py.
#slot fetch
mm_vertex_number >>= 1;

#slot deform
normal *= float(gl_VertexID & 1) * 2.0 - 1.0;
