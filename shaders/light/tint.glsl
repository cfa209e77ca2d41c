// The colour of a view mode, or of an upload that is pending or has just been sent.
#slot shared
flat varying vec4 mm_v_tint;

#slot vertex
uniform vec4 mm_tint;

#slot project
mm_v_tint = (mm_instance.tag & MM_PENDING_MARK) != 0u ? vec4(1.0, 0.12, 0.03, 0.85) : mm_tint;
mm_v_tint = (mm_instance.tag & MM_SENT_MARK) != 0u ? vec4(0.25, 1.0, 0.2, 0.9) : mm_v_tint;

#slot light
color.rgb = mix(color.rgb, mm_v_tint.rgb, mm_v_tint.a);
