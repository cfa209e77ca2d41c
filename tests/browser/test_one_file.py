"""Scenes that leave as one HTML file."""

import pytest
import trimesh
from app_scenes import centre

import manymesh as mm
from manymesh.cli.main import main
from manymesh.site.driver import Browser
from manymesh.testing.pictures import pixels

MOST_BYTES = 15_000_000
RED, GREEN, BLUE = [255, 0, 0], [0, 255, 0], [0, 0, 255]
SCRIPT = """
import trimesh, manymesh as mm

p = mm.params(background="#0000ff")
scene = mm.Scene(background=p.background)
box = scene.add(trimesh.creation.box(), position=[[0, 0, 0]], color="red", unlit=True)
scene.camera.look_at((0, 0, 0), eye=(0, 0, 4))

@scene.on_click
def paint(hit):
    import palette

    box.color = palette.read("ü.txt")
"""
PALETTE = """
def read(name):
    import json5

    return json5.loads(open(name, encoding="utf-8-sig").read())["color"]
"""


def red_box(**options):
    scene = mm.Scene(**{"background": "blue", **options})
    scene.add(trimesh.creation.box(), position=[[0, 0, 0]], color="red", unlit=True)
    scene.camera.look_at((0, 0, 0), eye=(0, 0, 4))
    return scene


def double_click(browser: Browser, path, params=None, **options):
    """Also gives a list of whatever the page asks for beyond itself."""
    page, asked = browser.open(path.as_uri(), params, offline=True, **options), []
    page.page.on(
        "request", lambda each: each.url.startswith(("blob:", "data:")) or asked.append(each)
    )
    return page, asked


def canvas(page):
    return pixels(page.page.locator("canvas").first.screenshot())


def test_a_saved_page_opens_offline_with_its_camera_and_controls(manymesh_browser, tmp_path):
    scene, path = red_box(), tmp_path / "<b>&é #1.html"
    mm.page.note("About", "</script> one box")
    mm.page.chart("Size", {"box": 1})
    scene.on_click(print)
    with pytest.warns(UserWarning, match="does not keep the callbacks") as warned:
        scene.save(path)
    assert warned[0].filename == __file__
    assert [*tmp_path.iterdir()] == [path] and path.stat().st_size < MOST_BYTES
    assert "Mozilla Public License" in path.read_text(encoding="utf-8")

    page, asked = double_click(manymesh_browser, path, size=(800, 400))
    with page:
        before = canvas(page.ready())
        assert (centre(before), before[2, 2].tolist()) == (RED, BLUE)
        assert page.page.title() == "<b>&é #1 · manymesh"
        assert page.page.get_by_text("</script> one box").is_visible()
        assert not page.page.get_by_text("asteroids").count()
        assert not page.page.get_by_text("fps").is_visible()
        page.page.get_by_role("button", name="Inspector").click()
        page.page.get_by_role("button", name="Pause").click()
        before = canvas(page)
        page.page.mouse.move(100, 200)
        page.page.mouse.down()
        page.page.mouse.move(160, 240)
        page.page.mouse.up()
        page.step(0)
        assert ((moved := canvas(page)) != before).any(axis=2).mean() > 0.01
        link = page.page.evaluate("location.href")
        page.page.get_by_label("Reset the view").click()
        page.page.goto(link)
        page.step(0)
        assert "#eye=" in link and (canvas(page) != moved).any(axis=2).mean() < 0.002
        assert not asked


def test_an_exported_page_keeps_its_script_files_and_parameters(manymesh_browser, tmp_path, capsys):
    folder, path = tmp_path / "project", tmp_path / "out/box.html"
    folder.mkdir()
    (folder / "box.py").write_text(SCRIPT, encoding="utf-8")
    (folder / "palette.py").write_text(PALETTE)
    (folder / "ü.txt").write_text("{color: 'lime'}", encoding="utf-8-sig")
    (folder / "id_rsa").write_text("secret")

    assert main(["export", str(folder / "box.py"), str(path)]) == 0

    assert "id_rsa (the scene does not use it" in capsys.readouterr().out
    assert path.stat().st_size < MOST_BYTES
    page, asked = double_click(manymesh_browser, path, {"ui": 0, "background": "#fff"})
    with page:
        first = canvas(page.ready())
        assert (centre(first), first[2, 2].tolist()) == (RED, [255] * 3)
        page.page.mouse.click(160, 90)
        page.step()
        assert centre(canvas(page)) == GREEN
        assert page.python("import os; sorted(os.listdir('/scene'))") == [
            "box.py",
            "palette.py",
            "ü.txt",
        ]
        with pytest.raises(Exception, match="saved as one file, without the module sqlite3"):
            page.python("import sqlite3")
        assert not asked
