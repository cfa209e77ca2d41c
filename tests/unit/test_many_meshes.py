"""Many meshes in one set, parts that merge, and glass of several meshes."""

import numpy as np
import pytest
from drawn import Rig, along_x, cube, field, listed_entries, moved, pane
from wire_kit import saved_and_loaded

import manymesh as mm
from manymesh.gl import constants as C
from manymesh.testing import MockGL
from manymesh.testing.mock.context import EXTENSIONS

SIZE_PX = 640, 360


def box(size, centre=(0, 0, 0)):
    unit = cube().parts[0].mesh
    return mm.Mesh(unit.positions * size + centre, unit.indices)


def without_multi_draw():
    return MockGL(extensions=set(EXTENSIONS) - {"WEBGL_multi_draw"})


@pytest.fixture(params=["multi-draw", "table", "per object"])
def rig(request):
    gl = without_multi_draw() if request.param == "table" else None
    return Rig(gl=gl, instancing=request.param != "per object")


def boxes_drawn(rig):
    """The x of the middle, and the width, of each copy in the order drawn, from GL's data alone."""
    found = []
    for each in rig.shown:
        draw, matrices = each.draw, each.matrix
        if "mm_placements" in draw.textures:
            texels = draw.textures["mm_placements"].pixels().reshape(-1, 3, 4)
            rows = texels[listed_entries(draw)[:, 1]]
            matrices = matrices @ np.insert(rows, 3, (0, 0, 0, 1), axis=1)
        points = draw.attribute("mm_vertex")[draw.indices]
        for matrix in matrices:
            xs = points @ matrix[0, :3] + matrix[0, 3]
            found.append((round((xs.min() + xs.max()) / 2, 2), round(np.ptp(xs), 2)))
    return found


def test_each_instance_shows_its_mesh_and_may_change_it(rig):
    shapes = rig.scene.add([box(1), box(2), box(3)], mesh=[2, 0, 2, 1], position=along_x(range(4)))
    rig.frame()
    assert sorted(boxes_drawn(rig)) == [(0, 3), (1, 1), (2, 3), (3, 2)]
    shapes.mesh[0] = 1
    shapes.remove(shapes.ids[1])
    shapes.append(position=(5, 0, 0))
    shapes.update(shapes.ids[1], position=(7, 0, 0), color="red")
    rig.frame()
    assert sorted(boxes_drawn(rig)) == [(0, 2), (3, 2), (5, 1), (7, 3)]
    assert shapes.mesh.tolist() == [1, 2, 1, 0]
    assert rig.all("color")[np.argmax(rig.all("position")[:, 0])].tolist() == [255, 0, 0, 255]


def test_hundreds_of_meshes_are_one_call_and_a_still_frame_sends_nothing():
    rig = Rig(eye=(0, 0, 2000))
    rig.scene.add([box(1 + n / 100) for n in range(473)], position=field(473, 100))
    assert rig.frame().instances_drawn == 473
    assert {each.draw.method for each in rig.shown} == {"multiDrawElementsInstancedWEBGL"}
    plain = Rig()
    plain.scene.add(cube())
    stats = rig.frame()
    assert stats.draw_calls == plain.frame().draw_calls
    assert stats.uploaded_bytes == stats.exempt_bytes == 0


def test_meshes_that_carry_their_own_place_are_culled_picked_and_explained_one_by_one(rig):
    xs = 500_000 + 100 * np.arange(-20, 21)
    city = rig.scene.add([box(2, (x, 0, 0)) for x in xs], keys=xs)
    assert np.allclose(city.bounds()[:, 0], [497_999, 502_001])
    rig.scene.camera.look_at((500_100, 0, 0), eye=(500_100, 0, 50))
    rig.frame()
    assert boxes_drawn(rig) == [(500_100, 2)]
    width, height = SIZE_PX
    hit = rig.renderer.pick(width / 2, height / 2)
    assert (hit.key, hit.index, hit.point[2]) == (500_100, 21, pytest.approx(1))
    report = rig.renderer.explain(hit)
    assert report.drawn and np.allclose(report.matrix, np.eye(4), atol=1e-3)
    assert [len(part.mesh.indices) for part in report.parts] == [12]
    city.mesh[0] = 21
    city.position[0] = 3, 0, 0
    rig.frame()
    assert sorted(boxes_drawn(rig)) == [(500_100, 2), (500_103, 2)]


