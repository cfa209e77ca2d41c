"""Tells the totals and averages that a spreadsheet adds from rows that place something."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from manymesh.formats.geometry import Array

_SUMS = (
    "totals?|totale|totaal|sum|summe|summa|suma|somme|somma|soma|som|gesamt|gesamtsumme"
    "|gesamtergebnis|ergebnis|zwischensumme|razem|итого|всего|сумма|合計|合计|总计|總計|小計|小计|합계"
)
_MEANS = (
    "averages?|avg|mean|mittelwert|durchschnitt|moyenne|promedio|média|gemiddelde|medelvärde"
    "|średnia|среднее|平均|平均值|평균"
)
# These are ordinary names too, so their numbers must bear them out.
_OTHERS: dict[str, Callable[..., Any]] = {
    "min|minimum": np.min,
    "max|maximum": np.max,
    "median": np.median,
    "media|mittel": np.mean,
    "std|stdev|stddev|std dev|sd": lambda rows, axis: np.std(rows, axis, ddof=1),
    "count|anzahl": lambda rows, axis: np.full(rows.shape[1], len(rows)),
}
_PLAIN = rf"(?:grand |sub-? ?|overall )?(?:{_SUMS}|{_MEANS})"
LABEL = re.compile(rf"(?im)^[ *=]*({_PLAIN}|{'|'.join(_OTHERS)})\b[ *=:.]*(?:\([^\n]*\))?$")


def is_plain(label: str) -> bool:
    """Whether a label can only mean a total or an average."""
    return re.fullmatch(_PLAIN, label, re.IGNORECASE) is not None


def _agree(stated: Array, computed: Array, rows: Array) -> bool:
    """As near as rounding leaves them; the rows' spread says what counts as near."""
    return bool(np.allclose(stated, computed, 1e-9, 0.0051 + 1e-3 * np.ptp(rows, axis=0).max()))


def sums_up(label: str, position: Array, above: Array) -> bool:
    """Whether a labelled row's position is that statistic of the rows above it."""
    if len(above) < 2:
        return False
    for words, statistic in _OTHERS.items():
        if re.fullmatch(words, label, re.IGNORECASE):
            return _agree(position, statistic(above, axis=0), above)
    return any(_agree(position, each(above, axis=0), above) for each in (np.sum, np.mean))


def ends_in_its_sum(positions: Array) -> bool:
    """Among a few rows, or small numbers, this happens by chance."""
    last, above = positions[-1], positions[:-1]
    is_far = (np.abs(last) > 2 * np.abs(above).max(axis=0, initial=0)).any()
    return len(above) > 2 and bool(is_far) and _agree(last, above.sum(axis=0), above)
