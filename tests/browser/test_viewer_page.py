"""Packs dropped on the real page. Pictures of other people's packs are measured, never kept."""

import json
import sys
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from manymesh.cli.main import main
from manymesh.resources import data_dir
from manymesh.testing.pictures import pixels

sys.path.insert(0, str(Path(__file__).parents[1] / "unit"))
from mtr_kit import (
    MANIFEST,
    OLD_PROPERTIES,
    PROPERTIES,
    clean_files,
    legacy_files,
    old_part,
    part,
    repaint_files,
    vehicle,
    wall,
    written,
    zipped,
)

DROP = """async (files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, base64] of Object.entries(files)) {
    const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
    dataTransfer.items.add(new File([bytes], name));
  }
  dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
}"""
SCENE = "import sys, manymesh as mm; scene = sys.modules['__scene__'].scene\n"


def drop(page, files, shows):
    page.page.evaluate(DROP, {name: b64encode(data).decode() for name, data in files.items()})
    page.page.get_by_text(shows).first.wait_for(state="attached", timeout=60_000)
    page.step(0)


def look(page, target, eye):
    page.python(f"{SCENE}scene.camera.look_at(target, eye)", target=target, eye=eye)
    page.step(0)
    return pixels(page.page.locator("canvas").first.screenshot()).astype(int)


def set_control(page, name, value):
    page.page.evaluate("([name, value]) => manymesh.set(name, value)", [name, value])


def is_magenta(picture):
    red, green, blue = np.moveaxis(picture, -1, 0)
    return (red > 110) & (red > 3 * green) & (blue > 1.3 * green)


@pytest.fixture(scope="module")
def page(module_pages):
    return module_pages.open("viewer", {"ui": 1}, size=(1000, 500))


