"""trimesh's objects, and the formats that it parses for us."""

import gc
import struct
import weakref

import numpy as np
import pytest
import trimesh
from model_files import CORNERS, corner_values, opened, png

from manymesh.formats.convert import as_model
from manymesh.model.model import Mesh
from manymesh.model.problems import FormatError

FACET = (
    "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n"
)
TEXT_STL = f"solid one\n{FACET}endsolid one\n"
BINARY_STL = b"solid, but binary".ljust(80) + struct.pack("<I12fH", 1, 0, 0, 1, *CORNERS.flat, 0)
OFF = "OFF\n# A triangle\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n"
PLY = (
    "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\n"
    "property float z\nproperty uchar red\nproperty uchar green\nproperty uchar blue\n"
    "element face 2\nproperty list uchar int vertex_indices\nend_header\n"
    "0 0 0 255 0 0\n2 1 0 255 0 0\n4 0 0 255 0 0\n2 3 0 255 0 0\n4 0 1 2 3\n3 0 2 1\n"
)


@pytest.mark.parametrize("extents", [(1, 1, 1), (100, 0.1, 30)])
def test_a_box_shades_flat(extents):
    box = trimesh.creation.box(extents)
    (part,) = as_model(box).parts
    assert len(part.mesh.positions) == 24
    assert np.allclose(corner_values(part, "normals"), box.face_normals[:, None])


@pytest.mark.parametrize("subdivisions", [1, 3])
def test_a_sphere_shades_smooth(subdivisions):
    sphere = trimesh.creation.icosphere(subdivisions)
    mesh = as_model(sphere).parts[0].mesh
    assert len(mesh.positions) == len(sphere.vertices)
    assert np.allclose(mesh.normals, mesh.positions, atol=0.03)


def test_a_cylinder_has_smooth_sides_and_flat_ends():
    mesh = as_model(trimesh.creation.cylinder(1, 2)).parts[0].mesh
    is_side = np.abs(mesh.normals[:, 2]) < 0.5
    assert np.allclose(mesh.normals[is_side], mesh.positions[is_side] * (1, 1, 0), atol=1e-5)
    assert np.allclose(mesh.normals[~is_side], mesh.positions[~is_side] * (0, 0, 1), atol=1e-5)


def test_face_and_vertex_colours():
    sphere = trimesh.creation.icosphere(1)
    colors = np.random.default_rng(0).integers(0, 256, (80, 4)).astype(np.uint8)
    sphere.visual.face_colors = colors
    (part,) = as_model(sphere).parts
    assert np.allclose(corner_values(part, "colors"), colors[:, None] / 255)
    assert part.material.alpha_mode == "blend"
    sphere.visual.vertex_colors = colors[:42, :3]
    (part,) = as_model(sphere).parts
    assert np.allclose(corner_values(part, "colors")[..., :3], colors[sphere.faces, :3] / 255)
    assert part.material.alpha_mode == "opaque"


def test_uvs_and_textures():
    pixels = np.full((2, 2, 3), 7, np.uint8)
    material = trimesh.visual.material.PBRMaterial(baseColorFactor=[55, 0, 255, 255])
    mesh = trimesh.Trimesh(CORNERS, [[0, 1, 2]])
    mesh.visual = trimesh.visual.TextureVisuals(uv=CORNERS[:, :2], material=material)
    (part,) = as_model(mesh).parts
    assert corner_values(part, "uvs")[0].tolist() == [[0, 1], [1, 1], [0, 0]]
    assert part.material.color == pytest.approx((0.5, 0, 1, 1), abs=0.01)
    mesh.visual.material = trimesh.visual.material.SimpleMaterial(image=pixels)
    (look,) = as_model(mesh).materials
    assert look.color == (1, 1, 1, 1) and (look.texture.pixels[..., :3] == pixels).all()


