"""Checks that the parts of a loaded scene fit each other, which no one of them can tell alone.

A scene's own methods never let them disagree, so the renderer takes that for granted.
"""

from collections.abc import Collection, Iterable

import numpy as np

from manymesh.model.model import Model
from manymesh.scene.contents import Contents, Member
from manymesh.scene.sets.fields import ATTRIBUTE, CLIP_FIELDS, SIZE_PX, check_count
from manymesh.scene.sets.fields.clips import POSING_FIELDS
from manymesh.scene.sets.fields.joints import JOINTS, LINKS
from manymesh.scene.sets.fields.paths import PATH, PATH_COLOR, point_counts, points_in
from manymesh.scene.sets.figures import PointSet
from manymesh.scene.sets.fleet import Fleet
from manymesh.scene.sets.lines import LineSet
from manymesh.scene.sets.motion.links import Link
from manymesh.scene.sets.motion.posing import LINK_FLOATS
from manymesh.scene.sets.store import Store


def check_scene(contents: Contents) -> None:
    for member in contents.members.values():
        _check_set(member)
    for call in contents.queued:
        _check_clips([call.model], call.columns)


def _check_set(member: Member) -> None:
    instances, store, levels = member
    _check_clips((model for model, _ in levels), store.fields)
    if isinstance(instances, PointSet | LineSet) and store.widths.get(SIZE_PX) != 1:
        raise ValueError(f"points and lines need one number in {ATTRIBUTE}{SIZE_PX}")
    is_of_lines = isinstance(instances, LineSet)
    if (PATH in store.fields, PATH_COLOR in store.fields) != (is_of_lines, is_of_lines):
        raise ValueError(f"lines, and only lines, have {PATH} and {PATH_COLOR}")
    if is_of_lines:
        _check_lines(store)
    _check_fleet(member)
    if store.motion and store.motion.link:
        _check_link(store, store.motion.link)


def _check_clips(models: Iterable[Model], columns: Collection[str]) -> None:
    if len({name in columns for name in CLIP_FIELDS}) > 1:
        raise ValueError(f"the columns {', '.join(CLIP_FIELDS)} go together")
    if len({name in columns for name in POSING_FIELDS[len(CLIP_FIELDS) :]}) > 1:
        raise ValueError("the columns fade_from and fade go together")
    for model in models:
        seconds = [*model.clips.values()]
        # Working out the bounds finds a joint that the clips lack.
        if seconds and not (np.isfinite(model.bounds).all() and np.isfinite(seconds).all()):
            raise ValueError(f"the clips of {model.name} are not finite")


def _check_fleet(member: Member) -> None:
    instances, store, _ = member
    rig = instances.model.rig if isinstance(instances, Fleet) else None
    widths = {JOINTS: len(rig.joints), LINKS: len(rig.links) * LINK_FLOATS} if rig else {}
    tracks = store.motion.animation.tracks if store.motion and store.motion.animation else {}
    for name in JOINTS, LINKS:
        arrays = [store.rows(name, slice(0, 0))] if name in store.fields else []
        arrays += [tracks[name]] if name in tracks else []
        is_kept = name in store.fields
        if is_kept != bool(widths.get(name)) or any(
            each.shape[-1] != widths.get(name) for each in arrays
        ):
            raise ValueError(f"a fleet, and only a fleet, has {name} that fit its robot")


def _check_lines(store: Store) -> None:
    cells = store.living_cells()
    check_count(points_in(store.rows(PATH, cells), store.count))
    points, colors = (point_counts(store.rows(name, cells), name) for name in (PATH, PATH_COLOR))
    if store.count and ((colors != 0) & (colors != points)).any():
        raise ValueError("a line needs a colour for each of its points, or none")


def _check_link(store: Store, link: Link) -> None:
    parent, ids, parent_ids, _ = link
    living = store.find(ids)[1]
    rises = (ids[1:] > ids[:-1]).all() and (parent_ids[1:] >= parent_ids[:-1]).all()
    has_parents = parent.store.find(parent_ids[living])[1].all()
    if not (rises and has_parents and np.count_nonzero(living) == store.count):
        raise ValueError("each child needs one parent, in the order of their ids")
