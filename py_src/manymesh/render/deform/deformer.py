"""What moves a set's instances in the vertex shader, so that a frame sends next to nothing."""

import math

from manymesh.gpu.device import Device
from manymesh.gpu.module import Module
from manymesh.gpu.program import Program
from manymesh.model.transform import Array
from manymesh.scene.feed import Columns, RowChange


class Deformer:
    """A shader module, its tables and its reach. It knows instances by their serial numbers."""

    modules: tuple[Module, ...] = ()
    follows_time = True
    moves_instances = True  # If not, it has no `resting`, and leaves a parent's motion to the CPU.
    pose_version = 0  # Goes up whenever `pose` would give something else.
    reach_version = 0  # And this, whenever `reach` would.
    first_reach_version = -1  # 0 if it moves nothing, so that bounds made without it hold.
    paced_bytes = math.inf  # The most that it sends in a frame, where large sets take several.
    code_version = 0  # And this, whenever `modules` or `code` would.
    toggled: Array | None = None  # The cells whose resting `visible` the last `advance` changed.
    is_behind = False  # A budget keeps it from showing the time that it was asked for.
    is_filling = False  # It would send more in another frame.

    def resting(self) -> Columns:
        """Fields that the set's buffers hold in place of the scene's, with a row for each cell."""
        return {}

    def note(self, change: RowChange) -> None:
        """Hears of an edit of its set's rows."""

    def advance(self, time: float, device: Device | None, allowance_bytes: float) -> int:
        """Brings its tables to that time, if there is a device. Returns the bytes that it sent."""
        return 0

    def code(self, program: Program) -> bytes:
        """The commands that give a program its tables."""
        return b""

    def reach(self, serials: Array, centres: Array, scales: Array) -> tuple[Array, Array, Array]:
        """From where instances rest: a centre for each, how large it ever is, and how far from
        that centre it ever goes. So playing moves no bounds."""
        raise NotImplementedError

    def pose(self, values: Columns, serials: Array) -> None:
        """Does what the shader does, for the instances that are sorted, picked or explained.

        `values` has some fields in their GPU form, with a row for each or one for all. Replace
        its arrays, and do not write into them.
        """
        raise NotImplementedError

    def shows(self, serials: Array) -> Array | None:
        """Which of those instances the shader keeps, unless that is all of them."""
        return None

    def release(self) -> None:
        """Frees its tables. `advance` makes them again."""
