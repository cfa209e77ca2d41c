"""Finds what a click on an instance has written in the side panel, for the page to show."""

import time

from manymesh.scene.panels.page import Page

_PATIENCE_S = 2.0


class Answer:
    """Made before the click's handlers run."""

    def __init__(self, page: Page) -> None:
        self._page, self._before = page, dict(page.sections)
        self._title: str | None = None
        self._waits_until_s = 0.0

    def handled(self, elsewhere: bool) -> None:
        """Handlers that run in another process answer later."""
        self._title = self._written()
        self._waits_until_s = time.monotonic() + _PATIENCE_S * elsewhere

    @property
    def is_awaited(self) -> bool:
        return self.title is None and time.monotonic() < self._waits_until_s

    @property
    def title(self) -> str | None:
        if self._title is None and time.monotonic() < self._waits_until_s:
            self._title = self._written()
        return self._title

    def _written(self) -> str | None:
        """The first with a marked row. If the click has only taken marks away, there is none."""
        now, before = self._page.sections, self._before
        written = [title for title, each in now.items() if each is not before.get(title)]
        written = [title for title in written if now[title]["kind"] != "chart"]
        if any(
            before.get(title, {}).get("marked") or now[title].get("marked") for title in written
        ):
            written = [title for title in written if now[title].get("marked")]
        return written[0] if written else None