def test_models_keep_their_materials_placements_and_groups(rig):
    red = mm.Material(color="red")
    twice = mm.Part(box(1), red, "wheels", np.array([moved(-4), moved(4) @ np.diag([-1, 1, 1, 1])]))
    cart = mm.Model([mm.Part(box(2), group="body"), twice])
    rig.scene.add([box(3), cart, mm.Model([])], position=along_x([10, -4, 20]))
    rig.frame()
    assert sorted(boxes_drawn(rig)) == [(-8, 1), (-4, 2), (0, 1), (10, 3)]
    assert sum(each.clockwise for each in rig.shown) == 1
    hit = rig.renderer.pick(*np.divide(SIZE_PX, 2))
    assert (hit.index, hit.group) == (1, "wheels")
    assert sum(part.instances for part in rig.renderer.explain()) == 4


def test_a_change_of_mesh_waits_for_the_budget_with_the_rest_of_its_edit():
    rig = Rig(upload_budget=48)
    shapes = rig.scene.add([box(1), box(2)], mesh=0, position=along_x(range(12)))
    while rig.frame().pending:
        pass
    shapes.update(shapes.ids, mesh=1, position=along_x(np.arange(12) + 0.5))
    assert rig.frame().pending
    assert {(x % 1, width) for x, width in boxes_drawn(rig)} == {(0, 1), (0.5, 2)}


def test_levels_of_detail_go_by_each_mesh_and_survive_a_lost_context():
    rig = Rig()
    lod = [([box(1.5), box(0.5)], 100), (box(0.25), 20)]
    rig.scene.add([box(30), box(0.1)], position=along_x([0, 1]), lod=lod)
    rig.frame()
    assert sorted(boxes_drawn(rig)) == [(0, 30), (1, 0.25)]
    rig.renderer.reload()
    rig.frame()
    assert sorted(boxes_drawn(rig)) == [(0, 30), (1, 0.25)]


def test_a_many_mesh_set_is_saved_and_leaves_nothing_on_the_gpu():
    rig = Rig()
    rig.scene.add(cube(), color=(1, 1, 1, 0.5))
    rig.frame()
    shapes = rig.scene.add([box(1), box(2)], mesh=[1, 0, 1], position=along_x([1, 2, 3]))
    rig.frame()
    again = Rig(scene=saved_and_loaded(rig.scene))
    again.frame()
    assert boxes_drawn(again) == boxes_drawn(rig)
    made = {texture.handle for each in rig.shown for texture in each.draw.textures.values()}
    rig.scene.remove(shapes)
    rig.frame()
    assert made and made == {c.args[0] for c in rig.gl.calls if c.name == "deleteTexture"} & made


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.add([box(1), box(2)], mesh=[0, 2]), "mesh row 1 is 2; .* from 0 to 1"),
        (lambda s: s.add([box(1), box(2)], mesh=0.5), "whole number"),
        (lambda s: s.add([box(1), box(2)], position=along_x(range(3))), "2 models and 3 instances"),
        (lambda s: s.add([box(1), "a.obj"]), "model 1 of the list"),
        (lambda s: s.add([]), "at least one"),
        (lambda s: s.add(box(1), mesh=0), "list of models"),
        (lambda s: s.add([box(1), box(2)], lod=[([box(1)], 9)]), "a model for each"),
        (lambda s: s.draw([box(1), box(2)]), "only scene.add"),
    ],
)
def test_bad_lists_and_meshes_are_named(call, message):
    scene = mm.Scene()
    with pytest.raises(ValueError, match=message):
        call(scene)
    assert not scene.sets


def test_a_bad_mesh_changes_nothing():
    shapes = mm.Scene().add([box(1), box(2)])
    with pytest.raises(ValueError, match="from 0 to 1"):
        shapes.update(shapes.ids, position=(1, 1, 1), mesh=[1, 2])
    assert shapes.mesh.tolist() == [0, 1] and not shapes.position.any()


@pytest.mark.parametrize("queued", [False, True])
def test_the_groups_of_a_model_are_one_draw_and_keep_their_names(queued):
    rig = Rig()
    model = mm.Model(mm.Part(box(0.1, (n / 10 - 25, 0, 0)), group=f"g{n}") for n in range(500))
    (rig.scene.draw if queued else rig.scene.add)(model, position=[(0, 0, 0), (0, 3, 0)])
    stats = rig.frame()
    assert [(each.draw.count, each.draw.instances) for each in rig.shown] == [(500 * 36, 2)]
    assert stats.draws_without_instancing - stats.draw_calls == 999
    assert rig.renderer.pick(*np.divide(SIZE_PX, 2)).group == "g250"
    assert "one of 500 parts merged" in rig.renderer.explain()[7].detail


