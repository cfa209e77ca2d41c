"""What has changed in a scene, told to whoever follows it.

A follower hears of each change as it is made, and only notes it. It reads the values from the
scene's contents when it is ready, so each goes at its own pace. Sets are named by their numbers.
"""

from enum import IntEnum, auto
from typing import Any, NamedTuple, Protocol
from weakref import ref

from manymesh.model.transform import Array

Columns = dict[str, Array]
Cells = slice | Array  # Some rows of a column.


class Aspect(IntEnum):
    """A part of a scene that changes as a whole."""

    CAMERA = auto()
    LIGHT = auto()
    EFFECTS = auto()  # With the background and the added passes.
    QUEUED = auto()  # This frame's `draw` and `skip` calls.
    OVERLAY = auto()
    GUIDES = auto()
    CUTS = auto()
    KEYS = auto()  # Those that come with `color_by`.


class SetAdded(NamedTuple):
    """With the rows that it has by now."""

    number: int


class SetRemoved(NamedTuple):
    number: int


class SetChanged(NamedTuple):
    """Its name, `shown`, `immediate`, `draw_limit`, data, keyframes, parent or parent's pose."""

    number: int


class RulesChanged(SetChanged):
    """Only its colouring or its filter, which a script may change in every frame."""

    __slots__ = ()


class RowsAdded(NamedTuple):
    number: int
    cells: slice
    priority: int


class RowsWritten(NamedTuple):
    """`columns` may be the caller's own arrays, so a follower must not keep them."""

    number: int
    cells: Cells
    columns: Columns
    priority: int


class RowsRemoved(NamedTuple):
    number: int
    cells: Array


class RowsCompacted(NamedTuple):
    """The holes are closed: cell i now holds what `kept_cells[i]` did."""

    number: int
    kept_cells: Array


class UniformsChanged(NamedTuple):
    """A material's `uniforms` was edited in place, or has come into use."""

    table: dict[str, Any]


RowChange = RowsAdded | RowsWritten | RowsRemoved | RowsCompacted
Change = Aspect | SetAdded | SetRemoved | SetChanged | RowChange | UniformsChanged


class Follower(Protocol):
    def note(self, change: Change) -> None: ...


class Feed:
    """Holds its followers weakly, so that a forgotten renderer does not live on in its scene."""

    def __init__(self) -> None:
        self._followers: list[ref[Follower]] = []
        self.lengths_version = 0  # Goes up when the time for which a set plays may have changed.
        self.keys_are_stale = False  # The key to a set's colouring may have changed.
        self.keyframes_version = 0  # And this, when a set's keyframes come or go.
        self.clock: ref[Any] | None = None  # The scene's contents.

    @property
    def time(self) -> float:
        """The scene's, for a field that is worked out from keyframes."""
        if not (contents := self.clock and self.clock()):
            return 0.0
        contents.follow_keyframes()
        return float(contents.time)

    def __reduce__(self) -> tuple[Any, ...]:
        return Feed, ()  # A copy of a scene has no followers.

    def add(self, follower: Follower) -> None:
        self._followers = [*self._others(follower), ref(follower)]

    def discard(self, follower: Follower) -> None:
        self._followers = self._others(follower)

    def publish(self, change: Change) -> None:
        for each in self._followers:
            if (follower := each()) is not None:
                follower.note(change)

    def _others(self, follower: Follower) -> list[ref[Follower]]:
        return [each for each in self._followers if each() not in (None, follower)]
