"""A pack's JSON, read as leniently as the game reads it, but with a word about each lapse."""

import json
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from manymesh.formats.text import check_json_depth, decode, excerpt
from manymesh.model.problems import FormatError, Problem, Severity

LARGEST_NUMBER = 1e6
LENIENT_JSON_BYTES = 512 * 2**10  # The parser that takes comments is slow.
_MOST_SUGGESTIONS = 1000

Report = Callable[[Severity, str], None]


class Log:
    """Problems in the order found, each once, however many cars share the file."""

    def __init__(self) -> None:
        self.problems: dict[Problem, None] = {}
        self._searches = 0

    def add(self, severity: Severity, file: str, message: str) -> None:
        self.extend([Problem(severity, file, message)])

    def extend(self, problems: Iterable[Problem]) -> None:
        self.problems.update(dict.fromkeys(problems))

    def suggestion(self, word: str, known: Iterable[str]) -> str:
        """Searching for a near name is slow, and nobody reads that far into a list."""
        self._searches += 1
        return suggestion(word, known) if self._searches <= _MOST_SUGGESTIONS else ""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The tail of a message about an unknown name."""
    from difflib import get_close_matches

    by_lower = {name[:100].lower(): name for name, _ in zip(known, range(500), strict=False)}
    close = get_close_matches(word[:100].lower(), by_lower, n=1, cutoff=0.7)
    return f"; did you mean {excerpt(by_lower[close[0]])}?" if close else ""


def _parse(data: bytes, file: str, log: Log) -> Any:
    text = decode(data, file)
    if not data.endswith(text.encode(errors="replace")):
        log.add("warning", file, "this is not UTF-8, which is all that the game reads; save it so")
    check_json_depth(text, file)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        if not text[error.pos :].strip():
            raise FormatError(file, f"{where}: the JSON ends too soon; is it cut short?") from None
        if len(text) > LENIENT_JSON_BYTES:
            raise FormatError(file, f"{where}: this is not plain JSON ({error.msg})") from None
    import json5

    try:
        value = json5.loads(text)
    except ValueError as error:
        cause = str(error).replace("<string>:", "line ")
        raise FormatError(file, f"this is not valid JSON: {cause}") from None
    message = "comments, trailing commas and bare words are not JSON, and the game may refuse them"
    log.add("warning", file, f"{where}: {message}")
    return value


def read_fields(data: bytes, file: str, log: Log) -> "Fields":
    try:
        value = _parse(data, file, log)
    except FormatError:
        raise
    except (RecursionError, ValueError):
        raise FormatError(file, "the JSON nests too deeply, or holds an endless number") from None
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

    def choice(self, key: str, names: list[str], absent_matters: bool = False) -> str:
        """An enum's name. The game takes the first for anything that it does not know."""
        value = self.text(key)
        if value in names:
            return value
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

    def _items(self, key: str, wanted: str, *kinds: type) -> list[tuple[str, Any]]:
        items = []
        for index, item in enumerate(self._get(key, "a list", list) or ()):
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
