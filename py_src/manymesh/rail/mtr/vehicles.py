"""A vehicle of the manifest, joined with its models and side files, as a Car."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from manymesh.formats.text import excerpt
from manymesh.rail.car import Car
from manymesh.rail.mtr.assembly import ORIGIN, Assembly, Layer, Piece, check_on_obj, why_unknown
from manymesh.rail.mtr.entries import Entry, PartInfo
from manymesh.rail.mtr.fields import Fields
from manymesh.rail.mtr.models import Look, ModelFile, ModelFiles, ModelKeys, ObjSource
from manymesh.rail.mtr.properties import PartSpec, Positions, SideFiles

MODES = ["TRAIN", "BOAT", "CABLE_CAR", "AIRPLANE"]
_SLOTS = {"body": "models", "bogie1": "bogie1Models", "bogie2": "bogie2Models"}


class Place(NamedTuple):
    """Where a car is in its train, which decides the parts of a legacy car."""

    number: int  # From 1.
    cars: int


class VehicleEntry(Entry[Car]):
    usual_place = Place(1, 1)

    def __init__(self, id: str, fields: Fields, sources: ModelFiles, side_files: SideFiles) -> None:
        super().__init__(id, fields, sources)
        self._side_files = side_files
        self._assemblies: dict[Hashable, Assembly] = {}

    def at(self, place: Place) -> Assembly:
        """Places that get the same parts share an assembly, and so a Car."""
        selection = self._selection(place)
        if selection not in self._assemblies:
            about = self.id, self.fields, self.facts(), self._layers(place), self._sources
            self._assemblies[selection] = Assembly(*about)
        return self._assemblies[selection]

    def family(self) -> list[str]:
        """The ids of a whole train with this car, where the format tells."""
        return []

    def _selection(self, place: Place) -> Hashable:
        return None

    def _layers(self, place: Place) -> list[Layer]:
        raise NotImplementedError

    def _check(self) -> list[PartInfo]:
        return self.at(self.usual_place).parts

    def _build(self) -> Car:
        return self.at(self.usual_place).car


def _known_groups(spec: PartSpec, source: ModelFile) -> list[str]:
    """The part's groups that the game finds. Each of the others is reported."""
    if spec.names is None:
        return list(source.groups)
    found = []
    for key, name in spec.names:
        if why := why_unknown(name, source, spec):
            spec.fields.report("warning", key, why)
        else:
            found.append(name)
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


class Mtr4Vehicle(VehicleEntry):
    def facts(self) -> dict[str, Any]:
        number, flag = self.fields.number, self.fields.flag
        return {
            "transport_mode": self.fields.choice("transportMode", MODES),
            "length": number("length"),
            "bogies": [number("bogie1Position"), number("bogie2Position")],
            "padding": [number("couplingPadding1"), number("couplingPadding2")],
            "gangways": [flag("hasGangway1"), flag("hasGangway2")],
            "barriers": [flag("hasBarrier1"), flag("hasBarrier2")],
        }

    def layers(self, paint: Look | None = None) -> list[Layer]:
        """`paint` covers the body, but for its overlays, as a legacy repaint does."""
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
        return [self._layer(slot, model, paint) for slot in _SLOTS for model in models[slot]]

    def _layers(self, place: Place) -> list[Layer]:
        return self.layers()

    def _layer(self, slot: str, model: Fields, paint: Look | None) -> Layer:
        keys = ModelKeys()
        written = model.text(keys.model)
        source = self._sources.source(written, model.reporter(keys.model))
        properties = self._side_files.properties(model)
        definitions = self._side_files.positions(model)
        if paint and slot == "body" and "overlay" not in model.text(keys.texture):
            look = paint._replace(flip_v=model.flag(keys.flip_v))
        else:
            has_surface = not properties or any(x.type == "NORMAL" for x in properties.parts)
            look = self._sources.look(model, keys, [source], drawn=has_surface)
        if properties is None:
            return Layer(slot, model, written, source, look, None, 0, {})
        if definitions == {} and properties.parts[0].names is None:
            definitions = {"": ORIGIN}
        key = "positionDefinitionsResource"
        file = model.text(key) or f"{model.field(key)} (empty)"
        pieces = []
        for spec in properties.parts:
            groups = _known_groups(spec, source) if source else []
            positions = [] if definitions is None else _positions(spec, definitions, file)
            pieces.append(Piece(spec, groups, positions))
            if isinstance(source, ObjSource):
                check_on_obj(pieces[-1])
        links = {
            name: read(slot == "body" and any(self.facts()[f"{name}s"]))
            for name, read in properties.links.items()
        }
        return Layer(slot, model, written, source, look, pieces, properties.y_offset, links)
