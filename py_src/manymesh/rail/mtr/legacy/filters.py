"""Which cars of a train get a part: lists such as `1,-1` for the two ends, or `%2+1`."""

import re
from typing import NamedTuple

from manymesh.formats.text import excerpt
from manymesh.rail.mtr.log import Report
from manymesh.rail.mtr.vehicles import Place

_CAR = re.compile(r"[+-]?[0-9]{1,9}")
_EVERY = re.compile(r"%(-?0{0,9}[1-9][0-9]{0,8})(?:\+(-?[0-9]{1,9}))?")


class CarList(NamedTuple):
    numbers: frozenset[int] = frozenset()  # Negative ones count from the tail.
    every: tuple[tuple[int, int], ...] = ()  # (period, shift)

    def strength(self, place: Place) -> int:
        """A car's own number counts for more than a pattern that it fits."""
        if self.numbers & {place.number, place.number - place.cars - 1}:
            return 2
        return int(any((place.number + shift) % period == 0 for period, shift in self.every))


class CarFilter(NamedTuple):
    """A car is left out only if the blacklist names it more strongly than the whitelist does."""

    white: CarList = CarList()
    black: CarList = CarList()

    def admits(self, place: Place) -> bool:
        return self.black.strength(place) <= self.white.strength(place)


_ALL = CarList(every=((1, 0),))
HEAD, TAIL = (CarFilter(CarList(frozenset({end})), _ALL) for end in (1, -1))
NOT_HEAD, NOT_TAIL = (CarFilter(only.black, only.white) for only in (HEAD, TAIL))


def _car_list(text: str, report: Report) -> CarList:
    numbers, every = set(), []
    for word in filter(None, text.split(",")):
        if _CAR.fullmatch(word):
            numbers.add(int(word))
        elif match := _EVERY.fullmatch(word):
            every.append((int(match[1]), int(match[2] or 0)))
        else:
            advice = "write it like 1, -1, %2 or %2+1, with no spaces"
            report("warning", f"the game ignores the filter {excerpt(word)}; {advice}")
    return CarList(frozenset(numbers), tuple(every))


def read_filter(white: str, black: str, report_white: Report, report_black: Report) -> CarFilter:
    found = CarFilter(_car_list(white, report_white), _car_list(black, report_black))
    if any(found.white) and not black and found.white != _ALL:
        message = f"the whitelist {excerpt(white)} leaves out no car by itself"
        report_white("note", f"{message}; a blacklist of %1 leaves out the rest")
    return found
