"""A legacy `model_properties` file: the car's size, and its lists of parts."""

from typing import NamedTuple

from manymesh.rail.doors import Door
from manymesh.rail.fittings import DisplayStyle
from manymesh.rail.mtr.assembly import Piece
from manymesh.rail.mtr.fields import Fields
from manymesh.rail.mtr.legacy.filters import HEAD, NOT_HEAD, NOT_TAIL, TAIL, CarFilter, read_filter
from manymesh.rail.mtr.properties import (
    DISPLAY_TYPES,
    STAGES,
    UNIT,
    DisplayKeys,
    PartSpec,
    Positions,
    display_style,
)

# Each list's condition and cars. With None, each part gives its own.
_LISTS = {
    "parts_normal": ("NORMAL", None),
    "parts_head_1": ("NORMAL", HEAD),
    "parts_head_2": ("NORMAL", TAIL),
    "parts_head_1_headlights": ("ON_ROUTE_FORWARDS", HEAD),
    "parts_head_2_headlights": ("ON_ROUTE_BACKWARDS", TAIL),
    "parts_head_1_tail_lights": ("ON_ROUTE_BACKWARDS", HEAD),
    "parts_head_2_tail_lights": ("ON_ROUTE_FORWARDS", TAIL),
    "parts_end_1": ("NORMAL", NOT_HEAD),
    "parts_end_2": ("NORMAL", NOT_TAIL),
    "parts_door_opened": ("DOORS_OPENED", None),
    "parts_door_closed": ("DOORS_CLOSED", None),
    "parts": (None, None),
}
_CONDITIONS = {
    "ALL": "NORMAL",
    **dict.fromkeys(("DOORS_OPEN", "DOORS_LEFT_OPEN", "DOORS_RIGHT_OPEN"), "DOORS_OPENED"),
    **dict.fromkeys(("DOORS_CLOSED", "DOORS_LEFT_CLOSED", "DOORS_RIGHT_CLOSED"), "DOORS_CLOSED"),
    "MOVING_FORWARDS": "ON_ROUTE_FORWARDS",
    "MOVING_BACKWARDS": "ON_ROUTE_BACKWARDS",
}
_CONDITION_NAMES = list(_CONDITIONS)
_STAGES = [*STAGES, "LIGHTS", "ALWAYS_ON_LIGHTS"]  # MTR 4 takes both of the old names for LIGHT.
_OFFSETS = ["NONE", "LEFT_POSITIVE", "LEFT_NEGATIVE", "RIGHT_POSITIVE", "RIGHT_NEGATIVE"]
_AXIS_OFFSETS = ["NONE", "LEFT", "LEFT_NEGATIVE", "RIGHT", "RIGHT_NEGATIVE"]
_DISPLAY_TYPES = [*DISPLAY_TYPES, "NEXT_STATION_PLAIN"]
_DISPLAY_KEYS = DisplayKeys(*DisplayKeys._fields)
_DISPLAY_FLAGS = {
    "should_scroll": "SCROLL_NORMAL",
    "force_upper_case": "UPPER_CASE",
    "force_single_line": "SINGLE_LINE",
}


class LegacyPart(NamedTuple):
    """What does not depend on the train that uses the file."""

    spec: PartSpec
    name_key: str
    name: str
    cars: CarFilter
    positions: Positions
    door_units: tuple[float, float]  # As MTR 4's doorXMultiplier and doorZMultiplier.

    def piece(self, groups: list[str], curve: str, has_obj: bool, is_reversed: bool) -> Piece:
        (x, z), positions = self.door_units, self.positions
        door = Door((z if has_obj else -z) * UNIT, x * UNIT, curve) if x or z else None
        if is_reversed:
            plain, flipped = ([[x, y, -z] for x, y, z in each] for each in positions)
            positions = Positions(flipped, plain)
        return Piece(self.spec._replace(door=door), groups, [positions])


class LegacyProperties(NamedTuple):
    fields: Fields
    parts: list[LegacyPart]


def _door_units(fields: Fields, door_max: float, mirror: bool) -> tuple[float, float]:
    if "door_offset" in fields.values:
        along = across = fields.choice("door_offset", _OFFSETS, any_case=True)
        x = 1.0 if across.startswith("LEFT") != mirror else -1.0
    else:
        across, along = (
            fields.choice(f"door_offset_{axis}", _AXIS_OFFSETS, any_case=True) for axis in "xz"
        )
        x = -1.0
    z = -door_max if along.endswith("NEGATIVE") else door_max
    return (0 if across == "NONE" else x), (0 if along == "NONE" else z)


def _stage(fields: Fields, matters: bool) -> str:
    stage = fields.choice("stage", _STAGES, absent_matters=matters, any_case=True)
    if stage == "ALWAYS_ON_LIGHTS":
        message = "MTR 4 takes ALWAYS_ON_LIGHTS for LIGHT; its own name is ALWAYS_ON_LIGHT"
        fields.report("note", "stage", message)
    return stage if stage in STAGES else "LIGHT"


def _display(fields: Fields) -> DisplayStyle:
    kind = fields.choice("type", _DISPLAY_TYPES).removesuffix("_PLAIN")
    options = [option for key, option in _DISPLAY_FLAGS.items() if fields.flag(key)]
    return display_style(fields, _DISPLAY_KEYS, kind, options)


def _part(
    fields: Fields, door_max: float, condition: str | None, cars: CarFilter | None
) -> LegacyPart:
    name_key = (
        "part_name" if "part_name" in fields.values and "name" not in fields.values else "name"
    )
    name, mirror = fields.text(name_key), fields.flag("mirror")
    if condition is None:
        condition = _CONDITIONS[fields.choice("render_condition", _CONDITION_NAMES, any_case=True)]
    if cars is None:
        white, black = "whitelisted_cars", "blacklisted_cars"
        reports = fields.reporter(white), fields.reporter(black)
        cars = read_filter(fields.text(white), fields.text(black), *reports)
    plain, flipped = (
        [[row.number("x"), 0.0, row.number("z")] for row in fields.rows(key, "xz")]
        for key in ("positions", "positions_flipped")
    )
    if not plain and not flipped:
        fields.report("warning", "positions", "it is missing or empty, so nothing is drawn")
    display = _display(fields.child("display")) if "display" in fields.values else None
    spec = PartSpec(
        fields,
        names=[(name_key, name)],
        positions=[],
        type="DISPLAY" if display else "NORMAL",
        stage=_stage(fields, matters=not display),
        condition=condition,
        display=display,
        type_key="display",
        positions_key="positions",
    )
    positions = Positions([], plain + flipped) if mirror else Positions(plain, flipped)
    return LegacyPart(spec, name_key, name, cars, positions, _door_units(fields, door_max, mirror))


def read_properties(fields: Fields) -> LegacyProperties:
    door_max = fields.number("door_max")
    parts = [
        _part(each, door_max, *rules)
        for key, rules in _LISTS.items()
        for each in fields.children(key)
    ]
    if not door_max and any(any(part.door_units) for part in parts):
        fields.report("warning", "door_max", "it is missing or 0, so the doors do not slide")
    for key in fields.values:
        if key.startswith("parts") and key not in _LISTS:
            hint = fields.log.suggestion(key, _LISTS)
            fields.report("warning", key, f"the game reads no list of this name{hint}")
    return LegacyProperties(fields, parts)
