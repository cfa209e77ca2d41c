"""Drags the instances of draggable sets: across the view, or once clicked, by their handles."""

from dataclasses import replace

import numpy as np

from manymesh.app.gestures import Point
from manymesh.app.screen import Screen
from manymesh.app.session import Session
from manymesh.app.showing import Showing
from manymesh.app.tools import handles
from manymesh.app.tools.handles import Handle, HandleDrag
from manymesh.app.tools.tool import Shape
from manymesh.model.rotations import turn_matrix
from manymesh.model.transform import Array, affine, compose, decompose
from manymesh.scene.scene import Hit
from manymesh.scene.sets import dragged
from manymesh.scene.sets.lines import LineSet


class Dragging:
    """It lasts for as long as one run of the script, and works beneath any tool."""

    def __init__(self, session: Session, showing: Showing) -> None:
        self._session, self._showing = session, showing
        self.chosen: Instance | None = None  # It has the handles.

    def grab(self, place: Point, hit: Hit | None) -> HandleDrag | None:
        """`hit` is what lies at that place. None leaves the drag to the camera."""
        screen = Screen(self._showing)
        if drag := handles.grab(self._handles(screen), screen, place):
            return drag
        if (instance := self._draggable(hit)) is None:
            return None
        point = np.array(instance.hit.point)
        handle = handles.sliding("", point, Move(instance), handles.across_view)
        return HandleDrag(handle, screen, place, point)

    def click(self, place: Point, hit: Hit | None) -> bool:
        """Returns whether it has taken the click, as one on a handle that has nothing under it."""
        screen, instance = Screen(self._showing), self._draggable(hit)
        if instance is None and handles.grab(self._handles(screen), screen, place):
            return True
        self.chosen = instance
        return False

    def shapes(self) -> list[Shape]:
        screen = Screen(self._showing)
        return handles.shapes(self._handles(screen), screen)

    def _draggable(self, hit: Hit | None) -> "Instance | None":
        if not (hit and hit.set in self._showing.contents.number_of and hit.set.draggable):
            return None
        instance = Instance(self._session, self._showing, hit)
        return instance if instance.can_move else None

    def _handles(self, screen: Screen) -> list[Handle]:
        if not (self.chosen and self.chosen.can_move):
            self.chosen = None
            return []
        move, turn_axes = Move(self.chosen), range(3 * self.chosen.can_turn)
        middle = handles.sliding("dot", move.pivot, move, handles.across_view)
        return [middle, *handles.for_each_axis(screen, move.pivot, move, turn_axes)]


