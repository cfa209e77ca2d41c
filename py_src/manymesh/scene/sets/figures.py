"""Sets with fields of their own, such as an arrow's `vector`, which they keep as ordinary ones."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from manymesh.model.transform import Array, lengths
from manymesh.scene.feed import Cells, Columns
from manymesh.scene.sets.fields import ATTRIBUTE, SIZE_PX, Checked, count_rows
from manymesh.scene.sets.fields.checks import read_sizes, read_vectors
from manymesh.scene.sets.fields.transform import arrow_shape, segment_shape
from manymesh.scene.sets.instances import InstanceSet, TrackedField
from manymesh.scene.sets.rows import length_of
from manymesh.scene.sets.store import Store

Fields = dict[str, Any]
Existing = tuple[Store, Cells] | None
"""The rows that fields are for; None if they are new."""

INK = "#3d8fd9"  # Unshaded white would vanish on a white page. This reads on light and dark.
_LEAST_PX = "arrow_least_px"  # The attribute that shaders/deform/short_arrow.glsl reads.


class FigureSet(InstanceSet):
    __slots__ = ("_usual",)
    _USUAL: ClassVar[Fields] = {}

    def __init__(self, *arguments: Any, usual: Fields | None = None) -> None:
        """`usual` is what new rows get for the fields that they leave out."""
        self._usual = self._USUAL | (usual or {})
        super().__init__(*arguments)

    @staticmethod
    def as_ordinary(fields: Fields, existing: Existing) -> Fields:
        """With this kind's own fields replaced by those that every set has. It may edit them."""
        raise NotImplementedError

    @classmethod
    def as_first(cls, fields: Fields) -> Fields:
        """The same, for the rows that a set is made with."""
        _refuse_misspelt(cls, fields)
        return cls.as_ordinary(_filled(fields, cls._USUAL), None)

    def _read(self, fields: Fields, cells: Cells | None) -> Columns:
        given = {name: value for name, value in fields.items() if value is not None}
        _refuse_misspelt(type(self), given)
        if cells is None:
            return super()._read(self.as_ordinary(_filled(given, self._usual), None), cells)
        return super()._read(self.as_ordinary(given, (self._store, cells)), cells)

    def _derive(self, name: str, cells: Cells) -> Array:
        store = self._store
        if name == "radius":
            return _radii(store, cells)
        if name == "vector":
            return _vectors(store, cells)
        return _ends(store, cells) if name == "end" else super()._derive(name, cells)


class PointSet(FigureSet):
    """Made by `Scene.add_points`."""

    __slots__ = ()
    _USUAL: ClassVar[Fields] = {"size_px": 3, "color": INK}
    size_px = TrackedField(ATTRIBUTE + SIZE_PX)

    @staticmethod
    def as_ordinary(fields: Fields, existing: Existing) -> Fields:
        return with_size_px(fields, "size_px", existing)


class SphereSet(FigureSet):
    """Made by `Scene.add_points`, with a `radius`."""

    __slots__ = ()
    radius = TrackedField()

    @staticmethod
    def as_ordinary(fields: Fields, existing: Existing) -> Fields:
        if "radius" in fields:
            _refuse_both(fields, "radius", "scale", "matrix")
            radius = read_sizes("radius", fields.pop("radius"))
            _check_rows(fields, existing, radius=radius)
            fields["scale"] = Checked(radius)
        return fields


class ArrowSet(FigureSet):
    """Made by `Scene.add_arrows`."""

    __slots__ = ()
    _TRACK_OF: ClassVar = {"direction": "direction", "vector": "vector"}
    _USUAL: ClassVar[Fields] = {"least_px": 20}
    vector = TrackedField()
    least_px = TrackedField(ATTRIBUTE + _LEAST_PX)

    @staticmethod
    def as_ordinary(fields: Fields, existing: Existing) -> Fields:
        fields = with_size_px(fields, "least_px", existing, _LEAST_PX)
        if "vector" not in fields:
            if existing is None:
                raise ValueError("new arrows need a vector")
            return fields
        _refuse_both(fields, "vector", "rotation", "direction", "scale", "matrix")
        vector = read_vectors("vector", fields.pop("vector"))
        _check_rows(fields, existing, vector=vector)
        shape = arrow_shape(vector)
        return fields | {"rotation": Checked(shape["rotation"]), "scale": shape["scale"]}


