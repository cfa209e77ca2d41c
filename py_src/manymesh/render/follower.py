"""Turns what a scene's feed says between two frames into what is due."""

from typing import Any

from manymesh.render import due
from manymesh.render.sets.collection import RenderSets
from manymesh.scene.contents import Contents
from manymesh.scene.feed import (
    Aspect,
    Change,
    RulesChanged,
    SetAdded,
    SetChanged,
    SetRemoved,
    UniformsChanged,
)

_OF_A_SET = SetAdded, SetChanged, SetRemoved
_DUE_FOR = {
    Aspect.CAMERA: due.CAMERA,
    Aspect.LIGHT: due.LIGHT,
    Aspect.EFFECTS: due.EFFECTS,
    Aspect.GUIDES: due.EFFECTS,
    Aspect.CUTS: due.EFFECTS,
    Aspect.QUEUED: due.QUEUED,
    Aspect.OVERLAY: due.OVERLAY,
    Aspect.KEYS: due.OVERLAY,
}


class SceneFollower:
    def __init__(self, contents: Contents, sets: RenderSets) -> None:
        self.contents, self._sets = contents, sets
        self.due = 0
        self.uniforms: dict[int, dict[str, Any]] = {}  # Tables that were edited, by identity.
        contents.follow(self)

    def note(self, change: Change) -> None:
        if isinstance(change, Aspect):
            self.due |= _DUE_FOR[change]
        elif isinstance(change, _OF_A_SET):
            known = type(change) is RulesChanged and self._sets.by_number.get(change.number)
            if known and known.reads_data and known.is_shown:
                self.due |= due.POSES
            else:
                self._sets.noted[change.number] = None
                self.due |= due.STRUCTURE
        elif isinstance(change, UniformsChanged):
            self.uniforms[id(change.table)] = change.table
            self.due |= due.STRUCTURE
        elif render_set := self._sets.by_number.get(change.number):
            render_set.inlet.note(change)
            if render_set.is_shown:
                self._sets.waiting[render_set] = None
                is_posed = render_set.overlays or render_set.deformers
                self.due |= due.ROWS | due.POSES if is_posed else due.ROWS

    def stop(self) -> None:
        self.contents.feed.discard(self)
