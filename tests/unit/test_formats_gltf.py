import tracemalloc

import numpy as np
import pytest
from model_files import CORNERS, Gltf, corner_values, messages, opened, png

from manymesh.formats import limits
from manymesh.model.problems import FormatError

QUARTER_TURN_Z = [0, 0, 0.5**0.5, 0.5**0.5]


def triangle(**primitive):
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh(**primitive))
    return gltf


def textured(info=(), **material):
    gltf = Gltf()
    gltf.add("images", bufferView=gltf.view(png(9, 9, 9)))
    gltf.add("textures", source=0, sampler=gltf.add("samplers", magFilter=9728, wrapS=33071))
    base = {
        "baseColorTexture": {"index": 0, **dict(info)},
        "baseColorFactor": [0.214041, 0, 1, 0.5],
    }
    gltf.add("materials", pbrMetallicRoughness=base, **material)
    uvs = {"TEXCOORD_0": gltf.accessor(CORNERS[:, :2]), "TEXCOORD_1": gltf.accessor([[5, 6]] * 3)}
    gltf.add("nodes", mesh=gltf.mesh(attributes=uvs, material=0))
    return gltf


def test_a_reused_mesh_is_stored_once_with_a_placement_for_each_node():
    gltf = Gltf()
    mesh = gltf.mesh()
    gltf.add("nodes", children=[1, 2], translation=[10, 0, 0], rotation=QUARTER_TURN_Z)
    gltf.add("nodes", mesh=mesh, scale=[-2, 1, 1])
    gltf.add("nodes", mesh=mesh, matrix=[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 7, 1])
    gltf.add("nodes", mesh=mesh, name="not in the scene")
    (part,) = gltf.model().parts
    assert part.placements @ (1, 0, 0, 1) == pytest.approx(
        np.array([[10, -2, 0, 1], [10, 1, 7, 1]])
    )
    assert np.linalg.det(part.placements) == pytest.approx([-2, 1])


def test_gpu_instances_apply_before_their_node():
    gltf = triangle()
    attributes = {
        "TRANSLATION": gltf.accessor([[1, 0, 0], [2, 0, 0]]),
        "ROTATION": gltf.accessor([[0, 0, 0, 127], [0, 0, 127, 0]], "i1", normalized=True),
        "SCALE": gltf.accessor([[1, 1, 1], [5, 1, 1]]),
    }
    extensions = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    gltf.json["nodes"][0].update(extensions=extensions, scale=[10, 1, 1])
    (part,) = gltf.model().parts
    assert (part.placements @ (1, 0, 0, 1))[:, 0].tolist() == [20, -30]


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_strips_and_fans_keep_their_winding(mode, order):
    square = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
    model = triangle(positions=square[order], mode=mode).model()
    assert (model.triangles, model.area) == (2, 1)
    assert (model.parts[0].mesh.normals == (0, 0, 1)).all()


@pytest.mark.parametrize("has_base", [True, False])
def test_sparse_values_replace_the_base_or_zeros(has_base):
    gltf = triangle()
    accessor = gltf.json["accessors"][0]
    indices = {"bufferView": gltf.view(bytes([1])), "componentType": 5121}
    values = {"bufferView": gltf.view(np.array([4, 0, 0], "f4").tobytes())}
    accessor["sparse"] = {"count": 1, "indices": indices, "values": values}
    if not has_base:
        del accessor["bufferView"]
    assert gltf.model().bounds[1].tolist() == [4, has_base, 0]


def test_normalised_interleaved_accessors_and_linear_vertex_colours():
    gltf = triangle()
    gltf.json["meshes"][0]["primitives"][0]["attributes"] = {
        "POSITION": gltf.accessor(
            [[-128, 0, 0], [127, 0, 0], [0, 127, 0]], "i1", 1, normalized=True
        ),
        "COLOR_0": gltf.accessor([[14027, 0, 65535, 14027]] * 3, "u2", 4, normalized=True),
    }
    (part,) = gltf.model().parts
    assert part.bounds.tolist() == [[-1, 0, 0], [1, 1, 0]]
    assert part.mesh.colors[0] == pytest.approx([0.5, 0, 1, 0.214], abs=1e-3)


