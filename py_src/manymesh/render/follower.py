"""Notes what a scene's feed says between two frames."""

from typing import Any

from manymesh.render.retained.sets import RetainedSets
from manymesh.scene.contents import Contents
from manymesh.scene.feed import Aspect, Change, SetAdded, SetChanged, SetRemoved, UniformsChanged

_OF_A_SET = SetAdded, SetChanged, SetRemoved


class SceneFollower:
    def __init__(self, contents: Contents, sets: RetainedSets) -> None:
        self.contents, self._sets = contents, sets
        self.camera_moved = False
        self.has_news = False  # Anything else that could change the picture.
        self.uniforms: dict[int, dict[str, Any]] = {}
        contents.follow(self)

    def note(self, change: Change) -> None:
        if isinstance(change, Aspect):
            self.camera_moved |= change is Aspect.CAMERA
            if change is Aspect.CAMERA:
                return
        elif isinstance(change, _OF_A_SET):
            self._sets.noted[change.number] = None
        elif isinstance(change, UniformsChanged):
            self.uniforms[id(change.table)] = change.table
        else:
            self._sets.note_rows(change)
        self.has_news = True

    def stop(self) -> None:
        self.contents.feed.discard(self)
