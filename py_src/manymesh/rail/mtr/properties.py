"""A vehicle model's two side files: its properties and its position definitions."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeVar

from manymesh.formats import limits
from manymesh.formats.text import excerpt
from manymesh.model.color import Rgba
from manymesh.model.problems import FormatError
from manymesh.rail.car import Stage
from manymesh.rail.conditions import Condition, Timing
from manymesh.rail.doors import Door, DoorCurve
from manymesh.rail.fittings import LINK_FACES, DisplayStyle
from manymesh.rail.mtr.fields import Fields, read_fields
from manymesh.rail.mtr.models import Image, ModelFiles

T = TypeVar("T")

COPIES = 20_000  # Of all the parts of one vehicle.
UNIT = 1 / 16
LINKS = ("gangway", "barrier")

STAGES = [stage.name for stage in Stage if stage is not Stage.EXTERIOR_TRANSLUCENT]
CURVES = [curve.name for curve in DoorCurve]
DISPLAY_TYPES = [
    *("DESTINATION", "ROUTE_NUMBER", "DEPARTURE_INDEX", "NEXT_STATION", "NEXT_STATION_KCR"),
    *("NEXT_STATION_MTR", "NEXT_STATION_UK", "ROUTE_COLOR", "ROUTE_COLOR_ROUNDED"),
]
_DISPLAY_OPTIONS = [
    *("NONE", "SINGLE_LINE", "UPPER_CASE", "SPACE_CJK", "SCROLL_NORMAL", "SCROLL_LIGHT_RAIL"),
    *("SEVEN_SEGMENT", "CYCLE_LANGUAGES", "ALIGN_LEFT", "ALIGN_RIGHT", "ALIGN_LEFT_CJK"),
    *("ALIGN_RIGHT_CJK", "ALIGN_TOP", "ALIGN_BOTTOM"),
]
_TYPES = ["NORMAL", "DISPLAY", "FLOOR", "DOORWAY", "SEAT"]
_CONDITIONS = [condition.name for condition in Condition]
_TIMING_KEYS = {
    "flash": ("flashOffTime", "flashOnTime"),
    "opening": ("renderFromOpeningDoorTime", "renderUntilOpeningDoorTime"),
    "closing": ("renderFromClosingDoorTime", "renderUntilClosingDoorTime"),
}


class PartSpec(NamedTuple):
    """Names come with their fields, for messages."""

    fields: Fields
    names: list[tuple[str, str]] | None  # None for all of the model's groups.
    positions: list[tuple[str, str]]
    type: str = "NORMAL"
    stage: str = "EXTERIOR"
    condition: str = "NORMAL"
    door: Door | None = None
    timing: Timing | None = None
    display: DisplayStyle | None = None
    type_key: str = "type"
    positions_key: str = "positionDefinitions"


class LinkSpec(NamedTuple):
    size: tuple[float, ...]  # Width, height, bottom and inset, in metres.
    images: Mapping[tuple[str, str], Image]  # By one of LINK_FACES.


class Properties(NamedTuple):
    parts: list[PartSpec]
    y_offset: float
    links: Mapping[str, Callable[[bool], LinkSpec]]  # Given whether the car has that link.


class Positions(NamedTuple):
    """In 1/16 m, in the game's Y-down model space."""

    plain: list[list[float]]
    flipped: list[list[float]]


class DisplayKeys(NamedTuple):
    """The two formats name these differently."""

    x_padding: str = "displayXPadding"
    y_padding: str = "displayYPadding"
    color: str = "displayColor"
    color_cjk: str = "displayColorCjk"
    cjk_size_ratio: str = "displayCjkSizeRatio"
    display_pad_zeros: str = "displayPadZeros"


def _display_color(fields: Fields, key: str, default: Rgba) -> Rgba:
    text = fields.text(key)
    if re.fullmatch(r"[0-9a-fA-F]{1,7}|[0-7][0-9a-fA-F]{7}", text):
        red, green, blue = (int(text, 16) >> shift & 255 for shift in (16, 8, 0))
        return red / 255, green / 255, blue / 255, 1.0
    if text:
        fields.report("warning", key, f"the game ignores {excerpt(text)}; write it like FF9900")
    return default


def display_style(fields: Fields, keys: DisplayKeys, kind: str, options: list[str]) -> DisplayStyle:
    color = _display_color(fields, keys.color, DisplayStyle().color)
    ratio = fields.number(keys.cjk_size_ratio)
    return DisplayStyle(
        kind,
        tuple(options),
        color,
        cjk_color=_display_color(fields, keys.color_cjk, color),
        cjk_scale=ratio if ratio > 0 else 1.0,
        padding=(fields.number(keys.x_padding) * UNIT, fields.number(keys.y_padding) * UNIT),
        digits=int(fields.number(keys.display_pad_zeros)),
    )


