"""Surfaces: meshes whose vertices move, and have columns of their own."""
