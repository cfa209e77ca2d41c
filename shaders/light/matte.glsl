#slot light
color.rgb *= mm_lighting;
