"""What a scene calls as time passes, and when the user acts."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from types import FunctionType
from typing import Any, NamedTuple

from manymesh.scene.cells import Run, current_cell
from manymesh.scene.editing import one_edit
from manymesh.scene.panels.current import callback_page
from manymesh.scene.panels.page import Page

# With the names of the arguments that each gives its callbacks.
EVENTS = {
    "frame": ("t", "dt"),
    "click": ("hit",),
    "hover": ("hit",),
    "drag": ("hit",),
    "key": ("key",),
    "select": (),
    "change": ("name", "value"),
}
_FIXED = "fixed step"
_MAX_FIXED_STEPS_PER_FRAME = 240

Callback = Callable[..., Any]


@dataclass
class FixedStep:
    callback: Callable[[float, float], Any]
    hz: float
    steps_done: int

    def step(self, t: float, dt: float) -> None:
        due = _steps_by(t, self.hz)
        # A callback slower than real time would otherwise fall ever further behind.
        limit = max(_MAX_FIXED_STEPS_PER_FRAME, math.ceil(self.hz))
        self._catch_up(max(self.steps_done, due - limit), due)

    def seek(self, t: float) -> None:
        due = _steps_by(t, self.hz)
        self._catch_up(min(self.steps_done, due), due)

    def _catch_up(self, done: int, due: int) -> None:
        self.steps_done = done
        while self.steps_done < due:
            self.steps_done += 1
            self.callback(self.steps_done / self.hz, 1 / self.hz)


class _FromCell(NamedTuple):
    event: str
    callback: Callback
    run: Run


class Callbacks:
    """The lists are replaced and never edited, so a callback may add or remove one."""

    def __init__(self, page: Page) -> None:
        self.fixed_steps: list[FixedStep] = []
        self.handlers: dict[str, list[Callback]] = {event: [] for event in EVENTS}
        self._from_cells: list[_FromCell] = []
        self.serve(page)

    def serve(self, page: Page) -> None:
        """That is where `mm.page` leads while a callback runs."""
        self.page = page
        page.tell(partial(self.emit, "change"))

    @property
    def follow_time(self) -> bool:
        return bool(self.fixed_steps or self.handlers["frame"])

    @one_edit
    def add(self, event: str, callback: Callback) -> None:
        self._replace_earlier(event, callback)
        self.handlers[event] = [*self.handlers[event], callback]

    @one_edit
    def add_fixed_step(self, callback: Callback, hz: float, t: float) -> None:
        self._replace_earlier(_FIXED, callback)
        self.fixed_steps = [*self.fixed_steps, FixedStep(callback, hz, _steps_by(t, hz))]

    def remove(self, callback: Callback) -> bool:
        """From every event. Returns whether it was there."""
        return sum(self._drop(event, callback) for event in (*EVENTS, _FIXED)) > 0

    def step(self, t: float, dt: float) -> None:
        handlers = self.handlers["frame"]
        if self.fixed_steps:
            handlers = [*(each.step for each in self.fixed_steps), *handlers]
        self.call(handlers, t, dt)

    def seek(self, t: float) -> None:
        self.call([each.seek for each in self.fixed_steps], t)

    def start_at(self, t: float) -> None:
        """The fixed steps before `t` are never taken."""
        for each in self.fixed_steps:
            each.steps_done = _steps_by(t, each.hz)

    def emit(self, event: str, *arguments: Any) -> list[Any]:
        return self.call(self.handlers[event], *arguments)

    def call(self, callbacks: Iterable[Callback], *arguments: Any) -> list[Any]:
        """Returns what each did. All run, and then the first error is raised, naming any others."""
        results, errors, token = [], [], callback_page.set(self.page)
        try:
            for callback in callbacks:
                try:
                    results.append(callback(*arguments))
                except Exception as error:
                    errors.append(error)
        finally:
            callback_page.reset(token)
        if errors:
            raise _with_the_others(*errors)
        return results

    def _replace_earlier(self, event: str, callback: Callback) -> None:
        """Drops what an earlier run of the cell added, or an earlier definition of the function."""
        cell = current_cell()
        if cell.kind != "cell" or callback_page.get():
            return
        for old in self._from_cells:
            is_earlier = old.event == event and old.run != cell.run
            if is_earlier and (cell.run.repeats(old.run) or _redefines(callback, old.callback)):
                self._drop(event, old.callback)
        self._from_cells = [*self._from_cells, _FromCell(event, callback, cell.run)]

    def _drop(self, event: str, callback: Callback) -> int:
        self._from_cells = [each for each in self._from_cells if each[:2] != (event, callback)]
        if event == _FIXED:
            count = len(self.fixed_steps)
            self.fixed_steps = [each for each in self.fixed_steps if each.callback != callback]
            return count - len(self.fixed_steps)
        count = len(self.handlers[event])
        self.handlers[event] = [each for each in self.handlers[event] if each != callback]
        return count - len(self.handlers[event])


def _redefines(new: Callback, old: Callback) -> bool:
    """A lambda has no name to go by, and a nested function may be one of many."""
    if not (isinstance(new, FunctionType) and isinstance(old, FunctionType)):
        return new == old
    is_namesake = (new.__module__, new.__qualname__) == (old.__module__, old.__qualname__)
    return new is old or (is_namesake and "<" not in new.__qualname__)


def _with_the_others(first: Exception, *others: Exception) -> Exception:
    import traceback

    for other in others:
        below_ours = other.__traceback__ and other.__traceback__.tb_next
        lines = traceback.format_exception(type(other), other, below_ours)
        first.add_note("Another callback raised an error too:\n" + "".join(lines).rstrip())
    return first


def _steps_by(t: float, hz: float) -> int:
    return math.floor(t * hz + 1e-6)  # Sixty steps of 1/60 s add up to just under 1 s.
