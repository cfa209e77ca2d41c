import math

import numpy as np
import pytest
from model_files import opened
from mtr_kit import written
from robot_kit import joint, link, read, sample, urdf

import manymesh as mm

WEDGE = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
RED = '<material name="red"><color rgba="1 0 0 1"/></material>'


def with_mesh(filename, more="", scale=""):
    return urdf(link("a", f'<mesh filename="{filename}" {scale}/>', more))


def test_joints_and_links_are_in_the_files_order():
    crane = sample("crane")

    assert crane.joints == {"reach": (0, 0.5), "slew": (-math.inf, math.inf), "luff": (-1, 2)}
    assert [*crane.joints] == ["reach", "slew", "luff"]
    assert crane.links == ["tip", "base", "mast", "boom", "slider", "twin", "mount"]
    assert [*crane.groups] == crane.links[:-1] and not crane.problems


def test_floating_spherical_and_planar_joints_have_several_values():
    drone, half = sample("drone"), math.sqrt(0.5)
    values = {"root": (1, 0, 2, half, 0, 0, half), "glide": (3, 4, math.pi)}
    fleet = mm.Scene().add(drone, joints=values)
    world, body, camera, _, sled = fleet.link_position[0]

    assert [*drone.joints][6:9] == ["root.qz", "gimbal.qw", "gimbal.qx"] and len(drone.joints) == 15
    assert body == pytest.approx((math.cos(0.4), math.sin(0.4), 2.5))
    assert camera - body == pytest.approx((-0.5 * math.sin(0.4), 0.5 * math.cos(0.4), 0))
    assert (world.tolist(), sled.tolist()) == ([0, 0, 0], [3, 4, 0])
    assert abs(fleet.link_rotation[0, -1]) == pytest.approx((0, 0, 1, 0), abs=1e-6)


def test_a_mimic_may_follow_another():
    def slide(name, mimic=""):
        return joint(name, "prismatic", "base", name, mimic)

    robot = read(
        urdf(
            *map(link, ("base", "a", "b", "c")),
            slide("c", '<mimic joint="b" multiplier="3" offset="10"/>'),
            slide("b", '<mimic joint="a" multiplier="2" offset="1"/>'),
            slide("a"),
        )
    )

    assert [*robot.joints] == ["a"]
    assert mm.Scene().add(robot, joints=[5]).link_position[0, :, 0].tolist() == [0, 5, 11, 43]


@pytest.mark.parametrize(
    ("shape", "size", "area"),
    [
        ('<box size="1 2 3"/>', (1, 2, 3), 22),
        ('<sphere radius="2"/>', (4, 4, 4), 16 * math.pi),
        ('<cylinder radius="1" length="3"/>', (2, 2, 3), 8 * math.pi),
        ('<capsule radius="1" length="3"/>', (2, 2, 5), 10 * math.pi),
    ],
)
def test_primitives_have_their_sizes_and_face_outwards(shape, size, area):
    robot = read(urdf(link("a", shape, "")))
    mesh = robot.parts[0].mesh
    first, second, third = mesh.positions[mesh.indices.T]

    assert robot.bounds == pytest.approx(np.outer((-0.5, 0.5), size))
    assert robot.area == pytest.approx(area, rel=0.02)
    assert ((np.cross(second - first, third - first) * first).sum(axis=1) > 0).all()
    assert ((mesh.normals * mesh.positions).sum(axis=1) > 0).all()


def test_a_mesh_is_scaled_turned_and_painted_and_a_mirrored_one_faces_outwards():
    origin = f'<origin xyz="10 0 0" rpy="0 0 {math.pi / 2}"/><material name="red"/>'
    text = with_mesh("w.obj", origin, 'scale="-2 1 1"').replace("<link", RED + "<link")
    (part,) = read(text, {"w.obj": WEDGE}).parts
    corners = part.mesh.positions[part.mesh.indices]

    assert part.bounds == pytest.approx(np.array([(8, -2, 0), (10, 0, 3)]), abs=1e-6)
    assert np.linalg.det(corners - (10, 0, 0)).sum() / 6 == pytest.approx(2)
    assert (part.material.color, part.group) == ((1, 0, 0, 1), "a")


def test_a_meshs_own_material_wins_and_a_clear_one_blends():
    beside = {"w.obj": "mtllib w.mtl\nusemtl m\n" + WEDGE, "w.mtl": "newmtl m\nKd 0 0 1"}
    clear = RED.replace("0 0 1", "0 0 0.5")

    assert read(with_mesh("w.obj", RED), beside).materials[0].color == (0, 0, 1, 1)
    assert read(urdf(link("a", more=clear))).materials[0].alpha_mode == "blend"


