// The depth of a sphere's surface, in place of its quad's.
#slot surface
vec4 clip = mm_clip_from_eye * vec4(mm_from_eye, 1.0);
gl_FragDepth = 0.5 + 0.5 * clip.z / clip.w;
mm_covering *= step(-clip.w, clip.z);
