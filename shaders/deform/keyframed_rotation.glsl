// Turns the short way round, at an even pace. The result need not be unit.
#slot deform
uvec2 at = mm_keyframes_of(1);
vec4 first = normalize(mm_keyframe_texel(at.x)), second = normalize(mm_keyframe_texel(at.y));
float cosine = dot(first, second);
vec2 shares = vec2(1.0 - mm_keyframe_moment.z, mm_keyframe_moment.z);
if (abs(cosine) < 0.999) shares = sin(shares * acos(abs(cosine)));
vec4 blend = first * shares.x + second * (cosine < 0.0 ? -shares.y : shares.y);
mm_instance.rotation = mm_is_keyframed ? blend : mm_instance.rotation;
