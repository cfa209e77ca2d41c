"""The names and defaults of the `.mmscene` format, which a shown scene is sent in too.

A value that equals its default here is left out, and a reader puts it back from here. So neither
depends on how Python names an attribute, or on what a class defaults to.

Never change or remove an entry. Add a new name to the newest version's tables, with the default
that makes older files look as they did. docs/saving.md says when the version has to go up.
"""

from enum import Enum, auto
from typing import Any

VERSION = 2

Fields = dict[str, Any]


class Needed(Enum):
    """Stands in place of the default of a field that is always written."""

    VALUE = auto()
    LIST = auto()  # Or a tuple.


VALUE, LIST = Needed.VALUE, Needed.LIST


def _needed(names: str) -> Fields:
    return dict.fromkeys(names.split(), VALUE)


# fmt: off
_IMAGE: Fields = {"data": None, "name": "", "pixels": None}

VERSION_1: dict[str, Fields] = {
    # Values, by the "$" that names their kind.
    "tuple": {"items": LIST},
    "frozenset": {"items": LIST},
    **dict.fromkeys(("float", "date", "datetime", "UUID", "Reason"), _needed("text")),
    "range": {**_needed("start stop"), "step": 1},
    "Mesh": {**_needed("positions indices"), "normals": None, "uvs": None, "colors": None},
    "SkinnedMesh": _needed("positions indices normals uvs colors joints weights clips"),
    "Points": {"positions": VALUE, "colors": None},
    "Lines": {"ends": VALUE, "end_colors": None},
    "Sphere": {},
    "Clips": {"seconds": VALUE, "baked": LIST},
    "Clip": _needed("times poses"),
    "Texture": _IMAGE,
    "Lettering": {**_IMAGE, "text": ""},
    "Material": {
        "name": "", "color": (1.0, 1.0, 1.0, 1.0), "texture": None,
        "alpha_mode": "opaque", "alpha_cutoff": 0.5, "double_sided": False, "depth_write": None,
        "light_mode": "world", "emissive": (0.0, 0.0, 0.0, 1.0), "emissive_strength": 1.0,
        "filter": "linear", "wrap_u": "repeat", "wrap_v": "repeat", "cast_shadow": True, "stage": 0,
        "vertex_hook": "", "color_hook": "", "bounds_margin": 0.0, "uniforms": {},
        "object_uniforms": {},  # Always empty: they cross among the uniforms.
        "alpha_map": None, "emissive_textured": True, "size_px": None,
    },
    "Part": {
        **_needed("mesh material"),
        "group": "default", "placements": None, "colors": None, "skinned": None,
    },
    "Model": {"parts": LIST, "name": "model", "problems": ()},
    "ModelChoice": {"models": LIST, "name": "meshes"},
    "Problem": _needed("severity file message"),
    "Animation": {**_needed("ids times tracks"), "loop": True},
    "TooltipBatch": _needed("ids columns"),
    "Queued": _needed("model name count columns cull keys"),
    "Skipped": _needed("name reason detail"),
    "Stratum": {"elements": LIST, "blur": 0.0, "blur_scissors": ()},
    "Box": _needed("pose scissors rect color radius content"),
    "Texts": {**_needed("pose scissors offset style world max_distance"), "strings": LIST},
    "TextStyle": _needed("size font bold color background shadow align"),
    "Pose": {
        "a": 1.0, "b": 0.0, "c": 0.0, "d": 1.0, "tx": 0.0, "ty": 0.0,
        "anchor_x": 0.0, "anchor_y": 0.0,
    },
    "ColorBar": {**_needed("levels vmin vmax"), "label": "", "anchor": "right"},
    "Legend": {"names": LIST, "colors": VALUE, "label": "", "anchor": "top-right"},
    "Axes": {"labels": ("x", "y", "z"), "bounds": None},
    "Grid": {"spacing": None, "level": None},
    "ScaleBar": {"unit": "", "anchor": "bottom-left"},
    "Camera": {
        "up": "y", **_needed("eye target"),
        "fov_degrees": 50.0, "near": None, "far": None, "placed": False, "orthographic": False,
    },
    # Plain objects, by the name under which a scene or a set has them.
    "light": {
        "time_of_day": None,  # It is first, since it sets the others.
        "sun_direction": (0.420542382164398, 0.7476309016255964, 0.5139962448675975),
        "sun_color": (1.0, 1.0, 1.0), "sun_intensity": 0.75,
        "sky_color": (1.0, 1.0, 1.0), "sky_intensity": 0.35,
        "ground_color": (0.6274510025978088, 0.6274510025978088, 0.6274510025978088),
        "block_color": (1.0, 0.9019607901573181, 0.7411764860153198),
        "horizon_color": (0.7882353067398071, 0.8784313797950745, 0.9490196108818054),
        "zenith_color": (0.27450981736183167, 0.5411764979362488, 0.8705882430076599),
    },
    "effects": {
        "background": (0.062745101749897, 0.0784313753247261, 0.10980392247438431, 1.0),
        "shadows": False, "bloom": False, "msaa": 4, "sky": False, "fog": None,
    },
    "settings": {"name": None, "shown": True, "immediate": False, "draw_limit": None},
    "columns": {  # One row of each. A custom attribute has no default, and is always written.
        "position": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1),
        "linear": ((1, 0, 0), (0, 1, 0), (0, 0, 1)), "color": (1, 1, 1, 1), "light": (0, 15),
        "layer": 0, "visible": True, "mesh": 0, "clip": -1, "phase": 0, "speed": 1,
        "path": b"", "path_color": b"",
    },
}

