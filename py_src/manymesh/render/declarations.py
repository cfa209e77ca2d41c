"""What Python and the shaders must agree on. The shaders' side is generated from here."""

from manymesh.gpu.block import UniformBlock
from manymesh.gpu.program import Declarations
from manymesh.gpu.word_texture import ROW_TEXELS

# What a view shares between its draws. Positions are relative to the eye; colours are linear.
VIEW = UniformBlock(
    "View",
    binding=0,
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
SHADOW = UniformBlock(
    "Shadow",
    binding=2,
    shadow_clip_from_eye="mat4[2]",
    shadow_depth_scale="vec4",  # Per cascade: scale and offset from depth to radii behind it.
    shadow_texels="vec4",  # A texel of each cascade in world units; then a texel in u and v.
    shadow_to_sun="vec4",  # w is the number of cascades.
)
ATMOSPHERE = UniformBlock(
    "Atmosphere",
    binding=3,
    air_horizon="vec4",  # w is where the fog starts.
    air_zenith="vec4",  # w is 1 over the fog's depth.
    air_haze="vec4",  # Sunlight scattered around the sun. w is 1 at night.
    air_to_sun="vec4",
    air_up="vec4",
)
SKY = UniformBlock(
    "Sky",
    binding=4,
    ray_forward="vec4",  # Through the middle of the picture. w is a pixel's angle, in radians.
    ray_right="vec4",  # What the right edge adds to it.
    ray_up="vec4",
    disc_color="vec4",
)
GRID = UniformBlock(
    "Grid",
    binding=7,
    grid_origin="vec4",  # Where two lines cross.
    grid_u_step="vec4",  # From there to the next crossings.
    grid_v_step="vec4",
    grid_cells="vec4",  # The least and the most steps along u and v.
    grid_color="vec4",  # In sRGB.
)

CUSTOM = "mm_custom_"  # Starts the shader input of a custom attribute.
SEGMENT, SEGMENT_END_COLOR = "segment", "end_color"  # Attributes of a line's pieces.
TEXTURE_UNIT, SHADOW_UNIT, PLACEMENT_UNIT, KEYFRAME_UNIT, POSE_UNIT, INFLUENCE_UNIT = range(6)
RIDE_TABLE_UNIT, RIDE_NUMBERS_UNIT = 6, 7
LIST_UNIT = 8  # A listed draw's list. A texture for each stream of its records follows.
PLACEMENTS_PER_ROW = 256  # Of the texture that holds a part's placements.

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
    blocks=(VIEW, SHADOW, ATMOSPHERE, SKY, GRID),
    texture_units={
        "mm_texture": TEXTURE_UNIT,
        "shadow_map": SHADOW_UNIT,
        "mm_placements": PLACEMENT_UNIT,
        "mm_keyframes": KEYFRAME_UNIT,
        "mm_poses": POSE_UNIT,
        "mm_influences": INFLUENCE_UNIT,
        "mm_ride_table": RIDE_TABLE_UNIT,
        "mm_ride_numbers": RIDE_NUMBERS_UNIT,
        "mm_list": LIST_UNIT,
        **{f"mm_records{stream}": LIST_UNIT + 1 + stream for stream in range(7)},
    },
    snippets={
        "tag bits": constants_glsl(
            "uint",
            MM_CLASS_MASK=CLASS_MASK,
            MM_PENDING_MARK=PENDING_MARK,
            MM_SENT_MARK=SENT_MARK,
            MM_SERIAL_SHIFT=SERIAL_SHIFT,
            MM_SERIAL_MASK=SERIAL_MASK,
        ),
        "word table": constants_glsl("int", MM_ROW_TEXELS=ROW_TEXELS),
        "placement table": constants_glsl("int", MM_PLACEMENTS_PER_ROW=PLACEMENTS_PER_ROW),
    },
)
