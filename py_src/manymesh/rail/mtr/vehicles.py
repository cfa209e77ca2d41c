"""A vehicle of the manifest, joined with its models and side files, as a Car."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from manymesh.formats.text import excerpt
from manymesh.model.model import Model
from manymesh.model.problems import FormatError
from manymesh.rail.car import Car, CarPart, Stage
from manymesh.rail.checks import Floats
from manymesh.rail.mtr.assets import Asset, Assets
from manymesh.rail.mtr.entries import Entry, PartInfo
from manymesh.rail.mtr.fields import Fields, read_fields
from manymesh.rail.mtr.models import Look, ModelFile, ModelFiles, ModelKeys, ObjSource
from manymesh.rail.mtr.properties import (
    COPIES,
    UNIT,
    PartSpec,
    Positions,
    Properties,
    read_positions,
    read_properties,
)
from manymesh.rail.mtr.verdicts import part_verdict

T = TypeVar("T")

_SLOTS = {"body": "models", "bogie1": "bogie1Models", "bogie2": "bogie2Models"}
_MODES = ["TRAIN", "BOAT", "CABLE_CAR", "AIRPLANE"]
_NOT_DRAWN = {
    "DISPLAY": "a display's text is not drawn here",
    "FLOOR": "a floor is invisible",
    "DOORWAY": "a doorway is invisible",
    "SEAT": "a seat is invisible",
}
_ORIGIN = {"": Positions([[0, 0, 0]], [])}


class _Drawn(NamedTuple):
    slot: str
    source: ModelFile
    look: Look
    spec: PartSpec
    groups: list[str]
    at: Floats
    flipped: Floats


class SideFiles:
    """Properties and position definitions, each read once however many cars share it."""

    def __init__(self, assets: Assets) -> None:
        self._assets = assets
        self._read: dict[tuple[str, Asset], Any] = {}

    def properties(self, model: Fields) -> Properties | None:
        return self._get(
            model, "modelPropertiesResource", lambda fields: read_properties(fields, self._assets)
        )

    def positions(self, model: Fields) -> dict[str, Positions] | None:
        return self._get(model, "positionDefinitionsResource", read_positions)

    def _get(self, model: Fields, key: str, read: Callable[[Fields], T]) -> T | None:
        """None for a file that is missing or unreadable. No name at all is an empty file."""
        written, log = model.text(key), self._assets.log
        if not written:
            return read(Fields({}, model.file, model.field(key), log))
        found = self._assets.find(written, "json", model.reporter(key))
        if found is None:
            return None
        if (key, found) not in self._read:
            try:
                self._read[key, found] = read(read_fields(found.read(), found.label, log))
            except FormatError as error:
                log.extend([error.problem])
                self._read[key, found] = None
        result: T | None = self._read[key, found]
        return result


def _known_groups(spec: PartSpec, source: ModelFile) -> list[str]:
    """The part's groups that the game finds. Each of the others is reported."""
    if spec.names is None:
        return list(source.groups)
    found = []
    for key, name in spec.names:
        if isinstance(source, ObjSource) and not name.isascii():
            why = "never matches, since the game reads an OBJ as ASCII; rename the non-ASCII group"
        elif name in source.groups:
            found.append(name)
            continue
        elif name in source.empty_groups:
            why = f"has no cubes in {source.label}"
        elif isinstance(source, ObjSource) and name in source.lost_groups:
            why = f"is not a group of {source.label}: {source.lost_groups[name]}"
        else:
            why = (
                f"is not a group of {source.label}{spec.fields.log.suggestion(name, source.groups)}"
            )
        spec.fields.report("warning", key, f"{excerpt(name)} {why}")
    return list(dict.fromkeys(found))


def _positions(spec: PartSpec, definitions: dict[str, Positions], file: str) -> list[Positions]:
    found = []
    for key, name in spec.positions:
        if name in definitions:
            found.append(definitions[name])
            if not any(found[-1]):
                spec.fields.report("warning", key, f"{excerpt(name)} has no positions in {file}")
        elif spec.names is None:
            message = f'without parts, the model is drawn at the position named "", which {file}'
            spec.fields.report("warning", key, f"{message} does not define")
        else:
            hint = spec.fields.log.suggestion(name, definitions)
            spec.fields.report("warning", key, f"{excerpt(name)} is not defined in {file}{hint}")
    return found


def _offsets(positions: list[Positions], y_offset: float, is_obj: bool) -> tuple[Floats, Floats]:
    """Plain and flipped copies in metres, in OBJ axes. The two kinds of model flip differently."""
    plain = np.array([xyz for each in positions for xyz in each.plain]).reshape(-1, 3) * UNIT
    flipped = np.array([xyz for each in positions for xyz in each.flipped]).reshape(-1, 3) * UNIT
    lift = np.array([0, y_offset, 0])
    return plain * (1, -1, -1) + lift, flipped * ((1, -1, 1) if is_obj else (-1, -1, -1)) + lift


