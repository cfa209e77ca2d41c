"""Files and trimesh objects with points or lines open as such."""

import numpy as np
import pytest
from model_files import CORNERS, SQUARE_POINTS, Gltf, messages, obj, opened

import manymesh as mm

CLOUD = """ply
format ascii 1.0
element vertex 3
property float x
property float y
property float z
property uchar red
property uchar green
property uchar blue
end_header
0 0 0 255 0 0
nan 0 0 0 255 0
1 2 3 0 0 51
"""


def shapes(model):
    return [(part.mesh.shape, part.mesh.primitives) for part in model.parts]


def test_a_ply_without_faces_is_a_cloud_without_its_missing_points(frame_stats):
    result = opened({"a.ply": CLOUD})
    mesh = result.model.parts[0].mesh
    assert mesh.positions.tolist() == [[0, 0, 0], [1, 2, 3]]
    assert mesh.colors == pytest.approx(np.array([(1, 0, 0, 1), (0, 0, 0.2, 1)]))
    assert "not finite are skipped (1 in all)" in messages(result)
    assert [result.report()[key] for key in ("points", "triangles", "area")] == [2, 0, 0]
    scene = mm.Scene()
    scene.add(result.model)
    assert frame_stats(scene).draw_calls == 1


def test_a_ply_with_only_edges_is_lines():
    edges = "element edge 1\nproperty int vertex1\nproperty int vertex2\nend_"
    text = CLOUD.replace("end_", edges)
    assert opened({"a.ply": text + "2 0\n"}).model.parts[0].mesh.ends[0].tolist() == [1, 2, 3]
    with pytest.raises(mm.FormatError, match="an edge uses a vertex beyond"):
        opened({"a.ply": text + "3 0\n"})


def test_a_surveyed_cloud_keeps_its_millimetres():
    text = "OFF\n2 0 0\n500000.001 5400000 0\n500000.004 5400000 0\n"
    model = opened({"a.off": text}).model
    assert shapes(model) == [("points", 2)]
    assert model.bounds[:, 0] == pytest.approx([500000.001, 500000.004], abs=1e-6)


def test_obj_lines_and_points_keep_their_groups_and_colours():
    text = SQUARE_POINTS + "g wire\nusemtl red\nl 1/1 2/2 -1 # bend\ng dots\np 3 4\n"
    model = obj(text, "newmtl red\nKd 1 0 0")
    assert shapes(model) == [("lines", 2), ("points", 2)] and not model.problems
    wire = model.groups["wire"].parts[0]
    assert wire.mesh.ends.tolist() == [[0, 0, 0], [1, 0, 0], [1, 0, 0], [0, 1, 0]]
    assert wire.material.color == (1, 0, 0, 1)
    assert shapes(obj(text + "f 1 2 3"))[0] == ("triangles", 1)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [(0, ("points", 3)), (1, ("lines", 1)), (2, ("lines", 3)), (3, ("lines", 2))],
)
def test_each_gltf_mode_of_points_and_lines(mode, expected):
    gltf = Gltf()
    attributes = {
        "POSITION": gltf.accessor(CORNERS),
        "COLOR_0": gltf.accessor(np.eye(3, dtype="f4")),
    }
    gltf.json["meshes"] = [{"primitives": [{"attributes": attributes, "mode": mode}]}]
    model = gltf.model()
    assert shapes(model) == [expected] and not model.problems
    assert model.parts[0].mesh.colors[1] == pytest.approx([0, 1, 0, 1], abs=1e-6)


def test_a_table_alone_places_points():
    result = opened({"t.csv": "x,y,z\n1,2,3\n4,5,6\n"})
    assert shapes(result.model) == [("points", 1)] and len(result.table) == 2
    assert not result.problems


def test_trimesh_clouds_and_paths_alone_and_in_a_scene():
    trimesh = pytest.importorskip("trimesh")
    cloud = trimesh.PointCloud(CORNERS, colors=[(255, 0, 0, 255)] * 3)
    lines = [trimesh.path.entities.Line(each) for each in ([0, 1, 2], [2, 0])]
    path = trimesh.path.Path3D(lines, CORNERS, process=False)
    flat = trimesh.path.Path2D(lines[:1], CORNERS[:, :2], process=False, colors=[(0, 0, 255, 255)])
    scene = mm.Scene()
    both = scene.add(trimesh.Scene([cloud, path, trimesh.creation.box()])).model
    assert shapes(both) == [("points", 3), ("lines", 3), ("triangles", 12)]
    assert scene.add(flat).model.parts[0].mesh.end_colors.tolist() == [[0, 0, 1, 1]] * 4
    assert scene.add(cloud).model.parts[0].mesh.colors[0].tolist() == [1, 0, 0, 1]
    cloud.colors = [(0, 255, 0, 255)] * 3
    assert scene.add(cloud).model.parts[0].mesh.colors[0].tolist() == [0, 1, 0, 1]


def test_an_obj_of_vertices_alone_is_a_point_cloud():
    model = obj("v 0 0 0 1 0 0\nv 2 1 3 0 0 1\nvn 0 0 1")
    (part,) = model.parts
    assert (part.mesh.shape, model.bounds.tolist()) == ("points", [[0, 0, 0], [2, 1, 3]])
    assert (part.mesh.colors[:, :3].tolist(), model.problems) == ([[1, 0, 0], [0, 0, 1]], ())
    assert "is it cut short?" in obj("v 0 0 0\nvt 0 0").problems[0].message


def test_gaussian_splats_show_their_base_colours():
    text = CLOUD.replace("uchar red", "float f_dc_0").replace("uchar green", "float f_dc_1")
    text = text.replace("uchar blue", "float f_dc_2").replace("255 0 0", "1.7725 0 -9")
    model = opened({"a.ply": text}).model
    assert np.allclose(model.parts[0].mesh.colors[0], [1, 0.5, 0, 1], atol=0.003)
    assert "base colours" in model.problems[0].message
