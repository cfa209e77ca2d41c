"""A renderer's side of a set of instances: what the GPU holds of it, and what it lacks."""
