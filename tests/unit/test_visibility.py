import itertools

import numpy as np
import pytest
from drawn import Rig, along_x, cube, field, moved, pane

import manymesh as mm
from manymesh.model.transform import affine, compose

NUMBERED = cube(vertex_hook="position.y += 0.0 * float(gl_InstanceID);")  # Its draws have serials.
FAR = np.array([1e7, -1e7, 1e7])


def on_screen(rig, points):
    """Whether each point projects into the 640 x 360 view, worked out apart from the renderer."""
    x, y, z = np.array(rig.scene.camera.axes()) @ (points - rig.scene.camera.eye).T
    half_height = -z * np.tan(np.radians(25))
    return (abs(y) < half_height) & (abs(x) < half_height * 640 / 360) & (z < -1)


@pytest.mark.parametrize("count", [3, 3000])
def test_an_instance_moved_1000_units_does_not_vanish(count):
    rig = Rig()
    rocks = rig.scene.add(cube(), position=field(count, 10))
    rig.frame()
    rocks.update(rocks.ids[1], position=(1000, 0, 0))
    rig.scene.camera.look_at((1000, 0, 0), eye=(1000, 0, 10))
    assert rig.frame().instances_drawn <= 32
    assert 1000 in rig.xs()


def test_bounds_follow_scale_shear_and_hook_margins():
    sheared = moved(60)
    sheared[0, 1:3] = 20
    for model, fields in [
        (cube(), {"position": (60, 0, 0), "scale": (50, 1, 1)}),
        (cube(), {"matrix": sheared}),
        (cube(vertex_hook="position.x -= 30.0;", bounds_margin=30), {"position": (60, 0, 0)}),
    ]:
        rig = Rig()
        rig.scene.add(model, **fields)
        rig.scene.draw(model, **fields)
        rig.scene.add(cube(), position=(60, 0, 0))
        rig.scene.draw(cube(), position=(60, 0, 0))
        assert rig.frame().instances_drawn == 2


@pytest.mark.parametrize("holes", [False, True])
def test_culling_drops_most_of_a_world_and_nothing_that_shows(holes):
    rig, points = Rig(eye=(0, 30, 30)), field(60_000, 400)
    rig.scene.camera.far = 300
    rocks = rig.scene.add(NUMBERED, position=points)
    alive = np.arange(len(points)) % 3 != 0 if holes else np.ones(len(points), bool)
    rocks.remove(rocks.ids[~alive])
    for _ in range(4):
        rig.scene.camera.orbit(1.3, 0)
        stats, drawn = rig.frame(), rig.all("serial")
        assert stats.instances_drawn == len(drawn) == len(set(drawn)) < 6000
        assert alive[drawn].all()
        assert set(np.flatnonzero(on_screen(rig, points) & alive)) <= set(drawn)


@pytest.mark.parametrize("by_matrix", [False, True])
def test_a_large_set_keeps_each_instance_s_own_values(by_matrix):
    rig, rng, count = Rig(eye=(0, 9000, 9000)), np.random.default_rng(0), 40_000
    rocks = rig.scene.add(NUMBERED, position=field(count, 400))
    rig.frame()
    rocks.remove(rocks.ids[::9])
    alive = np.flatnonzero(np.arange(count) % 9)
    position, scale = field(len(alive), 4000, seed=1), rng.choice([-1, 2], (len(alive), 3))
    rotation, color = rng.normal(size=(len(alive), 4)), rng.integers(256, size=(len(alive), 3))
    expected = affine(compose(rotation, scale), position)
    parts = {"position": position, "rotation": rotation, "scale": scale}
    rocks.update(rocks.ids, color=color / 255, **({"matrix": expected} if by_matrix else parts))
    rig.frame()
    order = np.argsort(rig.all("serial"))
    assert (rig.all("serial")[order] == alive).all()
    assert np.allclose(rig.all("matrix")[order], expected, atol=1e-5)
    assert (rig.all("color")[order, :3] == color).all()


def stir(rig, rocks, points, frames):
    for step in range(frames):
        rocks.position = points + step
        stats = rig.frame()
    return stats


def test_a_restless_set_is_still_culled_while_that_pays():
    rig, points = Rig(eye=(0, 30, 30)), field(40_000, 400)
    rocks = rig.scene.add(cube(), position=points)
    assert stir(rig, rocks, points, 5).instances_drawn < 4000


