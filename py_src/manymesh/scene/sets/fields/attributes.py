"""Custom attributes: the fields that a user names, for hooks to read."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.sets.fields.checks import check_finite, numbers, shaped
from manymesh.scene.sets.fields.field import Field

MAX_ATTRIBUTES = 4
ATTRIBUTE = "@"  # Starts the column name of a custom attribute.
CUSTOM = "mm_custom_"  # Starts its name in the vertex shader.
SIZE_PX = "size_px"  # The attribute from which the shader takes a point's size or a line's width.
_GLSL_NAME = re.compile(r"(?!gl_|mm_|.*__)[A-Za-z][A-Za-z0-9_]*")
_HOOK_NAMES = {"position", "normal", "uv", "color", "time", "to_eye", "instance_position"}


class Attribute(Field):
    is_optional, is_public = True, False

    def __init__(self, label: str, width: int) -> None:
        self.label, self.name, self.input = label, ATTRIBUTE + label, CUSTOM + label
        self.default = np.zeros((1, width), np.float32)

    def check(self, value: Any) -> Array:
        array = numbers(self.label, value)
        if self.default.size == array.ndim == 1:
            array = array[:, None]
        rows = shaped(self.label, array, self.default.shape[1:], np.float32)
        return check_finite(self.label, rows)


def read_attributes(given: Any, widths: Mapping[str, int] | None) -> dict[str, Array]:
    """Columns for what was given as `attributes=`. `widths` names the only ones allowed."""
    if not hasattr(given, "items"):
        raise ValueError(f"attributes must map names to values; got a {type(given).__name__}")
    given, columns = dict(given.items()), {}
    if len(given) > MAX_ATTRIBUTES:
        raise ValueError(f"{len(given)} attributes is past the limit of {MAX_ATTRIBUTES}")
    for label, value in given.items():
        if widths is not None and label not in widths:
            raise ValueError(f"no attribute {label!r}; this set was added with {list(widths)}")
        field = Attribute(label, widths[label]) if widths else _first_seen(label, value)
        columns[field.name] = field.check(value)
    return columns


def _first_seen(label: Any, value: Any) -> Attribute:
    if not isinstance(label, str) or not _GLSL_NAME.fullmatch(label) or label in _HOOK_NAMES:
        raise ValueError(
            f"attribute name {label!r} must be a GLSL identifier other than {sorted(_HOOK_NAMES)}"
        )
    width = np.shape(value)[1] if np.ndim(value) == 2 else 1
    if not 1 <= width <= 4:
        raise ValueError(f"attribute {label!r} must have 1 to 4 values per instance; got {width}")
    return Attribute(label, width)
