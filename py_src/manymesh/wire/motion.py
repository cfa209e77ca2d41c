"""A set's keyframes and parent. Each crosses whole, when it has been replaced."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from manymesh.scene.contents import Member
from manymesh.scene.sets.motion.animation import Animation
from manymesh.scene.sets.motion.links import Link
from manymesh.scene.sets.motion.movers import motion_of
from manymesh.scene.sets.store import Store
from manymesh.wire.columns import checked_ids, packed_ids
from manymesh.wire.errors import refuse_unknown
from manymesh.wire.format import Fields


class MotionBacklog:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._sent_animation: Animation | None = None
        self._sent_link: Link | None = None

    def take(self) -> Fields:
        motion, changes = self._store.motion, dict[str, object]()
        if motion and motion.animation is not self._sent_animation:
            animation = self._sent_animation = motion.animation
            changes["animation"] = animation and _of_the_living(animation, self._store)
        if motion and motion.link is not self._sent_link:
            link = self._sent_link = motion.link
            changes["parent"] = link and _packed_link(link, self._store)
        return changes


def _of_the_living(animation: Animation, store: Store) -> Animation | None:
    """An animation keeps the keyframes of removed instances, which no reader may get."""
    _, rows = animation.rows_of(store.ids)
    if len(rows) in (0, len(animation.ids)):
        return animation if len(rows) else None
    tracks = {
        name: track if track.shape[1] == 1 else track[:, rows]
        for name, track in animation.tracks.items()
    }
    return replace(animation, ids=animation.ids[rows], tracks=tracks)


def _packed_link(link: Link, store: Store) -> Fields:
    living = store.find(link.ids)[1]
    parent, ids, parent_ids = link.parent, link.ids[living], link.parent_ids[living]
    packed: Fields = {"set": parent.store.number, "ids": range(0), "parent_ids": range(0)}
    if len(ids):
        rises = (parent_ids[1:] > parent_ids[:-1]).all()
        is_one = (parent_ids == parent_ids[0]).all()
        own = packed_ids(parent_ids) if rises else parent_ids[:1] if is_one else parent_ids
        packed |= {"ids": packed_ids(ids), "parent_ids": own}
    return packed


def apply_motions(changes: Mapping[int, Fields], members: Mapping[int, Member]) -> None:
    """Once every set is there. All let go first, since two may have changed places."""
    motions = {number: motion_of(*members[number][:2]) for number in changes}
    for number, own in changes.items():
        refuse_unknown("part of a motion", own, ("animation", "parent"))
        if "animation" in own:
            if not isinstance(own["animation"], Animation | None):
                raise ValueError(f"an animation cannot be {own['animation']!r:.60}")
            motions[number].play(own["animation"])
        if "parent" in own:
            motions[number].relink(None)
    for number, own in changes.items():
        if link := own.get("parent"):
            refuse_unknown("part of a parent", link, ("set", "ids", "parent_ids"))
            ids, parent_ids = checked_ids(link["ids"]), checked_ids(link["parent_ids"])
            parent = motion_of(*members[link["set"]][:2])
            motions[number].relink(Link(parent, ids, np.broadcast_to(parent_ids, len(ids))))
