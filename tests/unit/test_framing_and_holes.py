"""What the automatic camera looks at, and what a pick passes through."""

import copy

import numpy as np
import pytest
from model_files import png

import manymesh as mm
from manymesh.gallery.shapes import sphere
from manymesh.testing import MockGL

SQUARE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
CARD = mm.Mesh(SQUARE, [(0, 1, 2), (0, 2, 3)], uvs=[(0, 1), (1, 1), (1, 0), (0, 0)])
FAR_APART = [(0, 0, 0), (1000, 0, 0)]


def rendered(scene):
    renderer = mm.Renderer(MockGL(), size=(200, 200))
    renderer.render(scene)
    return renderer


@pytest.mark.parametrize("way", ["add", "draw"])
def test_framing_leaves_out_hidden_instances(way):
    scene = mm.Scene()
    getattr(scene, way)(CARD, position=FAR_APART, visible=[True, False])
    rendered(scene)
    assert abs(scene.camera.target).max() < 0.5 and scene.camera.distance < 5


def test_a_scene_that_starts_all_hidden_is_framed_whole():
    scene = mm.Scene()
    cards = scene.add(CARD, position=FAR_APART, visible=False)
    rendered(scene)
    assert cards.bounds(hidden=False) is None
    cards.visible = True
    assert rendered(scene) and scene.stats.instances_drawn == 2 and scene.camera.distance < 2000


def test_the_near_plane_uses_the_room_before_a_framed_scene_and_never_cuts_it():
    scene = mm.Scene()
    camera = scene.camera
    scene.add(sphere(8, 4), scale=50)
    rendered(scene)
    assert camera.clip_range()[0] == pytest.approx(camera.distance / 10)
    camera.look_at((0, 0, 0), eye=(0, 0, scene.bounds()[1, 2] + 1))
    assert camera.clip_range()[0] < 1
    camera.zoom(0.5)
    assert camera.clip_range()[0] == pytest.approx(camera.distance / 200)


def test_a_camera_that_a_script_placed_keeps_its_near_plane():
    scene = mm.Scene()
    scene.add(CARD)
    scene.camera.look_at((0, 0, 0), eye=(0, 0, 200))
    rendered(scene)
    assert scene.camera.clip_range()[0] == 1


def picked(points, texture, mesh=CARD, layer=0, **look):
    scene = mm.Scene()
    material = mm.Material(texture=texture, **{"alpha_mode": "cutout", **look})
    scene.add(mesh, name="fence", layer=layer, material=material)
    scene.add(CARD, name="wall", position=(0, 0, -1), scale=9)
    scene.camera.fov_degrees = 90
    scene.camera.look_at((0, 0, 0), eye=(0, 0, 1))
    renderer = rendered(scene)
    renderer.render(scene)
    return [renderer.pick(*point).name for point in points]


def test_a_pick_passes_through_a_cutouts_holes_only():
    pixels = np.zeros((2, 2, 4), np.uint8)
    pixels[0, 0] = 255
    corner, points = mm.Texture(pixels=pixels), [(50, 50), (150, 50), (50, 150)]
    assert picked(points, corner) == ["fence", "wall", "wall"]
    assert picked(points, corner, alpha_mode="opaque") == ["fence"] * 3
    layers = [corner, mm.Texture(pixels=pixels[::-1])]
    assert picked(points, layers, layer=1) == ["wall", "wall", "fence"]
    shifted = mm.Mesh(SQUARE, CARD.indices, uvs=CARD.uvs + np.array([1, 0]))
    assert picked(points, corner, shifted, wrap_u="mirror") == ["wall", "fence", "wall"]


def test_an_image_that_the_mock_cannot_decode_counts_as_solid():
    assert picked([(50, 50)], mm.Texture(png(0, 0, 0, 0))) == ["fence"]


def test_glass_that_is_gone_leaves_no_buffers():
    gl, scene = MockGL(), mm.Scene()
    renderer, look = mm.Renderer(gl), mm.Material(alpha_mode="blend", double_sided=True)

    def objects_after_one_more():
        glass = scene.add(sphere(8, 4), material=look)
        renderer.render(scene)
        scene.remove(glass)
        renderer.render(scene)
        return gl.live_objects()

    assert objects_after_one_more() == objects_after_one_more()


@pytest.mark.parametrize("clone", [lambda scene: scene, copy.deepcopy])
def test_a_camera_that_would_frame_its_scene_zooms_and_orbits_from_there(clone):
    scene = mm.Scene()
    scene.add_points([(1000, 0, 0), (1100, 50, 0)])
    scene, shown = clone(scene), copy.deepcopy(scene)
    mm.Renderer(MockGL(), size=(160, 90)).render(shown)
    framed = shown.camera
    scene.camera.orbit(1, 0)
    scene.camera.zoom(0.5)
    assert scene.camera.target == pytest.approx(framed.target)
    assert scene.camera.distance == pytest.approx(framed.distance / 2)


def test_flat_data_is_still_faced_after_a_zoom_from_the_top():
    scene = mm.Scene()
    scene.add_points([(0, 0, 0), (100, 50, 0)])
    scene.camera.view("top")
    scene.camera.zoom(0.5)
    assert scene.camera.axes()[2] == pytest.approx((0, 0, 1))
