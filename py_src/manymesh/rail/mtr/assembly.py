"""Puts a car together from the parts of its models, whichever format described them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from manymesh.formats.text import excerpt
from manymesh.model.model import Model
from manymesh.rail.car import Car, CarPart, Stage
from manymesh.rail.checks import Floats
from manymesh.rail.conditions import Condition, Gate
from manymesh.rail.fittings import Display, Link
from manymesh.rail.mtr.entries import PartInfo
from manymesh.rail.mtr.fields import Fields
from manymesh.rail.mtr.models import BlockbenchSource, Look, ModelFile, ModelFiles, ObjSource
from manymesh.rail.mtr.properties import COPIES, UNIT, LinkSpec, PartSpec, Positions
from manymesh.rail.mtr.verdicts import part_verdict

ORIGIN = Positions([[0, 0, 0]], [])
_INVISIBLE = ("FLOOR", "DOORWAY", "SEAT")


class Piece(NamedTuple):
    """A part, with the groups and positions that its names lead to."""

    spec: PartSpec
    groups: list[str]
    positions: list[Positions]


class Layer(NamedTuple):
    """One of a car's models, and what is taken from it."""

    slot: str  # body, bogie1 or bogie2.
    fields: Fields  # What names the model.
    written: str
    source: ModelFile | None
    look: Look
    pieces: list[Piece] | None  # None if its properties cannot be had.
    y_offset: float
    links: Mapping[str, LinkSpec]


def why_unknown(name: str, source: ModelFile, spec: PartSpec) -> str | None:
    """Why the game does not find this group in the model, unless it does."""
    if isinstance(source, ObjSource) and not name.isascii():
        why = "never matches, since the game reads an OBJ as ASCII; rename the non-ASCII group"
    elif name in source.groups:
        return None
    elif name in source.empty_groups:
        why = f"has no cubes in {source.label}"
    elif isinstance(source, ObjSource) and name in source.lost_groups:
        why = f"is not a group of {source.label}: {source.lost_groups[name]}"
    else:
        why = f"is not a group of {source.label}{spec.fields.log.suggestion(name, source.groups)}"
    return f"{excerpt(name)} {why}"


def check_on_obj(piece: Piece) -> None:
    """Reports what the game does differently when a part comes from an OBJ."""
    spec = piece.spec
    if spec.type != "NORMAL":
        message = f"{spec.type} does nothing on an OBJ; put this part in a .bbmodel"
        spec.fields.report("warning" if spec.display else "note", spec.type_key, message)
    elif spec.door and piece.groups:
        shifted = (x or z for each in piece.positions for x, _, z in each.plain)
        if any(each.flipped for each in piece.positions) or any(shifted):
            message = "by its source, the game places an opening OBJ door twice; once here"
            spec.fields.report("note", spec.positions_key, message)


def _why_not_drawn(layer: Layer, piece: Piece, copies: int) -> str | None:
    kind = piece.spec.type
    if kind in _INVISIBLE:
        return f"a {kind.lower()} is invisible"
    if layer.source is None:
        return "the model is missing or unsupported"
    if kind == "DISPLAY" and (layer.slot != "body" or isinstance(layer.source, ObjSource)):
        return "a display works only on the body's Blockbench model"
    return (
        "its groups are missing" if not piece.groups else None if copies else "it has no position"
    )


def _offsets(layer: Layer, piece: Piece) -> dict[str, Any]:
    """Plain and flipped copies in metres, in OBJ axes. The two kinds of model flip differently."""
    plain = np.array([xyz for each in piece.positions for xyz in each.plain]).reshape(-1, 3)
    flipped = np.array([xyz for each in piece.positions for xyz in each.flipped]).reshape(-1, 3)
    signs = (1, -1, 1) if isinstance(layer.source, ObjSource) else (-1, -1, -1)
    lift = np.array([0, layer.y_offset, 0])
    return {"at": plain * UNIT * (1, -1, -1) + lift, "flipped": flipped * UNIT * signs + lift}


def _displays(source: BlockbenchSource, piece: Piece, car_from_part: Floats) -> Iterator[Display]:
    assert piece.spec.display is not None
    gate = Gate(Condition[piece.spec.condition])
    for group in piece.groups:
        part_from_panel, sizes = source.project.north_faces(group)
        for width, height in np.unique(sizes, axis=0).tolist():
            alike = part_from_panel[(sizes == (width, height)).all(axis=1)]
            car_from_panel = (car_from_part[:, None] @ alike).reshape(-1, 4, 4)
            yield Display(group, car_from_panel, (width, height), piece.spec.display, gate)


