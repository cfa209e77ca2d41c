// The material's size for points and lines, which an instance's own replaces.
#slot vertex
uniform float mm_size_px;

#slot fetch
mm_instance.size_px = mm_size_px;