def test_a_restless_set_in_view_drops_its_order_and_gets_it_back_at_rest():
    rig, points = Rig(eye=(0, 900, 900)), field(40_000, 400).astype(np.float32)
    rocks = rig.scene.add(
        NUMBERED, position=points, color=np.linspace((0, 0, 0), (1, 1, 1), 40_000)
    )
    stats = stir(rig, rocks, points, 6)
    assert (stats.uploaded_bytes, stats.exempt_bytes) == (40_000 * 12, 0)
    assert np.array_equal(rig.all("serial"), np.arange(40_000))
    assert np.allclose(rig.all("position"), points + 5, atol=1e-3)
    assert np.allclose(rig.all("color")[:, 0], np.linspace(0, 255, 40_000), atol=0.51)

    # What was drawn is still what is picked, although the store lent its array.
    middle = rig.renderer.explain(rocks, rocks.ids[7]).matrix[:3, 3]
    rocks.update(rocks.ids[7], position=np.float32([1, 2, 3]))
    assert np.array_equal(rig.renderer.explain(rocks, rocks.ids[7]).matrix[:3, 3], middle)
    assert rocks.position.dtype == np.float64 and rocks.position[7].tolist() == [1, 2, 3]

    rig.scene.camera.look_at((0, 0, 0), eye=(0, 30, 30))
    assert at_rest(rig).instances_drawn < 4000


def at_rest(rig, most_bytes=np.inf):
    rig.gl.record = False
    for _ in range(400):
        stats = rig.frame()
        assert stats.uploaded_bytes <= most_bytes
        if not rig.renderer.needs_frame(rig.scene):
            rig.gl.record = True
            return rig.frame()
    raise AssertionError("it never comes to rest")


@pytest.mark.parametrize("budget", [None, 40_000])
@pytest.mark.parametrize("how", ["drifts", "is appended"])
def test_a_scattered_set_is_laid_out_again_a_little_in_each_frame(how, budget):
    rig, points = Rig(eye=(0, 30, 30)), field(20_000, 400)
    rocks = rig.scene.add(cube(), position=field(20_000, 400, seed=1) if how == "drifts" else [])
    before = at_rest(rig) and rig.gl.buffer_memory
    if how == "drifts":
        rocks.position = points
    for some in np.split(points, 200) if how == "is appended" else ():
        rocks.append(position=some)
    assert rig.frame().instances_drawn > 15_000
    rig.renderer.upload_budget = budget
    for step in range(18):  # Edits on the way reach the old order and the new.
        rocks.update(rocks.ids[step], position=(step, 0, 0), color="red")
        rocks.remove(rocks.ids[-1])
        rocks.append(position=(0, 1, -step))
        assert rig.frame().uploaded_bytes <= (budget or 4096 * 48 + 200)
    assert at_rest(rig, budget or 4096 * 48).instances_drawn < 2000
    fresh = Rig(eye=None, scene=rig.scene, culling=False)
    fresh.frame()
    near = [
        sorted(p for p in each.all("position").round(2).tolist() if np.abs(p).max() < 12)
        for each in (rig, fresh)
    ]
    assert near[0] == near[1] and len(near[0]) > 20
    assert how != "drifts" or rig.gl.buffer_memory < before * 1.6


def test_a_view_that_moves_in_small_steps_reuses_its_leaves_and_loses_nothing():
    rig, points = Rig(eye=(0, 30, 30)), field(20_000, 300)
    rig.scene.add(NUMBERED, position=points)
    counts = []
    for _ in range(24):
        rig.scene.camera.orbit(0.005, 0)
        rig.scene.camera.pan(0.004, 0)
        counts.append(rig.frame().instances_drawn)
        exact = Rig(eye=None, scene=rig.scene)
        exact.gl.record = False
        view = exact.frame() and exact.renderer._frame.view
        inside = np.flatnonzero(view.sees(np.concatenate([points.T, points.T]), (0, 0, 0)))
        assert (
            set(inside) <= set(rig.all("serial"))
            and counts[-1] < 1.5 * exact.scene.stats.instances_drawn
        )
    assert len(set(counts)) <= 9


