"""MockGL's core: errors, the table of objects, limits and fixed-function state."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any, TypeVar

from manymesh.gl import constants as C


class GLError(Exception):
    """A call for which WebGL2 would set the error `code`."""

    def __init__(self, code: int, reason: str) -> None:
        super().__init__(code, reason)
        self.code = code
        self.reason = reason
        self.call = ""

    def __str__(self) -> str:
        prefix = f"{self.call}: " if self.call else ""
        return prefix + (f"{C.name_of(self.code)}: " if self.code else "") + self.reason


class FetchError(GLError):
    """A draw would read past the end of a buffer. WebGL2 lets that pass, so `code` is NO_ERROR."""


def invalid_value(reason: str) -> GLError:
    return GLError(C.INVALID_VALUE, reason)


def invalid_operation(reason: str) -> GLError:
    return GLError(C.INVALID_OPERATION, reason)


def check_enum(value: int, allowed: Container[int], what: str) -> None:
    if value not in allowed:
        raise GLError(C.INVALID_ENUM, f"{C.name_of(value)} is not a valid {what}")


def check_not_negative(**values: int) -> None:
    for name, value in values.items():
        if value < 0:
            raise invalid_value(f"{name} is {value}, and must not be negative")


@dataclass(eq=False)
class GLObject:
    handle: int = field(default=0, kw_only=True)
    deleted: bool = field(default=False, kw_only=True)


T = TypeVar("T", bound=GLObject)

# The least that WebGL2 guarantees, except where every real device gives more.
LIMITS: dict[int, Any] = {
    C.MAX_TEXTURE_SIZE: 8192,
    C.MAX_3D_TEXTURE_SIZE: 2048,
    C.MAX_ARRAY_TEXTURE_LAYERS: 256,
    C.MAX_RENDERBUFFER_SIZE: 8192,
    C.MAX_VIEWPORT_DIMS: (8192, 8192),
    C.MAX_SAMPLES: 4,
    C.MAX_DRAW_BUFFERS: 4,
    C.MAX_COLOR_ATTACHMENTS: 4,
    C.MAX_VERTEX_ATTRIBS: 16,
    C.MAX_VERTEX_UNIFORM_VECTORS: 256,
    C.MAX_FRAGMENT_UNIFORM_VECTORS: 224,
    C.MAX_VARYING_VECTORS: 15,
    C.MAX_TEXTURE_IMAGE_UNITS: 16,
    C.MAX_VERTEX_TEXTURE_IMAGE_UNITS: 16,
    C.MAX_COMBINED_TEXTURE_IMAGE_UNITS: 32,
    C.MAX_UNIFORM_BUFFER_BINDINGS: 24,
    C.MAX_UNIFORM_BLOCK_SIZE: 16384,
    C.UNIFORM_BUFFER_OFFSET_ALIGNMENT: 256,
    C.VENDOR: "manymesh",
    C.RENDERER: "MockGL",
    C.VERSION: "WebGL 2.0 (MockGL)",
}
EXTENSIONS = (
    "EXT_color_buffer_float",
    "EXT_texture_filter_anisotropic",
    "OES_texture_float_linear",
    "WEBGL_multi_draw",
    "WEBGL_provoking_vertex",
)

_CAPABILITIES = (
    *(C.BLEND, C.CULL_FACE, C.DEPTH_TEST, C.DITHER, C.POLYGON_OFFSET_FILL, C.RASTERIZER_DISCARD),
    *(C.SAMPLE_ALPHA_TO_COVERAGE, C.SAMPLE_COVERAGE, C.SCISSOR_TEST, C.STENCIL_TEST),
)
_EQUATIONS = (C.FUNC_ADD, C.FUNC_SUBTRACT, C.FUNC_REVERSE_SUBTRACT, C.MIN, C.MAX)
_CONSTANT_COLOR = {C.CONSTANT_COLOR, C.ONE_MINUS_CONSTANT_COLOR}
_CONSTANT_ALPHA = {C.CONSTANT_ALPHA, C.ONE_MINUS_CONSTANT_ALPHA}
_FACTORS = {C.ZERO, C.ONE, *range(C.SRC_COLOR, C.SRC_ALPHA_SATURATE + 1)}
_FACTORS |= _CONSTANT_COLOR | _CONSTANT_ALPHA
COMPARISONS = range(C.NEVER, C.ALWAYS + 1)
_PIXEL_STORE = {
    C.PACK_ALIGNMENT: 4,
    C.PACK_ROW_LENGTH: 0,
    C.PACK_SKIP_PIXELS: 0,
    C.PACK_SKIP_ROWS: 0,
    C.UNPACK_ALIGNMENT: 4,
    C.UNPACK_ROW_LENGTH: 0,
    C.UNPACK_IMAGE_HEIGHT: 0,
    C.UNPACK_SKIP_PIXELS: 0,
    C.UNPACK_SKIP_ROWS: 0,
    C.UNPACK_SKIP_IMAGES: 0,
    C.UNPACK_FLIP_Y_WEBGL: False,
    C.UNPACK_PREMULTIPLY_ALPHA_WEBGL: False,
    C.UNPACK_COLORSPACE_CONVERSION_WEBGL: C.BROWSER_DEFAULT_WEBGL,
}


class Context:
    """Each subclass adds one family of methods, and extends `_reset` and `_query`."""

    def __init__(
        self, size: tuple[int, int], samples: int, extensions: set[str], limits: dict[int, Any]
    ) -> None:
        self.record = True
        self.extensions = extensions
        self.limits = limits
        self._canvas_size = size
        self._canvas_samples = samples
        self._last_handle = 0
        self._reset()

    def _reset(self) -> None:
        """Becomes a fresh context."""
        self._objects: dict[int, GLObject] = {}
        self._enabled_extensions: set[str] = set()
        # All context state, by getParameter's enum, or by (enum, index) where there are several.
        self._state: dict[Any, Any] = {
            **{capability: capability == C.DITHER for capability in _CAPABILITIES},
            **_PIXEL_STORE,
            C.BLEND_COLOR: (0.0, 0.0, 0.0, 0.0),
            C.BLEND_EQUATION_RGB: C.FUNC_ADD,
            C.BLEND_EQUATION_ALPHA: C.FUNC_ADD,
            C.BLEND_SRC_RGB: C.ONE,
            C.BLEND_DST_RGB: C.ZERO,
            C.BLEND_SRC_ALPHA: C.ONE,
            C.BLEND_DST_ALPHA: C.ZERO,
            C.COLOR_CLEAR_VALUE: (0.0, 0.0, 0.0, 0.0),
            C.COLOR_WRITEMASK: (True, True, True, True),
            C.CULL_FACE_MODE: C.BACK,
            C.FRONT_FACE: C.CCW,
            C.DEPTH_CLEAR_VALUE: 1.0,
            C.DEPTH_FUNC: C.LESS,
            C.DEPTH_RANGE: (0.0, 1.0),
            C.DEPTH_WRITEMASK: True,
            C.POLYGON_OFFSET_FACTOR: 0.0,
            C.POLYGON_OFFSET_UNITS: 0.0,
            C.SCISSOR_BOX: (0, 0, *self._canvas_size),
            C.VIEWPORT: (0, 0, *self._canvas_size),
        }

    def live_objects(self) -> Counter[str]:
        """How many objects of each kind exist: "buffer", "texture", "vertexarray"..."""
        return Counter(type(each).__name__.lower() for each in self._objects.values())

    def _new_handle(self) -> int:
        self._last_handle += 1
        return self._last_handle

    def _create(self, new: GLObject) -> int:
        new.handle = self._new_handle()
        self._objects[new.handle] = new
        return new.handle

    def _get(self, handle: int, kind: type[T], code: int = C.INVALID_OPERATION) -> T:
        found = self._objects.get(handle)
        if isinstance(found, kind):
            return found
        if found is None and 0 < handle <= self._last_handle:
            raise GLError(code, f"{kind.__name__} {handle} was deleted, or lost with the context")
        raise TypeError(f"handle {handle} is not a {kind.__name__}")

    def _get_or_none(self, handle: int, kind: type[T]) -> T | None:
        return self._get(handle, kind) if handle else None

    def _delete(self, handle: int, kind: type[T]) -> T | None:
        """Deleting twice is harmless. A deleted object is unbound from the context."""
        if handle not in self._objects:
            return None
        found = self._get(handle, kind)
        del self._objects[handle]
        found.deleted = True
        for key, value in self._state.items():
            if value is found and key != C.CURRENT_PROGRAM:
                self._state[key] = None
        return found

    def _check_index(self, index: int, limit: int, what: str) -> None:
        if not 0 <= index < self.limits[limit]:
            raise invalid_value(
                f"{what} is {index}, but {C.name_of(limit)} is {self.limits[limit]}"
            )

    def _query(self, pname: int) -> Any:
        if pname in self.limits:
            return self.limits[pname]
        check_enum(pname, self._state, "parameter")
        return self._state[pname]

    def getParameter(self, pname: int, /) -> Any:
        return plain(self._query(pname))

    def getExtension(self, name: str, /) -> bool:
        if name in self.extensions:
            self._enabled_extensions.add(name)
        return name in self.extensions

    def _check_extension(self, name: str) -> None:
        if name not in self._enabled_extensions:
            raise invalid_operation(f"getExtension has not enabled {name}")

    def provokingVertexWEBGL(self, convention: int, /) -> None:
        self._check_extension("WEBGL_provoking_vertex")
        conventions = C.FIRST_VERTEX_CONVENTION_WEBGL, C.LAST_VERTEX_CONVENTION_WEBGL
        check_enum(convention, conventions, "convention")
        self._state[C.PROVOKING_VERTEX_WEBGL] = convention

    def isEnabled(self, capability: int, /) -> bool:
        check_enum(capability, _CAPABILITIES, "capability")
        return bool(self._state[capability])

    def enable(self, capability: int, /) -> None:
        check_enum(capability, _CAPABILITIES, "capability")
        self._state[capability] = True

    def disable(self, capability: int, /) -> None:
        check_enum(capability, _CAPABILITIES, "capability")
        self._state[capability] = False

    def blendColor(self, red: float, green: float, blue: float, alpha: float, /) -> None:
        self._state[C.BLEND_COLOR] = (red, green, blue, alpha)

    def blendEquation(self, mode: int, /) -> None:
        Context.blendEquationSeparate(self, mode, mode)

    def blendEquationSeparate(self, rgb: int, alpha: int, /) -> None:
        check_enum(rgb, _EQUATIONS, "blend equation")
        check_enum(alpha, _EQUATIONS, "blend equation")
        self._state |= {C.BLEND_EQUATION_RGB: rgb, C.BLEND_EQUATION_ALPHA: alpha}

    def blendFunc(self, source: int, target: int, /) -> None:
        Context.blendFuncSeparate(self, source, target, source, target)

    def blendFuncSeparate(
        self, source_rgb: int, target_rgb: int, source_alpha: int, target_alpha: int, /
    ) -> None:
        factors = (source_rgb, target_rgb, source_alpha, target_alpha)
        for factor in factors:
            check_enum(factor, _FACTORS, "blend factor")
        if _CONSTANT_COLOR & set(factors[:2]) and _CONSTANT_ALPHA & set(factors[:2]):
            raise invalid_operation("constant colour and constant alpha cannot be used together")
        names = (C.BLEND_SRC_RGB, C.BLEND_DST_RGB, C.BLEND_SRC_ALPHA, C.BLEND_DST_ALPHA)
        self._state.update(zip(names, factors, strict=True))

    def clearColor(self, red: float, green: float, blue: float, alpha: float, /) -> None:
        self._state[C.COLOR_CLEAR_VALUE] = (red, green, blue, alpha)

    def clearDepth(self, depth: float, /) -> None:
        self._state[C.DEPTH_CLEAR_VALUE] = min(max(depth, 0.0), 1.0)

    def colorMask(self, red: bool, green: bool, blue: bool, alpha: bool, /) -> None:
        self._state[C.COLOR_WRITEMASK] = (bool(red), bool(green), bool(blue), bool(alpha))

    def cullFace(self, mode: int, /) -> None:
        check_enum(mode, (C.FRONT, C.BACK, C.FRONT_AND_BACK), "face")
        self._state[C.CULL_FACE_MODE] = mode

    def depthFunc(self, func: int, /) -> None:
        check_enum(func, COMPARISONS, "comparison")
        self._state[C.DEPTH_FUNC] = func

    def depthMask(self, flag: bool, /) -> None:
        self._state[C.DEPTH_WRITEMASK] = bool(flag)

    def depthRange(self, near: float, far: float, /) -> None:
        if near > far:
            raise invalid_operation(f"near ({near}) is beyond far ({far})")
        self._state[C.DEPTH_RANGE] = (near, far)

    def frontFace(self, mode: int, /) -> None:
        check_enum(mode, (C.CW, C.CCW), "winding")
        self._state[C.FRONT_FACE] = mode

    def pixelStorei(self, pname: int, value: int, /) -> None:
        check_enum(pname, _PIXEL_STORE, "pixel-store parameter")
        check_not_negative(value=value)
        if pname in (C.PACK_ALIGNMENT, C.UNPACK_ALIGNMENT) and value not in (1, 2, 4, 8):
            raise invalid_value(f"an alignment is 1, 2, 4 or 8, not {value}")
        self._state[pname] = type(_PIXEL_STORE[pname])(value)

    def polygonOffset(self, factor: float, units: float, /) -> None:
        self._state |= {C.POLYGON_OFFSET_FACTOR: factor, C.POLYGON_OFFSET_UNITS: units}

    def scissor(self, x: int, y: int, width: int, height: int, /) -> None:
        check_not_negative(width=width, height=height)
        self._state[C.SCISSOR_BOX] = (x, y, width, height)

    def viewport(self, x: int, y: int, width: int, height: int, /) -> None:
        check_not_negative(width=width, height=height)
        self._state[C.VIEWPORT] = (x, y, width, height)

    def flush(self) -> None:
        """Nothing is ever queued."""

    def finish(self) -> None:
        """Nothing is ever queued."""

    def releaseBorrowed(self) -> None:
        """A host's objects on MockGL have ordinary handles."""


def plain(value: Any) -> Any:
    """A state value as the protocol gives it: objects become handles."""
    return value.handle if isinstance(value, GLObject) else 0 if value is None else value
