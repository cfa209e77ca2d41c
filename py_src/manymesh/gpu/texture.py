"""Textures: images that the browser decodes, at the size now needed, and tables of floats."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.gpu.device import Device
from manymesh.model.material import Texture
from manymesh.model.problems import Problem

_MAGENTA, _DARK = (255, 0, 255, 255), (24, 24, 24, 255)
_PLACEHOLDER = np.tile(np.array([[_MAGENTA, _DARK], [_DARK, _MAGENTA]], np.uint8), (4, 4, 1))
_PLACEHOLDER_PX = 64
_WHITE = np.full((1, 1, 4), 255, np.uint8)
_FLOAT_FORMATS = {
    "float32": (C.RGBA32F, C.RGBA, C.FLOAT, C.NEAREST),
    "float16": (C.RGBA16F, C.RGBA, C.HALF_FLOAT, C.LINEAR),
    "uint32": (C.RGB9_E5, C.RGB, C.UNSIGNED_INT_5_9_9_9_REV, C.LINEAR),
}


def _resampled(pixels: NDArray[Any], width: int, height: int) -> NDArray[Any]:
    if pixels.shape[:2] == (height, width):
        return pixels
    rows, columns = pixels.shape[:2]
    if rows % height == 0 and columns % width == 0:
        blocks = pixels.reshape(height, rows // height, width, columns // width, 4)
        return np.array(np.rint(blocks.mean(axis=(1, 3), dtype=np.float32)), np.uint8)
    nearest = pixels[np.arange(height) * rows // height][:, np.arange(width) * columns // width]
    return np.ascontiguousarray(nearest)


class ImageTexture:
    """One image, or an array of them. It is white until its first decode has finished.

    Changing `limit_px` decodes again at the new size, and frees the old storage once the new is
    ready. The layers of an array are all stretched to the size of the largest.
    """

    format = C.SRGB8_ALPHA8
    while_loading, if_missing = _WHITE, _PLACEHOLDER

    def __init__(
        self,
        device: Device,
        layers: tuple[Texture, ...],
        is_array: bool,
        extras: tuple[Texture, ...] = (),
    ) -> None:
        given, layers = len(layers), layers[: device.max_layers]
        self._device, self.layers = device, layers
        self._images = images = layers + extras  # The extras are decoded alike, for a subclass.
        self.target = C.TEXTURE_2D_ARRAY if is_array else C.TEXTURE_2D
        self.handle = 0
        self.limit_px = device.max_texture_px
        self.full_size_px: tuple[int, int] | None = None
        self.size_px = (0, 0)
        self._stored_limit_px: int | None = None
        self.problems: list[Problem] = []
        if given > len(layers):
            message = f"this device holds {len(layers)} of its {given} layers; the last stands in"
            self.problems.append(Problem("note", layers[0].name or "texture", message))
        self._encoded = {index: layer.data for index, layer in enumerate(images) if layer.data}
        self._decoding: dict[int, int] = {}
        for layer in images:
            if not layer.data and layer.pixels is None:
                self._report(layer, "the image is missing")
        self._decode((0, 0))

    @property
    def nbytes(self) -> int:
        """With the mipmaps, which add a third."""
        return self.size_px[0] * self.size_px[1] * len(self.layers) * 4 * 4 // 3

    def measure(self) -> None:
        """Learns `full_size_px`, once the first decode has finished."""
        if self.full_size_px is None and (sizes := self._decoded_sizes()) is not None:
            sizes += [each.pixels.shape[1::-1] for each in self._images if each.pixels is not None]
            widths, heights = zip(*sizes or [(_PLACEHOLDER_PX, _PLACEHOLDER_PX)], strict=True)
            self.full_size_px = max(widths), max(heights)

    def advance(self) -> bool:
        """Takes the next step towards the wanted size; False while waiting for the browser."""
        if self._stored_limit_px == self.limit_px and not self._decoding:
            return True
        while self.full_size_px and (sizes := self._decoded_sizes()) is not None:
            wanted = self._size_within(self.limit_px)
            if wanted != self.size_px or self._stored_limit_px is None:
                if sizes != [self._source_px(wanted)] * len(self._encoded):
                    self._decode(self._source_px(wanted))
                    continue
                self._store(wanted)
            self._stop_decoding()
            self._stored_limit_px = self.limit_px
            return True
        if not self.handle:
            self._store((1, 1), self.while_loading)
        return False

    def _size_within(self, limit_px: int) -> tuple[int, int]:
        assert self.full_size_px
        width, height = self.full_size_px
        shrink = min(1.0, min(limit_px, self._device.max_texture_px) / max(width, height))
        return max(1, round(width * shrink)), max(1, round(height * shrink))

    def _source_px(self, stored_px: tuple[int, int]) -> tuple[int, int]:
        """The size at which the images are sent, for storage of this size."""
        return stored_px

    def _decoded_sizes(self) -> list[Any] | None:
        """None while any decode is under way. One that failed is dropped, and reported."""
        sizes = {index: self._device.gl.imageSize(image) for index, image in self._decoding.items()}
        if None in sizes.values():
            return None
        for index in [index for index, size in sizes.items() if size == (0, 0)]:
            self._report(self._images[index], "the browser cannot decode this image")
            self._discard(self._decoding.pop(index))
            del sizes[index], self._encoded[index]
        return list(sizes.values())

    def release(self) -> None:
        self._stop_decoding()
        self._device.delete(self.handle)

    def _report(self, layer: Texture, cause: str) -> None:
        shows = layer in self.layers and self.if_missing is _PLACEHOLDER
        message = f"{cause}, so " + ("a placeholder is drawn" if shows else "it is not used")
        self.problems.append(Problem("warning", layer.name or "texture", message))

    def _decode(self, size_px: tuple[int, int]) -> None:
        self._stop_decoding()
        for index, data in self._encoded.items():
            self._decoding[index] = self._device.gl.decodeImage(data, *size_px)
            self._device.images.add(self._decoding[index])

    def _stop_decoding(self) -> None:
        while self._decoding:
            self._discard(self._decoding.popitem()[1])

    def _discard(self, image: int) -> None:
        self._device.images.discard(image)
        self._device.gl.deleteImage(image)

    def _store(self, size_px: tuple[int, int], stand_in: NDArray[Any] | None = None) -> None:
        gl, target = self._device.gl, self.target
        self._device.delete(self.handle)
        self.handle, self.size_px = self._device.create("Texture"), size_px
        gl.bindTexture(target, self.handle)
        storage = target, max(size_px).bit_length(), self.format, *size_px
        if target == C.TEXTURE_2D:
            gl.texStorage2D(*storage)
        else:
            gl.texStorage3D(*storage, len(self.layers))
        self._fill(stand_in)

    def _fill(self, stand_in: NDArray[Any] | None) -> None:
        """Writes every level of the storage, which is bound."""
        for index in range(len(self.layers)):
            self._send(self.target, index, index, stand_in)
        self._device.gl.generateMipmap(self.target)

    def _send(
        self, target: int, index: int, layer: int, stand_in: NDArray[Any] | None = None
    ) -> None:
        """Copies one of the images into a layer of the bound texture."""
        gl = self._device.gl
        size_px = self._source_px(self.size_px) if stand_in is None else self.size_px
        if stand_in is None and index in self._decoding:
            gl.texSubImageFromImage(target, 0, 0, 0, layer, self._decoding[index])
            return
        sources = stand_in, self._images[index].pixels, self.if_missing
        source = next(each for each in sources if each is not None)
        data = C.RGBA, C.UNSIGNED_BYTE, _resampled(source, *size_px)
        if target == C.TEXTURE_2D:
            gl.texSubImage2D(target, 0, 0, 0, *size_px, *data)
        else:
            gl.texSubImage3D(target, 0, 0, 0, layer, *size_px, 1, *data)


class MapTexture(ImageTexture):
    """A material's map. Until it is decoded, or if it cannot be, it is one that changes nothing."""

    def __init__(
        self, device: Device, image: Texture, is_srgb: bool, neutral: tuple[int, ...]
    ) -> None:
        self.format = C.SRGB8_ALPHA8 if is_srgb else C.RGBA8
        self.while_loading = self.if_missing = np.array([[neutral]], np.uint8)
        super().__init__(device, (image,), is_array=False)


