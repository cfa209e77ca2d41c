"""A retained set of instances: the copies of one model that stay from frame to frame."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from manymesh.formats.steps import result_of
from manymesh.model.choice import ModelChoice
from manymesh.model.model import Model
from manymesh.model.transform import Array, affine, compose
from manymesh.scene.editing import one_edit
from manymesh.scene.feed import Cells, Columns, SetChanged
from manymesh.scene.sets.boxes import box_steps
from manymesh.scene.sets.data_methods import DataMethods, read_rows
from manymesh.scene.sets.fields import (
    ATTRIBUTE,
    CLIP_FIELDS,
    DEFAULTS,
    FIELDS,
    count_rows,
    read_fields,
)
from manymesh.scene.sets.fields.clips import plays
from manymesh.scene.sets.fields.transform import refuse_ambiguous_scale
from manymesh.scene.sets.models import model_count
from manymesh.scene.sets.motion.methods import MotionMethods
from manymesh.scene.sets.rows import as_indices, length_of
from manymesh.scene.sets.store import Store
from manymesh.scene.sets.tracked import tracked
from manymesh.scene.sets.windows import FieldView
from manymesh.scene.statements import opens_line


def check_priority(priority: Any) -> int:
    if not isinstance(priority, int | np.integer) or abs(int(priority)) > 1_000_000:
        raise ValueError(f"priority must be an integer within +-1,000,000; got {priority!r}")
    return int(priority)


class TrackedField:
    """A per-instance field, read as a tracked array and assigned as a whole."""

    def __init__(self, column: str = "") -> None:
        """`column` is what it shows, if that has another name."""
        self._name = self._column = column

    def __set_name__(self, owner: type, name: str) -> None:
        self._name, self._column = name, self._column or name

    def __get__(self, instances: "InstanceSet", owner: type) -> Array:
        return instances._tracked(self._column)  # noqa: SLF001 (a part of that class)

    @one_edit
    def __set__(self, instances: "InstanceSet", value: Any) -> None:
        if value is None:
            raise ValueError(f"{self._name} cannot be None")
        cells = instances._store.living_cells()  # noqa: SLF001 (a part of that class)
        instances._write(cells, {self._name: value})  # noqa: SLF001


class _Clip(TrackedField):
    """Stored as numbers, and read as names."""

    def __get__(self, instances: "InstanceSet", owner: type) -> Array:
        places = np.asarray(super().__get__(instances, owner)) + 1
        names: Array = np.take(["", *instances.model.clips], places, mode="clip")
        names.flags.writeable = False  # An edit of it would never reach the set.
        return names


class _Attributes(Mapping[str, Array]):
    """A set's custom attributes, each read and assigned like a field."""

    def __init__(
        self, instances: "InstanceSet", names: Mapping[str, int], read: Callable[[str], Array]
    ) -> None:
        self._instances, self._names, self._read = instances, names, read

    def __getitem__(self, name: str) -> Array:
        if name not in self._names:
            raise KeyError(name)
        return self._read(ATTRIBUTE + name)

    @one_edit
    def __setitem__(self, name: str, value: Any) -> None:
        self._instances.update(self._instances.ids, attributes={name: value})

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return repr(dict(self))


