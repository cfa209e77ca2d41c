"""A scene's side panel in a file: its sections, and its live parameters with their values."""

import math
from contextlib import suppress
from typing import Any

from manymesh.model.problems import Problem
from manymesh.scene.panels.page import Page
from manymesh.scene.panels.params import Parameter, ParameterError, Range
from manymesh.wire.errors import refuse_unknown
from manymesh.wire.format import Fields

_OF_A_SECTION = {
    "note": ("text", "severity"),
    "table": ("columns", "rows", "more", "marked", "folded"),
    "problems": ("rows", "more"),
    "chart": ("lines", "length", "colors", "limit", "unit"),
}
_OF_A_PARAMETER = "name", "default", "low", "high", "step", "choices", "value"


def page_parts(page: Page) -> Fields:
    parameters = []
    for name, owner in page.controls.items():
        parameter = owner.declared[name]
        fields = vars(parameter.plain) | {"value": parameter.text(owner.values[name])}
        parameters.append({field: fields[field] for field in _OF_A_PARAMETER})
    sections = {str(title): each for title, each in page.sections.items()}
    return {"sections": sections, "parameters": parameters}


def restore_page(page: Page, message: Fields) -> None:
    """Takes those parts out of a message, and applies them through the checks of a user's calls."""
    for title, section in dict(message.pop("sections", {})).items():
        _restore_section(page, str(title), **section)
    for fields in message.pop("parameters", ()):
        _restore_parameter(page, fields)


def _restore_section(page: Page, title: str, /, kind: str, **fields: Any) -> None:
    refuse_unknown("kind of section", [kind], _OF_A_SECTION)
    refuse_unknown("field of a section", fields, _OF_A_SECTION[kind])
    more = int(fields.pop("more", 0))
    if kind == "note":
        page.note(title, **fields)
    elif kind == "table":
        if not all(type(row) is list for row in fields["rows"]):
            raise ValueError(f"the rows of table {title!r} must be lists")
        page.table(title, **fields)
    elif kind == "problems":
        page.problems(
            [Problem(each, str(file), str(text)) for each, file, text in fields["rows"]], title
        )
    else:
        length = int(fields.pop("length"))
        lines = {str(name): [*map(float, line)] for name, line in fields.pop("lines").items()}
        if not all(
            len(line) <= length and all(map(math.isfinite, line)) for line in lines.values()
        ):
            raise ValueError(f"chart {title!r} needs lines of at most {length} finite numbers")
        page.chart(title, dict.fromkeys(lines, 0), **fields)
        page.sections[title]["lines"] = lines
    if more:
        page.sections[title]["more"] = more


def _restore_parameter(page: Page, fields: Fields) -> None:
    refuse_unknown("field of a parameter", fields, _OF_A_PARAMETER)
    name, declared, value = str(fields["name"]), fields["default"], str(fields["value"])
    if fields["choices"] is not None:
        declared = dict(fields["choices"])
    elif (fields["low"], fields["high"], fields["step"]) != (-math.inf, math.inf, None):
        declared = Range(declared, fields["low"], fields["high"], fields["step"])
    with suppress(ParameterError):  # The process may have assigned what no control could give.
        value = Parameter.of(name, declared).read(value)
    setattr(page.live_params(**{name: declared}), name, value)
