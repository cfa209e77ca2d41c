"""glTF animation, from the file to the instances that play it."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from drawn import Rig, along_x, cube
from model_files import CORNERS, Gltf, messages
from wire_kit import Wire

import manymesh as mm
from manymesh.app.mark import Mark
from manymesh.resources import data_dir
from manymesh.scene.scene import contents_of
from manymesh.scene.sets.motion.length import Length

HALF = 0.5**0.5


@pytest.fixture(scope="module")
def figure():
    return mm.load(data_dir("assets") / "crowd/figure.glb")


def moving(path, times, values, interpolation="LINEAR", **node):
    """A triangle under a node that one channel moves."""
    gltf = Gltf()
    gltf.add("nodes", children=[1], **node)
    gltf.add("nodes", mesh=gltf.mesh())
    sampler = {"input": gltf.accessor(times), "output": gltf.accessor(values)}
    channel = {"sampler": 0, "target": {"node": 0, "path": path}}
    samplers = [sampler | {"interpolation": interpolation}]
    gltf.add("animations", name="go", samplers=samplers, channels=[channel])
    return gltf


def corner(gltf, second):
    """Where (1, 0, 0) is."""
    return gltf.model().parts[0].skinned.posed(1, second)[1]


def test_a_linear_turn_keeps_to_its_arc_between_two_far_keys():
    gltf = moving("rotation", [0, 4], [(0, 0, 0, 1), (0, 0, -HALF, -HALF)], translation=[0, 0, 2])

    for second in 0, 0.3, 1, 2.9, 5:
        turn = np.radians(second % 4 * 22.5)
        assert corner(gltf, second) == pytest.approx([np.cos(turn), np.sin(turn), 2], abs=2e-3)


def test_a_step_holds_until_its_next_key():
    gltf = moving("translation", [0, 0.37, 1], along_x([0, 5, 9]), "STEP")

    assert [corner(gltf, second)[0] for second in (0.2, 0.3699, 0.3701, 0.999)] == [1, 1, 6, 6]


def test_a_spline_follows_its_tangents():
    values = [(9, 9, 9), (0, 0, 0), (0, 3, 0), (0, 0, 1), (4, 0, 0), (9, 9, 9)]
    gltf = moving("translation", [0, 2], values, "CUBICSPLINE")

    for s in 0.1, 0.25, 0.5, 0.8:
        expected = 1 + 4 * (3 * s**2 - 2 * s**3), 6 * (s**3 - 2 * s**2 + s), 2 * (s**3 - s**2)
        assert corner(gltf, 2 * s) == pytest.approx(expected, abs=2e-3)


def test_a_mesh_on_several_nodes_is_one_part_whose_copies_move_apart():
    gltf = moving("scale", [0, 1], [(0, 0, 0), (2, 2, 2)], scale=[0, 0, 0])
    gltf.json["scenes"][0]["nodes"] += [gltf.add("nodes", mesh=0, scale=[-1, 1, 1])]
    (part,) = gltf.model().playing.parts

    points = part.mesh.posed(1, 0.75)
    a, b, c = points[part.mesh.indices.T]

    assert points == pytest.approx(np.vstack([1.5 * CORNERS, CORNERS * (-1, 1, 1)]))
    assert (np.cross(b - a, c - a)[:, 2] > 0).all()


def test_a_broken_animation_costs_only_itself():
    gltf = moving("translation", [1, 0], along_x([0, 1]))
    model = gltf.model()
    assert model.clips == {} and "animations[0] is left out" in messages(model)

    model = moving("translation", [0, 1], along_x([0, 1, 2])).model()
    with pytest.warns(UserWarning, match=r"animations\[0\] stays at rest.*3 elements"):
        mm.Scene().add(model, clip="go")

    model = moving("pointer", [0, 1], [0, 1]).model()
    assert model.clips == {} and "only nodes and morph weights are animated" in messages(model)


def test_the_pose_at_rest_is_the_still_model_and_the_bounds_hold_every_pose(figure):
    assert figure.clips == pytest.approx(
        {"idle": 3, "walk": 1, "run": 0.7, "wave": 0.8, "cheer": 0.9}
    )
    low, high = figure.playing.bounds
    for part in figure.parts:
        assert part.skinned.posed(0, 0) == pytest.approx(part.mesh.positions, abs=1e-6)
        points = np.vstack([part.skinned.posed(clip, 0.23) for clip in range(6)])
        assert (low <= points).all() and (points <= high).all()
    assert high[1] > figure.bounds[1, 1] + 0.3


def test_a_crowd_takes_a_draw_for_each_part_and_then_uploads_nothing(figure):
    rig = Rig(culling=False)
    crowd = rig.scene.add(
        figure, position=along_x(range(3)), clip=["walk", None, "cheer"], phase=[0, 1, 2], speed=2
    )
    rig.frame()
    rig.scene.step(0.1)
    assert rig.renderer.needs_frame(rig.scene)

    stats = rig.frame()

    assert (stats.draw_calls, stats.uploaded_bytes, stats.exempt_bytes) == (3, 0, 0)
    assert rig.gl.draws[0].uniforms["mm_time"] == pytest.approx(0.1)
    assert crowd.clip.tolist() == ["walk", "", "cheer"]
    assert contents_of(rig.scene).length == Length(0, 0.5, True, ())  # At twice the speed.
    crowd.update(crowd.ids[1], clip="idle")
    crowd.phase[2] = 5
    assert rig.frame().uploaded_bytes == 4 + 4
    draw = rig.gl.draws[0]
    playing = [draw.attribute(name)[:3].tolist() for name in ("mm_clip", "mm_phase")]
    assert playing == [[2, 1, 5], [0, 1, 5]] and draw.uniforms["mm_speed"] == 2
    assert contents_of(rig.scene).length.end_s == 1.5
    crowd.speed[1] = -0.25
    assert contents_of(rig.scene).length.end_s == 12


@pytest.mark.parametrize("queued", [False, True])
def test_a_pick_meets_the_pose_of_phase_plus_speed_times_t(queued):
    rig = Rig(eye=(0, 0, 20), size=(100, 100))
    model = moving("translation", [0, 4], [(-4.2, -0.2, 0), (3.8, -0.2, 0)]).model()
    fields, hits = {"clip": "go", "phase": 5, "speed": 2}, []
    if not queued:
        rig.scene.add(model, **fields)
    for t in 0, 0.5:
        if queued:
            rig.scene.draw(model, **fields)
        rig.scene.seek(t)
        rig.frame()
        hits.append(rig.renderer.pick(50, 50))

    assert hits[0] is None and hits[1].point == pytest.approx((0, 0, 0))


def test_mistakes_say_what_to_do(figure):
    scene = mm.Scene()
    still, playing = scene.add(figure), scene.add(figure, clip="walk")
    for mistake, message in (
        (lambda: scene.add(figure, clip="Walk"), "did you mean 'walk'"),
        (lambda: scene.add(figure, speed=2), "need a clip; choose from idle, walk"),
        (lambda: scene.add(cube(), clip="walk"), "cube has no clips"),
        (lambda: scene.add([figure, figure], clip="walk"), "a single model"),
        (lambda: scene.add(figure, clip=0, attributes=dict.fromkeys("abcd", 1)), "at most 3"),
        (lambda: setattr(still, "clip", "walk"), "add 'figure.glb' with clip="),
        (lambda: setattr(playing, "clip", 5), "from 0 to 4"),
        (lambda: setattr(playing, "speed", np.nan), "speed row 0"),
        (lambda: playing.clip.__setitem__(0, "run"), "read-only"),
    ):
        with pytest.raises(ValueError, match=message):
            mistake()
    assert len(scene.sets) == 2 and playing.clip.tolist() == ["walk"]


def test_clips_cross_the_wire_and_survive_pickling(figure):
    wire = Wire()
    crowd = wire.scene.add(figure, clip=["walk", "run"], phase=[0.5, 1], unlit=True)
    wire.send()
    crowd.clip = "wave"

    assert wire.send() < 500
    (copy,) = wire.copy.sets
    assert (copy.clip.tolist(), copy.phase.tolist()) == (["wave"] * 2, [0.5, 1])
    expected = figure.parts[0].skinned.posed(4, 0.3)
    for model in copy.model, pickle.loads(pickle.dumps(figure)):
        assert np.array_equal(model.parts[0].skinned.posed(4, 0.3), expected)
    assert Rig(scene=wire.copy).frame().draw_calls == 3


def test_a_still_model_crosses_without_its_clips(figure):
    wire = Wire()
    wire.scene.add(figure)

    assert wire.send() < 20_000 and wire.copy.sets[0].model.triangles == figure.triangles


def test_the_box_around_a_clicked_part_follows_its_parent_keyframes_and_clip():
    model = moving("translation", [0, 4], along_x([0, 4])).model()

    def outline(scene, instances):
        scene.camera.look_at((0, 0, 0), eye=(1, 2, 30))
        hit = mm.Hit(instances, instances.ids[1], None, 1, "", model.parts[0].group, (0, 0, 0), 1)
        showing = SimpleNamespace(scene=scene, renderer=Rig().renderer)
        return Mark(hit, showing).outline(showing)

    moved, still = mm.Scene(), mm.Scene()
    carrier = moved.add(cube(), position=np.zeros((2, 3)))
    carrier.animate(position=[np.zeros((2, 3)), [(9, 9, 9), (0, 6, 0)]], times=[0, 2])
    moved.seek(1)
    riders = moved.add(model, position=(0, 0, 2), clip="go", parent=carrier)

    assert (
        outline(moved, riders) == outline(still, still.add(model, position=[(1, 3, 2)] * 2)) != ""
    )
