import copy
import math

import numpy as np
import pytest
from drawn import Rig, cube, python_calls
from robot_kit import joint, link, read, sample, urdf
from wire_kit import Wire, saved_and_loaded

import manymesh as mm
from manymesh.scene.sets.motion.posing import link_corners

CRANE, DRONE = sample("crane"), sample("drone")
# A bar from x = 0.05 to 0.35 that swings about Z at (1, 0, 0), on a base that slides along X.
SWING = read(
    urdf(
        link("floor", ""),
        link("base", more=""),
        link("bar"),
        joint("slide", "prismatic", "floor", "base"),
        joint("swing", "continuous", "base", "bar", '<origin xyz="1 0 0"/><axis xyz="0 0 1"/>'),
    )
)
QUARTER = 0, 0, math.sqrt(0.5), math.sqrt(0.5)


def row(count):
    return np.outer(np.arange(count), (0, 3.0, 0))


def values(count, robot=CRANE, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (count, len(robot.joints))).astype("f4")


def sent(rig, width):
    """The joints' values that the last frame's pass read."""
    (walk,) = (draw for draw in rig.gl.draws if "chains" in draw.textures)
    table = walk.textures["joints"].pixels().ravel().view(np.float32)
    return table[: len(table) // width * width].reshape(-1, width)


def test_joints_are_given_for_all_for_each_or_by_name():
    fleet = mm.Scene().add(CRANE, position=row(2), joints={"luff": [1, 2], "slew": 3})
    assert fleet.joints.tolist() == [[0, 3, 1], [0, 3, 2]]

    fleet.joints = {"reach": 0.5}
    assert fleet.joints.tolist() == [[0.5, 3, 1], [0.5, 3, 2]]

    fleet.joints = (4, 5, 6)
    fleet.joints[1, 0] += 1
    ids = fleet.append(joints=[(7, 8, 9), (1, 1, 1)])
    fleet.append()
    fleet.update(ids[1:], joints={"luff": 2})
    fleet.remove(fleet.ids[:1])
    assert fleet.joints.tolist() == [[5, 5, 6], [7, 8, 9], [1, 1, 2], [0, 0, 0]]


@pytest.mark.parametrize("kind", ["fixed", "continuous"])
def test_a_robot_may_have_one_joint_or_none(kind):
    rig, robot = Rig(), read(urdf(link("a"), link("b"), joint("j", kind, "a", "b")))
    given = np.ones((3, len(robot.joints)))
    fleet = rig.scene.add(robot, position=row(3), joints=given)
    fleet.joints = 2 * given

    assert rig.frame().instances_drawn == 3
    assert saved_and_loaded(rig.scene).sets[0].joints.tolist() == (2 * given).tolist()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"joints": np.zeros((2, 4))}, r"shaped \(3,\) or \(N, 3\).* reach, slew, luff"),
        ({"joints": np.zeros((2, 1))}, r"got \(2, 1\)"),
        ({"joints": np.zeros((5, 3))}, "joints has 5 rows"),
        ({"joints": {"luf": 1}}, "no joint 'luf' .* did you mean 'luff'"),
        ({"joints": {"follow": 1}}, "no joint 'follow' that can be driven"),
        ({"joints": {"luff": [1, 2, 3]}}, "(luff|joints) has 3 rows"),
        ({"joints": [(0, 0, 0), (0, np.nan, 0)]}, "joints row 1"),
        ({"link_position": np.zeros((2, 6, 3))}, r"shaped \(7, 3\) or \(N, 7, 3\)"),
        ({"link_position": np.zeros((3, 7, 3))}, "link_position has 3 rows"),
        ({"link_rotation": np.zeros((7, 4))}, "must not be zero"),
    ],
)
def test_bad_values_are_refused_and_change_nothing(fields, message):
    fleet = mm.Scene().add(CRANE, position=row(2), joints=values(2))
    before = np.array(fleet.link_position)

    with pytest.raises(ValueError, match=message):
        fleet.update(fleet.ids, position=(9, 9, 9), **fields)
    with pytest.raises(ValueError, match=message):
        fleet.append(position=row(2), **fields)

    assert np.array_equal(fleet.link_position, before)


def test_joints_are_refused_where_there_is_no_fleet():
    scene = mm.Scene()
    for call in lambda: scene.add(cube(), joints=[1]), lambda: scene.draw(CRANE, joints=[1] * 3):
        with pytest.raises(ValueError, match=r"joints= is for scene\.add, with a robot"):
            call()


def test_links_are_in_the_world():
    scene = mm.Scene()
    fleet = scene.add(SWING, position=(5, 0, 0), rotation=QUARTER, scale=2, joints=(1, math.pi / 2))
    assert fleet.link_position[0] == pytest.approx(
        np.array([(5, 0, 0), (5, 2, 0), (5, 4, 0)]), abs=1e-6
    )
    assert abs(fleet.link_rotation[0, 2]) == pytest.approx((0, 0, 1, 0), abs=1e-6)
    assert fleet.bounds() == pytest.approx(np.array([(4.3, 1.7, -0.1), (5.2, 4.2, 0.1)]), abs=1e-5)

    fleet.parent = scene.add(cube(), position=(0, 0, 7))
    assert fleet.link_position[0, 2] == pytest.approx((5, 4, 7), abs=1e-6)