def test_material_fields():
    unlit = {"KHR_materials_unlit": {}}
    gltf = textured(alphaMode="MASK", alphaCutoff=0.25, doubleSided=True, extensions=unlit)
    (part,) = gltf.model().parts
    look = part.material
    assert look.color == pytest.approx((0.5, 0, 1, 0.5), abs=1e-5)
    # A texel passes where its alpha times the factor's 0.5 reaches 0.25.
    assert (look.alpha_mode, look.alpha_cutoff, look.double_sided) == ("cutout", 0.5, True)
    assert (look.filter, look.wrap_u, look.wrap_v) == ("nearest", "clamp", "repeat")
    assert (look.light_mode, look.texture.data) == ("unlit", png(9, 9, 9))
    assert corner_values(part, "uvs")[0].tolist() == [[0, 0], [1, 0], [0, 1]]


def test_a_later_version_is_read_unless_it_insists():
    gltf = triangle()
    gltf.json["asset"] = {"version": "2.1", "minVersion": "2.0"}
    assert gltf.model().triangles == 1


def test_each_gpu_instance_has_its_colour():
    gltf = triangle()
    attributes = {"_COLOR_0": gltf.accessor([[1, 0, 0], [0, 0.214041, 1]])}
    gltf.json["nodes"][0].update(children=[gltf.add("nodes", mesh=0)])
    gltf.json["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    (part,) = gltf.model().parts
    assert part.colors == pytest.approx(np.array([[1, 0, 0, 1], [0, 0.5, 1, 1], [1] * 4]), abs=1e-5)


def skinned(**second_joint):
    """The first corner follows a joint at rest, the last another, and the second both."""
    gltf = Gltf()
    attributes = {
        "NORMAL": gltf.accessor([[0, 0, 1]] * 3),
        "JOINTS_0": gltf.accessor([[0, 99, 0, 0], [0, 1, 0, 0], [1, 0, 0, 0]], "u1"),
        "WEIGHTS_0": gltf.accessor(
            [[255, 0, 0, 0], [99, 99, 0, 0], [255, 0, 0, 0]], "u1", normalized=True
        ),
    }
    gltf.add("nodes", mesh=gltf.mesh(attributes=attributes), skin=0, translation=[0, 50, 0])
    gltf.add("nodes", children=[2], translation=[7, 0, 0])  # The joints lie outside the scene.
    gltf.add("nodes", **second_joint)
    bind = np.eye(4)
    bind[0, 3] = -7
    gltf.add("skins", joints=[1, 2], inverseBindMatrices=gltf.accessor([bind.T] * 2))
    gltf.json["accessors"][-1]["type"] = "MAT4"
    return gltf


def test_a_skinned_mesh_follows_its_joints_and_not_its_node():
    model = skinned(translation=[0, 0, 2]).model()
    (part,) = model.parts
    assert corner_values(part, "positions").tolist() == [[[0, 0, 0], [1, 0, 1], [0, 1, 2]]]
    assert (part.placements, model.problems) == (None, ())


def test_joints_turn_normals_and_a_mirror_keeps_the_front():
    gltf = skinned()
    gltf.json["nodes"][1].update(rotation=[0.5**0.5, 0, 0, 0.5**0.5], scale=[-1, 1, 1])
    (part,) = gltf.model().parts
    first, second, third = corner_values(part, "positions")[0]
    assert part.mesh.normals == pytest.approx(np.array([[0, -1, 0]] * 3), abs=1e-6)
    assert np.cross(second - first, third - first) == pytest.approx([0, -1, 0], abs=1e-5)


def test_default_morph_weights_apply_and_a_nodes_own_win():
    gltf = Gltf()
    targets = [{"POSITION": gltf.accessor([[0, 0, depth]] * 3)} for depth in (2, 10)]
    gltf.add("nodes", mesh=gltf.mesh(targets=targets), children=[1, 2])
    gltf.add("nodes", mesh=0, weights=[1, 1])
    gltf.add("nodes", mesh=0)
    gltf.json["meshes"][0]["weights"] = [0.5, 0]
    assert [(part.bounds[0, 2], part.copies) for part in gltf.model().parts] == [(1, 2), (12, 1)]


@pytest.mark.parametrize("way", ["empty", "sparse", "indices", "instances", "shared"])
def test_a_small_file_that_states_a_great_count_is_refused_before_anything_is_allocated(way):
    gltf = triangle()
    primitives = gltf.json["meshes"][0]["primitives"]
    kind = {"type": "SCALAR", "componentType": 5125} if way == "indices" else {}
    count = 2_000_000 if way == "instances" else 30_000_000
    great = gltf.add("accessors", **{"type": "VEC3", "componentType": 5126, "count": count, **kind})
    if way == "sparse":
        rows = {"indices": {"bufferView": 0, "componentType": 5121}, "values": {"bufferView": 0}}
        gltf.json["accessors"][great]["sparse"] = {"count": 1, **rows}
    if way == "indices":
        primitives[0]["indices"] = great
    elif way == "instances":
        instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"_ID": great}}}
        gltf.json["nodes"][0]["extensions"] = instancing
    elif way == "shared":
        primitives[:] = [{**primitives[0], "indices": gltf.accessor([0] * 30_000, "u1")}] * 1001
    else:
        primitives[0]["attributes"]["POSITION"] = great
    data = gltf.glb()
    tracemalloc.start()
    try:
        with pytest.raises(FormatError, match=r"has no data|past the limit"):
            opened({"a.glb": data})
        assert tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()


