"""STL, PLY and OFF: polygons and colours, without a scene around them."""