@pytest.mark.parametrize("instancing", [True, False])
def test_flipping_a_scale_sign_reverses_the_winding_of_that_instance_alone(instancing):
    rig = Rig(instancing=instancing)
    rocks = rig.scene.add(cube(), position=along_x(range(4)))
    rig.frame()
    rocks.scale[1, 0] = -1
    rocks.scale[2] = (-1, -1, 1)
    rig.scene.draw(cube(), position=along_x([8, 9]), scale=[[1], [-1]])
    rig.frame()
    clockwise = [x for each in rig.shown if each.clockwise for x in each.position[:, 0]]
    assert (sorted(clockwise), rig.xs()) == ([1, 9], [0, 1, 2, 3, 8, 9])


def test_a_camera_wobbling_at_a_threshold_switches_the_level_once():
    rig = Rig()
    rig.scene.add(cube(), lod=[(pane(), 20)])
    threshold = 180 / np.tan(np.radians(25)) / 20
    triangles = []
    for factor in [0.8, 0.98, 1.03, 0.97, 1.2, 0.97, 1.03, 0.96, 1.04]:
        rig.scene.camera.eye = (0, 0, threshold * factor)
        triangles.append(rig.frame().triangles)
    assert triangles == [12] * 4 + [2] * 5
    rig.scene.camera.eye = (0, 0, threshold * 0.8)
    assert rig.frame().triangles == 12


def test_each_instance_takes_the_level_for_its_own_size():
    rig, points = Rig(eye=(0, 2, 0.1), culling=False), field(5000, 100)
    scale = np.random.default_rng(1).uniform(0.5, 2, (5000, 1))
    rig.scene.add(cube(), position=points, scale=scale, lod=[(pane(), 12), (None, 4)])
    rig.frame()
    distance = np.linalg.norm(points - rig.scene.camera.eye, axis=1)
    size_px = scale[:, 0] * 180 / np.tan(np.radians(25)) / distance
    for indices, expected in (36, size_px >= 12), (6, (size_px >= 4) & (size_px < 12)):
        drawn = np.concatenate([each.serial for each in rig.shown if each.draw.count == indices])
        assert sorted(drawn) == np.flatnonzero(expected).tolist()


@pytest.mark.parametrize(
    ("shadows", "lod", "faded", "instancing"), list(itertools.product([False, True], repeat=4))
)
def test_each_instance_is_drawn_exactly_once(shadows, lod, faded, instancing):
    rig = Rig(eye=(0, 60, 120), scene=mm.Scene(shadows=shadows), instancing=instancing)
    xs = np.arange(90) - 45
    rocks = rig.scene.add(
        cube(),
        position=along_x(xs),
        scale=np.resize([0.3, -1, 3], (90, 1)),
        lod=[(pane(), 2)] if lod else [],
    )
    if faded:
        rocks.color[::4, 3] = 0.5
    assert rig.frame().instances_drawn == 90
    assert rig.xs() == xs.tolist()


@pytest.mark.parametrize("way", ["position", "matrix", "queued", "mixed", "moved later"])
def test_cubes_keep_their_spacing_at_ten_million(way):
    rig, points, model = Rig(), FAR + along_x(np.arange(5) / 10), cube()
    rig.scene.camera.look_at(FAR, eye=np.add(FAR, (0.01, 0.02, 1)))
    if way == "matrix":
        rig.scene.add(model, matrix=[moved(*point) @ np.diag([0.05] * 3 + [1]) for point in points])
    elif way == "position":
        rig.scene.add(model, position=points, scale=0.05)
    elif way == "mixed":
        rig.scene.add(model, position=[*points, (0, 0, 0)], scale=0.05)
    elif way == "moved later":
        rocks = rig.scene.add(model, position=points - FAR, scale=0.05)
        rig.frame()
        rocks.position = points
    for step in range(3):
        if way == "queued":
            rig.scene.draw(model, position=points, scale=0.05)
        rig.scene.camera.pan(0.003, 0)
        rig.frame()
        assert abs(rig.all("position") - points).max() < 1e-6
        assert not step or way == "queued" or rig.gl.buffer_bytes_received == 0


def test_a_model_far_from_its_own_origin_keeps_its_precision():
    rig = Rig(eye=None)
    model = mm.Model([mm.Part(cube().parts[0].mesh, placements=[moved(*FAR + 0.25)])])
    rocks = rig.scene.add(model)
    assert rig.frame().instances_drawn == 1
    assert abs(rig.all("position") - (FAR + 0.25)).max() < 1e-6
    assert abs(rig.renderer.pick(320, 180).point - FAR).max() < 1
    assert np.allclose(rig.renderer.explain(rocks, rocks.ids[0]).matrix, np.eye(4), atol=1e-6)


