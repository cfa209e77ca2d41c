"""Runs a shown scene for its watchers, whatever carries their messages.

One thread does it all, in rounds. A round holds the editing lock, so neither a page nor a callback
sees half an edit.
"""

import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from manymesh.live.events import Event, find_hit
from manymesh.live.lingering import Lingering
from manymesh.live.sight import Sight
from manymesh.live.watcher import Watcher
from manymesh.scene import statements
from manymesh.scene.cells import Cell, current_cell
from manymesh.scene.editing import one_edit
from manymesh.scene.scene import Scene, contents_of
from manymesh.scene.sets import dragged
from manymesh.scene.sets.selection import set_selected
from manymesh.scene.sets.store import FIRST_ID
from manymesh.site.cache import printable
from manymesh.wire.selection import IDS_PER_PIECE, flags_from
from manymesh.wire.sender import left_behind

# The camera, the light, uniforms and panels do not announce their changes, so they are looked at.
_POLL_S, _IDLE_POLL_S, _IDLE_AFTER_S = 1 / 120, 0.05, 2.0
_LONGEST_SLEEP_S = 0.25
_LINE_POLL_S = 0.001
_LONGEST_STEP_S = 0.25  # As in the page: after a stall, time carries on without a jump.
_RETRY_S = _CHECK_S = 1.0
_PACKAGE = str(Path(__file__).parents[1])

_hosts: dict[int, "Host"] = {}  # By the id of the scene, which each keeps alive.


