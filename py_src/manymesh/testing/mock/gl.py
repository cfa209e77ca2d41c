"""A strict stand-in for a WebGL2 context."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from manymesh.gl import constants as C
from manymesh.gl.arguments import as_floats
from manymesh.gl.protocol import GL, METHODS, Floats, Table
from manymesh.testing.mock.context import EXTENSIONS, LIMITS, FetchError, GLError
from manymesh.testing.mock.draws import Draws
from manymesh.testing.mock.records import Bytes, Call, Draw
from manymesh.testing.mock.replay import decode

__all__ = ["Call", "Draw", "FetchError", "GLError", "MockGL"]

_WITHOUT_CONTEXT = ("decodeImage", "imageSize", "rasterizeText", "deleteImage", "getError")
_WHILE_LOST = {
    "checkFramebufferStatus": C.FRAMEBUFFER_UNSUPPORTED,
    "getAttribLocation": -1,
    "getExtension": False,
    "getUniformBlockIndex": 0,
    "getUniformLocation": -1,
    "getVertexAttribOffset": 0,
    "isEnabled": False,
}


class MockGL(Draws):
    """Keeps buffers and state, raises GLError where WebGL2 would set an error, and logs.

    It reads the declarations of shaders but does not run them, so it makes no pixels. `size` and
    `samples` describe the canvas. `limits` overrides what getParameter reports, by enum.
    """

    def __init__(
        self,
        size: tuple[int, int] = (640, 360),
        *,
        samples: int = 4,
        extensions: Iterable[str] = EXTENSIONS,
        limits: Mapping[int, Any] | None = None,
    ) -> None:
        self.calls: list[Call] = []
        self.commands: list[Call] = []
        self._replaying = False
        self.draws = []
        self.lost = self.draws_pixels = False
        self.epoch = 0
        self._images = {}
        self._failures = {}
        self._error = C.NO_ERROR
        super().__init__(size, samples, set(extensions), LIMITS | dict(limits or {}))

    def clear_log(self) -> None:
        """Starts `calls`, `commands`, `draws` and the counts of received bytes afresh."""
        self.calls, self.commands, self.draws = [], [], []
        self.buffer_bytes_received = self.texture_bytes_received = 0

    def lose_context(self) -> None:
        """Drops every GL object. Until `restore_context`, calls do nothing."""
        self.lost, self._error = True, C.CONTEXT_LOST_WEBGL
        self._reset()

    def restore_context(self) -> None:
        if not self.lost:
            raise RuntimeError("the context is not lost; call lose_context() first")
        self.lost, self._error = False, C.NO_ERROR
        self.epoch += 1

    def fail_next(self, method: str, error: BaseException | int | str = C.OUT_OF_MEMORY) -> None:
        """Makes the next call of `method` raise an exception, or a GLError with this code.

        For compileShader and linkProgram, a string makes it fail with that info log instead.
        """
        if method not in METHODS:
            raise ValueError(f"{method!r} is not a method of the GL protocol")
        if isinstance(error, str):
            if method not in ("compileShader", "linkProgram"):
                raise ValueError(f"{method} has no info log; give an exception or an error code")
            self._planned_logs[method] = error
        elif isinstance(error, int):
            self._failures[method] = GLError(error, "asked for by fail_next")
        else:
            self._failures[method] = error

    def replay(
        self,
        commands: Table,
        floats: Floats,
        /,
        uploads: bytes | bytearray = b"",
        arrays: Sequence[Any] = (),
    ) -> None:
        self._replaying, table = True, np.append(np.frombuffer(bytes(uploads), np.int32), commands)
        try:
            for name, arguments in decode(table, as_floats(floats), arrays):
                getattr(self, name)(*arguments)
        finally:
            self._replaying = False

    def _log(self, call: Call) -> None:
        if not self._replaying:
            self.calls.append(call)
        if call.name != "replay":
            self.commands.append(call)

    def getError(self) -> int:
        """Only a lost context shows here. Other errors are raised."""
        error, self._error = self._error, C.NO_ERROR
        return error


def _entry_point(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    """Adds what all protocol methods share: argument checks, the log, failures and loss."""
    signature = inspect.signature(getattr(GL, name))
    parameters = list(signature.parameters.values())[1:]
    kinds = [parameter.annotation for parameter in parameters]
    is_table = [each.name in ("ranges", "rows", "pointers", "runs") for each in parameters]

    @functools.wraps(method)
    def call(self: MockGL, *args: Any, **named: Any) -> Any:
        if named or len(args) != len(kinds):
            bound = signature.bind(self, *args, **named)
            bound.apply_defaults()
            args = bound.args[1:]
        values, logged = list(args), list(args)
        for at, value in enumerate(args):
            if type(value) is not kinds[at]:
                values[at] = logged[at] = value = _checked(name, parameters[at], value)
                if isinstance(value, np.ndarray) and is_table[at]:
                    logged[at] = value.copy()
                elif isinstance(value, np.ndarray | bytes | bytearray | memoryview):
                    logged[at] = Bytes(getattr(value, "nbytes", None) or len(value))
        if self.record:
            self._log(Call(name, tuple(logged[:2] if name == "replay" else logged)))
        try:
            if name in self._failures:
                raise self._failures.pop(name)
            if self.lost and name not in _WITHOUT_CONTEXT:
                return self._new_handle() if name.startswith("create") else _WHILE_LOST.get(name)
            return method(self, *values)
        except GLError as error:
            error.call = name
            raise

    return call


def _checked(method: str, parameter: inspect.Parameter, value: Any) -> Any:
    """JavaScript would coerce None or 1.5 in silence, so those are refused here."""
    if isinstance(value, np.generic):
        value = value.item()
    kind = parameter.annotation
    accepted = {int: int, bool: int, float: (int, float), str: str}.get(kind, object)
    if value is None or not isinstance(value, accepted):  # type: ignore[arg-type]
        wanted = getattr(kind, "__name__", "data")
        raise TypeError(f"{method}: {parameter.name} must be {wanted}, not {value!r}")
    if parameter.name in ("buffers", "attachments", "values"):
        return tuple(np.asarray(value).tolist())
    return value


for _name in METHODS:
    setattr(MockGL, _name, _entry_point(_name, getattr(MockGL, _name)))
