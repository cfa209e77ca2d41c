"""All that our Python assumes about the insides of CPython and NumPy. See also web/internals.js."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# In NumPy's ABI an array's data pointer comes straight after the object header, and `id` is the
# object's address. The bridge reads the pointer there, which saves microseconds on every upload.
POINTER_OFFSET = object.__basicsize__


def pointer_field(array: NDArray[Any]) -> int:
    """Where the array keeps its data pointer. The caller must hold the array during the call."""
    return id(array) + POINTER_OFFSET


def check(pointer_at: Callable[[int], int]) -> None:
    """`pointer_at` reads a pointer from the heap. A wrong one would upload garbage in silence."""
    array = np.zeros(8, np.uint8)[3:]
    if pointer_at(pointer_field(array)) != array.__array_interface__["data"][0]:
        raise RuntimeError(
            f"NumPy {np.__version__} does not keep an array's address where manymesh expects it; "
            "use the versions that this manymesh pins"
        )
