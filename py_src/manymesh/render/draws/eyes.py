"""Where a view's eye lies, seen from each origin that instance positions are relative to.

The draws only point at these numbers, so a camera move rewrites them and no command.
"""

import struct
from collections import Counter
from collections.abc import Collection

import numpy as np

from manymesh.gpu.program import Program
from manymesh.gpu.values import SLOT_FLOATS, Values
from manymesh.scene.camera import Vector

AT_THE_EYE = 0, 0, 0, 1, 0, 0, 0, -1, 0, 0, 0  # A slot for records that start at the eye.
_FLOAT32_VECTOR = struct.Struct("3f")
_ONE_BY_ONE_UP_TO = 8  # For so few, plain floats beat NumPy.


def eye_code(program: Program, slot: int, mirrored: bool) -> bytes:
    """A slot holds the eye as float32 and 1, the same and -1, and what float32 left over."""
    high = program.uniform_at("mm_eye_high", slot + 4 * mirrored, 4)
    return high + program.uniform_at("mm_eye_low", slot + 8, 3)


class Eyes:
    def __init__(self, values: Values) -> None:
        self._values, self._eye = values, (0.0, 0.0, 0.0)
        self._slot_of_origin: dict[Vector, int] = {}
        self._users: Counter[Vector] = Counter()
        self._arrays: tuple[np.ndarray, np.ndarray] | None = None

    def take(self, origin: Vector) -> int:
        if origin not in self._slot_of_origin:
            self._slot_of_origin[origin], self._arrays = self._values.allocate(), None
            self.move_to(self._eye, [origin])
        self._users[origin] += 1
        return self._slot_of_origin[origin]

    def let_go(self, origin: Vector) -> None:
        self._users[origin] -= 1
        if not self._users[origin]:
            del self._users[origin]
            self._values.free(self._slot_of_origin.pop(origin))
            self._arrays = None

    def move_to(self, eye: Vector, origins: Collection[Vector] = ()) -> None:
        """For those origins, or for all."""
        self._eye, slots = eye, self._slot_of_origin
        if len(origins := origins or slots) <= _ONE_BY_ONE_UP_TO:
            for origin in origins:
                x, y, z = eye[0] - origin[0], eye[1] - origin[1], eye[2] - origin[2]
                a, b, c = _FLOAT32_VECTOR.unpack(_FLOAT32_VECTOR.pack(x, y, z))
                self._values.write(slots[origin], a, b, c, 1, a, b, c, -1, x - a, y - b, z - c)
            return
        if self._arrays is None:
            self._arrays = np.array([*slots]), np.array([*slots.values()]) // SLOT_FLOATS
        points, rows = self._arrays
        exact = np.subtract(eye, points)
        high, written = exact.astype(np.float32), self._values.floats.reshape(-1, 3, 4)
        written[rows, :2, :3], written[rows, 2, :3] = high[:, None], exact - high
