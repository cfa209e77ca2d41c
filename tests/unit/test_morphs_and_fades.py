"""Morph targets in clips, and changes of clip that take some time."""

import numpy as np
import pytest
from drawn import Rig, along_x, has_module
from model_files import CORNERS, Gltf, messages
from wire_kit import Wire, saved_and_loaded

import manymesh as mm
from manymesh.model.rotations import turn_matrix
from manymesh.model.screw import screwed
from manymesh.render.view import View

LIFT, WIDEN = np.float32([(0, 0, 0), (0, 0, 0), (0, 0, 2)]), CORNERS * (3, 0, 0)


def morphing(values=(0, 0, 1, 0.5), interpolation="LINEAR", attributes=(), turn=None, **mesh):
    """A triangle with two targets, whose weights change for two seconds."""
    gltf = Gltf()
    targets = [{"POSITION": gltf.accessor(each)} for each in (LIFT, WIDEN)]
    targets[0] |= {} if turn is None else {"NORMAL": gltf.accessor([turn] * 3)}
    own = {name: gltf.accessor(*each) for name, each in dict(attributes).items()}
    gltf.add("nodes", mesh=gltf.mesh(attributes=own, targets=targets))
    gltf.json["meshes"][0] |= mesh
    sampler = {"input": gltf.accessor([0, 2]), "output": gltf.accessor(values)}
    channel = {"sampler": 0, "target": {"node": 0, "path": "weights"}}
    samplers = [sampler | {"interpolation": interpolation}]
    gltf.add("animations", name="go", samplers=samplers, channels=[channel])
    return gltf


def test_weights_play_from_their_own_values_and_rest_at_the_defaults():
    model = morphing(weights=[0.25, 1]).model()
    mesh = model.parts[0].skinned

    assert model.clips == {"go": 2} and not model.problems and mesh.deforms
    assert mesh.posed(0, 0) == pytest.approx(CORNERS + LIFT / 4 + WIDEN)
    assert mesh.posed(1, 0) == pytest.approx(CORNERS)
    assert mesh.posed(1, 1) == pytest.approx(CORNERS + LIFT / 2 + WIDEN / 4)
    assert model.playing.bounds == pytest.approx(np.array([(0, 0, 0), (4, 1, 2)]))


def test_steps_and_splines_of_weights():
    steps = morphing((0.5, 0, 1, 1), "STEP").model().parts[0].skinned
    assert steps.posed(1, 1.99) == pytest.approx(CORNERS + LIFT / 2)
    eased = morphing([0] * 8 + [1, 0, 0, 0], "CUBICSPLINE").model().parts[0].skinned
    for s in 0.1, 0.3, 0.8:
        assert eased.posed(1, 2 * s)[2, 2] == pytest.approx(2 * s * s * (3 - 2 * s), abs=4e-3)


@pytest.mark.parametrize("is_flat", [False, True])
def test_normals_follow_their_targets_or_else_the_faces(is_flat):
    given = {} if is_flat else {"attributes": {"NORMAL": ([(0, 0, 1)] * 3,)}, "turn": (0, -2, 0)}
    mesh = morphing(weights=[0.25, 0], **given).model().parts[0].skinned
    first = mesh.morphs.slots == 0

    normals = mesh.normals + 0.5 * mesh.morphs.summed(mesh.morphs.turns * first[:, None], 3)

    assert normals / normals[:, 2:] == pytest.approx(np.array([(0, -1.5, 1)] * 3))


def test_each_node_of_a_mesh_has_weights_of_its_own():
    gltf = morphing()
    gltf.json["scenes"][0]["nodes"] += [gltf.add("nodes", mesh=0, translation=[9, 0, 0])]
    gltf.json["nodes"][0]["scale"] = [1, 1, 2]

    points = gltf.model().parts[0].skinned.posed(1, 1)

    assert points == pytest.approx(np.vstack([CORNERS + LIFT + WIDEN / 4, CORNERS + along_x([9])]))


def test_a_target_moves_a_vertex_before_its_skin_does():
    skin = {"JOINTS_0": ([(0, 0, 0, 0)] * 3, "u1"), "WEIGHTS_0": ([(1, 0, 0, 0)] * 3,)}
    gltf = morphing(attributes=skin)
    joint = gltf.add("nodes", rotation=[0, 0.5**0.5, 0, 0.5**0.5])
    gltf.json["nodes"][0]["skin"] = gltf.add("skins", joints=[joint])
    gltf.json["scenes"][0]["nodes"].append(joint)
    scene = mm.Scene()
    scene.add(gltf.model(), clip="go")

    points = saved_and_loaded(scene).sets[0].model.parts[0].mesh.posed(1, 1)

    x, y, z = (CORNERS + LIFT / 2 + WIDEN / 4).T
    assert points == pytest.approx(np.column_stack([z, y, -x]), abs=1e-6)


