"""The page's copy of a scene that lives in another process. live/host.py is the other end."""

import json
import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from manymesh.app.errors import Failure, describe
from manymesh.app.view import View
from manymesh.scene.camera import Camera
from manymesh.scene.panels.page import Page
from manymesh.scene.panels.params import Parameter, ParameterError, Parameters
from manymesh.scene.scene import Hit, Scene, contents_of
from manymesh.scene.sets.store import Store
from manymesh.wire import pieces
from manymesh.wire.format import DEFAULTS
from manymesh.wire.packet import unpack
from manymesh.wire.receiver import Receiver
from manymesh.wire.values import Buffer, Decoder

if TYPE_CHECKING:
    from manymesh.app.session import Session
    from manymesh.app.tools.remote_drags import RemoteDrags

# Bits of what `receive` returns to the shell. After BUSY, call `go_on`. CROSSING awaits pieces.
APPLIED, NEEDS_LOAD, ENDED, BUSY, CROSSING = 0, 1, 2, 4, 8

_CLOCK_HELD_S = 1.0  # After the process has set the time, as it may be about to again.
_MOST_TEXT = 4000
_SLICE_S = 0.1


class _KeysDown(set[str]):
    def __init__(self, tell: Callable[[list[str]], None]) -> None:
        self._tell = tell

    def add(self, key: str) -> None:
        self._become(self | {key})

    def discard(self, key: object) -> None:
        self._become(self - {key})

    def clear(self) -> None:
        self._become(set())

    def _become(self, keys: set[str]) -> None:
        if keys != self:
            self.symmetric_difference_update(self ^ keys)
            self._tell(sorted(self))


