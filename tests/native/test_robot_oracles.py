"""Poses and shapes must agree with yourdfpy's and with MuJoCo's own."""

import subprocess
import sys
from pathlib import Path

import mujoco
import numpy as np
import pytest
import yourdfpy

import manymesh as mm
from manymesh.model.transform import compose
from manymesh.resources import data_dir
from manymesh.site.site import Subject

ROOT = Path(__file__).resolve().parents[2]
SOLO = "robots/solo_description/robots/solo12.urdf"
ZOO = """
<mujoco model="zoo">
  <asset>
    <mesh name="wedge" vertex="0 0 0  .4 0 0  0 .3 0  0 0 .2" scale="1 2 1"/>
    <hfield name="hill" nrow="2" ncol="3" size="1 .5 .4 .1" elevation="0 0 0  0 0 1"/>
    <texture name="tiles" type="2d" builtin="checker" width="4" height="4" rgb1="1 0 0"/>
    <material name="tiled" texture="tiles"/><material name="blue" rgba="0 0 1 .5"/>
  </asset>
  <worldbody>
    <geom type="plane" size="2 3 1" pos="0 0 -2" material="tiled"/>
    <body name="hill" pos="5 0 0"><geom type="hfield" hfield="hill"/></body>
    <body name="torso" pos=".1 .2 1" euler="10 20 30">
      <freejoint name="root"/><geom type="box" size=".1 .2 .3" material="blue"/>
      <geom type="sphere" size="3" group="3"/><geom type="sphere" size="3" rgba="1 1 1 0"/>
      <body name="arm" pos=".3 0 0" euler="0 40 0">
        <joint name="ball" type="ball" pos="-.1 0 .05"/><geom type="capsule" size=".1 .3"/>
        <body name="hand" pos="0 0 .4" euler="20 0 0">
          <joint name="twist" axis="0 0 1" pos=".1 0 0" ref="25" range="-90 180"/>
          <joint name="push" type="slide" axis="1 1 0" ref=".1"/>
          <joint axis="1 0 0" pos="0 .1 .1"/>
          <geom type="mesh" mesh="wedge" pos=".1 0 0" rgba="0 1 0 1"/>
          <body pos=".2 0 0"><geom type="ellipsoid" size=".1 .2 .3" euler="0 30 0"/></body>
        </body>
      </body>
      <body name="wheel" pos="0 .5 0"><joint name="roll" axis="0 1 0"/>
        <geom type="cylinder" size=".2 .05" euler="90 0 0"/>
      </body>
      <body name="head" pos="0 0 .6"><geom type="sphere" size=".15"/></body>
    </body>
  </worldbody>
</mujoco>"""


def turns(quaternions):
    return compose(np.array(quaternions), np.ones((1, 3)), float)


def assert_like_yourdfpy(path):
    robot, theirs = mm.load(path), yourdfpy.URDF.load(str(path), load_meshes=False)
    values = np.random.default_rng(0).uniform(-2, 2, (3, len(robot.joints)))
    fleet = mm.Scene().add(robot, joints=values)

    assert [*robot.joints] == theirs.actuated_joint_names
    assert robot.links == [link.name for link in theirs.robot.links]
    for row, own in enumerate(values):
        theirs.update_cfg(own)
        matrices = np.array([theirs.get_transform(link) for link in robot.links])
        assert fleet.link_position[row] == pytest.approx(matrices[:, :3, 3], abs=1e-6)
        assert turns(fleet.link_rotation[row]) == pytest.approx(matrices[:, :3, :3], abs=1e-6)
    return robot


@pytest.mark.parametrize(
    "path", [ROOT / "tests/unit/samples/crane.urdf", data_dir("assets") / "fleet/arm.urdf"]
)
def test_poses_agree_with_yourdfpy(path):
    assert not assert_like_yourdfpy(path).problems


def test_a_real_robot_agrees_with_yourdfpy_and_is_served_with_its_meshes(corpus):
    robot = assert_like_yourdfpy(corpus / SOLO)
    served = Subject.named(corpus / SOLO).mount.files()

    assert (len(robot.parts), robot.triangles, robot.problems) == (17, 50_736, ())
    assert sum(name.endswith(".stl") for name in served) == 10


@pytest.fixture(scope="module")
def zoo():
    model = mujoco.MjModel.from_xml_string(ZOO)
    return model, mm.load(model)


def test_bodies_are_links_and_joints_are_qpos(zoo):
    model, robot = zoo
    links = ["world", "hill", "torso", "arm", "hand", "body5", "wheel", "head"]
    free = [f"root.{part}" for part in ("x", "y", "z", "qw", "qx", "qy", "qz")]
    ball = [f"ball.q{part}" for part in "wxyz"]

    assert (robot.name, robot.links) == ("zoo", links)
    assert [*robot.joints] == [*free, *ball, "twist", "push", "joint4", "roll"]
    assert robot.joints["twist"] == pytest.approx((-np.pi / 2, np.pi))
    assert robot.joints["roll"] == (-np.inf, np.inf)
    assert mm.Scene().add(robot).joints[0] == pytest.approx(model.qpos0)