class VehicleEntry(Entry[Car]):
    def __init__(self, id: str, fields: Fields, sources: ModelFiles, side_files: SideFiles) -> None:
        super().__init__(id, fields, sources)
        self._side_files = side_files
        self._drawn: list[_Drawn] = []
        self._copies = 0

    def facts(self) -> dict[str, Any]:
        number = self.fields.number
        return {
            "transport_mode": self.fields.choice("transportMode", _MODES),
            "length": number("length"),
            "bogies": [number("bogie1Position"), number("bogie2Position")],
            "padding": [number("couplingPadding1"), number("couplingPadding2")],
            "gangways": [self.fields.flag("hasGangway1"), self.fields.flag("hasGangway2")],
        }

    def _check(self) -> list[PartInfo]:
        fields, facts = self.fields, self.facts()
        first, second = facts["bogies"]
        if facts["length"] <= 0:
            fields.report("error", "length", "it must be above 0; the model's length is used here")
        if first > second:
            message = f"{first:g} is above bogie2Position, {second:g}, which turns the car round"
            fields.report("warning", "bogie1Position", f"{message}; negative is towards the head")
        models = {slot: fields.children(key) for slot, key in _SLOTS.items()}
        if not models["body"]:
            fields.report("warning", "models", "it is missing or empty, so the car has no body")
        if first == second and models["bogie2"]:
            fields.report("note", "bogie2Models", "it is unused: equal positions mean one bogie")
            models["bogie2"] = []
        return [
            info for slot in _SLOTS for model in models[slot] for info in self._model(slot, model)
        ]

    def _model(self, slot: str, model: Fields) -> list[PartInfo]:
        keys = ModelKeys()
        written, source = model.text(keys.model), self._sources.source(model, keys)
        properties = self._side_files.properties(model)
        definitions = self._side_files.positions(model)
        definitions_name = model.text("positionDefinitionsResource")
        if properties is None:
            self._sources.look(model, keys, source, drawn=True)
            return [PartInfo(model.file, model.path, written, (), None, "no properties", slot)]
        if definitions == {} and properties.parts[0].names is None:
            definitions = _ORIGIN
        has_surface = any(spec.type == "NORMAL" for spec in properties.parts)
        look = self._sources.look(model, keys, source, drawn=has_surface)
        is_obj = isinstance(source, ObjSource)

        infos = []
        for spec in properties.parts:
            groups = _known_groups(spec, source) if source else []
            positions = []
            if definitions is not None:
                file = definitions_name or f"{model.field('positionDefinitionsResource')} (empty)"
                positions = _positions(spec, definitions, file)
            copies = sum(len(each.plain) + len(each.flipped) for each in positions)
            self._copies += max(1, copies * len(groups))
            if self._copies > COPIES:
                message = f"the vehicle is past the limit of {COPIES:,} copies of its groups"
                self.fields.report("error", "", f"{message}; the rest are left out")
                break
            if is_obj and spec.type != "NORMAL":
                message = f"{spec.type} does nothing on an OBJ; put this part in a .bbmodel"
                spec.fields.report("warning" if spec.type == "DISPLAY" else "note", "type", message)
            not_drawn = (
                _NOT_DRAWN.get(spec.type)
                or (None if source else "the model is missing or unsupported")
                or (None if groups else "its groups are missing")
                or (None if copies else "it has no position")
            )
            if source and not not_drawn:
                at, flipped = _offsets(positions, properties.y_offset, is_obj)
                self._drawn.append(_Drawn(slot, source, look, spec, groups, at, flipped))
                if is_obj and spec.door and (len(flipped) or at[:, ::2].any()):
                    message = "by its source, the game places an opening OBJ door twice; once here"
                    spec.fields.report("note", "positionDefinitions", message)
            names = groups if spec.names is None else [name for _, name in spec.names]
            verdict = part_verdict(written, source, names, spec.type, spec.stage, bool(spec.door))
            infos.append(
                PartInfo(
                    file=spec.fields.file,
                    field=spec.fields.path,
                    model=written,
                    groups=tuple(names),
                    mtr_verdict=verdict,
                    not_drawn=not_drawn,
                    slot=slot,
                    type=spec.type,
                    stage=spec.stage,
                    condition=spec.condition,
                    copies=copies,
                )
            )
        return infos

    def _build(self) -> Car:
        parts: dict[str, list[CarPart]] = {slot: [] for slot in _SLOTS}
        for slot, source, look, spec, groups, at, flipped in self._drawn:
            model = source.model(look, Stage[spec.stage], groups)
            parts[slot].append(
                CarPart(model, at=at, flipped=flipped, condition=spec.condition, motion=spec.door)
            )
        facts = self.facts()
        length = facts["length"]
        if length <= 0:
            body = Model(mesh for part in parts["body"] for mesh in part.model.parts)
            length = max(1.0, float(np.ptp(body.bounds[:, 2])))
        return Car(
            parts["body"],
            length,
            bogies=facts["bogies"],
            bogie_parts=parts["bogie1"],
            bogie2_parts=parts["bogie2"],
            padding=facts["padding"],
            name=self.id,
        )
