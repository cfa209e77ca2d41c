"""The modules that read a material's maps."""

from collections.abc import Iterator, Mapping

from manymesh.gpu.geometry import UV_INPUTS
from manymesh.gpu.layout import Layout
from manymesh.gpu.module import Module

_READING = """
#slot shared
varying vec2 mm_v_{name};

#slot vertex
uniform vec3 mm_{name}_u, mm_{name}_v;

#slot project
mm_v_{name} = vec3({uv}, 1.0) * mat2x3(mm_{name}_u, mm_{name}_v);

#slot fragment
uniform sampler2D mm_{name};
vec4 mm_{name}_texel;

#slot surface
mm_{name}_texel = texture(mm_{name}, mm_v_{name});
"""
# A cap lies nowhere on the map, so it takes the mean.
_CAP = "#slot discard\nif (mm_is_cap) mm_{name}_texel = textureLod(mm_{name}, vec2(0.5), 32.0);"
_USES = {
    "metallic_roughness_map": "#slot light\nmm_finish *= mm_metallic_roughness_map_texel.bg;",
    "emissive_map": "#slot light\nmm_glow *= mm_emissive_map_texel.rgb;",
    "occlusion_map": (
        "#slot light\nmm_open *= mix(1.0, mm_occlusion_map_texel.r, mm_map_strengths.y);"
    ),
}
_STRENGTHS = Module("the maps' strengths", "#slot fragment\nuniform vec2 mm_map_strengths;")
# Which side is seen. On the back, a bump is a dent.
_FACING = Module(
    "the side that is seen", "#slot fragment\n#define mm_side (gl_FrontFacing ? 1.0 : -1.0)"
)
_TURNED = Module("surface/turned_side.glsl")


def _reading(name: str, uv_set: int, mesh: Layout) -> Module:
    """Gives `mm_<name>_texel`. A set that the mesh lacks reads as the first, as a hook left it."""
    pair, is_second = divmod(uv_set, 2)
    widths = {each.name: each.shape[0] for each in mesh.attributes}
    uv = "uv"
    if uv_set and widths.get(UV_INPUTS[pair], 0) > 2 * is_second:
        uv = f"{UV_INPUTS[pair]}.{'zw' if is_second else 'xy'}"
    return Module(f"the {name}", _READING.format(name=name, uv=uv), needs=(_STRENGTHS,))


def tilting(uv_set: int, mesh: Layout, back_first: bool) -> Module:
    needs = _reading("normal_map", uv_set, mesh), _TURNED if back_first else _FACING
    return Module("surface/normal_map.glsl", needs=needs)


def lighting(uv_sets: Mapping[str, int], mesh: Layout) -> Iterator[Module]:
    """Those of the maps that change the light. They come before the modules that work it out."""
    for name in filter(uv_sets.__contains__, _USES):
        yield _reading(name, uv_sets[name], mesh)
        yield Module(f"the {name} on a cap", _CAP.format(name=name), only_with="cut surfaces")
        yield Module(f"the use of the {name}", _USES[name])
