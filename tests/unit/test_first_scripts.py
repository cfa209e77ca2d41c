"""The two scripts that show the two ways in: retained sets, and queued groups."""

import numpy as np
from drawn import Rig

import manymesh as mm

TRIANGLES = "v 0 0 0\nv 1 0 0\nv 0 1 0\ng body\nf 1 2 3\ng door\nf 3 2 1\n"

RETAINED = """
import numpy as np, trimesh, manymesh as mm

p = mm.params(count=10_000, seed=0)
xyz = np.random.default_rng(p.seed).normal(0, 20, (p.count, 3))

scene = mm.Scene(background="#000000")
rocks = scene.add(mm.load("model.obj"), position=xyz, scale=0.2, color=(1, 0.5, 0))
panes = scene.add(trimesh.creation.box(), position=[[0, 0, 0]], color=(0, 0, 1, 0.5), unlit=True)
scene.camera.look_at((0, 0, 0), eye=(0, 30, 80))

@scene.on_frame
def step(t, dt):
    rocks.update(rocks.ids[:100], position=xyz[:100] + [0, np.sin(t), 0])
"""

QUEUED = """
import numpy as np, manymesh as mm

scene = mm.Scene()
car = mm.load("model.obj")
world_from_car = np.tile(np.eye(4), (3, 1, 1))
world_from_car[:, 0, 3] = 0, 10, 20

def car_from_door(t):
    matrix = np.eye(4)
    matrix[0, 3] = t
    return matrix

@scene.on_frame
def queue_cars(t, dt):
    scene.draw(car.groups["body"], matrix=world_from_car, light=(0, 15))
    scene.draw(car.groups["door"], matrix=world_from_car @ car_from_door(t))
"""


def rig_for(folder, script, **options):
    (folder / "model.obj").write_text(TRIANGLES)
    (folder / "scene.py").write_text(script)
    return Rig(None, mm.testing.load_scene(folder / "scene.py"), **options)


def test_retained_rocks_and_a_pane_under_a_budget(tmp_path):
    rig = rig_for(tmp_path, RETAINED, culling=False)
    assert (rig.frame().instances_drawn, len(rig.gl.draws)) == (10_001, 2)
    assert [each.blended for each in rig.shown] == [False, True]  # The two groups are one draw.
    rig.renderer.upload_budget = 60 * 12
    rig.scene.step(0.5)
    stats = rig.frame()
    assert (stats.uploaded_bytes, stats.pending) == (60 * 12, 40)
    assert rig.frame().pending == 0
    assert np.allclose(rig.shown[0].position, rig.scene.sets[0].position, atol=1e-4)


def test_queued_cars_with_sliding_doors(tmp_path):
    rig = rig_for(tmp_path, QUEUED)
    rig.scene.step(0.5)
    assert rig.frame().draw_calls == 2
    assert rig.xs() == [0, 0.5, 10, 10.5, 20, 20.5]
