"""An entry of `custom_trains`, as four cars: with a model of its own, or as a repaint."""

import re
from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple

from manymesh.formats.text import excerpt
from manymesh.rail.fittings import LINK_FACES
from manymesh.rail.mtr.assembly import ORIGIN, Layer, Piece, check_on_obj, why_unknown
from manymesh.rail.mtr.fields import Fields
from manymesh.rail.mtr.legacy.filters import CarFilter, read_filter
from manymesh.rail.mtr.legacy.parts import LegacyPart, LegacyProperties, read_properties
from manymesh.rail.mtr.models import Look, ModelFile, ModelFiles, ModelKeys, ObjSource
from manymesh.rail.mtr.properties import CURVES, LinkSpec, PartSpec, SideFiles
from manymesh.rail.mtr.vehicles import MODES, Mtr4Vehicle, Place, VehicleEntry

KEYS = ModelKeys("model", "texture_id", "flipV")

_SIZE = re.compile(r"(base|train|boat|cable_car|airplane)_(\d{1,6}(?:\.\d+)?)_\d[\d.]*(_.*)?")
_MOST_MODELS = 64
_GANGWAY_IMAGES = {
    ("inner", "side"): "side",
    ("inner", "top"): "roof",
    ("inner", "bottom"): "floor",
}
_GANGWAY_SIZE, _BARRIER_SIZE = (1.5, 2.25, 1.0, 0.5), (2.25, 1.0, 1.25, 0.25)


class Variant(NamedTuple):
    key: str
    title: str
    place: Place  # Where MTR's own preview puts it.
    cabs: tuple[bool, bool]  # At its head, and at its tail.


VARIANTS = (
    Variant("trailer", "(Trailer)", Place(2, 3), (False, False)),
    Variant("cab_1", "Cab (Forwards)", Place(1, 3), (True, False)),
    Variant("cab_2", "Cab (Backwards)", Place(3, 3), (False, True)),
    Variant("cab_3", "Cab (Double)", Place(1, 1), (True, True)),
)


class _Model(NamedTuple):
    written: str
    source: ModelFile | None
    cars: CarFilter
    is_reversed: bool


