"""A set of robots. Each is one instance, which its joints pose, or else its links' own poses."""

import difflib
from collections.abc import Callable
from typing import Any

import numpy as np

from manymesh.model.model import Model
from manymesh.model.rig import Rig, inverse, times, turned, units
from manymesh.model.transform import Array, compose, decompose
from manymesh.scene.editing import one_edit
from manymesh.scene.feed import Cells, Columns
from manymesh.scene.sets.fields import DEFAULTS, FIELDS, Checked, count_rows, read_fields
from manymesh.scene.sets.fields.checks import check_finite, numbers, refuse
from manymesh.scene.sets.fields.joints import JOINTS, LINKS
from manymesh.scene.sets.instances import InstanceSet, TrackedField
from manymesh.scene.sets.motion.animation import Moment
from manymesh.scene.sets.motion.posing import (
    IS_ASSIGNED,
    LINK_FLOATS,
    Stance,
    has_link_poses,
    link_corners,
    plays_poses,
    present_moment,
    stance_of,
)
from manymesh.scene.sets.rows import as_indices, length_of

Fields = dict[str, Any]
_LINK_WIDTHS = {"link_position": 3, "link_rotation": 4}
_OWN = JOINTS, *_LINK_WIDTHS
_MOST_BOXED_POSES = 1 << 15  # Of robots times keyframes. `bounds` samples a longer recording.


