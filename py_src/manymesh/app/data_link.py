"""The colourings and filters that a visitor has chosen, and their place in the address.

`color=["score","magma",0,1,true]` has the arguments of `color_by`, and `filter={"kind":["oak"],
"score":{"from":0.2}}` those of `filter`. A second set with columns has `color2` and `filter2`.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote
from weakref import WeakKeyDictionary

from manymesh.scene.contents import Contents, Member
from manymesh.scene.sets.data import Coloring, Data, Filter

OWN_MAP = "own"  # Stands for the script's colour map, if that has no name.


def sets_with_columns(contents: Contents) -> list[Member]:
    return [m for m in contents.members.values() if m.data and m.data.headings]


@dataclass
class _Rules:
    coloring: Coloring | None
    filter: Filter


class Choices:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        # Of each set that a visitor has changed: what the script had, and what the visitor chose.
        self._rules: WeakKeyDictionary[Data, tuple[_Rules, _Rules]] = WeakKeyDictionary()

    @property
    def were_overruled(self) -> bool:
        """By the script, since the address was last written."""
        known = ((d, self._rules[d][1]) for d in self._by_suffix().values() if d in self._rules)
        return any(d.coloring is not was.coloring or d.filter is not was.filter for d, was in known)

    def own(self, data: Data) -> _Rules:
        """The script's. Whatever it has changed since the visitor did is its own again."""
        own, chosen = self._rules.setdefault(data, (_Rules(None, {}), _Rules(None, {})))
        if data.coloring is not chosen.coloring:
            own.coloring = chosen.coloring = data.coloring
        if data.filter is not chosen.filter:
            own.filter = chosen.filter = data.filter
        return own

    def color_by(self, data: Data, arguments: Any) -> None:
        own = self.own(data).coloring
        match arguments:
            case []:
                data.color_by(None)
            case [str(column), *rest] if len(rest) <= 4:
                name, vmin, vmax, log = [*rest, None, None, None, None][:4]
                if not isinstance(name, str | None):
                    raise ValueError(f"there is no colour map {name!r:.40}")
                colors = own and own.colors if name == OWN_MAP else name
                ticks = own.ticks if own and own.column == column else None
                data.color_by(Coloring(column, colors, vmin, vmax, bool(log), ticks))
            case _:
                raise ValueError("it must be a list that starts with a column's name")
        self._rules[data][1].coloring = data.coloring

    def filter_by(self, data: Data, rules: Filter) -> None:
        self.own(data)
        data.filter_by(rules)
        self._rules[data][1].filter = data.filter

    def parts(self) -> dict[str, str]:
        """Those of the address: whatever differs from the script's choice."""
        parts: dict[str, Any] = {}
        for suffix, data in self._by_suffix().items():
            own = self.own(data)
            if (now := arguments_of(data, data.coloring)) != _if_it_fits(data, own.coloring):
                parts["color" + suffix] = now
            if data.filter is not own.filter and (data.filter or own.filter):
                parts["filter" + suffix] = {h: _in_link(data.plain_rule(h)) for h in data.filter}
        return {name: json.dumps(each, separators=(",", ":")) for name, each in parts.items()}

    def fragment(self) -> list[str]:
        return [f"{name}={quote(text, safe=',:')}" for name, text in self.parts().items()]

    def follow(self, parts: Mapping[str, str]) -> str:
        """What they leave out goes back to the script's. Returns a notice of what was ignored."""
        notice = ""
        for suffix, data in self._by_suffix().items():
            own = self.own(data)
            for name, what in ("color", "colouring"), ("filter", "filter"):
                try:
                    self._take(data, own, name, parts.get(name + suffix))
                except (ValueError, TypeError, RecursionError) as error:
                    notice = f"The {what} in the address is ignored: {error!s:.300}."
        return notice

    def _take(self, data: Data, own: _Rules, name: str, text: str | None) -> None:
        if name == "color":
            self.color_by(
                data, _if_it_fits(data, own.coloring) if text is None else json.loads(text)
            )
        elif text is None:
            self.filter_by(data, own.filter)
            own.filter = data.filter
        elif isinstance(rules := json.loads(text), dict):
            self.filter_by(data, {heading: _from_link(each) for heading, each in rules.items()})
        else:
            raise ValueError("it must give a rule for each column")

    def _by_suffix(self) -> dict[str, Data]:
        numbered = enumerate(sets_with_columns(self._contents), 1)
        return {str(number) * (number > 1): each.data for number, each in numbered}


def arguments_of(data: Data, coloring: Coloring | None) -> list[Any]:
    if coloring is None:
        return []
    name = coloring.colors if isinstance(coloring.colors, str | None) else OWN_MAP
    limits = map(data.column(coloring.column).plain, (coloring.vmin, coloring.vmax))
    arguments = [coloring.column, name, *limits, coloring.log or None]
    while arguments[-1] is None:
        arguments.pop()
    return arguments


def _if_it_fits(data: Data, coloring: Coloring | None) -> list[Any]:
    """Its column may have gone, or changed its kind, while the visitor looked at another."""
    try:
        return arguments_of(data, coloring)
    except ValueError:
        return []


def _in_link(rule: Any) -> Any:
    if isinstance(rule, list):
        return rule
    return {end: each for end, each in zip(("from", "to"), rule, strict=True) if each is not None}


def _from_link(rule: Any) -> Any:
    return (rule.get("from"), rule.get("to")) if isinstance(rule, dict) else rule