class Assembly:
    """Making one reads no geometry. `owner` is the entry, which hears of too many copies."""

    def __init__(
        self,
        id: str,
        owner: Fields,
        facts: Mapping[str, Any],
        layers: Sequence[Layer],
        sources: ModelFiles,
    ) -> None:
        self._id, self._facts, self._layers, self._sources = id, facts, layers, sources
        self._drawn: list[tuple[Layer, Piece]] = []
        self.parts: list[PartInfo] = []
        total = 0
        for layer in layers:
            if layer.pieces is None:
                place = layer.fields.file, layer.fields.path, layer.written
                self.parts.append(PartInfo(*place, (), None, "no properties", layer.slot))
            for piece in layer.pieces or ():
                copies = sum(len(each.plain) + len(each.flipped) for each in piece.positions)
                total += max(1, copies * self._count(layer, piece))
                if total > COPIES:
                    message = f"the vehicle is past the limit of {COPIES:,} copies of its groups"
                    owner.report("error", "", f"{message}; the rest are left out")
                    return
                self._add(layer, piece, copies)

    @cached_property
    def car(self) -> Car:
        parts: dict[str, list[CarPart]] = {"body": [], "bogie1": [], "bogie2": []}
        displays: list[Display] = []
        for layer, piece in self._drawn:
            spec, source, offsets = piece.spec, layer.source, _offsets(layer, piece)
            assert source is not None
            if isinstance(source, BlockbenchSource) and spec.display:
                displays += _displays(source, piece, CarPart(Model([]), **offsets).car_from_part)
                continue
            model = source.model(layer.look, Stage[spec.stage], piece.groups)
            parts[layer.slot].append(
                CarPart(
                    model, **offsets, condition=spec.condition, motion=spec.door, timing=spec.timing
                )
            )
        length = self._facts["length"]
        if length <= 0:
            body = Model(mesh for part in parts["body"] for mesh in part.model.parts)
            length = max(1.0, float(np.ptp(body.bounds[:, 2])))
        return Car(
            parts["body"],
            length,
            bogies=self._facts["bogies"],
            bogie_parts=parts["bogie1"],
            bogie2_parts=parts["bogie2"],
            padding=self._facts["padding"],
            name=self._id,
            links=tuple(self._links()),
            displays=tuple(displays),
        )

    @staticmethod
    def _count(layer: Layer, piece: Piece) -> int:
        """Each cube of a display is a panel of its own."""
        if isinstance(layer.source, BlockbenchSource) and piece.spec.display:
            return sum(len(layer.source.project.groups[name]) for name in piece.groups)
        return len(piece.groups)

    def _add(self, layer: Layer, piece: Piece, copies: int) -> None:
        spec, not_drawn = piece.spec, _why_not_drawn(layer, piece, copies)
        if not not_drawn:
            self._drawn.append((layer, piece))
        names = piece.groups if spec.names is None else [name for _, name in spec.names]
        about = names, spec.type, spec.stage, bool(spec.door)
        self.parts.append(
            PartInfo(
                file=spec.fields.file,
                field=spec.fields.path,
                model=layer.written,
                groups=tuple(names),
                mtr_verdict=part_verdict(layer.written, layer.source, *about),
                not_drawn=not_drawn,
                slot=layer.slot,
                type=spec.type,
                stage=spec.stage,
                condition=spec.condition,
                copies=copies,
            )
        )

    def _links(self) -> Iterator[Link]:
        """The game joins a car's nth model to the nth model of the next car."""
        for index, layer in enumerate(each for each in self._layers if each.slot == "body"):
            for name, (size, images) in layer.links.items():
                ahead, behind = self._facts[f"{name}s"]
                materials = {}
                for (side, face), image in images.items():
                    stage = (
                        Stage.INTERIOR if (name, side) == ("gangway", "inner") else Stage.EXTERIOR
                    )
                    materials[side, face] = stage.apply(self._sources.material(image))
                if ahead or behind:
                    width, height, bottom, inset = size
                    ends = ahead, behind
                    yield Link(name, (name, index), ends, width, height, bottom, inset, materials)
