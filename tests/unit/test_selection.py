"""Selecting by a polygon, held to a plain loop over the instances."""

import numpy as np
import pytest
from drawn import Rig, cube, has_module, pane

import manymesh as mm
from manymesh.render.inspect.polygon import Polygon
from manymesh.wire.archive import read_archive, write_archive

EVERYWHERE = [(-1e5, -1e5), (1e5, -1e5), (1e5, 1e5), (-1e5, 1e5)]
RIGHT_HALF = [(320, 0), (640, 0), (640, 360), (320, 360)]
ROW = [(-3, 0, 0), (-1, 0, 0), (1, 0, 0), (3, 0, 0)]


def star(rng, corners=50):
    angles, radii = np.linspace(0, 2 * np.pi, corners, endpoint=False), rng.uniform(20, 90, corners)
    return np.column_stack([300 + radii * np.cos(angles), 170 + radii * np.sin(angles)])


def inside(corners, x, y):
    held = np.zeros(len(x), bool)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y0 != y1:
            held ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return held


def expected(camera, position, corners):
    x, y, back = np.array(camera.axes()) @ (position - camera.eye).T
    depth = camera.distance if camera.orthographic else -back
    px_per_unit = 180 / np.tan(np.radians(camera.fov_degrees / 2)) / depth
    return inside(corners, 320 + x * px_per_unit, 180 - y * px_per_unit) & (depth > 0)


def rows(instances):
    return np.flatnonzero(instances.selected).tolist()


def drawn_row(**fields):
    rig = Rig(eye=(0, 0, 20))
    made = rig.scene.add(cube(), position=ROW, **fields)
    rig.frame()
    return rig, made


@pytest.mark.parametrize("corners", [3, 4, 50, 400])
def test_the_grid_agrees_with_every_edge_of_a_scribble(corners):
    rng = np.random.default_rng(corners)
    scribble, points = rng.integers(0, 12, (corners, 2)) * 1.0, rng.uniform(-1, 12, (2, 20_000))
    polygon = Polygon(scribble)
    places = points * polygon.cells_per_unit[:, None] + polygon.origin_cells[:, None]
    assert (polygon.holds(places) == inside(scribble, *points)).all()


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize(("size", "offset"), [(1, 0), (1e-10, 0), (1e9, 0), (1, 6e9)])
def test_it_is_exact_at_any_size_place_and_depth(size, offset, orthographic):
    rng, rig = np.random.default_rng(1), Rig()
    position, camera = rng.normal(size=(30_000, 3)) * size + offset, rig.scene.camera
    points = rig.scene.add_points(position)
    camera.look_at(np.full(3, offset), np.array([1, 0.5, 2]) * size + offset)
    camera.orthographic, camera.near, camera.far = orthographic, 2 * size, 2.5 * size
    rig.gl.record = False
    rig.frame()
    wanted = expected(camera, position, corners := star(rng))
    assert rig.renderer.select(corners) == wanted.sum() > 300
    assert (points.selected == wanted).all()


def test_a_position_counts_beyond_float32_and_pixels_are_css_ones():
    rig = Rig(eye=(1, 0, 20), size=(1280, 720))
    rig.scene.camera.look_at((1, 0, 0), (1, 0, 20))
    rig.renderer.pixel_ratio = 2
    pair = rig.scene.add(cube(), position=[(1 - 1e-11, 0, 0), (1 + 1e-11, 0, 0)])
    rig.frame()
    rig.renderer.select(RIGHT_HALF)
    assert rows(pair) == [1]


@pytest.mark.parametrize("width", [0, 1e-300])
def test_a_polygon_with_no_area_holds_nothing(width):
    rig, _ = drawn_row(selected=True)
    assert rig.renderer.select([(0, 0), (width, 0), (0, 360)]) == 0


def test_add_subtract_and_clear_each_tell_the_script():
    rig, made = drawn_row()
    heard, select = [], rig.renderer.select
    rig.scene.on_select(lambda: heard.append(rows(made)))
    counts = select(RIGHT_HALF), select(EVERYWHERE, "add"), select(RIGHT_HALF, mode="subtract")
    assert (*counts, select([])) == (2, 4, 2, 0)
    assert heard == [[2, 3], [0, 1, 2, 3], [0, 1], []]


