"""Which changed records go up in a frame."""
