"""Bytes to text, for every reader."""

import re
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from manymesh.formats import limits
from manymesh.model.problems import FormatError

WINDOWS_CODE_PAGES = ("cp1252", "cp1251", "cp932", "gb18030", "cp949", "big5")
DOS_CODE_PAGES = ("cp437", "cp866", "cp932", "gb18030", "cp949", "big5")
# A backslash that continues a line. Straight after a byte outside ASCII it is half of a Japanese
# or Chinese character, which a name too short to tell its code page has left undecoded.
CONTINUED = r"\\(?<![^\0-\x7f]\\)"
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32")
_BLOCK_BYTES = 1 << 16
_MOST_BLOCKS = 16
# The second byte of an East Asian character may be an ASCII letter or sign.
_WORD = re.compile(rb"(?:[A-Za-z]|[\x80-\xff][\x40-\x7e]?)++")
_GAP = re.compile(rb"[\0-/]|\Z")
_NOT_STRUCTURE = bytes(set(range(256)).difference(b'"[]{}'))


def _telling_bytes(data: bytes) -> bytes:
    """The words that are not ASCII. Among a file's numbers, a detector would overlook them."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")):
        return data[:_BLOCK_BYTES]  # Wide characters cannot be split into words as bytes.
    words: list[bytes] = []
    start = blocks = 0
    while start < len(data) and blocks < _MOST_BLOCKS:
        gap = _GAP.search(data, start + _BLOCK_BYTES)
        block = data[start : gap.end() if gap else None]
        if not block.isascii():
            words += [word for word in _WORD.findall(block) if not word.isascii()]
            blocks += 1
        start += len(block)
    return b"\n".join(dict.fromkeys(words))


def decode(data: bytes, file: str, code_pages: tuple[str, ...] = WINDOWS_CODE_PAGES) -> str:
    encoding = "ascii"
    if sample := _telling_bytes(data):
        # Our wheel has a copy of its own (build_hook.py). The page downloads it on first use.
        chardet = import_module("manymesh_chardet" if find_spec("manymesh_chardet") else "chardet")

        found = chardet.detect(sample, include_encodings=_UNICODE + code_pages, compat_names=False)
        encoding = found["encoding"] or encoding
    text = data.decode(encoding, "replace").rstrip("\0")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise FormatError(
            file, f"line {line} is binary data; if the file is text, save it as UTF-8"
        )
    return text


def check_json_depth(text: str, file: str, most_values: int | None = None) -> None:
    """Refuses JSON that would fill the heap, or overflow the browser's stack and end Python."""
    import numpy as np  # Only here, since `serve` finds files with nothing installed.

    marks = sum(map(text.count, ",[{"))
    limits.check(file, marks, most_values or limits.JSON_VALUES, "values in JSON")
    unescaped = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    chars = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), np.uint8)
    is_quote = chars == ord('"')
    brackets = chars[~(np.logical_xor.accumulate(is_quote) | is_quote)][: 2 * marks]
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    depth = np.cumsum(opens.view(np.int8) * 2 - 1, dtype=np.int32).max(initial=0)
    limits.check(file, int(depth), limits.JSON_DEPTH, "levels of JSON")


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
