"""What a car has besides its rigid parts: links to its neighbours, and displays."""

from collections.abc import Hashable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

from manymesh.model.color import Rgba, parse_color
from manymesh.model.material import Material
from manymesh.rail.checks import Floats, assign
from manymesh.rail.conditions import Gate

LINK_FACES = tuple(
    (side, face) for side in ("inner", "outer") for face in ("side", "top", "bottom")
)


class Link(NamedTuple):
    """A car's half of a gangway or a barrier: an upright frame near each end that has one.

    Two frames with the same `key` that face each other are joined by the rear car's materials.
    """

    name: str
    key: Hashable
    ends: tuple[bool, bool]  # At the head, and at the tail.
    width: float
    height: float
    bottom: float
    inset: float  # From the car's end.
    materials: Mapping[tuple[str, str], Material]  # By one of LINK_FACES.


class DisplayStyle(NamedTuple):
    """What a display says, and how. `kind` and `options` are MTR's names; lengths are metres."""

    kind: str = "DESTINATION"
    options: tuple[str, ...] = ()
    color: Rgba = (1.0, 0.6, 0.0, 1.0)
    cjk_color: Rgba = (1.0, 0.6, 0.0, 1.0)
    cjk_scale: float = 1.0
    padding: tuple[float, float] = (0.0, 0.0)
    max_line_height: float = 0.0  # 0 for no limit.
    digits: int = 0
    default_text: str = ""


@dataclass(frozen=True, eq=False)
class Display:
    """Panels of one size. Each has its top left corner at its origin, and is seen from +Z."""

    group: str
    car_from_panel: Floats  # (K, 4, 4)
    size: tuple[float, float]
    style: DisplayStyle
    gate: Gate


@dataclass(frozen=True)
class Route:
    """What a train's displays tell. As in MTR, `|` parts the languages of a name."""

    destination: str = ""
    _: KW_ONLY
    number: str = ""
    station: str = ""  # The next one; or this one, while the doors are open.
    color: Any = "#fff"

    def __post_init__(self) -> None:
        texts = {name: str(getattr(self, name)) for name in ("destination", "number", "station")}
        assign(self, color=parse_color(self.color, "color"), **texts)
