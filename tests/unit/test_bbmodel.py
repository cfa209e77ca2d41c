import base64
import json

import numpy as np
import pytest
from mtr_kit import cube, png, project, written

import manymesh as mm
from manymesh.formats.bbmodel import Blockbench


def read(cubes, outliner=None, **more):
    return Blockbench(json.dumps(project(cubes, outliner, **more)).encode(), "x.bbmodel")


def mesh_of(*cubes, outliner=None, **more):
    return read(list(cubes), outliner, **more).mesh("frame")


def face(mesh, normal):
    """The corners of the face with this normal, in 1/16 m, and their UVs in texels."""
    rows = np.isclose(mesh.normals, normal).all(axis=1)
    return mesh.positions[rows] * 16, mesh.uvs[rows] * (64, 32)


def winding_agrees_with_normals(mesh):
    first, second, third = (mesh.positions[corner] for corner in mesh.indices.T)
    crosses = np.cross(second - first, third - first)
    return ((crosses * mesh.normals[mesh.indices[:, 0]]).sum(axis=1) > 0).all()


def test_a_cube_is_turned_into_obj_axes_and_metres():
    mesh = mesh_of(cube("a", (1, 2, 3), (3, 6, 9)))
    assert (mesh.bounds * 16).tolist() == [[-3, 2, -9], [-1, 6, -3]]
    assert len(mesh.indices) == 12
    assert winding_agrees_with_normals(mesh)


def test_sizes_are_rounded_about_the_corner_that_the_game_keeps():
    mesh = mesh_of(cube("a", (0, 0, 0), (2.5, 4.25, 5.75)))
    np.testing.assert_allclose(mesh.bounds * 16, [[-2.5, 0.25, -6], [0.5, 4.25, 0]])


@pytest.mark.parametrize(
    ("normal", "start", "size", "along_u", "along_v"),
    [  # W, H, D = 2, 4, 6
        ((0, 1, 0), (6, 0), (2, 6), (1, 0, 0), (0, 0, 1)),
        ((0, -1, 0), (8, 0), (2, 6), (1, 0, 0), (0, 0, 1)),
        ((-1, 0, 0), (0, 6), (6, 4), (0, 0, 1), (0, -1, 0)),
        ((0, 0, 1), (6, 6), (2, 4), (1, 0, 0), (0, -1, 0)),
        ((1, 0, 0), (8, 6), (6, 4), (0, 0, -1), (0, -1, 0)),
        ((0, 0, -1), (14, 6), (2, 4), (-1, 0, 0), (0, -1, 0)),
    ],
)
@pytest.mark.parametrize("mirror", [{}, {"mirror_uv": True}, {"shade": False}])
def test_box_uv(normal, start, size, along_u, along_v, mirror):
    mesh = mesh_of(cube("a", uv_offset=[-3, 5], **mirror))
    reflect = np.array([-1 if mirror else 1, 1, 1])
    corners, uvs = face(mesh, normal * reflect)
    travelled = corners @ (np.array([along_u, along_v]) * reflect).T
    np.testing.assert_allclose(uvs, travelled - travelled.min(axis=0) + start + (-3, 5))
    assert np.ptp(uvs, axis=0).tolist() == list(size)
    assert winding_agrees_with_normals(mesh)


def test_inflate_moves_faces_but_not_uvs():
    plain, inflated = mesh_of(cube("a")), mesh_of(cube("a", inflate=1))
    np.testing.assert_allclose(inflated.bounds - plain.bounds, np.array([[-1] * 3, [1] * 3]) / 16)
    np.testing.assert_array_equal(inflated.uvs, plain.uvs)


def test_a_negative_inflate_turns_a_flat_cube_inside_out():
    mesh = mesh_of(cube("a", stop=(0, 8, 8), inflate=-2))
    corners, _ = face(mesh, (1, 0, 0))
    assert corners[:, 0].tolist() == [-2] * 4
    assert len(mesh.indices) == 4  # No rim.
    assert winding_agrees_with_normals(mesh)


@pytest.mark.parametrize("inflate", [-0.01, -10.5, -14])
def test_a_decal_has_no_rim_even_when_all_its_sides_turn_over(inflate):
    assert len(mesh_of(cube("a", stop=(0, 20, 20), inflate=inflate)).indices) == 4


def test_a_flat_cube_that_is_made_thicker_keeps_its_edges():
    assert len(mesh_of(cube("a", stop=(0, 20, 20), inflate=0.1)).indices) == 12


def test_a_flat_cube_has_only_its_two_sides():
    assert len(mesh_of(cube("a", stop=(0, 8, 8))).indices) == 4
    assert mesh_of(cube("a", stop=(0, 0, 8))) is None