def test_json_of_too_many_values_is_not_parsed(monkeypatch):
    monkeypatch.setattr(limits, "JSON_VALUES", 1000)
    with pytest.raises(FormatError, match="1,203 values in JSON is past the limit"):
        opened({"a.gltf": '{"nodes": [' + "[]," * 600 + "[]]}"})


def test_a_texture_chooses_and_transforms_its_coordinates():
    assert textured({"texCoord": 1}).model().parts[0].mesh.uvs[0].tolist() == [5, 6]
    transform = {"offset": [0, 1], "rotation": np.pi / 2, "scale": [2, 3]}
    (part,) = textured({"extensions": {"KHR_texture_transform": transform}}).model().parts
    assert corner_values(part, "uvs")[0] == pytest.approx(np.array([[0, 1], [0, -1], [3, 1]]))


def test_buffers_are_embedded_or_beside_the_file_but_never_fetched():
    gltf = triangle()
    assert opened({"a.gltf": "\ufeff" + gltf.text()}).model.area == 0.5
    assert (
        opened({"a.gltf": gltf.text("My%20Data.bin"), "my data.bin": gltf.binary}).model.area == 0.5
    )
    with pytest.raises(FormatError, match=r"buffers\[0\].uri .* never fetched"):
        opened({"a.gltf": gltf.text("https://example.invalid/a.bin")})
    with pytest.raises(FormatError, match=r"buffers\[0\] is cut short at 8"):
        opened({"a.gltf": gltf.text("a.bin"), "a.bin": gltf.binary[:8]})


def test_a_missing_image_and_a_skipped_primitive_are_warnings():
    gltf = textured()
    gltf.json["images"] = [{"uri": "gone.png"}]
    primitives = gltf.json["meshes"][0]["primitives"]
    primitives.append({"attributes": {}})
    model = gltf.model()
    assert model.triangles == 1 and model.materials[0].texture.data is None
    assert "warning: a.glb: images[0].uri 'gone.png' is missing" in messages(model)
    assert "warning: a.glb: meshes[0].primitives[1] is skipped: it has no POSITION" in messages(
        model
    )


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["extensionsRequired"], ["KHR_materials_volume"], "'KHR_materials_volume'"),
        (["asset", "version"], "1.0", "asset.version is '1.0'"),
        (["asset", "minVersion"], "2.1", "asset.minVersion is '2.1'"),
        (["asset"], None, "not a glTF"),
        (["nodes", 0, "mesh"], 3, "nodes[0].mesh is 3, but the file has 1 meshes"),
        (["nodes", 0, "mesh"], -1, "nodes[0].mesh is '-1'"),
        (["nodes", 0, "children"], [0], "nodes[0].children holds node 0"),
        (["nodes", 0, "scale"], [1, 1], "nodes[0].scale is '[1, 1]'"),
        (["nodes", 0, "translation"], [0, float("nan"), 0], "3 finite numbers"),
        (["accessors", 0, "count"], 4, "accessors[0] needs 48 bytes, but bufferViews[0] has 36"),
        (["accessors", 0, "count"], 2**30, "past the limit"),
        (["accessors", 0, "type"], "VEC2", "accessors[0].type is 'VEC2'; it must be one of VEC3"),
        (["bufferViews", 0, "byteStride"], 4, "bufferViews[0].byteStride is 4"),
        (["meshes", 0, "primitives", 0, "indices"], 1, "indices run from 0 to 3"),
        (["meshes", 0, "primitives", 0, "attributes"], {}, "no triangles"),
    ],
)
def test_a_wrong_field_is_named(path, value, message):
    gltf = triangle()
    gltf.accessor([0, 1, 3], "u2")
    holder = gltf.json
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    with pytest.raises(FormatError) as caught:
        gltf.model()
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.glb", triangle().glb()[:-5], "cut short"),
        ("a.glb", b"version https://git-lfs", "starts with 'glTF'"),
        ("a.gltf", '{\n"asset": {', "line 2"),
        ("a.gltf", "[]", "must be a JSON object"),
        ("a.gltf", "[" * 200_000, "levels of JSON is past the limit"),
    ],
    ids=range(5),
)
def test_a_wrong_container_is_named(name, data, message):
    with pytest.raises(FormatError, match=message):
        opened({name: data})