class Fleet(InstanceSet):
    """Made by `Scene.add`, of a model that has links."""

    __slots__ = ("_rig",)
    joints = TrackedField()
    link_position = TrackedField()
    link_rotation = TrackedField()

    def __init__(self, store: Any, model: Model, *arguments: Any) -> None:
        if model.rig is None:
            raise ValueError(f"{model.name} has no links, so it cannot make a fleet")
        self._rig: Rig = model.rig
        super().__init__(store, model, *arguments)

    @one_edit
    def append(self, **fields: Any) -> Array:
        fields, links = _for_new_rows(self._rig, fields)
        ids = super().append(**fields)
        self.update(ids, **links)
        return ids

    @one_edit
    def update(self, ids: Any, **fields: Any) -> None:
        """Links are given in the world, so they are posed once their robots have been placed."""
        links = {name: fields.pop(name) for name in _LINK_WIDTHS if name in fields}
        if links and fields.keys() - {"priority"}:
            _read_links(self._rig, links, length_of(self._store.cells_of(ids)))
            super().update(ids, **fields)
            fields = {"priority": fields.get("priority", 0)}
        super().update(ids, **fields, **links)

    def animate(self, **fields: Any) -> None:
        """As any set's, and with `joints`, or `link_position` and `link_rotation`."""
        if hasattr(fields.get(JOINTS), "items"):  # A dict, or a log with a column for each joint.
            named = {name: np.asarray(each) for name, each in fields[JOINTS].items()}
            if len(counts := {len(each) for each in named.values() if each.ndim}) != 1:
                raise ValueError(
                    "each of the joints needs one value, or as many keyframes as the rest"
                )
            fields[JOINTS] = [
                {name: each[at] if each.ndim else each for name, each in named.items()}
                for at in range(counts.pop())
            ]
        super().animate(**fields)

    def _read(self, fields: Fields, cells: Cells | None) -> Columns:
        if cells is None:
            return super()._read(fields, cells)
        store, count = self._store, length_of(cells)
        columns: Columns = {}
        if has_others := len(fields) > (JOINTS in fields):
            others = {name: value for name, value in fields.items() if name not in _OWN}
            columns = super()._read(others, cells)
        if (given := fields.get(JOINTS)) is not None:
            known = self._derive(JOINTS, cells) if hasattr(given, "items") else None
            if (rows := _read_joints(self._rig, given, known, count)).shape[1]:
                columns[JOINTS] = rows
            if has_link_poses(store) and store.rows(LINKS, cells)[:, IS_ASSIGNED].any():
                columns[LINKS] = store.fields[LINKS].default
        if has_others and (links := _read_links(self._rig, fields, count)):
            columns[LINKS] = self._as_stored(links, cells)
        return columns

    def _derive(self, name: str, cells: Cells) -> Array:
        if name == JOINTS:
            return stance_of(self._store, self._rig, cells, None).joints
        if name not in _LINK_WIDTHS:
            return super()._derive(name, cells)
        poses = stance_of(self._store, self._rig, cells, present_moment(self._store)).poses(
            self._rig
        )
        linear, position = self._placement(cells)
        if name == "link_position":
            return poses[..., :3] @ linear.swapaxes(1, 2) + position[:, None]  # type: ignore[no-any-return]
        return np.ascontiguousarray(times(_turns(linear), poses.T[3:]).T)

    def _as_stored(self, links: Columns, cells: Cells) -> Array:
        """Of the two, the one that is not given stays as it is."""
        store, rig, count = self._store, self._rig, length_of(cells)
        stored = np.array(store.read(LINKS, cells)).reshape(count, len(rig.links), LINK_FLOATS)
        if len(links) == 1 and not stored[:, 0, IS_ASSIGNED].all():
            poses = stance_of(store, rig, cells, None).poses(rig)
            stored[..., :3], stored[..., 4:] = poses[..., :3], poses[..., 3:]
        stored[..., IS_ASSIGNED] = 1
        linear, position = self._placement(cells)
        is_plain = bool((linear == np.eye(3)).all())
        if (given := links.get("link_position")) is not None:
            given = given - position[:, None]
            stored[..., :3] = given if is_plain else given @ np.linalg.pinv(linear).swapaxes(1, 2)
        if (given := links.get("link_rotation")) is not None:
            stored[..., 4:] = given if is_plain else times(inverse(_turns(linear)), given.T).T
        return FIELDS[LINKS].check(stored.reshape(count, len(rig.links) * LINK_FLOATS))

    def _placement(self, cells: Cells) -> tuple[Array, Array]:
        """The robots' own matrices in the world, in two parts. One linear part may serve all."""
        store = self._store
        if store.motion and store.motion.moves:
            matrices = store.motion.matrices(as_indices(cells), store.feed.time)
            return matrices[:, :3, :3], matrices[:, :3, 3]
        is_shared = store.shared.keys() >= {"rotation", "scale"}
        linear = store.linear(slice(0, 1) if is_shared else cells)
        return linear.astype(np.float64), store.read("position", cells)

    def _own_boxes(self, cells: Cells) -> Array:
        """Around each robot's links as they are posed, in all of its keyframes."""
        store, rig, count = self._store, self._rig, length_of(cells)
        moments: list[Moment | None] = [None]
        if plays_poses(store):
            last = len(store.motion.animation.times) - 1
            some = np.linspace(0, last, min(last, max(_MOST_BOXED_POSES // count, 1)) + 1)
            moments = [Moment(each, each, 0.0) for each in some.round().astype(int).tolist()]
        stances = [stance_of(store, rig, cells, moment) for moment in moments]
        joints, links = zip(*stances, strict=True)
        stance = Stance(np.concatenate(joints), None if links[0] is None else np.concatenate(links))
        corners, has_shape = link_corners(self._model, rig)
        has_shape[0] |= not has_shape.any()
        moves = stance.moves(rig)[:, has_shape].T
        low, high = corners[has_shape, 0].T[..., None], corners[has_shape, -1].T[..., None]
        centres = moves[:3] + turned(moves[3:], (low + high) / 2)
        turns = compose(moves[3:].reshape(4, -1).T, DEFAULTS["scale"]).T
        halves = (abs(turns).reshape(3, *centres.shape) * (high - low)[:, None] / 2).sum(axis=0)
        low, high = ((centres + sign * halves).reshape(3, -1, count) for sign in (-1, 1))
        return np.array([low.min(axis=1), high.max(axis=1)])


def fleet_of(model: Model, fields: Fields, has_parent: bool) -> tuple[Callable[..., Fleet], Fields]:
    """How `Scene.add` makes a set of a robot, and the fields to make it with."""
    assert model.rig
    fields, links = _for_new_rows(model.rig, fields)
    if links and has_parent:
        raise ValueError("a fleet with a parent takes its links' poses once it has been added")

    def make(*arguments: Any) -> Fleet:
        fleet = Fleet(*arguments)
        fleet.update(fleet.ids, **links)
        return fleet

    return make, fields


def _for_new_rows(rig: Rig, fields: Fields) -> tuple[Fields, Columns]:
    """With their joints checked; and apart from those, any poses of their links."""
    given, links = fields.get(JOINTS), _read_links(rig, fields, None)
    joints = _read_joints(rig, {} if given is None else given, rig.rest[None], None)
    fields = {name: value for name, value in fields.items() if name not in _OWN}
    if links:
        told = ("keys", "priority", "data", "tooltip", "clip")
        others = read_fields({name: fields[name] for name in fields if name not in told})
        count = count_rows({**others, JOINTS: joints, **links})
    else:
        count = len(joints)
    # Its rows stand for as many robots as the joints and the links have.
    unassigned = np.broadcast_to(np.float32(0), (count, len(rig.links) * LINK_FLOATS))
    own = {JOINTS: Checked(joints)} if rig.joints else {}
    return fields | own | {LINKS: Checked(unassigned)}, links


def _read_joints(rig: Rig, given: Any, known: Array | None, count: int | None) -> Array:
    """One row, or one for each robot. Those that a dict leaves out keep their `known` values."""
    width = len(rig.joints)
    if type(given) is np.ndarray and given.shape == (count, width):
        rows = given
    elif hasattr(given, "items"):  # A dict, or a data frame with a column for each joint.
        assert known is not None
        named = {name: _read_joint(rig, name, value) for name, value in given.items()}
        rows_of = {str(name): rows for name, (_, rows) in named.items()}
        size = count_rows(rows_of, count, "the set")
        is_one = all(len(each) == 1 for each in (known, *rows_of.values()))
        rows = np.array(np.broadcast_to(known, (1 if is_one else size, width)), np.float64)
        for columns, values in named.values():
            rows[:, columns] = values
    else:
        rows = numbers(JOINTS, given)
        if rows.ndim == 0:
            rows = np.full((1, width), rows)
        elif rows.ndim == 1 and (len(rows) == width or width == 1 or not len(rows)):
            rows = rows.reshape(-1 if width else 1, width)
        if rows.ndim != 2 or rows.shape[1] != width:
            raise ValueError(
                f"joints must be shaped ({width},) or (N, {width}), or be a dict by name; got "
                f"{rows.shape}. They are {', '.join(rig.number_of_joint) or 'none':.400}"
            )
        if len(rows) != count:
            count_rows({JOINTS: rows}, count, "the set")
    return FIELDS[JOINTS].check(rows)


def _read_joint(rig: Rig, name: Any, value: Any) -> tuple[list[int], Array]:
    """Its columns and its rows. A joint of several values, such as a ball, may be given whole."""
    numbers_of = rig.number_of_joint
    parts = [at for each, at in numbers_of.items() if each.rpartition(".")[0] == name]
    if not (columns := [numbers_of[name]] if name in numbers_of else parts):
        near = difflib.get_close_matches(str(name), numbers_of, n=1)
        hint = f"did you mean {near[0]!r}?" if near else f"it has {', '.join(numbers_of):.400}"
        raise ValueError(f"the robot has no joint {name!r} that can be driven; {hint}")
    rows = numbers(name, value)
    if rows.ndim < 2:
        rows = rows.reshape(-1, 1) if len(columns) == 1 else rows.reshape(1, -1)
    if rows.shape[1:] != (len(columns),):
        raise ValueError(f"{name} takes {len(columns)} for each robot; got {np.shape(value)}")
    return columns, rows


def _read_links(rig: Rig, fields: Fields, count: int | None) -> Columns:
    """Those of `link_position` and `link_rotation` that are given, as (N, L, width) or (1, ...)."""
    links: Columns = {}
    for name, width in _LINK_WIDTHS.items():
        if (given := fields.get(name)) is None:
            continue
        rows, shape = numbers(name, given), (len(rig.links), width)
        if rows.shape[-2:] != shape or rows.ndim > 3:
            raise ValueError(
                f"{name} must be shaped {shape} or (N, {shape[0]}, {width}), with a row for each "
                f"of the robot's links; got {rows.shape}"
            )
        rows = links[name] = check_finite(name, rows.reshape(-1, *shape).astype(float, copy=False))
        if width == 4:
            is_turn = np.einsum("nli,nli->nl", rows, rows) > 1e-30
            refuse(name, rows, is_turn, "a quaternion (x, y, z, w) must not be zero")
    count_rows(links, count, "the set")
    return links


def _turns(linear: Array) -> Array:
    """(4, 1, N): the rotations of the robots, to go with (4, L, N) of their links."""
    return units(decompose(linear)[0].T[:, None].astype(np.float64))
