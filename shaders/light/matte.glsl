#slot light
mm_ambient *= color.rgb;
color.rgb *= mm_lighting;
