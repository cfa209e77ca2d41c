import numpy as np
import pytest

from manymesh.gallery import SCENES
from manymesh.gallery.shapes import column, grid_mesh, height_in_cells, sphere
from manymesh.scene.scene import contents_of
from manymesh.testing import load_scene


def test_every_listed_scene_exists():
    assert [name for name, path in SCENES.items() if not path.is_file()] == []


@pytest.mark.parametrize("name", ["asteroids", "cubes", "grass"])
@pytest.mark.parametrize("count", [0, 1, 300])
def test_a_scene_has_the_count_asked_for_and_then_uploads_nothing(name, count, frame_stats):
    scene = load_scene(name, count=count)
    frame_stats(scene)
    eye = scene.camera.eye

    scene.step(1 / 60)
    stats = frame_stats(scene)

    assert len(scene.sets[0]) == count
    assert not np.array_equal(scene.camera.eye, eye)
    assert (stats.uploaded_bytes, stats.exempt_bytes) == (0, 0)


@pytest.mark.parametrize("name", ["railway", "cubes", "grass", "budget", "world", "city", "crowd"])
def test_a_negative_seed_is_refused_with_its_range(name):
    with pytest.raises(ValueError, match="seed must be a whole number from 0"):
        load_scene(name, seed=-1)


@pytest.mark.parametrize("count", [0, 1, 40])
def test_the_crowd_plays_with_no_python_and_no_upload(count, frame_stats):
    scene = load_scene("crowd", count=count)
    frame_stats(scene)

    scene.step(1 / 60)
    stats = frame_stats(scene)

    assert sum(len(each) for each in scene.sets if each.model.clips) == count
    assert not scene.handles("frame")
    assert (stats.uploaded_bytes, stats.exempt_bytes) == (0, 0)


def test_a_seed_gives_one_belt():
    first, again, other = (load_scene("asteroids", count=50, seed=s).sets[0] for s in (1, 1, 2))

    assert np.array_equal(first.position, again.position)
    assert not np.array_equal(first.position, other.position)


def test_the_budget_scene_overruns_its_budget_and_catches_up(frame_stats):
    scene = load_scene("budget", side=20, swells=False)
    frame_stats(scene)
    scene.seek(4.0)
    frames = []
    for _ in range(30):
        scene.step(1 / 60)
        frames.append(frame_stats(scene, upload_budget=1000))

    assert frames[0].pending > 300
    assert frames[-1].pending == 0
    assert max(frame.uploaded_bytes for frame in frames) <= 1000


def test_the_world_is_planted_on_dry_land_and_the_keys_steer():
    scene = load_scene("world", count=1001)
    planted = [each for each in scene.sets if each.name in ("pine", "broadleaf", "boulder")]
    assert sum(map(len, planted)) == 1001
    assert min(each.position[:, 1].min() for each in planted) > 0

    scene.step(0)
    right_before, _, _ = scene.camera.axes()
    scene.keys_down.add("a")
    scene.step(0.5)

    assert np.dot(scene.camera.target - scene.camera.eye, right_before) < -10


def test_heights_lie_on_the_triangles_of_the_grid():
    rng = np.random.default_rng(0)
    x, z = np.meshgrid(np.arange(4.0), np.arange(3.0))
    heights = rng.normal(size=x.shape)
    mesh = grid_mesh(np.stack([x, heights, z], axis=-1), np.ones((*x.shape, 4)))
    weights = rng.dirichlet((1, 1, 1), len(mesh.indices))
    points = (mesh.positions[mesh.indices] * weights[:, :, None]).sum(axis=1)
    (cell_x, u), (cell_z, v) = (np.divmod(points[:, axis], 1) for axis in (0, 2))

    found = height_in_cells(heights, cell_z.astype(int), cell_x.astype(int), u, v)

    assert found == pytest.approx(points[:, 1], abs=1e-5)


@pytest.mark.parametrize(("mesh", "middle"), [(sphere(8, 4), 0), (column(), (0, 0.5, 0))])
def test_shapes_face_outwards(mesh, middle):
    a, b, c = mesh.positions[mesh.indices].swapaxes(0, 1)
    outwardness = (np.cross(b - a, c - a) * (a - middle)).sum(axis=1)

    assert outwardness.min() > -1e-6 and outwardness.sum() > 1


@pytest.mark.parametrize("count", [1, 400])
def test_no_two_buildings_of_the_city_are_alike_and_they_share_their_draws(count, frame_stats):
    scene = load_scene("city", count=count)
    models = scene.sets[0].model.models

    assert len({model.parts[0].mesh.positions.tobytes() for model in models}) == count
    assert frame_stats(scene).draw_calls <= 8


@pytest.mark.parametrize("count", [0, 1, 40])
def test_the_fleet_turns_to_the_light_and_sends_only_joints(count, frame_stats):
    scene = load_scene("fleet", count=count)
    arms, _, light = scene.sets
    frame_stats(scene)

    light.position = (30, 0, 1)
    scene.step(0)
    frame_stats(scene)
    scene.step(1 / 60)

    assert frame_stats(scene).uploaded_bytes == count * 5 * 4
    assert (abs(arms.joints[:, 0]) < 0.2).all() and light.draggable


@pytest.mark.parametrize("count", [0, 70_000])
def test_the_survey_has_the_count_asked_for_in_the_forms_that_take_least_room(count):
    scene = load_scene("survey", count=count)
    ((points, store, _),) = contents_of(scene).members.values()

    assert len(points) == count
    assert sum(each.itemsize * each.shape[1] for each in store.columns.values()) <= 16
    assert count == 0 or 100 < np.ptp(points.position[:, 1]) < 450
