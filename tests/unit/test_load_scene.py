"""The helpers that users' own tests start from."""

import pytest

import manymesh as mm

SCRIPT = """
import numpy as np, manymesh as mm

p = mm.params(count=4)
scene = mm.Scene()
scene.add(mm.load("triangle.obj"), position=np.arange(p.count * 3).reshape(-1, 3))
"""


@pytest.fixture
def script(tmp_path):
    (tmp_path / "triangle.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    (tmp_path / "scene.py").write_text(SCRIPT)
    return tmp_path / "scene.py"


def test_load_scene_takes_a_path_or_a_gallery_name_and_parameters(script):
    assert len(mm.testing.load_scene(script).sets[0]) == 4
    assert len(mm.testing.load_scene(str(script), count=7).sets[0]) == 7
    assert len(mm.testing.load_scene("cubes", count=9).sets[0]) == 9


def test_a_misspelt_parameter_warns(script):
    with pytest.warns(UserWarning, match=r"no parameter cuont, adapt \(it has: count\)"):
        mm.testing.load_scene(script, cuont=7, adapt=0)


def test_frame_stats_keeps_a_scenes_renderer_and_its_options(script, frame_stats):
    scene = mm.testing.load_scene(script)

    first, second = frame_stats(scene, culling=False), frame_stats(scene)

    assert (first.draw_calls, first.instances_drawn) == (1, 4)
    assert first.uploaded_bytes > 0 and second.uploaded_bytes == 0
    assert frame_stats(scene, instancing=False).draw_calls == 4
    assert frame_stats(scene).draw_calls == 4
    with pytest.raises(TypeError, match="budget="):
        frame_stats(scene, budget=1)
