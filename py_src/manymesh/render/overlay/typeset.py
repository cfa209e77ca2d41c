"""Lays strings out as rows of quads, and remembers the result."""

from array import array
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from manymesh.render.overlay.atlas import GlyphAtlas
from manymesh.render.overlay.pieces import pieces

# A row is x, y, width, height, u0, v0, u1, v1, fill, radius, paint, in float32.
ROW_FLOATS = 11
# `fill`, which shaders/overlay.frag reads.
SOLID, IMAGE, OPAQUE_IMAGE, GLYPH, EMOJI = range(5)
FILLS = 8  # In a bank, this times its image's place is added to a quad's fill.
# `paint`: which of its element's colours a quad takes.
INK, PLATE, SHADOW, WHITE = range(4)

_REMEMBERED_STRINGS = 20_000


class Face(NamedTuple):
    """All that decides a string's quads."""

    font: str
    bold: bool
    size_px: int
    align: tuple[float, float]
    plate: bool
    shadow: bool


class Typesetter:
    def __init__(self, atlas: GlyphAtlas) -> None:
        self.atlas = atlas
        self._generation = atlas.generation
        self._rows: dict[Face, dict[str, bytes]] = {}
        self._remembered = 0

    def rows(self, strings: Sequence[str], face: Face) -> list[bytes]:
        """Each string's rows, in atlas pixels from its point of alignment."""
        if self._generation != self.atlas.generation or self._remembered > _REMEMBERED_STRINGS:
            self._generation, self._remembered = self.atlas.generation, 0
            self._rows.clear()
        known = self._rows.setdefault(face, {})
        for string in strings:
            if string not in known:
                known[string] = self._lay_out(string, face)
                self._remembered += 1
        return [known[string] for string in strings]

    def width_px(self, line: str, font: str, bold: bool, size_px: int) -> int:
        font_css = _font_css(font, bold, size_px)
        return sum(self.atlas.advance_px(text, font_css) for text, _ in pieces(line))

    def _lay_out(self, string: str, face: Face) -> bytes:
        size = face.size_px
        font_css = _font_css(face.font, face.bold, size)
        lines = [
            [(self.atlas.glyph(text, font_css), is_emoji) for text, is_emoji in pieces(line)]
            for line in string.splitlines()
        ]
        widths = [sum(glyph.advance_px for glyph, _ in line) for line in lines]
        if not any(widths):
            return b""
        line_height = round(size * 1.25)
        pad_x, pad_y = (round(size * 0.5), round(size * 0.2)) if face.plate else (0, 0)
        width, height = max(widths) + 2 * pad_x, line_height * len(lines) + 2 * pad_y
        left, top = -round(width * face.align[0]), -round(height * face.align[1])

        plate, shadows, glyphs = array("f"), array("f"), array("f")
        if face.plate:
            plate.extend((left, top, width, height, 0, 0, 0, 0, SOLID, size * 0.35, PLATE))
        drop = max(1, round(size / 14))
        baseline = top + pad_y + round(size * 0.96)
        for line, line_width in zip(lines, widths, strict=True):
            pen = left + pad_x + round((max(widths) - line_width) * face.align[0])
            for (u, v, w, h, x, y, advance), is_emoji in line:
                if w:
                    x, y = pen + x, baseline + y
                    uv = [each / self.atlas.size_px for each in (u, v, u + w, v + h)]
                    fill, paint = (EMOJI, WHITE) if is_emoji else (GLYPH, INK)
                    glyphs.extend((x, y, w, h, *uv, fill, 0, paint))
                    if face.shadow:
                        shadows.extend((x + drop, y + drop, w, h, *uv, GLYPH, 0, SHADOW))
                pen += advance
            baseline += line_height
        return (plate + shadows + glyphs).tobytes()


@lru_cache(maxsize=64)
def _font_css(font: str, bold: bool, size_px: int) -> str:
    return f"{'bold ' * bold}{size_px}px {_families(font)}"


def _families(font: str) -> str:
    """A canvas ignores the whole font, size included, if a name such as 3270 is not quoted."""
    generic = ("serif", "sans-serif", "monospace", "cursive", "fantasy", "system-ui")
    names = (name.strip(" \"'").replace("\\", "").replace('"', "") for name in font.split(","))
    listed = [name if name in generic else f'"{name}"' for name in names if name]
    return ", ".join(listed if listed and listed[-1] in generic else [*listed, "sans-serif"])
