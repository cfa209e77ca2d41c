"""What a link holds, and what a bad link or a broken script is told."""

import gc
import weakref
from unittest.mock import Mock

import numpy as np
import pytest

from manymesh.app import showing
from manymesh.app.address import SETTINGS, Site
from manymesh.app.panels import Panels
from manymesh.app.session import Session
from manymesh.app.showing import DRAWN
from manymesh.app.view import View
from manymesh.formats import steps
from manymesh.scene.panels.params import PAGE_NAMES
from manymesh.scene.scene import Scene
from manymesh.testing import MockGL
from manymesh.wire.archive import write_archive

COLLECT = gc.collect
COUNTING = "ticks = []; scene.on_fixed_step(60)(lambda t, dt: ticks.append(t))\n"


def follow_link(app):
    assert app.session.navigate(f"?{app.query}#{app.fragment}"), app.error


def test_the_camera_goes_in_the_fragment_and_comes_back(app):
    app.session.navigate("")
    assert app.fragment == ""
    app.input.key_down("ArrowLeft", "", False, False)
    app.input.wheel(300)
    sent = app.scene.camera
    follow_link(app)
    assert app.scene.camera is not sent
    assert app.scene.camera.eye == pytest.approx(sent.eye, abs=1e-4)
    app.input.reset_view()
    assert (app.fragment, app.scene.camera.distance) == ("", 20)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e12])
@pytest.mark.parametrize("origin", [0, 6_671_458])
def test_a_view_keeps_six_digits_of_its_distance_anywhere(scale, origin):
    target = np.array([1 / 3, -2 / 3, origin * scale]) * (scale, scale, 1)
    view = View(tuple((target + np.pi * scale).tolist()), tuple(target.tolist()))
    assert np.allclose(View.parse("#" + view.fragment)[:2], view[:2], rtol=0, atol=1e-5 * scale)


def test_a_fragment_may_hold_other_things_and_a_damaged_one_only_gets_a_notice(app):
    for fragment, distance in ("eye=0,0,5&target=0,0,1&later=1", 4), ("_=_", 20):
        app.session.navigate("#" + fragment)
        assert (app.scene.camera.distance, app.notice) == (distance, "")
    for fragment in "eye=0,0,5&target=0,0", "eye=1,1,1&target=1,1,1", "eye=nan,0,0&target=0,0,0":
        assert app.session.navigate("#" + fragment)
        assert (app.scene.camera.distance, app.notice[:10]) == (20, "The camera")


def test_a_paused_link_holds_a_camera_that_the_script_moved_and_every_fixed_step(app):
    app.edit(COUNTING + "scene.on_frame(lambda t, dt: scene.camera.orbit(9 * dt, 0))")
    app.session.navigate("")
    for _ in range(2):
        app.session.frame(1 / 60)
    app.session.pause(True)
    eye, ticks = app.scene.camera.eye, app.ticks
    follow_link(app)
    assert (app.scene.camera.eye, app.ticks) == (pytest.approx(eye, abs=1e-4), ticks)


def test_a_link_holds_the_framing_of_an_earlier_run(app):
    app.edit("scene.camera.placed = False")
    app.session.navigate("")
    app.session.set_control("count", 40)
    eye = app.scene.camera.eye
    follow_link(app)
    assert app.scene.camera.eye == pytest.approx(eye, abs=1e-4)


def test_the_automatic_view_stays_out_of_the_link_so_that_it_fits_a_phone(app):
    app.edit("scene.camera.placed = False")
    app.session.navigate("")
    app.session.frame(1)
    app.session.pause(True)
    app.session.set_control("family", "b")
    app.session.set_control("shown", 7)
    app.session.frame(0)
    assert (app.query, app.fragment) == ("paused=1&t=1&family=b&shown=7", "")
    wide = app.scene.camera.distance
    app.session.resize(100, 200, 2.0)
    follow_link(app)
    assert app.scene.camera.distance > 2 * wide


@pytest.mark.parametrize("kind", ["params", "live_params"])
def test_a_link_holds_the_view_at_which_a_control_stopped_the_camera(app, kind):
    app.edit(
        f"own = mm.{kind}(follow=True)\n"
        "scene.on_frame(lambda t, dt: own.follow and scene.camera.follow((t, 0, 0)))"
    )
    app.session.navigate("")
    app.session.frame(5)
    assert app.fragment == ""
    app.session.set_control("follow", False)
    for paused in True, False:
        app.session.frame(1)
        app.session.pause(paused)
    sent = app.query, app.fragment
    app.session.set_control("follow", True)
    app.session.frame(1)
    assert app.fragment == ""
    app.query, app.fragment = sent
    follow_link(app)
    assert app.scene.camera.target.tolist() == [5, 0, 0]


