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
    "red": "red r rf",
    "green": "green g gf",
    "blue": "blue b bf",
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
_METRES_BY_SPELLINGS = {
    "km kilometre kilometer": 1e3,
    "m metre meter masl müm": 1.0,
    "dm": 0.1,
    "cm centimetre centimeter": 0.01,
    "mm millimetre millimeter": 1e-3,
    "um µm μm micron micrometre micrometer": 1e-6,
    "nm nanometre nanometer": 1e-9,
    "å angstrom ångström": 1e-10,
    "in inch inches": 0.0254,
    "ft foot feet": 0.3048,
    "ftus usft": 1200 / 3937,
    "yd yard": 0.9144,
    "mi mile": 1609.344,
}
_METRES = {
    word + plural: metres
    for words, metres in _METRES_BY_SPELLINGS.items()
    for word in words.split()
    for plural in ("", "s" * (len(word) > 3))
}
_UNITS = "|".join([*(word for word in _METRES if word != "in"), *filter(None, DEGREES_PER_UNIT)])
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


def metres_per(unit: str) -> float | None:
    """By its first word, as in "m above sea level". None if it is no length that we know."""
    words = re.findall(r"\w+", re.sub(r"^us[\s_-]*(survey)?[\s_-]*f\w*t", "usft", unit))
    return _METRES.get(words[0]) if words else None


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
                both = heading, headings[self.column_of[role]]
                if len({metres_per(unit_of(each)) for each in both}) > 1:
                    continue  # The same length again, as in `x` and `x_um`. The first is used.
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
