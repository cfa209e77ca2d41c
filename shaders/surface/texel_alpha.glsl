#slot surface
color.a *= mm_texel.a;
