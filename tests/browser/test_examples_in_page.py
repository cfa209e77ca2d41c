"""The examples in docs/examples, used as their readers would use them."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from app_scenes import ask

import manymesh as mm
from manymesh.gallery import SCENES
from manymesh.testing.pictures import pixels

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "docs/examples"


@pytest.fixture
def plain_host(tmp_path):
    command = [sys.executable, "-u", "-m", "http.server", "0", "--bind", "127.0.0.1"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            yield re.search(r"http://[\d.:]+/", server.stdout.readline()).group()
        finally:
            server.terminate()


def pixel_of(point, camera, size):
    right, up, back = np.array(camera.axes()) @ (np.asarray(point) - camera.eye)
    px_per_slope = size[1] / 2 / np.tan(np.radians(camera.fov_degrees) / 2)
    return size[0] / 2 - right / back * px_per_slope, size[1] / 2 + up / back * px_per_slope


def test_the_orbits_run_from_a_sub_path_of_a_plain_host(
    pages, plain_host, tmp_path, assert_picture
):
    subprocess.run(
        [
            sys.executable,
            "-m",
            "manymesh",
            "export",
            EXAMPLES / "orbit.py",
            "some/where",
            "--no-browser",
        ],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(ROOT / "py_src")},
        check=True,
    )
    url = f"{plain_host}some/where/"

    page = pages.open(url, {"t": 1}, size=(400, 225))
    heavier = pages.open(url, {"t": 1, "n": 500, "gm": 2000})

    assert_picture(page.screenshot(), "example-orbit")
    assert heavier.step(2)["uploaded_bytes"] > 0
    assert 400 < heavier.stats()["instances_drawn"] <= 501
    fetched = page.page.evaluate("performance.getEntriesByType('resource').map((e) => e.name)")
    assert fetched and all(name.startswith(url) for name in fetched)


def test_a_click_shows_the_history_of_the_pallet_under_it(pages):
    with (EXAMPLES / "warehouse.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if int(row["minute"]) <= 365]
    assert sum(row["event"] == "leave" for row in rows) > 20
    # By then others have left and their slots are in use again.
    moves = [row for row in rows if row["event"] == "move"]
    wanted = moves[-1]
    top = np.array([float(wanted[axis]) for axis in "xyz"]) + np.array([0, 0.5, 0])

    page = pages.open(EXAMPLES / "warehouse.py", {"t": 365 / 20, "ui": 0}, size=(1000, 600))
    assert page.stats()["pending"] > 0
    for _ in range(20):
        stats = page.step(0)
        assert stats["uploaded_bytes"] <= 1024
        if not stats["pending"]:
            break
    assert stats["pending"] == 0

    # With its controls, a paused page sends the rest by itself.
    page = pages.open(EXAMPLES / "warehouse.py", {"t": 365 / 20, "ui": 1}, size=(1000, 600))
    page.page.wait_for_function("manymesh.stats().pending === 0")
    camera = mm.testing.load_scene(EXAMPLES / "warehouse.py").camera
    canvas = page.page.locator("canvas").first
    box = canvas.bounding_box()
    x, y = pixel_of(top, camera, (box["width"], box["height"]))
    canvas.click(position={"x": x, "y": y})

    page.page.get_by_text(wanted["pallet"]).first.wait_for()
    shown = page.page.inner_text("body")
    assert re.findall(r"P\d{3}", shown) == [wanted["pallet"]] * 2
    assert re.search(rf"{wanted['minute']}\s+{wanted['pallet']}\s+move", shown)


def test_a_sleeper_at_survey_coordinates_turns_red_when_clicked(pages, assert_picture):
    scene = mm.testing.load_scene(EXAMPLES / "sleepers.py")
    size = (400, 225)
    x, y = pixel_of(scene.sets[0].position[8], scene.camera, size)
    page = pages.open(EXAMPLES / "sleepers.py", size=size)

    page.page.mouse.click(x, y)
    page.step(1)

    red, green, _ = pixels(page.screenshot())[int(y), int(x)]
    assert red > 100 and green < 20
    assert_picture(page.screenshot(), "example-sleepers")


def left_of_the_colour_bar(page):
    """Its labels are in whichever font the machine has."""
    return pixels(page.screenshot())[:, :-85]


def test_the_molecule_names_the_atom_under_the_pointer(pages, assert_picture):
    script, size = EXAMPLES / "molecule.py", (560, 300)
    assert len(script.read_text("utf-8").splitlines()) <= 15
    scene = mm.testing.load_scene(script)
    atoms, bonds = scene.sets
    assert len(bonds) == len(atoms) - 1  # A chain with branches, and no ring.
    page = pages.open(script, size=size)
    assert_picture(left_of_the_colour_bar(page), "example-molecule")

    target, eye = ask(page, "np.array([scene.camera.target, scene.camera.eye]).tolist()")
    scene.camera.look_at(target, eye=eye)  # The page has framed it.
    page.page.mouse.move(*pixel_of(atoms.position[-1], scene.camera, size))

    page.page.get_by_role("tooltip").filter(has_text="Ala 12 CB").wait_for(timeout=30_000)


def test_the_flow_is_in_the_gallery(pages, assert_picture):
    assert len(SCENES["flow"].read_text("utf-8").splitlines()) <= 15
    assert_picture(left_of_the_colour_bar(pages.open("flow", size=(480, 300))), "gallery-flow")
