import math

import numpy as np
import pytest

from manymesh import rail

VALUES = np.linspace(0, 1, 201)


def travel(curve, value, opening=True):
    """In MTR's units, for a multiplier of 14."""
    return rail.Door(z=14 / 16, curve=curve).shift(value, opening)[1] * 16


@pytest.mark.parametrize(
    ("curve", "end", "shape"),
    [
        ("standard", 0.5, lambda u: (1 - np.cos(np.pi * u)) / 2),
        ("constant", 0.5, lambda u: u),
        ("plug_fast", 0.5, lambda u: np.sin(np.pi * u / 2)),
        ("plug_slow_2", 0.75, lambda u: np.sin(np.pi * u / 2)),
        ("plug_slow_3", 1.0, lambda u: np.sin(np.pi * u / 2)),
    ],
)
@pytest.mark.parametrize("opening", [True, False])
def test_the_plain_curves_follow_mtrs_formulas(curve, end, shape, opening):
    assert travel(curve, VALUES, opening) == pytest.approx(14 * shape(np.minimum(VALUES / end, 1)))


@pytest.mark.parametrize(
    ("curve", "opening", "points"),
    [
        ("standard_slow", True, {0.25: 7, 1: 14}),
        ("standard_slow", False, {0.05: 0.5, 0.15: 1, 0.35: 7.5, 1: 14}),
        ("plug_slow", True, {0.05: 0, 0.275: 7, 0.5: 14}),
        ("plug_slow", False, {0.175: 1, 0.4: 2, 0.75: 8, 1: 14}),
        ("bouncy_1", True, {0.2: 13 * math.sqrt(0.5), 0.4: 13, 1: 13.5}),
        ("bouncy_1", False, {0.1: 1.5, 0.2: 1, 0.35: 7.25, 1: 13.5}),
        ("bouncy_2", True, {0.4: 13.5, 0.45: 13.75, 1: 14}),
        ("bouncy_2", False, {0.1: 3, 0.2: 2, 0.3: 1, 1: 14}),
        ("mlr", True, {0.2: 0, 0.45: 7, 0.7: 14}),
        ("mlr", False, {0.05: 0.75, 0.15: 1.5, 0.25: 2.5, 0.5: 9.5, 1: 14}),
        ("r179", True, {0.4: 13, 0.5: 13.25, 1: 13.5}),
        ("r179", False, {0.2: 1.5 * math.sqrt(0.5), 0.4: 7.25, 1: 13.5}),
        ("r211", False, {0.2: 0, 0.45: 7, 1: 14}),
    ],
)
def test_the_piecewise_curves_pause_and_bounce_where_mtrs_do(curve, opening, points):
    assert travel(curve, list(points), opening) == pytest.approx(list(points.values()))


@pytest.mark.parametrize("curve", rail.DoorCurve)
@pytest.mark.parametrize("opening", [True, False])
def test_every_curve_starts_shut_and_never_jumps(curve, opening):
    path = travel(curve, VALUES, opening)

    assert path[0] == 0
    assert np.abs(np.diff(path)).max() < 0.6


@pytest.mark.parametrize("curve", rail.DoorCurve)
def test_only_plug_doors_move_outwards(curve):
    end = 0.1 if curve is rail.DoorCurve.PLUG_SLOW else 0.05
    x, _ = rail.Door(z=1, x=-2 / 16, curve=curve).shift([0, end / 2, end, 1])

    expected = [-0.05, -1.05, -2.05, -2.05] if curve.name.startswith("PLUG") else 0
    assert x * 16 == pytest.approx(expected)


def test_an_unknown_curve_lists_the_known_ones():
    with pytest.raises(ValueError, match="'swing'; choose from standard, "):
        rail.Door(1, curve="swing")
