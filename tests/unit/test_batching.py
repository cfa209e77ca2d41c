from itertools import dropwhile

import numpy as np
import pytest
from drawn import Rig, along_x, cube, moved, pane

import manymesh as mm
from manymesh.gl import constants as C
from manymesh.model.shapes import Points, Sphere
from manymesh.render.assets.batch import BatchKey
from manymesh.resources import data_dir

MESH = cube().parts[0].mesh
PLAIN_MESH = mm.Mesh(MESH.positions, MESH.indices)
FIGURE = mm.load(data_dir("assets") / "crowd/figure.glb").parts[0]
SKINNED = FIGURE.skinned
POINT = Points([(0, 0, 0)])
HOLES = mm.Texture(pixels=np.zeros((2, 2, 4), np.uint8))

# Key field -> changes to the material, and to the call, that alter that field alone.
SPLITS = {
    "stage": ({"stage": 1}, {}),
    "hooks": ({"color_hook": "color.r = 0.0;"}, {}),
    "uniforms": ({"uniforms": {"gain": 1.0}}, {}),
    "color": ({"color": "red"}, {}),
    "emissive": ({"emissive": "red"}, {}),
    "texture": ({"texture": mm.Texture(pixels=np.zeros((2, 2, 3), np.uint8))}, {}),
    "sampler": ({"filter": "nearest"}, {}),
    "light_mode": ({"light_mode": "unlit"}, {}),
    "blend": ({"alpha_mode": "cutout"}, {}),
    "double_sided": ({"double_sided": True}, {}),
    "cast_shadow": ({"cast_shadow": False}, {}),
    "vertex_layout": ({}, {"mesh": PLAIN_MESH}),
    "instance_layout": ({}, {"attributes": {"heat": 1}}),
    "mirrored": ({}, {"scale": -1}),
    "alpha_work": ({"alpha_map": HOLES}, {"both": {"texture": HOLES, "alpha_mode": "cutout"}}),
    "deformer": ({}, {"mesh": SKINNED, "first": FIGURE.mesh}),
    "shape": ({}, {"mesh": Sphere()}),
    "finish": ({"roughness": 0.3}, {}),
    "maps": ({"normal_map": HOLES}, {}),
    "map_strengths": ({"normal_scale": 2}, {}),
    "size_px": ({"size_px": 9}, {"mesh": POINT, "first": POINT}),
}


def draw_two(material, mesh=MESH, first=MESH, both=(), **fields):
    rig = Rig()
    rig.scene.draw(mm.Model([mm.Part(first, mm.Material(**dict(both)))]))
    rig.scene.draw(mm.Model([mm.Part(mesh, mm.Material(**dict(both), **material))]), **fields)
    return rig.frame(), rig.renderer.explain()


def test_every_field_of_the_key_has_a_case():
    assert set(SPLITS) == set(BatchKey._fields)


@pytest.mark.parametrize("name", SPLITS)
def test_each_field_of_the_key_splits_a_batch_alone(name):
    material, call = SPLITS[name]
    stats, (first, second) = draw_two(material, **call)
    assert stats.draw_calls == 2
    assert first.batch != second.batch
    assert first.split_from(second) == [name]


def test_names_tints_light_and_layers_do_not_split_a_batch():
    stats, (first, second) = draw_two({"name": "other"}, color="red", light=(9, 3), layer=2)
    assert (stats.draw_calls, stats.instances_drawn, first.batch) == (1, 2, second.batch)


def test_a_sorted_record_is_a_matrix_over_four_locations_with_colour_and_light():
    rig, matrix = Rig(), moved(1, 2, 3)
    matrix[0, 1] = 0.5
    rig.scene.add(cube(), matrix=[matrix], color=(1, 0.2, 0, 0.2), light=(3, 15))
    rig.frame(), rig.scene.camera.zoom(2)
    assert rig.frame().exempt_bytes == 72
    (draw,) = rig.gl.draws
    pointers = [draw.pointer("mm_matrix", column) for column in range(4)]
    assert [(p.divisor, p.stride, p.offset) for p in pointers] == [
        (1, 72, 16 * n) for n in range(4)
    ]
    assert np.allclose(rig.all("matrix"), matrix)
    assert rig.all("color").tolist() == [[255, 51, 0, 51]]
    assert draw.attribute("mm_light").tolist() == [[3 * 17, 255, 0, 0]]