class SegmentSet(FigureSet):
    """Made by `Scene.add_segments`."""

    __slots__ = ()
    _USUAL: ClassVar[Fields] = {"radius": 0.1}
    _TRACK_OF: ClassVar = {name: name for name in ("direction", "start", "end", "radius")} | {
        "position": "start"
    }
    start = TrackedField("position")
    end = TrackedField()
    radius = TrackedField()

    @staticmethod
    def as_ordinary(fields: Fields, existing: Existing) -> Fields:
        if "position" in fields:  # As when `start` is edited in place: the end must stay.
            _refuse_both(fields, "position", "start")
            fields["start"] = fields.pop("position")
        readers = {"start": read_vectors, "end": read_vectors, "radius": read_sizes}
        own = {name: readers[name](name, fields[name]) for name in readers if name in fields}
        if not own:
            return fields
        _refuse_both(fields, next(iter(own)), "rotation", "direction", "scale", "matrix")
        _check_rows(fields, existing, **own)
        if existing:
            store, cells = existing
            now = store.read("position", cells), _ends(store, cells), _radii(store, cells)
            own = {"start": now[0], "end": now[1], "radius": now[2][:, None]} | own
        elif len(own) < 3:
            raise ValueError("new segments need a start and an end")
        shape = segment_shape(own["start"], own["end"], own["radius"])
        changes: Fields = {"scale": shape["scale"]}
        if "start" in fields:
            changes["position"] = own["start"]
        if "start" in fields or "end" in fields:
            changes["rotation"] = Checked(shape["rotation"])
        return {name: fields[name] for name in fields if name not in readers} | changes


def with_size_px(fields: Fields, name: str, existing: Existing, attribute: str = SIZE_PX) -> Fields:
    """Moves the field `name` to the attribute that the shader reads."""
    attributes = fields.get("attributes", {})
    if not hasattr(attributes, "items"):
        return fields  # Which is refused as for any set.
    if name in fields or attribute in attributes:
        sizes = read_sizes(name, fields.pop(name) if name in fields else attributes[attribute])
        _check_rows(fields, existing, **{name: sizes})
        fields["attributes"] = {**dict(attributes.items()), attribute: sizes}
    return fields


def _refuse_misspelt(kind: type, fields: Fields) -> None:
    """The error that any set gives would not name this kind's own fields."""
    for name in fields.keys() - {*dir(kind)}:
        import difflib

        own = [name for name, each in vars(kind).items() if isinstance(each, TrackedField)]
        for near in difflib.get_close_matches(name, own, n=1, cutoff=0.65):
            raise TypeError(f"unknown field {name!r}; did you mean {near!r}?")


def _filled(fields: Fields, usual: Fields) -> Fields:
    """A `scale` or a `matrix` says what the radius is."""
    is_scaled = "scale" in fields or "matrix" in fields
    return {name: usual[name] for name in usual if not (is_scaled and name == "radius")} | fields


def _vectors(store: Store, cells: Cells) -> Array:
    return store.linear(cells)[:, :, 2].astype(np.float64)


def _ends(store: Store, cells: Cells) -> Array:
    ends: Array = store.read("position", cells) + _vectors(store, cells)
    return ends


def _radii(store: Store, cells: Cells) -> Array:
    if store.uses_matrix:
        return lengths(store.linear(cells)[:, :, 0])[:, 0]
    radii: Array = abs(store.read("scale", cells)[:, 0])
    return radii


def _refuse_both(fields: Fields, own: str, *others: str) -> None:
    if clashes := [name for name in others if name in fields]:
        raise ValueError(f"give either {own} or {clashes[0]}; not both")


def _check_rows(fields: Mapping[str, Any], existing: Existing, **own: Array) -> None:
    """Counts them while they still have the names that the user knows."""
    if existing:
        count_rows(own, length_of(existing[1]))
    elif "position" in fields:
        count_rows({"position": read_vectors("position", fields["position"]), **own})
    else:
        count_rows(own)
