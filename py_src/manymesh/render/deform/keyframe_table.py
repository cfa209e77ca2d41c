"""Keeps a set's keyframes on the GPU: all of them, or a window that follows the time.

They travel in *pages* of consecutive keyframes. A keyframe is one texel for each instance of each
track. Places are offsets from the first keyframe, which the set's own buffers hold, so they are
as exact far from the origin as near it.
"""

import math

import numpy as np

from manymesh.gpu.device import Device
from manymesh.gpu.program import Program
from manymesh.gpu.table import TEXEL_BYTES, Table, most_texels
from manymesh.model.transform import Array
from manymesh.render.declarations import SERIAL_MASK
from manymesh.scene.sets.motion.animation import START, Animation, Moment
from manymesh.scene.sets.motion.tracks import PLACE_TRACKS
from manymesh.scene.sets.store import FIRST_ID

# Where the shader looks for each track. Those of one lane cannot be in one animation.
LANES = (
    ("position", "start"),
    ("rotation", "direction", "vector", "end"),
    ("scale", "radius"),
    ("color",),
)
LIMIT_BYTES = 256 << 20  # Of one set's keyframes. A longer recording is streamed.
_PAGE_TEXELS = 4096
_PAGES_AHEAD = 3
_WINDOW_PAGES = 4 + _PAGES_AHEAD  # Two are on show while the next two arrive.


class KeyframeTable:
    def __init__(self, device: Device, animation: Animation) -> None:
        self.device, self._animation = device, animation
        self.shown = START  # The latest moment whose keyframes have arrived.
        self.is_complete = False  # So any moment can be shown at once.
        self._goal: Moment | None = None
        self._tracks = [name for lane in LANES for name in lane if name in animation.tracks]
        counts = [
            sum(animation.tracks[n].shape[1] for n in lane if n in self._tracks) for lane in LANES
        ]
        self._track_rows, self._keyframe_texels = counts, sum(counts)
        self._per_page = min(max(_PAGE_TEXELS // self._keyframe_texels, 1), len(animation.times))
        self._page_texels = self._per_page * self._keyframe_texels
        self._pages = -(-len(animation.times) // self._per_page)
        self._directory = _directory(animation.ids)
        fitting = min(LIMIT_BYTES // TEXEL_BYTES, most_texels(device) - len(self._directory))
        whole = self._pages * self._page_texels <= fitting
        self._places = self._pages if whole else min(_WINDOW_PAGES, self._pages)
        self._table = Table(device, len(self._directory) + self._places * self._page_texels)
        self._directory_sent = 0
        self._place_of: dict[int, int] = {}  # By page.
        self._sent: dict[int, int] = {}  # By page, in texels.
        self._packed: tuple[int, Array] | None = None
        self._slot = device.values.allocate()
        device.values.write(self._slot, 0, 0, 0, 0)

    @property
    def is_behind(self) -> bool:
        return self._goal is not None

    @property
    def is_filling(self) -> bool:
        """It has room for them all, and a budget has held some back."""
        return self._places == self._pages and not self.is_complete

    def code(self, program: Program) -> bytes:
        ids = self._animation.ids
        oldest, span = int(ids[0]) - FIRST_ID & SERIAL_MASK, int(ids[-1] - ids[0]) + 1
        shape = oldest, span, len(self._directory), self._table.row_bits
        return (
            program.texture("mm_keyframes", self._table.handle)
            + program.uniform("mm_keyframe_shape", shape)
            + program.uniform("mm_keyframe_rows", self._track_rows)
            + program.uniform_at("mm_keyframe_moment", self._slot, 4)
        )

    def advance(self, moment: Moment, allowance_bytes: float) -> int:
        """Shows that moment, if the allowance covers what it lacks. Returns the bytes sent.

        A moment that had to wait is finished first. Otherwise a small budget would chase the time
        for ever, and nothing would move.
        """
        if self.is_complete:
            self._show(moment)
            return 0
        room = given = int(min(allowance_bytes, 2**62)) // TEXEL_BYTES
        room -= self._send_directory(room)
        for goal in filter(None, (self._goal, moment)):
            self._goal, pages = goal, self._pages_of(goal)
            for page in pages:
                room -= self._send(page, room, pages)
            if any(self._sent[page] < self._page_texels for page in pages):
                return (given - room) * TEXEL_BYTES
            self._show(goal)
        self._goal = None
        whole = self._places == self._pages
        if whole or allowance_bytes < math.inf:  # With no budget, there is no need to be early.
            after = range(max(pages) + 1, max(pages) + 1 + (self._pages if whole else _PAGES_AHEAD))
            ahead = [page % self._pages for page in after]
            for page in ahead:
                if not room:
                    break
                room -= self._send(page, room, ahead)
        self.is_complete = whole and sum(self._sent.values()) == self._pages * self._page_texels
        return (given - room) * TEXEL_BYTES

    def release(self) -> None:
        self._table.release()
        self.device.values.free(self._slot)

    def _pages_of(self, moment: Moment) -> list[int]:
        return [moment.first // self._per_page, moment.second // self._per_page]

    def _show(self, moment: Moment) -> None:
        self.shown, per_page, place_of = moment, self._per_page, self._place_of
        first, second = (place_of[k // per_page] * per_page + k % per_page for k in moment[:2])
        self.device.values.write(self._slot, first, second, moment.blend, 1)

    def _send_directory(self, room: int) -> int:
        some = self._directory[self._directory_sent :][:room]
        if len(some):
            self._table.write(self._directory_sent, some)
            self._directory_sent += len(some)
        return len(some)

    def _send(self, page: int, room: int, needed: list[int]) -> int:
        """As much of a page as there is room for, in texels. It never evicts those `needed`."""
        if page not in self._place_of:
            place = len(self._place_of)
            if place == self._places:
                kept = {*needed, *self._pages_of(self.shown)}
                oldest = next(each for each in self._place_of if each not in kept)
                place = self._place_of.pop(oldest)
            self._place_of[page], self._sent[page] = place, 0
        start = self._sent[page]
        count = min(self._page_texels - start, room)
        if count:
            first = len(self._directory) + self._place_of[page] * self._page_texels + start
            self._table.write(first, self._texels(page)[start : start + count])
            self._sent[page] += count
            if self._sent[page] == self._page_texels:
                self._packed = None
        return count

    def _texels(self, page: int) -> Array:
        if self._packed is None or self._packed[0] != page:
            texels, start = np.zeros((self._per_page, self._keyframe_texels, 4), np.float32), 0
            for name in self._tracks:
                track = self._animation.tracks[name]
                some, stop = (
                    track[page * self._per_page :][: self._per_page],
                    start + track.shape[1],
                )
                some = some - track[0] if name in PLACE_TRACKS else some
                for axis in range(some.shape[2]):  # A short inner loop is NumPy's slow case.
                    texels[: len(some), start:stop, axis] = some[:, :, axis]
                start = stop
            self._packed = page, texels.reshape(-1, 4)
        return self._packed[1]


def _directory(ids: Array) -> Array:
    """Where removals have left gaps between ids: the row of each, four to a texel."""
    span = int(ids[-1] - ids[0]) + 1
    if span == len(ids):
        return np.zeros((0, 4), np.float32)
    rows = np.zeros(-(-span // 4) * 4, np.float32)
    rows[(ids - ids[0]).astype(np.intp)] = np.arange(len(ids))
    return rows.reshape(-1, 4)
