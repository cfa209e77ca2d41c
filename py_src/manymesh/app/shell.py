"""The one object that the page's JavaScript talks to. Anything structured crosses as JSON."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from manymesh.app.address import Site
from manymesh.app.input import Input
from manymesh.app.opened import delete
from manymesh.app.pauses import Pauses
from manymesh.app.session import Loaded, Session
from manymesh.app.timeline import Timeline
from manymesh.formats import steps
from manymesh.formats.load import script_dir
from manymesh.gl.webgl import WebGL
from manymesh.model.problems import FormatError
from manymesh.scene.sets import large

if TYPE_CHECKING:
    from manymesh.app.data.panel import DataPanel
    from manymesh.app.panels import Panels
    from manymesh.app.tools.toolbox import Toolbox


class Shell:
    def __init__(self, bridge: Any, host: Any, site: str) -> None:
        self.session = Session(WebGL(bridge), Site(**json.loads(site)), host, self._begin)
        if device_gib := self.session.site.device_gib:  # The GPU and the system need the rest.
            large.page_bytes = min(large.page_bytes, int(device_gib * 2**30 / 2))
        self.input = Input(self.session)
        self.timeline = Timeline(self.session)
        self._host = host
        self._pauses = Pauses(host.progress)
        self._job: steps.Steps[bool] | None = None

    @cached_property
    def _panels(self) -> "Panels":
        from manymesh.app.panels import Panels  # Never needed with ui=0.

        return Panels(self.session)

    @property
    def tools(self) -> "Toolbox":
        return self.input.toolbox()

    @cached_property
    def data(self) -> "DataPanel":
        from manymesh.app.data.panel import DataPanel

        return DataPanel(self.session)

    def load(self, method: str, *arguments: Any) -> Loaded:
        """Calls a method of the session that may run the script. After None, call `go_on`."""
        with self._watched():
            loaded: Loaded = getattr(self.session, method)(*arguments)
            return loaded

    def go_on(self) -> Loaded:
        with self._watched():
            return self._advance()

    def close(self) -> None:
        if self._job:
            self._job.close()
        self.session.close()

    def watch(self, send: Callable[[str], object]) -> None:
        from manymesh.app.mirror import Mirror

        self.mirror = self.session.mirror = Mirror(self.session, send)

    def receive(self, packet: Any) -> int:
        return self.mirror.receive(packet.to_bytes())

    def finish_load(self) -> int:
        """Returns the status of the first frame."""
        if self.session.showing:
            # A call that can be suspended has context variables of its own, which end with it.
            script_dir.set(self.session.showing.run.path.parent)
        return self.session.first_status

    def stats(self) -> str:
        return _to_json(self.session.showing.stats() if self.session.showing else {})

    def controls(self) -> str:
        return _to_json(self._panels.controls())

    def contents(self, tab: str) -> str | None:
        self.input.on_pick = self._panels.inspector.select if tab == "inspect" else None
        with self.session.guarded():
            return _to_json(self._panels.contents(tab) | {"answer": self._take_answer(tab)})
        return None

    def mark(self) -> str:
        return self._panels.inspector.outline()

    def press(self, label: str) -> None:
        showing = self.session.showing
        if showing and label in showing.run.page.buttons:
            with self.session.guarded():
                showing.run.page.buttons[label]()
            self._host.redraw()

    def find_mounted(self, name: str) -> str | None:
        from manymesh.app.opening import find_mounted

        path = find_mounted(name)
        return None if path is None else str(path)

    def plan_copy(self, files: str) -> str:
        """Takes [name, size] pairs."""
        from manymesh.app.opening import plan_copy

        listed = json.loads(files)
        try:
            plan = plan_copy([n for n, _ in listed], [s for _, s in listed])
        except FormatError as error:
            return _to_json({"error": str(error)})
        return _to_json(plan._asdict())

    def remove_copy(self, path: str) -> None:
        delete(Path(path))

    def linked_files(self, folder: str, name: str) -> str:
        from manymesh.app.opening import linked_files

        return _to_json(linked_files(Path(folder), name))

    def _take_answer(self, tab: str) -> str | None:
        """The title of the section that the panel should bring into view."""
        answer = self.input.answer
        if answer is None:
            return None
        if not answer.is_awaited or tab == "inspect":
            self.input.answer = None
        return "Selection" if tab == "inspect" else answer.title

    @contextmanager
    def _watched(self) -> Iterator[None]:
        try:
            with self._pauses.allowed():
                yield
        finally:
            self.input.reset()

    def _begin(self, job: steps.Steps[bool]) -> Loaded:
        self._job = job
        return self._advance()

    def _advance(self) -> Loaded:
        assert self._job
        try:
            self._host.progress(*next(self._job))
        except StopIteration as done:
            self._job = None
            return bool(done.value)
        return None


def _to_json(value: Any) -> str:
    return json.dumps(value, default=lambda each: getattr(each, "tolist", each.__str__)())
