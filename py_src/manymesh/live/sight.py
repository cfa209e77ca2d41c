"""Where a viewer has left the camera."""

import copy
from typing import Any

from manymesh.scene import framing
from manymesh.scene.camera import Camera
from manymesh.scene.editing import one_edit


class Sight:
    """One view's. If the view has several pages, the last to move decides."""

    def __init__(self, own: Camera) -> None:
        self._seen: Camera | None = None
        self._own_state, self._fragment = own.state(), ""

    def hear(self, own: Camera, eye: Any, target: Any, orthographic: bool, fragment: str) -> None:
        seen = copy.copy(own)
        seen.look_at(target, eye)
        seen.orthographic = orthographic
        self._seen, self._own_state, self._fragment = seen, own.state(), fragment
        framing.shown[own] = own.state(), target, eye

    @one_edit
    def camera(self, own: Camera) -> Camera:
        """The scene's `own`, if that has changed since a page last spoke."""
        return copy.copy(self._seen if self._seen and own.state() == self._own_state else own)

    def fragment(self, own: Camera) -> str:
        """Of an address that gives a new page the view that was chosen by hand, if any."""
        return self._fragment if own.state() == self._own_state else ""
