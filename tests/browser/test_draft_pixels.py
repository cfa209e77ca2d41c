"""Drafts and finished pictures on a real context, and in the page."""

import base64
import io
from pathlib import Path

import numpy as np
import pytest
from app_scenes import ask
from PIL import Image
from playwright.sync_api import expect
from test_effects_pixels import NEW_CANVAS

from manymesh.site.recording import Recording, record_subject
from manymesh.site.site import Subject
from manymesh.testing import pictures

HERE = Path(__file__).parent
SCENES = (HERE.parent / "unit/draft_scenes.py").read_text()
# A test's answer comes only in a later task.
FINISH = """async () => {
  for (let sent = 0; ; await new Promise((done) => setTimeout(done))) {
    const isFinished = pyodide.runPython("renderer.refine().finished");
    sent += pyodide.runPython("renderer.work.primitives");
    canvas.getContext("webgl2").readPixels(0, 0, 1, 1, 0x1908, 0x1401, new Uint8Array(4));
    if (isFinished) return sent;
  }
}"""


class Stage:
    def __init__(self, page):
        self.page = page

    def again(self, code=""):
        data = self.page.python(f"{code}\nshoot(scene, finish=False)")
        return np.frombuffer(base64.b64decode(data), np.uint8).reshape(180, 320, 3).astype(int)

    def whole(self, kind, count, code=""):
        return self.again(f"renderer.draw_budget = 0\nscene, _ = build({kind}, {count})\n{code}")

    def draft(self, share):
        """Of the scene that was last drawn whole."""
        self.total = self.page.python("scene.stats.triangles")
        return self.again(f"renderer.draw_budget = {int(self.total * share)}")

    def finished(self):
        self.sent = self.page.page.evaluate(FINISH)
        return self.again()


@pytest.fixture(scope="module")
def shared_stage(module_pages):
    page = module_pages.bare()
    page.page.evaluate(NEW_CANVAS)
    page.python((HERE / "effects_stage.py").read_text() + SCENES)
    return Stage(page)


@pytest.fixture
def stage(shared_stage):
    yield shared_stage
    assert shared_stage.page.take_errors() == []


def is_covered(picture):
    return (picture != picture[0, 0]).any(axis=2)


def blocks(values):
    return values[:176].reshape(22, 8, 40, 8, -1).mean(axis=(1, 3))


def block_difference(first, second):
    either = blocks(is_covered(first) | is_covered(second))[..., 0] > 0
    return abs(blocks(first) - blocks(second))[either].mean()


def test_a_twentieth_of_a_terrain_looks_like_it_has_no_holes_and_does_not_flicker(stage):
    whole = stage.whole("terrain", 200_000, "scene.camera.zoom(0.7)")
    draft = stage.draft(1 / 20)
    assert block_difference(draft, whole) <= 6
    inside = np.kron(blocks(is_covered(whole))[..., 0] == 1, np.ones((8, 8), bool))
    assert inside.sum() > 4000 and (~is_covered(draft)[:176][inside]).mean() < 0.002
    for _ in range(4):
        before, draft = draft, stage.again("scene.camera.orbit(1e-4, 0)")
        assert block_difference(draft, before) < 0.5


@pytest.mark.parametrize(
    ("kind", "count", "most"),
    [
        ("boxes", 20_000, 18),
        ("confetti", 20_000, 18),
        ("many_meshes", 12_000, 18),
        ("shadowed", 8000, 18),
        ("spheres", 40_000, 18),
        ("glass", 30_000, 18),
        ("lines", 60_000, 6),
        ("keyframes", 60_000, 6),
        ("filtered", 60_000, 6),
        ("one_mesh", 60_000, 6),
        ("one_cloud", 200_000, 6),
    ],
)
def test_a_draft_looks_like_the_whole_and_is_finished_to_it(stage, kind, count, most):
    whole = stage.whole(kind, count)
    draft = stage.draft(1 / 20)
    assert 0 < block_difference(draft, whole) <= most
    for angle_rad in 1e-4, -1e-4:  # It does not flicker.
        before, draft = draft, stage.again(f"scene.camera.orbit({angle_rad}, 0)")
        assert block_difference(draft, before) < 0.5
    stage.again("renderer.draw_budget *= 4")
    # Where two samples have exactly the same depth, the other may win.
    assert (stage.finished() != whole).any(axis=2).mean() < 0.0005


