"""From instances to draw calls."""