def test_a_field_is_absent_then_a_uniform_and_a_stream_only_once_instances_differ():
    rig = Rig()
    rocks = rig.scene.add(cube(), position=along_x(range(3)))

    def inputs():
        stats, (draw,) = rig.frame(), rig.gl.draws
        where = "mm_color" in draw.uniforms, "mm_color" in draw.attributes
        return *where, stats.uploaded_bytes, rig.all("color")[:, 1].tolist()

    assert inputs() == (False, False, 36, [255] * 3)
    assert {*rig.gl.draws[0].attributes} == {"mm_vertex", "mm_normal", "mm_uv", "mm_position"}
    rocks.color = (1, 0.2, 0)
    assert inputs() == (True, False, 0, [51] * 3)
    rocks.color = (1, 0.4, 0)
    assert inputs() == (True, False, 0, [102] * 3)
    rocks.update(rocks.ids[1], color="red")
    assert inputs() == (False, True, 4, [102, 0, 102])


def test_fields_that_do_not_fit_the_attribute_locations_are_read_from_textures():
    rig, rng = Rig(), np.random.default_rng(0)
    matrix = np.array([moved(x) @ np.diag([x + 1, 1, 1, 1]) for x in range(4)])
    fields = {"color": rng.random((4, 3)), "light": rng.random((4, 2)), "layer": range(4)}
    attributes = {name: rng.random(4) for name in "abcd"}
    model = mm.Model([mm.Part(MESH, placements=[moved(y=n) for n in range(2)])])
    rocks = rig.scene.add(model, matrix=matrix, attributes=attributes, **fields)
    rocks.position[3, 2] = -1e6  # Which takes one more.
    rig.frame()
    assert "mm_list" in rig.gl.draws[0].textures
    assert np.allclose(rig.all("matrix"), np.repeat(rocks.matrix, 2, axis=0))


def test_queued_calls_merge_by_part_and_go_up_in_one_call():
    parts = [mm.Part(MESH, group="body"), mm.Part(PLAIN_MESH, group="door")]
    rig, car, reused = Rig(), mm.Model(parts), np.zeros(3)
    for _ in range(2):
        for x in range(10):
            reused[0] = x
            rig.scene.draw(car, position=reused)
        rig.scene.draw(car.groups["door"], position=(-1, 0, 0))
        stats = rig.frame()
    assert (stats.draw_calls, stats.draws_without_instancing) == (2, 21)
    assert rig.xs() == sorted([-1, *range(10), *range(10)])
    assert [call.name for call in rig.gl.calls] == ["replay"]


def test_placements_are_instanced_through_the_divisor():
    rig = Rig()
    part = mm.Part(MESH, placements=[moved(y=n) for n in range(3)])
    rig.scene.add(mm.Model([part]), position=along_x([0, 5]))
    assert (rig.frame().draw_calls, rig.xs()) == (1, [0, 0, 0, 5, 5, 5])
    table = rig.gl.draws[0].textures["mm_placements"].pixels()
    assert np.allclose(table.reshape(3, 3, 4), part.placements[:, :3])


def test_a_mesh_is_uploaded_once_however_many_use_it():
    rig, model = Rig(), cube()
    rig.scene.add(model)
    rig.scene.add(model, unlit=True)
    rig.scene.draw(model.with_material(color="red"))
    rig.frame()
    static = [c for c in rig.gl.calls if c.name == "bufferData" and hasattr(c.args[1], "nbytes")]
    assert len(static) == 2  # Vertices and indices.


@pytest.mark.parametrize("vertices", [65_535, 65_536, 70_000])
def test_high_indices_survive(vertices):
    rig = Rig()
    rig.scene.add(mm.Mesh(np.eye(3)[np.arange(vertices) % 3], [(0, 1, vertices - 1)]))
    rig.frame()
    indices = rig.gl.draws[0].indices
    assert indices.tolist() == [0, 1, vertices - 1]
    assert indices.max() < np.iinfo(indices.dtype).max  # Which would restart the primitive.


def test_the_per_object_path_is_one_matrix_uniform_and_one_draw_for_each():
    rig = Rig(instancing=False)
    rig.scene.add(cube(), position=along_x(range(20)), color="red")
    rig.frame()
    stats = rig.frame()
    names = [call.name for call in rig.gl.commands]
    assert names[-40:] == ["uniformMatrix4fv", "drawElements"] * 20
    set_up = rig.gl.commands[names.index("useProgram") : -40]
    assert len(set(map(str, set_up))) == len(set_up)
    assert len(rig.gl.calls) == 1
    assert (stats.draw_calls, rig.xs()) == (20, list(range(20)))


