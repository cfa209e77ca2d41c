"""MockGL's textures, samplers and images."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.gl.protocol import Data, TextImage
from manymesh.testing.mock.buffers import as_bytes
from manymesh.testing.mock.context import (
    COMPARISONS,
    Context,
    GLObject,
    check_enum,
    check_not_negative,
    invalid_operation,
    invalid_value,
)
from manymesh.testing.mock.formats import CHANNELS, FORMATS
from manymesh.testing.mock.images import image_size, text_metrics
from manymesh.testing.mock.store import Store

BINDINGS = {
    C.TEXTURE_2D: C.TEXTURE_BINDING_2D,
    C.TEXTURE_3D: C.TEXTURE_BINDING_3D,
    C.TEXTURE_2D_ARRAY: C.TEXTURE_BINDING_2D_ARRAY,
}
_LAYERED = (C.TEXTURE_3D, C.TEXTURE_2D_ARRAY)
_WRAPS = (C.REPEAT, C.CLAMP_TO_EDGE, C.MIRRORED_REPEAT)
_MIPMAPPED = range(C.NEAREST_MIPMAP_NEAREST, C.LINEAR_MIPMAP_LINEAR + 1)
# Each parameter's default, and its valid values where they are enums.
_SAMPLING: dict[int, tuple[float, Container[int] | None]] = {
    C.TEXTURE_MIN_FILTER: (C.NEAREST_MIPMAP_LINEAR, (C.NEAREST, C.LINEAR, *_MIPMAPPED)),
    C.TEXTURE_MAG_FILTER: (C.LINEAR, (C.NEAREST, C.LINEAR)),
    C.TEXTURE_WRAP_S: (C.REPEAT, _WRAPS),
    C.TEXTURE_WRAP_T: (C.REPEAT, _WRAPS),
    C.TEXTURE_WRAP_R: (C.REPEAT, _WRAPS),
    C.TEXTURE_COMPARE_MODE: (C.NONE, (C.NONE, C.COMPARE_REF_TO_TEXTURE)),
    C.TEXTURE_COMPARE_FUNC: (C.LEQUAL, COMPARISONS),
    C.TEXTURE_MIN_LOD: (-1000, None),
    C.TEXTURE_MAX_LOD: (1000, None),
}
_ANISOTROPY = "EXT_texture_filter_anisotropic"


@dataclass(eq=False)
class Sampler(GLObject):
    parameters: dict[int, Any] = field(
        default_factory=lambda: {pname: default for pname, (default, _) in _SAMPLING.items()}
    )


@dataclass(eq=False)
class Texture(GLObject):
    sampler: Sampler = field(default_factory=Sampler)
    target: int = 0
    format: int = 0
    size: tuple[int, int, int] = (0, 0, 0)
    levels: int = 0
    base_level: int = 0
    max_level: int = 1000
    store: Store | None = None  # Level 0, once an array has been uploaded to it.

    def level_size(self, level: int) -> tuple[int, int, int]:
        width, height, depth = (max(side >> level, 1) for side in self.size)
        return width, height, depth if self.target == C.TEXTURE_3D else self.size[2]

    @property
    def nbytes(self) -> int:
        sizes = map(self.level_size, range(self.levels))
        return sum(w * h * d * FORMATS[self.format].texel_bytes for w, h, d in sizes)


class Textures(Context):
    texture_bytes_received = 0
    """Bytes uploaded to textures from arrays since the log was cleared."""
    _images: dict[int, tuple[int, int]]

    def _reset(self) -> None:
        super()._reset()
        self._state[C.ACTIVE_TEXTURE] = C.TEXTURE0
        for unit in range(self.limits[C.MAX_COMBINED_TEXTURE_IMAGE_UNITS]):
            for pname in (*BINDINGS.values(), C.SAMPLER_BINDING):
                self._state[pname, unit] = None

    def _query(self, pname: int) -> Any:
        if pname == C.SAMPLER_BINDING or pname in BINDINGS.values():
            return self._state[pname, self._unit]
        if pname == C.MAX_TEXTURE_MAX_ANISOTROPY_EXT and _ANISOTROPY in self._enabled_extensions:
            return 16.0
        return super()._query(pname)

    def live_objects(self) -> Counter[str]:
        return super().live_objects() + Counter(image=len(self._images))

    @property
    def texture_memory(self) -> int:
        """Bytes held by all live textures, with their mipmaps."""
        return sum(each.nbytes for each in self._objects.values() if isinstance(each, Texture))

    @property
    def _unit(self) -> int:
        return int(self._state[C.ACTIVE_TEXTURE] - C.TEXTURE0)

    def _bound_texture(self, target: int, targets: Container[int] = BINDINGS) -> Texture:
        check_enum(target, targets, "texture target")
        texture: Texture | None = self._state[BINDINGS[target], self._unit]
        if texture is None:
            raise invalid_operation(f"unit {self._unit} has no {C.name_of(target)} bound")
        return texture

    def _renderable(self, format: int) -> bool:
        if FORMATS[format].kind in ("half", "float"):
            is_enabled = "EXT_color_buffer_float" in self._enabled_extensions
            return is_enabled and format not in (C.RGB32F, C.RGB9_E5)
        return True

    def _filterable(self, format: int) -> bool:
        kind = FORMATS[format].kind
        linear_floats = "OES_texture_float_linear" in self._enabled_extensions
        return kind in ("unorm", "half") or (kind == "float" and linear_floats)

    def createTexture(self) -> int:
        return self._create(Texture())

    def deleteTexture(self, texture: int, /) -> None:
        self._delete(texture, Texture)

    def activeTexture(self, unit: int, /) -> None:
        units = range(C.TEXTURE0, C.TEXTURE0 + self.limits[C.MAX_COMBINED_TEXTURE_IMAGE_UNITS])
        check_enum(unit, units, "texture unit (TEXTURE0 + n)")
        self._state[C.ACTIVE_TEXTURE] = unit

    def bindTexture(self, target: int, texture: int, /) -> None:
        check_enum(target, BINDINGS, "texture target")
        found = self._get_or_none(texture, Texture)
        if found:
            if found.target not in (0, target):
                raise invalid_operation(f"texture {texture} is a {C.name_of(found.target)}")
            found.target = target
        self._state[BINDINGS[target], self._unit] = found

    def _set_sampling(self, sampler: Sampler, pname: int, value: float) -> None:
        if pname == C.TEXTURE_MAX_ANISOTROPY_EXT and _ANISOTROPY in self._enabled_extensions:
            if value < 1:
                raise invalid_value(f"anisotropy is at least 1, not {value}")
        else:
            check_enum(pname, _SAMPLING, "sampling parameter")
            if allowed := _SAMPLING[pname][1]:
                check_enum(int(value), allowed, C.name_of(pname))
        sampler.parameters = sampler.parameters | {pname: value}  # Draws keep the old dict.

    def texParameterf(self, target: int, pname: int, value: float, /) -> None:
        texture = self._bound_texture(target)
        if pname in (C.TEXTURE_BASE_LEVEL, C.TEXTURE_MAX_LEVEL):
            check_not_negative(level=int(value))
            setattr(
                texture, "max_level" if pname == C.TEXTURE_MAX_LEVEL else "base_level", int(value)
            )
        else:
            self._set_sampling(texture.sampler, pname, value)

    def texParameteri(self, target: int, pname: int, value: int, /) -> None:
        Textures.texParameterf(self, target, pname, value)

    def texStorage2D(
        self, target: int, levels: int, internal_format: int, width: int, height: int, /
    ) -> None:
        texture = self._bound_texture(target, (C.TEXTURE_2D,))
        self._allocate(texture, levels, internal_format, (width, height, 1))

    def texStorage3D(
        self, target: int, levels: int, internal_format: int, width: int, height: int, depth: int, /
    ) -> None:
        texture = self._bound_texture(target, _LAYERED)
        self._allocate(texture, levels, internal_format, (width, height, depth))

    def _allocate(
        self, texture: Texture, levels: int, format: int, size: tuple[int, int, int]
    ) -> None:
        check_enum(format, FORMATS, "sized format")
        volume = texture.target == C.TEXTURE_3D
        most = self.limits[C.MAX_3D_TEXTURE_SIZE if volume else C.MAX_TEXTURE_SIZE]
        layers = most if volume else self.limits[C.MAX_ARRAY_TEXTURE_LAYERS]
        if min(*size, levels) < 1 or max(size[:2]) > most or size[2] > layers:
            raise invalid_value(
                f"size {size} with {levels} levels is empty, or beyond {(most, most, layers)}"
            )
        if levels > max(size if volume else size[:2]).bit_length():
            raise invalid_operation(f"size {size} cannot have {levels} levels")
        if texture.levels:
            raise invalid_operation(f"texture {texture.handle} has immutable storage already")
        texture.format, texture.size, texture.levels = format, size, levels

    def _check_region(
        self, texture: Texture, level: int, corner: tuple[int, ...], size: tuple[int, ...]
    ) -> None:
        if min(level, *corner, *size) < 0:
            raise invalid_value(f"level {level}, corner {corner} or size {size} is negative")
        if level >= texture.levels:
            raise invalid_operation(f"texture {texture.handle} has no storage for level {level}")
        room = texture.level_size(level)
        if any(at + side > most for at, side, most in zip(corner, size, room, strict=True)):
            raise invalid_value(f"{size} at {corner} does not fit a level of size {room}")

    def texSubImage2D(
        self, target: int, level: int, x: int, y: int, width: int, height: int,
        format: int, type: int, data: Data, /,
    ) -> None:  # fmt: skip
        texture = self._bound_texture(target, (C.TEXTURE_2D,))
        self._check_unpacking()
        self._upload(texture, level, (x, y, 0), (width, height, 1), format, type, as_bytes(data))

    def texSubImage2DFromBuffer(
        self, target: int, level: int, x: int, y: int, width: int, height: int,
        format: int, type: int, offset: int, /,
    ) -> None:  # fmt: skip
        texture = self._bound_texture(target, (C.TEXTURE_2D,))
        if not (buffer := self._state[C.PIXEL_UNPACK_BUFFER_BINDING]):
            raise invalid_operation("no buffer is bound to PIXEL_UNPACK_BUFFER")
        received, source = self.texture_bytes_received, buffer.store.data[offset:]
        self._upload(texture, level, (x, y, 0), (width, height, 1), format, type, source)
        self.texture_bytes_received = received  # They were on the GPU already.

    def texSubImage3D(
        self, target: int, level: int, x: int, y: int, z: int, width: int, height: int, depth: int,
        format: int, type: int, data: Data, /,
    ) -> None:  # fmt: skip
        texture = self._bound_texture(target, _LAYERED)
        self._check_unpacking()
        self._upload(
            texture, level, (x, y, z), (width, height, depth), format, type, as_bytes(data)
        )

    def _check_unpacking(self) -> None:
        if self._state[C.PIXEL_UNPACK_BUFFER_BINDING]:
            raise invalid_operation("a buffer is bound to PIXEL_UNPACK_BUFFER")

    def _upload(
        self, texture: Texture, level: int, corner: tuple[int, int, int],
        size: tuple[int, int, int], format: int, type: int, source: NDArray[np.uint8],
    ) -> None:  # fmt: skip
        self._check_region(texture, level, corner, size)
        stored, state = FORMATS[texture.format], self._state
        narrowed = stored.kind == "half" and type == C.FLOAT
        if format != stored.format or not (type == stored.type or narrowed):
            raise invalid_operation(
                f"{C.name_of(texture.format)} takes {C.name_of(stored.format)} and "
                f"{C.name_of(stored.type)}, not {C.name_of(format)} and {C.name_of(type)}"
            )
        layered = texture.target in _LAYERED
        if layered and (state[C.UNPACK_FLIP_Y_WEBGL] or state[C.UNPACK_PREMULTIPLY_ALPHA_WEBGL]):
            raise invalid_operation("layers cannot be flipped or premultiplied on upload")
        (x, y, z), (width, height, depth) = corner, size
        if not width * height * depth:
            return
        texel = 4 * CHANNELS[format] if narrowed else stored.texel_bytes
        row_texels, alignment = state[C.UNPACK_ROW_LENGTH] or width, state[C.UNPACK_ALIGNMENT]
        row = -(-row_texels * texel // alignment) * alignment
        image = row * (state[C.UNPACK_IMAGE_HEIGHT] or height)
        start = state[C.UNPACK_SKIP_PIXELS] * texel + state[C.UNPACK_SKIP_ROWS] * row
        start += state[C.UNPACK_SKIP_IMAGES] * image if layered else 0
        end = start + (depth - 1) * image + (height - 1) * row + width * texel
        if end > source.size or state[C.UNPACK_SKIP_PIXELS] + width > row_texels:
            raise invalid_operation(
                f"{size} texels need {end} bytes under the UNPACK_ settings (alignment "
                f"{alignment}, rows of {row_texels}), but the data has {source.size}"
            )
        self.texture_bytes_received += width * height * depth * texel
        if level or texture.format in (C.R11F_G11F_B10F, C.RGB9_E5):
            return
        shape, strides = (depth, height, width, texel), (image, row, texel, 1)
        texels = np.ndarray(shape, np.uint8, source, start, strides)
        if narrowed:
            texels = texels.copy().view(np.float32).astype(np.float16).view(np.uint8)
        texture.store = texture.store or Store((*texture.size[::-1], stored.texel_bytes))
        texture.store.write(
            np.s_[z : z + depth, y : y + height, x : x + width],
            texels[:, ::-1] if state[C.UNPACK_FLIP_Y_WEBGL] else texels,
        )

    def generateMipmap(self, target: int, /) -> None:
        texture = self._bound_texture(target)
        if not texture.levels:
            raise invalid_operation(f"texture {texture.handle} has no storage")
        if not (self._renderable(texture.format) and self._filterable(texture.format)):
            raise invalid_operation(f"{C.name_of(texture.format)} is not renderable and filterable")

    def createSampler(self) -> int:
        return self._create(Sampler())

    def deleteSampler(self, sampler: int, /) -> None:
        self._delete(sampler, Sampler)

    def bindSampler(self, unit: int, sampler: int, /) -> None:
        self._check_index(unit, C.MAX_COMBINED_TEXTURE_IMAGE_UNITS, "the texture unit")
        self._state[C.SAMPLER_BINDING, unit] = self._get_or_none(sampler, Sampler)

    def samplerParameteri(self, sampler: int, pname: int, value: int, /) -> None:
        self._set_sampling(self._get(sampler, Sampler), pname, value)

    def samplerParameterf(self, sampler: int, pname: int, value: float, /) -> None:
        self._set_sampling(self._get(sampler, Sampler), pname, value)

    def _new_image(self, size: tuple[int, int]) -> int:
        image = self._new_handle()
        self._images[image] = size
        return image

    def decodeImage(self, data: Data, /, width: int = 0, height: int = 0) -> int:
        size = image_size(as_bytes(data).tobytes())
        return self._new_image((width, height) if width and height and all(size) else size)

    def imageSize(self, image: int, /) -> tuple[int, int] | None:
        return self._images.get(image, (0, 0))

    def rasterizeText(self, text: str, font_css: str, /) -> TextImage:
        metrics = text_metrics(text, font_css)
        return (self._new_image(metrics[:2]), *metrics)

    def texSubImageFromImage(
        self, target: int, level: int, x: int, y: int, layer: int, image: int, /
    ) -> None:
        size = self._images.get(image, (0, 0))
        if not all(size):
            raise ValueError(f"image {image} is not decoded; check imageSize(image) first")
        texture = self._bound_texture(target)
        self._check_unpacking()
        self._check_region(texture, level, (x, y, layer if target in _LAYERED else 0), (*size, 1))
        if texture.format not in (C.RGBA8, C.SRGB8_ALPHA8):
            raise invalid_operation(f"an image cannot go into {C.name_of(texture.format)}")

    def deleteImage(self, image: int, /) -> None:
        self._images.pop(image, None)
