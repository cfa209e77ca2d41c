"""What a pack lists. Rails and objects are here; vehicles have a file of their own."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from manymesh.formats.bbmodel import rotations_xyz
from manymesh.model.model import Model, Part
from manymesh.model.problems import FormatError
from manymesh.rail.car import Stage
from manymesh.rail.mtr.fields import Fields
from manymesh.rail.mtr.models import Look, ModelFile, ModelFiles, ModelKeys, ObjSource
from manymesh.rail.mtr.verdicts import rail_verdict
from manymesh.rail.pieces import RailStyle

T = TypeVar("T")

NTE_KEYS = ModelKeys("model", "textureId", "flipV")
SHORTEST_INTERVAL = 0.01


@dataclass(frozen=True)
class PartInfo:
    """A part as the pack describes it. A rail or an object is a single part."""

    file: str
    field: str
    model: str
    groups: tuple[str, ...]
    mtr_verdict: str | None  # None where the proposal says nothing: for objects.
    not_drawn: str | None = None  # Why we draw nothing for it.
    slot: str = "body"
    type: str = "NORMAL"
    stage: str = "EXTERIOR"
    condition: str = "NORMAL"
    copies: int = 1


class Entry(Generic[T]):
    """Making one reads no file. `parts` reads and checks its files; `built` makes its meshes."""

    def __init__(self, id: str, fields: Fields, sources: ModelFiles) -> None:
        self.id = id
        self.name = fields.text("name") or id
        self.fields = fields
        self._sources = sources

    @cached_property
    def parts(self) -> list[PartInfo]:
        return self._check()

    @cached_property
    def built(self) -> T:
        _ = self.parts
        return self._build()

    def facts(self) -> dict[str, Any]:
        """What a report says besides the id, name and parts."""
        return {}

    def _check(self) -> list[PartInfo]:
        raise NotImplementedError

    def _build(self) -> T:
        raise NotImplementedError


class _WholeModel(Entry[T]):
    """Draws every group once, as EXTERIOR."""

    keys = ModelKeys()

    @cached_property
    def _source(self) -> ModelFile | None:
        key = self.keys.model
        return self._sources.source(self.fields.text(key), self.fields.reporter(key))

    @cached_property
    def _look(self) -> Look:
        return self._sources.look(self.fields, self.keys, [self._source], drawn=True)

    def _info(self, verdict: str | None) -> list[PartInfo]:
        source, _ = self._source, self._look
        groups = tuple(source.groups) if source else ()
        not_drawn = None if groups else "the model is empty" if source else "the model is missing"
        if source and not groups:
            self.fields.report("warning", self.keys.model, "the model has nothing to draw")
        written = self.fields.text(self.keys.model)
        return [PartInfo(self.fields.file, self.fields.path, written, groups, verdict, not_drawn)]

    def _model(self) -> Model:
        parts = self._source.model(self._look, Stage.EXTERIOR).parts if self._source else ()
        if not parts:
            field = self.fields.field(self.keys.model)
            message = f"{self.id!r} has no model to draw; the pack's problems say why"
            raise FormatError(self.fields.file, f"{field}: {message}")
        return Model(parts, self.id)


class RailEntry(_WholeModel[RailStyle]):
    _y_offset_key = "modelYOffset"
    _default_interval = 0.0

    def facts(self) -> dict[str, Any]:
        interval = self.fields.number("repeatInterval", self._default_interval)
        if interval < SHORTEST_INTERVAL:
            fate = "the game takes 0.5" if interval <= 0 else "0.5 is shown instead"
            limit = "missing or not above 0" if interval <= 0 else f"below {SHORTEST_INTERVAL}"
            self.fields.report("warning", "repeatInterval", f"it is {limit}, so {fate}")
            interval = 0.0
        return {"interval": interval, "y_offset": self.fields.number(self._y_offset_key)}

    def _check(self) -> list[PartInfo]:
        self.facts()
        return self._info(rail_verdict(self.fields.text(self.keys.model), self._source))

    def _build(self) -> RailStyle:
        return RailStyle(self._model(), name=self.id, **self.facts())


class NteRailEntry(RailEntry):
    keys = NTE_KEYS
    _y_offset_key = "yOffset"
    _default_interval = 0.5


class ObjectEntry(_WholeModel[Model]):
    def _check(self) -> list[PartInfo]:
        _ = self._transform
        return self._info(None)

    def _axes(self, key: str) -> Fields:
        return self.fields.child(key)

    @cached_property
    def _transform(self) -> Any:
        """The entry's translation, rotation, scale and mirror in OBJ axes, or None."""
        shift, angles, scale = (
            np.array(self._axes(key).xyz()) for key in ("translation", "rotation", "scale")
        )
        mirror = np.array([self._axes("mirror").flag(axis) for axis in "xyz"])
        linear = np.diag(np.where(scale > 0, scale, 1) * np.where(mirror, -1, 1))
        linear = linear @ rotations_xyz(angles[None])[0]
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = linear, linear @ shift
        if (matrix == np.eye(4)).all():
            return None
        if self._source and not isinstance(self._source, ObjSource):
            message = "the game applies translation, rotation, scale and mirror only to an OBJ"
            self.fields.report("warning", "", message)
            return None
        model_from_obj = np.diag([1.0, -1.0, -1.0, 1.0])  # Its own inverse.
        return model_from_obj @ matrix @ model_from_obj

    def _build(self) -> Model:
        model = self._model()
        if self._transform is None:
            return model
        parts = []
        for part in model.parts:
            own = np.eye(4)[None] if part.placements is None else part.placements
            parts.append(Part(part.mesh, part.material, part.group, self._transform @ own))
        return Model(parts, self.id)


class NteObjectEntry(ObjectEntry):
    keys = NTE_KEYS

    def _axes(self, key: str) -> Fields:
        return self.fields.row(key, "xyz")
