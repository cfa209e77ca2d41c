"""What a page shows beside the scene, and which callbacks it must report to."""

from typing import Any

from manymesh.scene.contents import Contents
from manymesh.scene.panels.params import Parameter, ParameterError


class PanelSender:
    """Tells one page what it lacks of them. app/mirror.py reads it."""

    def __init__(self, contents: Contents) -> None:
        self._callbacks, self._page = contents.callbacks, contents.callbacks.page
        self._sent: dict[str, Any] = {}
        self._version: object = None
        self._sections: dict[Any, dict[str, Any]] = {}
        self._declared: list[Parameter] | None = None
        self._texts: dict[str, str] = {}

    def take(self) -> dict[str, Any]:
        panels, callbacks = self._page, self._callbacks
        events = [event for event in ("click", "hover", "key") if callbacks.handlers[event]]
        now = {
            "handles": events + ["frame"] * callbacks.follow_time,
            "buttons": [*panels.buttons],
            "defaults": [panels.requests.budget, panels.requests.view_mode],
        }
        news = {name: value for name, value in now.items() if value != self._sent.get(name)}
        self._sent = now
        if self._version != panels.version:
            self._version = panels.version
            news["sections"] = self._take_sections(panels.sections)
        return news | self._take_controls()

    def heard(self, name: str, given: str) -> None:
        """Sets a live parameter. The page is not told again, or its slider would jump back."""
        if owner := self._page.controls.get(name):
            parameter = owner.declared[name]
            try:
                self._texts[name] = parameter.text(parameter.read(given))
            except ParameterError:  # It has been declared anew meanwhile.
                self._texts.pop(name, None)
            else:
                owner.set(name, given)

    def _take_sections(self, sections: dict[Any, dict[str, Any]]) -> list[Any]:
        """None stands for one that the page has."""
        before, self._sections = self._sections, dict(sections)
        return [
            [str(title), None if each is before.get(title) else each]
            for title, each in self._sections.items()
        ]

    def _take_controls(self) -> dict[str, Any]:
        owners, news = self._page.controls, dict[str, Any]()
        declared = [owner.declared[name] for name, owner in owners.items()]
        if declared != self._declared:
            self._declared = declared
            news["controls"] = [vars(each.plain) for each in declared]
        before = self._texts
        self._texts = {
            each.name: each.text(owners[each.name].values[each.name]) for each in declared
        }
        if changed := {
            name: text for name, text in self._texts.items() if text != before.get(name)
        }:
            news["values"] = changed
        return news
