"""The instancing lab, in scene.py, and its steps."""
