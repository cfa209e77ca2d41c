"""Metallic-roughness materials: their fields, and what files and trimesh bring of them."""

import numpy as np
import pytest
import trimesh
from drawn import cube
from model_files import CORNERS, messages, png
from test_formats_gltf import textured

import manymesh as mm
from manymesh.formats.convert import as_model
from manymesh.model.material import GLTF_MAPS
from manymesh.testing import MockGL

PIXELS = np.full((2, 2, 3), 128, np.uint8)


def test_either_factor_brings_the_other():
    finishes = [{}, {"metallic": 1}, {"roughness": 0.2}]

    made = [mm.Material(**each) for each in finishes]

    assert [(m.metallic, m.roughness) for m in made] == [(None, None), (1, 0.5), (0, 0.2)]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"metallic": 2}, "metallic must be one number from 0 to 1"),
        ({"roughness": [0.1, 0.2]}, "roughness must be one number"),
        ({"roughness": float("nan")}, "roughness must be"),
        ({"normal_map": "bumps.png"}, "load_texture"),
    ],
)
def test_a_bad_field_is_refused_by_name(fields, message):
    with pytest.raises(ValueError, match=message):
        mm.Material(**fields)


def test_gltf_brings_its_factors_and_maps():
    moved = {"KHR_texture_transform": {"offset": [0.5, 0], "scale": [2, 4]}}
    gltf = textured(
        {"extensions": moved},
        normalTexture={"index": 0, "scale": 0.5},
        occlusionTexture={"index": 0, "texCoord": 1, "strength": 0.25},
        emissiveTexture={"index": 0, "texCoord": 1, "extensions": moved},
        emissiveFactor=[1, 0, 0],
    )
    gltf.json["materials"][0]["pbrMetallicRoughness"] |= {
        "roughnessFactor": 0.3,
        "metallicRoughnessTexture": {"index": 0, "extensions": moved},
    }

    model = gltf.model()

    (part,) = model.parts
    look, first = part.material, CORNERS[:, :2]
    assert not model.problems
    assert (look.metallic, look.roughness) == (1, 0.3)
    assert (look.normal_scale, look.occlusion_strength) == (0.5, 0.25)
    wanted = {
        "normal_map": first,
        "metallic_roughness_map": first * (2, 4) + (0.5, 0),
        "occlusion_map": [(5, 6)] * 3,
        "emissive_map": [(10.5, 24)] * 3,
    }
    for name, uvs in wanted.items():
        each = look.maps[name]
        stored = np.column_stack([part.mesh.uvs[:, 2 * each.uv_set :][:, :2], [1] * 3])
        assert np.allclose(stored @ np.transpose(each.transform or np.eye(3)[:2]), uvs)
        assert (each.texture.data, each.filter, each.wrap_u) == (png(9, 9, 9), "nearest", "clamp")


def test_an_unlit_gltf_material_does_not_glow():
    glow = {"emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 0}}

    (look,) = textured(extensions={"KHR_materials_unlit": {}}, **glow).model().materials

    assert (look.light_mode, look.emissive[:3], look.maps) == ("unlit", (0, 0, 0), {})


def test_a_file_that_requires_its_lights_opens_with_a_note():
    gltf = textured()
    gltf.json["extensionsUsed"] = gltf.json["extensionsRequired"] = ["KHR_lights_punctual"]

    (problem,) = gltf.model().problems

    assert problem.severity == "note" and "its lights" in problem.message


@pytest.mark.parametrize(
    "name", ["clearcoat", "transmission", "sheen", "specular", "pbrSpecularGlossiness"]
)
def test_what_a_gltf_material_loses_gets_one_note(name):
    gltf, name = textured(), f"KHR_materials_{name}"
    gltf.json["materials"] = [{"extensions": {name: {}}}]
    gltf.json["extensionsUsed"] = [name]

    (problem,) = gltf.model().problems

    assert problem.severity == "note" and name in problem.message


def test_a_glow_whose_map_is_missing_is_left_out_with_a_warning():
    gltf = textured(emissiveFactor=[1, 1, 1], emissiveTexture={"index": 1})
    gltf.add("textures", source=gltf.add("images", uri="glow.png"))

    model = gltf.model()

    assert model.materials[0].emissive[:3] == (0, 0, 0) and "glow.png" in messages(model)


@pytest.mark.parametrize(("tangent", "notes"), [((1, 0, 0, -1), 0), ((0, 1, 0, -1), 1)])
def test_tangents_that_would_turn_the_normal_map_get_a_note(tangent, notes):
    gltf = textured(normalTexture={"index": 0})
    gltf.json["meshes"][0]["primitives"][0]["attributes"]["TANGENT"] = gltf.accessor([tangent] * 3)

    assert messages(gltf.model()).count("TANGENT") == notes


def dressed(material):
    visual = trimesh.visual.TextureVisuals(uv=CORNERS[:, :2], material=material)
    return trimesh.Trimesh(CORNERS, [[0, 1, 2]], visual=visual, process=False)


def test_trimesh_brings_its_factors_and_maps_and_its_edits():
    images = dict.fromkeys(GLTF_MAPS.values(), PIXELS)
    source = trimesh.visual.material.PBRMaterial(
        metallicFactor=0.75, emissiveFactor=[1, 0, 0], **images
    )
    mesh = dressed(source)

    (look,) = as_model(mesh).materials
    source.roughnessFactor = 0.25

    assert (look.metallic, look.roughness, look.emissive[:3]) == (0.75, 1, pytest.approx((1, 0, 0)))
    assert list(look.maps) == list(GLTF_MAPS)
    assert as_model(mesh).materials[0].roughness == 0.25


def test_a_simple_trimesh_material_is_matte_with_a_note():
    source = trimesh.visual.material.SimpleMaterial(specular=[255] * 4, map_bump="bumps.png")

    model = as_model(dressed(source))

    assert model.materials[0].metallic is None
    assert "not shown: map_bump, specular" in messages(model)


def test_maps_are_shared_and_freed_and_a_finish_splits_a_batch():
    gl, scene, image = MockGL(), mm.Scene(), mm.Texture(pixels=PIXELS)
    renderer, maps = mm.Renderer(gl, (64, 64)), {"occlusion_map": image}
    scene.add(cube())
    matte_bytes = renderer.render(scene).texture_bytes
    first = scene.add(cube(roughness=0.2, **maps))
    one_bytes = renderer.render(scene).texture_bytes

    second = scene.add(cube(roughness=0.8, metallic_roughness_map=image, **maps))
    stats = renderer.render(scene)

    assert (stats.draw_calls, stats.texture_bytes) == (3, one_bytes)
    scene.remove(first), scene.remove(second)
    assert renderer.render(scene).texture_bytes == matte_bytes < one_bytes
