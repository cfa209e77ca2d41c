"""The sun, the surroundings and the lamps, set one by one or by the time of day."""

import math
import os
from typing import TYPE_CHECKING, Any

import numpy as np

from manymesh.model.color import parse_color
from manymesh.scene.attributes import warn_if_misspelt
from manymesh.scene.editing import one_edit

if TYPE_CHECKING:
    from manymesh.model.environment import Environment

_COLORS = ("sun_color", "sky_color", "ground_color", "horizon_color", "zenith_color")

# By the sine of the sun's elevation: sun and sky intensity, then _COLORS.
# Below the horizon, the moon takes the sun's place.
_DAY = (
    (-0.30, 0.13, 0.16, "#a9c0ff", "#7d95d8", "#3a4468", "#1a2444", "#060a1a"),
    (-0.12, 0.07, 0.22, "#a9b8ff", "#8c92d0", "#484564", "#4b426e", "#141c44"),
    (0.00, 0.00, 0.36, "#ff9a5c", "#b9aed6", "#7c6668", "#f29a6e", "#3d5390"),
    (0.08, 0.85, 0.42, "#ffb273", "#bcc0e6", "#94806e", "#ffc592", "#5580c0"),
    (0.30, 0.95, 0.45, "#ffe2b8", "#c4d8f8", "#a09880", "#e4e4de", "#5590d8"),
    (0.70, 0.85, 0.48, "#fff7e8", "#cde0fc", "#a6a28e", "#c9e0f2", "#468ade"),
)


class Light:
    """Colours are sRGB or CSS strings; intensities multiply them in linear light."""

    sun_direction: Any  # Towards the sun, in world axes.
    sun_color: Any
    sun_intensity: float
    sky_color: Any  # On surfaces that face up.
    ground_color: Any  # On surfaces that face down.
    sky_intensity: float
    block_color: Any  # What an instance's block level 15 adds.
    horizon_color: Any  # With zenith_color, the visible sky.
    zenith_color: Any

    def __init__(self, up: str = "y") -> None:
        self.__dict__.update(_up=up, _hours=None, _environment=None, version=0)
        self.sun_direction = self._world_from_y_up(0.45, 0.8, 0.55)
        self.sun_color, self.sun_intensity = "#ffffff", 0.75
        self.sky_color, self.ground_color, self.sky_intensity = "#ffffff", "#a0a0a0", 0.35
        self.block_color = "#ffe6bd"
        self.horizon_color, self.zenith_color = _DAY[-1][-2:]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _COLORS or name == "block_color":
            value = parse_color(value, name)[:3]
        elif name == "sun_direction":
            is_vector = np.shape(value) == (3,) and np.asarray(value).dtype.kind in "fiub"
            length = math.hypot(*map(float, value)) if is_vector else 0
            if not 0 < length < math.inf:
                raise ValueError(f"sun_direction must be 3 finite numbers, not all 0; got {value}")
            value = tuple(float(axis) / length for axis in value)
        elif name in ("sun_intensity", "sky_intensity", "time_of_day"):
            if np.asarray(value).dtype.kind not in "fiub" or not 0 <= value < math.inf:
                raise ValueError(f"{name} must be a finite number from 0; got {value!r}")
        else:
            warn_if_misspelt(self, name, [*Light.__annotations__, "time_of_day", "environment"])
        super().__setattr__(name, value)
        self.__dict__["version"] += 1

    @property
    def time_of_day(self) -> float | None:
        """Hours. Setting it moves the sun and sets every colour but the lamps'."""
        hours: float | None = self.__dict__["_hours"]
        return hours

    @time_of_day.setter
    @one_edit
    def time_of_day(self, hours: float) -> None:
        self.__dict__["_hours"] = hours % 24
        angle = (hours - 6) / 12 * math.pi
        height = math.sin(angle) * 0.85
        heights = [row[0] for row in _DAY]
        table = np.array(
            [[*row[1:3], *(c for css in row[3:] for c in parse_color(css)[:3])] for row in _DAY]
        )
        now = [float(np.interp(height, heights, column)) for column in table.T]
        self.sun_intensity, self.sky_intensity = now[:2]
        for index, name in enumerate(_COLORS):
            setattr(self, name, now[2 + 3 * index : 5 + 3 * index])
        side = 1 if height >= 0 else -1
        self.sun_direction = self._world_from_y_up(
            side * math.cos(angle), max(abs(height), 0.02), 0.25 + 0.3 * abs(height)
        )

    @property
    def environment(self) -> Any:
        """Lights the scene in place of the sky and the ground: "studio", the path of a .hdr file,
        (height, width, 3) linear light, or None. A file reads back as such an array."""
        known = self._environment
        return known and ("studio" if known.pixels is None else known.pixels)

    @environment.setter
    def environment(self, value: Any) -> None:
        now = self.environment
        if not (value is now or (isinstance(value, str) and isinstance(now, str) and value == now)):
            self._environment = None if value is None else _environment_of(value)

    def _world_from_y_up(self, x: float, y: float, z: float) -> tuple[float, float, float]:
        return (x, y, z) if self.__dict__["_up"] == "y" else (x, -z, y)

    version: int  # Goes up with every change.
    _environment: "Environment | None"


def _environment_of(value: Any) -> "Environment":
    from manymesh.model.environment import STUDIO, Environment  # Most scenes have none.

    if isinstance(value, str) and value == STUDIO:
        return Environment()
    if isinstance(value, str | os.PathLike):
        from manymesh.formats.load import load_environment

        if not os.path.splitext(value)[1]:
            raise ValueError(f"environment is {value!r}; give {STUDIO!r} or a .hdr file's path")
        value = load_environment(value)
    return value if isinstance(value, Environment) else Environment(value)


def environment_of(light: Light) -> "Environment | None":
    """The same object for as long as it is unchanged, so that it is prepared and sent once."""
    environment: Environment | None = vars(light)["_environment"]
    return environment
