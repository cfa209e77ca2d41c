"""Turns what the overlay recorded into a few instanced draws."""
