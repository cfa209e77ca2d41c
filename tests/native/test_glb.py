"""A saved GLB, read back by our own reader. tests/browser has the validator and three.js."""

import io
import json
import struct
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

import manymesh as mm
from manymesh import rail
from manymesh.model.transform import affine, compose
from manymesh.resources import data_dir

pytestmark = pytest.mark.filterwarnings("error")
BOX = trimesh.creation.box()
WEDGE = mm.Mesh([(0, 0, 0), (1, 0, 0), (0, 2, 0)], [(0, 1, 2)], uvs=[(0, 0), (1, 0), (0, 1)])
ROBOT = Path(__file__).parents[1] / "bench/scenes/boxes.urdf"


@pytest.fixture
def saved(tmp_path):
    def save(scene):
        scene.save(path := tmp_path / "a.glb")
        data = path.read_bytes()
        (size,) = struct.unpack_from("<I", data, 12)
        is_empty = b'"meshes"' not in data
        return None if is_empty else mm.load(path), json.loads(data[20 : 20 + size])

    return save


def placements(part):
    return np.eye(4)[None] if part.placements is None else part.placements


def ordered(rows):
    rows = np.asarray(rows, float)
    return rows[np.lexsort(rows.reshape(len(rows), -1).round(3).T)]


def matrices(model):
    return ordered(np.concatenate([placements(part) for part in model.parts]))


def colors_by_x(model):
    """A reader multiplies the two, and one of them is always white here."""
    found = {}
    for part in model.parts:
        own = np.ones((part.copies, 4)) if part.colors is None else part.colors
        found |= zip(placements(part)[:, 0, 3].tolist(), own * part.material.color, strict=True)
    return found


def vertices(model):
    return np.concatenate(
        [
            part.mesh.positions @ matrix[:3, :3].T + matrix[:3, 3]
            for part in model.parts
            for matrix in placements(part)
        ]
    )


def along_x(count):
    return np.arange(count)[:, None] * np.array([1.0, 0, 0])


def test_instances_stay_instances_with_their_transforms_and_colours(saved):
    scene, rng = mm.Scene(), np.random.default_rng(0)
    turns, sizes, colors = (
        rng.normal(size=(500, 4)),
        rng.uniform(1, 2, (500, 3)),
        rng.random((500, 3)),
    )
    scene.add(BOX, name="crates", position=along_x(500), rotation=turns, scale=sizes, color=colors)

    model, document = saved(scene)

    assert [node["name"] for node in document["nodes"]] == ["crates", "camera"]
    assert np.allclose(
        matrices(model), ordered(affine(compose(turns, sizes), along_x(500))), atol=1e-5
    )
    assert np.allclose(model.parts[0].colors[:, :3], colors, atol=1 / 255)
    assert (model.problems, model.parts[0].material.metallic) == ((), None)


def test_a_few_colours_become_materials_over_one_copy_of_the_vertices(saved):
    scene = mm.Scene()
    scene.add(BOX, position=along_x(40), color=["red", "#00f8"] * 20)

    model, document = saved(scene)

    assert [(part.copies, part.colors) for part in model.parts] == [(20, None)] * 2
    assert np.allclose(
        [colors_by_x(model)[x] for x in (0, 1)], [(1, 0, 0, 1), (0, 0, 1, 0x88 / 255)]
    )
    assert sorted(part.material.alpha_mode for part in model.parts) == ["blend", "opaque"]
    assert (
        len({mesh["primitives"][0]["attributes"]["POSITION"] for mesh in document["meshes"]}) == 1
    )


def test_it_has_what_is_shown_in_the_colours_of_its_column(saved):
    scene = mm.Scene()
    boxes = scene.add(BOX, position=along_x(10), data={"n": np.arange(10.0)})
    boxes.color_by("n", "viridis")
    boxes.filter({"n": (1, 9)})
    boxes.visible[3] = False
    boxes.remove(boxes.ids[[0, 5]])
    boxes.draw_limit = 7
    scene.cut((1.5, 0, 0), (-1, 0, 0), whole=True)
    scene.add(BOX, position=(50, 0, 0)).shown = False
    scene.draw(BOX, position=[(20, 0, 0), (21, 0, 0)], visible=[True, False], color="red")

    colors = colors_by_x(saved(scene)[0])

    assert sorted(colors) == [2, 4, 6, 7, 8, 20]
    expected = [*mm.colormap([2, 4, 6, 7, 8], "viridis", 1, 9), (1, 0, 0, 1)]
    assert np.allclose([colors[x] for x in sorted(colors)], expected, atol=2 / 255)


