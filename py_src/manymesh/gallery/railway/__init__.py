"""The railway scene, in scene.py, and its landscape."""