def float_texture(device: Device, texels: NDArray[Any]) -> int:
    """A table of (height, width, 4) floats, or of (height, width) words of `shared_exponent`.

    Whole floats are for texelFetch, and the others are filtered.
    """
    gl, handle, (height, width) = device.gl, device.create("Texture"), texels.shape[:2]
    stored, *given, filtering = _FLOAT_FORMATS[texels.dtype.name]
    gl.bindTexture(C.TEXTURE_2D, handle)
    gl.texStorage2D(C.TEXTURE_2D, 1, stored, width, height)
    gl.texSubImage2D(C.TEXTURE_2D, 0, 0, 0, width, height, *given, texels)
    for name in C.TEXTURE_MIN_FILTER, C.TEXTURE_MAG_FILTER:
        gl.texParameteri(C.TEXTURE_2D, name, filtering)
    return handle


def shared_exponent(rgb: NDArray[Any]) -> NDArray[np.uint32]:
    """Words of RGB9_E5, which is finer than an .hdr, and quicker to sample than half floats."""
    red, green, blue = np.moveaxis(rgb.clip(0, 511 * 2**7), -1, 0)
    peak = np.maximum(np.maximum(red, green), np.maximum(blue, 2**-16))
    exponent = np.frexp(peak * (512 / 511.49))[1]  # So that the peak never rounds up to 512.
    words: NDArray[np.uint32] = (exponent + 15).astype(np.uint32)
    steps = np.ldexp(np.float32(1), 9 - exponent)
    for channel in blue, green, red:
        words = words << 9 | (channel * steps + 0.5).astype(np.uint32)
    return words