@pytest.mark.parametrize("limit", ["PLACEMENTS", "DRAWN_TRIANGLES", "TRIANGLES", "PARTS"])
def test_totals_are_limited(limit, monkeypatch):
    gltf = triangle()
    gltf.json["meshes"][0]["primitives"] *= 2
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(FormatError, match="past the limit of 1;"):
        gltf.model()


def test_brackets_in_names_are_not_nesting():
    gltf = triangle()
    name = gltf.json["nodes"][0]["name"] = '\\"[{' * limits.JSON_DEPTH
    assert list(gltf.model().groups) == [name]


def test_node_depth_is_limited():
    def chain(depth):
        gltf = Gltf()
        for index in range(1, depth):
            gltf.add("nodes", children=[index], translation=[1, 0, 0])
        gltf.add("nodes", mesh=gltf.mesh())
        return gltf.model()

    assert chain(limits.NODE_DEPTH).bounds[0, 0] == limits.NODE_DEPTH - 1
    with pytest.raises(FormatError, match="levels of nodes is past the limit"):
        chain(limits.NODE_DEPTH + 1)


@pytest.mark.parametrize("seed", range(25))
def test_generated_trees_round_trip(seed):
    rng, gltf = np.random.default_rng(seed), Gltf()
    shapes = []
    for _ in range(3):
        points, order = rng.integers(-99, 99, (8, 3)), rng.integers(0, 8, 3 * rng.integers(1, 6))
        mesh = gltf.mesh(indices=gltf.accessor(order, rng.choice(["u1", "u2", "u4"])))
        stored = gltf.accessor(points, rng.choice(["i1", "i2", "f4"]), int(rng.choice([0, 4])))
        attributes = {"POSITION": stored, "NORMAL": gltf.accessor(np.ones((8, 3)))}
        if rng.random() < 0.5:
            del attributes["NORMAL"]
        gltf.json["meshes"][mesh]["primitives"][0]["attributes"] = attributes
        shapes.append(points[order])

    worlds, expected = [], {}
    for index in range(int(rng.integers(1, 10))):
        axis, angle = rng.normal(size=3), rng.uniform(0, 6)
        axis /= np.linalg.norm(axis)
        cross, scale, shift = np.cross(np.eye(3), axis), rng.normal(size=3), rng.normal(size=3)
        local = np.eye(4)  # By Rodrigues' formula, so as not to repeat the reader's.
        local[:3, :3] = (
            np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
        ) * scale
        local[:3, 3] = shift
        rotation = [*axis * np.sin(angle / 2), np.cos(angle / 2)]
        pose = {"translation": list(shift), "rotation": rotation, "scale": list(scale)}
        mesh = int(rng.integers(3))
        gltf.add(
            "nodes", mesh=mesh, **(pose if rng.random() < 0.5 else {"matrix": list(local.T.flat)})
        )
        if index:
            parent = int(rng.integers(index))
            gltf.json["nodes"][parent].setdefault("children", []).append(index)
            local = worlds[parent] @ local
        worlds.append(local)
        expected.setdefault(f"meshes[{mesh}]", []).append(
            shapes[mesh] @ local[:3, :3].T + local[:3, 3]
        )

    model = gltf.model() if seed % 2 else opened({"a.gltf": gltf.text()}).model
    assert list(model.groups) == list(expected)
    for part in model.parts:
        points = corner_values(part, "positions").reshape(-1, 3)
        placed = [points @ each[:3, :3].T + each[:3, 3] for each in part.placements]
        np.testing.assert_allclose(placed, expected[part.group], atol=1e-8)
