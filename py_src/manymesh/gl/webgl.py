"""The GL protocol on a real WebGL2 context, through web/bridge.js.

Arrays cross as addresses in the WebAssembly heap, so nothing is copied on the way. A method that
needs no conversion is the JavaScript function itself, with no Python frame before it.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from manymesh.gl import internals
from manymesh.gl.arguments import as_array, as_floats, as_table
from manymesh.gl.commands import ARGUMENTS, encode
from manymesh.gl.internals import POINTER_OFFSET, pointer_field
from manymesh.gl.protocol import METHODS, Data, Floats, Table

_RETURNING_LISTS = (
    "getActiveAttrib",
    "getActiveUniform",
    "getActiveUniformBlockParameter",
    "getIndexedParameter",
    "getInternalformatParameter",
    "getParameter",
    "getVertexAttrib",
    "imageSize",
    "rasterizeText",
)
_SCALARS = (int, bool, float, str, type(None))
_TAKING_PIXELS = ("readPixels", "texSubImage2D", "texSubImage3D")
_TAKING_A_LIST = ("clearBufferfv", "clearBufferuiv", "drawBuffers", "invalidateFramebuffer")


def _returning_tuples(call: Callable[..., Any]) -> Callable[..., Any]:
    def query(*arguments: Any) -> Any:
        answer = call(*arguments)
        return answer if type(answer) in _SCALARS else tuple(answer.to_py())

    return query


def _taking_pixels(call: Callable[..., None]) -> Callable[..., None]:
    def transfer(*arguments: Any) -> None:
        array = as_array(arguments[-1])
        call(*arguments[:-1], pointer_field(array), array.nbytes)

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

        internals.check(bridge.pointerAt)
        self.lost, self.draws_pixels = False, True
        self.epoch = 0
        self._js = _Methods(bridge)
        self._checked_floats: object = None
        self._replayed: tuple[object, object] = None, None
        self._upload_bytes = bytearray()
        self._upload_words = np.zeros(0, np.int32)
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
        commands = " ".join(f"{name}:{kinds}" for name, kinds in ARGUMENTS.items())
        bridge.learnCommands(commands, POINTER_OFFSET)
        bridge.watchContext(create_proxy(self._context_changed))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def _context_changed(self, lost: bool) -> None:
        self.lost = lost
        self.epoch += not lost

    def _float_count(self, data: Floats, offset: int, length: int) -> int:
        self._checked_floats = as_floats(data)
        if not 0 <= offset < data.size or not 0 <= length <= data.size - offset:
            raise IndexError(
                f"floats {offset} to {offset + length} are outside an array of {data.size}"
            )
        return int(length or data.size - offset)

    def _vector_setter(self, call: Callable[..., None]) -> Callable[..., None]:
        def setter(location: int, data: Floats, src_offset: int = 0, src_length: int = 0) -> None:
            length = src_length
            if not (
                data is self._checked_floats and 0 <= src_offset < src_offset + length <= data.size
            ):
                length = self._float_count(data, src_offset, length)
            call(location, pointer_field(data), src_offset, length)

        return setter

    def _matrix_setter(self, call: Callable[..., None]) -> Callable[..., None]:
        def setter(
            location: int, transpose: bool, data: Floats, src_offset: int = 0, src_length: int = 0
        ) -> None:
            length = src_length
            if not (
                data is self._checked_floats and 0 <= src_offset < src_offset + length <= data.size
            ):
                length = self._float_count(data, src_offset, length)
            call(location, bool(transpose), pointer_field(data), src_offset, length)

        return setter

    def bufferData(self, target: int, size_or_data: Any, usage: int, /) -> None:
        if not isinstance(size_or_data, int | np.integer):
            array = as_array(size_or_data)
            self._js.bufferData(target, array.nbytes, usage, pointer_field(array))
        else:
            self._js.bufferData(target, int(size_or_data), usage)

    def bufferSubData(self, target: int, offset: int, data: Data, /) -> None:
        array = as_array(data)
        self._js.bufferSubData(target, offset, pointer_field(array), array.nbytes)

    def getBufferSubData(self, target: int, offset: int, out: NDArray[Any], /) -> None:
        array = as_array(out)
        self._js.getBufferSubData(target, offset, pointer_field(array), array.nbytes)

    def bufferSubDataRanges(self, target: int, data: Data, ranges: Table, /) -> None:
        array, table = as_array(data), pointer_field(as_table(ranges, 2, "ranges"))
        row = self._js.bufferSubDataRanges(
            target, pointer_field(array), array.nbytes, table, len(ranges)
        )
        if row >= 0:
            raise IndexError(
                f"range {row}, {tuple(ranges[row].tolist())}, lies outside the "
                f"{array.nbytes} bytes of data"
            )

    def copyBufferSubDataRanges(
        self, read_target: int, write_target: int, ranges: Table, /
    ) -> None:
        table = pointer_field(as_table(ranges, 2, "ranges"))
        self._js.copyBufferSubDataRanges(read_target, write_target, table, len(ranges))

    def copyBufferSubDataRows(
        self, read_target: int, write_target: int, rows: Table, record_bytes: int, /
    ) -> None:
        table = as_table(rows[:, None], 1, "rows")
        where = pointer_field(table), len(table)
        self._js.copyBufferSubDataRows(read_target, write_target, *where, record_bytes)

    def texSubImageFromImage(
        self, target: int, level: int, x: int, y: int, layer: int, image: int, /
    ) -> None:
        if self.imageSize(image) in (None, (0, 0)):
            raise ValueError(f"image {image} is not decoded; check imageSize(image) first")
        self._js.texSubImageFromImage(target, level, x, y, layer, image)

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
            *(pointer_field(as_table(pointers, 8, "pointers")), len(pointers)),
            *(pointer_field(as_table(runs, 2, "runs")), len(runs), repeat),
        )

    def multiDrawElementsInstancedWEBGL(
        self, mode: int, counts: Table, type: int, offsets: Table, instances: Table, /
    ) -> None:
        code = encode.multiDrawElementsInstancedWEBGL(mode, counts, type, offsets, instances)
        self.replay(np.frombuffer(code, np.int32), np.zeros(1, np.float32))

    def replay(
        self,
        commands: Table,
        floats: Floats,
        /,
        uploads: bytes | bytearray = b"",
        arrays: Sequence[NDArray[Any]] = (),
    ) -> None:
        given: tuple[int, ...] = ()  # Each number that crosses costs time.
        if commands is not self._replayed[0] or floats is not self._replayed[1]:
            # The bridge need not be told of a table a second time, if it cannot change.
            self._replayed = None if commands.flags.writeable else commands, floats
            given = pointer_field(commands), commands.size, pointer_field(floats), floats.size
        if uploads or given:
            if len(uploads) > len(self._upload_bytes):
                self._upload_bytes = bytearray(2 * len(uploads))
                self._upload_words = np.frombuffer(self._upload_bytes, np.int32)
            self._upload_bytes[: len(uploads)] = uploads
            given = id(self._upload_words) + POINTER_OFFSET, len(uploads) >> 2, *given
        self._js.replay(*given)

    def decodeImage(self, data: Data, /, width: int = 0, height: int = 0) -> int:
        array = as_array(data)
        image: int = self._js.decodeImage(
            pointer_field(array), array.nbytes, int(width), int(height)
        )
        return image
