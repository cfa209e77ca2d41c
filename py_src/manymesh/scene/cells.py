"""Which run of which notebook cell is calling. A script counts as one cell that never ends."""

import contextvars
import itertools
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

_numbers = itertools.count()
_local = threading.local()
_process_session: dict[str, Any] = {}
_marimo_session_count = 0
_last_marimo_session: dict[str, Any] = {}


class Run(NamedTuple):
    """Tells one run of a cell from the next."""

    number: int
    cell: str | None  # The same for every run of the cell, where its notebook can tell.

    def repeats(self, earlier: "Run") -> bool:
        return self.cell is not None and self.cell == earlier.cell and self != earlier


class Cell:
    """One run. A "thread" is one that a notebook's code started, and belongs to no cell."""

    def __init__(
        self,
        kind: Literal["script", "cell", "thread"],
        session: dict[Any, Any],
        name: str | None = None,
    ) -> None:
        self.kind, self.run = kind, Run(next(_numbers), name)
        self.session = session  # For whatever is kept for each user: `marimo run` has many.
        self.at_end: list[Callable[[], object]] = []
        # ipykernel keeps the cell that output belongs to in a context variable.
        self._context = contextvars.copy_context()
        self.is_outdated = False  # The notebook has deleted the variables that it made.

    def thread(self, target: Callable[[], object]) -> threading.Thread:
        """One that prints under this cell, even once that has ended."""
        within = partial(self._context.copy().run, target)
        return threading.Thread(target=within, name="manymesh", daemon=True)

    def say(self, text: str) -> None:
        """From the cell, or from one of its threads."""
        print(text, file=sys.stderr, flush=True)

    def say_at_end(self, text: str, is_needed: Callable[[], bool]) -> None:
        self.at_end.append(lambda: self.say(text) if is_needed() else None)

    def end(self) -> None:
        while self.at_end:
            self.at_end.pop()()


class _MarimoCell(Cell):
    def __init__(self, context: Any, session: dict[str, Any]) -> None:
        execution = context.execution_context
        super().__init__(
            "cell", session, None if execution.setting_element_value else execution.cell_id
        )
        self._kernel, self._execution = context, execution
        context.cell_lifecycle_registry.inject(execution.cell_id, self)

    @property
    def is_running(self) -> bool:
        return self._execution is not None and self._kernel.execution_context is self._execution

    def end(self) -> None:
        """marimo tells nobody of the end, so this is called once another cell is seen."""
        self._execution = None
        super().end()

    def dispose(self, context: object, deletion: bool) -> bool:
        """marimo calls this before it runs the cell again."""
        self.is_outdated = True
        return True

    def thread(self, target: Callable[[], object]) -> threading.Thread:
        if not self.is_running:  # marimo makes its threads only in a cell.
            return super().thread(target)
        thread: threading.Thread = sys.modules["marimo"].Thread(target=target, name="manymesh")
        thread.daemon = True
        return thread

    def say(self, text: str) -> None:
        # For its threads' sake, marimo gives the notebook a `print` of its own.
        self._kernel.globals.get("print", print)(text, file=sys.stderr)

    def say_at_end(self, text: str, is_needed: Callable[[], bool]) -> None:
        def say() -> None:
            while self.is_running:
                time.sleep(0.05)
            if is_needed():
                self.say(text)

        self.thread(say).start()


_SCRIPT = Cell("script", _process_session)


def current_cell() -> Cell:
    marimo, ipython = sys.modules.get("marimo"), sys.modules.get("IPython")
    if marimo and marimo.running_in_notebook():
        return _marimo_cell(sys.modules["marimo._runtime.context"].get_context())
    if _marimo_session_count:
        # A plain thread does not know its visitor, unless there has been only one.
        return _thread_cell(_last_marimo_session if _marimo_session_count == 1 else {})
    if shell := ipython and ipython.get_ipython():
        return _ipython_cell(shell)
    return _SCRIPT


def _thread_cell(session: dict[str, Any]) -> Cell:
    if not hasattr(_local, "thread_cell"):
        _local.thread_cell = Cell("thread", session)
    cell: Cell = _local.thread_cell
    return cell


def _marimo_cell(context: Any) -> Cell:
    global _marimo_session_count, _last_marimo_session
    if "__manymesh__" not in context.globals:
        _marimo_session_count += 1
        _last_marimo_session = context.globals["__manymesh__"] = {}
    session = context.globals["__manymesh__"]
    if context.execution_context is None or isinstance(
        threading.current_thread(), sys.modules["marimo"].Thread
    ):
        return _thread_cell(session)
    cell: _MarimoCell | None = session.get("cell")
    if cell is None or not cell.is_running:
        if cell:
            cell.end()
        cell = session["cell"] = _MarimoCell(context, session)
    return cell


def _ipython_cell(shell: Any) -> Cell:
    """A widget's message counts as a cell too. ipykernel may take it on a thread of its own."""
    thread = threading.current_thread()
    is_main = thread is threading.main_thread()
    if not (is_main or type(thread).__module__.startswith("ipykernel.")):
        return _thread_cell(_process_session)
    if not hasattr(_local, "cell"):
        info = getattr(shell.displayhook.exec_result, "info", None) if is_main else None
        _local.cell = Cell("cell", _process_session, info and (info.cell_id or info.raw_cell))
        for event in "pre_execute", "post_execute":
            if _end_ipython_cell not in shell.events.callbacks[event]:
                shell.events.register(event, _end_ipython_cell)
    cell: Cell = _local.cell
    return cell


def _end_ipython_cell() -> None:
    if cell := vars(_local).pop("cell", None):
        cell.end()
