"""A frame: extract, upload, cull, queue, submit; and why each thing was drawn as it was."""