class LegacyTrain:
    """What the four cars of an entry share. Files are read when first needed."""

    def __init__(self, id: str, fields: Fields, sources: ModelFiles, side_files: SideFiles) -> None:
        self.id, self.fields, self.sources, self.side_files = id, fields, sources, side_files
        self.name = fields.text("name") or id
        self.base = fields.text("base_train_type")
        self.base_is_a_size = bool(_SIZE.fullmatch(self.base.lower()))
        self.model_names = fields.text("model").split("|")[::2]

    def car_id(self, variant: str) -> str:
        return f"mtr_custom_train_{self.id.lower()}_{variant}"

    def base_of(self, variant: Variant, known: Mapping[str, Mtr4Vehicle]) -> Mtr4Vehicle | None:
        """Light rail and cable cars have one car for each side of the road instead of variants."""
        sided = known.get(self.base if self.base.endswith(("_lht", "_rht")) else f"{self.base}_lht")
        if self.base.startswith("light_rail"):
            return sided
        is_cable_car = sided and sided.fields.values.get("transportMode") == "CABLE_CAR"
        return known.get(f"{self.base}_{variant.key}") or (sided if is_cable_car else None)

    @cached_property
    def properties(self) -> LegacyProperties | None:
        key = "model_properties"
        if not re.fullmatch(r"[a-z0-9/._:-]*", self.fields.text(key)):
            message = "the game takes this name as written, and refuses all but a-z 0-9 / . _ -"
            self.fields.report("warning", key, message)
        return self.side_files.get(self.fields, key, read_properties, extension=None)

    @cached_property
    def size(self) -> tuple[str, float]:
        """The transport mode, and the length with the metre that the game adds; 0 if unknown."""
        if self.properties is None:
            return MODES[0], 0.0
        given = self.properties.fields
        lacking = [key for key in ("transport_mode", "length", "width") if key not in given.values]
        if lacking and (match := _SIZE.fullmatch(self.base.lower())):
            return match[1].replace("base", "train").upper(), float(match[2]) + 1
        length = given.number("length", -1.0) + 1
        if lacking:
            advice = "give transport_mode, length and width, or a base_train_type like train_19_2"
            given.report("error", lacking[0], f"it is missing, so the game has no car; {advice}")
        elif length <= 0 or not given.number("width"):
            key = "length" if length <= 0 else "width"
            given.report("error", key, "it must be above 0, or the game has no car")
        return given.choice("transport_mode", MODES), max(length, 0.0)

    @cached_property
    def has_links(self) -> dict[str, bool]:
        text = self.fields.text
        has_gangway = bool(text("gangway_connection_id")) or self.fields.flag(
            "has_gangway_connection"
        )
        return {"gangway": has_gangway, "barrier": bool(text("train_barrier_id"))}

    def selection(self, place: Place) -> tuple[tuple[bool, ...], tuple[bool, ...]]:
        """Which models, and which parts, a car at this place gets."""
        parts = self.properties.parts if self.properties else ()
        return (
            tuple(model.cars.admits(place) for model in self._models),
            tuple(part.cars.admits(place) for part in parts),
        )

    def layers(self, place: Place) -> list[Layer]:
        models = [model for model in self._models if model.cars.admits(place)]
        parts = [part for part in self._checked_parts if part.cars.admits(place)]
        # One OBJ, or one reversed model, sets the rule for all of the car's models.
        has_obj = any(model.written.endswith(".obj") for model in models)
        is_reversed = any(model.is_reversed for model in models)
        curve = self.fields.choice("door_animation_type", CURVES)
        sources = [model.source for model in models if model.source]
        layers = []
        for model in models:
            source, pieces = model.source, []
            for part in parts:
                is_here = source is not None and _has_group(source, part)
                is_nowhere = not any(_has_group(each, part) for each in sources)
                if is_here or (is_nowhere and model is models[0]):
                    pieces.append(part.piece([part.name] * is_here, curve, has_obj, is_reversed))
                if is_here and isinstance(source, ObjSource):
                    check_on_obj(pieces[-1])
            if not parts and source and self.properties:
                whole = PartSpec(self.properties.fields, None, [])
                pieces = [Piece(whole, list(source.groups), [ORIGIN])]
            known = pieces if self.properties else None
            layers.append(
                Layer("body", self.fields, model.written, source, self._look, known, 1, self._links)
            )
        return layers

    @cached_property
    def paint(self) -> Look:
        return self.sources.paint(self.fields, KEYS)

    @cached_property
    def _look(self) -> Look:
        return self.sources.look(self.fields, KEYS, [x.source for x in self._models], drawn=True)

    @cached_property
    def _models(self) -> list[_Model]:
        """`model` is one path, or `path|whitelist;blacklist;reversed|path|...`."""
        words, report = self.fields.text("model").split("|"), self.fields.reporter("model")
        if len(words) > 2 * _MOST_MODELS:
            report("error", f"only its first {_MOST_MODELS} models are read here")
            del words[2 * _MOST_MODELS :]
        models: list[_Model] = []
        for written, rules in zip_longest(words[::2], words[1::2], fillvalue=""):
            white, black, turn, *_ = [*rules.split(";"), "", ""]
            if turn not in ("", "reversed"):
                report("warning", f"the game ignores {excerpt(turn)}; it knows only 'reversed'")
            if written or not models:
                source, cars = self.sources.source(written, report), (white, black, report, report)
                models.append(_Model(written, source, read_filter(*cars), turn == "reversed"))
        return models

    @cached_property
    def _checked_parts(self) -> list[LegacyPart]:
        """All models share one list of parts, so a name is wrong only if none of them has it."""
        parts = self.properties.parts if self.properties else []
        sources = [model.source for model in self._models if model.source]
        for part in parts if len(sources) == len(self._models) else ():
            if not any(_has_group(source, part) for source in sources):
                reasons = [why_unknown(part.name, source, part.spec) or "" for source in sources]
                with_hint = max(reasons, key=lambda why: why.endswith("?"))
                part.spec.fields.report("warning", part.name_key, with_hint)
        return parts

    @cached_property
    def _links(self) -> dict[str, LinkSpec]:
        links = {}
        if self.has_links["gangway"]:
            key = "gangway_connection_id"
            names = {x: f"_connector_{_GANGWAY_IMAGES.get(x, 'exterior')}" for x in LINK_FACES}
            links["gangway"] = self._link(
                key if self.fields.text(key) else KEYS.texture, names, _GANGWAY_SIZE
            )
        if self.has_links["barrier"]:
            names = {(side, "side"): "_exterior" for side in ("inner", "outer")}
            links["barrier"] = self._link("train_barrier_id", names, _BARRIER_SIZE)
        return links

    def _link(
        self, key: str, suffixes: Mapping[tuple[str, str], str], size: tuple[float, ...]
    ) -> LinkSpec:
        stem, report = self.fields.text(key), self.fields.reporter(key)
        images = {
            face: self.sources.link_image(f"{stem}{suffix}.png", report)
            for face, suffix in suffixes.items()
        }
        return LinkSpec(size, images)


