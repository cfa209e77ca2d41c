"""Lays out a scene's guides for a view. All but the grid become elements of the overlay."""
