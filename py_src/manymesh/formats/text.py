"""Bytes to text, for every reader."""

import re
from itertools import accumulate
from typing import Any

from manymesh.formats import limits
from manymesh.model.problems import FormatError

# Files that are nearly all digits give a detector too little to tell many code pages apart.
_CODE_PAGES = ("cp1252", "cp1251", "latin_1")
_UNICODE = ("ascii", "utf_8", "utf_16", "utf_32")


def decode(data: bytes, file: str, code_pages: tuple[str, ...] = _CODE_PAGES) -> str:
    from charset_normalizer import from_bytes

    # The default threshold takes rows of numbers and slashes for noise.
    matches = from_bytes(data, cp_isolation=[*_UNICODE, *code_pages], threshold=1e9)
    # Bytes are hardly ever valid Unicode by chance, though emoji make it score as noise.
    text = str(min(matches, key=lambda match: match.encoding in code_pages)).rstrip("\0")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise FormatError(
            file, f"line {line} is binary data; if the file is text, save it as UTF-8"
        )
    return text


def check_json_depth(text: str, file: str) -> None:
    """Deep nesting overflows the browser's stack, which ends Python rather than raising."""
    unquoted = re.sub(r'"(?:[^"\\]++|\\.)*+"?', "", text)
    steps = (1 if bracket in "[{" else -1 for bracket in re.findall(r"[][{}]", unquoted))
    limits.check(file, max(accumulate(steps), default=0), limits.JSON_DEPTH, "levels of JSON")


def parse_json(data: bytes, file: str) -> Any:
    import json

    text = decode(data, file)
    check_json_depth(text, file)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise FormatError(file, f"{where}: this is not valid JSON ({error.msg})") from None
    except ValueError:
        raise FormatError(file, "the JSON holds a number with thousands of digits") from None


def excerpt(text: str, length: int = 60) -> str:
    """A piece of a file, quoted and cut to fit in a message."""
    return repr(text if len(text) <= length else text[:length] + "…")