def test_mirrored_and_sheared_instances_keep_their_matrices(saved):
    scene, given = mm.Scene(), affine(np.eye(3)[None], along_x(6))
    given[1:3, 1, 1] = -2
    given[3:5, 0, 1], given[4, 2, 2] = 0.5, -1
    scene.add(WEDGE, matrix=given)

    model, document = saved(scene)

    assert np.allclose(matrices(model), ordered(given), atol=1e-5)
    instanced = [node for node in document["nodes"] if "extensions" in node]
    assert [node.get("scale") for node in instanced] == [None, [-1, 1, 1]]


def test_many_meshes_placements_and_parents_are_where_they_are_now(saved):
    scene = mm.Scene()
    movers = scene.add(WEDGE, position=along_x(2))
    movers.animate(position=[along_x(2), along_x(2) + np.array([0, 8, 0])], times=[0, 4])
    pair = mm.Part(WEDGE, placements=affine(np.eye(3)[None], along_x(2) * 10))
    scene.add([pair, BOX], position=(0, 0, 3), mesh=[0, 1], scale=2, parent=movers)
    scene.time = 1

    places = matrices(saved(scene)[0])[:, :3, 3]

    expected = [(0, 2, 0), (1, 2, 0), (0, 2, 3), (20, 2, 3), (1, 2, 3)]
    assert np.allclose(ordered(places), ordered(expected))


def test_a_skin_is_posed_and_those_in_step_share_a_mesh(saved):
    scene, figure = mm.Scene(), mm.load(data_dir("assets") / "crowd/figure.glb")
    scene.add(figure, position=along_x(3), clip="walk", phase=[0, 0, 0.2])
    scene.time = 0.3

    model, _ = saved(scene)

    expected = [
        part.skinned.posed(1 + [*figure.clips].index("walk"), second) + np.array([x, 0, 0])
        for part in figure.parts
        for x, second in enumerate([0.3, 0.3, 0.5])
    ]
    assert np.allclose(np.sort(vertices(model), 0), np.sort(np.vstack(expected), 0), atol=1e-5)
    assert sorted(part.copies for part in model.parts) == [1, 1, 1, 2, 2, 2]
    for mesh in (part.mesh for part in model.parts):
        agreement = (mesh.normals * mm.Mesh(mesh.positions, mesh.indices).normals).sum(axis=1)
        assert agreement.mean() > 0.95


def test_a_fleet_has_its_links_where_its_joints_put_them(saved):
    scene, robot = mm.Scene(), mm.load(ROBOT)
    joints = np.random.default_rng(0).uniform(-1, 1, (2, 3, len(robot.joints)))
    fleet = scene.add(robot, position=along_x(3) * 9)
    fleet.animate(joints=joints, fps=1)
    scene.time = 0.5

    model, _ = saved(scene)

    expected = []
    for link, name in enumerate(robot.links):
        rest = robot.rig.rest_poses[None, link]
        back = np.linalg.inv(affine(compose(rest[:, 3:], np.ones((1, 3))), rest[:, :3]))
        turns = compose(fleet.link_rotation[:, link], np.ones((1, 3)))
        for move in (
            affine(turns, fleet.link_position[:, link]) @ back if name in robot.groups else ()
        ):
            expected.append(vertices(robot.groups[name]) @ move[:3, :3].T + move[:3, 3])
    assert np.allclose(np.sort(vertices(model), 0), np.sort(np.vstack(expected), 0), atol=1e-4)


def test_trains_that_the_shader_moves_are_where_they_are_drawn(saved):
    found = []
    for shader_motion in False, True:
        scene = mm.Scene()
        track = rail.Track(scene, [rail.Line(200)])
        cars = [[rail.Car(BOX, length=10)] * 2] * 3
        rail.Trains(scene, track, cars, shader_motion=shader_motion).draw([40, 90, 150])
        found.append(matrices(saved(scene)[0]))

    assert len(found[0]) == 6 and np.allclose(*found, atol=1e-4)


