"""Where every bogie and body of a fleet lies, given the distance of each train's head."""

from collections.abc import Sequence

import numpy as np

from manymesh.rail.alignment import Alignment, Sampler
from manymesh.rail.car import Car
from manymesh.rail.checks import Floats, Indices
from manymesh.rail.frames import face


def _middles(cars: Sequence[Car]) -> tuple[list[float], float]:
    """How far each car's middle lies behind the head, and the train's length."""
    middles, cursor = [], 0.0
    for index, car in enumerate(cars):
        ahead, behind = car.padding[::-1] if car.is_turned else car.padding
        cursor += ahead if index else 0
        middles.append(cursor + car.length / 2)
        cursor += car.length + (behind if index < len(cars) - 1 else 0)
    return middles, cursor


class Formation:
    """Frames come in three blocks, each in car order: bodies, first bogies, second bogies."""

    def __init__(self, trains: Sequence[Sequence[Car]]) -> None:
        self.cars = [car for train in trains for car in train]
        measured = [_middles(train) for train in trains]
        self.lengths = np.array([length for _, length in measured])
        self.train_of_car = np.repeat(np.arange(len(trains)), [len(train) for train in trains])
        middle = np.array([each for middles, _ in measured for each in middles])
        bogies = np.array([car.bogies for car in self.cars], np.float64).reshape(-1, 2).T
        facing = np.array([-1.0 if car.is_turned else 1.0 for car in self.cars])
        behind_head = middle + bogies * facing
        to_an_end = np.minimum(behind_head, self.lengths[self.train_of_car] - behind_head)
        reach = np.clip(to_an_end, 0.1, 1.0) * facing
        # Each bogie spans two points of the track: first all the leading ones, then the rest.
        self._from_head = np.concatenate([reach - behind_head, -reach - behind_head], axis=None)
        self._train_of_point = np.tile(self.train_of_car, 4)
        self._bogie_bias = bogies.mean(axis=0)
        self._single_bogie = np.flatnonzero(bogies[0] == bogies[1])
        self._frames = np.zeros((4, 3, 3 * len(self.cars)))

    def put_on(self, alignments: Sequence[Alignment], track_of_train: Indices) -> None:
        self._sampler = Sampler(alignments, track_of_train[self._train_of_point])

    def frames(self, head_distance: Floats) -> Floats:
        """world_from_frame for all three blocks, in an array that the next call overwrites."""
        count, frames = len(self.cars), self._frames
        points = self._sampler.points(head_distance.take(self._train_of_point) + self._from_head)
        leading, trailing = points[:, : 2 * count], points[:, 2 * count :]
        bogies = frames[3, :, count:]
        np.add(leading, trailing, out=bogies)
        bogies *= 0.5
        first, second = bogies[:, :count], bogies[:, count:]
        ahead = np.empty((3, 3 * count))
        np.subtract(first, second, out=ahead[:, :count])
        np.subtract(leading, trailing, out=ahead[:, count:])
        if len(self._single_bogie):
            ahead[:, self._single_bogie] = ahead[:, self._single_bogie + count]
        face(frames, ahead)
        frames[3, :, :count] = (first + second) * 0.5 + frames[2, :, :count] * self._bogie_bias
        return frames
