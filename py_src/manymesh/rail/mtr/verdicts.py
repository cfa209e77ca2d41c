"""What MTR's proposed instancing (its pull requests 1412 and 1438) would do with a part."""

from collections.abc import Sequence

from manymesh.rail.mtr.models import ModelFile, ObjSource

INSTANCED = "INSTANCED"


def part_verdict(
    written: str,
    source: ModelFile | None,
    names: Sequence[str],
    kind: str,
    stage: str,
    is_door: bool,
) -> str:
    """INSTANCED, or the first reason to fall back, in the order that the proposal tests them."""
    if kind != "NORMAL":
        return "PART_TYPE_UNSUPPORTED"
    if is_door:
        return "DOOR_PART"
    if stage not in ("EXTERIOR", "INTERIOR"):
        return "RENDER_STAGE_UNSUPPORTED"
    if not written.endswith(".obj"):
        return "MODEL_NOT_OBJ"
    if not isinstance(source, ObjSource):
        return "GPU_CACHE_UNAVAILABLE"
    for name in names:
        if not name.isascii() or name not in source.groups:
            return "OBJ_GROUP_NOT_FOUND"
        if name in source.translucent_groups:
            return "HAS_TRANSLUCENT_MESH"
    return INSTANCED if names else "OBJ_GROUP_NOT_FOUND"


def rail_verdict(written: str, source: ModelFile | None) -> str:
    """A rail falls back whole."""
    if not written.endswith(".obj"):
        return "STYLE_NOT_OBJ"
    if source is None:
        return "GPU_CACHE_UNAVAILABLE"
    if source.translucent_groups:
        return "HAS_TRANSLUCENT_MESH"
    return INSTANCED if source.groups else "GPU_CACHE_EMPTY"
