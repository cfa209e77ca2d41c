"""Bytes in, Model out. No GL."""
