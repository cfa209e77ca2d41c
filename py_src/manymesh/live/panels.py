"""What a page shows beside the scene, and which callbacks it must report to."""

from dataclasses import replace
from typing import Any

from manymesh.scene.contents import Contents
from manymesh.scene.panels import page
from manymesh.scene.panels.params import Parameter, ParameterError, shown_live


class PanelSender:
    """Tells one page what it lacks of them. app/mirror.py reads it."""

    def __init__(self) -> None:
        self._sent: dict[str, Any] = {}
        self._version: object = None
        self._sections: dict[Any, dict[str, Any]] = {}
        self._declared: list[Parameter] = []
        self._texts: dict[str, str] = {}

    def take(self, contents: Contents) -> dict[str, Any]:
        panels, callbacks = page.current, contents.callbacks
        events = [event for event in ("click", "hover", "key") if callbacks.handlers[event]]
        now = {
            "handles": events + ["frame"] * callbacks.follow_time,
            "buttons": [*panels.buttons],
            "defaults": [panels.requests.budget, panels.requests.view_mode],
        }
        news = {name: value for name, value in now.items() if value != self._sent.get(name)}
        self._sent = now
        if self._version != (id(panels), panels.version):
            self._version = id(panels), panels.version
            news["sections"] = self._take_sections(panels.sections)
        return news | self._take_controls()

    def heard(self, name: str, given: str) -> None:
        """Sets a live parameter. The page is not told again, or its slider would jump back."""
        if owner := shown_live.get(name):
            try:
                owner.set(name, given)
            except ParameterError:  # It has been declared anew meanwhile.
                self._texts.pop(name, None)
            else:
                self._texts[name] = owner.declared[name].text(owner.values[name])

    def _take_sections(self, sections: dict[Any, dict[str, Any]]) -> list[Any]:
        """None stands for one that the page has. Only a chart changes in place."""
        before, self._sections = self._sections, dict(sections)
        return [
            [str(title), None if each is before.get(title) and "lines" not in each else each]
            for title, each in self._sections.items()
        ]

    def _take_controls(self) -> dict[str, Any]:
        owners, news = dict(shown_live), dict[str, Any]()
        declared = [owner.declared[name] for name, owner in owners.items()]
        if declared != self._declared:
            self._declared = declared
            news["controls"] = [vars(_with_plain_choices(each)) for each in declared]
        before = self._texts
        self._texts = {
            each.name: each.text(owners[each.name].values[each.name]) for each in declared
        }
        if changed := {
            name: text for name, text in self._texts.items() if text != before.get(name)
        }:
            news["values"] = changed
        return news


def _with_plain_choices(parameter: Parameter) -> Parameter:
    """A choice may be any object, such as a function. The page knows it by its text."""
    if parameter.choices is None:
        return parameter
    choices = {parameter.text(value): label for value, label in parameter.choices.items()}
    return replace(parameter, default=parameter.text(parameter.default), choices=choices)
