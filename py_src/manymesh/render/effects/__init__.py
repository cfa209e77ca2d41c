"""The frame graph, and a module for each effect, which is imported when a scene turns it on."""
