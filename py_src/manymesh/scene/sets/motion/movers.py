"""What moves a set beyond its own fields: keyframes, and a parent."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from manymesh.model.transform import Array, affine, compose, stretch
from manymesh.scene.feed import Cells, Columns, SetChanged
from manymesh.scene.sets.motion.animation import START, Animation, Moment
from manymesh.scene.sets.motion.links import Link
from manymesh.scene.sets.motion.tracks import FLAG_TRACKS, posed
from manymesh.scene.sets.rows import distinct
from manymesh.scene.sets.store import TRANSFORM_COLUMNS, Store


class Sweep(NamedTuple):
    """Where some transforms can ever be. Their origins stay in boxes."""

    centre: Array
    half: Array
    linear: Array | None  # None if it changes.
    stretch: Array

    def carrying(self, child: "Sweep") -> "Sweep":
        most = self.stretch * child.stretch
        if self.linear is None:
            reach = self.stretch * np.linalg.norm(abs(child.centre) + child.half, axis=1)
            return Sweep(self.centre, self.half + reach[:, None], None, most)
        return Sweep(
            self.centre + _times(self.linear, child.centre),
            self.half + _times(abs(self.linear), child.half),
            None if child.linear is None else self.linear @ child.linear,
            most,
        )


def _times(linear: Array, vectors: Array) -> Array:
    product: Array = np.einsum("...ij,...j->...i", linear, vectors)
    return product


def motion_of(instances: object, store: Store) -> "Motion":
    if store.motion is None:
        store.motion = Motion(instances, store)
    motion: Motion = store.motion
    return motion


class Motion:
    """Only a set that moves so, or is a parent, has one. Arrays have a row for each used cell."""

    def __init__(self, instances: object, store: Store) -> None:
        self.instances, self.store = instances, store
        self.animation: Animation | None = None
        self.link: Link | None = None
        self.children: list[Motion] = []
        self.version = 0  # Goes up whenever its pose at any time may have changed.
        self.kinds_version = 0  # And this, when a renderer has to draw it in another way.
        self.follows_time = False  # It, or one above it, has keyframes.
        self.can_be_absent = False  # And those have gaps, in which a child has no place either.
        self.can_vanish = False  # That, or it has keyframes of `visible`.
        self._world: tuple[float | None, Columns] | None = None

    @property
    def moves(self) -> bool:
        return bool(self.link or (self.animation and self.animation.changes))

    def note_edit(self, columns: Collection[str] = TRANSFORM_COLUMNS) -> None:
        """The store has changed those columns, or its cells."""
        posing = {*TRANSFORM_COLUMNS, *(self.animation.changes if self.animation else ())}
        if not posing.isdisjoint(columns) or (self.can_vanish and "visible" in columns):
            for each in self.subtree():
                each.outdate()
                if each is not self:
                    each.store.feed.publish(SetChanged(each.store.number))

    def outdate(self) -> None:
        self.version, self._world = self.version + 1, None
        self.follows_time = bool(self.animation or (self.link and self.link.parent.follows_time))
        could_vanish, tracks = self.can_vanish, self.animation.tracks if self.animation else ()
        self.can_be_absent = "present" in tracks or bool(
            self.link and self.link.parent.can_be_absent
        )
        self.can_vanish = self.can_be_absent or "visible" in tracks
        self.kinds_version += could_vanish != self.can_vanish

    def subtree(self) -> Iterator["Motion"]:
        """Itself and all below it, each before its children."""
        waiting = [self]
        while waiting:
            yield (each := waiting.pop())
            waiting += each.children

    def lineage(self) -> Iterator["Motion"]:
        """Itself, and then all above it."""
        each: Motion | None = self
        while each:
            yield each
            each = each.link.parent if each.link else None

    def play(self, animation: Animation | None) -> None:
        self.kinds_version += animation is not self.animation
        self.animation = animation
        self.store.feed.keyframes_version += 1
        self._announce()

    def attach(self, parent: "Motion | None") -> None:
        """Row for row, or all to the only instance that the parent has."""
        if parent is None:
            self.relink(None)
            return
        self._refuse_cycle(parent)
        ids, parent_ids = self.store.ids, parent.store.ids
        if len(ids) and len(parent_ids) not in (1, len(ids)):
            raise ValueError(
                f"the parent has {len(parent_ids)} instances, but this set has {len(ids)}; "
                "they are paired row for row, unless the parent has just one"
            )
        self.relink(Link(parent, np.array(ids), np.resize(parent_ids, len(ids))))

    def relink(self, link: Link | None) -> None:
        if link:
            self._refuse_cycle(link.parent)
        if self.link:
            self.link.parent.children.remove(self)
        if link:
            link.parent.children.append(self)
        self.kinds_version += (link is None) != (self.link is None)
        self.link = link
        self._announce()

    def link_new_rows(self, count: int) -> None:
        """Comes before an append."""
        if self.link and count:
            self.relink(self.link.extended(self.store, count))

    def remove(self, cells: Cells) -> None:
        """Removes those instances and, at every depth below, their children."""
        waiting = [(self, cells)]
        while waiting:
            each, cells = waiting.pop()
            ids = each.store.ids_of(cells if isinstance(cells, slice) else distinct(cells))
            each.store.remove(cells)
            for child in each.children:
                assert child.link is not None
                cells, is_alive = child.store.find(child.link.children_of(ids))
                if is_alive.any():
                    waiting.append((child, cells[is_alive]))

    def keyframed(self, moment: Moment = START, cells: Array | None = None) -> Columns:
        """The columns that the keyframes change, as they are at that moment."""
        store, animation = self.store, self.animation
        used = slice(0, store.used_cells) if cells is None else cells
        if animation is None:
            return {}
        columns = {name: np.array(rows, order="C") for name, rows in self._own(used).items()}
        found, rows = animation.rows_of(store.ids_of(used))
        own = {name: values.take(found, axis=0) for name, values in columns.items()}
        for name, values in animation.pose(own, rows, moment).items():
            columns[name][found] = values
        return columns

    def visible(self, moment: Moment) -> Array:
        """Only that column of those, for keyframes that change it."""
        assert self.animation is not None
        animation, used = self.animation, slice(0, self.store.used_cells)
        visible = np.array(self.store.read("visible", used))
        found, rows = animation.rows_of(self.store.ids_of(used))
        now = {n: animation.sample(n, rows, moment) for n in FLAG_TRACKS if n in animation.tracks}
        visible[found] = posed({"visible": visible[found]}, now)["visible"]
        return visible

    def _own(self, cells: Cells, names: Collection[str] = ()) -> Columns:
        """The fields that the keyframes change, and those named, as the set itself has them."""
        wanted = {*names, *(self.animation.changes if self.animation else ())}
        own = {name: self.store.read(name, cells) for name in wanted - {"rotation", "scale"}}
        if wanted & {"rotation", "scale"}:
            own["rotation"], own["scale"], _ = self.store.factors(cells)
        return own

    def world(self, time: float) -> Columns:
        """`position` and `linear` in world space, and `color` and `visible` if they are animated.

        A level is worked out only if it, or one above it, has moved since it last was.
        """
        outdated = []
        for each in self.lineage():
            if each.known_world(time) is not None:
                break
            outdated.append(each)
        for each in reversed(outdated):
            each.work_out_world(time)
        assert self._world is not None
        return self._world[1]

    def matrices(self, cells: Array, time: float) -> Array:
        """In world space, at a cost that does not grow with the sets."""
        matrices = np.eye(4)
        for each in self.lineage():
            moment = each.animation.moment(time) if each.animation else START
            matrices = affine(*each.placed(each.keyframed(moment, cells), cells)) @ matrices
            cells = each.parent_cells(cells) if each.link else cells
        return matrices

    def placed(self, keyframed: Columns, cells: Cells) -> tuple[Array, Array]:
        """The linear part and the position in its parent's space, from those cells' keyframes."""
        store, turns = self.store, "rotation" in keyframed
        linear = (
            compose(keyframed["rotation"], keyframed["scale"]) if turns else store.linear(cells)
        )
        position = keyframed.get("position")
        return linear, store.read("position", cells) if position is None else position

    def known_world(self, time: float) -> Columns | None:
        return self._world[1] if self._world and self._world[0] in (None, time) else None

    def work_out_world(self, time: float) -> None:
        """Its parent's is known."""
        own = self.keyframed(self.animation.moment(time) if self.animation else START)
        used = slice(0, self.store.used_cells)
        linear, position = self.placed(own, used)
        if self.link and self.link.parent.store.used_cells:
            above, cells = self.link.parent.world(time), self.parent_cells(used)
            turn = above["linear"].take(cells, axis=0)
            position = above["position"].take(cells, axis=0) + _times(turn, position)
            linear = turn @ linear
        world = {"position": np.array(position, order="C"), "linear": np.array(linear, order="C")}
        if "color" in own:
            world["color"] = own["color"]
        if self.can_vanish:
            visible = own["visible"] if "visible" in own else self.store.read("visible", used)
            world["visible"] = visible & self._are_present(np.arange(used.stop), time)
        self._world = time if self.follows_time else None, world

    def _are_present(self, cells: Array, time: float) -> Array:
        present = np.ones(len(cells), bool)
        for each in self.lineage():
            if (animation := each.animation) and "present" in animation.tracks:
                found, rows = animation.rows_of(each.store.ids_of(cells))
                present[found] &= animation.sample("present", rows, animation.moment(time))[:, 0]
            if not (each.link and each.link.parent.can_be_absent and each.link.parent.store.count):
                break
            cells = each.parent_cells(cells)
        return present

    def parent_cells(self, cells: Cells) -> Array:
        """A removed instance, whose parent may have gone too, is given any."""
        assert self.link is not None
        (parent, ids, parent_ids, _), own = self.link, self.store.ids_of(cells)
        if not len(ids):
            return np.zeros(len(own), np.intp)
        wanted = parent_ids.take(ids.searchsorted(own), mode="clip")
        parents: Store = parent.store
        return parents.find(wanted)[0]

    def own_sweep(self) -> Sweep:
        """In its parent's space."""
        store, animation, used = self.store, self.animation, slice(0, self.store.used_cells)
        centre, linear = np.array(store.read("position", used)), store.linear(used)
        half, most = np.zeros_like(centre), stretch(linear)
        if animation is None:
            return Sweep(centre, half, linear, most)
        found, rows = animation.rows_of(store.ids_of(used))
        (low, high), largest = animation.reach(self._own(found, ("position", "scale")), rows)
        centre[found], half[found] = (
            np.add(low, high, dtype=float) / 2,
            np.subtract(high, low, dtype=float) / 2,
        )
        if animation.turns:
            most[found] = largest
        return Sweep(centre, half, None if animation.turns else linear, most)

    def bounds(self, cells: Cells, model_bounds: Array) -> Array:
        """[min, max] around all the places to which these instances ever go."""
        low, high = model_bounds.reshape(2, 3, -1).swapaxes(1, 2)  # One box, or one for each.
        sweep, rows = Sweep((low + high) / 2, (high - low) / 2, None, np.ones(1)), cells
        for each in self.lineage():
            own = each.own_sweep()
            sweep = Sweep(*(None if a is None else a[rows] for a in own)).carrying(sweep)  # type: ignore[arg-type]
            if not (each.link and each.link.parent.store.used_cells):
                break
            rows = each.parent_cells(rows)
        return np.array([(sweep.centre - sweep.half).min(0), (sweep.centre + sweep.half).max(0)])

    def _refuse_cycle(self, parent: "Motion") -> None:
        if parent is self or (self.children and self in parent.lineage()):
            raise ValueError("a set cannot be its own parent, or the child of one below it")

    def _announce(self) -> None:
        self.note_edit()
        self.store.feed.lengths_version += 1
        self.store.feed.publish(SetChanged(self.store.number))
