"""Spreads one frame's commands over several frames, so that none exceeds the budget.

The targets keep what has been drawn. Each instalment sets the state in which the last one ended,
and a draw that is too large is cut by its instances, or else by its triangles.
"""

from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from manymesh.gl import constants as C
from manymesh.gl.commands import encode, split
from manymesh.gpu.recording import Chunk, Recording, primitives_in
from manymesh.render.draws.table import DrawSequence, DrawTable, PartDraw

Steps = Iterator[None]
"""It yields whenever a frame is full."""

_ACTIONS = ("clear", "blit", "copy", "invalidate", "beginQuery", "endQuery")  # They set no state.
ALL_COLORS = encode.colorMask(True, True, True, True)
_USUAL_STATE = encode.disable(C.SAMPLE_ALPHA_TO_COVERAGE) + ALL_COLORS
_INDEX_BYTES = {C.UNSIGNED_SHORT: 2, C.UNSIGNED_INT: 4}


class Instalments:
    def __init__(
        self,
        recordings: list[Recording],
        draw_table: Callable[["Instalments", DrawTable], Steps | None],
    ) -> None:
        """`draw_table` may take over a table of opaque draws."""
        self.total = sum(chunk.primitives for each in recordings for chunk in each.chunks())
        self.done = 0.0  # Of those primitives: drawn, or found to be hidden.
        self.budget = self.left = self.draw_calls = 0  # In this frame.
        self.is_complete = False
        self._code = bytearray()
        self._pass_state = bytearray()
        self._draw_state: dict[object, bytes] = {}
        self._numbers = count()
        self._draw_table, self._work = draw_table, self._all(recordings)

    def next(self, budget: int) -> Recording:
        self.budget = self.left = budget
        self._code, self.draw_calls = self._pass_state + b"".join(self._draw_state.values()), 0
        self.is_complete = next(self._work, True) is True
        recording = Recording()
        recording.add(bytes(self._code) + _USUAL_STATE, self.draw_calls, budget - self.left)
        return recording

    def add(self, code: bytes, primitives: int, draw_calls: int = 1) -> None:
        """Commands that fit this frame, and set all the state of a draw that they need."""
        self._code += code
        self.left, self.draw_calls = self.left - primitives, self.draw_calls + draw_calls

    def draw(self, draw: PartDraw) -> Steps:
        state, totals = b"".join(draw.state), draw.totals
        if totals.sent <= self.left:
            self._spend(state + draw.body, totals.sent, totals.draw_calls)
            return
        self._set(None, state)
        program, first_draw = draw.setup.program, 0
        is_own = True  # Listed draws may change to other programs.
        for name, words, code in split(draw.body):
            if name.startswith(("draw", "multiDraw")):
                yield from self._cut(name, words, draw if is_own else None, first_draw)
                continue
            if name == "useProgram":
                is_own = words[0] == program.handle
            elif name == "uniform1i" and words[0] == program.location("mm_first_draw"):
                first_draw = words[1]
            self._set(words[0] if name.startswith("uniform") else None, code)
        self._draw_state = {}

    def _all(self, recordings: list[Recording]) -> Steps:
        for recording in recordings:
            self._pass_state = bytearray()
            for chunk in recording.chunks():
                yield from self._chunk(chunk)

    def _chunk(self, chunk: Chunk) -> Steps:
        if isinstance(chunk, DrawTable) and (work := self._draw_table(self, chunk)):
            yield from work
        elif isinstance(chunk, DrawTable | DrawSequence):
            for draw in chunk.draws:
                yield from self.draw(draw)
        else:  # A pass's own commands, whose few primitives are never parted.
            if self.left < chunk.primitives and self.left < self.budget:
                yield
            self._spend(chunk.code, chunk.primitives, chunk.draw_calls)
            for name, _, code in split(chunk.code):
                if not name.startswith((*_ACTIONS, "draw")) or name == "clearColor":
                    self._pass_state += code

    def _spend(self, code: bytes, primitives: int, draw_calls: int = 1) -> None:
        self.add(code, primitives, draw_calls)
        self.done += primitives

    def _set(self, location: int | None, code: bytes) -> None:
        """Of a uniform, only the last value has to be set again."""
        key = next(self._numbers) if location is None else ("uniform", location)
        self._draw_state.pop(key, None)
        self._draw_state[key] = code
        self._code += code

    def _cut(self, name: str, words: list[int], draw: PartDraw | None, first_draw: int) -> Steps:
        """One draw command."""
        mode, uniform = words[0], draw.setup.program.uniform if draw else None
        if name == "drawArraysInstanced":  # Points.
            _, start, points, _ = words
            yield from self._pieces(
                mode, 1, points, lambda _, at, n: encode.drawArraysInstanced(mode, start + at, n, 1)
            )
        elif name == "multiDrawElementsInstancedWEBGL":
            size = words[1]
            counts, index_type = words[2 : 2 + size], words[2 + size]
            offsets, instances = words[4 + size : 4 + 2 * size], words[5 + 2 * size :]
            for number, (length, offset, copies) in enumerate(
                zip(counts, offsets, instances, strict=True)
            ):
                assert draw
                self._set(-2, draw.setup.program.uniform("mm_first_draw", (first_draw + number,)))
                single = [mode, length, index_type, offset, copies]
                yield from self._cut("drawElementsInstanced", single, draw, 0)
        elif draw and draw.runs:
            yield from self._runs(words, draw)
        else:
            _, indices, index_type, offset, copies = [*words, 1][:5]
            can_skip = uniform and uniform("mm_first_entry", (0,))

            def code(some: range, first: int, length: int) -> bytes:
                where = len(some), index_type, offset + some.start * _INDEX_BYTES[index_type]
                call = encode.drawElementsInstanced(mode, *where, length if can_skip else copies)
                return (
                    uniform("mm_first_entry", (first,)) + call + can_skip
                    if uniform and can_skip
                    else call
                )

            records, repeat = (copies, 1) if can_skip else (1, copies)
            yield from self._pieces(mode, indices, records, code, repeat)

    def _runs(self, words: list[int], draw: PartDraw) -> Steps:
        vertices, (mode, indices, *_) = draw.vertices, words
        for start, length in np.frombuffer(draw.runs, np.int32).reshape(-1, 2).tolist():

            def code(some: range, first: int, records: int, start: int = start) -> bytes:
                return bytes(
                    vertices.any_code(np.array([[start + first, records]], np.int32), some)
                )

            yield from self._pieces(mode, indices, length, code, vertices.repeat)

    def _pieces(
        self,
        mode: int,
        indices: int,
        records: int,
        code: Callable[[range, int, int], bytes],
        repeat: int = 1,
    ) -> Steps:
        """`code` draws some of the indices for so many records from a first one."""
        each, corners = primitives_in(mode, indices) * repeat, 1 if mode == C.POINTS else 3
        first = index = 0
        while first < records and each:
            if each <= self.left and not index:
                length = min(records - first, self.left // each)
                self._spend(code(range(indices), first, length), length * each)
                first += length
            elif self.left < self.budget and (self.left < repeat or each <= self.budget // 8):
                yield
            else:  # A triangle of each copy is the least that can be drawn.
                stop = min(indices, index + max(self.left // repeat, 1) * corners)
                self._spend(code(range(index, stop), first, 1), (stop - index) // corners * repeat)
                first, index = (first + 1, 0) if stop == indices else (first, stop)
