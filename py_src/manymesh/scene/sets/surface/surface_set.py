"""The set that `Scene.add_surface` makes."""

from collections.abc import Sized
from typing import Any, cast

import numpy as np

from manymesh.model.color import Rgba
from manymesh.model.material import Material
from manymesh.model.model import Model
from manymesh.model.transform import Array
from manymesh.scene.editing import one_edit
from manymesh.scene.feed import Cells, Columns
from manymesh.scene.sets.data import DATA
from manymesh.scene.sets.fields import FIELDS
from manymesh.scene.sets.instances import InstanceSet, TrackedField
from manymesh.scene.sets.motion.animation import read_animation
from manymesh.scene.sets.store import Store
from manymesh.scene.sets.surface.part import Still, SurfacePart
from manymesh.scene.sets.surface.recording import read_recording
from manymesh.scene.sets.surface.vertices import Surface
from manymesh.scene.sets.tracked import tracked
from manymesh.scene.sets.windows import FieldView
from manymesh.scene.statements import opens_line

_ALMOST_OPAQUE = 1.0, 1.0, 1.0, 254 / 255


class _Vertices(TrackedField):
    def __get__(self, instances: Any, owner: type) -> Array:
        return instances._tracked_vertices("position")  # type: ignore[no-any-return]  # noqa: SLF001

    def __set__(self, instances: Any, value: Any) -> None:
        instances._write_vertices(instances._rows.all, {"position": value})  # noqa: SLF001


class _Color(TrackedField):
    """One for each vertex if it was last given so, and otherwise one for each instance."""

    def __get__(self, instances: Any, owner: type) -> Array:
        if instances._rows.is_painted:  # noqa: SLF001 (a part of that class)
            return instances._tracked_vertices("color")  # type: ignore[no-any-return]  # noqa: SLF001
        return super().__get__(instances, owner)

    @one_edit
    def __set__(self, instances: Any, value: Any) -> None:
        surface: Surface = instances._rows  # noqa: SLF001 (a part of that class)
        if value is not None and _is_by_vertex(value, surface.count, len(instances)):
            instances._write_vertices(surface.all, {"color": value})  # noqa: SLF001
        else:
            super().__set__(instances, value)
            surface.paint(surface.all, None)


def _is_by_vertex(color: Any, vertex_count: int, instance_count: int) -> bool:
    count = len(FIELDS["color"].check(color))
    if count not in (1, vertex_count, instance_count):
        raise ValueError(
            f"color has {count} rows; give one colour, or one for each of {vertex_count} vertices"
        )
    return count not in (1, instance_count)


class SurfaceSet(InstanceSet):
    """Each instance is a copy of the whole surface. `data` has a row for each vertex."""

    __slots__ = ()
    vertices = _Vertices()
    color = _Color()

    def __init__(self, store: Store, model: Model, *others: Any) -> None:
        part = model.parts[0] if len(model.parts) == 1 else None
        if not isinstance(part, SurfacePart) or part.mesh.surface.feed.owner:
            raise ValueError("a surface needs vertices and faces of its own")
        store.surface, part.mesh.surface.feed.owner = part.mesh.surface, store
        super().__init__(store, model, *others)

    @property
    def faces(self) -> Array:
        return self._rows.faces

    @property
    def edges(self) -> Rgba | bool:
        """The colour of the lines around its faces, or False. True chooses a dark one."""
        return self._rows.edges or False

    @edges.setter
    @one_edit
    def edges(self, edges: Any) -> None:
        self._rows.outline(edges)

    @property
    @one_edit
    def model(self) -> Model:
        """Its shape at the scene's time, as an ordinary model that stays as it is."""
        (part,) = self._model.parts
        return Still(cast(SurfacePart, part), self._store.feed.time, self._model.name)

    def append(self, **fields: Any) -> Array:
        return super().append(**_of_instances(fields))

    def update(self, ids: Any, **fields: Any) -> None:
        super().update(ids, **_of_instances(fields))

    @one_edit
    def animate(
        self,
        *,
        vertices: Any = None,
        data: Any = None,
        fps: float | None = None,
        times: Any = None,
        loop: bool = True,
        **fields: Any,
    ) -> None:
        """Also plays keyframes of `vertices`, and of the columns in the dict `data`.

        Each has a first axis of keyframes, and then a row for each vertex.
        """
        surface, recording = self._rows, None
        fields = {name: each for name, each in fields.items() if each is not None}
        for heading in (fields.keys() - dir(self)).intersection(surface.data.headings):
            raise TypeError(f"give a column's keyframes as data={{{heading!r}: frames}}")
        if vertices is not None or not (data is None or (isinstance(data, dict) and not data)):
            recording = read_recording(vertices, data, surface.count)
            count = recording.keyframes
            sizes = {n: len(each) for n, each in fields.items() if isinstance(each, Sized)}
            sizes |= {} if times is None else {"times": np.size(times)}
            if {*sizes.values()} - {count}:
                raise ValueError(f"the surface has {count} keyframes, but the others have {sizes}")
        if recording and not fields:  # The set's own keyframes keep the time, and do nothing else.
            clock = {"clock": np.ones((count, 1, 1), bool)}
            self._motion().play(read_animation(self.ids, clock, fps, times, loop))
        else:
            super().animate(fps=fps, times=times, loop=loop, **fields)
        surface.play(recording)
        for heading in recording.columns if recording else ():
            if recording and heading not in surface.data.headings:
                surface.data.write(surface.all, {DATA + heading: recording.column(heading, 0)})

    def _own_boxes(self, cells: Cells) -> Array:
        return self._rows.box

    @property
    def _rows(self) -> Surface:
        return self._store.surface  # type: ignore[no-any-return]

    @opens_line
    def _tracked_vertices(self, name: str) -> Array:
        return tracked(FieldView(self._rows, name, self._name, self._write_vertices, self._derive))

    @one_edit
    def _write_vertices(self, cells: Cells, fields: Columns) -> None:
        surface = self._rows
        if "position" in fields:
            surface.move(cells, fields["position"])
            return
        surface.paint(cells, fields["color"])
        # It is an instance's own alpha that has it drawn with the translucent ones.
        is_faded = surface.read("color", surface.all)[:, 3].min() < 1
        self._write(self._store.living_cells(), {"color": _ALMOST_OPAQUE if is_faded else "white"})


def surface_model(vertices: Any, faces: Any, material: Material | None, uvs: Any) -> Model:
    if not isinstance(material, Material | None):
        raise ValueError(f"material must be an mm.Material; got {material!r}")
    two_sided = (material or Material()).replace(double_sided=True)
    return Model([SurfacePart.of(vertices, faces, two_sided, uvs)], "surface")


def _of_instances(fields: dict[str, Any]) -> dict[str, Any]:
    for name in "vertices", "data", "tooltip":
        if fields.get(name) is not None:
            raise ValueError(f"all copies of a surface share its {name}; assign surface.{name}")
    return fields
