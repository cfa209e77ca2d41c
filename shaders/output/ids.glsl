// Says what is drawn at each pixel, for render/inspect/id_view.py to read.
#slot shared
flat varying uvec3 mm_v_ids;

#slot vertex
uniform uint mm_draw_id;
// The first slot of a run, and how many instances each record serves. Other draws leave it zero.
uniform ivec2 mm_run;

#slot project
int slot = mm_run.y > 0 ? mm_run.x + gl_InstanceID / mm_run.y : mm_instance.slot;
uint size = uint(ceil(min(mm_instance.size_px * 16.0, 255.0)));
mm_v_ids = uvec3(mm_draw_id << 8u | size, slot, mm_vertex_number);

#slot fragment
layout(location = 0) out uvec4 mm_out_ids;

#slot output
mm_out_ids = uvec4(mm_v_ids, floatBitsToUint(dot(mm_from_eye, mm_forward.xyz)));
