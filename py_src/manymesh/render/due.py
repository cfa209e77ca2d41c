"""What a frame may have to do, as bits. Changes raise them, and they wake the schedule's stages."""

STRUCTURE = 1 << 0  # A set has come, gone or changed its settings; or a material its uniforms.
QUEUED = 1 << 1  # This frame's `scene.draw` calls.
TIME = 1 << 2
ROWS = 1 << 3  # Instances were edited.
CAMERA = 1 << 4
LIGHT = 1 << 5
SIZE = 1 << 6  # Of the picture; or any of the renderer's options.
EFFECTS = 1 << 7  # Or the guides, the cuts or the added passes.
OVERLAY = 1 << 8
IMAGES = 1 << 9  # A texture is loading, or may be wanted at another size.
VIEW = 1 << 10  # A picture has to look again.
BOUNDS = 1 << 11  # A view may see other instances.
DRAWS = 1 << 12  # A set needs other commands.
ORDER = 1 << 13  # Sorted and per-object instances have to be packed again.
TABLE = 1 << 14  # The frame's commands have to be joined again.
POSES = 1 << 15  # A set that has a parent or a deformer has changed.
REST = 1 << 16  # Something wants to know whether the picture is as it was.
LEVELS = 1 << 17  # A set is heavy enough for automatic levels of detail, and lacks them.

EVERYTHING = (1 << 18) - 1
