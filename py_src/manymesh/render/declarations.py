"""What Python and the shaders must agree on. The shaders' side is generated from here."""

from manymesh.gpu.block import UniformBlock
from manymesh.gpu.program import Declarations
from manymesh.gpu.table import ROW_BITS

# What a view shares between its draws. Positions are relative to the eye; colours are linear.
VIEW = UniformBlock(
    "View",
    mm_clip_from_eye="mat4",
    mm_eye_and_time="vec4",
    mm_forward="vec4",  # w is 1 if the rays are parallel.
    mm_viewport="vec4",  # Width and height in device pixels, those in a CSS pixel, and `focal_px`.
    mm_target="vec4",  # x is the number of samples in a pixel.
    mm_to_sun="vec4",
    mm_up="vec4",
    mm_sun_light="vec4",
    mm_sky_light="vec4",
    mm_ground_light="vec4",
    mm_block_light="vec4",
)

CUSTOM = "mm_custom_"  # Starts the shader input of a custom attribute.
SEGMENT, SEGMENT_END_COLOR = "segment", "end_color"  # Attributes of a line's pieces.
PLACEMENTS_PER_ROW = 256  # Of the texture that holds a part's placements.
FIRST_QUEUED_RANK = 1 << 40  # Sets of queued calls come after every retained set.

# A tag is an instance's serial number, above two bits of marks and four of its class.
CLASS_MASK = 15
PENDING_MARK, SENT_MARK = 1 << 4, 2 << 4  # For the view that tints uploads.
SERIAL_SHIFT = 6
SERIAL_MASK = (1 << (32 - SERIAL_SHIFT)) - 1


def constants_glsl(glsl_type: str, **values: int) -> tuple[str, str]:
    """A snippet that declares each value under its name."""
    lines = (
        f"const {glsl_type} {name} = {glsl_type}({value});\n" for name, value in values.items()
    )
    return "generated constants", "".join(lines)


DECLARATIONS = Declarations(
    blocks=(VIEW,),
    snippets={
        "tag bits": constants_glsl(
            "uint",
            MM_CLASS_MASK=CLASS_MASK,
            MM_PENDING_MARK=PENDING_MARK,
            MM_SENT_MARK=SENT_MARK,
            MM_SERIAL_SHIFT=SERIAL_SHIFT,
            MM_SERIAL_MASK=SERIAL_MASK,
        ),
        "word table": constants_glsl("int", MM_ROW_TEXELS=1 << ROW_BITS),
        "placement table": constants_glsl("int", MM_PLACEMENTS_PER_ROW=PLACEMENTS_PER_ROW),
    },
)