class Mirror:
    """It outlives the session's loads: each runs watching/script.py, which borrows the scene."""

    def __init__(self, session: "Session", send: Callable[[str], object]) -> None:
        self.scene = Scene()
        self.scene.keys_down = _KeysDown(partial(self._tell, "keys_down"))
        self._session, self._send, self._contents = session, send, contents_of(self.scene)
        self._contents.callbacks.handlers["select"] = [self._tell_selection]
        self._receiver = Receiver(self.scene, Decoder())
        self._camera: Camera | None = None  # As the process last had it.
        self._effects = self._contents.effects  # Likewise.
        self._page, self._params = Page(), Parameters({})  # The latest load's.
        self._handles: list[str] = []
        self._time: float | None = None
        self._clock_held_until_s = self._played_s = 0.0
        self._awaits_step = False
        self._receiving: Iterator[int] = iter(())
        self._crossing: list[Store] = []  # Those that await pieces.
        self._refused: set[int] = set()  # The numbers of sets that did not fit.
        self._told_view: View | None = None
        self._told_failure: Failure | None = None
        self._unshown_failure: Failure | None = None

    @cached_property
    def drags(self) -> "RemoteDrags":
        from manymesh.app.tools.remote_drags import RemoteDrags

        return RemoteDrags(self._tell, self._as_told)

    def lend(self, page: Page, params: Parameters) -> Scene:
        """To a new load, whose page and parameters take over from the last one's."""
        page.sections, page.buttons = self._page.sections, self._page.buttons
        page.requests, page.requests.title = self._page.requests, self._session.site.watches or ""
        page.requests.on_seek = self._on_seek
        self._contents.effects = self._effects
        params.declared, params.values = self._params.declared, self._params.values
        params.live, params.on_change = set(params.declared), self._set_by_hand
        self._page, self._params = page, params
        params.assigned.update(params.declared)  # The address follows the process, and never leads.
        return self.scene

    def receive(self, packet: Buffer) -> int:
        self._receiving = self._steps(packet)
        return self.go_on()

    def go_on(self) -> int:
        until_s = time.monotonic() + _SLICE_S
        while (outcome := next(self._receiving)) == BUSY and time.monotonic() < until_s:
            pass
        if outcome != BUSY:
            self._receiving = iter(())
        return outcome

    def _steps(self, packet: Buffer) -> Iterator[int]:
        session = self._session
        try:
            decoder = self._receiver.decoder
            message = decoder.decode(unpack(packet))
            scene, news = message["scene"], message["page"]
            is_first = self._camera is None
            if "whole" in news:
                self._receiver.remove_sets()
                self._refused.clear()
            yield from self._make_room(scene)
            self._apply_scene(scene, news.get("whole", False))
            self._apply_news(news)
            if "drags" in vars(self):
                self.drags.after_packet(news)
        except Exception as error:
            session.report(describe(error)._replace(title="The scene cannot be shown"))
            yield APPLIED
            return
        self._follow_clock()
        session.host.redraw()
        # What could not be drawn may just have been mended.
        is_stuck = session.showing is None or (session.stopped and self._is_shown)
        may_mend = not scene.keys().isdisjoint(("removed_sets", "camera", "calls", "uniforms"))
        may_mend |= any("new" in each or "settings" in each for each in scene.get("sets", ()))
        is_outdated = (
            "whole" in news and session.failure is not None
        )  # It may be another process's.
        needs_load = is_first or is_outdated or (is_stuck and may_mend)
        self._crossing = [each for each in self._crossing if each.arrival]
        yield NEEDS_LOAD * needs_load | ENDED * ("ended" in news) | CROSSING * bool(self._crossing)

    def _make_room(self, message: dict[str, Any]) -> Iterator[int]:
        """Sets that cannot fit are left out, from now on, and the rest of the scene is shown."""
        sets, refused = message.get("sets", []), self._refused
        try:
            yield from (BUSY for _ in pieces.room_steps(message))
        except MemoryError as error:
            self._unshown_failure = describe(error)
            self._tell("failed", self._unshown_failure.message)
            refused.update(each["number"] for each in sets if "sample" in each)
        if refused:
            sets[:] = [each for each in sets if each["number"] not in refused]
            known, removed = self._receiver.members, message.get("removed_sets", [])
            removed[:] = [number for number in removed if number in known]

    def ask_for_more(self) -> None:
        session = self._session
        if self._unshown_failure:  # A load would have taken it away.
            session.report(self._unshown_failure)
            self._unshown_failure = None
        failure = session.failure
        is_stuck = session.showing is None or (session.stopped and self._is_shown)
        if is_stuck and failure and failure[:2] != (self._told_failure or ())[:2]:
            self._told_failure = failure
            self._tell("failed", failure.message[:_MOST_TEXT])
        self._tell("ready")

    def report_camera(self) -> None:
        camera = self.scene.camera
        if self._is_shown and camera.placed and (view := View.of(camera)) != self._told_view:
            self._told_view, is_chosen = view, self._session.link.view_is_chosen
            self._tell("camera", *view, view.fragment if is_chosen else "")

    def lose(self) -> None:
        """The process is out of reach. The picture stays, and needs no frames for its sake."""
        self._handle([])
        while self._crossing:
            pieces.give_up(self._crossing.pop())
            self._session.host.redraw()

    @property
    def _is_shown(self) -> bool:
        return bool(self._session.showing and self._session.showing.scene is self.scene)

    def _apply_scene(self, message: dict[str, Any], is_whole: bool) -> None:
        if is_whole:
            self._played_s, self._awaits_step, self._told_view = 0.0, False, None
            self._crossing = []
        if "camera" in message:
            self._take_camera(message.pop("camera"))
        if (seconds := message.pop("time", self._time)) != self._time:
            if self._time is not None:
                self._clock_held_until_s = time.monotonic() + _CLOCK_HELD_S
            self.scene.time = self._time = seconds
        self._receiver.clock_offset_s = self.scene.time - (self._time or 0.0)
        self._receiver.apply(message)
        members, sets = self._receiver.members, message.get("sets", ())
        self._crossing += [members[each["number"]].store for each in sets if "sample" in each]
        if "effects" in message:
            self._effects = self._contents.effects
            self._follow_defaults()

    def _follow_defaults(self) -> None:
        self._contents.effects = self._effects
        if self._is_shown:
            self._session.follow_defaults()

    def _take_camera(self, new: Camera) -> None:
        """Only what the process has changed, since each page has a camera of its own."""
        old, own, self._camera = self._camera, self.scene.camera, new
        if old is None or old.up != new.up:
            old, own = Camera(new.up), Camera(new.up)
            self.scene.camera = own
        if (old.state()[:2], old.placed) != (new.state()[:2], new.placed):
            turned = math.dist(old.eye - old.target, new.eye - new.target) / new.distance
            if old.placed and new.placed and turned < 1e-6:
                own.follow(new.target)
            else:
                own.look_at(new.target, new.eye)
                own.placed = new.placed
        for name in DEFAULTS["Camera"]:
            if name not in ("eye", "target") and getattr(new, name) != getattr(old, name):
                setattr(own, name, getattr(new, name))
        if self._session.showing and self._is_shown:
            self._session.showing.set_home(new)

    def _apply_news(self, news: dict[str, Any]) -> None:
        page, params = self._page, self._params
        if "handles" in news:
            self._handle(news["handles"])
        if "sections" in news:
            page.sections = {
                title: each or page.sections[title] for title, each in news["sections"]
            }
        if "buttons" in news:
            page.buttons = {each: partial(self._tell, "press", each) for each in news["buttons"]}
        if "defaults" in news:
            budget, view_mode = news["defaults"]
            page.defaults(budget=budget, view_mode=view_mode)
            self._follow_defaults()
        if "controls" in news:
            params.declared = {each["name"]: Parameter(**each) for each in news["controls"]}
            params.live = set(params.declared)
            params.values = {name: each.default for name, each in params.declared.items()} | {
                name: value for name, value in params.values.items() if name in params.live
            }
            params.assigned = set(params.declared)
        for name, text in news.get("values", {}).items():
            params.values[name] = text
            with suppress(ParameterError):  # The process may assign what no control could give.
                params.values[name] = params.declared[name].read(text)
            params.assigned.add(name)
        if "failure" in news:
            self._unshown_failure = Failure(*news["failure"])
        self._awaits_step &= "played" not in news

    def _handle(self, events: list[str]) -> None:
        self._handles = events
        handlers = self._contents.callbacks.handlers
        for event in ("click", "hover"):
            handlers[event] = [partial(self._tell_hit, event)] * (event in events)
        handlers["key"] = [partial(self._tell, "key")] * ("key" in events)
        self._follow_clock()

    def _follow_clock(self) -> None:
        """The time is the process's while that runs callbacks or sets it, and else the page's."""
        follows = "frame" in self._handles or time.monotonic() < self._clock_held_until_s
        self._contents.callbacks.handlers["frame"] = [self._on_frame] * follows

    def _on_seek(self, t: float) -> None:
        if "frame" in self._handles:
            self._time, self._played_s = t, 0.0
            self._tell("seek", t)

    def _on_frame(self, t: float, dt: float) -> None:
        self.scene.time = self._time or 0.0
        if "frame" not in self._handles:
            self._follow_clock()
        elif dt and self._session.paused:
            self._tell("step", dt)
        elif dt:
            self._played_s = min(self._played_s + dt, 1.0)
            if not self._awaits_step:
                self._tell("frame", self._played_s)
                self._played_s, self._awaits_step = 0.0, True

    def _tell_hit(self, event: str, hit: Hit | None) -> None:
        self._tell(event, hit and self._as_told(hit))

    def _as_told(self, hit: Hit) -> dict[str, Any]:
        numbers = (n for n, member in self._receiver.members.items() if member.instances is hit.set)
        told = {"set": next(numbers, None), "id": hit.id, "index": hit.index}
        spot = {} if hit.face is None else {"spot": [hit.face, hit.weights, self.scene.time]}
        texts = {name: str(getattr(hit, name))[:_MOST_TEXT] for name in ("key", "name", "group")}
        return told | texts | {"point": hit.point, "distance": hit.distance} | spot

    def _tell_selection(self) -> None:
        from manymesh.wire.selection import pieces_of

        for number, member in self._receiver.members.items():
            for piece in pieces_of(member.store):
                self._tell("selected", number, *piece)
        self._tell("select")

    def _set_by_hand(self, name: str, value: Any) -> None:
        self._tell("control", name, self._params.declared[name].text(value)[:_MOST_TEXT])

    def _tell(self, *event: Any) -> None:
        self._send(json.dumps(event, ensure_ascii=False, default=np.generic.item))
