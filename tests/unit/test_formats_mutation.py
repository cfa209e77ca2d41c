"""However a file is damaged, it loads or raises FormatError."""

import contextlib
import copy
import json
import os
import random
import re
import warnings

import pytest
from model_files import TRIANGLE, as_bytes, opened, zipped
from mtr_kit import cube, project
from robot_kit import FOLDER
from test_formats_collada import TEXTURED
from test_formats_gltf import skinned, textured
from test_formats_plain import BINARY_STL, FORMS, OFF, PLY, TEXT_STL, ply
from test_formats_point_text import SCAN

from manymesh.formats.readers import POINT_TEXT_SUFFIXES
from manymesh.model.problems import FormatError

ROUNDS = int(os.environ.get("MANYMESH_MUTATIONS", "120"))
OBJ = (
    "mtllib a.mtl\no a\nusemtl m\ns 1\nv 0 0 0 1 0 0\nv 3 0 0\nv 3 3 0\nv 2 1 0\nv 1 1 0\nv 0 3 0\n"
    "vt 0 1\nvn 0 0 1\nf 1/1/1 2/1/1 3/1/1\ng b\ns off\nf 1 2 3 4 5 6\n"
    "f -1//1 -2//1 \\\n-3//1 # c\r\n"
)
MTL = "newmtl m\nKd 1 0.5 0\nKe 1\nd 0.5\nmap_Kd -s 1 2 -o 0.5 -clamp on t.png\n"
TABLE = 'Site\nid;x;y;z;rx;scale;color;note\n1;1,5;2;3;90;1;red;"a;b"\n2;4;5;1.234,5;;;#fff;c\n'
WORDS = b'0 -1 7 4294967296 1e39 1e999 nan - . , ; / // # \\ " \0 \n \xff \xe2\x80\xa8'.split(b" ")
JSON_VALUES = [None, True, -1, 0, 1, 2, 0.5, 2**31, 1e18, 1e300, "", "\ud800", [], [0], [[]], {}]


def rich_gltf():
    gltf = textured({"extensions": {"KHR_texture_transform": {"scale": [1, 2], "rotation": 1}}})
    primitive = gltf.json["meshes"][0]["primitives"][0]
    primitive.update(indices=gltf.accessor([0, 1, 2], "u1"), mode=4)
    primitive["attributes"].update(
        NORMAL=2, COLOR_0=gltf.accessor([[1] * 4] * 3, "u1", 4, normalized=True)
    )
    sparse = {"indices": {"bufferView": 4, "componentType": 5121}, "values": {"bufferView": 3}}
    gltf.json["accessors"][2]["sparse"] = {"count": 2, **sparse}
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 2, "ROTATION": 4}}}
    gltf.add("nodes", mesh=0, name="b", extensions=instancing, scale=[1, 2, 3])
    gltf.json["nodes"][0].update(children=[1], rotation=[0, 0, 0, 1])
    gltf.json.update(scene=0, extensionsRequired=list(instancing))
    return gltf


def rich_ply(form):
    face = (
        "list uchar int vertex_indices, list uchar float texcoord, int texnumber, "
        "uchar material_index",
        [([0, 1, 2, 3], [0.5] * 8, 0, 0), ([3, 2, 4], [], 1, 0)],
    )
    material = ("uchar red, uchar green, float blue", [(1, 2, 3)])
    return ply(form, ["TextureFile t.png"], face=face, material=material)


def posed_gltf():
    gltf = skinned(scale=[1, 2, 3])
    gltf.json["meshes"][0]["weights"] = [0.5]
    gltf.json["meshes"][0]["primitives"][0]["targets"] = [{"POSITION": 0, "NORMAL": 0}]
    gltf.json["scenes"][0]["nodes"].append(rigid := gltf.add("nodes", mesh=gltf.mesh()))
    times, turns = gltf.accessor([0, 1]), gltf.accessor([[0, 0, 0, 1], [0, 1, 0, 1]])
    spline = {"output": gltf.accessor([[1, 2, 3]] * 6), "interpolation": "CUBICSPLINE"}
    joint = gltf.json["skins"][0]["joints"][0]
    targets = {"node": joint, "path": "rotation"}, {"node": rigid, "path": "scale"}
    gltf.add(
        "animations",
        samplers=[{"input": times, "output": turns}, {"input": times, **spline}],
        channels=[{"sampler": at, "target": each} for at, each in enumerate(targets)],
    )
    return gltf