@pytest.mark.parametrize("spread", [0, 1.5])
def test_poses_agree_with_mujoco(zoo, spread):
    (model, robot), data = zoo, mujoco.MjData(zoo[0])
    data.qpos += np.random.default_rng(0).normal(0, spread, model.nq)
    fleet = mm.Scene().add(robot, joints=data.qpos)

    mujoco.mj_kinematics(model, data)

    assert fleet.link_position[0] == pytest.approx(data.xpos, abs=1e-5)
    assert turns(fleet.link_rotation[0]) == pytest.approx(data.xmat.reshape(-1, 3, 3), abs=1e-5)


@pytest.mark.parametrize("by", ["joints", "links"])
def test_every_kind_of_geom_is_where_mujocos_own_rays_meet_it(zoo, by):
    (model, robot), data, rng = zoo, mujoco.MjData(zoo[0]), np.random.default_rng(1)
    data.qpos += rng.normal(0, 0.2, model.nq)
    mujoco.mj_forward(model, data)
    scene = mm.Scene(up="z")
    fleet = scene.add(robot, joints=data.qpos if by == "joints" else None)
    if by == "links":
        fleet.link_position, fleet.link_rotation = data.xpos, data.xquat[:, [1, 2, 3, 0]]
    renderer, met = mm.Renderer(mm.testing.MockGL(), size=(64, 64)), set()

    for geom in np.flatnonzero((model.geom_group < 3) & (model.geom_rgba[:, 3] > 0)):
        for way in rng.normal(0, 0.6, (4, 3)) * (1, 1, 0) + (0, 0, 1):
            target, way = data.geom_xpos[geom] + rng.normal(0, 0.01, 3), way / np.linalg.norm(way)
            if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_HFIELD:
                target += (0.7, -0.2, 0)  # On its slope.
            scene.camera.look_at(target, eye=(eye := target + 1.5 * way))
            renderer.render(scene)
            hit, found = renderer.pick(32, 32), np.zeros(1, np.int32)
            shown = np.array([1, 1, 1, 0, 0, 0], np.uint8)
            distance = mujoco.mj_ray(model, data, eye, -way, shown, 1, -1, found)
            assert hit.distance == pytest.approx(distance, abs=0.012)
            assert hit.link == robot.links[model.geom_bodyid[found[0]]]
            met.add(model.geom_type[found[0]])

    assert met == set(range(8))


def test_geoms_keep_their_colours_and_textures(zoo):
    materials = {part.group: part.material for part in zoo[1].parts}

    assert len(zoo[1].parts) == 8
    assert (materials["torso"].color, materials["torso"].alpha_mode) == ((0, 0, 1, 0.5), "blend")
    assert (materials["hand"].color, materials["head"].color) == ((0, 1, 0, 1), (0.5, 0.5, 0.5, 1))
    assert materials["world"].texture.pixels[0, 0].tolist() == [255, 0, 0, 255]


def test_robots_need_neither_mujoco_nor_lxml():
    code = f"""
import sys, manymesh as mm
mm.Scene().add(mm.load({str(ROOT / "docs/examples/arm.urdf")!r}))
assert not {{"mujoco", "lxml", "trimesh"}} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT / "py_src")


def test_the_arms_that_can_reach_the_dragged_goal_touch_it():
    scene = mm.testing.load_scene(script := ROOT / "docs/examples/reach.py")
    arms, goal = scene.sets

    goal.position = place = (2.0, -1.0, 0.8)
    scene.step(0)

    is_near = np.linalg.norm(arms.position - place, axis=1) < 1.9
    assert len(script.read_text().splitlines()) <= 15 and goal.draggable
    assert is_near.sum() > 10
    assert abs(arms.link_position[is_near, -1] - place).max() < 1e-5


@pytest.mark.parametrize("rotation", [(0, 0, 0, 1), (-1, 0, 0, 1)])
def test_a_fleet_shares_a_wide_floor_and_keeps_its_own_tables(rotation):
    robot = mm.load(
        mujoco.MjModel.from_xml_string("""
        <mujoco model="ant"><worldbody>
          <geom type="plane" size="20 20 1"/><geom type="plane" size=".5 .5 1" pos="0 0 .3"/>
          <body pos="0 0 1"><freejoint/><geom size=".2"/></body>
        </worldbody></mujoco>""")
    )
    scene = mm.Scene()
    along_x = np.arange(0, 45, 1.5)[:, None] * (1, 0, 0)
    fleet = scene.add(robot, position=along_x, rotation=rotation)

    same, floor = scene.sets
    assert same is fleet and fleet.model.triangles == robot.triangles - 2
    assert fleet.joints.shape == (30, 7) and np.ptp(fleet.model.bounds, axis=0)[0] == 1
    assert floor.name == "ant floor"
    assert np.allclose(floor.position, np.outer([-18.25, 21.75, 61.75], (1, 0, 0)))
    assert np.allclose(floor.matrix[:, :3, :3], fleet.matrix[0, :3, :3])
    assert np.allclose(scene.camera.target, fleet.bounds().mean(axis=0))
