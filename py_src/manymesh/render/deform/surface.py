"""Moves, colours and filters a surface in the shaders, which also work out its normals.

It is its part's deformer, so that it acts on every path, and also its set's, so that it gets the
time and a share of the upload budget.
"""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from manymesh.gpu.device import Device
from manymesh.gpu.module import Module
from manymesh.gpu.program import Program
from manymesh.gpu.table import Table
from manymesh.model.transform import Array
from manymesh.render.deform.deformer import Deformer
from manymesh.render.deform.lanes import Lane, Want
from manymesh.render.deform.rings import ring_texels
from manymesh.render.deform.vertex_rules import LANES, RINGS, TRIANGLE, Rule, rules_of
from manymesh.scene.colors.scale import Ramp
from manymesh.scene.dirty import DirtyColumns
from manymesh.scene.feed import Change, Columns
from manymesh.scene.sets.data import DATA
from manymesh.scene.sets.fields import FIELDS
from manymesh.scene.sets.motion.animation import START, Moment
from manymesh.scene.sets.surface.part import SurfaceMesh
from manymesh.scene.sets.surface.values import Spot
from manymesh.scene.sets.surface.vertices import far_centre

if TYPE_CHECKING:
    from manymesh.render.assets.registry import PreparedPart
    from manymesh.scene.scene import Hit

_VERTICES = Module("per_vertex/vertices.glsl", needs=(RINGS,))
_PAINT = Module("per_vertex/paint.glsl", needs=(LANES,))
_EDGES = Module("per_vertex/edges.glsl", needs=(TRIANGLE,), only_with="picture")

_Shape = tuple[str, int, int]
"""Of a lane: its name, the words of a vertex, and its keyframes."""