def test_a_cube_turns_about_x_then_y_then_z_around_its_origin():
    mesh = mesh_of(cube("a", (1, 0, 0), (3, 4, 6), origin=[1, 0, 0], rotation=[90, 90, 0]))
    # (2, 4, 6) from the origin goes to (2, -6, 4), and then to (4, -6, -2).
    np.testing.assert_allclose(mesh.bounds * 16, [[-5, -6, 0], [-1, 0, 2]], atol=1e-5)


@pytest.mark.parametrize("version", [4, 5])
def test_only_a_nested_group_turns_its_cubes_and_about_its_relative_origin(version):
    top = {"uuid": "top", "name": "frame", "origin": [1, 0, 0], "rotation": [0, 0, 45]}
    inner = {"uuid": "inner", "name": "inner", "origin": [11, 0, 0], "rotation": [0, 0, 180]}
    if version == 4:
        parsed = read([cube("a")], [top | {"children": [inner | {"children": ["a"]}]}])
    else:
        outliner = [{"uuid": "top", "children": [{"uuid": "inner", "children": ["a"]}]}]
        parsed = read([cube("a")], outliner, groups=[top, inner])
    assert list(parsed.groups) == ["frame"]
    np.testing.assert_allclose(
        parsed.mesh("frame").bounds * 16, [[-20, -4, -6], [-18, 0, 0]], atol=1e-5
    )
    assert "rotation is lost" in parsed.problems[0].message


def test_the_last_group_of_a_name_wins():
    outliner = [{"name": "frame", "children": [uuid]} for uuid in "ab"]
    parsed = read([cube("a"), cube("b", stop=(16, 16, 16))], outliner)
    assert parsed.mesh("frame").bounds[1, 1] == 1
    assert parsed.problems[0].message.startswith("outliner[1]")


def test_meshes_and_per_face_uvs_are_named():
    parsed = read([cube("a", box_uv=False), {"uuid": "m", "type": "mesh"}])
    assert [each.message[:19] for each in parsed.problems] == [
        "elements[1]: meshes",
        "elements[0]: cubes ",
    ]


def test_a_project_opens_alone_with_its_loose_cubes_and_embedded_image(tmp_path):
    image = png([(1, 2, 3)])
    texture = {
        "name": "a.png",
        "source": f"data:image/png;base64,{base64.b64encode(image).decode()}",
    }
    outliner = ["b", {"name": "frame", "children": ["a"]}]
    written({"x.bbmodel": project([cube("a"), cube("b")], outliner, textures=[texture])}, tmp_path)
    model = mm.load(tmp_path / "x.bbmodel")
    assert (list(model.groups), model.triangles, model.problems) == (["frame", "default"], 24, ())
    assert (model.materials[0].texture.data, model.materials[0].filter) == (image, "nearest")


def test_an_image_beside_the_project_is_found_and_a_missing_one_is_named(tmp_path):
    written({"x.bbmodel": project([cube("a")], textures=[{"path": "C:\\me\\a.png"}])}, tmp_path)
    assert mm.load(tmp_path / "x.bbmodel").problems[0].message.startswith("textures[0]")
    written({"a.png": png([(1, 2, 3)])}, tmp_path)
    assert mm.load(tmp_path / "x.bbmodel").materials[0].texture.name == "a.png"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (project([cube("a"), cube("b", stop=(1, "x", 1))]), r"elements\[1\].to must be 3 numbers"),
        (project([cube("a", inflate=1e300)]), r"elements\[0\].inflate"),
        (project([cube("a")], resolution={"width": 0, "height": 1}), "resolution"),
        (project([], []), "no cube"),
        ([1], "Blockbench project"),
        ('{"elements": [\n{"from', "line 2"),
        ("<lz>abc", "compressed"),
    ],
)
def test_a_bad_project_is_refused_by_field(tmp_path, content, message):
    with pytest.raises(mm.FormatError, match=message):
        mm.load(written({"x.bbmodel": content}, tmp_path) / "x.bbmodel")


@pytest.mark.parametrize("name", ["\ud800", [], {"a": "\ud800"}, None, 1e308])
def test_any_name_can_be_printed(tmp_path, name):
    """Fuzzing found that half a surrogate pair reached the report."""
    textures = [{"name": name, "path": name, "source": "data:,"}]
    content = project([cube("a")], [{"name": name, "children": ["a"]}], textures=textures)
    model = mm.load(written({"x.bbmodel": content}, tmp_path) / "x.bbmodel")
    names = [*model.groups, model.materials[0].name, *map(str, model.problems)]
    assert "".join(names).encode() and model.triangles == 12