def rich_project():
    cubes = [
        cube("a", uv_offset=[1, 2], inflate=0.5, mirror_uv=True),
        cube("b", stop=(2, 0, 6), inflate=-1, rotation=[0, 45, 0], origin=[1, 2, 3]),
        cube("c", type="mesh"),
    ]
    nested = {"name": "door", "rotation": [10, 0, 0], "origin": [1, 0, 0], "children": ["b"]}
    texture = {"name": "t.png", "source": "data:image/png;base64,AAAA"}
    return project(cubes, [{"name": "body", "children": ["a", nested]}, "c"], textures=[texture])


SAMPLES = {
    "a.bbmodel": {"a.bbmodel": json.dumps(rich_project())},
    "a.obj": {"a.obj": OBJ, "a.mtl": MTL},
    "a.mtl": {"a.obj": OBJ, "a.mtl": MTL},
    "t.csv": {"a.obj": TRIANGLE, "t.csv": TABLE},
    "a.glb": {"a.glb": rich_gltf().glb()},
    "a.gltf": {"a.gltf": rich_gltf().text()},
    "a.zip": {"a.zip": zipped({"a.obj": OBJ, "a.mtl": MTL})},
    "text.stl": {"text.stl": TEXT_STL},
    "binary.stl": {"binary.stl": BINARY_STL},
    "a.ply": {"a.ply": PLY},
    "text.ply": {"text.ply": rich_ply(FORMS[0])},
    "binary.ply": {"binary.ply": rich_ply(FORMS[1])},
    "a.dae": {"a.dae": TEXTURED},
    **{each.name: {each.name: each.read_text()} for each in FOLDER.glob("*.urdf")},
    "a.off": {"a.off": OFF},
    "a.xyz": {"a.xyz": "Scan\n2\n0.5,1,2,9,255,0,0\n1,2,3,7,0,9,255\n"},
    "a.asc": {"a.asc": "//X Y Z R G B\n2\n0.5 1 2 255 0 0\n1 2 3 0 9 255\n"},
    "a.ptx": {"a.ptx": SCAN + "1 0 2 0.5 255 51 0\n0 0 0 0.5\n"},
    "posed.gltf": {"posed.gltf": posed_gltf().text()},
}


def damaged(data, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randint(0, len(data))
        stop = start + rng.choice([0, 1, 1, 8, len(data)])
        if rng.random() < 0.4 and (numbers := list(re.finditer(rb"[\d.]+", data))):
            start, stop = rng.choice(numbers).span()
        patch = rng.choice([b"", rng.randbytes(1), data[start // 2 :][:9], *rng.sample(WORDS, 3)])
        data = data[:start] + patch + data[stop:]
    return data


def assert_loads_or_is_refused(files):
    with contextlib.suppress(FormatError):
        report = (found := opened(files)).report()
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            assert not (found.model and found.model.clips) or found.model.playing.bounds.size
        assert any(report.get(shape) for shape in ("triangles", "lines", "points"))
        json.dumps(report, allow_nan=False, ensure_ascii=False).encode()


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_bytes(name):
    files, rng = as_bytes(SAMPLES[name]), random.Random(name)
    assert opened(files).model.triangles or name.endswith(POINT_TEXT_SUFFIXES)
    for _ in range(ROUNDS):
        assert_loads_or_is_refused(files | {name: damaged(files[name], rng)})


def with_companions(suffix, data):
    beside = {".obj": {"a.mtl": MTL}, ".mtl": {"a.obj": OBJ}, ".csv": {"a.obj": TRIANGLE}}
    return {**beside.get(suffix, {}), "a" + suffix: data}


@pytest.mark.parametrize(
    ("suffix", "start", "piece", "end"),
    [
        (".csv", "x,y,z,color\n1,2,3,", "1", "x"),
        (".csv", "x,y,z,note\n1,2,3,a", "| ", "x,#"),
        (".mtl", "newmtl m\n", "aaaaaaaa \\\n", ""),
        (".mtl", "newmtl m\nmap_Kd ", "-s 1 ", "a"),
    ],
)
def test_a_piece_repeated_at_length_does_not_hang(suffix, start, piece, end):
    assert_loads_or_is_refused(with_companions(suffix, start + piece * 60_000 + end))


def places(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], (dict, list)):
            yield from places(holder[key])


@pytest.mark.parametrize("make", [rich_gltf, posed_gltf])
def test_gltf_fields_of_the_wrong_kind(make):
    sound, rng = json.loads(make().text()), random.Random(0)
    for _ in range(4 * ROUNDS):
        document = copy.deepcopy(sound)
        for holder, key in rng.sample(list(places(document)), rng.randint(1, 2)):
            holder[key] = rng.choice(JSON_VALUES)
        assert_loads_or_is_refused({"a.gltf": json.dumps(document)})
