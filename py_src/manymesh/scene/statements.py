"""Keeps callbacks out of the middle of a line such as `dots.position[:, 1] += 1`.

That reads a field, and then writes it. Python has no hook at the end of a line, so a line counts as
open from its first read until its thread is seen somewhere else, or starts the line again.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from functools import wraps
from types import FrameType
from typing import NamedTuple

from manymesh.scene.editing import IN_PAGE, Arguments, Result, has_turn, one_edit, turn

_LONGEST_LINE_S = 2.0  # A longer one is a call, such as `train(dots.position)`, and no edit.
_LONGEST_PAUSE_S = 0.25
_SCENE_PACKAGE = os.path.dirname(__file__)


class _Line(NamedTuple):
    place: tuple[int, int, int]
    instruction: int
    until_s: float

    def frame_in(self, innermost: FrameType | None) -> FrameType | None:
        """None if that stack has left the line."""
        if time.monotonic() < self.until_s:
            return next((each for each in _stack(innermost) if _place(each) == self.place), None)
        return None


callers: set[object] = set()  # Those that run callbacks on a thread of their own.
_lines: dict[int, _Line] = {}  # By thread.
_nobody_waits = threading.Event()
_nobody_waits.set()


def opens_line(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """`one_edit`, for a read that the caller may be about to write back."""
    locked = one_edit(method)
    if IN_PAGE:
        return locked

    @wraps(method)
    def read(*args: Arguments.args, **named: Arguments.kwargs) -> Result:
        if not callers or has_turn():
            return locked(*args, **named)
        thread, stack = threading.get_ident(), _stack(sys._getframe())  # noqa: SLF001
        frame = next(
            each for each in stack if not each.f_code.co_filename.startswith(_SCENE_PACKAGE)
        )
        line = _lines.get(thread)
        begun_in = line and line.frame_in(frame)
        if line and begun_in and begun_in.f_lasti > line.instruction:
            return locked(*args, **named)
        _lines.pop(thread, None)
        if not _nobody_waits.wait(_LONGEST_PAUSE_S):
            _nobody_waits.set()
        with turn():
            until_s = time.monotonic() + _LONGEST_LINE_S
            _lines[thread] = _Line(_place(frame), frame.f_lasti, until_s)
            return method(*args, **named)

    return read


def all_lines_ended() -> bool:
    """Ask within a turn: it then holds until the end of that."""
    frames = sys._current_frames() if _lines else {}  # noqa: SLF001
    for thread, line in [*_lines.items()]:
        if line.frame_in(frames.get(thread)):
            return False
        _lines.pop(thread, None)
    return True


def hold_next_lines(holds: bool) -> None:
    """A tight loop is nearly always within a line, so it has to pause before its next one."""
    if holds:
        _nobody_waits.clear()
    elif not _nobody_waits.is_set():
        _nobody_waits.set()


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _place(frame: FrameType) -> tuple[int, int, int]:
    """By ids, since a frame would keep its variables alive."""
    return id(frame), id(frame.f_code), frame.f_lineno