def test_a_scene_that_was_saved_later_and_is_moved_to_0_links_to_0(app):
    scene = Scene()
    scene.time = 1.5
    (path := app.folder / "a.mmscene").write_bytes(write_archive(scene, path.name).data)
    app.session.navigate("model=a.mmscene", saved := str(path))
    app.session.pause(True)
    assert (app.query, app.scene.time) == ("model=a.mmscene&paused=1", 1.5)
    app.session.showing.jump(0)
    app.session.pause(True)
    assert app.session.navigate(app.query, saved) and app.scene.time == 0


@pytest.mark.parametrize(("default", "chosen"), [(None, "path"), ("uploads", None)])
def test_the_tint_is_in_the_link_unless_it_is_the_scripts_own(app, default, chosen):
    app.edit(f"mm.page.defaults(view_mode={default!r})")
    app.session.navigate("")
    app.input.wheel(300)
    app.session.tint(chosen or "")
    app.session.set_control("count", 4)
    follow_link(app)
    assert app.session.showing.renderer.view_mode == chosen and app.scene.camera.distance > 21
    app.input.reset_view()
    assert app.fragment == f"tint={chosen or 'none'}"
    app.session.follow_fragment("")
    assert (app.fragment, app.session.showing.renderer.view_mode) == ("", default)
    assert app.session.navigate("#tint=plaid") and app.notice.startswith("The tint in the address")


def test_a_parameter_that_the_script_has_lost_leaves_the_link_and_returns_with_it(app):
    app.edit("own = mm.params(size=1)")
    app.session.navigate("size=2&count=4&gone=1")
    assert app.query == "size=2&count=4" and "gone" in app.notice
    for source, query in ("", "count=4"), ("mm.params(size=[0, 1])", "count=4"):
        app.edit(source)
        assert app.session.reload() and app.session.set_control("shown", 50)
        assert (app.query, app.notice) == (query, "")
    app.edit("own = mm.params(size=1)")
    app.session.reload()
    assert (app.query, app.own.size) == ("size=2&count=4", 2)


def test_the_least_budget_that_a_control_takes_is_the_least_that_a_link_opens_with(app):
    app.session.navigate("")
    least = next(n for n in range(1, 999) if app.session.set_control("budget", n))
    assert not app.session.set_control("budget", least - 1)
    assert app.error.startswith(f"budget must be 0, for none, or a whole number from {least};")
    assert app.query == f"budget={least}"
    follow_link(app)
    assert not app.session.navigate(f"budget={least - 1}")


@pytest.mark.parametrize(
    ("ui", "drains"), [("1", True), ("visitors", True), ("controls", True), ("0", False)]
)
def test_a_paused_page_asks_for_frames_until_its_budget_has_sent_everything(app, ui, drains):
    asked = []
    app.redraw = lambda: asked.append(True)

    def drawn_at_rest():
        while asked:
            asked.clear()
            app.session.frame(0)
            assert app.scene.stats.uploaded_bytes <= 200
        return app.scene.stats.instances_drawn

    app.session.navigate(f"paused=1&budget=200&count=40&culling=0&ui={ui}")
    assert (drawn_at_rest() == 40) == drains
    app.session.set_control("count", 50)
    assert (drawn_at_rest() == 50) == drains


def test_fixed_steps_catch_up_in_slices_and_within_a_limit(app, monkeypatch):
    seen = []
    monkeypatch.setattr(steps, "watcher", seen.append)
    monkeypatch.setattr(showing, "time", Mock(monotonic=iter(np.arange(0, 9, 0.01)).__next__))
    app.edit(COUNTING + "scene.on_fixed_step(20)(lambda t, dt: ticks.append(t))")
    assert app.session.navigate("t=1")
    assert len(app.ticks) == 80 and app.ticks == sorted(app.ticks)
    fractions = [each.fraction for each in seen if "t = 1" in each.label]
    assert len(fractions) > 4 and fractions == sorted(fractions) and fractions[-1] < 1
    assert not app.session.navigate("t=1e9&count=4")
    assert app.error.startswith("t must be at most 16,666 in this scene")
    assert (app.suspects, app.session.frame(0)) == (("t",), DRAWN)


@pytest.mark.parametrize(
    ("address", "start", "suspects"),
    [
        ("count=4&budget=10", "budget must be 0, for none, or a whole number from ", ("budget",)),
        ("count=99&shown=2", "count must be a whole number from 0 to 50", ("count",)),
        ("count=4&ui=all", "ui must be 0, 1, visitors or controls", ("ui",)),
        ("count=4&seed=-1", "ValueError: ", ("seed",)),
    ],
)
def test_a_bad_link_blames_only_the_parameter_at_fault(app, address, start, suspects):
    app.edit("q = mm.params(seed=0)\nnp.zeros(q.seed)")
    assert not app.session.navigate(address)
    assert (app.error[: len(start)], app.suspects) == (start, suspects)
    assert suspects[0] in app.error


