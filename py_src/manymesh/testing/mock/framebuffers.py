"""MockGL's framebuffers and renderbuffers. It checks their use, and produces no pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.testing.mock.buffers import as_bytes
from manymesh.testing.mock.context import (
    GLError,
    GLObject,
    check_enum,
    check_not_negative,
    invalid_operation,
    invalid_value,
)
from manymesh.testing.mock.formats import CHANNELS, FORMATS
from manymesh.testing.mock.textures import Texture, Textures

_BINDINGS = {
    C.FRAMEBUFFER: C.DRAW_FRAMEBUFFER_BINDING,
    C.DRAW_FRAMEBUFFER: C.DRAW_FRAMEBUFFER_BINDING,
    C.READ_FRAMEBUFFER: C.READ_FRAMEBUFFER_BINDING,
}
_ALL_BITS = C.COLOR_BUFFER_BIT | C.DEPTH_BUFFER_BIT | C.STENCIL_BUFFER_BIT


@dataclass(eq=False)
class Renderbuffer(GLObject):
    format: int = 0
    size: tuple[int, int] = (0, 0)
    samples: int = 0


class Attachment(NamedTuple):
    image: Texture | Renderbuffer
    level: int = 0
    layer: int = 0

    @property
    def size(self) -> tuple[int, int]:
        if isinstance(self.image, Renderbuffer):
            return self.image.size
        present = self.level < self.image.levels and self.layer < self.image.size[2]
        return self.image.level_size(self.level)[:2] if present else (0, 0)

    @property
    def samples(self) -> int:
        return self.image.samples if isinstance(self.image, Renderbuffer) else 0

    @property
    def scalar(self) -> str:
        """The type of shader output that it takes."""
        kind = FORMATS[self.image.format].kind
        return kind if kind in ("int", "uint") else "float"


@dataclass(eq=False)
class Framebuffer(GLObject):
    attachments: dict[int, Attachment] = field(default_factory=dict)
    draw_buffers: tuple[int, ...] = (C.COLOR_ATTACHMENT0,)
    read_buffer: int = C.COLOR_ATTACHMENT0

    @property
    def targets(self) -> dict[int, Attachment]:
        """What each fragment output location writes to."""
        points = enumerate(self.draw_buffers)
        return {at: self.attachments[point] for at, point in points if point in self.attachments}

    @property
    def samples(self) -> int:
        return max((each.samples for each in self.attachments.values()), default=0)


class Framebuffers(Textures):
    def _reset(self) -> None:
        super()._reset()
        self._state |= dict.fromkeys([*_BINDINGS.values(), C.RENDERBUFFER_BINDING])
        size, samples = self._canvas_size, self._canvas_samples
        color = Attachment(Renderbuffer(C.RGBA8, size, samples))
        depth = Attachment(Renderbuffer(C.DEPTH24_STENCIL8, size, samples))
        self._canvas = Framebuffer({C.BACK: color, C.DEPTH_ATTACHMENT: depth}, (C.BACK,), C.BACK)

    def _query(self, pname: int) -> Any:
        drawn = self._framebuffer(C.DRAW_FRAMEBUFFER)
        if 0 <= (index := pname - C.DRAW_BUFFER0) < self.limits[C.MAX_DRAW_BUFFERS]:
            return drawn.draw_buffers[index] if index < len(drawn.draw_buffers) else C.NONE
        if pname == C.READ_BUFFER:
            return self._framebuffer(C.READ_FRAMEBUFFER).read_buffer
        if pname == C.SAMPLES:
            return drawn.samples
        if pname == C.DEPTH_BITS:
            depth = drawn.attachments.get(C.DEPTH_ATTACHMENT)
            bits = {C.DEPTH_COMPONENT16: 16, C.DEPTH_COMPONENT32F: 32}
            return bits.get(depth.image.format, 24) if depth else 0
        return super()._query(pname)

    @property
    def renderbuffer_memory(self) -> int:
        """Bytes held by all live renderbuffers."""
        return sum(
            each.size[0] * each.size[1] * max(each.samples, 1) * FORMATS[each.format].texel_bytes
            for each in self._objects.values()
            if isinstance(each, Renderbuffer) and each.format
        )

    def _framebuffer(self, target: int) -> Framebuffer:
        check_enum(target, _BINDINGS, "framebuffer target")
        return self._state[_BINDINGS[target]] or self._canvas

    def _status(self, framebuffer: Framebuffer) -> int:
        attachments = framebuffer.attachments
        for point, each in attachments.items():
            format = each.image.format
            if not all(each.size) or not self._renderable(format):
                return C.FRAMEBUFFER_INCOMPLETE_ATTACHMENT
            if (FORMATS[format].kind == "depth") != (point == C.DEPTH_ATTACHMENT):
                return C.FRAMEBUFFER_INCOMPLETE_ATTACHMENT
        if not attachments:
            return C.FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT
        if len({each.size for each in attachments.values()}) > 1:
            return C.FRAMEBUFFER_INCOMPLETE_DIMENSIONS
        if len({each.samples for each in attachments.values()}) > 1:
            return C.FRAMEBUFFER_INCOMPLETE_MULTISAMPLE
        if len(set(attachments.values())) < len(attachments):
            return C.FRAMEBUFFER_UNSUPPORTED
        return C.FRAMEBUFFER_COMPLETE

    def _complete(self, target: int) -> Framebuffer:
        framebuffer = self._framebuffer(target)
        status = self._status(framebuffer) if framebuffer.handle else C.FRAMEBUFFER_COMPLETE
        if status != C.FRAMEBUFFER_COMPLETE:
            reason = f"framebuffer {framebuffer.handle} is {C.name_of(status)}"
            raise GLError(C.INVALID_FRAMEBUFFER_OPERATION, reason)
        return framebuffer

    def checkFramebufferStatus(self, target: int, /) -> int:
        return self._status(self._framebuffer(target))

    def createFramebuffer(self) -> int:
        return self._create(Framebuffer())

    def deleteFramebuffer(self, framebuffer: int, /) -> None:
        self._delete(framebuffer, Framebuffer)

    def bindFramebuffer(self, target: int, framebuffer: int, /) -> None:
        self._framebuffer(target)
        found = self._state[_BINDINGS[target]] = self._get_or_none(framebuffer, Framebuffer)
        if target == C.FRAMEBUFFER:
            self._state[C.READ_FRAMEBUFFER_BINDING] = found

    @property
    def _color_points(self) -> range:
        first = C.COLOR_ATTACHMENT0
        return range(first, first + self.limits[C.MAX_COLOR_ATTACHMENTS])

    def _attach(
        self, target: int, point: int, image: Texture | Renderbuffer | None, *where: int
    ) -> None:
        framebuffer = self._framebuffer(target)
        point = C.DEPTH_ATTACHMENT if point == C.DEPTH_STENCIL_ATTACHMENT else point
        check_enum(point, (C.DEPTH_ATTACHMENT, *self._color_points), "attachment")
        if framebuffer is self._canvas:
            raise invalid_operation("nothing can be attached to the canvas; bind a framebuffer")
        if image:
            framebuffer.attachments[point] = Attachment(image, *where)
        else:
            framebuffer.attachments.pop(point, None)

    def _detach(self, image: Texture | Renderbuffer | None) -> None:
        """A deleted image leaves the bound framebuffers only."""
        for framebuffer in map(self._framebuffer, _BINDINGS):
            kept = framebuffer.attachments.items()
            framebuffer.attachments = {at: each for at, each in kept if each.image is not image}

    def deleteTexture(self, texture: int, /) -> None:
        self._detach(self._delete(texture, Texture))

    def framebufferTexture2D(
        self, target: int, attachment: int, texture_target: int, texture: int, level: int, /
    ) -> None:
        check_enum(texture_target, (C.TEXTURE_2D,), "texture target")
        check_not_negative(level=level)
        found = self._get_or_none(texture, Texture)
        if found and found.target != C.TEXTURE_2D:
            raise invalid_operation(f"texture {texture} is not a TEXTURE_2D")
        self._attach(target, attachment, found, level)

    def framebufferTextureLayer(
        self, target: int, attachment: int, texture: int, level: int, layer: int, /
    ) -> None:
        check_not_negative(level=level, layer=layer)
        found = self._get_or_none(texture, Texture)
        if found and found.target not in (C.TEXTURE_2D_ARRAY, C.TEXTURE_3D):
            raise invalid_operation(f"texture {texture} has no layers")
        self._attach(target, attachment, found, level, layer)

    def framebufferRenderbuffer(
        self, target: int, attachment: int, renderbuffer_target: int, renderbuffer: int, /
    ) -> None:
        check_enum(renderbuffer_target, (C.RENDERBUFFER,), "renderbuffer target")
        self._attach(target, attachment, self._get_or_none(renderbuffer, Renderbuffer))

    def createRenderbuffer(self) -> int:
        return self._create(Renderbuffer())

    def deleteRenderbuffer(self, renderbuffer: int, /) -> None:
        self._detach(self._delete(renderbuffer, Renderbuffer))

    def bindRenderbuffer(self, target: int, renderbuffer: int, /) -> None:
        check_enum(target, (C.RENDERBUFFER,), "renderbuffer target")
        self._state[C.RENDERBUFFER_BINDING] = self._get_or_none(renderbuffer, Renderbuffer)

    def renderbufferStorage(
        self, target: int, internal_format: int, width: int, height: int, /
    ) -> None:
        Framebuffers.renderbufferStorageMultisample(self, target, 0, internal_format, width, height)

    def renderbufferStorageMultisample(
        self, target: int, samples: int, internal_format: int, width: int, height: int, /
    ) -> None:
        check_enum(target, (C.RENDERBUFFER,), "renderbuffer target")
        found = self._state[C.RENDERBUFFER_BINDING]
        if found is None:
            raise invalid_operation("no renderbuffer is bound")
        check_not_negative(samples=samples, width=width, height=height)
        check_enum(internal_format, list(filter(self._renderable, FORMATS)), "renderable format")
        if max(width, height) > self.limits[C.MAX_RENDERBUFFER_SIZE]:
            raise invalid_value(f"{width} x {height} is beyond MAX_RENDERBUFFER_SIZE")
        most = self._most_samples(internal_format)
        if samples > most:
            raise invalid_operation(f"this format takes at most {most} samples, not {samples}")
        found.format, found.size, found.samples = internal_format, (width, height), samples

    def _most_samples(self, format: int) -> int:
        """`limits` may give a format's own, under its enum."""
        most = 0 if FORMATS[format].kind in ("int", "uint") else self.limits[C.MAX_SAMPLES]
        return int(self.limits.get(format, most))

    def getInternalformatParameter(self, target: int, format: int, pname: int, /) -> Any:
        check_enum(target, (C.RENDERBUFFER,), "renderbuffer target")
        check_enum(format, list(filter(self._renderable, FORMATS)), "renderable format")
        check_enum(pname, (C.SAMPLES,), "parameter")
        return tuple(count for count in (32, 16, 8, 4, 2) if count <= self._most_samples(format))

    def drawBuffers(self, buffers: Sequence[int], /) -> None:
        framebuffer = self._framebuffer(C.DRAW_FRAMEBUFFER)
        if framebuffer is self._canvas:
            if tuple(buffers) not in ((C.BACK,), (C.NONE,)):
                raise invalid_operation("the canvas takes [BACK] or [NONE]")
        elif len(buffers) > self.limits[C.MAX_DRAW_BUFFERS]:
            raise invalid_value(f"{len(buffers)} buffers are more than MAX_DRAW_BUFFERS")
        elif any(each not in (C.NONE, C.COLOR_ATTACHMENT0 + at) for at, each in enumerate(buffers)):
            raise invalid_operation("entry n must be NONE or COLOR_ATTACHMENTn")
        framebuffer.draw_buffers = tuple(buffers)

    def readBuffer(self, source: int, /) -> None:
        framebuffer = self._framebuffer(C.READ_FRAMEBUFFER)
        check_enum(source, (C.NONE, C.BACK, *self._color_points), "read buffer")
        if source != C.NONE and (source == C.BACK) != (framebuffer is self._canvas):
            raise invalid_operation("the canvas takes BACK, and a framebuffer COLOR_ATTACHMENTn")
        framebuffer.read_buffer = source

    def invalidateFramebuffer(self, target: int, attachments: Sequence[int], /) -> None:
        own = (C.DEPTH_ATTACHMENT, C.DEPTH_STENCIL_ATTACHMENT, *self._color_points)
        allowed = own if self._framebuffer(target).handle else (C.COLOR, C.DEPTH)
        for attachment in attachments:
            check_enum(attachment, allowed, "attachment")

    def _read_source(self, resolving: bool = False) -> Attachment:
        framebuffer = self._complete(C.READ_FRAMEBUFFER)
        if framebuffer.handle and framebuffer.samples and not resolving:
            raise invalid_operation("a multisampled framebuffer must be resolved by a blit first")
        if framebuffer.read_buffer not in framebuffer.attachments:
            raise invalid_operation("the read buffer has no image")
        return framebuffer.attachments[framebuffer.read_buffer]

    def blitFramebuffer(
        self, read_x0: int, read_y0: int, read_x1: int, read_y1: int,
        x0: int, y0: int, x1: int, y1: int, mask: int, filter: int, /,
    ) -> None:  # fmt: skip
        check_enum(filter, (C.NEAREST, C.LINEAR), "blit filter")
        _check_mask(mask)
        if filter == C.LINEAR and mask & ~C.COLOR_BUFFER_BIT:
            raise invalid_operation("depth is blitted with NEAREST")
        read, drawn = self._complete(C.READ_FRAMEBUFFER), self._complete(C.DRAW_FRAMEBUFFER)
        if drawn.samples:
            raise invalid_operation("a blit cannot write to a multisampled target or canvas")
        if read.samples and (read_x0, read_y0, read_x1, read_y1) != (x0, y0, x1, y1):
            raise invalid_operation("a resolve needs the same rectangle on both sides")
        pairs = []
        if mask & C.COLOR_BUFFER_BIT and drawn.targets:
            source = self._read_source(resolving=True)
            pairs += [(source, target, read.samples > 0) for target in drawn.targets.values()]
        if mask & C.DEPTH_BUFFER_BIT and (depth := drawn.attachments.get(C.DEPTH_ATTACHMENT)):
            if C.DEPTH_ATTACHMENT not in read.attachments:
                raise invalid_operation("the read framebuffer has no depth")
            pairs.append((read.attachments[C.DEPTH_ATTACHMENT], depth, True))
        for source, target, exact in pairs:
            formats = (source.image.format, target.image.format)
            if source == target:
                raise invalid_operation("a blit cannot read and write the same image")
            if source.scalar != target.scalar or (exact and formats[0] != formats[1]):
                raise invalid_operation("cannot blit {} to {}".format(*map(C.name_of, formats)))

    def copyTexSubImage2D(
        self, target: int, level: int, x: int, y: int,
        read_x: int, read_y: int, width: int, height: int, /,
    ) -> None:  # fmt: skip
        texture = self._bound_texture(target, (C.TEXTURE_2D,))
        self._check_region(texture, level, (x, y, 0), (width, height, 1))
        source = self._read_source()
        formats = (source.image.format, texture.format)
        read, written = FORMATS[formats[0]], FORMATS[formats[1]]
        if source == Attachment(texture, level):
            raise invalid_operation("a copy cannot read and write the same image")
        if (
            read.kind != written.kind
            or CHANNELS[written.format] > CHANNELS[read.format]
            or formats.count(C.SRGB8_ALPHA8) == 1
        ):
            raise invalid_operation("cannot copy {} to {}".format(*map(C.name_of, formats)))

    def _check_clear(self, index: int | None, scalar: str) -> None:
        for at, target in self._complete(C.DRAW_FRAMEBUFFER).targets.items():
            if index in (None, at) and target.scalar != scalar:
                name = C.name_of(target.image.format)
                raise invalid_operation(f"draw buffer {at} is {name}, and takes no {scalar} values")

    def clear(self, mask: int, /) -> None:
        _check_mask(mask)
        self._check_clear(None if mask & C.COLOR_BUFFER_BIT else -1, "float")

    def _clear_buffer(self, buffer: int, index: int, count: int, scalar: str) -> None:
        color = buffer == C.COLOR
        buffers, needed = (self.limits[C.MAX_DRAW_BUFFERS], 4) if color else (1, 1)
        if not 0 <= index < buffers or count < needed:
            raise invalid_value(f"this takes an index below {buffers}, and {needed} values")
        self._check_clear(index if color else -1, scalar)

    def clearBufferfv(self, buffer: int, index: int, values: Sequence[float], /) -> None:
        check_enum(buffer, (C.COLOR, C.DEPTH), "buffer")
        self._clear_buffer(buffer, index, len(values), "float")

    def clearBufferuiv(self, buffer: int, index: int, values: Sequence[int], /) -> None:
        check_enum(buffer, (C.COLOR,), "buffer")
        self._clear_buffer(buffer, index, len(values), "uint")

    def clearBufferfi(self, buffer: int, index: int, depth: float, stencil: int, /) -> None:
        check_enum(buffer, (C.DEPTH_STENCIL,), "buffer")
        self._clear_buffer(buffer, index, 1, "float")

    def readPixels(
        self, x: int, y: int, width: int, height: int, format: int, type: int, out: NDArray[Any], /
    ) -> None:
        check_not_negative(width=width, height=height)
        if self._state[C.PIXEL_PACK_BUFFER_BINDING]:
            raise invalid_operation("a buffer is bound to PIXEL_PACK_BUFFER")
        # The one pair that every device must support for each kind of image.
        wanted = {
            "unorm": (C.RGBA, C.UNSIGNED_BYTE),
            "uint": (C.RGBA_INTEGER, C.UNSIGNED_INT),
            "int": (C.RGBA_INTEGER, C.INT),
        }.get(FORMATS[self._read_source().image.format].kind, (C.RGBA, C.FLOAT))
        if (format, type) != wanted:
            raise invalid_operation("read this image as {} and {}".format(*map(C.name_of, wanted)))
        needed = width * height * (4 if type == C.UNSIGNED_BYTE else 16)
        if out.nbytes < needed:
            raise invalid_operation(f"the pixels need {needed} bytes, but there are {out.nbytes}")
        as_bytes(out)[:needed] = 0


def _check_mask(mask: int) -> None:
    if mask & ~_ALL_BITS:
        raise invalid_value(f"{mask:#x} is not a mask of buffer bits")
