"""A view's draws as encoded commands, kept in order so that only those that change cost time."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial
from itertools import compress, pairwise, zip_longest
from operator import add, attrgetter, ne, sub
from typing import Any, NamedTuple


class Totals(NamedTuple):
    draw_calls: int = 0
    copies: int = 0  # The draw calls that there would be without instancing.
    triangles: int = 0
    hooked: int = 0  # Draws that run a hook.
    timed: int = 0  # Those whose hook reads the time.
    sent: int = 0  # The primitives that reach WebGL, of instances that the shader drops too.


class PartDraw(NamedTuple):
    """One part, for some instances."""

    order: tuple[Any, ...]  # Draws in this order change the least state.
    state: tuple[bytes, ...]  # Commands in pieces, the program's first. Equal ones are skipped.
    body: bytes
    totals: Totals
    setup: Any = None  # The Setup that it came from.
    vertices: Any = None  # Its VertexArray.
    runs: bytes = b""  # If it takes records as attributes: the first and the count of each run.


_NOTHING = PartDraw((), (), b"", Totals())
_ORDER = attrgetter("order")


def code_after(previous: PartDraw | None, draw: PartDraw) -> bytes:
    state = draw.state
    if previous is None or previous.state[0] != state[0]:
        return b"".join(state) + draw.body
    return b"".join(compress(state, map(ne, state, previous.state))) + draw.body


class DrawSequence:
    """Draws in the order given."""

    def __init__(self) -> None:
        self.replace([])

    def replace(self, draws: Sequence[PartDraw]) -> None:
        self.code = b"".join([code_after(*pair) for pair in pairwise([None, *draws])])  # type: ignore[arg-type]
        self.totals = Totals(*map(sum, zip(*[draw.totals for draw in draws], strict=True)))
        self.draws, (self.draw_calls, self.copies, *_, self.primitives) = draws, self.totals


class DrawTable:
    """Draws by their `order`, then by their owner's rank. Call `finish` after any `put`."""

    def __init__(self) -> None:
        self.code, self.totals = b"", Totals()
        self.draw_calls = self.copies = self.primitives = 0
        self._draws_of: dict[float, list[PartDraw]] = {}
        self._keys: list[tuple[Any, ...]] = []
        self.draws: list[PartDraw] = []
        self._codes: list[bytes] = []
        self._to_encode: set[tuple[Any, ...]] = set()

    def has(self, rank: float) -> bool:
        return rank in self._draws_of

    def draws_of(self, rank: float) -> list[PartDraw]:
        return self._draws_of.get(rank, [])

    @property
    def ranks(self) -> list[float]:
        """The owner of each of `draws`."""
        return [rank for _, rank, _ in self._keys]

    def put(self, rank: float, draws: list[PartDraw]) -> None:
        """Replaces the draws of the owner that has this rank."""
        old = self._draws_of.pop(rank, [])
        if draws:
            self._draws_of[rank] = draws
        keys = self._keys
        if list(map(_ORDER, draws)) != list(map(_ORDER, old)):
            self._reorder(rank, old, draws)
            old = []
        for index, (draw, before) in enumerate(zip_longest(draws, old)):
            if draw != before:
                at = bisect_left(keys, (draw.order, rank, index))
                self._add(draw.totals, self.draws[at].totals)
                self.draws[at] = draw
                self._to_encode.update(keys[at : at + 2])

    def finish(self) -> None:
        if self._to_encode:
            draws = self.draws
            for at in map(partial(bisect_left, self._keys), self._to_encode):
                if at < len(draws):
                    self._codes[at] = code_after(draws[at - 1] if at else None, draws[at])
            self.code, self._to_encode = b"".join(self._codes), set()
            self.draw_calls, self.copies, *_, self.primitives = self.totals

    def _reorder(self, rank: float, old: list[PartDraw], new: list[PartDraw]) -> None:
        """Takes out the old draws, and makes room for the new."""
        for index, draw in enumerate(old):
            at = bisect_left(self._keys, key := (draw.order, rank, index))
            del self._keys[at], self.draws[at], self._codes[at]
            self._to_encode.add(key)  # Which now finds the draw that came after it.
            self._add(_NOTHING.totals, draw.totals)
        for index, draw in enumerate(new):
            at = bisect_left(self._keys, key := (draw.order, rank, index))
            self._keys.insert(at, key)
            self.draws.insert(at, _NOTHING)
            self._codes.insert(at, b"")

    def _add(self, gained: Totals, lost: Totals) -> None:
        self.totals = Totals(*map(sub, map(add, self.totals, gained), lost))
