import numpy as np
import pytest

from manymesh.render.overlay.order import merged_order
from manymesh.render.overlay.pieces import pieces


def painted(bounds, order):
    """Every item that covers each pixel, from the bottom up."""
    pixels = {}
    for item in order.tolist():
        x0, y0, x1, y1 = bounds[item].astype(int).tolist()
        for x in range(x0, x1):
            for y in range(y0, y1):
                pixels.setdefault((x, y), []).append(item)
    return pixels


def draws(keys, order):
    return 1 + np.count_nonzero(np.diff(keys[order]))


@pytest.mark.parametrize("seed", range(10))
def test_merging_saves_draws_and_never_swaps_an_overlap(seed):
    rng = np.random.default_rng(seed)
    corner = rng.integers(0, 40, (120, 2))
    bounds = np.hstack([corner, corner + rng.integers(1, 8, (120, 2))]).astype(np.float32)
    keys = rng.integers(0, 3, 120).astype(np.intp)

    order = merged_order(bounds, keys)

    assert painted(bounds, order) == painted(bounds, np.arange(120))
    assert draws(keys, order) < draws(keys, np.arange(120)) / 3


def test_items_that_only_touch_take_one_draw_per_key():
    left = np.arange(300.0)
    bounds = np.column_stack([left, left * 0, left + 1, left * 0 + 1])
    keys = np.arange(300) % 3

    assert draws(keys, merged_order(bounds, keys)) == 3


@pytest.mark.parametrize("count", [3, 200, 3000])
def test_a_pile_keeps_its_order(count):
    order = merged_order(np.tile([0.0, 0, 1, 1], (count, 1)), np.arange(count) % 2)

    assert order.tolist() == list(range(count))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Aé я", ["A", "é", " ", "я"]),
        ("e\u0301q\u0303", ["é", "q\u0303"]),
        ("東京역", ["東", "京", "역"]),
        ("नई दिल्ली 12", ["नई", " ", "दिल्ली", " ", "1", "2"]),
        ("กรุงเทพ", ["กรุงเทพ"]),
        ("محطة مصر 3", ["محطة مصر 3"]),
        ("to תל אביב", ["to תל אביב"]),
    ],
)
def test_text_is_cut_only_where_shapes_do_not_depend_on_neighbours(line, expected):
    assert pieces(line) == [(text, False) for text in expected]


@pytest.mark.parametrize(
    "emoji", ["🚆", "👩\u200d👩\u200d👧", "👍🏽", "🇯🇵", "❤\ufe0f", "1\ufe0f\u20e3", "☝🏿", "⚡"]
)
def test_an_emoji_stays_whole_and_keeps_its_colours(emoji):
    assert pieces(f"a{emoji}{emoji}→") == [("a", False), (emoji, True), (emoji, True), ("→", False)]
