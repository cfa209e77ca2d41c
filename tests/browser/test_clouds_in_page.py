"""A survey in one exported file, which has to carry its decoders, and others dropped on it."""

import sys
from pathlib import Path

from playwright.sync_api import expect
from test_one_file import canvas, double_click
from test_viewer_page import SCENE, drop

from manymesh.site.export import export_page

sys.path.insert(0, str(Path(__file__).parents[1] / "unit"))
from las_kit import FOLDER, XYZ


def coloured(page):
    """Pixels of the survey, which are never as blue as the background."""
    red, green, blue = canvas(page).astype(int).transpose(2, 0, 1)[:3]
    return (red + green > 3 * blue).sum()


def test_an_exported_survey_opens_offline_and_survives_a_damaged_one(manymesh_browser, tmp_path):
    export_page(FOLDER / "survey.copc.laz", tmp_path / "a.html")
    page, asked = double_click(
        manymesh_browser, tmp_path / "a.html", {"ui": 1, "size_px": 2}, size=(900, 500)
    )
    with page:
        small = coloured(page.ready())
        page.page.evaluate("manymesh.set('size_px', 8)")
        assert coloured(page) > 5 * small > 0
        expect(page.page.get_by_role("button", name="Data", exact=True)).to_be_visible()

        data = (FOLDER / "survey-3.laz").read_bytes()
        drop(page, {"cut.laz": data[:-200]}, "cut short or damaged")
        drop(page, {"whole.laz": data}, "whole.laz places 300 points")
        last = page.python(f"{SCENE}scene.sets[0].position[-1].tolist()")
        assert abs(last - XYZ[-1]).max() < 1e-6 and not asked
