"""Guesses a train that looks right, since a pack does not say which cars belong together."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from manymesh.rail.mtr.vehicles import VehicleEntry

_CAB = {"cab", "loco", "locomotive", "power", "head", "driving"}
_FORWARDS = {"f", "forward", "forwards", "front"}
_BACKWARDS = {"b", "backward", "backwards", "back", "rear", "tail"}


class _Guess(NamedTuple):
    id: str
    words: set[str]
    is_cab: bool
    facing: int  # 1 for a car that belongs at the front, -1 at the back, and 0 anywhere.


def _guess(vehicle: VehicleEntry) -> _Guess:
    text = f"{vehicle.id} {vehicle.name}".lower()
    words = set(re.findall(r"[^\W_]+", text))
    ahead, behind = vehicle.facts()["gangways"]
    if numbered := re.search(r"cab_?([12])\b", text):  # MTR's own way of naming them.
        facing = 1 if numbered[1] == "1" else -1
    else:
        facing = (bool(words & _FORWARDS) - bool(words & _BACKWARDS)) or behind - ahead
    has_headlights = any(part.condition.startswith("ON_ROUTE") for part in vehicle.parts)
    is_cab = not (ahead and behind) and bool(has_headlights or numbered or words & _CAB)
    return _Guess(vehicle.id, words - _CAB - _FORWARDS - _BACKWARDS, is_cab, facing)


def guess_train(vehicles: Sequence[VehicleEntry]) -> list[str]:
    """The first forward cab, then the coaches and the rear cab whose names are most like it."""
    cars = [_guess(each) for each in vehicles if any(not part.not_drawn for part in each.parts)]
    if not cars:
        return []
    head = min(cars, key=lambda car: (not car.is_cab, -car.facing))
    by_id = {each.id: each for each in vehicles}
    if family := [id for id in by_id[head.id].family() if id in by_id]:
        return family

    def most_alike(is_cab: bool, facing: int) -> list[str]:
        shared = {
            car.id: len(car.words & head.words) / len(car.words | head.words)
            for car in cars
            if car is not head and (car.is_cab, car.facing) == (is_cab, facing)
            if car.words & head.words
        }
        return sorted(shared, key=lambda id: -shared[id])[:1]

    coaches = [id for facing in (1, 0, -1) for id in most_alike(False, facing)]
    return [head.id, *coaches, *most_alike(True, -1)]