class InstanceSet(MotionMethods, DataMethods):
    """Made by `Scene.add`. Every field is an array in the order of `ids`."""

    # Without a __dict__, a misspelt field raises instead of being stored and ignored.
    __slots__ = (
        "__weakref__",
        "_auto_lod",
        "_draggable",
        "_draw_limit",
        "_immediate",
        "_model",
        "_name",
        "_shown",
        "_store",
    )

    # The other fields come from the table, at the end of this module.
    direction = TrackedField()
    matrix = TrackedField()
    clip = _Clip()

    if TYPE_CHECKING:
        position = rotation = scale = color = light = layer = visible = TrackedField()
        mesh = phase = speed = selected = TrackedField()

    def __init__(
        self,
        store: Store,
        model: Model,
        columns: Columns,
        keys: Iterable[Hashable] | None,
        name: str,
        immediate: bool,
    ) -> None:
        self._store, self._model, self._name = store, model, name
        self._immediate, self._shown = bool(immediate), True
        self._auto_lod = True
        self._draggable = False
        self._draw_limit: int | None = None
        store.model_count = model_count(model)
        if store.model_count and "mesh" not in columns:
            raise ValueError("a set of many meshes needs a mesh for each instance")
        self._append(columns, keys, 0)

    def __len__(self) -> int:
        return self._store.count

    def __repr__(self) -> str:
        return f"<InstanceSet {self.name!r} of {len(self)}>"

    @property
    def model(self) -> Model:
        return self._model

    @property
    def name(self) -> str:
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        self._change("_name", name)

    @property
    def shown(self) -> bool:
        return self._shown

    @shown.setter
    def shown(self, shown: bool) -> None:
        self._change("_shown", bool(shown))

    @property
    def immediate(self) -> bool:
        """Whether it uploads at once, outside the renderer's budget."""
        return self._immediate

    @immediate.setter
    def immediate(self, immediate: bool) -> None:
        self._change("_immediate", bool(immediate))

    @property
    def auto_lod(self) -> bool:
        """Whether it gets automatic levels of detail when it is heavy and has none of its own."""
        return self._auto_lod

    @auto_lod.setter
    def auto_lod(self, auto_lod: bool) -> None:
        self._change("_auto_lod", bool(auto_lod))

    @property
    def draggable(self) -> bool:
        """Whether a viewer can move and turn its instances."""
        return self._draggable

    @draggable.setter
    def draggable(self, draggable: bool) -> None:
        if np.ndim(draggable):
            raise ValueError("draggable is True or False for a whole set; put the rest in another")
        self._change("_draggable", bool(draggable))

    @property
    @one_edit
    def ids(self) -> Array:
        """The living instances, oldest first. An id is never given out twice."""
        return self._store.ids

    @property
    def attributes(self) -> _Attributes:
        return _Attributes(self, self._store.widths, self._tracked)

    @property
    @one_edit
    def keys(self) -> list[Hashable]:
        """The user's key of each instance; None where none was given."""
        return list(map(self._store.key_of_id.get, self.ids.tolist()))

    def ids_of(self, keys: Iterable[Hashable]) -> Array:
        try:
            return np.array(list(map(self._store.id_of_key.__getitem__, key_list(keys))), np.int64)
        except KeyError as error:
            raise IndexError(f"no instance of {self.name!r} has the key {error}") from None

    @property
    def draw_limit(self) -> int | None:
        """Draw only this many of the oldest instances. Moving it uploads nothing."""
        return self._draw_limit

    @draw_limit.setter
    def draw_limit(self, limit: int | None) -> None:
        if limit is not None and not (isinstance(limit, int | np.integer) and limit >= 0):
            raise ValueError(f"draw_limit must be None or a whole number from 0; got {limit!r}")
        self._change("_draw_limit", None if limit is None else int(limit))

    @one_edit
    def append(
        self,
        *,
        keys: Iterable[Hashable] | None = None,
        priority: int = 0,
        data: Any = None,
        tooltip: Any = None,
        **fields: Any,
    ) -> Array:
        """Adds instances and returns their ids. Fields left out take their defaults."""
        columns = self._read(fields, None)
        keys = None if keys is None else key_list(keys)
        count = count_rows(columns) if keys is None else len(keys)
        refuse_ambiguous_scale(fields, count)
        rows = None if data is None and tooltip is None else read_rows(data, tooltip, count)
        cells = self._append(columns, keys, check_priority(priority))
        if rows:
            rows.put(self._store, cells)
        return np.array(self._store.ids_of(cells))

    @one_edit
    def update(
        self,
        ids: Any,
        *,
        priority: int = 0,
        data: Any = None,
        tooltip: Any = None,
        fade: Any = None,
        **fields: Any,
    ) -> None:
        """Changes the given fields. Under an upload budget, higher priorities go first.

        With `fade`, a change of clip, phase or speed takes that many seconds.
        """
        cells = self._store.cells_of(ids)
        is_told = data is not None or tooltip is not None
        rows = read_rows(data, tooltip, length_of(cells)) if is_told else None
        if type(priority) is not int or priority:
            priority = check_priority(priority)
        columns = self._read(fields, cells)
        if fade is not None:
            from manymesh.scene.sets.motion.fading import fades_of

            self._store.write(*fades_of(self._store, cells, columns, fade), priority)
        self._store.write(cells, columns, priority)
        if rows:
            rows.put(self._store, cells)

    @one_edit
    def remove(self, ids: Any) -> None:
        """Their children go with them."""
        (self._store.motion or self._store).remove(self._store.cells_of(ids))

    @one_edit
    def bounds(self, *, hidden: bool = True) -> Array | None:
        """[min, max] around the instances in world space, wherever they go; None if none."""
        store = self._store
        if not (store.motion and store.motion.moves):
            return result_of(box_steps(store, self._own_boxes, hidden))
        if not length_of(cells := self._bounded_cells(hidden)):
            return None
        return store.motion.bounds(cells, self._own_boxes(cells))  # type: ignore[no-any-return]

    def _own_boxes(self, cells: Cells) -> Array:
        """In the instances' own space: (2, 3) for them all, or (2, 3, N)."""
        if isinstance(self.model, ModelChoice):
            boxes: Array = self.model.boxes[self._store.read("mesh", cells)].transpose(1, 2, 0)
            return boxes
        return self.model.bounds

    def _bounded_cells(self, hidden: bool) -> Cells:
        store, cells = self._store, self._store.living_cells()
        animation = store.motion and store.motion.animation
        if (
            hidden
            or store.rows("visible", cells).all()
            or (animation and "visible" in animation.tracks)
        ):
            return cells
        shown: Array = as_indices(cells)[store.read("visible", cells)]
        return shown

    def _append(self, columns: Columns, keys: Iterable[Hashable] | None, priority: int) -> slice:
        if keys is None:
            return self._append_rows(count_rows(columns), columns, priority)
        new_keys = key_list(keys)
        count = count_rows({"keys": np.empty(len(new_keys)), **columns})
        if count != len(new_keys):
            raise ValueError(f"{count} instances need {count} keys; got {len(new_keys)}")
        if len(set(new_keys)) < count or not self._store.id_of_key.keys().isdisjoint(new_keys):
            seen = set(self._store.id_of_key)
            for row, key in enumerate(new_keys):
                if key in seen:
                    raise ValueError(f"keys row {row}: {key!r} is already in use")
                seen.add(key)
        cells = self._append_rows(count, columns, priority)
        self._store.add_keys(dict(zip(new_keys, self._store.ids_of(cells).tolist(), strict=True)))
        return cells

    def _write(self, cells: Cells, fields: dict[str, Any]) -> None:
        self._store.write(cells, self._read(fields, cells), 0)

    @opens_line
    def _tracked(self, name: str) -> Array:
        if name == "mesh" and not self._store.model_count:
            raise AttributeError(f"{self._name!r} has one model; a set of a list of them has mesh")
        if (
            name in FIELDS
            and FIELDS[name].is_public
            and FIELDS[name].is_optional
            and name not in self._store.fields
        ):
            needed = "clip" if name in CLIP_FIELDS else name
            raise AttributeError(f"{self._name!r} was added without {needed}=, so it has no {name}")
        return tracked(FieldView(self._store, name, self._name, self._write, self._derive))

    def _read(self, fields: dict[str, Any], cells: Cells | None) -> Columns:
        """`cells` are those that the fields are for; None if they are new."""
        if not fields.keys().isdisjoint(CLIP_FIELDS) and plays(fields):
            from manymesh.scene.sets.motion.playing import numbered

            if "clip" not in self._store.fields:
                raise ValueError(
                    f"to play clips, add {self._name!r} with clip=; '' is the rest pose"
                )
            if fields.get("clip") is not None:
                fields = numbered(fields, [*self._model.clips])
        if isinstance(cells, slice):
            return read_fields(fields, self._store.widths, cells.stop - cells.start, "the set")
        return read_fields(fields, self._store.widths, None if cells is None else len(cells))

    def _derive(self, name: str, cells: Cells) -> Array:
        """A field that is not stored."""
        if name == "matrix":
            return affine(self._store.linear(cells), self._store.read("position", cells))
        rotation, scale, _ = self._store.factors(cells)
        if name == "direction":
            return compose(rotation, DEFAULTS["scale"])[:, :, 2]
        return scale if name == "scale" else rotation

    @one_edit
    def _change(self, slot: str, value: Any) -> None:
        if getattr(self, slot) != value:
            setattr(self, slot, value)
            self._store.feed.keys_are_stale |= self._rows.data is not None
            self._store.feed.publish(SetChanged(self._store.number))


for _name, _field in FIELDS.items():
    if _field.is_public and _name not in vars(InstanceSet):
        setattr(InstanceSet, _name, TrackedField(_name))


def key_list(keys: Any) -> list[Hashable]:
    """One key or many, as a list. The rows of a table become tuples."""
    if hasattr(keys, "__array__"):
        array = np.asarray(keys)
        if array.ndim == 2:
            keys = map(tuple, array.tolist())
        elif isinstance(keys, np.ndarray):
            keys = keys.tolist()
    listed = [keys] if isinstance(keys, str | bytes) or not isinstance(keys, Iterable) else [*keys]
    try:
        hash(tuple(listed))
    except TypeError as error:
        raise ValueError(f"keys must be hashable, such as strings or tuples; {error}") from None
    return listed
