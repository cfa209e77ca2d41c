"""Automatic levels of detail: coarser triangles over the same vertices."""
