#slot project
gl_Position = mm_clip_from_eye * vec4(position, 1.0);
