"""One texture that holds every glyph in use, rasterised by the browser on first use."""

from typing import NamedTuple

from manymesh.gl import constants as C
from manymesh.gpu.device import Device

_FIRST_SIZE_PX = 512
_GUTTER_PX = 1  # So that filtering never reaches a neighbour.


class Glyph(NamedTuple):
    """A place in the atlas, and where its top left corner goes relative to the pen."""

    u_px: int
    v_px: int
    width_px: int
    height_px: int
    x_px: int
    y_px: int
    advance_px: int


class AtlasFullError(Exception):
    """Call `make_room`, and lay the frame out again."""


class GlyphAtlas:
    def __init__(self, device: Device) -> None:
        self._device, self._gl = device, device.gl
        self._most_px = min(4096, device.max_texture_px)
        self.size_px = _FIRST_SIZE_PX
        self.texture = 0
        self.generation = 0  # Glyphs of an earlier generation are gone.
        self.dropped = 0  # Glyphs that did not fit in the largest atlas.
        self._glyphs: dict[tuple[str, str], Glyph] = {}
        self._advances_px: dict[tuple[str, str], int] = {}
        self._shelves: list[list[int]] = []  # top, height, width used
        self._last_resort = False

    def glyph(self, text: str, font_css: str) -> Glyph:
        key = text, font_css
        if key not in self._glyphs:
            self._glyphs[key] = self._rasterize(text, font_css)
        return self._glyphs[key]

    def advance_px(self, text: str, font_css: str) -> int:
        """The same as its glyph's, but it takes no room in the atlas."""
        key = text, font_css
        if key not in self._advances_px:
            image, *_, advance = self._gl.rasterizeText(text, font_css)
            self._gl.deleteImage(image)
            self._advances_px[key] = round(advance)
        return self._advances_px[key]

    def make_room(self, attempt: int) -> None:
        """First forget the glyphs of earlier frames, then grow, and at last leave some out."""
        self._last_resort = attempt > 0 and self.size_px == self._most_px
        if attempt > 0:
            self.size_px = min(self.size_px * 2, self._most_px)
        self._device.delete(self.texture)
        self.texture = self.dropped = 0
        self.generation += 1
        self._glyphs.clear()
        self._advances_px.clear()
        self._shelves.clear()

    def end_layout(self) -> None:
        self._last_resort = False

    def handle(self) -> int:
        """The texture, which is made on first use."""
        if not self.texture:
            gl, self.texture = self._gl, self._device.create("Texture")
            gl.bindTexture(C.TEXTURE_2D, self.texture)
            gl.texStorage2D(C.TEXTURE_2D, 1, C.RGBA8, self.size_px, self.size_px)
            gl.texParameteri(C.TEXTURE_2D, C.TEXTURE_MIN_FILTER, C.LINEAR)
        return self.texture

    def _rasterize(self, text: str, font_css: str) -> Glyph:
        image, width, height, left, ascent, advance = self._gl.rasterizeText(text, font_css)
        try:
            place = None if text.isspace() else self._place(width, height)
            if place is None:
                return Glyph(0, 0, 0, 0, 0, 0, round(advance))
            self._gl.bindTexture(C.TEXTURE_2D, self.handle())
            self._gl.texSubImageFromImage(C.TEXTURE_2D, 0, *place, 0, image)
            return Glyph(*place, width, height, -round(left), -round(ascent), round(advance))
        finally:
            self._gl.deleteImage(image)

    def _place(self, width: int, height: int) -> tuple[int, int] | None:
        width += _GUTTER_PX
        height = -(-(height + _GUTTER_PX) // 8) * 8  # Few kinds of shelf waste little.
        room = self.size_px - width
        shelf = next((s for s in self._shelves if s[1] == height and s[2] <= room), None)
        if shelf is None:
            top = sum(self._shelves[-1][:2]) if self._shelves else _GUTTER_PX
            if top + height > self.size_px or room < _GUTTER_PX:
                if not self._last_resort:
                    raise AtlasFullError
                self.dropped += 1
                return None
            shelf = [top, height, _GUTTER_PX]
            self._shelves.append(shelf)
        shelf[2] += width
        return shelf[2] - width, shelf[0]
