"""Fields take values in the forms that people have them."""

import warnings

import numpy as np
import pytest
from drawn import along_x, cube

import manymesh as mm
from manymesh.scene.panels.params import Parameter

QUARTER_TURN = np.array([(0, -1, 0), (1, 0, 0), (0, 0, 1)])


def test_scale_may_be_one_number_for_each_instance():
    cubes = mm.Scene().add(cube(), scale=[1, 2, 3, 4])
    assert cubes.scale.tolist() == [[size] * 3 for size in (1, 2, 3, 4)]


def test_three_scales_stay_axes_and_three_instances_get_a_warning():
    scene = mm.Scene()
    with pytest.warns(UserWarning, match=r"\(3, 1\)") as caught:
        cubes = scene.add(cube(), position=along_x(range(3)), scale=[1, 2, 3])
        cubes.scale = (1, 2, 3)
    assert [each.filename for each in caught] == [__file__] * 2
    assert cubes.scale.tolist() == [[1, 2, 3]] * 3
    with warnings.catch_warnings(action="error"):
        cubes.scale = (2, 2, 2)
        cubes.scale = [(1, 2, 3)]
        scene.add(cube(), position=along_x(range(4)), scale=[1, 2, 3])


def test_uint8_colours_run_to_255_unless_they_are_only_zeros_and_ones():
    cubes = mm.Scene().add(cube(), color=np.uint8([(255, 51, 0), (1, 0, 0)]))
    assert cubes.color.copy() == pytest.approx(np.array([(1, 0.2, 0, 1), (1 / 255, 0, 0, 1)]))
    cubes.color[cubes.ids[1:]] = np.uint8([(0, 255, 0, 51)])
    cubes.color[0] = np.uint8([1, 0, 1])
    assert cubes.color.copy() == pytest.approx(np.array([(1, 0, 1, 1), (0, 1, 0, 0.2)]))
    mesh = mm.Mesh(np.eye(3), [(0, 1, 2)], colors=np.full((3, 4), 51, np.uint8))
    assert mesh.colors == pytest.approx(0.2)


def test_a_rotation_may_be_matrices_or_have_as_quat():
    class Rotation:  # As SciPy's, whose quaternions are also x, y, z, w.
        def as_quat(self):
            return np.array([0, 0, 0.5**0.5, 0.5**0.5])

    for rotation in QUARTER_TURN, [QUARTER_TURN] * 3, Rotation():
        cubes = mm.Scene().add(cube(), rotation=rotation)
        assert cubes.matrix[-1, :3, :3] == pytest.approx(QUARTER_TURN, abs=1e-6)


def test_positions_in_a_plane_get_a_z_of_0():
    assert mm.Scene().add(cube(), position=[(1, 2), (3, 4)]).position.tolist() == [
        [1, 2, 0],
        [3, 4, 0],
    ]


def test_an_array_gives_a_menu_its_choices():
    menu = Parameter.of("site", np.unique(["b", "a", "b"]))
    assert [*menu.choices] == ["a", "b"] and type(menu.default) is str
    assert Parameter.of("year", np.arange(2000, 2003)).read("2001") == 2001
