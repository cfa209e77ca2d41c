"""Where every bogie and body of a fleet lies, given the distance of each train's head."""

from collections.abc import Sequence

import numpy as np

from manymesh.rail.alignment import Alignment, Network
from manymesh.rail.car import Car
from manymesh.rail.checks import Floats, Indices
from manymesh.rail.frames import face

_ALL = slice(None)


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
        # A bogie spans two points of the track, and a body its two bogies, if it has two.
        leading, trailing = reach - behind_head, -reach - behind_head
        on_bogies = np.array([leading, leading, trailing, trailing]).swapaxes(0, 1)
        on_body = np.array([leading[0], trailing[0], leading[1], trailing[1]])
        on_body = np.where(bogies[0] == bogies[1], on_bogies[0], on_body)
        self.from_head = np.hstack([on_body, *on_bogies])  # Two points ahead, and two behind.
        self.shifts = np.append(bogies.mean(axis=0), np.zeros(2 * len(self.cars)))  # Forwards.
        self._train_of_frame = np.tile(self.train_of_car, 3)
        # How far behind each head its last point lies, and how far any point lies ahead of one.
        self.reaches = np.zeros(len(trains))
        np.maximum.at(self.reaches, self._train_of_frame, -self.from_head.min(axis=0, initial=0))
        self.overhang = float(self.from_head.max(initial=0))

    def put_on(self, alignments: Sequence[Alignment], track_of_train: Indices) -> None:
        self.network, self.track_of_train = Network(alignments), track_of_train

    def frames(
        self, head_distance: Floats, which: Indices | slice = _ALL, network: Network | None = None
    ) -> Floats:
        """world_from_frame. `network` is for a track as it was before an edit."""
        trains = self._train_of_frame[which]
        distance = head_distance.take(trains) + self.from_head[:, which]
        points = (network or self.network).points(self.track_of_train.take(trains), distance)
        front, back = points[:, 0] + points[:, 1], points[:, 2] + points[:, 3]
        frames = np.zeros((4, 3, len(trains)))
        face(frames, front - back)
        frames[3] = (front + back) * 0.25 + frames[2] * self.shifts[which]
        return frames
