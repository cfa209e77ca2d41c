"""A saved table, explored offline by someone who has only the file."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from manymesh.render.view import View
from manymesh.testing.pictures import pixels

EXAMPLE = Path(__file__).resolve().parents[2] / "docs/examples/cells.py"
EYE = "eye=0,0,45&target=0,0,0"


def test_one_can_recolour_filter_lasso_a_cluster_and_download_its_rows(
    manymesh_browser, tmp_path, monkeypatch
):
    assert len(EXAMPLE.read_text().splitlines()) <= 10
    monkeypatch.chdir(tmp_path)
    made = runpy.run_path(str(EXAMPLE))
    cells, camera = pd.DataFrame(made["cells"]), made["scene"].camera
    address = (tmp_path / "cells.html").as_uri()

    with manymesh_browser.open(address, {"msaa": 0}, offline=True, size=(1000, 640)) as opened:
        page = opened.ready().page
        page.evaluate(f"location.hash = {EYE!r}")
        canvas, panel = page.locator("canvas").first, page.get_by_role("group", name="Data")

        def count_of(color):
            opened.step(0)
            return (pixels(canvas.screenshot())[:, :520, :3] == color).all(axis=2).sum()

        red, darkest = (0xD6, 0x27, 0x28), (0, 0, 4)
        assert count_of(red) > 1000
        panel.get_by_role("checkbox", name="D").uncheck()
        assert count_of(red) == count_of(darkest) == 0
        panel.get_by_label("Colour by").select_option("score")
        panel.get_by_label("Colour map").select_option("magma")
        for label, text in ("Colours from", "0.4"), ("score from, exactly", "0.25"):
            panel.get_by_label(label).fill(text), page.keyboard.press("Enter")
        assert count_of(darkest) > 1000
        shows = (cells.kind != "D") & (cells.score >= 0.25)
        expect(panel.get_by_role("status")).to_have_text(f"{shows.sum():,} of 60,000 rows shown")
        assert "#eye=" in page.url and "&color=" in page.url and "&filter=" in page.url

        box = canvas.bounding_box()
        camera.look_at((0, 0, 0), eye=(0, 0, 45))
        clip = View.of(camera, (box["width"], box["height"])).to_clip(made["xyz"])
        at_px = (clip[:, :2] / clip[:, 3:] * (1, -1) + 1) / 2 * (box["width"], box["height"])
        offsets = at_px - (centre := np.median(at_px[cells.kind == "A"], axis=0).round())
        page.get_by_role("button", name="Select, cut or measure").click()
        corners = centre + (box["x"], box["y"]) + 50 * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
        page.mouse.move(*corners[-1]), page.mouse.down()
        for corner in corners:
            page.mouse.move(*corner)
        page.mouse.up()
        expected = cells[shows & (abs(offsets).sum(axis=1) < 50)]
        assert (expected.kind == "A").sum() > 4000
        expect(panel.get_by_role("status")).to_contain_text(f"{len(expected):,} selected")
        expect(panel.get_by_role("row")).to_have_count(51)

        with page.expect_download() as download:
            panel.get_by_role("button", name="Download").click()
        rows = pd.read_csv(download.value.path())
        assert rows.to_dict("list") == expected.to_dict("list")