def test_a_broken_target_costs_only_the_morphing():
    gltf = morphing()
    gltf.json["meshes"][0]["primitives"][0]["targets"][1]["POSITION"] = gltf.accessor(LIFT[:2])
    model = gltf.model()
    assert "morph targets of meshes[0].primitives[0] stay at rest" in messages(model)
    assert model.parts[0].skinned.posed(1, 1) == pytest.approx(CORNERS)


def sliders():
    """Each clip holds a triangle at a depth: 0 at rest, and then 4 and 8."""
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh())
    for name, z in ("near", 4), ("nearer", 8):
        sampler = {"input": gltf.accessor([0, 1]), "output": gltf.accessor([(0, 0, z)] * 2)}
        channel = {"sampler": 0, "target": {"node": 0, "path": "translation"}}
        gltf.add("animations", name=name, samplers=[sampler], channels=[channel])
    return gltf.model()


def depths(scene, second):
    """Of two instances, as they are picked."""
    scene.camera.look_at((0, 0, 0), eye=(0, 0, 20))
    scene.camera.orthographic, scene.time = True, second
    (rig := Rig(None, scene)).frame()
    view = View.of(scene.camera, (640, 360))
    places = (view.to_clip(np.array([x + 0.25, 0.25, 0])) for x in (0, 2))
    return [
        round(rig.renderer.pick(320 + 320 * x, 180 - 180 * y).point[2], 4) for x, y, *_ in places
    ]


def test_a_change_of_clip_fades_in_its_own_instances():
    rig = Rig()
    scene, pair = rig.scene, rig.scene.add(sliders(), position=along_x([0, 2]), clip="")
    rig.frame()
    assert not has_module(rig.shown[0].draw, "deform/fade")
    scene.time = 10
    pair.update(pair.ids[0], clip="near", fade=2)
    scene.time = 10.5
    pair.update(pair.ids, clip=["near", ""], fade=2)  # Nothing changes, so nothing starts again.

    rig.frame()
    assert has_module(rig.shown[0].draw, "deform/fade")
    for each in scene, saved_and_loaded(scene):
        assert [depths(each, t) for t in (9, 10.5, 11.5, 13)] == [[0, 0], [1, 0], [3, 0], [4, 0]]
    pair.clip = "nearer"
    assert depths(scene, 10.5) == [8, 8]


@pytest.mark.parametrize(("second", "start"), [(0.5, 0), (1.5, 4)])
def test_a_fade_that_is_cut_short_goes_on_from_the_clip_that_shows_the_most(second, start):
    pair = (scene := mm.Scene()).add(sliders(), position=along_x([0, 2]), clip="")
    pair.update(pair.ids, clip="near", fade=2)
    scene.time = second
    pair.update(pair.ids, clip="nearer", fade=[2, 0])
    assert depths(scene, second + 1) == [(start + 8) / 2, 8]


@pytest.mark.parametrize("degrees", [0, 40, 120, -179])
@pytest.mark.parametrize("size", [2, -2])
def test_a_joint_that_fades_swings_about_its_own_pivot_and_keeps_its_shape(degrees, size):
    axis, pivot = np.array([1, 2, 2]) / 3, np.array([5.0, -1, 2])
    start = np.column_stack([turn_matrix(np.array([0, 0.6, 0.8]), 1) * size, (1, 2, 3)])

    def turned(share):
        pose = turn_matrix(axis, np.radians(degrees) * share) @ (
            start - np.outer(pivot, np.eye(4)[3])
        )
        return (pose + np.outer(pivot + axis * share, np.eye(4)[3]))[None]

    assert screwed(turned(0), turned(1), 0.3) == pytest.approx(turned(0.3), abs=2e-3)


def test_a_joint_that_has_shrunk_away_grows_back_evenly():
    pose = np.arange(12.0).reshape(1, 3, 4) ** 2
    assert screwed(0 * pose, pose, 0.25) == pytest.approx(pose / 4, rel=1e-5)


def test_a_fade_begins_by_the_clock_of_the_page_that_plays_it():
    wire = Wire()
    pair = wire.scene.add(sliders(), position=along_x([0, 2]), clip="")
    wire.send()
    pair.update(pair.ids, clip="near", fade=2)
    pair.append(position=(9, 9, 0))
    wire.receiver.clock_offset_s = 30.0
    wire.send()
    assert depths(wire.copy, 31) == [2, 2]


def test_a_bad_fade_changes_nothing():
    pair = mm.Scene().add(sliders(), position=along_x([0, 2]), clip="")
    with pytest.raises(ValueError, match="finite number from 0"):
        pair.update(pair.ids, clip="near", fade=-1)
    with pytest.raises(ValueError, match="give clip, phase or speed too"):
        pair.update(pair.ids, color="red", fade=1)
    assert pair.clip.tolist() == ["", ""] and pair.color.min() == 1
