"""Other people's files, against answers from other readers."""

import hashlib
import json
from collections import Counter

import numpy as np
import pytest

from manymesh.formats.load import load
from manymesh.model.color import linear_from_srgb


@pytest.fixture(scope="module")
def cases(corpus):
    answers = json.loads((corpus / "models/expected.json").read_bytes())
    assert {each["format"] for each in answers.values()} >= {"obj", "gltf", "stl", "ply"}
    return [(name, load(corpus / "models" / name), each) for name, each in answers.items()]


def test_triangles_area_and_bounds(cases):
    for name, model, answer in cases:
        assert model.triangles == answer["triangles"], name
        assert model.area == pytest.approx(answer["area"], rel=1e-4), name
        np.testing.assert_allclose(model.bounds, answer["bbox"], 1e-4, 1e-6, err_msg=name)
        assert all(problem.severity != "error" for problem in model.problems), name


def test_obj_groups_and_materials(cases):
    for name, model, answer in (case for case in cases if case[2]["format"] == "obj"):
        assert list(model.groups) == [group or "default" for group in answer["groups"]], name
        faces = [part for part in model.parts if part.mesh.shape == "triangles"]
        assert {(p.group, p.material.name): len(p.mesh.indices) for p in faces} == {
            (p["group"] or "default", p["material"] or ""): p["triangles"] for p in answer["parts"]
        }, name
        for material in model.materials:
            written = answer["materials"].get(material.name, {})
            if written.get("defined"):
                kd = (1, 1, 1) if written["texture"] and not any(written["kd"]) else written["kd"]
                assert material.color == pytest.approx([*kd, written["opacity"]], abs=1e-6), name
                assert bool(material.texture) == bool(written["texture"]), name
        for missing in answer["missing_mtl"]:
            assert any(missing in problem.message for problem in model.problems), name


def test_gltf_instances_and_materials(cases):
    for name, model, answer in (case for case in cases if case[2]["format"] == "gltf"):
        assert Counter((len(part.mesh.indices), part.copies) for part in model.parts) == Counter(
            (part["triangles"], part["instances"]) for part in answer["parts"]
        ), name
        materials = {material.name: material for material in model.materials}
        for written in answer["materials"]:
            material = materials[written["name"]]
            color = linear_from_srgb(material.color[:3])
            assert color == pytest.approx(written["base_color"], abs=1e-5), name
            modes = {"OPAQUE": "opaque", "MASK": "cutout", "BLEND": "blend"}
            assert material.alpha_mode == modes[written["alpha_mode"]], name
            assert material.alpha_cutoff == (written["alpha_cutoff"] or 0.5), name
            assert material.double_sided == written["double_sided"], name
            digest = material.texture and hashlib.sha256(material.texture.data).hexdigest()
            assert digest == (written["texture"] and written["texture"]["sha256"]), name


def test_textures_named_with_backslashes_are_found(corpus):
    model = load(corpus / "models/assimp/spider.obj")
    assert all(material.texture.data for material in model.materials)
    assert not model.problems
