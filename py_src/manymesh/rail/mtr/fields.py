"""A pack's JSON objects, read as leniently as the game reads them, with a word about each lapse."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

from manymesh.formats import limits
from manymesh.formats.text import excerpt
from manymesh.model.problems import FormatError, Severity
from manymesh.rail.mtr.jsonfile import parse_leniently
from manymesh.rail.mtr.log import Log, Report

LARGEST_NUMBER = 1e6
LONGEST_LIST = 20_000


def read_fields(data: bytes, file: str, log: Log) -> "Fields":
    value = parse_leniently(data, file, log)
    if not isinstance(value, dict):
        raise FormatError(file, f"the JSON must be an object, {{...}}; got {_shown(value)}")
    return Fields(value, file, "", log)


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a list" if isinstance(value, list) else "an object"
    return excerpt(str(value))


def _plain(key: str) -> str:
    return re.sub(r"[\s_-]", "", key).lower()


def _text(value: Any) -> str:
    # JSON can spell half a surrogate pair, which nothing can print.
    return str(value).encode(errors="replace").decode()


class Fields:
    """One JSON object and its place. A value of the wrong kind is reported and counts as absent."""

    def __init__(self, values: dict[str, Any], file: str, path: str, log: Log) -> None:
        self.values = {_text(key): value for key, value in values.items()}
        self.file = file
        self.path = path
        self.log = log

    def field(self, key: str) -> str:
        return ".".join(word for word in (self.path, key) if word)

    def report(self, severity: Severity, key: str, message: str) -> None:
        field = self.field(key)
        self.log.add(severity, self.file, f"{field}: {message}" if field else message)

    def reporter(self, key: str) -> Report:
        return lambda severity, message: self.report(severity, key, message)

    def text(self, key: str) -> str:
        value = self._get(key, "text", str, int, float)
        return "" if value is None else _text(value)

    def number(self, key: str, default: float = 0.0) -> float:
        value = self._get(key, "a number", str, int, float)
        if value is None:
            return default
        try:
            if abs(float(value)) <= LARGEST_NUMBER:
                return float(value)
        except (ValueError, OverflowError):
            pass
        message = f"must be a number within {LARGEST_NUMBER:,.0f} of 0; got {_shown(value)}"
        self.report("error", key, message)
        return default

    def flag(self, key: str) -> bool:
        value = self._get(key, "true or false", bool, str)
        if value is not None and str(value).lower() not in ("true", "false"):
            self.report("error", key, f"must be true or false; got {_shown(value)}")
        return str(value).lower() == "true"

    def choice(
        self, key: str, names: Sequence[str], absent_matters: bool = False, any_case: bool = False
    ) -> str:
        """An enum's name. The game takes the first for anything that it does not know."""
        value = self.text(key)
        if (name := value.upper() if any_case else value) in names:
            return name
        if value:
            hint = self.log.suggestion(value, names) or f"; choose from {', '.join(names)}"
            message = f"{excerpt(value)} is unknown, so the game takes {names[0]}{hint}"
            self.report("warning", key, message)
        elif absent_matters:
            self.report("warning", key, f"it is missing, so the game takes {names[0]}")
        return names[0]

    def child(self, key: str) -> "Fields":
        return Fields(self._get(key, "an object", dict) or {}, self.file, self.field(key), self.log)

    def children(self, key: str) -> list["Fields"]:
        items = self._items(key, "an object", dict)
        return [Fields(item, self.file, self.field(at), self.log) for at, item in items]

    def texts(self, key: str) -> list[tuple[str, str]]:
        """(key with its index, text) for each item of a list."""
        return [(at, _text(item)) for at, item in self._items(key, "text", str, int, float)]

    def xyz(self) -> list[float]:
        return [self.number(axis) for axis in "xyz"]

    def row(self, key: str, names: Collection[str]) -> "Fields":
        """A list of a fixed length, such as [x, z], as an object with those names."""
        return self._named(key, self._get(key, "a list", list), names)

    def rows(self, key: str, names: Collection[str]) -> list["Fields"]:
        named = (self._named(at, item, names) for at, item in self._items(key, "a list", list))
        return [each for each in named if each.values]

    def _named(self, key: str, items: list[Any] | None, names: Collection[str]) -> "Fields":
        if items is not None and len(items) < len(names):
            self.report("error", key, f"must be [{', '.join(names)}]; it has {len(items)} of those")
            items = None
        values = dict(zip(names, items or (), strict=False))
        return Fields(values, self.file, self.field(key), self.log)

    def _items(self, key: str, wanted: str, *kinds: type) -> list[tuple[str, Any]]:
        items, given = [], self._get(key, "a list", list) or ()
        try:
            limits.check(self.file, len(given), LONGEST_LIST, "items")
        except FormatError as error:
            self.report("error", key, error.problem.message)
            return []
        for index, item in enumerate(given):
            if type(item) in kinds:
                items.append((f"{key}[{index}]", item))
            else:
                self.report("error", f"{key}[{index}]", f"must be {wanted}; got {_shown(item)}")
        return items

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {_plain(key): key for key in self.values}

    def _get(self, key: str, wanted: str, *kinds: type) -> Any:
        value = self.values.get(key)
        if value is None:
            other = self._spellings.get(_plain(key), key)
            if other != key:
                self.report("warning", other, f"the game ignores this key; spell it {key}")
        elif type(value) not in kinds:
            self.report("error", key, f"must be {wanted}; got {_shown(value)}")
            return None
        return value
