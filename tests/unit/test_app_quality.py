"""What the page gives up for a slow or a small device."""

import itertools
from unittest.mock import Mock

import pytest

import manymesh as mm
from manymesh.app import canvas, showing
from manymesh.app.panels import Panels
from manymesh.app.showing import DRAWN

EFFECTS = "scene.shadows = scene.bloom = True\n"
ALL = 4, True, True


@pytest.fixture(autouse=True)
def script_s(monkeypatch):
    """What the clock says that each frame's callbacks take."""
    taken, now = [0.0], itertools.count()
    monkeypatch.setattr(showing, "time", Mock(monotonic=lambda: next(now) * taken[0]))
    return taken


def effects_after(app, frames=()):
    for dt in frames:
        assert app.session.frame(dt) == DRAWN, app.details
    return app.scene.msaa, app.scene.bloom, app.scene.shadows


def reduced(app):
    return " ".join(Panels(app.session).contents("scene")["reduced"])


def test_only_a_run_of_slow_frames_turns_an_effect_off_and_the_panel_says_which(app):
    app.edit(EFFECTS)
    app.session.navigate("")
    assert effects_after(app, ([0.1] * 11 + [1 / 60]) * 2) == ALL
    assert effects_after(app, [0.1] * 26) == (0, True, True)
    assert effects_after(app, [0.2] * 12) == (0, False, True)
    assert "these are off: anti-aliasing, bloom." in reduced(app)
    settings = {each["name"]: each["value"] for each in Panels(app.session).controls()["settings"]}
    assert (settings["msaa"], settings["bloom"], settings["shadows"]) == ("0", False, True)
    assert effects_after(app, [0.2] * 12) == (0, False, False)
    assert app.query == ""


@pytest.mark.parametrize(
    ("address", "source", "left"),
    [
        ("msaa=4&shadows=1", "", (4, False, True)),
        ("adapt=0", "", ALL),
        ("paused=1", "", ALL),
        ("adapt=fast", "own = mm.params(adapt=['slow', 'fast'])", ALL),
    ],
)
def test_what_adapt_leaves_alone(app, address, source, left):
    app.edit(EFFECTS + source)
    assert app.session.navigate(address)
    assert effects_after(app, [0.2] * 25) == left
    assert not source or app.own.adapt == "fast"


def test_a_slow_script_costs_no_effect(app, script_s):
    app.session.navigate("")
    script_s[0] = 0.18
    assert effects_after(app, [0.2] * 13)[0] == 4


def test_effects_come_back_for_a_pause_a_picture_and_the_users_hand(app):
    app.edit(EFFECTS)
    app.session.navigate("")
    slow = effects_after(app, [0.2] * 24)
    for switch in app.session.pause, app.session.show_in_full:
        switch(True)
        assert (effects_after(app), reduced(app)) == (ALL, "")
        switch(False)
        assert effects_after(app) == slow == (0, False, True)
    app.session.set_control("count", 4)
    assert effects_after(app) == slow
    app.session.set_control("bloom", True)
    assert (effects_after(app, [0.2] * 13), app.query) == ((0, True, False), "count=4&bloom=1")
    app.session.set_control("adapt", False)
    assert effects_after(app) == ALL


def test_the_pixel_ratio_is_capped_by_memory_unless_that_is_lifted(app):
    def ratio():
        assert app.canvas_px == app.session.showing.renderer.size
        return app.session.showing.renderer.pixel_ratio

    app.session.resize(1200, 2400, 3.0)
    app.session.navigate("")
    assert (ratio(), reduced(app)) == (3, "")
    app.scene.bloom = True
    app.session.frame(0)
    capped = ratio()
    pixels = app.canvas_px[0] * app.canvas_px[1]
    assert pixels * canvas.target_bytes_per_pixel(app.scene) == pytest.approx(256e6, rel=0.01)
    assert 2 < capped < 3 and "target_mb=0 lifts" in reduced(app)
    assert app.session.showing.renderer.pick(200, 400).key == 0
    assert (effects_after(app, [0.1] * 13)[0], ratio()) == (0, capped)
    for limit_mb, expected in (0, 3), (1, 1):
        app.session.set_control("target_mb", limit_mb)
        assert ratio() == expected


@pytest.mark.parametrize("msaa", [0, 2, 4])
@pytest.mark.parametrize("bloom", [False, True])
def test_the_estimate_covers_the_frame_graphs_targets(msaa, bloom):
    scene = mm.Scene(msaa=msaa, bloom=bloom)
    renderer = mm.Renderer(mm.testing.MockGL(), size=(64, 64))
    renderer.render(scene)
    storage = [spec.sized((64, 64)) for spec in renderer._stages.main.graph.storage]
    real = sum(
        (8 if spec.format == "rgba16f" else 4) * max(spec.samples, 1) * spec.size[0] * spec.size[1]
        for spec in storage
    )
    estimate = canvas.target_bytes_per_pixel(scene) - canvas._CANVAS_BYTES_PER_PIXEL
    assert real / 64**2 <= estimate <= 1.4 * real / 64**2
