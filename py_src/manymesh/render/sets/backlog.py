"""The records that wait for a budget, and the order in which they go: by level, age, then index.

A record's level is its priority, and one more for each COMMITS_PER_PRIORITY commits of waiting.
Records of equal birth and priority form a *cohort*, and rise together. So the cohorts are sorted
once, and choosing k records costs O(k), however many wait.
"""

from bisect import insort
from collections.abc import Mapping
from itertools import groupby

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.feed import Cells
from manymesh.scene.sets.rows import as_indices, distinct, grown

COMMITS_PER_PRIORITY = 4

Cohort = tuple[int, int, int]
"""The commit at which its level is 0, its birth, and its priority."""


class Backlog:
    def __init__(self, capacity: int) -> None:
        self.now = 1  # Counts commits.
        self.count = 0
        self.bits = np.zeros(capacity, np.uint32)  # Which streams of each record are waiting.
        self._born = np.zeros(capacity, np.int32)  # 0 for a record that is not in here.
        self._priority = np.zeros(capacity, np.int32)
        self._cohorts: list[Cohort] = []
        self._rows_of: dict[Cohort, Array] = {}  # Ascending. Those that have left are skipped.

    def grow(self, capacity: int) -> None:
        self.bits, self._born, self._priority = (
            grown(each, capacity) for each in (self.bits, self._born, self._priority)
        )

    def add(self, rows: Cells, bits: int, priority: int) -> None:
        """Ascending rows. One that is already waiting keeps its age, and the higher priority."""
        is_new = self.bits[rows] == 0
        self.bits[rows] |= bits
        moved = as_indices(rows)[is_new | (self._priority[rows] < priority)]
        if len(moved):
            self._born[as_indices(rows)[is_new]], self._priority[moved] = self.now, priority
            self.count += int(np.count_nonzero(is_new))
            self._file(moved, priority)

    def remove(self, rows: Cells) -> None:
        """A row may be given only once."""
        self.count -= int(np.count_nonzero(self.bits[rows]))
        self.bits[rows] = self._born[rows] = 0
        if not self.count:
            self._cohorts, self._rows_of = [], {}

    def select(self, cost_of_bit: Mapping[int, int], budget: float) -> tuple[Array, int]:
        """The first records that fit the budget, ascending, and their cost. They stay in here."""
        best = self._best(int(min(self.count, budget / min(cost_of_bit.values()))))
        bits = self.bits.take(best)
        costs = sum((bits & bit != 0) * cost for bit, cost in cost_of_bit.items())
        totals = np.cumsum(costs, dtype=np.int64)
        count = int(totals.searchsorted(budget, "right"))
        return distinct(best[:count]), int(totals[count - 1]) if count else 0

    def _best(self, most: int) -> Array:
        found, spent = [np.zeros(0, np.intp)], []
        levels = groupby(self._cohorts, lambda each: (self.now - each[0]) // COMMITS_PER_PRIORITY)
        for cohort in (each for _, level in levels for each in sorted(level, key=lambda c: c[1])):
            if most <= 0:
                break
            found.append(self._head(cohort, most))
            most -= len(found[-1])
            if not len(found[-1]):
                spent.append(cohort)
        for cohort in spent:
            self._cohorts.remove(cohort)
            del self._rows_of[cohort]
        return np.concatenate(found)

    def _head(self, cohort: Cohort, most: int) -> Array:
        """Its first rows. Those among them that have left are dropped for good."""
        rows, (_, born, priority) = self._rows_of[cohort], cohort
        head, scanned = rows[:0], 0
        while len(head) < most and scanned < len(rows):
            some = rows[scanned : scanned + max(2 * most, scanned)]
            stay = (self._born.take(some) == born) & (self._priority.take(some) == priority)
            head, scanned = np.concatenate([head, some[stay]]), scanned + len(some)
        rows = self._rows_of[cohort] = rows[scanned - len(head) :]
        rows[: len(head)] = head
        return head[:most]

    def _file(self, rows: Array, priority: int) -> None:
        births, groups = self._born.take(rows), [rows]
        if (births != births[0]).any():
            order = np.argsort(births, kind="stable")
            groups = np.split(rows.take(order), np.flatnonzero(np.diff(births.take(order))) + 1)
        for group in groups:
            born = int(self._born[group[0]])
            cohort = born - priority * COMMITS_PER_PRIORITY, born, priority
            if cohort in self._rows_of:
                group = distinct(np.concatenate([self._rows_of[cohort], group]))
            else:
                insort(self._cohorts, cohort)
            self._rows_of[cohort] = group
