"""Draco and meshopt, natively by wasmtime and in the page by the browser."""

import json
import random
import sys
from pathlib import Path

import numpy as np
import pytest
from model_files import Gltf, corner_values, messages, opened
from test_formats_gltf import textured
from test_formats_mutation import JSON_VALUES, assert_loads_or_is_refused, places

from manymesh.formats import machine
from manymesh.model.problems import FormatError

FOLDER = Path(__file__).with_name("compressed")
NAMES = ["draco.glb", "meshopt.glb", "meshopt-khr.glb"]


def hills():
    """What the files of FOLDER were compressed from: two meshes, each with a node."""
    gltf, (u, v) = Gltf(), np.mgrid[0:1:5j, 0:1:5j].reshape(2, -1)
    corners = np.arange(25).reshape(5, 5)[:-1, :-1].reshape(-1, 1)
    for height in (1, 2):
        normals = np.stack([-height * v, np.ones(25), -height * u], axis=1)
        attributes = {
            "NORMAL": gltf.accessor(normals / np.linalg.norm(normals, axis=1, keepdims=True)),
            "TEXCOORD_0": gltf.accessor(np.stack([u, v], axis=1)),
            "COLOR_0": gltf.accessor(
                252 * np.stack([u, v, 1 - u, u * 0 + 1], axis=1), "u1", normalized=True
            ),
        }
        indices = gltf.accessor(np.add(corners, [0, 1, 5, 1, 6, 5]).ravel(), "u2")
        mesh = gltf.mesh(np.stack([u, height * u * v, v], axis=1), attributes, indices=indices)
        gltf.add("nodes", mesh=mesh, name=f"hill {height}", translation=[3 * height, 0, 0])
    gltf.json["scenes"] = [{"nodes": [0, 1]}]
    return gltf


def edited(name, edit=lambda document: None):
    """The file as a .gltf and a .bin."""
    data = (FOLDER / name).read_bytes()
    stop = 20 + int.from_bytes(data[12:16], "little")
    document = json.loads(data[20:stop])
    document["buffers"][0]["uri"] = "a.bin"
    edit(document)
    return {"a.gltf": json.dumps(document), "a.bin": data[stop + 8 :]}


def triangles(model):
    """A row for each: its middle, its facing, and its corners' mean normal, UV and colour."""
    rows = []
    for part in model.parts:
        (matrix,) = part.placements
        corners = corner_values(part, "positions") @ matrix[:3, :3].T + matrix[:3, 3]
        facing = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        others = (corner_values(part, name).mean(axis=1) for name in ("normals", "uvs", "colors"))
        rows.append(np.hstack([corners.mean(axis=1), facing, *others]))
    table = np.concatenate(rows)
    return table[np.lexsort(np.round(12 * table[:, [0, 2]]).T)]


@pytest.mark.parametrize("name", NAMES)
def test_it_gives_the_model_that_was_compressed(name):
    model = opened({name: (FOLDER / name).read_bytes()}).model
    assert not model.problems
    np.testing.assert_allclose(triangles(model), triangles(hills().model()), atol=0.02)


def test_draco_counts_for_itself():
    def miscount(document):
        for accessor in document["accessors"]:
            accessor["count"] += 3

    assert opened(edited("draco.glb", miscount)).model.triangles == 64


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("draco.glb", r"meshes\[0\].primitives\[0\].extensions.KHR_draco_mesh_compression"),
        ("meshopt.glb", r"bufferViews\[0\].extensions.EXT_meshopt_compression"),
    ],
)
def test_damage_is_named(name, place):
    files = edited(name)
    with pytest.raises(FormatError, match=f"{place} is damaged"):
        opened(files | {"a.bin": bytes(len(files["a.bin"]))})


def test_a_few_bytes_cannot_ask_for_much_room():
    def inflate(document):
        document["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["count"] = 30_000_000

    with pytest.raises(FormatError, match="count is 30,000,000, more than its bytes can hold"):
        opened(edited("meshopt.glb", inflate))


@pytest.mark.parametrize("name", NAMES)
def test_however_it_is_damaged_it_loads_or_is_refused(name):
    rng = random.Random(name)

    def change_a_field(document):
        holder, key = rng.choice(list(places(document)))
        holder[key] = rng.choice(JSON_VALUES)

    for _ in range(15):
        assert_loads_or_is_refused(edited(name, change_a_field))
        data = bytearray((files := edited(name))["a.bin"])
        data[rng.randrange(len(data))] = rng.randrange(256)
        assert_loads_or_is_refused(files | {"a.bin": bytes(data)})


@pytest.fixture
def no_wasmtime(monkeypatch):
    monkeypatch.setitem(sys.modules, "wasmtime", None)
    machine._wasmtime_module.cache_clear()


@pytest.mark.skipif(sys.platform == "emscripten", reason="the page needs no wasmtime")
@pytest.mark.parametrize("name", NAMES[:2])
def test_what_is_missing_is_named(name, no_wasmtime):
    with pytest.raises(FormatError, match="pip install wasmtime"):
        opened(edited(name))


def test_a_file_with_uncompressed_data_too_needs_no_decoder(no_wasmtime):
    gltf, unread = hills(), {"bufferView": 0, "buffer": 0, "attributes": {"POSITION": 0}}
    gltf.json["extensionsUsed"] = draco, meshopt = [
        "KHR_draco_mesh_compression",
        "EXT_meshopt_compression",
    ]
    gltf.json["meshes"][0]["primitives"][0]["extensions"] = {draco: unread}
    gltf.json["bufferViews"][0]["extensions"] = {meshopt: unread}
    assert gltf.model().triangles == 64


def test_a_ktx2_texture_is_a_warning_and_a_placeholder():
    gltf = textured({})
    gltf.json["textures"] = [{"extensions": {"KHR_texture_basisu": {"source": 0}}}]
    gltf.json["extensionsRequired"] = gltf.json["extensionsUsed"] = ["KHR_texture_basisu"]
    model = gltf.model()
    assert "warning: a.glb: textures[0] is a KTX2 image" in messages(model)
    assert model.parts[0].material.texture.data is None