def _has_group(source: ModelFile, part: LegacyPart) -> bool:
    return part.name in source.groups and (part.name.isascii() or not isinstance(source, ObjSource))


class _LegacyCar(VehicleEntry):
    def __init__(self, train: LegacyTrain, variant: Variant) -> None:
        super().__init__(train.car_id(variant.key), train.fields, train.sources, train.side_files)
        self.name, self.usual_place = f"{train.name} {variant.title}", variant.place
        self._train, self._variant = train, variant

    def _family(self, runs_alone: bool) -> list[str]:
        keys = ("cab_3",) if runs_alone else ("cab_1", "trailer", "cab_2")
        return list(map(self._train.car_id, keys))


class OwnCar(_LegacyCar):
    def facts(self) -> dict[str, Any]:
        (mode, length), cabs = self._train.size, self._variant.cabs
        reach = 0.0 if length < 10 else 0.34 * length
        return {
            "transport_mode": mode,
            "length": length,
            "bogies": [0 - reach, reach],
            "padding": [float(cab) for cab in cabs],
            **{
                f"{name}s": [has_link and not cab for cab in cabs]
                for name, has_link in self._train.has_links.items()
            },
        }

    def family(self) -> list[str]:
        """A bus is the same wherever it stands, and has nothing to join it to another."""
        selections = {self._train.selection(variant.place) for variant in VARIANTS}
        return self._family(len(selections) == 1 and not any(self._train.has_links.values()))

    def _selection(self, place: Place) -> Hashable:
        return self._train.selection(place)

    def _layers(self, place: Place) -> list[Layer]:
        return self._train.layers(place)


class RepaintedCar(_LegacyCar):
    def __init__(self, train: LegacyTrain, variant: Variant, base: Mtr4Vehicle) -> None:
        super().__init__(train, variant)
        self._base = base

    def facts(self) -> dict[str, Any]:
        return self._base.facts() | {"base": self._base.id}

    def family(self) -> list[str]:
        return self._family(runs_alone=not self._base.id.endswith(self._variant.key))

    def _layers(self, place: Place) -> list[Layer]:
        return self._base.layers(self._train.paint)


def cars_of(train: LegacyTrain, known: Mapping[str, Mtr4Vehicle]) -> Iterator[VehicleEntry]:
    """As in the game, a base that exists wins over the entry's own model."""
    for variant in VARIANTS:
        if base := train.base_of(variant, known):
            if train.fields.text("model"):
                message = f"MTR 4 ignores it and repaints {excerpt(train.base)}"
                advice = "remove base_train_type, and give the size in model_properties"
                train.fields.report("warning", "model", f"{message}; to use it, {advice}")
            yield RepaintedCar(train, variant, base)
        elif train.fields.text("model_properties"):
            yield OwnCar(train, variant)
