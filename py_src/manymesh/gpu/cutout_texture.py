"""A texture whose alpha is worked on as it is stored, by the GPU, since that has the pixels."""

from typing import Any

from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.gpu.device import Device
from manymesh.gpu.pipeline import Pipeline
from manymesh.gpu.recording import FrameTable, Recording
from manymesh.gpu.texture import ImageTexture
from manymesh.model.material import Texture


class CutoutTexture(ImageTexture):
    """An `alpha_map` multiplies its alpha. With a `cutoff`, it is as holed_texel.glsl wants."""

    def __init__(
        self,
        device: Device,
        layers: tuple[Texture, ...],
        is_array: bool,
        alpha_map: Texture | None,
        cutoff: float | None,
    ) -> None:
        self._alpha_map, self._cutoff = alpha_map, cutoff
        super().__init__(device, layers, is_array, extras=(alpha_map,) if alpha_map else ())

    def _source_px(self, stored_px: tuple[int, int]) -> tuple[int, int]:
        # Shrunk by the browser, thin bars would blur to below the cutoff.
        return self._size_within(self._device.max_texture_px)

    def _fill(self, stand_in: NDArray[Any] | None) -> None:
        if stand_in is not None:
            return super()._fill(stand_in)
        device, gl, count = self._device, self._device.gl, len(self.layers)
        mask = 0
        if self._alpha_map and (count in self._decoding or self._alpha_map.pixels is not None):
            mask = self._staged(C.RGBA8, max(self._source_px(self.size_px)).bit_length())
            self._send(C.TEXTURE_2D, count, 0)
            gl.generateMipmap(C.TEXTURE_2D)
        image, framebuffer = self._staged(C.SRGB8_ALPHA8, 1), device.create("Framebuffer")
        # The smaller levels are made from whole texels, before the largest gets its soft edges.
        for is_for_mipmaps in (True,) if self._cutoff is None else (True, False):
            for layer in range(count):
                if is_for_mipmaps or count > 1:
                    gl.bindTexture(C.TEXTURE_2D, image)
                    self._send(C.TEXTURE_2D, layer, 0)
                self._attach(framebuffer, layer)
                self._draw(framebuffer, image, mask, is_for_mipmaps)
            if is_for_mipmaps:
                gl.bindTexture(self.target, self.handle)
                gl.generateMipmap(self.target)
        for handle in (framebuffer, image, mask):
            device.delete(handle)

    def _staged(self, format: int, levels: int) -> int:
        gl, handle = self._device.gl, self._device.create("Texture")
        gl.bindTexture(C.TEXTURE_2D, handle)
        gl.texStorage2D(C.TEXTURE_2D, levels, format, *self._source_px(self.size_px))
        return handle

    def _attach(self, framebuffer: int, layer: int) -> None:
        gl = self._device.gl
        gl.bindFramebuffer(C.FRAMEBUFFER, framebuffer)
        if self.target == C.TEXTURE_2D:
            gl.framebufferTexture2D(C.FRAMEBUFFER, C.COLOR_ATTACHMENT0, self.target, self.handle, 0)
        else:
            gl.framebufferTextureLayer(C.FRAMEBUFFER, C.COLOR_ATTACHMENT0, self.handle, 0, layer)

    def _draw(self, framebuffer: int, image: int, mask: int, is_for_mipmaps: bool) -> None:
        device, recording, table = self._device, Recording(), FrameTable()
        defines = ["ALPHA_MAP"] * bool(mask) + ["COVERAGE"] * (self._cutoff is not None)
        program = device.program("fullscreen.vert", "cutout_texels.frag", defines)
        recording.draw_into(framebuffer, (0, 0, *self.size_px))
        recording.set_pipeline(Pipeline(program, depth_test=False, cull=False))
        for unit, (name, texture) in enumerate({"image": image, "alpha_map": mask}.items()):
            recording.bind_texture(unit, texture)
            recording.add(program.uniform(name, (unit,)))
        recording.add(program.uniform("target_px", self.size_px))
        recording.add(program.uniform("cutoff", (self._cutoff or 0.0,)))
        recording.add(program.uniform("is_for_mipmaps", (float(is_for_mipmaps),)))
        recording.draw_arrays(device.no_attributes, 3)
        table.update([recording])
        device.gl.replay(table.commands, device.values.floats)