def test_placed_parts_merge_with_their_normals_and_winding():
    rig, mesh = Rig(), pane().parts[0].mesh
    mirror, turn = np.diag([-2.0, 1, 1, 1]), np.eye(4)[[2, 1, 0, 3]] * [[1], [1], [-1], [1]]
    rig.scene.add(mm.Model(mm.Part(mesh, placements=[moved(5) @ m]) for m in (mirror, turn)))
    rig.frame()
    (draw,) = (each.draw for each in rig.shown)
    a, b, c = draw.attribute("mm_vertex")[draw.indices.reshape(-1, 3).T]
    facing = np.sign(np.cross(b - a, c - a))
    assert facing.tolist() == [[0, 0, 1]] * 2 + [[1, 0, 0]] * 2
    assert np.allclose(draw.attribute("mm_normal")[draw.indices[::3]], facing)
    assert np.unique(draw.attribute("mm_vertex")[:, 0]).tolist() == [3, 5, 7]


def test_the_parts_of_a_faded_model_are_still_sorted_one_by_one():
    rig = Rig()
    model = mm.Model([mm.Part(box(1, (0, 0, 5))), mm.Part(box(2, (0, 0, -5)))])
    rig.scene.add(model, color=(1, 1, 1, 0.5))
    rig.frame()
    assert boxes_drawn(rig) == [(0, 2), (0, 1)]


@pytest.mark.parametrize("apart", ["meshes", "materials", "one set", "two-sided"])
def test_interleaved_glass_keeps_its_exact_order(rig, apart):
    random = np.random.default_rng(0)
    xs, kinds = np.arange(300) / 100, random.integers(0, 2, 300)
    position = np.column_stack([xs, np.zeros(300), random.permutation(300) / 10 - 20])
    scale = np.where(random.random((300, 1)) < 0.05, (1, 1, -1), 1)
    glass = {"alpha_mode": "blend", "double_sided": apart == "two-sided"}
    materials = [mm.Material(**glass, emissive=(n * (apart == "materials"), 0, 0)) for n in (0, 1)]
    models = [mm.Part(box(1 + n), materials[n]) for n in (0, 1)]
    if apart == "one set":
        rig.scene.add(models, mesh=kinds, position=position, scale=scale)
    else:
        for n in 0, 1:
            rig.scene.add(models[n], position=position[kinds == n], scale=scale[kinds == n])
    stats = rig.frame()
    order = np.argsort(position[:, 2])
    assert boxes_drawn(rig) == list(zip(xs[order].round(2), 1 + kinds[order], strict=True))
    assert stats.triangles == 300 * 12
    assert all(each.blended for each in rig.shown)
    windings = [each.clockwise for each in rig.shown for _ in each.matrix]
    assert windings == (scale[order, 2] < 0).tolist()
    glows = [
        "mm_material_emissive" in each.draw.uniforms for each in rig.shown for _ in each.matrix
    ]
    assert glows == (kinds[order] * (apart == "materials")).astype(bool).tolist()


def test_glass_of_two_meshes_takes_as_few_calls_as_glass_of_one():
    def calls(meshes):
        rig = Rig(eye=(0, 0, 500))
        for n, mesh in enumerate(meshes):
            rig.scene.add(mesh, position=field(1000, 50, n), color=(1, 1, 1, 0.5))
        calls = rig.frame().draw_calls
        assert all(each.draw.state[C.BLEND] for each in rig.shown)
        return calls

    assert calls([box(1), box(2)]) == calls([box(1)])


def test_a_large_mesh_is_picked_where_each_of_its_triangles_is():
    grid = np.indices((101, 101)).reshape(2, -1).T
    heights = np.sin(grid[:, 0] / 7) + np.cos(grid[:, 1] / 5)
    corner = (np.arange(100)[:, None] * 101 + np.arange(100)).reshape(-1, 1)
    triangles = np.vstack([corner + np.array([0, 101, 1]), corner + np.array([1, 101, 102])])
    rig = Rig()
    rig.scene.add(mm.Mesh(np.column_stack([grid - 50, heights]), triangles))
    rig.frame()
    for fraction in np.random.default_rng(0).random((20, 2)):
        x, y, z = rig.renderer.pick(*fraction * SIZE_PX).point
        assert z == pytest.approx(np.sin((x + 50) / 7) + np.cos((y + 50) / 5), abs=0.02)