def test_an_error_in_a_handler_is_not_blamed_on_the_address(app):
    app.edit("scene.on_key(lambda key: p.count / 0)")
    app.session.navigate("count=4")
    app.input.key_down("x", "KeyX", False, False)
    assert app.error.startswith("ZeroDivisionError")
    assert "address" not in app.error and not app.suspects


def test_trackers_get_no_notice_and_a_visitor_hears_only_of_a_misspelling(app):
    address = "fbclid=1&utm_source=a&gclid=2&mc_eid=3&campaign=4&cuont=5"
    app.session.navigate(address)
    assert app.notice.startswith("Unknown parameter ignored: campaign, cuont.")
    app.session.site = app.session.site._replace(exported=True)
    app.session.navigate(address)
    assert app.notice.startswith("Unknown parameter ignored: cuont.")


@pytest.mark.parametrize("name", sorted(SETTINGS.keys() - PAGE_NAMES))
def test_a_setting_that_is_not_reserved_gives_way_to_a_scripts_own_parameter(app, name):
    assert app.session.navigate(f"{name}=0") and app.notice == ""
    app.edit(f"own = mm.params({name}=['this', 'that'])")
    assert app.session.navigate(f"{name}=that"), app.error
    assert getattr(app.own, name) == "that"
    assert name not in [each["name"] for each in Panels(app.session).controls()["settings"]]


def test_a_script_that_assigns_a_live_parameter_moves_its_control_and_the_address(app):
    app.session.navigate("count=4")
    for value, query in (np.int64(7), "count=4&shown=7"), (70, "count=4&shown=7"), (50, "count=4"):
        app.live.shown = value
        app.session.frame(0)
        shown = Panels(app.session).controls()["own"][-1]["value"]
        assert (app.query, shown, app.live.shown) == (query, str(value), value)


def test_a_control_hides_its_own_refusal_but_not_the_error_of_a_broken_script(app):
    app.session.navigate("")
    app.edit("oops")
    app.session.reload()
    for name, value in ("shown", 2), ("shadows", True), ("count", 4):
        app.session.set_control(name, value)
        assert app.error.startswith("NameError")
    app.session.set_control("shown", 99)
    assert app.error.startswith("shown must be")
    app.session.set_control("shown", 3)
    assert app.error.startswith("NameError")
    app.edit("")
    app.session.reload()
    app.session.set_control("shown", 99)
    app.session.set_control("shown", 4)
    assert app.error == ""


def test_a_failed_run_is_freed(app, monkeypatch):
    monkeypatch.setattr(gc, "collect", COLLECT)
    monkeypatch.setattr(np, "seen", lambda scene: kept.append(weakref.ref(scene)), raising=False)
    kept = []
    app.edit("np.seen(scene); scene.on_frame(lambda t, dt: oops)")
    assert not app.session.navigate("")
    assert [each() for each in kept] == [None]


@pytest.mark.parametrize(
    ("source", "call"),
    [
        ("@scene.on_frame\ndef wrong(t): pass", "wrong(t, dt)"),
        ("@scene.on_fixed_step(60)\ndef wrong(): pass", "wrong(t, dt)"),
        ("\nscene.on_click(lambda: 0)", "<lambda>(hit)"),
        ("@mm.page.on_draw\ndef wrong(gl): pass", "wrong(gl, width_px, height_px)"),
    ],
)
def test_a_callback_with_the_wrong_arguments_is_shown_at_its_own_line(app, source, call):
    app.edit(source)
    app.session.navigate("t=1")
    app.input.click(0, 0)
    first, *rest = app.error.splitlines()
    assert first.startswith("TypeError: ") and "manymesh" in app.details
    assert rest == [
        f"It is called as {call}.",
        '  File "scene.py", line 18',
        "    " + source.splitlines()[1],
    ]


def test_two_sessions_can_share_a_python(app):
    app.edit("scene.on_frame(lambda t, dt: mm.page.note('Count', p.count))")
    other = Session(MockGL(), Site(str(app.folder / "scene.py")), Mock())
    app.session.navigate("count=4")
    other.navigate("count=5")
    for each, count in (app.session, "4"), (other, "5"), (app.session, "4"):
        each.showing.run.page.sections.clear()
        each.frame(0)
        assert each.showing.run.page.sections["Count"]["text"] == count
    other.close()
