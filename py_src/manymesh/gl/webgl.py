"""The GL protocol on a real WebGL2 context, through web/bridge.js.

Arrays cross as addresses in the WebAssembly heap, so nothing is copied on the way. A method that
needs no conversion is the JavaScript function itself, with no Python frame before it.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from manymesh.gl.arguments import as_array, as_floats, as_table
from manymesh.gl.protocol import METHODS, Data, Floats, Table

_RETURNING_LISTS = (
    "getActiveAttrib",
    "getActiveUniform",
    "getActiveUniformBlockParameter",
    "getIndexedParameter",
    "getParameter",
    "getVertexAttrib",
    "imageSize",
    "rasterizeText",
)
_TAKING_PIXELS = ("readPixels", "texSubImage2D", "texSubImage3D")
_TAKING_A_LIST = ("clearBufferfv", "clearBufferuiv", "drawBuffers", "invalidateFramebuffer")


def _address(array: NDArray[Any]) -> int:
    address: int = array.__array_interface__["data"][0]
    return address


def _returning_tuples(call: Callable[..., Any]) -> Callable[..., Any]:
    def query(*arguments: Any) -> Any:
        answer = call(*arguments)
        return tuple(answer) if hasattr(answer, "to_py") else answer

    return query


def _taking_pixels(call: Callable[..., None]) -> Callable[..., None]:
    def transfer(*arguments: Any) -> None:
        array = as_array(arguments[-1])
        call(*arguments[:-1], _address(array), array.nbytes)

    return transfer


def _taking_a_list(call: Callable[..., None]) -> Callable[..., None]:
    def spread(*arguments: Sequence[Any]) -> None:
        call(*arguments[:-1], *arguments[-1])

    return spread


class _Methods:
    """The bridge's functions, each looked up once."""

    def __init__(self, bridge: Any) -> None:
        self._method = bridge.method

    def __getattr__(self, name: str) -> Any:
        function = self.__dict__[name] = self._method(name)
        return function


class WebGL:
    def __init__(self, bridge: Any) -> None:
        from pyodide.ffi import create_proxy

        self.lost = False
        self.epoch = 0
        self._js = _Methods(bridge)
        self._last_floats: tuple[Any, int, int] = (None, 0, 0)  # The array, its address and size.
        for name in METHODS:
            if hasattr(WebGL, name):
                continue
            call = getattr(self._js, name)
            if name in _RETURNING_LISTS:
                call = _returning_tuples(call)
            elif name in _TAKING_PIXELS:
                call = _taking_pixels(call)
            elif name in _TAKING_A_LIST:
                call = _taking_a_list(call)
            elif name.startswith("uniform") and name.endswith("fv"):
                call = self._matrix_setter(call) if "Matrix" in name else self._vector_setter(call)
            setattr(self, name, call)
        bridge.watchContext(create_proxy(self._context_changed))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def _context_changed(self, lost: bool) -> None:
        self.lost = lost
        self.epoch += not lost

    def _float_span(self, data: Floats, offset: int, length: int) -> tuple[int, int]:
        array, address, size = self._last_floats
        if data is not array:
            _, address, size = self._last_floats = data, _address(as_floats(data)), data.size
        if not 0 <= offset < size or offset + length > size:
            raise IndexError(f"floats {offset} to {offset + length} are outside an array of {size}")
        return address + 4 * offset, length or size - offset

    def _vector_setter(self, call: Callable[..., None]) -> Callable[..., None]:
        def setter(location: int, data: Floats, src_offset: int = 0, src_length: int = 0) -> None:
            call(location, *self._float_span(data, src_offset, src_length))

        return setter

    def _matrix_setter(self, call: Callable[..., None]) -> Callable[..., None]:
        def setter(
            location: int, transpose: bool, data: Floats, src_offset: int = 0, src_length: int = 0
        ) -> None:
            address, length = self._float_span(data, src_offset, src_length)
            call(location, bool(transpose), address, length)

        return setter

    # NumPy's False would cross as an object, which JavaScript takes as true.
    def depthMask(self, flag: bool, /) -> None:
        self._js.depthMask(bool(flag))

    def colorMask(self, red: bool, green: bool, blue: bool, alpha: bool, /) -> None:
        self._js.colorMask(bool(red), bool(green), bool(blue), bool(alpha))

    def vertexAttribPointer(
        self, location: int, size: int, type: int, normalized: bool, stride: int, offset: int, /
    ) -> None:
        self._js.vertexAttribPointer(location, size, type, bool(normalized), stride, offset)

    def bufferData(self, target: int, size_or_data: Any, usage: int, /) -> None:
        if hasattr(size_or_data, "__len__"):
            array = as_array(size_or_data)
            self._js.bufferData(target, array.nbytes, usage, _address(array))
        else:
            self._js.bufferData(target, int(size_or_data), usage)

    def bufferSubData(self, target: int, offset: int, data: Data, /) -> None:
        array = as_array(data)
        if array.nbytes:  # To WebGL, a length of 0 means the rest of the heap.
            self._js.bufferSubData(target, offset, _address(array), array.nbytes)

    def getBufferSubData(self, target: int, offset: int, out: NDArray[Any], /) -> None:
        if out.nbytes:
            self._js.getBufferSubData(target, offset, _address(as_array(out)), out.nbytes)

    def bufferSubDataRanges(self, target: int, data: Data, ranges: Table, /) -> None:
        table = _address(as_table(ranges, 2, "ranges"))
        self._js.bufferSubDataRanges(target, _address(as_array(data)), table, len(ranges))

    def drawElementsInstancedRuns(
        self,
        mode: int,
        count: int,
        type: int,
        offset: int,
        pointers: Table,
        runs: Table,
        repeat: int,
        /,
    ) -> None:
        self._js.drawElementsInstancedRuns(
            *(mode, count, type, offset),
            *(_address(as_table(pointers, 8, "pointers")), len(pointers)),
            *(_address(as_table(runs, 2, "runs")), len(runs), repeat),
        )

    def decodeImage(self, data: Data, /, width: int = 0, height: int = 0) -> int:
        array = as_array(data)
        image: int = self._js.decodeImage(_address(array), array.nbytes, width, height)
        return image