def test_it_leaves_out_what_is_hidden_and_follows_edits_since_the_frame():
    rig, made = drawn_row(visible=[True, False, True, True])
    made.draw_limit = 3
    assert (rig.renderer.select(EVERYWHERE), rows(made)) == (2, [0, 2])
    made.draw_limit = None
    made.remove(made.ids[2:3])
    made.position[0] = 2, 0, 0
    made.append(position=[(4, 0, 0), (-4, 0, 0)])
    assert (rig.renderer.select(RIGHT_HALF), rows(made)) == (3, [0, 2, 3])
    made.shown = False
    assert rig.renderer.select(EVERYWHERE) == 0


def test_it_takes_the_pose_on_show_and_any_point_of_a_line():
    rig = Rig(eye=(0, 0, 20))
    cart = rig.scene.add(cube(), position=(-3, 0, 0))
    cart.animate(position=[[(-3, 0, 0)], [(3, 0, 0)]], fps=1, loop=False)
    load = rig.scene.add(cube(), position=[(0, 1, 0), (-4, 1, 0)], parent=cart)
    lines = rig.scene.add_lines([[(-2, 0, 0), (-1, 1, 0)], [(-2, 0, 0), (np.nan,) * 3, (2, 0, 0)]])
    for seconds, wanted in (0.2, [[], [], [1]]), (0.9, [[0], [0], [1]]):
        rig.scene.time = seconds
        rig.frame()
        rig.renderer.select(RIGHT_HALF)
        assert [rows(cart), rows(load), rows(lines)] == wanted


def test_only_a_set_with_a_selection_holds_the_highlight():
    rig, _ = drawn_row()
    rig.scene.add(pane(), position=(-5, 0, 0))
    rig.renderer.select(RIGHT_HALF)
    rig.frame()
    lit = [each.draw for each in rig.shown if has_module(each.draw, "output/selected")]
    assert (len(rig.shown), len(lit)) == (2, 1)
    assert lit[0].attribute("mm_selected")[:, 0].tolist() == [0, 0, 1, 1]


def test_glass_with_every_other_input_can_still_be_selected():
    rig, heats = Rig(eye=(0, 0, 20)), dict.fromkeys("abcd", range(4))
    glass = pane(
        alpha_mode="blend", vertex_hook="position.y += a * b * c * d * float(gl_InstanceID);"
    )
    mesh = glass.parts[0].mesh
    full = mm.Mesh(mesh.positions, mesh.indices, uvs=mesh.positions[:, :2], colors=np.ones((4, 4)))
    rig.scene.add(full, material=glass.parts[0].material, position=ROW, layer=1, attributes=heats)
    rig.frame()
    rig.renderer.select(RIGHT_HALF)
    assert rig.frame().instances_drawn == 4


def test_a_selection_survives_a_file():
    rig, _ = drawn_row()
    rig.renderer.select(RIGHT_HALF)
    data = write_archive(rig.scene, "a.mmscene")[0]
    assert rows(read_archive(data, "a.mmscene").sets[0]) == [2, 3]


@pytest.mark.parametrize("bad", [[(0, 0), (1, 1)], "box", [(0, 0, 0)] * 3, [(np.nan, 0)] * 3, None])
def test_a_bad_polygon_is_refused_and_loses_nothing(bad):
    rig, made = drawn_row(selected=[True, False, False, False])
    with pytest.raises(ValueError, match="three or more"):
        rig.renderer.select(bad)
    with pytest.raises(ValueError, match="choose from replace, add, subtract"):
        rig.renderer.select(RIGHT_HALF, "toggle")
    assert rows(made) == [0]


def test_a_tiny_polygon_tells_apart_what_float32_cannot():
    rng, rig = np.random.default_rng(2), Rig()
    position = np.vstack([rng.normal(size=(9000, 3)) * 1e-7 + 1, [(-1, -1, -1)]])
    points, camera = rig.scene.add_points(position, radius=0.1), rig.scene.camera
    camera.look_at((1, 1, 1), (1, 1, 1 + 1e-6))
    rig.frame()
    rig.renderer.select(corners := star(rng))
    assert points.selected.sum() > 1000
    assert (points.selected == expected(camera, position, corners)).all()


def test_it_leaves_out_what_is_filtered_out():
    rig, made = drawn_row(data={"score": [1, 2, 3, 4]})
    made.filter({"score": (2, 3)})
    assert (rig.renderer.select(EVERYWHERE), rows(made)) == (2, [1, 2])
