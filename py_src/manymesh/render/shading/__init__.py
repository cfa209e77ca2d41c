"""Chooses the modules of each mesh program. shaders/mesh.vert and mesh.frag have their slots."""
