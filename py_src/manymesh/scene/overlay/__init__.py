"""The 2D layer over the picture, and the guides that are drawn in it."""
