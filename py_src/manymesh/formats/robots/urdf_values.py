"""The numbers in a URDF's attributes, and the xacro that may stand in their place."""

from collections.abc import Sequence

import numpy as np

from manymesh.formats import limits
from manymesh.formats.geometry import Array
from manymesh.formats.markup import Element
from manymesh.formats.text import excerpt
from manymesh.model.transform import about_axis

_EXPAND = "is xacro that has not been expanded; run `xacro robot.urdf.xacro > robot.urdf` first"


def refuse_xacro(root: Element) -> None:
    """Only where it would change the robot's shape. A simulator's settings may keep theirs."""
    for child in root.children:
        for each in child.walk() if child.tag in ("link", "joint", "material") else [child]:
            if each.tag.startswith("xacro:") or (
                each is child and each.tag in ("include", "macro")
            ):
                each.fail(f"this {_EXPAND}")
            for name, value in each.attributes.items():
                is_path = name == "filename"  # "$(find package)/" can be done without.
                if "${" in value or "$(arg" in value or ("$(" in value and not is_path):
                    each.fail(f"{excerpt(value)} {_EXPAND}")


def values_of(
    element: Element | None, attribute: str, default: Sequence[float], is_finite: bool = True
) -> Array:
    """As many as the default has."""
    if element is None or not element.get(attribute).strip():
        return np.array(default, np.float64)
    values = element.numbers(attribute)
    are_usable = abs(values) <= (limits.COORDINATE if is_finite else np.inf)
    if len(values) != len(default) or not are_usable.all():
        wanted = f"{len(default)} finite numbers" if len(default) > 1 else "one finite number"
        element.fail(f"{attribute} must be {wanted}; got {excerpt(element.get(attribute))}")
    return values


def origin_of(element: Element) -> Array:
    """The 4 x 4 matrix of its <origin>."""
    origin = element.first("origin")
    roll, pitch, yaw = map(about_axis, np.eye(3), values_of(origin, "rpy", [0, 0, 0]))
    matrix: Array = yaw @ pitch @ roll
    matrix[:3, 3] = values_of(origin, "xyz", [0, 0, 0])
    return matrix
