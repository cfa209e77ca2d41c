#slot surface
mm_glow *= mm_texel.rgb;