def test_points_lines_and_spheres(saved):
    scene = mm.Scene()
    scene.add_points(along_x(3), color=["red", "lime", "blue"])
    path = [(0, 1, 0), (1, 1, 0), (np.nan,) * 3, (2, 1, 0), (3, 1, 0)]
    scene.add_lines(path, color=["red", "red", "red", "blue", "lime"], position=(0, 0, 5))
    scene.add_points([(0, 9, 0), (9, 9, 0)], radius=[1, 2])

    with pytest.warns(UserWarning, match="a.glb cannot hold the size in pixels") as warned:
        points, lines, spheres = saved(scene)[0].parts

    assert warned[0].filename == __file__
    assert (points.mesh.positions == along_x(3)).all()
    assert np.allclose(points.mesh.colors[:, :3], np.eye(3))
    assert lines.mesh.ends.tolist() == [[x, 1, 5] for x in range(4)]
    assert np.allclose(lines.mesh.end_colors[:, :3], np.eye(3)[[0, 0, 2, 1]])
    assert np.allclose(spheres.bounds, [(-1, 7, -2), (11, 11, 2)], atol=1e-5)


def test_a_survey_keeps_its_millimetres_and_is_turned_to_have_y_up(saved):
    scene, places = mm.Scene(up="z"), along_x(3) * 1.001 + (512_345.678, 5_412_345.678, 310.5)
    scene.add(WEDGE, position=places)
    scene.add_points(places)

    with pytest.warns(UserWarning, match="size in pixels"):
        wedges, points = saved(scene)[0].parts

    y_up = places[:, [0, 2, 1]] * (1, 1, -1)
    assert abs(wedges.placements[:, :3, 3] - y_up).max() < 1e-5
    assert abs(vertices(mm.Model([points])) - y_up).max() < 1e-5
    assert np.allclose(wedges.placements[0, :3, 2], (0, 1, 0))


def test_materials_keep_their_values_maps_and_layers(saved, tmp_path):
    scene, rng = mm.Scene(), np.random.default_rng(0)
    images = [
        mm.Texture(pixels=rng.integers(256, size=(3, 5, 4), dtype=np.uint8)) for _ in range(3)
    ]
    turned = mm.TextureMap(images[2], transform=[(0, 2, 0.5), (-3, 0, 0.25)], wrap_u="mirror")
    values = {"metallic": 0.75, "roughness": 0.25, "normal_scale": 0.5, "emissive_strength": 4}
    values |= {
        "alpha_mode": "cutout",
        "alpha_cutoff": 0.25,
        "double_sided": True,
        "filter": "nearest",
    }
    material = mm.Material(texture=images[:2], normal_map=turned, emissive="red", **values)
    scene.add(WEDGE, position=along_x(2), layer=[0, 1], material=material)

    for part, image in zip(saved(scene)[0].parts, images, strict=False):
        read = part.material
        assert {name: getattr(read, name) for name in values} == pytest.approx(values)
        assert np.allclose(read.maps["normal_map"].transform, turned.transform)
        assert read.maps["normal_map"].wrap_u == "mirror"
        (tmp_path / "a.png").write_bytes(read.texture.data)
        with Image.open(tmp_path / "a.png") as png:
            assert (np.asarray(png) == image.pixels).all()


@pytest.mark.parametrize("orthographic", [False, True])
def test_the_camera_is_written_and_an_automatic_one_stays_automatic(saved, orthographic):
    scene = mm.Scene()
    scene.camera.orthographic = orthographic
    scene.add(BOX, position=[(-9, 0, 0), (9, 4, 0)])

    _, document = saved(scene)

    node, (camera,) = document["nodes"][-1], document["cameras"]
    assert not scene.camera.placed
    assert camera["type"] == ("orthographic" if orthographic else "perspective")
    turn = compose(np.array([node["rotation"]]), np.ones((1, 3)))[0]
    x, y, z = ((np.array([(-9, 0, 0), (9, 4, 0)]) - node["translation"]) @ turn).T
    lens = camera[camera["type"]]
    height = lens["ymag"] if orthographic else -z * np.tan(lens["yfov"] / 2)
    assert 0.4 < max(abs(x / height).max() * 9 / 16, abs(y / height).max()) < 1
    assert 0 <= lens["znear"] < -z.max() <= -z.min() < lens["zfar"]


