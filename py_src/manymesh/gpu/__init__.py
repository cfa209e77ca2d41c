"""Buffers, textures, layouts, immutable pipelines and the command encoder."""
