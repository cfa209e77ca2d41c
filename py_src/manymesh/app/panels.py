"""The side panel's contents as plain data, which the shell only lays out."""

import math
from contextlib import suppress
from typing import Any

from manymesh.app.address import RENDERER_SETTINGS
from manymesh.app.inspector import Inspector, legend
from manymesh.app.session import Session
from manymesh.app.showing import Showing
from manymesh.gallery import SCENES
from manymesh.scene.panels.params import Parameter, ParameterError

_MAX_LINEAR_SLIDER = 5_000  # Beyond it, the small values would all share one pixel.
_LABELS = {"budget": "budget (bytes)", "target_mb": "targets (MB)"}


class Panels:
    def __init__(self, session: Session) -> None:
        self.inspector = Inspector(session)
        self._session = session

    def controls(self) -> dict[str, Any]:
        """What changes only when the scene or a control does."""
        site, showing = self._session.site, self._session.showing
        # Someone else's published scene is no place for our gallery.
        own = site.script or site.watches
        has_gallery = site.live or not (own or (site.exported and site.opened))
        scenes = {name: name for name in SCENES} if has_gallery else {}
        if own:
            scenes = {"": own.rpartition("/")[2], **scenes}
        state: dict[str, Any] = {"scenes": list(scenes.items()), "scene": None}
        if showing is None:
            return state
        params = showing.run.params
        files = self._session.opened.files
        return state | {
            "scene": showing.target.name,
            "title": showing.run.page.requests.title or showing.target.title,
            "own": [_control(each, params.values[name]) for name, each in params.declared.items()],
            "settings": [] if showing.draws_itself else self._settings(showing),
            "files": [(str(each.path), each.label) for each in files.sources] if files else [],
            "tint": showing.renderer.view_mode or "",
        }

    def contents(self, tab: str) -> dict[str, Any]:
        """What may change with every frame. A closed tab costs nothing."""
        showing = self._session.showing
        if showing is None:
            return {"stats": {}, "sections": [], "buttons": []}
        if showing.choices and showing.choices.were_overruled:
            self._session.picture_changed("soon")
        page = showing.run.page
        sections = []
        if tab in ("scene", "controls", "inspect"):
            by_title = self.inspector.sections() if tab == "inspect" else page.sections
            sections = [_section(title, each) for title, each in by_title.items()]
        elif tab == "graph":
            sections = _graph(showing)
        return {
            "stats": showing.stats() | {"budget": showing.renderer.upload_budget},
            "sections": sections,
            "buttons": list(page.buttons) if tab in ("scene", "controls") else [],
            "has_own": bool(showing.run.params.declared or page.sections or page.buttons),
            "moves": showing.moves,
            "has_columns": showing.has_columns,
            "reduced": self._reduced(showing),
            "legend": legend(showing.renderer),
        }

    def _reduced(self, showing: Showing) -> list[str]:
        """What the page has given up for this device."""
        canvas, notes = self._session.canvas, []
        if drafted := showing.renderer.drafted:
            notes.append(
                f"{drafted} adapt=0 turns drafts off."
                if showing.adapts and not showing.renderer.draw_budget
                else drafted
            )
        if canvas.pixel_ratio < canvas.screen_ratio:
            notes.append(
                f"The pixel ratio is {canvas.pixel_ratio:.3g}, not {canvas.screen_ratio:.3g}, to "
                f"keep render targets near {showing.target_mb:,} MB. target_mb=0 lifts the limit."
            )
        return notes

    def _settings(self, showing: Showing) -> list[dict[str, Any]]:
        controls = []
        for name in (each for each in RENDERER_SETTINGS if each not in showing.run.params.declared):
            setting, given = self._session.parameter(name), self._session.link.query.get(name)
            value = setting.default if given is None else setting.read(given)
            control = _control(setting, value)
            if name == "msaa":
                counts = sorted({0, 2, 4, 8, int(value)})
                control |= {"kind": "choice", "value": str(int(value))}
                control["choices"] = [[str(n), f"{n} samples" if n else "off"] for n in counts]
            control["label"] = _LABELS.get(name, control["label"])
            controls.append(control)
        return controls


def _control(parameter: Parameter, value: Any) -> dict[str, Any]:
    with suppress(ParameterError):  # A script may have assigned a colour's name, or anything.
        value = parameter.read(value)
    control: dict[str, Any] = {
        "name": parameter.name,
        "label": parameter.name.replace("_", " "),
        "kind": parameter.kind,
        # As text, since JavaScript would round a long whole number.
        "value": bool(value) if parameter.kind == "bool" else parameter.text(value),
        "expected": parameter.expected,
    }
    if parameter.choices is not None:
        control["choices"] = [[parameter.text(v), text] for v, text in parameter.choices.items()]
    elif parameter.kind in ("int", "float"):
        low, high = parameter.low, parameter.high
        control["low"] = low if math.isfinite(low) else None
        control["high"] = high if math.isfinite(high) else None
        control["step"], control["initial"] = parameter.step, parameter.default
        control["logarithmic"] = low >= 0 and _MAX_LINEAR_SLIDER < high < math.inf
    return control


def _section(title: str, section: dict[str, Any]) -> dict[str, Any]:
    plain = {"title": str(title), **section}
    if "lines" in section:
        plain["lines"] = [*section["lines"].items()]
    return plain


def _graph(showing: Showing) -> list[dict[str, Any]]:
    if showing.draws_itself:
        text = "This scene makes its own GL calls, so it has no frame graph."
        return [{"title": "Frame graph", "kind": "note", "text": text}]
    graph = showing.renderer.frame_graph()
    sections = [{"title": "Frame graph", "kind": "graph", **graph}]
    if graph["notes"]:
        text = "\n".join(graph["notes"])
        sections.append({"title": "Degraded", "kind": "note", "text": text, "severity": "warning"})
    return sections