def test_it_names_what_it_cannot_hold(saved):
    scene = mm.Scene(shadows=True)
    scene.add(BOX, position=along_x(4) * 2, material=mm.Material(color_hook="color.r = 0.0;"))
    scene.add(WEDGE, material=mm.Material(texture=mm.Texture(name="gone.png")), light=(9, 0))
    scene.cut((2, 0, 0), (1, 0, 0))
    scene.axes()
    scene.overlay.text("hello", 0, 0)

    with pytest.warns(UserWarning, match="cannot hold") as warned:
        model, _ = saved(scene)

    (message,) = (str(each.message) for each in warned)
    for what in "hooks", "'gone.png'", "light", "cuts", "guides", "overlay", "shadows":
        assert what in message
    assert [part.copies for part in model.parts] == [2, 1]


SQUARE = np.array([(0.0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])


def color_at(model, x, y):
    """Of a surface in the plane of `SQUARE`, as any program would find it; None in a hole."""
    for part in model.parts:
        mesh, texture = part.mesh, part.material.texture
        for corners in mesh.indices:
            plane = np.vstack([mesh.positions[corners, :2].T, np.ones(3)])
            if (weights := np.linalg.solve(plane, (x, y, 1))).min() < 0:
                continue
            if texture is None:
                return weights @ mesh.colors[corners, :3] * part.material.color[:3]
            (bar,) = np.array(Image.open(io.BytesIO(texture.data))) / 255
            at = np.clip(int(weights @ mesh.uvs[corners, 0] * len(bar)), 0, len(bar) - 1)
            return bar[at, :3] * part.material.color[:3]
    return None


def test_a_surface_has_its_present_shape_and_maps_its_values_after_blending_them(saved):
    scene, x = mm.Scene(), SQUARE[:, 0]
    sheet = scene.add_surface(SQUARE, [(0, 1, 2, 3)], color="red", position=(0, 0, 7))
    sheet.animate(vertices=[SQUARE, SQUARE + np.outer(x, (0, 0, 2))], data={"v": [0 * x, 8 * x]})
    sheet.color_by("v", "viridis")
    scene.time = 0.5 / 30

    model, _ = saved(scene)

    assert np.allclose(ordered(vertices(model)), ordered(SQUARE + np.outer(x + 7, (0, 0, 1))))
    assert np.allclose(model.parts[0].mesh.normals, np.array([-1, 0, 1]) / 2**0.5, atol=1e-6)
    for at in 0.01, 0.51, 0.99:
        expected = mm.colormap([4 * at], "viridis", 0, 8)[0, :3]
        assert color_at(model, at, 0.3) == pytest.approx(expected, abs=0.005)

    sheet.animate(), sheet.color_by(None)
    sheet.vertices, sheet.color = SQUARE * 2, ["red", "blue"] * 2
    model, _ = saved(scene)
    assert color_at(model, 1.999, 0.001) == pytest.approx((0, 0, 1), abs=0.005)


def test_a_surface_keeps_its_categories_its_missing_values_and_its_filter(saved):
    scene, data = mm.Scene(), {"kind": [*"abbc"], "v": [1, np.nan, 100, 100]}
    sheet = scene.add_surface(SQUARE, [(0, 1, 2, 3)], data=data)
    sheet.color_by("kind", {"a": "red", "b": "lime", "c": "blue"})
    sheet.filter({"kind": ["a", "b"]})
    model, _ = saved(scene)
    assert np.allclose([color_at(model, x, 0.1) for x in (0.5, 0.6)], [(1, 0, 0), (0, 1, 0)])
    assert color_at(model, 0.1, 0.9) is None

    sheet.filter(), sheet.color_by("v", "magma", log=True)
    model, _ = saved(scene)
    found = [color_at(model, *at) for at in [(2e-4, 1e-4), (0.5, 0.999), (0.9, 0.1)]]
    assert np.allclose(found, mm.colormap([0, 1, np.nan], "magma", 0, 1)[:, :3], atol=0.02)

    sheet.filter({"v": (60, None)})
    sheet.edges = True
    with pytest.warns(UserWarning, match="filter's cut.*edges of surfaces"):
        model, _ = saved(scene)
    assert color_at(model, 0.9, 0.1) is None and color_at(model, 0.1, 0.9) is not None


def test_an_empty_scene_is_just_its_camera(saved):
    scene = mm.Scene()
    scene.add(BOX, position=np.zeros((0, 3)))

    assert [node["name"] for node in saved(scene)[1]["nodes"]] == ["camera"]
