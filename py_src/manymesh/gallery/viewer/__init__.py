"""The viewer of models, tables and packs, in scene.py."""
