"""What differs between the kinds of notebook."""

import sys
import threading
from typing import Any

from manymesh.scene.cells import Cell


class Jupyter:
    """And its kin. A message waits there until the widget can take it."""

    is_marimo = False

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._busy_threads = {threading.get_ident()}
        shell.events.register("pre_execute", lambda: self._busy_threads.add(threading.get_ident()))
        shell.events.register(
            "post_execute", lambda: self._busy_threads.discard(threading.get_ident())
        )

    @property
    def has_widgets(self) -> bool:
        return not type(self._shell).__module__.startswith("spyder_kernels.")

    @property
    def is_unattended(self) -> bool:
        """nbconvert, Quarto and papermill tell the kernel that nobody can answer `input()`."""
        request = getattr(self._shell, "parent_header", {})
        return request.get("content", {}).get("allow_stdin") is False

    def is_busy(self) -> bool:
        return bool(self._busy_threads)

    def display(self, widget: Any) -> None:
        sys.modules["IPython"].display.display(widget)

    def has_closed(self, widget: Any) -> bool:
        return widget.comm is None


class Marimo:
    """It saves no outputs, drops messages to a widget that has not mounted, and runs cells again
    by itself."""

    is_marimo = has_widgets = True
    is_unattended = False

    def __init__(self) -> None:
        self._context = sys.modules["marimo._runtime.context"].get_context()

    def is_busy(self) -> bool:
        return self._context.execution_context is not None

    def display(self, widget: Any) -> None:
        sys.modules["marimo"].output.append(widget)

    def has_closed(self, widget: Any) -> bool:
        """It closes a cell's channels when that runs again, and does not tell their widgets."""
        return widget.comm is None or widget.comm.comm_id not in widget.comm.comm_manager.comms


Frontend = Jupyter | Marimo


def find_frontend(cell: Cell) -> Frontend | None:
    """None unless a notebook's kernel is running this."""
    marimo, ipython = sys.modules.get("marimo"), sys.modules.get("IPython")
    in_marimo, shell = marimo and marimo.running_in_notebook(), ipython and ipython.get_ipython()
    if not (in_marimo or hasattr(shell, "kernel")):
        return None
    if "frontend" not in cell.session:
        cell.session["frontend"] = Marimo() if in_marimo else Jupyter(shell)
    frontend: Frontend = cell.session["frontend"]
    return frontend
