import numpy as np
import pytest

from manymesh.model.color import parse_color
from manymesh.scene.colors.colormap import colormap


def test_the_range_of_the_values_spans_the_map():
    colors = colormap([10, 15, 20], "gray")

    assert colors[:, 0].tolist() == [0, 0.5, 1]
    assert colors[:, 3].tolist() == [1, 1, 1]
    assert colormap([0, 1])[-1] == pytest.approx(parse_color("#fde725"))


def test_values_outside_fixed_limits_take_the_end_colours():
    colors = colormap([-np.inf, -5, 1, 9, np.inf], "gray", vmin=0, vmax=4)

    assert colors[:, 0].tolist() == [0, 0, 0.25, 1, 1]


def test_one_limit_may_be_left_to_the_values():
    assert colormap([1, 2], "gray", vmin=0)[:, 0].tolist() == [0.5, 1]
    assert colormap([0, 1], "gray", vmax=2)[:, 0].tolist() == [0, 0.5]
    assert colormap([1, 2], "gray", vmin=5)[:, 0].tolist() == [0, 0]


def test_nan_takes_the_missing_colour_and_leaves_the_range_alone():
    colors = colormap([0, np.nan, 2], "gray", missing="#f00")

    assert colors.tolist() == [[0, 0, 0, 1], [1, 0, 0, 1], [1, 1, 1, 1]]


def test_equal_values_take_the_middle_colour():
    assert colormap([3, 3], "gray")[:, 0].tolist() == [0.5, 0.5]


@pytest.mark.parametrize("shape", [(), (0,), (5,), (2, 3)])
def test_the_shape_of_the_values_is_kept(shape):
    assert colormap(np.zeros(shape)).shape == (*shape, 4)


def test_a_map_can_be_reversed_or_given_as_colours():
    values = np.linspace(0, 1, 5)

    levels = np.arange(256)
    assert np.array_equal(colormap(levels, "magma_r"), colormap(levels, "magma")[::-1])
    assert colormap(values, ["#f00", (0, 0, 1, 0)])[2].tolist() == [0.5, 0, 0.5, 0.5]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "jet"}, "no colour map 'jet'; choose from viridis"),
        ({"name": ["#f00"]}, "two or more colours"),
        ({"vmin": 2, "vmax": 1}, "add _r"),
        ({"vmax": np.nan}, "vmax is nan"),
        ({"values": ["fast"], "vmin": 0}, "needs numbers"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        colormap(**{"values": [0, 1], **arguments})


def test_categories_take_distinct_colours_in_sorted_order():
    colors = colormap(["shop", "home", None, "shop", "", np.nan], missing="#000")

    expected = ["#ff7f0e", "#1f77b4", "#000", "#ff7f0e", "#000", "#000"]
    np.testing.assert_allclose(colors, [parse_color(each) for each in expected])
    for count in 15, 40:
        assert len({*map(tuple, colormap([f"c{n}" for n in range(count)]).tolist())}) == count


def test_categories_span_a_ramp_and_warn_when_a_set_runs_out():
    assert colormap(["a", "b", "c"], "gray")[:, 0].tolist() == [0, 0.5, 1]
    with pytest.warns(UserWarning, match="3 categories share the 2 colours"):
        assert colormap(["a", "b", "c"], ["#000", "#fff"])[:, 0].tolist() == [0, 1, 0]


def test_a_dict_gives_each_category_its_colour_even_a_number():
    colors = colormap(np.array([7, 1, 3]), {1: "#f00", 7: (0, 0, 1)}, missing="#000")

    assert colors[:, :3].tolist() == [[0, 0, 1], [1, 0, 0], [0, 0, 0]]