def test_the_default_camera_frames_the_scene():
    for up in "yz":
        rig, points = Rig(eye=None, scene=mm.Scene(up=up)), field(50, 300) + 5000
        rig.scene.add(cube(), position=points)
        rig.frame()
        assert on_screen(rig, points).all()
        rig.scene.camera.zoom(0.6)
        assert not on_screen(rig, points).all()


def test_picking_gives_the_nearest_instance_with_its_id_and_key():
    rig = Rig(size=(1280, 720))
    rig.renderer.pixel_ratio = 2
    rocks = rig.scene.add(cube(), position=[(9, 0, 0), (0, 0, 0), (0, 0, 5)], keys=list("abc"))
    rig.frame()
    hit = rig.renderer.pick(320, 180)
    assert (hit.set, hit.id, hit.key, hit.index) == (rocks, rocks.ids[2], "c", 2)
    assert hit.point == pytest.approx((0, 0, 5.5)) and hit.distance == pytest.approx(44.5)
    assert rig.renderer.pick(320 + 9 / 50 * 180 / np.tan(np.radians(25)), 180).key == "a"
    assert rig.renderer.pick(340, 180) is None


@pytest.mark.parametrize("others", [0, 5000])
def test_picking_never_finds_a_removed_or_hidden_instance(others):
    rig = Rig()
    position = [(0, 0, 9), (0, 0, 6), (0, 0, 3), *(field(others, 50) - (0, 5, 0))]
    rocks = rig.scene.add(cube(), position=position, keys=range(len(position)))
    rig.frame()
    rocks.remove(rocks.ids_of([0]))
    assert (rig.renderer.pick(320, 180).key, rig.renderer.pick(320, 180).index) == (1, 0)
    rocks.visible[0] = False
    rig.frame()
    assert rig.renderer.pick(320, 180).key == 2
    rig.scene.remove(rocks)
    assert rig.renderer.pick(320, 180) is None


def test_picking_tests_triangles_and_sees_mirrored_placed_and_queued_instances():
    rig = Rig()
    rig.scene.add(pane(), position=(0, 0, 20), rotation=(0, 1, 0, 0))  # Faces away.
    rig.scene.add(pane(), position=(1.2, 0, 10))  # Only its sphere is in the way.
    part = mm.Part(pane().parts[0].mesh, group="door", placements=[moved(5), moved(-5)])
    position = along_x([20, 5])
    rig.scene.draw(mm.Model([part], "car"), position=position, scale=(-1, 1, 1), keys=["x", "y"])
    rig.frame()
    hit = rig.renderer.pick(320, 180)
    assert (hit.set, hit.name, hit.group, hit.index, hit.key) == (None, "car", "door", 1, "y")


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize("half_width", [5, 200])
def test_frames_that_only_replay_for_a_new_view_lose_nothing_and_draw_from_that_view(
    half_width, orthographic
):
    rig, points = Rig(eye=(0, 20, 50)), field(6000, half_width)
    rig.scene.sky, rig.scene.camera.orthographic = True, orthographic
    rig.scene.add(
        cube(vertex_hook="position.y += 0.0 * time * float(gl_InstanceID);"), position=points
    )
    steps = [(0.004, 1, 0)] * 8 + [(0, 1.01, 0)] * 8 + [(0, 1, 0.004)] * 8 + [(2, 0.2, 1)]
    for yaw_rad, zoom, pan in steps:
        rig.scene.camera.orbit(yaw_rad, 0)
        rig.scene.camera.zoom(zoom)
        rig.scene.camera.pan(pan, 0)
        rig.scene.step(0.1)
        rig.frame()
        fresh = Rig(None, rig.scene)
        fresh.frame()
        assert set(fresh.all("serial")) <= set(rig.all("serial"))
        for draw, expected in zip(rig.gl.draws[::-1], fresh.gl.draws[::-1][:2], strict=False):
            for name in expected.uniforms.keys() - {"mm_select"}:
                assert np.array_equal(draw.uniforms[name], expected.uniforms[name]), name
    assert len(rig.all("serial")) < len(points)


def test_shaders_are_all_started_before_any_is_waited_for():
    rig = Rig()
    rig.scene.shadows = True
    for model in cube(), cube(light_mode="unlit"), cube(double_sided=True):
        rig.scene.add(model)
    rig.frame()
    names = [call.name for call in rig.gl.calls]
    assert names[: names.index("getProgramParameter")].count("linkProgram") == 4