def test_instancing_can_be_switched_between_frames():
    rig = Rig()
    rocks = rig.scene.add(cube(), position=along_x(range(3)))
    for step, instancing in enumerate([True, False, True], 1):
        rig.renderer.instancing = instancing
        rocks.position[0, 0] -= 1
        assert (rig.frame().draw_calls, rig.xs()) == (1 if instancing else 3, [-step, 1, 2])


def test_a_still_frame_is_one_call_that_repeats_no_state():
    rig = Rig()
    rig.scene.add(cube(), position=along_x(range(3)))
    rig.frame()
    rig.frame()
    assert [call.name for call in rig.gl.calls] == ["replay"]
    from_program = list(dropwhile(lambda call: call.name != "useProgram", rig.gl.commands))
    assert len(set(map(str, from_program))) == len(from_program)
    assert len(rig.gl.draws) == 1


@pytest.mark.parametrize("side", [1, -1])
def test_translucent_instances_sort_across_meshes_and_sets(side):
    rig, a, b = Rig(eye=(0, 0, 20 * side)), pane(double_sided=True), cube()
    rig.scene.add(a, position=[(0, 0, 2), (0, 0, -2), (0, 0, 3)], color=(1, 0, 0, 0.5))
    rig.scene.draw(b, color=(0, 1, 0, 0.5))
    rig.scene.draw(a, position=(0, 0, 4), color=(1, 0, 0, 0.5))
    rig.frame()
    runs = [(each.draw.count, each.position[:, 2].tolist()) for each in rig.shown]
    expected = [(6, [-2]), (36, [0]), (6, [2, 3, 4])]
    assert runs == [(count, zs[::side]) for count, zs in expected[::side]]
    assert all(each.blended and not each.draw.state[C.DEPTH_WRITEMASK] for each in rig.shown)


def test_an_alpha_below_one_moves_just_that_instance():
    rig = Rig()
    rocks = rig.scene.add(cube(), position=along_x(range(3)))
    for alpha, blended in (0.5, [1]), (1, []):
        rocks.color[1, 3] = alpha
        rig.frame()
        assert [x for each in rig.shown if each.blended for x in each.position[:, 0]] == blended
        assert rig.xs() == [0, 1, 2]


def test_each_part_takes_its_own_path_in_order():
    materials = {
        "glass": mm.Material(alpha_mode="blend", color="#fff8"),
        "sign": mm.Material(color_hook="color.r = n;", object_uniforms={"n": lambda row: row}),
        "body": mm.Material(),
    }
    rig = Rig()
    car = mm.Model([mm.Part(MESH, each, group) for group, each in materials.items()], "car")
    rig.scene.add(car, position=along_x([0, 3]))
    rig.scene.skip("car/bell", mm.Reason.MISSING_GROUP)
    rig.frame()
    assert [(each.group, each.path, each.reason) for each in rig.renderer.explain()] == [
        ("glass", "sorted", mm.Reason.TRANSLUCENT_MATERIAL),
        ("sign", "per-object", mm.Reason.OBJECT_UNIFORMS),
        ("body", "instanced", mm.Reason.FAST_PATH),
        ("", "skipped", mm.Reason.MISSING_GROUP),
    ]
    order = [(d.instances, d.uniforms.get("n"), d.state[C.BLEND]) for d in rig.gl.draws]
    assert order == [(2, None, False), (1, 0, False), (1, 1, False), (2, None, True)]


def test_explain_says_why_an_instance_is_missing_and_what_is_in_its_payload():
    rig = Rig(upload_budget=4 * 12)
    position = along_x([0, 1, 2, 900, 4])
    rocks = rig.scene.add(cube(), position=position, color=(1, 0.2, 0), light=(2, 7))
    rocks.visible[1] = False
    rig.frame()
    reports = [rig.renderer.explain(rocks, each) for each in rocks.ids]
    reasons = ["fast path", "hidden", "fast path", "culled", "upload pending"]
    assert [report.parts[0].reason for report in reports] == reasons
    assert (reports[2].color, reports[2].light) == ((1, 0.2, 0, 1), (2, 7))
    assert (reports[2].matrix == moved(2)).all() and reports[4].matrix is None
    assert "instanced (fast path)" in str(rig.renderer.explain(rig.renderer.pick(320, 180)))
    rocks.draw_limit = 1
    rig.frame()
    assert rig.renderer.explain(rocks, rocks.ids[2]).parts[0].reason == "over the draw limit"


def test_a_frame_clears_its_queues_even_on_an_exception():
    rig = Rig()
    rig.scene.draw(cube())
    rig.gl.fail_next("drawElementsInstanced", OSError("lost"))
    with pytest.raises(OSError, match="lost"):
        rig.frame()
    assert rig.frame().draw_calls == 0
