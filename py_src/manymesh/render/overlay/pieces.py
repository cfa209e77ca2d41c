"""Cuts a line into the pieces that the atlas stores.

A character whose shape does not depend on its neighbours is a piece by itself, so changing text
reuses its glyphs. Anything else stays together, and the browser shapes it.
"""

import re
import unicodedata
from typing import NamedTuple

# Latin, Greek, Cyrillic, Armenian, punctuation and symbols, kana, Han, Hangul syllables.
_ALONE = (
    r" -\u02ff\u0370-\u0482\u048a-\u058f\u1e00-\u200a\u2010-\u2027\u202f-\u205f\u2070-\u20cf"
    r"\u2100-\u2bff\u3000-\u3029\u3030-\u3098\u309b-\u30ff\u3400-\u9fff\uac00-\ud7a3\uff01-\uff9d"
)
# Hebrew, Arabic and their neighbours, and the controls of direction.
_RIGHT_TO_LEFT = re.compile(
    r"[\u0590-\u08ff\u200f\u202a-\u202e\u2066-\u2069\ufb1d-\ufdff\ufe70-\ufefc"
    r"\U00010800-\U00010fff\U0001e800-\U0001efff]"
)
# Pictures by default. Other symbols become pictures when U+FE0F follows them.
_PICTURE = (
    r"\u231a\u231b\u23e9-\u23ec\u23f0\u23f3\u25fd\u25fe\u2614\u2615\u2648-\u2653\u267f\u2693\u26a1"
    r"\u26aa\u26ab\u26bd\u26be\u26c4\u26c5\u26ce\u26d4\u26ea\u26f2\u26f3\u26f5\u26fa\u26fd\u2705"
    r"\u270a\u270b\u2728\u274c\u274e\u2753-\u2755\u2757\u2795-\u2797\u27b0\u27bf\u2b1b\u2b1c\u2b50"
    r"\u2b55\U0001f000-\U0001faff"
)
_SKIN = r"\U0001f3fb-\U0001f3ff"
_MODIFIER = rf"\ufe0f\u20e3{_SKIN}\U000e0020-\U000e007f"
_MARK = (
    r"\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\u3099\u309a\ufe00-\ufe0e"
)
_PIECE = re.compile(
    rf"(?P<emoji>[\U0001f1e6-\U0001f1ff]{{2}}"
    rf"|(?:[{_PICTURE}]|.[\ufe0f{_SKIN}])(?:[{_MODIFIER}]|\u200d.)*)"
    rf"|[{_ALONE}][{_MARK}]*"
    rf"|[^{_ALONE}{_PICTURE}]+"
)


class Piece(NamedTuple):
    text: str
    is_emoji: bool  # It keeps its own colours.


def pieces(line: str) -> list[Piece]:
    """The pieces of one line, from left to right."""
    line = unicodedata.normalize("NFC", line.expandtabs(4))
    if _RIGHT_TO_LEFT.search(line):
        return [Piece(line, False)]  # Direction is a property of the whole line.
    return [Piece(match[0], bool(match["emoji"])) for match in _PIECE.finditer(line)]
