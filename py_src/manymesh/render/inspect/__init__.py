"""Questions about the last frame."""