class Prepared(Deformer):
    follows_time = moves_instances = False  # Its set's own keyframes keep the time.

    def __init__(self, device: Device, part: "PreparedPart", shared: object) -> None:
        self._device, self._mesh = device, cast(SurfaceMesh, part.mesh)
        self._surface = surface = self._mesh.surface
        self._edits, self._data_edits = DirtyColumns(surface.feed), DirtyColumns(surface.data.feed)
        self.bounds = self._mesh.bounds  # Around the shape on show.
        self._drift = np.zeros(3)  # From the mesh's origin to that of the lane of vertices.
        self._lanes: dict[_Shape, Lane] = {}
        self._tables: dict[str, Table] = {}
        self._ramp = b""
        self._coded_for: object = None
        self._has_changed = True
        self._wanted: tuple[float, Moment, Array] = 0.0, START, self.bounds
        self._time, self._moment = 0.0, START  # Those on show.
        surface.feed.add(self)

    def note(self, change: Change) -> None:
        self._has_changed = True

    def seat(self, pivot: Array | None) -> Array | None:
        """For a new set. Its pivot follows vertices that have gone far from where they began."""
        self.release()
        self._drift = far_centre(self._surface.box - self._mesh.origin)
        return (0 if pivot is None else pivot) + self._drift if self._drift.any() else pivot

    @property
    def is_seated(self) -> bool:
        return not far_centre(self._surface.box - self._mesh.origin - self._drift).any()

    def advance(self, time: float, device: Device | None, allowance_bytes: float) -> int:
        """What had to wait is finished first, or a small budget would never show anything."""
        sent_bytes = self._send(allowance_bytes) if self.is_behind else 0
        moment = self._surface.moment(time)
        if not self.is_behind and (self._has_changed or moment != self._moment):
            sent_bytes += self._want(time, moment, allowance_bytes - sent_bytes)
            sent_bytes += self._send(allowance_bytes - sent_bytes)
        return sent_bytes

    def code(self, program: Program) -> bytes:
        codes = [program.texture(name, table.handle) for name, table in self._tables.items()]
        codes += [lane.code(program) for lane in self._lanes.values()]
        codes.append(program.uniform("mm_vertex_count", (self._surface.count,)))
        return b"".join(codes) + program.uniform("mm_edge_color", self._surface.edges or (0,) * 4)

    def reach(self, serials: Array, centres: Array, scales: Array) -> tuple[Array, Array, Array]:
        moved = np.linalg.norm(abs(self.bounds - self._mesh.bounds).max(axis=0))
        return centres, scales, scales * np.float32(moved)

    def pose(self, values: Columns, serials: Array) -> None:
        """Its instances stay as they are."""

    def vertices(self, copies: object, row: int, time: float) -> Array:
        if self._surface.plays_vertices:
            return self._surface.vertices_at(self._time) - (self._mesh.origin + self._drift)
        lane = self._lanes.get(("mm_vertices", 4, 1))
        return self._mesh.positions if lane is None or lane.words is None else lane.words[:, :3]

    def shows_at(self, triangle: int, weights: Array | None) -> bool:
        """Whether the filter leaves that place."""
        assert weights is not None
        return self._surface.data.passes_at(
            Spot(self._mesh.indices[triangle], weights, self._moment)
        )

    def described(self, hit: "Hit", triangle: int, weights: Array | None) -> "Hit":
        """`weights` are those of the triangle's corners, if they are known."""
        faces = self._surface.faces
        face = triangle // (faces.shape[1] - 2)
        corners = (faces[face] == self._mesh.indices[triangle][:, None]).argmax(axis=1)
        shares = np.bincount(
            corners, np.full(3, 1 / 3) if weights is None else weights, faces.shape[1]
        )
        return cast("Hit", self._surface.data.described(hit, face, shares, self._time))

    def release(self) -> None:
        for lane in self._lanes.values():
            lane.release()
        for table in self._tables.values():
            table.release()
        self._lanes, self._tables, self._ramp, self._coded_for = {}, {}, b"", None
        self._has_changed, self.is_behind = True, False

    def _want(self, time: float, moment: Moment, allowance_bytes: float) -> int:
        surface, sent_bytes, wanted = self._surface, 0, [*self._wants(moment)]
        self._has_changed = False
        self._wanted = time, moment, surface.box - (self._mesh.origin + self._drift)
        self._edits.cells.clear()
        self._data_edits.cells.clear()
        modules = (*(module for _, module, _ in wanted), *[_EDGES] * bool(surface.edges))
        shapes = [shape for shape, *_ in wanted]
        if self._send_ramp() or (modules, shapes, surface.edges) != self._coded_for:
            self._coded_for = modules, shapes, surface.edges
            self._fit(modules, shapes)
        for shape, _, want in wanted:
            sent_bytes += self._lanes[shape].want(want, allowance_bytes - sent_bytes)
        return sent_bytes

    def _send(self, allowance_bytes: float) -> int:
        sent_bytes, lanes = 0, self._lanes.values()
        for lane in lanes:
            sent_bytes += lane.send(allowance_bytes - sent_bytes)
        self.is_behind = not all(lane.is_ready for lane in lanes)
        if not self.is_behind:
            for lane in lanes:
                lane.show()
            before, (self._time, self._moment, self.bounds) = self.bounds, self._wanted
            self.pose_version += 1
            self.reach_version += not np.array_equal(before, self.bounds)
        return sent_bytes

    def _wants(self, moment: Moment) -> Iterator[tuple[_Shape, Module, Want]]:
        surface, recording = self._surface, self._surface.recording
        if recording and (frames := recording.vertices) is not None:
            want = Want(recording, lambda k, rows: self._texels(frames[k, rows]), moment=moment)
            yield ("mm_vertices", 4, recording.keyframes), _VERTICES, want
        elif surface.has_moved:
            want = Want(None, lambda _, rows: self._texels(surface.vertices(rows)))
            yield ("mm_vertices", 4, 1), _VERTICES, _edited(want, self._edits, "position")
        if surface.is_painted:
            want = Want(None, lambda _, rows: FIELDS["color"].pack(surface.read("color", rows)))
            yield ("mm_painted", 1, 1), _PAINT, _edited(want, self._edits, "color")
        for rule in rules_of(surface.data):
            own = surface.data.recording_of(rule.heading)
            want = Want((rule.heading, rule.source, own), partial(self._words, rule), rule.uniform)
            if own:
                want = want._replace(moment=moment if rule.blends else moment._replace(blend=0.0))
            else:
                want = _edited(want, self._data_edits, DATA + rule.heading)
            yield (rule.lane, 1, own.keyframes if own else 1), rule.module, want

    def _texels(self, vertices: Array) -> Array:
        texels = np.zeros((len(vertices), 4), np.float32)
        for axis, origin in enumerate(self._mesh.origin + self._drift):
            # A short inner loop is NumPy's slow case.
            texels[:, axis] = vertices[:, axis] - origin if origin else vertices[:, axis]
        return texels

    def _words(self, rule: Rule, keyframe: int, rows: slice) -> Array:
        return rule.words(self._surface.data.column(rule.heading, keyframe).take(rows))

    def _send_ramp(self) -> bool:
        """Returns whether it took a new table."""
        scale, old = self._surface.data.scale, self._tables.get("mm_ramp")
        if not isinstance(scale, Ramp) or (words := scale.words()).tobytes() == self._ramp:
            return False
        if old is None or old.nbytes < words.nbytes:
            self._tables["mm_ramp"] = Table(self._device, len(words), words=1)
            if old:
                old.release()
        self._tables["mm_ramp"].write(0, words)
        self._ramp = words.tobytes()
        return self._tables["mm_ramp"] is not old

    def _fit(self, modules: tuple[Module, ...], shapes: list[_Shape]) -> None:
        """Makes and frees tables, so that it has what those modules read."""
        device, surface = self._device, self._surface
        for shape in self._lanes.keys() - shapes:
            self._lanes.pop(shape).release()
        for name, words, keyframes in shapes:
            if (name, words, keyframes) not in self._lanes:
                lane = Lane(device, name, surface.count, words, keyframes)
                self._lanes[name, words, keyframes] = lane
        needed = {each for module in modules for each in module.needs}
        if "mm_rings" not in self._tables and needed & {RINGS, TRIANGLE}:
            texels = ring_texels(self._mesh.indices, surface.faces, surface.count)
            self._tables["mm_rings"] = Table(device, len(texels), words=4)
            self._tables["mm_rings"].write(0, texels)
        self.modules, self.code_version = modules, self.code_version + 1


def _edited(want: Want, edits: DirtyColumns, name: str) -> Want:
    rows: Any = edits.cells[name].rows()
    span = rows if isinstance(rows, slice) else slice(rows.item(0), rows.item(-1) + 1)
    return want._replace(edited=span)
