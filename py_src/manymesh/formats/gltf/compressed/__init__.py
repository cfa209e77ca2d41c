"""Draco and meshopt, by their makers' WebAssembly decoders."""
