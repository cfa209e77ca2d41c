"""Sends what the user does on the canvas to the camera and to the script's handlers."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np

from manymesh.app import gestures
from manymesh.app.answer import Answer
from manymesh.app.session import Session
from manymesh.app.timeline import Timeline
from manymesh.scene.flat_data import face_flat_data
from manymesh.scene.scene import Hit, contents_of

if TYPE_CHECKING:
    from manymesh.app.tools.tool import Drag
    from manymesh.app.tools.toolbox import Toolbox

_LONGEST_TOOLTIP = 2000  # More would not fit on a screen.


class Input:
    """Positions are CSS pixels from the canvas's top left."""

    def __init__(self, session: Session) -> None:
        self.on_pick: Any = None  # The inspector, while it is open.
        self.answer: Answer | None = None  # To the last click, until the panel has shown it.
        self._tools: Toolbox | None = None
        self._drag: Drag | None = None  # A tool's.
        self._session = session
        self._gestures = gestures.Gestures()
        self._hovered: object = None
        self._dragged = False
        self._tooltip = ""
        self._key_of_code: dict[str, str] = {}

    def press(self, pointer: int, x: float, y: float, pans: bool, modifier: str = "") -> None:
        """`modifier` is "shift" or "alt"; or anything else, if the drag is only for the camera."""
        self._tooltip, tool = "", self._tools and self._tools.tool
        self._end_drag(cancelled=True)  # A second finger moves the camera.
        if tool and modifier in ("", "shift", "alt") and not self._gestures.active:
            self._drag = tool.grab((x, y), modifier)
        self._gestures.press(pointer, (x, y), pans)

    def move(self, pointer: int, x: float, y: float) -> None:
        showing = self._session.showing
        if self._drag:
            if self._gestures.follow(pointer, (x, y)):
                self._drag.move((x, y))
        elif showing and self._gestures.move(showing.scene.camera, pointer, (x, y), self._size_px):
            self._dragged = True
            self._session.camera_moved()

    def release(self, pointer: int, x: float, y: float, cancelled: bool) -> None:
        self._end_drag(cancelled)
        if self._dragged:
            self._dragged = False
            self._session.camera_moved("now")
        if self._gestures.release(pointer) and not cancelled:
            self.click(x, y)

    def wheel(self, delta_px: float, *point: float) -> None:
        """Zooms towards the point, or else the middle."""
        if showing := self._session.showing:
            self._tooltip = ""
            x, y = point or (size / 2 for size in self._size_px)
            gestures.turn_wheel(showing.scene.camera, delta_px, (x, y), self._size_px)
            self._session.camera_moved()

    def double_click(self, x: float, y: float) -> None:
        with self._session.guarded():
            if (showing := self._session.showing) and (hit := self._pick(x, y)):
                gestures.orbit_about(showing.scene.camera, hit.point)
                self._tooltip = ""
                self._session.camera_moved("now")

    def choose_view(self, name: str) -> None:
        """A named view, or a projection."""
        if showing := self._session.showing:
            camera = showing.scene.camera
            if name in ("orthographic", "perspective"):
                camera.orthographic = name == "orthographic"
            else:
                camera.view(name)
                face_flat_data(showing.scene)
            self._session.camera_moved("now")

    def is_orthographic(self) -> bool:
        return bool(self._session.showing and self._session.showing.scene.camera.orthographic)

    def tooltip(self) -> str:
        """After an event: the text to show and where, as JSON, or nothing."""
        return self._tooltip

    def refresh_tooltip(self) -> str:
        """After a frame, in which its instance may have moved, changed or gone."""
        if self._tooltip:
            _, x, y = json.loads(self._tooltip)
            with self._session.guarded():
                self._point_out(self._pick(x, y), x, y)
        return self._tooltip

    def click(self, x: float, y: float) -> None:
        if self._tools and (tool := self._tools.tool) and tool.click((x, y)):
            return
        showing = self._session.showing
        if showing and (self.on_pick or showing.scene.handles("click") or self._has_tooltips):
            with self._session.guarded():
                hit = self._pick(x, y)
                self._point_out(hit, x, y)
                if self.on_pick:
                    self.on_pick(hit)
                self.answer = Answer(showing.run.page) if hit else None
                showing.scene.emit("click", hit)
                if self.answer:
                    self.answer.handled(elsewhere=bool(self._session.mirror))
            self._session.host.redraw()

    def hover(self, x: float, y: float) -> bool:
        """A negative position is off the canvas. Returns whether an instance is under it."""
        showing = self._session.showing
        self._tooltip, is_heard = "", showing and showing.scene.handles("hover")
        if not showing or not (is_heard or self._has_tooltips) or self._gestures.active:
            return False
        with self._session.guarded():
            hit = self._pick(x, y) if min(x, y) >= 0 else None
            self._point_out(hit, x, y)
            if not is_heard:
                return False
            # A retained instance's row changes as others are removed, but its id does not.
            identity = hit and (
                (id(hit.set), hit.id) if hit.set is not None else (hit.name, hit.key, hit.index)
            )
            if identity != self._hovered:
                self._hovered = identity
                self._session.host.redraw()
                showing.scene.emit("hover", hit)
        return self._hovered is not None

    def key_down(self, key: str, code: str, shift: bool, repeat: bool) -> bool:
        """Returns whether the browser should leave the key alone."""
        session, showing = self._session, self._session.showing
        if showing is None:
            return False
        scene, taken, self._tooltip = showing.scene, False, ""
        # Shift can change a held key's name, so it is released by its place on the keyboard.
        scene.keys_down.add(self._key_of_code.setdefault(code or key, key))
        if scene.handles("key"):
            session.host.redraw()
            with session.guarded():
                answers = contents_of(scene).callbacks.emit("key", key)
                taken = any(each is True for each in answers)
        if taken or Timeline(session).press_key(key, repeat):
            return True
        if key == "Home":
            self.reset_view()
        elif key == "Enter":
            if not repeat:
                self.click(*(size / 2 for size in self._size_px))
        elif gestures.press_key(scene.camera, key, shift):
            session.camera_moved("soon" if repeat else "now")
        else:
            return key == " " and scene.handles("key")
        return True

    def key_up(self, key: str, code: str) -> None:
        name = self._key_of_code.pop(code or key, key)
        if self._session.showing:
            self._session.showing.scene.keys_down.discard(name)

    def release_all(self) -> None:
        """For when the canvas loses the focus, and will not hear keys come up."""
        self._key_of_code.clear()
        if self._session.showing:
            self._session.showing.scene.keys_down.clear()

    def reset(self) -> None:
        """For after a load, during which the shell drops events."""
        self._gestures, self._hovered, self._tooltip = gestures.Gestures(), None, ""
        self.release_all()
        self._drag = None
        if self._tools:
            self._tools.forget()

    def reset_view(self) -> None:
        self._session.look("")

    def toolbox(self) -> "Toolbox":
        from manymesh.app.tools.toolbox import Toolbox  # Most visitors never open it.

        self._tools = self._tools or Toolbox(self._session)
        return self._tools

    def choose_tool(self, name: str) -> None:
        self._end_drag(cancelled=True)
        self.toolbox().choose(name)

    def wants_tools(self) -> bool:
        """Whether a page without the toolbar should offer them."""
        if (showing := self._session.showing) is None:
            return False
        return bool(showing.contents.cuts) or showing.scene.handles("select") or showing.has_columns

    def _end_drag(self, cancelled: bool) -> None:
        drag, self._drag = self._drag, None
        if drag:
            drag.end(cancelled)

    @property
    def _size_px(self) -> gestures.Point:
        (width_px, height_px), ratio = (
            self._session.canvas.size_px,
            self._session.canvas.pixel_ratio,
        )
        return width_px / ratio, height_px / ratio

    @property
    def _has_tooltips(self) -> bool:
        showing = self._session.showing
        members = contents_of(showing.scene).members.values() if showing else ()
        return any(each.store.data and each.store.data.has_tooltips for each in members)

    def _point_out(self, hit: Hit | None, x: float, y: float) -> None:
        assert self._session.showing
        contents, text = contents_of(self._session.showing.scene), ""
        if hit and hit.set is not None:
            store = contents.members[contents.number_of[hit.set]].store
            text = store.data.tooltip(store.cells_before(np.array(hit.id))) if store.data else ""
        self._tooltip = text and json.dumps([text[:_LONGEST_TOOLTIP], x, y])

    def _pick(self, x: float, y: float) -> Hit | None:
        showing = self._session.showing
        return None if not showing or showing.draws_itself else showing.renderer.pick(x, y)
