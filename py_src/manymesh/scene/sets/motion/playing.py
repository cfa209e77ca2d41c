"""The fields with which each instance plays one of its model's clips."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from manymesh.model.choice import ModelChoice
from manymesh.model.model import Model
from manymesh.model.transform import Array
from manymesh.scene.sets.fields import CLIP_FIELDS, DEFAULTS, MAX_ATTRIBUTES
from manymesh.scene.sets.fields.clips import AT_REST


def playing(
    models: Iterable[Model], fields: Mapping[str, Any]
) -> tuple[list[Model], dict[str, Any]]:
    """New instances' levels of detail, as they are drawn while they play, and their fields."""
    finest, *coarser = models
    if isinstance(finest, ModelChoice):
        raise ValueError("clip= needs a single model; make a set for each animated model")
    if not (names := [*finest.clips]):
        raise ValueError(f"{finest.name} has no clips, so it takes no clip, phase or speed")
    if any(each.clips and [*each.clips] != names for each in coarser):
        raise ValueError("every level of detail that has clips must have the same ones")
    if hasattr(own := fields.get("attributes"), "keys") and len(own.keys()) >= MAX_ATTRIBUTES:  # type: ignore[union-attr]
        raise ValueError(f"instances that play clips take at most {MAX_ATTRIBUTES - 1} attributes")
    usual = {name: DEFAULTS[name] for name in CLIP_FIELDS if fields.get(name) is None}
    if "clip" in usual:
        raise ValueError(f"phase and speed need a clip; choose from {', '.join(names):.400}")
    numbered_fields, levels = (
        numbered({**fields, **usual}, names),
        [m.playing for m in (finest, *coarser)],
    )
    for each in levels:
        _ = each.bounds  # It is baked here, so that any fault shows at the user's own line.
    return levels, numbered_fields


def numbered(fields: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """With `clip` as places in `names`. An empty name, or None among others, is the rest pose."""
    given = np.atleast_1d(np.asarray(fields["clip"]))
    if given.ndim != 1:
        raise ValueError(f"clip must be one name, or one for each instance; got {given.shape}")
    if given.dtype.kind not in "iu":
        given = _places(given, names)
    elif given.size and not AT_REST <= given.min() <= given.max() < len(names):
        raise ValueError(f"a clip's number runs from 0 to {len(names) - 1}, or is -1 for none")
    return {**fields, "clip": given}


def _places(given: Array, names: Sequence[str]) -> Array:
    if given.dtype.kind == "O":
        given = np.where(np.equal(given, None), "", given)  # type: ignore[call-overload]
    distinct, row_of = np.unique(np.array(given.tolist(), str), return_inverse=True)
    places = {"": AT_REST} | {name: place for place, name in enumerate(names)}
    for name in distinct.tolist():
        if name not in places:
            near = difflib.get_close_matches(name, names, n=1)
            hint = f"did you mean {near[0]!r}?" if near else f"it has {', '.join(names):.400}"
            raise ValueError(f"the model has no clip {name!r}; {hint}")
    return np.array([places[name] for name in distinct.tolist()], np.int32)[row_of]
