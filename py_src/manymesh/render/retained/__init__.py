"""The sets that stay on the GPU from frame to frame."""
