"""What a table's headings mean."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

AXES = ("x", "y", "z")

_SPELLINGS = {
    "rotation": "rotation rot yaw angle",
    "pitch": "pitch",
    "roll": "roll",
    "bearing": "bearing heading azimuth",
    "scale": "scale",
    "color": "color colour",
    "red": "red r",
    "green": "green g",
    "blue": "blue b",
    "alpha": "alpha a",
}
for _axis in "xyzw":
    _SPELLINGS["q" + _axis] = f"q{_axis} quat{_axis} quaternion{_axis}"
    _SPELLINGS["r" + _axis] = f"r{_axis} rot{_axis} rotation{_axis} {_axis}rot {_axis}rotation"
for _axis in AXES:
    _SPELLINGS["s" + _axis] = f"s{_axis} scale{_axis} {_axis}scale"
    _SPELLINGS[_axis] = " ".join(
        f"{_axis} {word}{_axis} {_axis}{word}"
        for word in ("pos", "position", "location", "coord", "coordinate")
    )
_ROLES = {word: role for role, words in _SPELLINGS.items() for word in words.split()}
_ONE_OF_SEVERAL = ("pitch", "roll", "bearing")
# Of the words in each of these, the first that a table has is used.
_IDS = ("id", "key", "instanceid", "objectid")
_EASTINGS = ("easting", "eastings", "east", "rechtswert", "ostwert", "e")
_NORTHINGS = ("northing", "northings", "north", "hochwert", "nordwert", "n")
_HEIGHTS = ("elevation", "elev", "altitude", "alt", "rl", "up", "height", "höhe", "hoehe", "h")

DEGREES_PER_UNIT = {
    **dict.fromkeys(("", "°", "deg", "degs", "degree", "degrees", "grad"), 1.0),  # German degrees.
    **dict.fromkeys(("rad", "rads", "radian", "radians"), 180 / math.pi),
    **dict.fromkeys(("gon", "gons", "gradians"), 0.9),
    **dict.fromkeys(("turn", "turns", "rev", "revs"), 360.0),
    "mrad": 0.18 / math.pi,
}
_UNITS = "|".join(["[cmk]?m|ft|feet|met(?:er|re)s?", *filter(None, DEGREES_PER_UNIT)])
_UNIT = re.compile(rf"[(\[](?:in )?([^)\]]*)[)\]]|[\s_./]+(?:in[\s_])?({_UNITS})\W*$|(°|%)$")


@lru_cache(maxsize=4096)
def _name_and_unit(heading: str) -> tuple[str, str]:
    words = re.sub(r"(?<=[a-z])(?=Rad|Deg)", " ", unicodedata.normalize("NFKC", heading[:100]))
    plain = words.strip().lower()
    unit = _UNIT.search(plain)
    name = re.sub(r"[\W_]", "", _UNIT.sub("", plain))
    return name, unit[unit.lastindex or 0].strip(" .") if unit else ""


def unit_of(heading: str) -> str:
    return _name_and_unit(heading)[1]


def is_geographic(headings: Sequence[str]) -> bool:
    return any(_name_and_unit(heading)[0] in ("lat", "latitude") for heading in headings)


class Roles:
    """Which column plays each of our roles, ignoring case, punctuation and a unit."""

    def __init__(self, headings: Sequence[str]) -> None:
        self.column_of: dict[str, int] = {}
        self.clash: tuple[str, int] | None = None  # A role, and a second column that claims it.
        self.up: str | None = None  # The axis that the headings call the height, or leave out.
        first: dict[str, int] = {}
        for column, heading in enumerate(headings):
            name = _name_and_unit(heading)[0] if heading else ""
            first.setdefault(name, column)
            role = _ROLES.get(name)
            taken = role and self.column_of.setdefault(role, column) != column
            if role and taken and role not in _ONE_OF_SEVERAL:
                self.clash = self.clash or (role, column)
        key, east, north, height = (
            next((first[word] for word in words if word in first), None)
            for words in (_IDS, _EASTINGS, _NORTHINGS, _HEIGHTS)
        )
        if key is not None:
            self.column_of["id"] = key
        if east is not None and north is not None and not {"x", "y"} & self.column_of.keys():
            self.column_of |= {"x": east, "y": north}
            self.up = "z"
        absent = [axis for axis in AXES if axis not in self.column_of]
        if absent in (["y"], ["z"]):
            self.up = absent[0]
            if height is not None:
                self.column_of[self.up] = height
        self.axes = [self.column_of[axis] for axis in AXES if axis in self.column_of]
        self.numeric = {
            column
            for role, column in self.column_of.items()
            if role not in ("id", "color", *_ONE_OF_SEVERAL)
        }
