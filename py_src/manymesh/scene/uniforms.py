"""Finds which materials' uniforms were edited in place.

Their dicts, lists and arrays are the user's own, so no edit can announce itself. Instead, all of
them are compared with how they were, in a fixed number of Python steps.
"""

import marshal
import re
from collections import Counter
from collections.abc import Iterable
from itertools import compress, repeat
from operator import ne
from typing import Any

import numpy as np

from manymesh.model.model import Model

Table = dict[str, Any]
_WITHOUT_REFERENCES = 2  # Later versions of marshal write equal values in different ways.
_GLSL_NAME = re.compile(r"[A-Za-z]\w*", re.ASCII)


def uniform_values(name: str, value: Any) -> tuple[float, ...]:
    values = np.asarray(value, np.float64).reshape(-1)
    if not (_GLSL_NAME.fullmatch(name) and 1 <= len(values) <= 4 and np.isfinite(values).all()):
        raise ValueError(f"uniform {name!r} needs a GLSL name and 1 to 4 finite numbers: {value!r}")
    with np.errstate(over="ignore"):
        return tuple(values.astype(np.float32).tolist())


def _tables_of(models: Iterable[Model]) -> dict[int, Table]:
    tables = (part.material.uniforms for model in models for part in model.parts)
    return {id(table): table for table in tables if table}


def _slow_fingerprint(table: Table) -> bytes:
    """For values that marshal refuses, such as a column of an array."""
    return repr([(name, getattr(v, "tolist", v.__repr__)()) for name, v in table.items()]).encode()


class UniformWatch:
    def __init__(self) -> None:
        self.retained: dict[int, Table] = {}
        self._holders: Counter[int] = Counter()
        self._held_by: dict[int, list[int]] = {}
        self._fingerprints: dict[int, bytes] = {}
        self.in_use: Iterable[Table] = ()  # As of `changed`. Held, so that no other takes an id.

    def hold(self, set_number: int, models: Iterable[Model]) -> None:
        if tables := _tables_of(models):
            self.retained.update(tables)
            self._held_by[set_number] = list(tables)
            self._holders.update(tables.keys())

    def release(self, set_number: int) -> None:
        for key in self._held_by.pop(set_number, ()):
            self._holders[key] -= 1
            if not self._holders[key]:
                del self._holders[key], self.retained[key]

    def changed(self, queued: Iterable[Model]) -> list[Table]:
        """The tables in use that are new, or differ from the last call."""
        by_id = self.retained | _tables_of(set(queued))
        tables, before = [*by_id.values()], self._fingerprints
        self.in_use = tables
        try:
            prints = list(map(marshal.dumps, tables, repeat(_WITHOUT_REFERENCES)))
        except ValueError:
            prints = list(map(_slow_fingerprint, tables))
        self._fingerprints = dict(zip(by_id, prints, strict=True))
        return list(compress(tables, map(ne, prints, map(before.get, by_id))))
