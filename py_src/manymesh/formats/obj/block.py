"""Cuts OBJ text into lines and tells their kinds apart, a block at a time."""

import re
from typing import NoReturn

import numpy as np

from manymesh.formats.geometry import Array
from manymesh.formats.numerals import plain_nans
from manymesh.formats.text import CONTINUED, excerpt
from manymesh.model.problems import FormatError

BLANK, VERTEX, UV, NORMAL, FACE, OTHER = range(6)
_NEWLINE, _SPACE, _HASH = b"\n #"
# Stands for the line break of a continued line, so that line numbers stay true.
_JOINED = b"\v"
_OTHER_BLANKS = b"\t\v\f\x1a"


def plain_lines(text: bytes) -> bytes:
    """One statement to a line, ended by line feeds, with spaces for other blanks."""

    def join(match: re.Match[bytes]) -> bytes:
        line_start = text.rfind(b"\n", 0, match.start()) + 1
        return match[0] if b"#" in text[line_start : match.start()] else b" " + _JOINED

    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not text.isascii():
        text = text.replace("\xa0".encode(), b" ").replace("\ufeff".encode(), b"")
    if any(blank in text for blank in _OTHER_BLANKS):
        text = text.translate(bytes.maketrans(_OTHER_BLANKS, b" " * len(_OTHER_BLANKS)))
    if b"\\" in text:
        text = re.sub(CONTINUED.encode() + rb" *\n", join, text)
    return text


class Block:
    """Whole lines of text, sorted by the kind of statement."""

    def __init__(self, text: bytes, first_line: int, file: str) -> None:
        self.ends_abruptly = not text.endswith(b"\n")
        text += b"\n" * self.ends_abruptly
        text = plain_nans(text)
        chars = np.frombuffer(text + b"\n\n", np.uint8).copy()
        self.ends = np.flatnonzero(chars[:-2] == _NEWLINE)
        self.starts = np.r_[0, self.ends[:-1] + 1]
        self.text, self.file, self.chars = text, file, chars[:-2]
        self.lengths = self.ends + 1 - self.starts
        self.lines = np.arange(first_line, first_line + len(self.starts) + 1, dtype=np.int32)
        if _JOINED in text:
            self.lines[1:] += np.searchsorted(np.flatnonzero(chars == ord(_JOINED)), self.ends)

        heads = self.starts
        if ((chars[heads] <= _SPACE) & (self.lengths > 1)).any():
            marks = np.flatnonzero((chars > _SPACE) | (chars == _NEWLINE))
            heads = marks[np.searchsorted(marks, heads)]
        first, second, third = chars[heads], chars[heads + 1], chars[heads + 2]
        is_v, one_letter, two_letters = first == ord("v"), second <= _SPACE, third <= _SPACE
        self.kinds = np.full(len(heads), OTHER, np.uint8)
        self.kinds[(first == _NEWLINE) | (first == _HASH)] = BLANK
        self.kinds[is_v & one_letter] = VERTEX
        self.kinds[is_v & two_letters & (second == ord("t"))] = UV
        self.kinds[is_v & two_letters & (second == ord("n"))] = NORMAL
        self.kinds[(first == ord("f")) & one_letter] = FACE
        chars[heads[self.kinds != BLANK]] = _SPACE
        chars[heads[(self.kinds == UV) | (self.kinds == NORMAL)] + 1] = _SPACE

    def arguments(self, kind: int) -> tuple[Array, bytes]:
        """The rows of one kind, and their text without keywords and comments."""
        chosen = self.kinds == kind
        rows = np.flatnonzero(chosen)
        if not len(rows):
            return rows, b""
        if rows[-1] - rows[0] == len(rows) - 1:
            text = self.chars[self.starts[rows[0]] : self.ends[rows[-1]] + 1].tobytes()
        else:
            text = self.chars[np.repeat(chosen, self.lengths)].tobytes()
        return rows, re.sub(rb"#[^\n]*", b"", text) if b"#" in text else text

    def statement(self, row: int) -> str:
        line = self.text[self.starts[row] : self.ends[row]].replace(_JOINED, b"")
        return line.decode(errors="replace").strip()

    def fail(self, row: int, reason: str) -> NoReturn:
        quoted = excerpt(self.statement(row))
        raise FormatError(self.file, f"line {self.lines[row]}: {quoted} {reason}")