def test_a_set_that_is_rewritten_in_every_frame_has_a_steady_draft_of_its_latest_values(stage):
    stage.whole("terrain", 200_000, "points = scene.sets[0]")
    draft, changes = stage.draft(1 / 20), []
    for _ in range(12):
        before, draft = draft, stage.again("points.position = points.position + np.float32(1e-4)")
        changes.append(block_difference(draft, before))
    assert sorted(changes)[-2] < 0.5  # Its sample changes once, when it gives up its order.
    draft = stage.again("points.position = points.position[:, ::-1] * np.float32(0.8)")
    assert block_difference(draft, stage.again("renderer.draw_budget = 0")) <= 6


def test_the_inside_of_a_solid_block_is_skipped(stage):
    whole = stage.whole("block", 40**3)
    stage.draft(1 / 25)
    assert (abs(stage.finished() - whole) > 16).sum() == 0
    assert stage.sent < 0.7 * stage.total


def test_the_page_drafts_while_it_moves_finishes_at_rest_and_saves_no_draft(pages):
    def canvas(after):
        url = browser.evaluate(f"{after}.then(() => document.querySelector('canvas').toDataURL())")
        return pixels(base64.b64decode(url.partition(",")[2]))

    def pixels(png):
        return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))

    script = f"{SCENES}\nscene = mm.Scene()\nlines(scene, 20_000)\nturn = [0.0]\n"
    script += "scene.on_frame(lambda t, dt: turn[0] and scene.camera.orbit(dt, 0))"
    page = pages.script(script, {"paused": None, "ui": None, "draw_budget": 4000}, size=(900, 420))
    browser, bar = page.page, page.page.get_by_role("progressbar", name="Finishing the picture")
    assert page.stats()["finished"]
    ask(page, "turn.__setitem__(0, 1.0)")
    expect(browser.get_by_text("in draft", exact=True)).to_be_visible()
    assert page.stats()["progress"] == 0
    ask(page, "turn.__setitem__(0, 0.0)")
    browser.wait_for_function("manymesh.stats().finished")
    expect(bar).to_be_hidden()

    browser.evaluate("manymesh.set('paused', true)")
    ask(page, "scene.camera.orbit(0.5, 0)")
    draft = canvas("manymesh.step(0)")
    assert 0 < page.step(2)["progress"] < 1
    expect(bar).to_be_visible()
    with browser.expect_download() as download:
        browser.get_by_label("Save a PNG").click()
    whole = canvas("manymesh.set('draw_budget', 0).then(() => manymesh.step(0))")
    assert (pixels(download.value.path().read_bytes()) != whole).mean() < 0.0005
    assert (draft != whole).mean() > 0.005


def test_no_draft_reaches_a_video(tmp_path):
    script = f"{SCENES}\nscene = mm.Scene()\nlines(scene, 20_000)\n"
    (tmp_path / "a.py").write_text(
        script + "scene.on_frame(lambda t, dt: scene.camera.orbit(dt, 0))"
    )

    def frames(draw_budget):
        recording = Recording(tmp_path / str(draw_budget), 0.3, 10, (320, 180), 1)
        record_subject(Subject.named(tmp_path / "a.py"), recording, {"draw_budget": draw_budget})
        return np.array([pictures.pixels(each) for each in sorted(recording.path.iterdir())])

    whole = frames(0)
    assert (whole[0] != whole[2]).mean() > 0.005
    assert (frames(4000) != whole).mean() < 0.0005
