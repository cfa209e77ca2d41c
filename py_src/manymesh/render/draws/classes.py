"""What sorts the instances of one part into different draws.

An instance's *flags* say what it is like, and give its *class*: one draw takes one class.
"""

import numpy as np

from manymesh.model.transform import Array

# Flags. The level of detail takes three bits, and LEVELLED says that one has been chosen.
ARRIVED, VISIBLE, MIRRORED, FADED = 1, 2, 4, 8
LEVEL_SHIFT = 4
LEVEL = 7 << LEVEL_SHIFT
LEVELLED = 128

# Classes. From FIRST_OPAQUE on, there are two for each level: plain, then mirrored.
NOT_DRAWN, SORTED, FIRST_OPAQUE = 0, 1, 2

_OPAQUE_WORD = 0xFF000000  # A colour word below this has an alpha below 1.


def _class_of(flags: int) -> int:
    if not (flags & ARRIVED and flags & VISIBLE):
        return NOT_DRAWN
    if flags & FADED:
        return SORTED
    return FIRST_OPAQUE + 2 * ((flags & LEVEL) >> LEVEL_SHIFT) + bool(flags & MIRRORED)


_CLASS_OF_FLAGS = bytes(map(_class_of, range(256)))


def of_flags(flags: Array) -> Array:
    # `take` would first widen every byte to an index.
    return np.frombuffer(flags.tobytes().translate(_CLASS_OF_FLAGS), np.uint8).reshape(flags.shape)


def fades(colors: Array) -> Array:
    """From (N, 4) bytes, which NumPy compares quickest as words."""
    faded: Array = colors.view(np.uint32)[:, 0] < _OPAQUE_WORD
    return faded


def levels(flags: Array) -> Array:
    return (flags & LEVEL) >> LEVEL_SHIFT


def level_of(number: int) -> int:
    return max(number - FIRST_OPAQUE, 0) // 2


def is_mirrored(number: int) -> bool:
    return number > FIRST_OPAQUE and (number - FIRST_OPAQUE) % 2 == 1
