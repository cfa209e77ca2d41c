"""The anywidget that carries a view's messages, and what differs between Jupyter and marimo."""

import sys
import time
from collections.abc import Callable
from typing import Any

import anywidget
import traitlets

from manymesh.resources import data_dir
from manymesh.scene.editing import one_edit
from manymesh.site.carried import loader

_MOUNTED_WITHIN_S = 20.0


class Frontend:
    """Jupyter and its kin. A message waits there until the widget can take it."""

    drops_early_messages = False

    def display(self, widget: "Widget") -> None:
        sys.modules["IPython"].display.display(widget)

    def execution(self) -> object:
        """Tells one run of a cell from the next."""
        return sys.modules["IPython"].get_ipython().parent_header.get("msg_id")

    def has_closed(self, widget: "Widget") -> bool:
        return widget.comm is None


class Marimo(Frontend):
    drops_early_messages = True

    def display(self, widget: "Widget") -> None:
        sys.modules["marimo"].output.append(widget)

    def execution(self) -> object:
        return None

    def has_closed(self, widget: "Widget") -> bool:
        """It closes a cell's channels when that runs again, and does not tell their widgets."""
        return widget.comm is None or widget.comm.comm_id not in widget.comm.comm_manager.comms


class Widget(anywidget.AnyWidget):
    """Numbered messages, which are no part of its state, and so never enter an .ipynb.

    Where early ones would be lost, those do wait in the state, until a page has been heard.
    """

    _esm = loader() + (data_dir("web") / "notebook.js").read_text(encoding="utf-8")
    stamp = traitlets.Unicode().tag(sync=True)  # Of the runtime that it needs.

    def __init__(self, frontend: Frontend, stamp: str, hear: Callable[[Any], None]) -> None:
        super().__init__(stamp=stamp)
        self._hear = hear
        self._count = self._early_count = 0
        self._early_until_s = time.monotonic() + _MOUNTED_WITHIN_S * frontend.drops_early_messages
        self.on_msg(self._on_message)

    def __repr__(self) -> str:
        return "A manymesh scene. Run this cell in JupyterLab or marimo to see it."

    @one_edit
    def tell(self, about: dict[str, Any], data: bytes = b"") -> None:
        message, self._count = about | {"number": self._count}, self._count + 1
        if time.monotonic() < self._early_until_s:
            name, self._early_count = f"early_{message['number']}", self._count
            self._update({name: message, "early": self._count}, [[name, "data"]], [data])
        else:
            self.send(message, [data] if data else [])

    @one_edit
    def _on_message(self, widget: object, message: Any, buffers: object) -> None:
        if self._early_count:
            self._update({f"early_{number}": None for number in range(self._early_count)}, [], [])
        self._early_count, self._early_until_s = 0, 0.0
        self._hear(message)

    def _update(self, state: dict[str, Any], paths: list[list[str]], buffers: list[bytes]) -> None:
        update = {"method": "update", "state": state, "buffer_paths": paths}
        self.comm.send(data=update, buffers=buffers)