def test_a_scene_places_reused_geometry():
    scene = trimesh.Scene()
    scene.add_geometry(trimesh.creation.box(), geom_name="box")
    shift = trimesh.transformations.translation_matrix((5, 0, 0))
    scene.graph.update("copy", matrix=shift, geometry="box")
    model = as_model(scene)
    assert [(part.group, part.copies) for part in model.parts] == [("box", 2)]
    assert model.bounds[:, 0].tolist() == [-0.5, 5.5] and as_model(scene) is model
    scene.graph.update("copy", matrix=shift @ shift, geometry="box")
    assert as_model(scene).bounds[1, 0] == 10.5


def test_a_source_is_converted_again_only_when_it_changes_and_is_not_kept_alive():
    box, mesh = trimesh.creation.box(), Mesh(CORNERS, [[0, 1, 2]])
    assert as_model(box) is as_model(box) and as_model(mesh) is as_model(mesh)
    box.apply_scale(2)
    assert as_model(box).area == 24
    models = [weakref.ref(as_model(box)), weakref.ref(as_model(mesh))]
    del box, mesh
    gc.collect()
    assert [model() for model in models] == [None, None]


@pytest.mark.parametrize(
    ("source", "message"),
    [("a.obj", "mm.load"), (trimesh.Trimesh(), "no faces")],
    ids=["path", "empty"],
)
def test_other_things_are_refused(source, message):
    with pytest.raises(ValueError, match=message):
        as_model(source)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.stl", TEXT_STL),
        ("A.STL", TEXT_STL.upper().replace("\n", "\r").encode("utf-16")),
        ("a.stl", TEXT_STL.replace(" one", " vertex normal")),
        ("a.stl", BINARY_STL),
        ("a.stl", BINARY_STL + b"\0\0"),
        ("a.off", OFF),
        ("a.off", OFF.replace("\n# A triangle\n", " ").encode("utf-8-sig")),
    ],
    ids=range(7),
)
def test_stl_and_off(name, data):
    (part,) = opened({name: data}).model.parts
    assert (corner_values(part, "positions") == CORNERS).all()
    assert (part.mesh.normals == (0, 0, 1)).all()


def test_ply_with_a_concave_polygon_and_colours():
    model = opened({"a.ply": PLY}).model
    assert (model.triangles, model.area) == (3, 6)
    assert (model.parts[0].mesh.colors == (1, 0, 0, 1)).all()


def test_ply_with_a_texture_and_coordinates_for_each_corner():
    text = PLY.replace("element vertex", "comment TextureFile t.png\nelement vertex")
    text = text.replace("face 2", "face 1").replace(
        "end_", "property list uchar float texcoord\nend_"
    )
    text = text.replace("4 0 1 2 3\n3 0 2 1", "3 0 2 1 6 0 0 1 0 0 1")
    (part,) = opened({"a.ply": text, "t.png": png(1, 2, 3)}).model.parts
    assert part.material.texture.data == png(1, 2, 3)
    assert corner_values(part, "uvs")[0].tolist() == [[0, 1], [1, 1], [0, 0]]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.stl", BINARY_STL[:-9], "has 134 bytes, not 125"),
        ("a.stl", TEXT_STL + "solid two\n" + FACET, "cut short"),
        ("a.stl", TEXT_STL.replace("1 0 0", "1 nan 0"), "vertex 1 is not a finite"),
        ("a.off", OFF.replace("3 1 0", "3 2 0"), "cut short"),
        ("a.off", "3 1 0", "must be 'OFF'"),
        ("a.ply", PLY.removesuffix("3 0 2 1\n"), "cut short"),
        ("a.ply", PLY.replace("3 0 2 1", "3 0 2 9"), "vertices 0 to 9, but there are 4"),
        ("a.ply", PLY.replace("face 2", "face 0"), "4 points but no faces"),
        ("a.ply", PLY.replace("face 2", "face 999999999"), "past the limit"),
        ("a.ply", "solid", "starts with a header"),
    ],
    ids=range(10),
)
def test_broken_files_are_refused(name, data, message):
    with pytest.raises(FormatError, match=message):
        opened({name: data})
