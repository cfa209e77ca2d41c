"""The ways in which a part can be drawn, and why."""

from enum import StrEnum


class DrawPath(StrEnum):
    INSTANCED = "instanced"
    SORTED = "sorted"
    PER_OBJECT = "per-object"
    SKIPPED = "skipped"


class Reason(StrEnum):
    """Why something took its path, or is not in the picture."""

    FAST_PATH = "fast path"
    TRANSLUCENT_MATERIAL = "translucent material"
    TRANSLUCENT_INSTANCE = "translucent instance"
    OBJECT_UNIFORMS = "per-object uniforms"
    INSTANCING_OFF = "instancing is off"
    MISSING_GROUP = "missing group"
    NOT_DRAWABLE = "not drawable"
    CONDITION_FALSE = "condition is false"
    EMPTY = "no instances"
    HIDDEN = "hidden"
    CUT_AWAY = "cut away"
    OVER_DRAW_LIMIT = "over the draw limit"
    OTHER_LOD = "another level of detail"
    CULLED = "culled"
    PENDING = "upload pending"
    STALE_HANDLE = "stale handle"
