"""When a part shows: by its train's state, by how far the doors are open, and by the clock."""

from dataclasses import KW_ONLY, dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from manymesh.rail.checks import Floats, assign, numbers
from manymesh.rail.doors import DOOR_SECONDS

Flags = NDArray[np.bool_]

_BLINK_SECONDS = 0.5


class Condition(Enum):
    """When a part shows."""

    NORMAL = 0
    AT_DEPOT = 1
    ON_ROUTE_FORWARDS = 2
    ON_ROUTE_BACKWARDS = 3
    DOORS_CLOSED = 4
    DOORS_OPENED = 5
    CHRISTMAS_LIGHT_RED = 6
    CHRISTMAS_LIGHT_YELLOW = 7
    CHRISTMAS_LIGHT_GREEN = 8
    CHRISTMAS_LIGHT_BLUE = 9


_TURNED = {
    Condition.ON_ROUTE_FORWARDS: Condition.ON_ROUTE_BACKWARDS,
    Condition.ON_ROUTE_BACKWARDS: Condition.ON_ROUTE_FORWARDS,
}


class Moment(NamedTuple):
    """What conditions ask about. Each array has one value for all trains, or one for each."""

    time: float
    doors: Floats  # Of the side that is wider open.
    opening: Flags
    backwards: Flags
    at_depot: Flags


@dataclass(frozen=True)
class Timing:
    """Narrows a part's condition. Each field is a pair of seconds.

    The part flashes by being (off, on) in turn. It shows only while the doors' position, from 0
    (shut) to DOOR_SECONDS, lies in the span for the way that they last moved.
    """

    _: KW_ONLY
    flash: tuple[float, float] | None = None
    opening: tuple[float, float] | None = None
    closing: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        for name in ("flash", "opening", "closing"):
            if (given := getattr(self, name)) is not None:
                assign(self, **{name: tuple(numbers(name, given, (2,)).tolist())})
        if self.flash is not None and (min(self.flash) < 0 or not sum(self.flash)):
            raise ValueError(
                f"flash must be (off, on) seconds from 0, not both 0; got {self.flash}"
            )

    def holds(self, now: Moment) -> Flags:
        seconds = now.doors * DOOR_SECONDS
        opening, closing = (
            True if span is None else (min(span) <= seconds) & (seconds <= max(span))
            for span in (self.opening, self.closing)
        )
        is_lit = self.flash is None or now.time % sum(self.flash) >= self.flash[0]
        return np.where(now.opening, opening, closing) & is_lit


class Gate(NamedTuple):
    """All that decides whether a part shows."""

    condition: Condition
    timing: Timing | None = None

    def on_car(self, is_turned: bool) -> "Gate":
        """A turned car's forwards is its train's backwards."""
        condition = _TURNED.get(self.condition, self.condition) if is_turned else self.condition
        return Gate(condition, self.timing)

    def holds(self, now: Moment) -> Flags:
        shown = self._condition_holds(now)
        return shown if self.timing is None else shown & self.timing.holds(now)

    def __str__(self) -> str:
        return self.condition.name.lower() + " within its timing" * (self.timing is not None)

    def _condition_holds(self, now: Moment) -> Flags:
        match self.condition:
            case Condition.NORMAL:
                return np.array(True)
            case Condition.AT_DEPOT:
                return now.at_depot
            case Condition.ON_ROUTE_FORWARDS:
                return ~(now.at_depot | now.backwards)
            case Condition.ON_ROUTE_BACKWARDS:
                return ~now.at_depot & now.backwards
            case Condition.DOORS_CLOSED:
                return now.doors <= 0
            case Condition.DOORS_OPENED:
                return now.doors > 0
        lamp = self.condition.value - Condition.CHRISTMAS_LIGHT_RED.value
        return np.array(lamp == now.time // _BLINK_SECONDS % 4)


ALWAYS = Gate(Condition.NORMAL)


class Gates:
    """Numbers a fleet's gates, so that one table says which of them each train passes."""

    def __init__(self) -> None:
        self._rows = {ALWAYS: 0}

    def __len__(self) -> int:
        return len(self._rows)

    def row(self, gate: Gate) -> int:
        return self._rows.setdefault(gate, len(self._rows))

    def table(self, now: Moment) -> Flags:
        """Shaped (gates, trains), and flattened."""
        table = np.empty((len(self._rows), len(now.doors)), bool)
        for gate, row in self._rows.items():
            table[row] = gate.holds(now)
        return table.ravel()
