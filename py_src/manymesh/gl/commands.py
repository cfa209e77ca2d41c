"""GL calls as data: a table of 32-bit words, which `GL.replay` turns back into the calls.

A command is its number, then its arguments. Each is encoded as bytes, so tables join with `+`.
"""

import struct
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A letter for each argument: an int, unsigned int, float or boolean in one word; I or F for a
# count and that many ints or floats; v for an offset and a length in the replay's `values`; p for
# the `id` and the `nbytes` of an array, which is read in place and has to live until the replay.
ARGUMENTS = {
    "activeTexture": "i",
    "beginQuery": "ii",
    "bindBuffer": "ii",
    "bindBufferBase": "iii",
    "bindFramebuffer": "ii",
    "bindSampler": "ii",
    "bindTexture": "ii",
    "bindVertexArray": "i",
    "blendEquation": "i",
    "blendFuncSeparate": "iiii",
    "blitFramebuffer": "iiiiiiiiii",
    "bufferData": "ipi",
    "bufferSubData": "iip",
    "clear": "i",
    "clearBufferfv": "iiF",
    "clearColor": "ffff",
    "colorMask": "bbbb",
    "copyBufferSubData": "iiiii",
    "copyBufferSubDataRows": "iipi",
    "copyTexSubImage2D": "iiiiiiii",
    "depthFunc": "i",
    "depthMask": "b",
    "disable": "i",
    "drawArraysInstanced": "iiii",
    "drawElements": "iiii",
    "drawElementsInstanced": "iiiii",
    "drawElementsInstancedRuns": "iiiiIIi",
    "enable": "i",
    "endQuery": "i",
    "frontFace": "i",
    "invalidateFramebuffer": "iI",
    "multiDrawElementsInstancedWEBGL": "iIiII",
    "texParameteri": "iii",
    "texSubImage2D": "iiiiiiiip",
    "texSubImage2DFromBuffer": "iiiiiiiii",
    "uniform1i": "ii",
    "uniform2i": "iii",
    "uniform1ui": "iu",
    "uniform4ui": "iuuuu",
    **{f"uniform{width}f": "i" + "f" * width for width in (1, 2, 3, 4)},
    **{f"uniform{width}fv": "iv" for width in (1, 2, 3, 4)},
    "uniformMatrix4fv": "ibF",
    "useProgram": "i",
    "vertexAttribPointer": "iiibii",
    "viewport": "iiii",
}
_NAMES = list(ARGUMENTS)
_FORMATS = str.maketrans({"u": "I", "b": "i", "v": "ii", "p": "QI"})
_WORDS = {"v": 2, "p": 3}
_WORD = struct.Struct("<i").pack
_DTYPES = {"I": np.int32, "F": np.float32}


def _with_arrays(number: int, kinds: str, *arguments: Any) -> bytes:
    return _WORD(number) + b"".join(map(_argument, kinds, arguments))


def _argument(kind: str, value: Any) -> bytes:
    if kind.islower():
        return _WORD(value)
    data = np.asarray(value, _DTYPES[kind]).tobytes()
    return _WORD(len(data) // 4) + data


class _Encoders:
    """`encode.viewport(0, 0, 640, 360)` gives that command's bytes."""

    def __getattr__(self, name: str) -> Callable[..., bytes]:
        if name not in ARGUMENTS:
            raise AttributeError(f"{name} cannot be recorded")
        number, kinds = _NAMES.index(name), ARGUMENTS[name]
        encoder = partial(_with_arrays, number, kinds)
        if kinds.islower():
            encoder = partial(struct.Struct("<i" + kinds.translate(_FORMATS)).pack, number)
        setattr(self, name, encoder)
        return encoder


encode = _Encoders()


def split(code: bytes) -> Iterator[tuple[str, list[int], bytes]]:
    """Each command's name, the words of its arguments, and its bytes."""
    words, at = np.frombuffer(code, np.int32).tolist(), 0
    while at < len(words):
        start, at = at, at + 1
        for kind in ARGUMENTS[name := _NAMES[words[start]]]:
            at += 1 + words[at] if kind in "IF" else _WORDS.get(kind, 1)
        yield name, words[start + 1 : at], code[4 * start : 4 * at]


def runs_encoder(
    indices: tuple[int, int, int, int], pointers: NDArray[np.int32], repeat: int
) -> Callable[[NDArray[np.int32]], bytes]:
    """`drawElementsInstancedRuns` with all but its runs encoded beforehand."""
    code = encode.drawElementsInstancedRuns(*indices, pointers, (), repeat)
    head, tail = code[:-8], code[-4:]
    return lambda runs: head + _WORD(runs.size) + runs.tobytes() + tail
