"""The order in which waiting records go: by level, then age, then index.

A record's level is its priority, and one more for each COMMITS_PER_PRIORITY commits of waiting.
Records of equal birth and priority form a *cohort*, and rise together. So the cohorts are sorted
once, and choosing k records costs O(k), however many wait.
"""

from bisect import insort
from itertools import groupby

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.feed import Cells
from manymesh.scene.sets.store import as_indices, distinct, grown

COMMITS_PER_PRIORITY = 4

Cohort = tuple[int, int, int]
"""The commit at which its level is 0, its birth, and its priority."""


class Backlog:
    def __init__(self, capacity: int) -> None:
        self.now = 1  # Counts commits.
        self.count = 0
        self.born = np.zeros(capacity, np.int32)  # 0 for a record that is not in here.
        self._priority = np.zeros(capacity, np.int32)  # Also of those that are yet to be added.
        self._cohorts: list[Cohort] = []
        self._rows_of: dict[Cohort, Array] = {}  # Ascending. Those that have left are skipped.

    def grow(self, capacity: int) -> None:
        self.born, self._priority = grown(self.born, capacity), grown(self._priority, capacity)

    def raise_to(self, rows: Cells, priority: int, waiting: Array) -> None:
        """Those that are not `waiting` take the priority even if it is lower."""
        before = self._priority[rows]
        raised = (self.born[rows] != 0) & (before < priority)
        self._priority[rows] = np.where(waiting, np.maximum(before, priority), priority)
        if raised.any():
            self._file(distinct(as_indices(rows)[raised]))

    def add(self, rows: Array) -> None:
        """Ascending rows, which are born now."""
        self.born[rows] = self.now
        self.count += len(rows)
        self._file(rows)

    def remove(self, rows: Cells) -> None:
        self.count -= int(np.count_nonzero(self.born[rows]))
        self.born[rows] = self._priority[rows] = 0

    def best(self, most: int) -> Array:
        """The first records in the order. They stay until they are removed."""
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
            stay = (self.born.take(some) == born) & (self._priority.take(some) == priority)
            head, scanned = np.concatenate([head, some[stay]]), scanned + len(some)
        rows = self._rows_of[cohort] = rows[scanned - len(head) :]
        rows[: len(head)] = head
        return head[:most]

    def _file(self, rows: Array) -> None:
        keys = self.born.take(rows).astype(np.int64) << 32 | self._priority.take(rows).view(
            np.uint32
        )
        groups = [rows.copy()]
        if (keys != keys[0]).any():
            order = np.argsort(keys, kind="stable")
            groups = np.split(rows.take(order), np.flatnonzero(np.diff(keys.take(order))) + 1)
        for group in groups:
            born, priority = int(self.born[group[0]]), int(self._priority[group[0]])
            cohort = born - priority * COMMITS_PER_PRIORITY, born, priority
            if cohort in self._rows_of:
                group = distinct(np.concatenate([self._rows_of[cohort], group]))
            else:
                insort(self._cohorts, cohort)
            self._rows_of[cohort] = group
