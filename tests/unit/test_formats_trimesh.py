"""trimesh's objects as models."""

import gc
import weakref

import numpy as np
import pytest
import trimesh
from model_files import CORNERS, corner_values

from manymesh.formats.convert import as_model
from manymesh.model.model import Mesh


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
