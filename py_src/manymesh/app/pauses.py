"""Lets the browser paint and answer in the middle of a load, where it can suspend WebAssembly."""

import math
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any

from manymesh.formats import steps

_monitoring: Any = getattr(sys, "monitoring", None)  # The page's Python has it.
_INTERVAL_S = 0.1
_PACKAGE = __file__.removesuffix("app/pauses.py")
_TOOL = 4  # One of those that sys.monitoring keeps for no debugger or profiler.
# Watching would slow a tight loop, so a line that comes this soon so often waits for a pause.
_SOON_S, _OFTEN = 5e-5, 8


class Pauses:
    """It pauses at a read's steps; and once there is heavy work, between any lines of ours."""

    def __init__(self, show: Callable[[str, float], Any]) -> None:
        """`show` takes the progress, and gives a promise of the browser's next task."""
        self._show, self._progress = show, steps.Progress("", 0)
        self._paused_s = self._line_s = 0.0
        self._quick = Counter[object]()
        self._is_watching = False

    @contextmanager
    def allowed(self) -> Iterator[None]:
        self._progress = steps.Progress("Loading the scene", math.nan)
        steps.watcher, steps.on_heavy_work = self._on_step, self._watch_lines
        self._paused_s = time.monotonic()
        try:
            yield
        finally:
            steps.watcher = steps.on_heavy_work = None
            if self._is_watching:
                self._is_watching = False
                _monitoring.free_tool_id(_TOOL)

    def _on_step(self, progress: steps.Progress) -> None:
        self._progress = progress
        if time.monotonic() > self._paused_s + _INTERVAL_S:
            self._pause()

    def _watch_lines(self) -> None:
        from pyodide.ffi import can_run_sync

        if not self._is_watching and can_run_sync():
            self._is_watching = True
            _monitoring.use_tool_id(_TOOL, "manymesh")
            _monitoring.register_callback(_TOOL, _monitoring.events.LINE, self._on_line)
            _monitoring.set_events(_TOOL, _monitoring.events.LINE)

    def _on_line(self, code: CodeType, line: int) -> object:
        if not code.co_filename.startswith(_PACKAGE) or code.co_filename == __file__:
            return _monitoring.DISABLE
        if (now_s := time.monotonic()) > self._paused_s + _INTERVAL_S:
            self._pause()
        elif now_s < self._line_s + _SOON_S:
            self._quick[place := (id(code), line)] += 1
            if self._quick[place] > _OFTEN:
                return _monitoring.DISABLE
        self._line_s = time.monotonic()
        return None

    def _pause(self) -> None:
        from pyodide.ffi import can_run_sync, run_sync

        next_task = self._show(self._progress.label, float(self._progress.fraction))
        if can_run_sync():
            run_sync(next_task)
        if self._is_watching:
            self._quick.clear()
            _monitoring.restart_events()
        self._paused_s = time.monotonic()
