"""A vehicle model's two side files: its properties and its position definitions."""

from typing import NamedTuple

from manymesh.formats import limits
from manymesh.formats.text import excerpt
from manymesh.rail.car import Condition, Stage
from manymesh.rail.doors import Door, DoorCurve
from manymesh.rail.mtr.assets import Assets
from manymesh.rail.mtr.fields import Fields

COPIES = 20_000  # Of all the parts of one vehicle.
UNIT = 1 / 16

_TYPES = ["NORMAL", "DISPLAY", "FLOOR", "DOORWAY", "SEAT"]
_STAGES = [stage.name for stage in Stage if stage is not Stage.EXTERIOR_TRANSLUCENT]
_CONDITIONS = [condition.name for condition in Condition]
_CURVES = [curve.name for curve in DoorCurve]
_IMAGES = [
    f"{thing}{side}{face}Resource"
    for thing in ("gangway", "barrier")
    for side in ("Inner", "Outer")
    for face in ("Side", "Top", "Bottom")
]


class PartSpec(NamedTuple):
    """Names come with their fields, for messages."""

    fields: Fields
    names: list[tuple[str, str]] | None  # None for all of the model's groups.
    positions: list[tuple[str, str]]
    type: str = "NORMAL"
    stage: str = "EXTERIOR"
    condition: str = "NORMAL"
    door: Door | None = None


class Properties(NamedTuple):
    parts: list[PartSpec]
    y_offset: float


class Positions(NamedTuple):
    """In 1/16 m, in the game's Y-down model space."""

    plain: list[list[float]]
    flipped: list[list[float]]


def _part(fields: Fields) -> PartSpec:
    kind = fields.choice("type", _TYPES)
    x, z = fields.number("doorXMultiplier"), fields.number("doorZMultiplier")
    curve = fields.choice("doorAnimationType", _CURVES)
    if x and not curve.startswith("PLUG"):
        message = f"only the PLUG types move in X, and doorAnimationType is {curve}"
        fields.report("warning", "doorXMultiplier", message)
    part = PartSpec(
        fields,
        names=fields.texts("names"),
        positions=fields.texts("positionDefinitions"),
        type=kind,
        stage=fields.choice("renderStage", _STAGES, absent_matters=kind == "NORMAL"),
        condition=fields.choice("condition", _CONDITIONS),
        door=Door(z=-z * UNIT, x=x * UNIT, curve=curve) if x or z else None,
    )
    for key, listed in (("names", part.names), ("positionDefinitions", part.positions)):
        if not listed:
            fields.report("warning", key, "it is missing or empty, so nothing is drawn")
    return part


def read_properties(fields: Fields, assets: Assets) -> Properties:
    for key in _IMAGES:
        if written := fields.text(key):
            assets.find_image(written, fields.reporter(key))
    listed = fields.children("parts")
    limits.check(fields.file, len(listed), COPIES, "parts")
    parts = [_part(each) for each in listed] or [PartSpec(fields, None, [("parts", "")])]
    return Properties(parts, fields.number("modelYOffset"))


def read_positions(fields: Fields) -> dict[str, Positions]:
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
