"""Sends what the user does on the canvas to the camera and to the script's handlers."""

import json
from typing import TYPE_CHECKING, Any

from manymesh.app import gestures
from manymesh.app.answer import Answer
from manymesh.app.session import Session
from manymesh.app.timeline import Timeline
from manymesh.scene.flat_data import face_flat_data
from manymesh.scene.scene import Hit, contents_of

if TYPE_CHECKING:
    from manymesh.app.tools.dragging import Dragging
    from manymesh.app.tools.tool import Drag
    from manymesh.app.tools.toolbox import Toolbox

_LONGEST_TOOLTIP = 2000  # More would not fit on a screen.


class Input:
    """Positions are CSS pixels from the canvas's top left."""

    def __init__(self, session: Session) -> None:
        self.on_pick: Any = None  # The inspector, while it is open.
        self.answer: Answer | None = None  # To the last click, until the panel has shown it.
        self._tools: Toolbox | None = None
        self._dragging: Dragging | None = None
        self._drag: Drag | None = None  # A tool's, or an instance's.
        self._session = session
        self._gestures = gestures.Gestures()
        self._hovered: object = None
        self._dragged = False
        self._tooltip = ""
        self._key_of_code: dict[str, str] = {}

    def press(self, pointer: int, x: float, y: float, pans: bool, modifier: str = "") -> bool:
        """Returns whether it has taken hold of something, which leaves the camera still.

        `modifier` is "shift" or "alt"; or anything else, if the drag is only for the camera.
        """
        self._tooltip, tool = "", self._tools and self._tools.tool
        self._end_drag(cancelled=True)  # A second finger moves the camera.
        if tool and modifier in ("", "shift", "alt") and not self._gestures.active:
            self._drag = tool.grab((x, y), modifier)
        if not (self._drag or pans or self._gestures.active) and (dragging := self._draggables()):
            with self._session.guarded():
                self._drag = dragging.grab((x, y), self._pick(x, y))
        self._gestures.press(pointer, (x, y), pans)
        return self._drag is not None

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
        if (showing := self._session.showing) and not self._drag:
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

    def handles(self) -> str:
        """After an event or a frame: the shapes of a clicked instance's, as JSON, or nothing."""
        shapes = self._dragging.shapes() if self._dragging else []
        return json.dumps(shapes) if shapes else ""

    def click(self, x: float, y: float) -> None:
        if self._tools and (tool := self._tools.tool) and tool.click((x, y)):
            return
        showing, dragging = self._session.showing, self._draggables()
        is_wanted = dragging or self.on_pick or self._has_tooltips
        if showing and (is_wanted or showing.scene.handles("click")):
            with self._session.guarded():
                hit = self._pick(x, y)
                if dragging and dragging.click((x, y), hit):
                    return
                self._point_out(hit, x, y)
                if self.on_pick:
                    self.on_pick(hit)
                self.answer = Answer(showing.run.page) if hit else None
                showing.scene.emit("click", hit)
                if self.answer:
                    self.answer.handled(elsewhere=bool(self._session.mirror))
            self._session.host.redraw()

    def hover(self, x: float, y: float) -> str:
        """A negative position is off the canvas. Returns the name of a cursor, or nothing."""
        showing, dragging, can_grab = self._session.showing, self._draggables(), False
        self._tooltip, is_heard = "", showing and showing.scene.handles("hover")
        if not showing or not (is_heard or dragging or self._has_tooltips) or self._gestures.active:
            return ""
        with self._session.guarded():
            hit = self._pick(x, y) if min(x, y) >= 0 else None
            self._point_out(hit, x, y)
            can_grab = bool(dragging and min(x, y) >= 0 and dragging.grab((x, y), hit))
            # A retained instance's row changes as others are removed, but its id does not.
            identity = hit and (
                (id(hit.set), hit.id, hit.face)
                if hit.set is not None
                else (hit.name, hit.key, hit.index)
            )
            if is_heard and identity != self._hovered:
                self._hovered = identity
                self._session.host.redraw()
                showing.scene.emit("hover", hit)
        return "grab" if can_grab else "pointer" * bool(is_heard and self._hovered)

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
        if key == "Escape" and (self._drag or (self._dragging and self._dragging.chosen)):
            self._escape()
        elif key == "Home":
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
        if self._session.mirror:  # Its scene outlives a load, and its process awaits the drop.
            self._end_drag(cancelled=False)
        self._drag = self._dragging = None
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
        self._dragging = None  # Its handles could be taken for a cut's.
        self.toolbox().choose(name)

    def wants_tools(self) -> bool:
        """Whether a page without the toolbar should offer them."""
        if (showing := self._session.showing) is None:
            return False
        return bool(showing.contents.cuts) or showing.scene.handles("select") or showing.has_columns

    def _draggables(self) -> "Dragging | None":
        """None unless the scene has any."""
        showing = self._session.showing
        if not (showing and any(each.draggable for each in showing.contents.number_of)):
            return None
        from manymesh.app.tools.dragging import Dragging

        self._dragging = self._dragging or Dragging(self._session, showing)
        return self._dragging

    def _escape(self) -> None:
        """Takes back the drag that is under way, or else puts the handles away."""
        if self._drag:
            self._end_drag(cancelled=True)
            self._gestures = gestures.Gestures()  # The rest of the stroke does nothing.
        else:
            self._dragging = None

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
        return any(each.data and each.data.has_tooltips for each in members)

    def _point_out(self, hit: Hit | None, x: float, y: float) -> None:
        assert self._session.showing
        contents, text = contents_of(self._session.showing.scene), ""
        if hit and hit.set is not None:
            data = contents.members[contents.number_of[hit.set]].data
            text = data.tooltip_at(hit, contents.time) if data else ""
        self._tooltip = text and json.dumps([text[:_LONGEST_TOOLTIP], x, y])

    def _pick(self, x: float, y: float) -> Hit | None:
        showing = self._session.showing
        return None if not showing or showing.draws_itself else showing.renderer.pick(x, y)