def _display(fields: Fields) -> DisplayStyle:
    options = []
    for key, option in fields.texts("displayOptions"):
        if option in _DISPLAY_OPTIONS:
            options.append(option)
        elif re.search("(?i)cent(er|re)|middle", option):
            message = f"the game knows no option {excerpt(option)}, but centres text without one"
            fields.report("note", key, message)
        else:
            hint = fields.log.suggestion(option, _DISPLAY_OPTIONS)
            fields.report("warning", key, f"the game knows no option {excerpt(option)}{hint}")
    style = display_style(
        fields, DisplayKeys(), fields.choice("displayType", DISPLAY_TYPES), options
    )
    return style._replace(
        max_line_height=max(0.0, fields.number("displayMaxLineHeight")) * UNIT,
        default_text=fields.text("displayDefaultText"),
    )


def _timing(fields: Fields, kind: str, is_door: bool) -> Timing | None:
    spans = {}
    for name, keys in _TIMING_KEYS.items():
        first, second = (max(0.0, fields.number(key)) / 1000 for key in keys)
        if first or second:
            spans[name], key = (first, second), keys[bool(second)]
            if kind != "NORMAL":
                fields.report("note", key, f"the game ignores it on a {kind} part")
            elif not is_door:
                message = "the game's optimised renderer honours it only on a door, while that is"
                advice = "a tiny doorZMultiplier makes this part one"
                fields.report("note", key, f"it is shown here, but {message} open; {advice}")
    return Timing(**spans) if spans and kind == "NORMAL" else None


def _part(fields: Fields) -> PartSpec:
    kind = fields.choice("type", _TYPES)
    x, z = fields.number("doorXMultiplier"), fields.number("doorZMultiplier")
    curve = fields.choice("doorAnimationType", CURVES)
    if x and not curve.startswith("PLUG"):
        message = f"only the PLUG types move in X, and doorAnimationType is {curve}"
        fields.report("warning", "doorXMultiplier", message)
    part = PartSpec(
        fields,
        names=fields.texts("names"),
        positions=fields.texts("positionDefinitions"),
        type=kind,
        stage=fields.choice("renderStage", STAGES, absent_matters=kind == "NORMAL"),
        condition=fields.choice("condition", _CONDITIONS),
        door=Door(z=-z * UNIT, x=x * UNIT, curve=curve) if x or z else None,
        timing=_timing(fields, kind, bool(x or z)),
        display=_display(fields) if kind == "DISPLAY" else None,
    )
    for key, listed in (("names", part.names), ("positionDefinitions", part.positions)):
        if not listed:
            fields.report("warning", key, "it is missing or empty, so nothing is drawn")
    return part


def _link(fields: Fields, name: str, sources: ModelFiles, is_used: bool) -> LinkSpec:
    images = {}
    for side, face in LINK_FACES:
        key = f"{name}{side.title()}{face.title()}Resource"
        if written := fields.text(key):
            images[side, face] = sources.link_image(written, fields.reporter(key), is_used)
    size = (fields.number(name + each) for each in ("Width", "Height", "YOffset", "ZOffset"))
    return LinkSpec(tuple(size), images)


def _read_properties(fields: Fields, sources: ModelFiles) -> Properties:
    links = {name: partial(_link, fields, name, sources) for name in LINKS}
    parts = list(map(_part, fields.children("parts"))) or [PartSpec(fields, None, [("parts", "")])]
    return Properties(parts, fields.number("modelYOffset"), links)


def _read_positions(fields: Fields) -> dict[str, Positions]:
    definitions: dict[str, Positions] = {}
    for definition in fields.children("positionDefinitions"):
        name = definition.text("name")
        plain, flipped = map(definition.children, ("positions", "positionsFlipped"))
        limits.check(fields.file, len(plain) + len(flipped), COPIES, "positions in one definition")
        if name in definitions:
            definition.report(
                "warning", "name", f"{excerpt(name)} is defined twice; the last is used"
            )
        definitions[name] = Positions(
            [each.xyz() for each in plain], [each.xyz() for each in flipped]
        )
    return definitions


class SideFiles:
    """The JSON files that vehicles name, each read once however many cars share it."""

    def __init__(self, sources: ModelFiles) -> None:
        self._sources = sources
        self._read: dict[tuple[str, object], Any] = {}

    def properties(self, model: Fields) -> Properties | None:
        return self.get(
            model, "modelPropertiesResource", lambda fields: _read_properties(fields, self._sources)
        )

    def positions(self, model: Fields) -> dict[str, Positions] | None:
        return self.get(model, "positionDefinitionsResource", _read_positions)

    def get(
        self, owner: Fields, key: str, read: Callable[[Fields], T], extension: str | None = "json"
    ) -> T | None:
        """None for a file that is missing or unreadable. No name at all is an empty file."""
        written, assets = owner.text(key), self._sources.assets
        if not written:
            return read(Fields({}, owner.file, owner.field(key), assets.log))
        found = assets.find(written, extension, owner.reporter(key))
        if found is None:
            return None
        if (key, found) not in self._read:
            try:
                self._read[key, found] = read(read_fields(found.read(), found.label, assets.log))
            except FormatError as error:
                assets.log.extend([error.problem])
                self._read[key, found] = None
        result: T | None = self._read[key, found]
        return result
