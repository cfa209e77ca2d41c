"""Reads a table of commands back into calls, as the bridge does."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manymesh.gl.commands import ARGUMENTS

_NAMES = list(ARGUMENTS)


def decode(
    commands: NDArray[np.int32], values: NDArray[np.float32], arrays: Sequence[NDArray[Any]] = ()
) -> Iterator[tuple[str, list[Any]]]:
    """Each command's method and arguments, as the protocol takes them."""
    ints, floats, at = commands.tolist(), commands.view(np.float32), 0
    array_of_id = {id(array): array for array in arrays}
    while at < len(ints):
        name, arguments = _NAMES[ints[at]], list[Any]()
        at += 1
        for kind in ARGUMENTS[name]:
            word = ints[at]
            at += 1
            if kind in "IF":
                arguments.append((commands if kind == "I" else floats)[at : at + word])
                at += word
            elif kind == "v":
                arguments += values, word, ints[at]
                at += 1
            elif kind == "p":
                arguments.append(array_of_id[ints[at] << 32 | word % 2**32])
                at += 2
            elif kind == "f":
                arguments.append(float(floats[at - 1]))
            else:
                arguments.append(
                    word if kind == "i" else bool(word) if kind == "b" else word % 2**32
                )
        if name == "drawElementsInstancedRuns":
            arguments[4:6] = arguments[4].reshape(-1, 8), arguments[5].reshape(-1, 2)
        yield name, arguments
