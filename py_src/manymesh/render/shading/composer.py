"""The modules of one mesh program, in the order in which they fill each slot."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

from manymesh.gpu.layout import Layout
from manymesh.gpu.module import Module, resolved
from manymesh.model.material import Material
from manymesh.render.declarations import CUSTOM, SEGMENT
from manymesh.render.shading.inputs import Fetching, fetch_modules
from manymesh.render.shading.variant import COLOR, Variant

# What any module may need. A sphere finds the first two for itself.
FROM_EYE = Module("surface/from_eye.glsl", unless="impostor")
NORMAL = Module("surface/normal.glsl", unless="own normal")
UV = Module("surface/uv.glsl")

VERTEX_HOOK = Module("deform/vertex_hook.glsl")
COLOR_HOOK = Module("surface/color_hook.glsl", needs=(UV, NORMAL, FROM_EYE))

_MARKS = Module("project/marks.glsl")
_SHAPES = {
    "triangles": Module("project/triangles.glsl"),
    "points": Module("project/points.glsl", needs=(_MARKS,), gives=("marks",)),
    "lines": Module("project/lines.glsl", needs=(_MARKS,), gives=("marks",)),
    "spheres": Module(
        "project/spheres.glsl",
        needs=(Module("project/sphere_edge.glsl", only_with="picture"),),
        gives=("impostor", "own normal"),
    ),
}
_SPHERE_DEPTH = Module("project/sphere_depth.glsl", only_with="impostor")
_LIGHTS = {
    "world": (
        Module("light/sky.glsl", gives=("sunlit",), unless="environment"),
        Module("light/lightmap.glsl", only_with="mm_light"),
    ),
    "full": (Module("light/lamps.glsl"),),
}
_MATTE = Module("light/daylight.glsl", only_with="sunlit"), Module("light/matte.glsl")
_METALLIC_ROUGHNESS = (
    Module("cut/flat_cap.glsl", only_with="cut surfaces"),
    Module("light/horizon.glsl", unless="environment"),
    Module("light/metallic_roughness.glsl", gives=("sunlit",)),
)


class Subject(NamedTuple):
    """All of a mesh and its material that a program depends on."""

    material: Material
    vertex_layout: Layout
    shape: str
    light_mode: str
    emits: bool
    has_holes: bool  # Its texture is stored as gpu/cutout_texture.py has it.
    has_finish: bool = False  # It is metallic-roughness, and not matte.
    uv_sets: Mapping[str, int] = MappingProxyType({})  # Of its maps, by their names.


def compose(subject: Subject, variant: Variant, has_multi_draw: bool) -> tuple[Module, ...]:
    style, shape = variant.style, subject.shape
    fetching: Fetching = "uniforms" if variant.per_object else "attributes"
    if variant.listed:
        fetching = "multi-draw list" if has_multi_draw else "list"
    modules = [
        *[Module("fetch/size.glsl")] * (shape in ("points", "lines")),
        *fetch_modules(subject.vertex_layout, variant.layout, fetching),
        Module("place/normals.glsl" if shape == "triangles" else "place/vectors.glsl"),
        *variant.deformers,
        *_deforming(subject, variant),
        Module("deform/draft.glsl", only_with="mm_draft_sizes"),
        *[Module("project/draft_cloud.glsl", only_with="mm_draft_sizes")] * (shape == "points"),
        Module("place/scale.glsl", only_with="mm_scale"),
        Module("place/rotation.glsl", only_with="mm_rotation"),
        Module("place/linear.glsl", only_with="mm_linear"),
        _SHAPES[shape],
        # A disc through its centre casts the same shadow as a whole sphere, for much less.
        *[_SPHERE_DEPTH] * bool(style.cuts or not style.depth_only),
        *_segments(variant) * (shape == "lines"),
        *_surface(subject, variant),
        *style.cuts,
        *_discards(subject, variant),
        *[Module("light/tint.glsl")] * bool(style.view_mode),
        *style.effects,
        *_light(subject) * (style.output is COLOR),
        style.output,
    ]
    capped = ["capped", *["capped and one-sided"] * (not subject.material.double_sided)]
    names = subject.vertex_layout.names | variant.layout.names
    return resolved(modules, [*names, *capped * variant.capped])


def _deforming(subject: Subject, variant: Variant) -> Iterator[Module]:
    yield Module("deform/instance_color.glsl", only_with="mm_color")
    if variant.placed:
        yield Module("fetch/copy.glsl", unless="list")
        yield Module("deform/placement.glsl", gives=("placed",))
    if variant.placed_colors:
        yield Module("deform/placement_color.glsl")
    yield Module("deform/paint.glsl")
    yield Module("deform/short_arrow.glsl", only_with=CUSTOM + "arrow_least_px")
    if subject.material.vertex_hook:
        yield VERTEX_HOOK
    if variant.back_first:
        yield Module("deform/back_first.glsl")
    if variant.placed:
        yield Module("deform/placement_turn.glsl")
    yield Module("deform/link_shift.glsl", only_with="linked")


def _segments(variant: Variant) -> list[Module]:
    return [
        Module("project/segment.glsl", only_with=CUSTOM + SEGMENT, unless="one_color"),
        *[Module("project/joint.glsl", only_with=CUSTOM + SEGMENT)] * variant.blended,
    ]


def _surface(subject: Subject, variant: Variant) -> Iterator[Module]:
    material, style = subject.material, variant.style
    is_shaded, is_cutout = style.output is COLOR, material.alpha_mode == "cutout"
    has_hook = bool(material.color_hook) and (is_cutout or not style.depth_only)
    if not (is_shaded or is_cutout or has_hook or variant.blended):
        return
    if material.layers:
        is_array = isinstance(material.texture, tuple)
        yield Module("surface/layers.glsl" if is_array else "surface/image.glsl", needs=(UV,))
        yield Module("surface/holed_texel.glsl" if subject.has_holes else "surface/texel.glsl")
    if subject.has_holes:
        is_sharp = material.filter == "nearest"
        yield Module("surface/holes_sharp.glsl" if is_sharp else "surface/holes_dithered.glsl")
    effects = resolved(style.effects, variant.layout.names)
    has_more = material.layers or has_hook or subject.emits or effects or style.view_mode
    if subject.shape == "points" and is_shaded and not has_more:
        yield Module("output/vertex_srgb.glsl", gives=("srgb",))
    yield Module("surface/color.glsl")
    if variant.blended or is_cutout or has_hook:
        yield Module("surface/alpha.glsl")
    if material.layers and material.alpha_mode != "opaque":
        yield Module("surface/texel_alpha.glsl")
    is_lit = is_shaded and subject.light_mode != "unlit"
    if (has_hook or is_lit) and material.double_sided and not variant.back_first:
        yield Module("surface/double_sided.glsl", needs=(NORMAL,), unless="impostor")
    if is_lit:
        yield NORMAL
    if is_lit and "normal_map" in subject.uv_sets:
        from manymesh.render.shading.maps import tilting  # Most materials have no maps.

        yield FROM_EYE
        yield tilting(subject.uv_sets["normal_map"], subject.vertex_layout, variant.back_first)
    if has_hook:
        yield COLOR_HOOK
    if is_lit and subject.has_finish:
        yield Module("surface/finish.glsl", needs=(FROM_EYE,))


def _discards(subject: Subject, variant: Variant) -> Iterator[Module]:
    if subject.material.alpha_mode == "cutout":
        yield Module("discard/faded_cutout.glsl" if variant.blended else "discard/cutout.glsl")
    if not variant.blended:
        yield Module("discard/opaque.glsl")
    if subject.shape != "triangles":
        if not variant.blended:
            yield Module("discard/whole_samples.glsl")
        if variant.blended or not variant.style.multisampled:
            yield Module("discard/uncovered.glsl")
        yield Module("discard/edge.glsl")


def _light(subject: Subject) -> list[Module]:
    material, modules = subject.material, list[Module]()
    if subject.uv_sets:
        from manymesh.render.shading.maps import lighting

        modules += lighting(subject.uv_sets, subject.vertex_layout)
    if subject.light_mode != "unlit":
        modules += _LIGHTS[subject.light_mode]
        modules += _METALLIC_ROUGHNESS if subject.has_finish else _MATTE
    if subject.emits:
        modules.append(Module("light/emissive.glsl"))
        if material.emissive_textured and material.layers and not material.emissive_map:
            modules.append(Module("surface/emissive_texel.glsl"))
    return modules + [Module("light/neutral.glsl")] * subject.has_finish
