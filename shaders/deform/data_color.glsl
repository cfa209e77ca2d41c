// The colour that a column gives. The instance keeps its alpha, which has chosen its draw.
#slot vertex
uniform highp usampler2D mm_colored;

#slot deform
mm_instance.color.rgb = vec3((uvec3(mm_data_step(mm_colored, 1)) >> uvec3(0, 8, 16)) & 255u) / 255.0;