def test_our_own_pack_shows_upright_with_its_parts_and_problems_as_text(page):
    files = clean_files()
    files[PROPERTIES]["parts"][0]["names"].append("<img src=x>")
    files[MANIFEST] = json.dumps(files[MANIFEST]) + "// by me"
    drop(page, {"tram.zip": zipped(files, "My Tram/")}, shows="MTR's proposed rules")
    text = page.page.locator("body").text_content()
    assert "'<img src=x>' is not a group" in text and "DOOR_PART" in text

    picture = look(page, [0, 2, 131.5], [8, 2, 131.5])
    height, width, _ = picture.shape
    upper, lower = (picture[height // 2 + rows, width // 2] for rows in (-30, 30))
    assert upper[0] > 150 > 5 * upper[2] and lower[2] > 150 > 5 * lower[0]

    set_control(page, "night", True)
    assert look(page, [0, 2, 131.5], [8, 2, 131.5])[height // 2 - 30, width // 2, 0] < upper[0] / 2


IN_VIEW = """(element) => {
  const { left, top, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(left + width / 2, top + height / 2));
}"""


def test_problems_are_counted_at_the_top_and_a_clicked_part_comes_into_view(page):
    files = clean_files()
    files[PROPERTIES]["parts"][:0] = [part(f"gone{number}") for number in range(30)]
    long_name = "Very Long Regional Express Unit With Two Decks (second class)"
    files[MANIFEST]["vehicles"].append({"id": "other", "name": "Other", "length": "x"})
    vehicle(files)["name"] = long_name
    drop(page, {"faulty.zip": zipped(files)}, shows="gone29")
    set_control(page, "night", False)
    tally = page.page.get_by_role("button", name="2 errors, 31 warnings")
    assert tally.evaluate(IN_VIEW)
    menu = page.page.locator("[data-name=car1] .mm-menu > span")
    assert menu.evaluate("(e) => [e.textContent, e.scrollWidth, e.scrollHeight]") == [
        long_name,
        *menu.evaluate("(e) => [e.clientWidth, e.clientHeight]"),
    ]
    tally.click()
    assert page.page.locator(".mm-problems .mm-is-error").first.evaluate(IN_VIEW)

    look(page, [0, 2, 131.5], [8, 2, 131.5])
    page.page.locator("canvas").first.click()
    marked = page.page.locator(".mm-marked")
    assert marked.text_content().startswith("body") and marked.evaluate(IN_VIEW)


def test_a_display_shows_the_typed_destination_upright_and_from_left_to_right(page):
    files = legacy_files()
    files[OLD_PROPERTIES]["parts"].append(old_part("sign", display={"color": "FF00FF"}))
    drop(page, {"old.zip": zipped(files)}, shows="Cab (Double)")
    field = page.page.locator("[data-name=destination] input")
    field.fill("L")
    field.press("Enter")
    page.step(0)
    ink = is_magenta(look(page, [0, 2.5, 139.5], [0, 2.5, 141]))
    rows, columns = (np.flatnonzero(ink.any(axis=axis)) for axis in (1, 0))
    letter = ink[rows[0] : rows[-1], columns[0] : columns[-1]]
    height, width = letter.shape
    assert height > 80 and letter[:, width // 8].mean() > 0.9 and letter[-6].mean() > 0.9
    assert not letter[: height // 2, width * 2 // 3 :].any()


def test_screenshot_says_when_nothing_of_a_pack_is_shown(tmp_path, capsys):
    arguments = ["screenshot", str(written(repaint_files(), tmp_path / "pack"))]
    with ThreadPoolExecutor() as thread:  # Playwright is already running on this one.
        assert thread.submit(main, [*arguments, "-o", str(tmp_path / "a.png")]).result() == 0
    assert "No model of this pack can be shown. It only repaints" in capsys.readouterr().err
    picture = pixels((tmp_path / "a.png").read_bytes()).astype(int)
    assert picture[400, 640].tolist() == [0, 160, 0]
    assert (abs(picture[:100] - (255, 180, 84)).sum(axis=2) < 40).sum() > 300  # The banner.


def test_a_link_opens_a_pack_of_the_site(pages):
    files = {"packs/my tram.zip": zipped(clean_files())}
    params = {"ui": 1, "pack": "packs/my tram.zip"}
    linked = pages.open("viewer", params, files=files, size=(1000, 500))
    assert "DOOR_PART" in linked.page.locator("body").text_content()
    assert linked.stats()["instances_drawn"] > 0


def test_clicking_a_placed_copy_shows_its_row_and_a_bad_pack_keeps_the_scene(page):
    table = b"x,y,z,owner\n0,0,0,Ann\n0,0,5,<b>Bo</b>\n"
    drop(page, {"wall.obj": wall(0).encode(), "walls.csv": table}, shows="places 2 copies")
    look(page, [0, 1, 5], [9, 1, 5])
    drop(page, {"cut.zip": zipped({MANIFEST: "{\n"})}, shows="ends too soon")
    page.page.locator("canvas").first.click(force=True)
    page.page.get_by_text("<b>Bo</b>").first.wait_for(state="attached")


def zip_of(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return zipped({path.relative_to(folder).as_posix(): path.read_bytes() for path in paths})


def column_of_hits(page, z):
    """Group -> the heights at which it is seen, going down the picture at this place."""
    height, width, _ = look(page, [0, 0.8, z], [4, 0.8, z]).shape
    hits = page.python(
        f"{SCENE}hits = (mm.page.renderer.pick(x, y) for y in rows)\n"
        "[(hit.name if hit.set else hit.group, hit.point[1]) for hit in hits if hit]",
        x=width / 2,
        rows=list(range(height // 3, height, 8)),
    )
    heights = {}
    for name, y in hits:
        heights.setdefault(name, []).append(y)
    return heights


def test_the_tgv_stands_on_the_us_rails_and_opens_its_doors(page, corpus):
    names = ("france-tgv-duplex", "us-metro-rails")
    drop(page, {f"{name}.zip": zip_of(corpus / "packs" / name) for name in names}, "car1_outside")

    # The head is at z = 140. The first coach's leading bogie is 26.1 m behind it.
    heights = column_of_hits(page, 113.9)
    assert list(heights)[:3] == ["car2_outside", "bogie_NORMAL", "dc_metro_rail_1"]
    assert min(heights["bogie_NORMAL"]) - max(heights["dc_metro_rail_1"]) < 0.2

    # The nose has a magenta logo on white, but only with V the right way up.
    nose = look(page, [0, 1.75, 136.4], [4, 1.75, 136.4])
    assert is_magenta(nose).mean() > 0.005
    assert (nose.min(axis=2) > 190).mean() > 0.4

    # The logo's sheet is mostly clear, and a click beside the letters belongs to the body.
    look(page, [0, 2.5, 128], [8, 2.5, 128])
    page.page.locator("canvas").first.click()
    assert page.page.locator(".mm-marked td").first.text_content() == "car1_outside"

    def door_middle_metres():
        door = is_magenta(look(page, [1.5, 1.8, 98], [6.5, 1.8, 98]))
        columns = np.flatnonzero(door.mean(axis=0) > 0.1)
        metres_per_pixel = 2 * 5 * np.tan(np.radians(20)) / len(door)
        return (columns[0] + columns[-1] - door.shape[1]) / 2 * metres_per_pixel

    shut = door_middle_metres()
    set_control(page, "doors", True)
    page.python(f"{SCENE}scene.step(mm.rail.DOOR_SECONDS)")
    assert door_middle_metres() - shut == pytest.approx(18 / 16, abs=0.05)


def test_a_slider_moves_a_joint_of_a_dropped_robot(page):
    folder = data_dir("assets") / "fleet"
    drop(page, {each.name: each.read_bytes() for each in folder.iterdir()}, "shoulder")
    upright = look(page, (0.3, 0, 0.7), (0.3, -3, 0.7))

    page.page.get_by_label("shoulder: slider").press("End")
    page.page.wait_for_url("**shoulder=1.7*")
    bent = look(page, (0.3, 0, 0.7), (0.3, -3, 0.7))

    shown = (abs(each - each[0, 0]).max(axis=2) > 30 for each in (upright, bent))
    (tall, narrow), (low, wide) = (np.ptp(np.nonzero(each), axis=1) for each in shown)
    assert tall > 3 * narrow and wide > 2 * low
