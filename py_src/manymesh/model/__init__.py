"""Meshes, materials, colours and transforms. Imports nothing else of manymesh."""
