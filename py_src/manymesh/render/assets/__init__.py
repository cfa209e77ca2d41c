"""Models and materials, prepared for the GPU."""
