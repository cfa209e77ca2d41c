"""A line of text as a texture. The browser draws it at once, so there is nothing to wait for."""

from manymesh.gl import constants as C
from manymesh.gpu.device import Device
from manymesh.gpu.texture import ImageTexture
from manymesh.model.lettering import Lettering

_EM_PX = 48
_ABOVE_BASELINE_EMS, _BELOW_BASELINE_EMS = 0.98, 0.27


class TextTexture(ImageTexture):
    """It has one size, whatever the distance."""

    def __init__(self, device: Device, lettering: Lettering) -> None:
        super().__init__(device, (), is_array=False)
        self.layers, self._text = (lettering,), lettering.text

    def measure(self) -> None:
        pass

    def advance(self) -> bool:
        if not self.handle:
            self._draw()
        return True

    def _draw(self) -> None:
        gl, most_px = self._device.gl, self._device.max_texture_px
        em_px = _EM_PX
        while True:
            font_css = f"600 {em_px}px sans-serif"
            image, width, height, _, ascent, _ = gl.rasterizeText(self._text, font_css)
            top = max(0, round(_ABOVE_BASELINE_EMS * em_px - ascent))
            below = max(height - round(ascent), round(_BELOW_BASELINE_EMS * em_px))
            self.size_px = width, top + round(ascent) + below
            if max(self.size_px) <= most_px or em_px == 1:
                break
            gl.deleteImage(image)
            em_px //= 2
        self.handle = self._device.create("Texture")
        gl.bindTexture(C.TEXTURE_2D, self.handle)
        levels = max(self.size_px).bit_length()
        gl.texStorage2D(C.TEXTURE_2D, levels, C.SRGB8_ALPHA8, *self.size_px)
        gl.texSubImageFromImage(C.TEXTURE_2D, 0, 0, top, 0, image)
        gl.deleteImage(image)
        gl.generateMipmap(C.TEXTURE_2D)