def test_assigned_links_read_back_until_the_joints_are_set_again():
    scene = mm.Scene()
    source = scene.add(DRONE, position=row(3) + 9, joints=values(3, DRONE))
    position, rotation = np.array(source.link_position), np.array(source.link_rotation)
    fleet = scene.add(DRONE, position=row(3), rotation=QUARTER, scale=(1, 2, 3))
    at_rest, turned = np.array(fleet.link_position), np.array(fleet.link_rotation)

    fleet.link_position = position
    assert fleet.link_rotation == pytest.approx(turned, abs=1e-6)
    fleet.link_rotation = rotation
    assert fleet.link_position == pytest.approx(position, abs=1e-5)
    assert fleet.link_rotation == pytest.approx(rotation, abs=1e-6)

    fleet.update(fleet.ids[:1], joints={})
    fleet.update(fleet.ids[1:2], position=(50, 0, 0), link_position=position[1])
    fleet.append(position=(7, 7, 7), link_position=position[:2])
    expected = np.concatenate([at_rest[:1], position[1:], position[:2]])
    assert fleet.link_position == pytest.approx(expected, abs=1e-5)
    assert scene.add(DRONE, link_position=position).link_position == pytest.approx(
        position, abs=1e-5
    )


def test_a_frame_sends_only_the_values_that_changed_in_as_many_steps_for_any_fleet():
    calls = []
    for count in 40, 4000:
        rig = Rig(culling=False)
        fleet = rig.scene.add(CRANE, position=row(count), joints=values(count), lod=False)
        rig.frame()

        def frame(rig=rig, fleet=fleet, count=count):
            fleet.joints = values(count, seed=1) / 9
            assert rig.frame().uploaded_bytes == count * 3 * 4

        frame()
        calls.append(python_calls(frame))
        fleet.update(fleet.ids[[3, 30]], joints=[(0, 1, 2), (0, 3, 4)])
        assert rig.frame().uploaded_bytes == 2 * 3 * 4
        assert np.array_equal(sent(rig, 3)[:count], fleet.joints)
        assert not rig.renderer.needs_frame(rig.scene)

    assert calls[0] == calls[1] < 75


def test_small_links_of_one_material_share_a_draw_unless_they_are_cut():
    rig = Rig()
    rig.scene.add(SWING, position=row(3))
    rig.frame()
    (draw,) = (each.draw for each in rig.shown)
    squares = (draw.attribute("mm_normal") ** 2).sum(axis=1)
    assert squares == pytest.approx([2] * 24 + [3] * 24)
    assert rig.scene.stats.draws_without_instancing == 6

    rig.scene.cut((0, 0, 0), (0, 0, 1))
    rig.frame()
    assert [each.draw.uniforms["mm_link"] for each in rig.shown] == [1, 2]


def test_under_a_budget_every_robot_gets_its_turn():
    rig = Rig(upload_budget=600)
    fleet = rig.scene.add(CRANE, position=row(200), joints=values(200))
    while rig.frame().pending:
        pass

    for step in range(1, 5):
        fleet.joints = np.full((200, 3), step / 100) + values(200) / 1000
        assert rig.frame().uploaded_bytes == 600

    assert sorted(set(sent(rig, 3)[:200].mean(axis=1).round(2).tolist())) == pytest.approx(
        [0.01, 0.02, 0.03, 0.04]
    )


def test_keyframes_play_blend_and_set_the_scenes_length():
    rig = Rig()
    fleet = rig.scene.add(SWING, position=row(2), joints=(9, 9))
    fleet.animate(joints={"slide": [0, 2, 4], "swing": [(0, 0), (1, 2), (0, 0)]}, fps=2)
    fleet.append(joints=(7, 0))
    rig.frame()

    rig.scene.time = 0.25
    assert rig.renderer.needs_frame(rig.scene) and rig.frame().uploaded_bytes == 3 * 2 * 4
    assert sent(rig, 2)[:3].tolist() == [[1, 0.5], [1, 1], [7, 0]]
    assert fleet.link_position[:, 1, 0].tolist() == [1, 1, 7]
    assert fleet.bounds()[:, 0] == pytest.approx((-0.15, 8.35))
    assert fleet.joints[0].tolist() == [9, 9]

    fleet.animate()
    rig.frame()
    assert sent(rig, 2)[0].tolist() == [9, 9]


def test_a_log_plays_by_its_columns_names():
    pandas, scene = pytest.importorskip("pandas"), mm.Scene()
    logs = pandas.DataFrame({"swing": [1, 1], "slide": [0, 4]}), {"swing": 1, "slide": [0, 4]}
    for log in logs:
        scene.add(SWING).animate(joints=log, fps=1)
    scene.time = 0.5

    for fleet in scene.sets:
        assert fleet.link_position[0, 1, 0] == 2
        assert fleet.link_rotation[0, 2, 2] == pytest.approx(math.sin(0.5))