class Instance:
    """The one that was hit. The script may move, hide or remove it at any time."""

    def __init__(self, session: Session, showing: Showing, hit: Hit) -> None:
        assert hit.set is not None and hit.id is not None
        self.session, self.showing, self.hit = session, showing, hit
        self.set, self.id = hit.set, hit.id
        self.store = showing.contents.members[showing.contents.number_of[hit.set]].store
        if self.can_move:
            matrix = self.matrix()
            self.pivot = self._find_pivot()  # In the model's space, as is the point that is held.
            self.grip = np.linalg.pinv(matrix[:3, :3]) @ (hit.point - matrix[:3, 3])

    @property
    def cells(self) -> Array | None:
        is_there = self.set in self.showing.contents.number_of
        return dragged.cells_of(self.store, self.id) if is_there else None

    @property
    def row(self) -> int:
        living, cells = self.store.living_cells(), self.cells
        assert cells is not None
        return int(cells[0] if isinstance(living, slice) else living.searchsorted(cells[0]))

    @property
    def can_move(self) -> bool:
        if (cells := self.cells) is None:
            return False
        is_seen = self.set.shown and self.store.read("visible", cells)[0]
        return bool(is_seen and self.set.draggable) and not self._has_keyframes("position")

    @property
    def can_turn(self) -> bool:
        return not self._has_keyframes("rotation")

    def matrix(self) -> Array:
        """world_from_model, as it is now."""
        store, cells = self.store, self.cells
        assert cells is not None
        if store.motion:
            matrix: Array = store.motion.matrices(cells, self.showing.contents.time)[0]
            return matrix
        return np.array(affine(store.linear(cells), store.read("position", cells))[0])

    def world_from_parent(self) -> Array:
        """Only its linear part."""
        motion = self.store.motion
        if not (motion and motion.link):
            return np.eye(3)
        cells, time = motion.parent_cells(self.cells), self.showing.contents.time
        return np.array(motion.link.parent.matrices(cells, time)[0, :3, :3])

    def in_world(self, point: Array) -> Array:
        return np.array(self.matrix()[:3] @ (*point, 1))

    def _has_keyframes(self, field: str) -> bool:
        animation = self.store.motion and self.store.motion.animation
        if not (animation and field in animation.changes):
            return False
        return bool(len(animation.rows_of(np.array([self.id], np.int64))[0]))

    def _find_pivot(self) -> Array:
        """Its origin; or if that lies far outside it, as a line's or a survey's may, its middle."""
        cells = self.cells
        assert cells is not None
        low, high = self.set._own_boxes(cells).reshape(2, 3)  # noqa: SLF001
        if isinstance(self.set, LineSet):
            path = self.set.paths[self.row]
            low, high = np.nanmin(path, axis=0), np.nanmax(path, axis=0)
        middle, size = (low + high) / 2, (high - low).max()
        return np.array(middle if (abs(middle) > (high - low + size / 2) / 2).any() else (0.0,) * 3)


class Move:
    """One drag of an instance, from where it is now."""

    def __init__(self, instance: Instance) -> None:
        store, cells = instance.store, instance.cells
        assert cells is not None
        self._instance, self._store = instance, store
        self.pivot = instance.in_world(instance.pivot)
        self._start = dragged.pose_of(store, cells)
        self._pose: dragged.Pose = {}  # What it has written.

    def move(self, offset: Array) -> None:
        if self._instance.can_move:
            self._put({"position": self._position_for(self.pivot + offset)})

    def turn(self, axis: Array, angle_rad: float) -> None:
        if not self._instance.can_move:
            return
        left, _, right = np.linalg.svd(self._instance.world_from_parent())
        parent = left @ right  # Its turn and any mirroring, without its scale.
        start = compose(np.array([self._start["rotation"]]), np.ones((1, 3)), np.float64)
        turned = parent.T @ turn_matrix(axis, angle_rad) @ parent @ start
        pose = {"rotation": decompose(turned)[0][0].tolist()}
        # Far from its origin, the pivot would move by the rounding of a float32 rotation.
        dragged.put(self._store, self._instance.id, pose)
        self._put(pose | {"position": self._position_for(self.pivot)})

    def drop(self, cancelled: bool) -> None:
        if self._pose and cancelled:
            self._put({name: self._start[name] for name in self._pose})
        if self._pose and (mirror := self._instance.session.mirror):
            mirror.drags.drop()

    def _position_for(self, pivot: Array) -> list[float]:
        instance, cells = self._instance, self._instance.cells
        assert cells is not None
        missing = pivot - instance.in_world(instance.pivot)
        step = np.linalg.pinv(instance.world_from_parent()) @ missing
        return list(map(float, self._store.read("position", cells)[0] + step))

    def _put(self, pose: dragged.Pose) -> None:
        instance, store, session = self._instance, self._store, self._instance.session
        if instance.cells is None:
            return
        self._pose = pose
        session.host.redraw()
        with session.guarded():
            dragged.put(store, instance.id, pose)
            point, eye = instance.in_world(instance.grip), instance.showing.scene.camera.eye
            hit = replace(
                instance.hit,
                index=instance.row,
                point=tuple(point.tolist()),
                distance=float(np.linalg.norm(point - eye)),
            )
            if session.mirror:
                session.mirror.drags.hold(hit, store, pose)
            instance.showing.scene.emit("drag", hit)
