"""Colour maps."""