class Host:
    def __init__(self, scene: Scene) -> None:
        self.scene, self._contents = scene, contents_of(scene)
        self._lingering = self._contents.keeper = Lingering(self._contents)
        self._watchers: list[Watcher] = []
        self._users = 0
        self._cell = current_cell()  # The last that showed the scene. Callbacks print under it.
        self._thread: threading.Thread | None = None
        self._woken = threading.Event()
        self._stepped_s: float | None = None
        self._told_s = self._checked_s = time.monotonic()
        self._reported: set[object] = set()

    @staticmethod
    @one_edit
    def open(scene: Scene, cell: Cell) -> "Host":
        """A scene has one host, which runs until all who opened it have closed it."""
        host = _hosts[id(scene)] = _hosts.get(id(scene)) or Host(scene)
        statements.callers.add(host)
        if host._thread is None or cell.run.number > host._cell.run.number:  # noqa: SLF001
            host.move_to(cell)
        return host.share()

    def move_to(self, cell: Cell) -> None:
        self._cell, self._thread = cell, cell.thread(self._run)
        self._thread.start()

    def share(self) -> "Host":
        self._users += 1
        return self

    @one_edit
    def close(self) -> None:
        self._users -= 1
        if self._users == 0:
            for watcher in [*self._watchers]:
                self.finish(watcher)
            self._lingering.end()
            self._contents.keeper = None
            _hosts.pop(id(self.scene), None)
            statements.callers.discard(self)
            self._wake()

    def watch(self, send: Callable[[bytes], object], sight: Sight) -> Watcher:
        """`send` must not block. It gets the whole scene first, and then a packet whenever there
        is news and the page has asked for more."""
        watcher = Watcher(self._contents, send, sight, self._wake)
        self._watchers.append(watcher)
        self._wake()
        return watcher

    @one_edit
    def finish(self, watcher: Watcher) -> None:
        """Sends the last state now, with word that no more will come."""
        if not watcher.closed:
            self._lingering.settle()
            self._step_once()
            watcher.news["ended"] = True
            self._tell(watcher)
            watcher.close()
        watcher.forget()

    @one_edit
    def unsaid_warnings(self) -> list[str]:
        """About what the scene has that cannot cross. Each is given once."""
        self._checked_s = time.monotonic()
        lost = left_behind(self._contents)
        lost += ["mm.page.on_draw"] * bool(self.scene.page.requests.draw)
        new = [what for what in lost if what not in self._reported]
        self._reported.update(new)
        return [
            f"show() sends only data, so the page lacks {what}. "
            "To run that in the page, use: manymesh serve SCRIPT"
            for what in new
        ]

    def _run(self) -> None:
        while (wait_s := self._round()) is not None:
            self._woken.wait(wait_s)
            if self._thread is not threading.current_thread():
                return
            self._woken.clear()

    def _wake(self) -> None:
        if not self._woken.is_set():  # Setting it again would cost every edit a microsecond.
            self._woken.set()

    @one_edit
    def _round(self) -> float | None:
        """Returns how long to sleep, or None at the end."""
        may_call = statements.all_lines_ended()
        calls_wait = not may_call and any(each.events or each.played_s for each in self._watchers)
        statements.hold_next_lines(calls_wait)
        for watcher in [*self._watchers]:
            for event in watcher.take_events() if may_call else ():
                if self._users:  # A callback may close the view.
                    with self._guarded(repeats=event.name in ("hover", "drag", "step")):
                        self._handle(watcher, event)
            if watcher.closed and not watcher.events:
                watcher.forget()
                self._watchers.remove(watcher)
                self._join_keys()
        if not self._users:
            return None
        wait_s = self._lingering.settle_if_quiet()
        wait_s = _LINE_POLL_S if calls_wait else wait_s
        ready = [each for each in self._watchers if not (each.closed or each.wait_s)]
        if ready and may_call:
            self._step_once()
            self._play(ready)
        for watcher in ready:
            if not watcher.closed:
                self._tell(watcher)
        if time.monotonic() - self._checked_s > _CHECK_S:
            with self._guarded(repeats=True):  # A filter may turn warnings into errors.
                for message in self.unsaid_warnings():
                    warnings.warn_explicit(message, UserWarning, "scene.show()", 0)
        # Each round interrupts the user's loop, so there are few while no page can be told more.
        is_idle = time.monotonic() - self._told_s > _IDLE_AFTER_S
        poll_s = _IDLE_POLL_S if is_idle else _POLL_S
        return min([wait_s, _LONGEST_SLEEP_S, *(each.wait_s or poll_s for each in self._watchers)])

    def _handle(self, watcher: Watcher, event: Event) -> None:
        match event:
            case Event("frame", [seconds]):
                watcher.played_s += seconds
            case Event("step", [seconds]):
                self._step(seconds)
            case Event("seek", [seconds]) if length := self._contents.length:
                watcher.played_s, watcher.news["played"] = 0.0, True
                self.scene.seek(min(max(seconds, length.start_s), length.end_s))
                self._step(0.0)
            case Event("click" | "hover", [told]):
                self._call(self.scene.emit, event.name, told and find_hit(self._contents, told))
            case Event("drag", [told, position, rotation]):
                hit = find_hit(self._contents, told)
                if hit and hit.set is not None and hit.set.draggable:
                    pose = {"position": position} | ({"rotation": rotation} if rotation else {})
                    dragged.put(self._contents.members[told["set"]].store, told["id"], pose)
                    self._call(self.scene.emit, "drag", hit)
            case Event("drop", [told, drag]):
                watcher.drops[drag] = told["set"], told["id"]
            case Event("selected", [number, piece, text]) if member := self._contents.members.get(
                number
            ):
                if piece * IDS_PER_PIECE < member.store.next_id - FIRST_ID:
                    watcher.selection.setdefault(number, {})[piece] = text
            case Event("select", []):
                pieces, watcher.selection = watcher.selection, {}
                for number, (_, store, _) in self._contents.members.items():
                    set_selected(store, flags_from(store, pieces.get(number, {})))
                self._call(self._contents.callbacks.emit, "select")
            case Event("key", [key]):
                self._call(self.scene.emit, "key", key)
            case Event("keys_down", [keys]):
                watcher.keys_down = frozenset(keys)
                self._join_keys()
            case Event("press", [label]) if label in self.scene.page.buttons:
                self._call(self._contents.callbacks.call, [self.scene.page.buttons[label]])
            case Event("control", [name, text]):
                self._call(watcher.panels.heard, name, text)
            case Event("camera", [eye, target, *rest]) if eye != target:
                watcher.sight.hear(self.scene.camera, eye, target, *rest)
            case Event("failed", [message]):
                lines = "\n".join(map(printable, message.splitlines()))
                self._cell.say(f"manymesh: the page cannot draw the scene: {lines}")

    def _call(self, callback: Callable[..., Any], *arguments: Any) -> None:
        drew_before = self._contents.count_new_calls()
        callback(*arguments)
        if self._users and self._contents.count_new_calls() != drew_before:
            self._lingering.settle()

    def _join_keys(self) -> None:
        """A new set each time, since the user's loop may be going through the old one."""
        self.scene.keys_down = {key for each in self._watchers for key in each.keys_down}

    def _step_once(self) -> None:
        """A paused page still needs a first frame."""
        if self._stepped_s is None and self._contents.callbacks.follow_time:
            self._step(0.0)

    def _play(self, ready: list[Watcher]) -> None:
        """Time passes while a page plays, and no faster for there being several."""
        played_s = max(each.played_s for each in ready)
        if played_s and self._stepped_s is not None and not self._lingering.user_is_stepping:
            self._step(min(played_s, time.monotonic() - self._stepped_s, _LONGEST_STEP_S))
            for watcher in ready:
                if watcher.played_s:
                    watcher.played_s, watcher.news["played"] = 0.0, True

    def _step(self, dt: float) -> None:
        self._stepped_s, self._lingering.host_is_stepping = time.monotonic(), True
        with self._guarded(repeats=True):
            self.scene.step(dt)
        self._lingering.host_is_stepping = False

    def _tell(self, watcher: Watcher) -> None:
        try:
            if not watcher.tell():
                return
        except Exception as error:
            self._report(error, "The scene cannot be sent", repeats=True)
            watcher.tell_only_news(_RETRY_S)
        self._told_s = time.monotonic()

    @contextmanager
    def _guarded(self, repeats: bool) -> Iterator[None]:
        try:
            yield
        except BaseException as error:  # Not even sys.exit() may end this thread.
            self._report(error, "A callback raised an error", repeats)

    def _report(self, error: BaseException, title: str, repeats: bool) -> None:
        """An error that `repeats`, as in every frame, is printed once and shown once a page."""
        report = traceback.TracebackException.from_exception(error)
        own = [each for each in report.stack if not each.filename.startswith(_PACKAGE)]
        if own:
            del report.stack[: report.stack.index(own[0])]
        others = len(getattr(error, "__notes__", ()))
        fault = type(error), others, *((each.filename, each.lineno) for each in own)
        details = "".join(report.format()).rstrip()
        if not (repeats and fault in self._reported):
            self._reported.add(fault)
            self._cell.say(f"manymesh: {title.lower()}, and the view goes on.\n{details}")
        message = "".join([*report.format_exception_only(), *traceback.format_list(own[-1:])])
        for watcher in self._watchers:
            if not (repeats and fault in watcher.faults):
                watcher.faults.add(fault)
                watcher.news["failure"] = [title, message.rstrip(), details]
