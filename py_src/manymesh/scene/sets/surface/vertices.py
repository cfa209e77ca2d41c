"""A surface's vertices. They are the rows of a store, so they are edited and tracked like any."""

from functools import cached_property
from typing import Any

import numpy as np

from manymesh.model.color import Rgba, parse_color
from manymesh.model.transform import Array
from manymesh.scene.feed import Cells, Change, Feed, SetChanged
from manymesh.scene.sets.fields import FIELDS
from manymesh.scene.sets.fields.checks import numbers, read_vectors
from manymesh.scene.sets.motion.animation import START, Moment
from manymesh.scene.sets.rows import length_of
from manymesh.scene.sets.store import Store
from manymesh.scene.sets.surface.recording import Recording
from manymesh.scene.sets.surface.values import VertexData

_USUAL_EDGES = 0.0, 0.0, 0.0, 0.6
_FAR_IN_OWN_SIZES = 64  # Beyond this, float32 would show in the normals.


class _Relay(Feed):
    """To its scene, any edit of the vertices is a change of their set."""

    owner: Store | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Relay, (), {"owner": self.owner}

    def publish(self, change: Change) -> None:
        super().publish(change)
        if owner := self.owner:
            owner.feed.keys_are_stale |= self.keys_are_stale
            self.keys_are_stale = False
            owner.feed.publish(SetChanged(owner.number))


class Surface(Store):
    """Of a store's fields, it uses `position` and `color`."""

    rows_are = "vertices"
    feed: _Relay
    data: VertexData

    def __init__(self, vertices: Any, faces: Any) -> None:
        rows = read_vectors("vertices", vertices)
        self.faces = _read_faces(faces, len(rows))
        super().__init__(0, {})
        self.append(len(rows), {"position": rows}, 0)
        self.feed, self.data = _Relay(), VertexData(self)
        self.has_moved = False
        self.is_painted = False  # Its `color` counts.
        self.edges: Rgba | None = None
        self.recording: Recording | None = None
        is_used = np.zeros(self.count, bool)
        is_used[self.faces] = True
        self.used: Cells = self.all if is_used.all() else np.flatnonzero(is_used)

    @property
    def all(self) -> slice:
        return slice(0, self.count)

    def vertices(self, cells: Cells) -> Array:
        """As precise as they came."""
        return np.broadcast_to(self.rows("position", cells), (length_of(cells), 3))

    def vertices_at(self, time: float) -> Array:
        if self.recording is None or self.recording.vertices is None:
            return self.vertices(self.all)
        first, second, blend = self.moment(time)
        before, after = self.recording.vertices[first], self.recording.vertices[second]
        return before + (after - before) * blend if blend else before  # type: ignore[no-any-return]

    def move(self, cells: Cells, vertices: Any) -> None:
        rows = read_vectors("vertices", vertices)
        if len(rows) != length_of(cells):
            raise ValueError(
                f"vertices has {len(rows)} rows, but the surface has {length_of(cells)}; "
                "for other vertices and faces, add another surface"
            )
        self.has_moved = True
        vars(self).pop("_own_box", None)
        self.write(cells, {"position": rows}, 0)

    def paint(self, cells: Cells, colors: Any) -> None:
        """None leaves the colour to the instances."""
        rows = FIELDS["color"].check("white" if colors is None else colors)
        if len(rows) not in (1, length_of(cells)):
            raise ValueError(f"color has {len(rows)} rows for {length_of(cells)} vertices")
        self.is_painted = colors is not None
        self.write(cells, {"color": rows}, 0)

    def outline(self, edges: Any) -> None:
        is_switch = isinstance(edges, bool | np.bool_ | None)
        self.edges = (_USUAL_EDGES if edges else None) if is_switch else parse_color(edges, "edges")
        self.feed.publish(SetChanged(self.number))

    def play(self, recording: Recording | None) -> None:
        """Its times are those of its set's own keyframes."""
        if recording:
            recording.check(self.count)
        self.recording = recording
        vars(self).pop("_recorded_box", None)
        self.data.note_types()

    def moment(self, time: float) -> Moment:
        motion = self.feed.owner and self.feed.owner.motion
        animation = self.recording and motion and motion.animation
        if not (self.recording and animation and len(animation.times) == self.recording.keyframes):
            return START
        return animation.moment(time)  # type: ignore[no-any-return]

    @property
    def plays_vertices(self) -> bool:
        return self.recording is not None and self.recording.vertices is not None

    @property
    def box(self) -> Array:
        """[min, max] around the vertices that faces use, wherever their keyframes take them."""
        return self._recorded_box if self.plays_vertices else self._own_box

    def box_at(self, time: float) -> Array:
        return _box_around(self.vertices_at(time)[self.used]) if self.plays_vertices else self.box

    @cached_property
    def _own_box(self) -> Array:
        return _box_around(self.vertices(self.used))

    @cached_property
    def _recorded_box(self) -> Array:
        assert self.recording and self.recording.vertices is not None
        boxes = [_box_around(each[self.used]) for each in self.recording.vertices]
        return _box_around(np.concatenate(boxes))


def far_centre(box: Array) -> Array:
    """The point that float32 vertices in that box must be measured from. It is 0 if that serves."""
    centre: Array = box.mean(axis=0)
    is_far = abs(centre).max() > _FAR_IN_OWN_SIZES * (box[1] - box[0]).max()
    return centre if is_far else np.zeros(3)


def _box_around(points: Array) -> Array:
    # A short inner loop is NumPy's slow case.
    axes = np.ascontiguousarray(points.T)
    return np.array([axes.min(axis=1), axes.max(axis=1)], np.float64)


def _read_faces(given: Any, vertex_count: int) -> Array:
    faces = numbers("faces", given)
    if faces.dtype.kind not in "iu" or faces.shape[1:] not in ((3,), (4,)) or not len(faces):
        raise ValueError(
            "faces must be integers shaped (F, 3) for triangles, or (F, 4) for quads; "
            f"got {faces.dtype} shaped {faces.shape}"
        )
    if faces.min() < 0 or faces.max() >= vertex_count:
        row = np.argmax(((faces < 0) | (faces >= vertex_count)).any(axis=1))
        raise IndexError(
            f"faces row {row} is {faces[row].tolist()}, but the vertices are numbered from 0 to "
            f"{vertex_count - 1}"
        )
    faces = faces.astype(np.int32, order="C")
    faces.flags.writeable = False
    return faces
