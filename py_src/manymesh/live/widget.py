"""The anywidgets that carry a view's messages."""

import threading
import time
from collections.abc import Callable
from typing import Any

import anywidget
import traitlets

from manymesh.resources import data_dir
from manymesh.site.carried import loader

_MOUNTED_WITHIN_S = 20.0
_ANSWERED_WITHIN_S = 2.0


class Widget(anywidget.AnyWidget):
    _esm = loader() + (data_dir("web") / "notebook.js").read_text(encoding="utf-8")
    stamp = traitlets.Unicode().tag(sync=True)  # Of the runtime that it needs.
    name = traitlets.Unicode().tag(sync=True)  # Of its view, and of that view's picture.

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """Where it cannot show, the output that follows it does."""
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return data | {"text/plain": ""}, metadata


class Channel:
    """Numbered messages, which are no part of a widget's state, and so never enter an .ipynb.

    Where early ones would be lost, those do wait in the state, until a page has been heard.
    """

    def __init__(
        self, name: str, stamp: str, hear: Callable[[Any], None], drops_early_messages: bool
    ) -> None:
        self._name, self._stamp, self._hear = name, stamp, hear
        self._lock = threading.RLock()
        self._count = self._early_count = 0
        self._early_until_s = time.monotonic() + _MOUNTED_WITHIN_S * drops_early_messages
        self.told_s = time.monotonic()
        self.widget = self._carrier = self._new_widget()

    def tell(self, about: dict[str, Any], data: bytes) -> None:
        with self._lock:
            message, self._count = about | {"number": self._count}, self._count + 1
            self.told_s = time.monotonic()
            if self.told_s < self._early_until_s:
                name, self._early_count = f"early_{message['number']}", self._count
                self._update({name: message, "early": self._count}, [[name, "data"]], [data])
            else:
                self._carrier.send(message, [data] if data else [])

    def replace_carrier(self) -> None:
        """anywidget drops every message to a widget that took over 2 s to load. So another, which
        is never displayed, carries them from now on."""
        with self._lock:
            if time.monotonic() - self._made_s > _ANSWERED_WITHIN_S:
                old, self._carrier = self._carrier, self._new_widget()
                if old is not self.widget:
                    old.close()

    def close(self) -> None:
        with self._lock:
            self._carrier.close()
            self.widget.close()

    def _new_widget(self) -> Widget:
        widget, self._made_s = Widget(name=self._name, stamp=self._stamp), time.monotonic()
        widget.on_msg(self._on_message)
        return widget

    def _on_message(self, widget: object, message: Any, buffers: object) -> None:
        with self._lock:
            if self._early_count:
                self._update({f"early_{n}": None for n in range(self._early_count)}, [], [])
            self._early_count, self._early_until_s = 0, 0.0
        self._hear(message)

    def _update(self, state: dict[str, Any], paths: list[list[str]], buffers: list[bytes]) -> None:
        if self.widget.comm:
            update = {"method": "update", "state": state, "buffer_paths": paths}
            self.widget.comm.send(data=update, buffers=buffers)
