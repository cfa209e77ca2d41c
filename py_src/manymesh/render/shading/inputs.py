"""What an instance can bring to its shader, and the modules that fetch it.

An input is an attribute, or a uniform if it is the same for a whole draw. One that a layout leaves
out has its default, and the program holds no code for it.
"""

from collections.abc import Iterator
from functools import cache
from typing import Literal

from manymesh.gpu.layout import Attribute, Layout, float_type, texel_words
from manymesh.gpu.module import Module
from manymesh.render.declarations import CUSTOM, SEGMENT
from manymesh.scene.sets.fields import SIZE_PX

POSITION = Attribute("mm_position", "vec3")
POSITION_LOW = Attribute("mm_position_low", "vec3")  # What float32 left over.
LINEAR = Attribute("mm_linear", "mat3")
MATRIX = Attribute("mm_matrix", "mat4")  # A position and a linear part in one.
COLOR = Attribute("mm_color", "vec4", "u1", normalized=True)
LIGHT = Attribute("mm_light", "vec4", "u1")  # Block and sky. The other two are spare.
TAG = Attribute("mm_tag", "uint", "u4")
SERIAL = Attribute("mm_serial", "uint", "u4")  # For records that are all drawn, and have no tag.
SET_NUMBER = Attribute("mm_set_number", "float")  # With the serial, it tells instances apart.
DRAFT_SIZES = Attribute("mm_draft_sizes", "vec3")  # For records that stand for others too.
SLOT = Attribute("mm_slot", "float")  # For records that were copied out of their set.

Fetching = Literal["attributes", "uniforms", "list", "multi-draw list"]

# What each input sets.
_STATEMENTS = {
    "mm_uv": "uv = mm_uv.xy;",
    "mm_vertex_color": "color = mm_vertex_color;",
    "mm_matrix": "mm_instance.position = mm_matrix[3].xyz; mm_instance.linear = mat3(mm_matrix);",
    "mm_position": "mm_instance.position = mm_position;",
    "mm_position_low": "mm_instance.position_low = mm_position_low;",
    "mm_rotation": "mm_instance.rotation = mm_rotation;",
    "mm_scale": "mm_instance.scale = mm_scale;",
    "mm_linear": "mm_instance.linear = mat3(mm_linear[0], mm_linear[1], mm_linear[2]);",
    "mm_color": "mm_instance.color = mm_color;",
    "mm_light": "mm_instance.light = mm_light.xy;",
    "mm_layer": "mm_instance.layer = mm_layer;",
    "mm_tag": "mm_instance.tag = mm_tag;",
    "mm_serial": "mm_instance.serial = mm_serial;",
    "mm_slot": "mm_instance.slot = int(mm_slot);",
    "mm_clip": "mm_instance.playing.x = mm_clip;",
    "mm_phase": "mm_instance.playing.y = mm_phase;",
    "mm_speed": "mm_instance.playing.z = mm_speed;",
    CUSTOM + SIZE_PX: f"mm_instance.size_px = vec4({CUSTOM}{SIZE_PX}).x;",
    CUSTOM + SEGMENT: f"mm_instance.size_px = abs({CUSTOM}{SEGMENT}.w);",
}
_SELECT = Module("fetch/select.glsl", only_with=TAG.name)
_LISTED = Module("fetch/listed.glsl", gives=("list",))
_LISTS = {
    "list": (Module("fetch/single_draw.glsl"), _LISTED),
    "multi-draw list": (Module("fetch/multi_draw.glsl"), _LISTED),
}


def custom(name: str, width: int) -> Attribute:
    """An attribute that hooks read by its name."""
    return Attribute(CUSTOM + name, float_type(width))


@cache
def instance_layout(
    streams: tuple[tuple[Attribute, ...], ...], uniforms: tuple[Attribute, ...] = ()
) -> Layout:
    """Equal layouts are one object, and so share their programs."""
    return Layout(streams, uniforms)


@cache
def fetch_modules(mesh: Layout, instances: Layout, fetching: Fetching) -> tuple[Module, ...]:
    """They declare a draw's inputs, and fill `mm_instance` from them."""
    declarations, statements = [mesh.glsl()], list[str]()
    if fetching == "attributes":
        declarations.append(instances.after(mesh).glsl())
    elif fetching == "uniforms":
        declarations += [f"uniform {each.glsl_type} {each.name};" for each in instances.attributes]
    else:
        declarations += [f"{each.glsl_type} {each.name};" for each in instances.attributes]
        for number in range(len(instances.streams)):
            declarations.append(f"uniform highp usampler2D mm_records{number};")
            statements += _read_record(instances, number)
    for name, glsl_type, _, _ in instances.uniforms:
        # As three columns, a mat3 can be set from the device's values.
        declared = f"vec3 {name}[3]" if glsl_type == "mat3" else f"{glsl_type} {name}"
        declarations.append(f"uniform {declared};")
    names = mesh.names | instances.names
    statements += [statement for name, statement in _STATEMENTS.items() if name in names]
    text = "\n".join(["#slot vertex", *declarations, "#slot fetch", *statements])
    gives = (LINEAR.name,) * (MATRIX.name in names)
    return *_LISTS.get(fetching, ()), Module("the draw's inputs", text, gives=gives), _SELECT


def _read_record(layout: Layout, number: int) -> Iterator[str]:
    """Statements that read one stream's inputs from the words of its texture."""
    dtype = layout.dtypes[number]
    width, words = texel_words(dtype.itemsize), []
    for texel in range(texels := dtype.itemsize // 4 // width):
        name, place = f"t{number}_{texel}", f"mm_word_at(mm_record * {texels} + {texel})"
        yield f"uvec4 {name} = texelFetch(mm_records{number}, {place}, 0);"
        words += [f"{name}.{channel}" for channel in "xyzw"[:width]]
    for each in layout.streams[number]:
        count = dtype[each.name].itemsize // 4
        yield f"{each.name} = {_from_words(each, words[:count])};"
        del words[:count]


def _from_words(attribute: Attribute, words: list[str]) -> str:
    if attribute.stored_as == "u1":
        unpacked = f"vec4((uvec4({words[0]}) >> uvec4(0, 8, 16, 24)) & 255u)"
        return unpacked + " / 255.0" * attribute.normalized
    cast = {"f4": "uintBitsToFloat", "u4": ""}[attribute.stored_as]
    return f"{attribute.glsl_type}({', '.join(f'{cast}({word})' for word in words)})"