ADDED_IN_VERSION_2: dict[str, Fields] = {
    "Material": {
        "metallic": None, "roughness": None, "metallic_roughness_map": None,
        "normal_map": None, "normal_scale": 1.0, "occlusion_map": None, "occlusion_strength": 1.0,
        "emissive_map": None,
    },
    "TextureMap": {
        "texture": VALUE, "uv_set": 0, "transform": None,
        "filter": None, "wrap_u": None, "wrap_v": None,
    },
    "Environment": {"pixels": None},
    "light": {"environment": None},
    "settings": {"auto_lod": True, "draggable": False},
    "datetime64": _needed("text unit"),
    "columns": {
        "factors": (0,) * 16, "selected": False, **_needed("joints link_poses"),
        "fade_from": (0, 0, 0, 0), "fade": (0, 0),
    },
    "Model": {"rig": None},
    "Rig": {"joints": LIST, "links": LIST, "steps": LIST},
    "Joint": _needed("name low high rest"),
    "Link": {**_needed("name step"), "pose": LIST},
    "Step": {**_needed("parent kind joint gain offset"), "anchor": LIST, "axis": LIST},
    "SkinnedMesh": {"morphs": None},
    "Morphs": _needed("vertices slots shifts turns"),
    "Clip": {"weights": None},
    "Surface": {**_needed("vertices faces material"), "uvs": None},
    "written vertices": {"ids": None, "rows": VALUE},
    "recording": {**_needed("keyframes vertices"), "columns": LIST},
    "Plane": {"point": LIST, "normal": LIST, "whole": False},
    "ColorBar": {"scale": "linear", "missing": b"", "ticks": None, "text_size": None},
    "Axes": {"ticks": (None, None, None), "text_size": None},
    **{name: {"text_size": None} for name in ("Legend", "ScaleBar")},
    "effects": {"text_size": 12.0},
    "TextStyle": {"on_light": None},
    "written data": {
        **_needed("name values"), "ids": None, "known": None, "labels": None, "declared": False,
        "time": "", "utc_offset_s": None,
    },
    "coloring": {
        "column": VALUE, "colors": None, "palette": None, "vmin": None, "vmax": None, "log": False,
        "ticks": None,
    },
    "usual": {"color": None, "size_px": None, "width_px": None, "radius": None, "least_px": None},
}
# fmt: on

DEFAULTS = {
    name: VERSION_1.get(name, {}) | ADDED_IN_VERSION_2.get(name, {})
    for name in VERSION_1 | ADDED_IN_VERSION_2
}
