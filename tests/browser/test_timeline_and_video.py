"""The trajectory example from its one HTML file, and recordings."""

import runpy
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import av
import numpy as np
import pytest

import manymesh as mm
from manymesh.cli.main import main
from manymesh.testing.pictures import pixels

EXAMPLE = Path(__file__).resolve().parents[2] / "docs/examples/trajectory.py"
# The background counts frames in red, tenths of a second in green and fixed steps in blue.
COUNTING = """
import manymesh as mm

scene = mm.Scene()
counts = [0, 0, 0]

@scene.on_fixed_step(100)
def tick(t, dt):
    counts[2] += 1

@scene.on_frame
def paint(t, dt):
    counts[:2] = counts[0] + (dt > 0), int(t * 10)
    scene.background = [each / 255 for each in counts]
    assert t < 2, "time is up"
"""
COUNTED = [[k, k, 10 * k] for k in range(11)]


@pytest.fixture(scope="module")
def trajectory():
    return runpy.run_path(str(EXAMPLE))["scene"]


@pytest.fixture(scope="module")
def page(trajectory, manymesh_browser, tmp_path_factory):
    path = tmp_path_factory.mktemp("mailed") / "trajectory.html"
    trajectory.save(path)
    params, options = {"paused": 1, "t": 10}, {"size": (420, 400), "has_touch": True}
    with manymesh_browser.open(path.as_uri(), params, **options) as opened:
        yield opened.ready()


def wait_for_clock(page, seconds):
    page.page.locator(".mm-clock", has_text=f"{seconds} / 8.00 s").wait_for()


def test_the_timeline_lies_under_the_canvas_and_answers_keys_and_fingers(page):
    tab, slider = page.page, page.page.get_by_role("slider", name="Time")
    wait_for_clock(page, "2.00")  # The address's time, once round the loop.
    canvas, bar = (tab.locator(each).bounding_box() for each in ("canvas", ".mm-timeline"))
    assert bar["y"] == canvas["y"] + canvas["height"]

    tab.get_by_role("button", name="Step forward").tap()
    wait_for_clock(page, "2.03")
    for key, seconds in [("PageUp", "2.37"), ("ArrowLeft", "2.33"), (",", "2.30"), ("End", "8.00")]:
        slider.press(key)
        wait_for_clock(page, seconds)
    slider.tap()
    tab.wait_for_url(lambda url: abs(float(parse_qs(urlsplit(url).query)["t"][0]) - 4) < 0.1)

    tab.get_by_label("Speed").select_option("10")
    tab.get_by_role("button", name="Loop", pressed=True).tap()
    slider.press("Space")
    wait_for_clock(page, "8.00")
    tab.wait_for_url("**?paused=1&t=8")
    tab.get_by_role("button", name="Play the timeline").wait_for()


def test_a_frame_of_the_video_is_what_the_page_shows_at_its_time(page, trajectory, tmp_path):
    canvas = page.page.locator("canvas")
    box = canvas.bounding_box()
    width, height = (int(box[side]) for side in ("width", "height"))
    trajectory.record(tmp_path / "a.mp4", fps=1, size=(width, height + height % 2))
    with av.open(tmp_path / "a.mp4") as video:
        frames = [each.to_ndarray(format="rgb24")[:height].astype(int) for each in video.decode()]
    assert (len(frames), trajectory.time) == (9, 0)

    page.page.get_by_role("slider", name="Time").fill("7500")
    wait_for_clock(page, "6.00")
    page.step(0)
    shown = pixels(canvas.screenshot())[:height, :, :3]
    errors = [np.abs(frame - shown).mean() for frame in frames]
    assert np.argmin(errors) == 6
    assert errors[6] < np.median(errors) / 2


LOG = """
import numpy as np, manymesh as mm

p = mm.params(clock=["unix", "atomic"])
times = np.array([0, 1, 4]) * 1e-12 if p.clock == "atomic" else np.array([0, 1, 4]) + 1709280000
scene = mm.Scene()
scene.add_points((0, 0, 0), size_px=60).animate(color=["#f00", "#0f0", "#00f"], times=times)
"""


def test_the_timeline_shows_and_steps_a_recording_in_its_own_terms(open_scene, tmp_path):
    (tmp_path / "log.py").write_text(LOG)
    page = open_scene(tmp_path / "log.py", paused=1, ui=1, size=(320, 480))
    tab, slider = page.page, page.page.get_by_role("slider", name="Time")

    def assert_shows(clock, keyframe, rgb):
        tab.get_by_text(clock, exact=True).wait_for()
        tab.get_by_text(f"keyframe {keyframe}", exact=True).wait_for()
        page.step(0)
        picture = pixels(tab.locator("canvas").screenshot())
        assert picture[len(picture) // 2, 160, :3].tolist() == pytest.approx(rgb, abs=1)
        assert tab.locator(".mm-timeline").evaluate("(bar) => bar.scrollWidth") == 320

    assert_shows("1709280000.00 / 1709280004.00 s", 0, [255, 0, 0])
    tab.get_by_role("button", name="Step forward").click()
    assert_shows("1709280001.00 / 1709280004.00 s", 1, [0, 255, 0])
    tab.wait_for_url("**t=1709280001")

    tab.evaluate("manymesh.set('clock', 'atomic')")
    slider.press("End")
    assert_shows("4.00 / 4.00 ps", 2, [0, 0, 255])
    slider.fill("2500")
    assert_shows("1.00 / 4.00 ps", 1, [0, 255, 0])
    tab.wait_for_url("**t=1e-12")
    assert tab.get_by_label("Speed").locator(":checked").inner_text() == "in 10 s"


def test_a_video_runs_from_the_first_keyframe_to_the_last(tmp_path):
    scene = mm.Scene()
    dot = scene.add_points((0, 0, 0), size_px=99)
    dot.animate(color=["#f00", "#0f0", "#fff", "#00f"], times=np.arange(4) * 0.3)
    scene.record(tmp_path / "frames", fps=10, size=(16, 8))
    frames = colors(tmp_path / "frames")
    assert (len(frames), frames[::3]) == (10, [[255, 0, 0], [0, 255, 0], [255] * 3, [0, 0, 255]])


def colors(folder):
    return [pixels(each)[0, 0, :3].tolist() for each in sorted(folder.iterdir())]


def test_callbacks_run_once_for_each_frame_in_this_process(tmp_path):
    exec(COUNTING, names := {})
    names["scene"].record(tmp_path / "frames", seconds=1.1, fps=10, size=(16, 8), scale=2)
    assert colors(tmp_path / "frames") == COUNTED
    assert pixels(tmp_path / "frames/frame_00010.png").shape[:2] == (16, 32)
    assert names["scene"].time == 1


def test_the_command_records_a_script_and_keeps_the_last_recording_if_it_fails(tmp_path, capsys):
    (tmp_path / "scene.py").write_text(COUNTING)
    command = ["record", str(tmp_path / "scene.py"), "-o", str(tmp_path / "frames")]
    command += ["--seconds", "1.1", "--fps", "10", "--size", "16x8"]
    assert main(command) == 0
    assert "11/11" in capsys.readouterr().err
    assert main([*command, "-p", "t=1.75"]) == 1
    assert "time is up" in capsys.readouterr().err
    assert colors(tmp_path / "frames") == COUNTED
