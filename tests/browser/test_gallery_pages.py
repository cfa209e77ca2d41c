import shutil
from urllib.parse import urlencode

import pytest
from app_scenes import visit

import manymesh as mm
from manymesh.testing.pictures import pixels

SIZE, CAPTION_PX = (400, 280), 66
# Counts that the per-object path draws in good time too.
VIEWS = {
    "asteroids": {"count": 3000, "seed": 1, "t": 2},
    "cubes": {"count": 1200, "seed": 1, "t": 2, "ripple": 1},
    "grass": {"count": 4000, "seed": 1, "t": 2},
    "world": {"count": 150_000, "seed": 0, "t": 2},
    "city": {"count": 1500, "seed": 0, "t": 2},
}


@pytest.fixture(scope="module")
def page(module_pages):
    return module_pages.open("lab", size=SIZE)


def show(page, name, view):
    visit(page, "?" + urlencode({"scene": name, "paused": 1, "ui": 0, **view}))
    assert page.take_errors() == []
    return page.screenshot(), page.stats()


def above_the_text(picture):
    """Captions are in whichever font the machine has, so references leave them out."""
    return pixels(picture)[:-CAPTION_PX]


@pytest.mark.parametrize("name", VIEWS)
def test_a_scene_matches_its_reference_on_both_paths(name, page, assert_picture):
    instanced, few = show(page, name, VIEWS[name])
    per_object, many = show(page, name, {**VIEWS[name], "instancing": 0})

    assert_picture(above_the_text(instanced), f"gallery-{name}")
    assert_picture(per_object, instanced)
    assert many["draw_calls"] > 10 * few["draw_calls"]


def test_the_world_looks_the_same_ten_million_units_away(page, assert_picture):
    # A shadow map's texels are fixed to the world, so they fall differently on a shifted copy.
    view = {**VIEWS["world"], "shadows": 0}
    at_origin, _ = show(page, "world", view)
    far_away, _ = show(page, "world", {**view, "far_from_origin": 1})

    assert_picture(far_away, at_origin)
    assert page.step(3)["uploaded_bytes"] == 0


def test_the_budget_scene_tints_what_waits_and_what_was_just_sent(page, assert_picture):
    _, first = show(page, "budget", {"side": 40, "budget": 4000, "t": 3.7})
    assert (first["instances_drawn"], first["pending"]) == (1600, 0)
    frames = [page.step(1) for _ in range(21)]
    red, green, blue = above_the_text(page.screenshot()).astype(int).transpose(2, 0, 1)

    assert all(0 < frame["uploaded_bytes"] <= 4000 for frame in frames)
    assert 0 < frames[-1]["pending"] < frames[-2]["pending"]
    assert (red > blue + 60).sum() > 2000 and (green > red + 40).sum() > 500

    for _ in range(40):  # Redrawing stops the clock, and lets the queue drain.
        if not page.step(0)["uploaded_bytes"]:
            break
    assert page.stats()["pending"] == 0
    drained = above_the_text(page.screenshot())
    assert_picture(drained, "gallery-budget")
    unlimited = {"side": 40, "budget": 1_000_000, "t": 3.7 + 21 / 60, "instancing": 0}
    assert_picture(above_the_text(show(page, "budget", unlimited)[0]), drained)


def test_100_000_asteroids_take_at_most_8_draws_and_a_camera_move_uploads_nothing(pages):
    page = pages.open("asteroids", {"count": 100_000, "culling": 0}, size=(160, 90))
    first, before = page.stats(), page.screenshot()

    page.page.mouse.move(40, 40)
    page.page.mouse.down()
    page.page.mouse.move(90, 50)
    page.page.mouse.up()
    moved = page.step(1)

    assert page.screenshot() != before
    assert max(first["draw_calls"], moved["draw_calls"]) <= 8
    assert moved["instances_drawn"] >= 100_000
    assert (moved["uploaded_bytes"], moved["exempt_bytes"]) == (0, 0)
    assert not page.python("import sys; 'trimesh' in sys.modules")


SPIDERS = """
import numpy as np
import manymesh as mm

x, z = np.divmod(np.arange(1000), 25)
scene = mm.Scene(background="#0000ff")
position = np.column_stack([x - 20, 0 * x, z - 12])
scene.add(mm.load("spider.obj"), position=position, scale=0.005, lod=False)  # Levels add draws.
scene.camera.look_at((0, 0, 9), eye=(0, 3, 14))
"""


def test_1000_textured_spiders_take_at_most_one_draw_per_part(pages, corpus, tmp_path):

    folder = shutil.copytree(corpus / "models/assimp", tmp_path / "scene")
    (folder / "scene.py").write_text(SPIDERS)
    spider = mm.load(folder / "spider.obj")
    assert all(part.material.texture.data for part in spider.parts)

    page = pages.open(folder / "scene.py", size=(160, 90))
    stats = page.stats()
    red, green, blue = pixels(page.screenshot()).astype(int).reshape(-1, 3).T

    assert 0 < stats["draw_calls"] <= len(spider.parts)
    assert stats["images_pending"] == 0
    # Its materials are all one pale colour, so only the textures can make it dark brown.
    assert ((red > green) & (green >= blue) & (red < 130)).mean() > 0.02
    assert page.step(1)["uploaded_bytes"] == 0
