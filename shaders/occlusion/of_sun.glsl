// Without shadows nothing else keeps the sun out of a hollow, so it is dimmed along with the sky.
#slot air
mm_ambient = color.rgb - mm_glow;
