"""JSON as people type it: comments and stray commas load with a warning, and faults are named."""

import json
import re
from typing import Any

from manymesh.formats import limits
from manymesh.formats.text import check_json_depth, decode
from manymesh.model.problems import FormatError
from manymesh.rail.mtr.log import Log

JSON_BYTES = 16 * 2**20
JSON_VALUES = 1_000_000
BARE_WORDS_BYTES = 512 * 2**10  # The parser that takes those is slow.

_MOST_COMMAS_NAMED = 20
_STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
_COMMENTS = re.compile(rf"{_STRING}|(//[^\n]*|/\*(?s:.*?)(?:\*/|\Z))")
_TRAILING_COMMAS = re.compile(rf"{_STRING}|(,)(?=\s*+[]}}])")


def _where(text: str, at: int) -> str:
    line_start = text.rfind("\n", 0, at) + 1
    return f"line {text.count(chr(10), 0, at) + 1}, column {at - line_start + 1}"


def _without(pattern: re.Pattern[str], text: str) -> tuple[str, list[int]]:
    """The text with spaces for the pattern's group, so that all else keeps its place."""
    places = []

    def blank(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        places.append(match.start())
        return re.sub(r"[^\n]", " ", match[0])

    return pattern.sub(blank, text), places


def _why(text: str, at: int, cause: str) -> str:
    before, after = text[:at].rstrip(), text[at:].lstrip()
    if not after:
        return f"{_where(text, at)}: the JSON ends too soon; is it cut short?"
    if cause.startswith("Expecting ','") and re.match(r"""["'{[\w-]""", after):
        missing = _where(text, len(before))
        return f"{missing}: a comma is missing here, before the value at {_where(text, at)}"
    return f"{_where(text, at)}: this is not valid JSON ({cause.removesuffix(' at')})"


def _parse_slips(text: str, file: str, log: Log) -> Any:
    text, comments = _without(_COMMENTS, text)
    text, commas = _without(_TRAILING_COMMAS, text)
    if comments:
        message = f"comments ({len(comments)} in all) are not JSON, and the game may refuse them"
        log.add("warning", file, f"{_where(text, comments[0])}: {message}")
    for number, at in enumerate(commas[:_MOST_COMMAS_NAMED], 1):
        more = len(commas) - number if number == _MOST_COMMAS_NAMED else 0
        message = "trailing commas are not JSON, and the game may refuse them; remove this one"
        message += f" and the {more} after it" if more else ""
        log.add("warning", file, f"{_where(text, at)}: {message}")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        at, cause = error.pos, error.msg
    if len(text) <= BARE_WORDS_BYTES and re.match(r"['\w$]", text[at : at + 1]) and text.strip():
        import json5

        value, failure, reached = json5.parse(text)
        if not failure:
            message = "bare words and single quotes are not JSON, and the game may refuse them"
            log.add("warning", file, f"{_where(text, at)}: {message}")
            return value
        if reached > at and not cause.startswith("Expecting ','"):
            ends_a_value = re.search(r"""["'}\]\w]\s+\Z""", text[max(0, reached - 200) : reached])
            at, cause = reached, "Expecting ','" if ends_a_value else cause
    raise FormatError(file, _why(text, at, cause))


def parse_leniently(data: bytes, file: str, log: Log) -> Any:
    limits.check(file, len(data), JSON_BYTES, "bytes of JSON")
    limits.check(file, data.count(b","), JSON_VALUES, "JSON values")
    text = decode(data, file)
    if not data.endswith(text.encode(errors="replace")):
        log.add("warning", file, "this is not UTF-8, which is all that the game reads; save it so")
    check_json_depth(text, file)
    try:
        try:
            return json.loads(text)
        except json.JSONDecodeError:
            return _parse_slips(text, file, log)
    except FormatError:
        raise
    except (RecursionError, ValueError):
        raise FormatError(file, "the JSON nests too deeply, or holds an endless number") from None