def test_only_the_joints_cross_the_wire():
    wire = Wire()
    fleet = wire.scene.add(CRANE, position=row(1000))
    wire.send()

    fleet.joints = values(1000)
    assert 0 < wire.send() - fleet.joints.nbytes < 400
    fleet.update(fleet.ids[[5, 900]], joints=(1, 2, 3))
    assert wire.send() < 400

    fleet.link_position[7] += 1
    fleet.remove(fleet.ids[:3])
    fleet.append(joints=values(2))
    wire.send()
    assert np.array_equal(wire.copy.sets[0].link_position, fleet.link_position)


def test_keyframed_quaternions_take_the_short_way():
    scene, turn = mm.Scene(), np.array([math.cos(0.5), 0, 0, math.sin(0.5)])
    by_joints, by_links = scene.add(DRONE), scene.add(DRONE)
    by_joints.animate(joints={"root": [(0, 0, 0, 1, 0, 0, 0), (2, 0, 0, *-turn)]}, fps=1)
    ends = [np.tile(each, (5, 1)) for each in ((0, 0, 0, 1), -np.roll(turn, -1))]
    by_links.animate(link_rotation=ends, fps=1)

    scene.time = 0.5

    assert by_joints.link_rotation[0, 1] == pytest.approx(
        (0, 0, math.sin(0.45), math.cos(0.45)), abs=1e-6
    )
    assert by_links.link_rotation[0, 1] == pytest.approx(
        (0, 0, math.sin(0.25), math.cos(0.25)), abs=1e-6
    )


@pytest.mark.parametrize("how", ["turn", "slide", "assigned"])
def test_a_link_that_moves_into_view_is_drawn_and_named(how):
    rig, place = Rig(), (0.8, 0, 0) if how == "turn" else (501.2, 0, 0)
    rig.scene.camera.look_at(place, eye=np.add(place, (0, 0, 0.5)))
    fleet = rig.scene.add(SWING, keys=["near", "far"], position=[(0, 0, 0), (0, 9000, 0)])
    rig.frame()
    assert rig.renderer.pick(320, 180) is None

    if how == "assigned":
        fleet.link_position[0, 2] = (501, 0, 0)
    else:
        fleet.joints = (0, math.pi) if how == "turn" else (500, 0)
    assert rig.frame().instances_drawn >= 1
    hit = rig.renderer.pick(320, 180)

    assert (hit.key, hit.link, hit.group) == ("near", "bar", "bar")
    assert hit.point == pytest.approx(np.add(place, (0, 0, 0.05)), abs=1e-4)


def test_no_pose_takes_a_link_beyond_its_rigs_reach():
    arm = read(
        urdf(
            *map(link, "abcd"),
            *(
                joint(b, "continuous", a, b, f'<origin xyz="{x} 0.2 0"/><axis xyz="0 0 1"/>')
                for a, b, x in zip("abc", "bcd", (1, -1, 1), strict=True)
            ),
        )
    )
    farthest = abs(mm.Scene().add(arm, joints=values(2000, arm) * 4).bounds()).max()

    assert abs(arm.bounds).max() * 2 < farthest <= arm.rig.reach(link_corners(arm, arm.rig)[0])


@pytest.mark.parametrize("options", [{"instancing": False}, {}])
def test_glass_and_lone_objects_are_posed_on_the_cpu(options):
    rig = Rig(**options)
    rig.scene.add(SWING, joints=(2, math.pi / 2), color="white" if options else "#fff8")
    rig.frame()

    centres = {(0, 0, 0): (2, 0, 0), (1.2, 0, 0): (3, 0.2, 0)}
    for at_rest, posed in centres.items():
        assert abs((rig.all("matrix") @ (*at_rest, 1))[:, :3] - posed).max(axis=1).min() < 1e-4


def test_a_fleet_is_saved_and_copied_with_all_that_poses_it():
    scene = mm.Scene()
    played = scene.add(DRONE, position=row(3), data={"reward": [1, 2, 3]}, unlit=True)
    played.animate(joints=[values(3, DRONE, seed) for seed in range(4)], fps=3)
    played.remove(played.ids[:1])
    scene.add(CRANE, position=row(3), joints=values(3)).link_position[1] += 2
    scene.time = 0.5

    for other in saved_and_loaded(scene), copy.deepcopy(scene):
        for ours, theirs in zip(scene.sets, other.sets, strict=True):
            assert (theirs.model.joints, theirs.model.links) == (
                ours.model.joints,
                ours.model.links,
            )
            assert np.array_equal(theirs.joints, ours.joints)
            assert np.array_equal(theirs.link_position, ours.link_position)


def test_a_handle_and_a_level_of_detail_move_with_the_links():
    rig, coarse = Rig(eye=(0, 0, 900)), mm.Model(SWING.groups["bar"].parts)
    rig.scene.add(rig.renderer.handle(SWING), joints=(1, 1), lod=[(coarse, 50)])
    rig.frame()

    assert [each.draw.uniforms["mm_link"] for each in rig.shown] == [2]