@pytest.mark.parametrize(
    "filename",
    [
        "package://arm_description/meshes/visual/my w.obj",
        "package://renamed/robots/arm/meshes/visual/my%20w.obj",
        "../meshes/visual/My W.OBJ",
        "file:///home/ann/ws/src/arm_description/meshes/visual/my w.obj",
        "C:\\ws\\meshes\\visual\\my w.obj",
        "$(find arm_description)/meshes/visual/my w.obj",
    ],
)
def test_a_mesh_is_found_in_its_package_on_disk_and_among_dropped_files(filename, tmp_path):
    files = {
        "arm_description/urdf/arm.urdf": with_mesh(filename),
        "arm_description/meshes/visual/my w.obj": WEDGE,
        "arm_description/meshes/collision/my w.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3",
        "arm_description/arm.urdf.xacro": "<robot/>",
    }
    written(files, tmp_path)
    by_path = mm.load(tmp_path / "arm_description/urdf/arm.urdf")

    for robot in by_path, mm.load(tmp_path), opened(files).model:
        assert (robot.links, robot.triangles, robot.problems) == (["a"], 4, ())


def test_a_mesh_outside_the_package_is_not_read(tmp_path):
    written({"p/urdf/a.urdf": with_mesh("../../w.obj"), "w.obj": WEDGE}, tmp_path)

    assert mm.load(tmp_path / "p/urdf/a.urdf").triangles == 0


@pytest.mark.parametrize(
    ("beside", "message"),
    [({}, "line 3: the mesh 'package://p/w.obj' is missing"), ({"w.obj": "f 1 2 9"}, "w.obj")],
)
def test_a_missing_or_damaged_mesh_is_a_warning(beside, message):
    robot = read(with_mesh("package://p/w.obj").replace("</robot>", link("b") + "</robot>"), beside)

    assert (robot.links, robot.triangles) == (["a", "b"], 12)
    assert any(each.severity == "warning" and message in str(each) for each in robot.problems)


def test_without_visuals_the_collision_shapes_show():
    robot = read(urdf(link("a").replace("visual", "collision")))

    assert robot.triangles == 12 and "collision shapes" in robot.problems[0].message


AB = link("a"), link("b")


def test_a_mimic_of_no_joint_stays_at_its_offset():
    robot = read(urdf(*AB, joint("j", "prismatic", "a", "b", '<mimic joint="x" offset="2"/>')))

    assert not robot.joints and "line 5: 'j' mimics 'x'" in robot.problems[0].message
    assert mm.Scene().add(robot).link_position[0, 1].tolist() == [2, 0, 0]


ENTITY = '<!DOCTYPE robot [<!ENTITY e SYSTEM "other.txt">]><robot><link name="a">&e;</link></robot>'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (urdf(*AB, joint("j", "fixed", "a", "c")), "line 5: .*'j' names the link 'c'"),
        (
            urdf(*AB, joint("j", "fixed", "a", "b"), joint("k", "fixed", "b", "a")),
            "'b', 'a' form a loop",
        ),
        (urdf(*AB, joint("j", "fixed", "b", "b")), "'b' form a loop, by the joints 'j'"),
        (
            urdf(*AB, joint("j", "fixed", "a", "b"), joint("k", "fixed", "a", "b")),
            "'j' and 'k'.* loop",
        ),
        (urdf(*AB, joint("j", "screw", "a", "b")), "'j' has the type 'screw'"),
        (urdf(*AB, joint("j", "revolute", "a", "b", '<mimic joint="j"/>')), "'j' mimic .* loop"),
        (urdf(*AB, joint("j", "fixed", "a", "b", '<origin xyz="1 2"/>')), "xyz must be 3 finite"),
        (urdf(*AB, joint("j", "fixed", "a", "b", '<origin rpy="0 nan 0"/>')), "rpy must be 3"),
        (
            urdf(*AB, joint("j", "fixed", "a", "b", '<origin rpy="0 ${pi} 0"/>')),
            r"\$\{pi\}.* xacro",
        ),
        (
            urdf('<xacro:include filename="leg.xacro"/>'),
            "line 3: <xacro:include>: .*not been expanded",
        ),
        (urdf(link("a"), link("a")), "line 4: .*on line 3 is called 'a' too"),
        (urdf(link("a", "<sphere/>")), "needs a radius"),
        (urdf(), "no <link>"),
        (urdf(link("a"))[:-3], "line 4, .*not valid XML"),
        ("<mujoco/>", "a URDF starts with <robot>"),
        (ENTITY, "entities are not read; .*'e'"),
        (ENTITY.replace('SYSTEM "other.txt"', '"a"'), "entities are not read"),
    ],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(mm.FormatError, match=message):
        read(text, {"other.txt": "a"})


def test_mujocos_xml_is_pointed_to_mujoco():
    with pytest.raises(mm.FormatError, match=r"mm\.load\(mujoco\.MjModel"):
        read("<mujoco/>", name="ant.xml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_it_is_read_as_editors_and_exporters_save_it(encoding):
    text = "\n<!-- a -- b -->\n" + urdf(link("Fuß", more='<origin xyz=" 0,5\t0  0 "/>'), "<a:b/>")

    robot = read(text.replace("\n", "\r\n").encode(encoding))

    assert (robot.links, robot.bounds.mean(axis=0)[0]) == (["Fuß"], pytest.approx(0.5))
