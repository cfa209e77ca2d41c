"""The passes of a frame. An effect's module is imported when a scene first turns it on."""
