"""Fields take values in the forms that people have them."""

import numpy as np
import pytest
from drawn import along_x, cube

import manymesh as mm
from manymesh.scene.panels.params import Parameter

QUARTER_TURN = np.array([(0, -1, 0), (1, 0, 0), (0, 0, 1)])


def test_scale_may_be_one_number_for_each_instance():
    cubes = mm.Scene().add(cube(), scale=[1, 2, 3, 4])
    assert cubes.scale.tolist() == [[size] * 3 for size in (1, 2, 3, 4)]


@pytest.mark.parametrize("three", [[1, 2, 3], np.array([1.0, 2, 3])])
def test_an_array_of_three_scales_for_three_instances_is_refused_and_a_tuple_is_by_axis(three):
    scene, xyz = mm.Scene(), along_x(range(3))
    cubes = scene.add(cube(), position=xyz, scale=(1, 2, 3))
    for ambiguous in (
        lambda: scene.add(cube(), position=xyz, scale=three),
        lambda: scene.add(cube(), keys=["a", "b", "c"], scale=three),
        lambda: scene.draw(cube(), position=xyz, scale=three),
        lambda: cubes.append(position=xyz, scale=three),
        lambda: cubes.update(cubes.ids, scale=three),
        lambda: setattr(cubes, "scale", three),
        lambda: cubes.animate(scale=[three, three]),
    ):
        with pytest.raises(ValueError, match=r"shape it \(3, 1\).*a tuple"):
            ambiguous()
    assert scene.sets == (cubes,) and cubes.scale.tolist() == [[1, 2, 3]] * 3
    cubes.scale = np.full(3, 2)
    cubes.scale = [three]
    assert scene.add(cube(), position=np.zeros((4, 3)), scale=three).scale[3].tolist() == [1, 2, 3]


@pytest.mark.parametrize(("dtype", "full"), [(np.uint8, 255), (np.uint16, 65535)])
def test_unsigned_colours_run_to_the_most_that_their_type_holds(dtype, full):
    cubes = mm.Scene().add(cube(), color=dtype([(full, full // 5, 0), (1, 0, 0)]))
    assert cubes.color.copy() == pytest.approx(np.array([(1, 0.2, 0, 1), (1 / full, 0, 0, 1)]))
    cubes.color[cubes.ids[1:]] = dtype([(0, full, 0, full // 5)])
    cubes.color[0] = dtype([1, 0, 1])
    near_black = 1 / full, 0, 1 / full, 1
    assert cubes.color.copy() == pytest.approx(np.array([near_black, (0, 1, 0, 0.2)]))
    assert mm.Scene().add(cube(), color=dtype([1, 0, 1])).color[0] == pytest.approx(near_black)
    mesh = mm.Mesh(np.eye(3), [(0, 1, 2)], colors=np.full((3, 4), full // 5, dtype))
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
