"""A pack author's loop in the viewer. test_viewer_scene.py has the part tables and the controls."""

from unittest.mock import Mock

import numpy as np
import pytest
from mtr_kit import (
    MANIFEST,
    OBJ,
    OLD_PROPERTIES,
    as_bytes,
    clean_files,
    jar_files,
    legacy_files,
    old_part,
    repaint_files,
    vehicle,
    wall,
    written,
    zipped,
)

import manymesh as mm
from manymesh.app import jar
from manymesh.app.address import Site
from manymesh.app.input import Input
from manymesh.app.panels import Panels
from manymesh.app.session import Session


@pytest.fixture
def session():
    opened = Session(mm.testing.MockGL(), Site(), Mock())
    opened.resize(320, 180, 1)
    yield opened
    opened.close()


def show(session, files, folder, **controls):
    assert session.open(str(written(files, folder))), session.failure
    for name, value in controls.items():
        assert session.set_control(name, value), session.failure
    session.frame(0)


def sections(session):
    return session.showing.run.page.sections


def group_in_the_middle(session):
    session.frame(0)
    hit = session.showing.renderer.pick(160, 90)
    return hit and hit.group


def test_resetting_the_view_finds_the_train_wherever_it_has_got_to(session, tmp_path):
    show(session, legacy_files(), tmp_path, speed_kmh=160)
    session.frame(4)
    session.showing.scene.camera.pan(5, 0)
    assert group_in_the_middle(session) != "body"
    Input(session).reset_view()
    assert group_in_the_middle(session) == "body"
    session.frame(3)
    assert group_in_the_middle(session) == "body"


def test_doors_open_and_shut_in_a_paused_page(session, tmp_path):
    files = legacy_files()
    files[OLD_PROPERTIES]["parts"][0]["door_offset"] = "LEFT_POSITIVE"
    show(session, files, tmp_path)
    session.showing.scene.camera.look_at((0, 2, 139.3), eye=(9, 2, 139.3))
    for doors, group in ((False, "body"), (True, "ground"), (False, "body")):
        session.set_control("doors", doors)
        assert (group_in_the_middle(session) or "ground") == group


def test_the_author_types_a_destination(session, tmp_path):
    def texts():
        session.frame(0)
        drawn = session.showing.renderer.explain()
        return [each.material for each in drawn if each.group == "sign"]

    files = legacy_files()
    files[OLD_PROPERTIES]["parts"].append(old_part("sign", display={"type": "DESTINATION"}))
    show(session, files, tmp_path, destination="機場|Airport")
    assert texts() == ["機場", "Airport"]
    assert sections(session)["Car: Cab (Double)"]["rows"][1][:2] == ["sign", "instanced: fast path"]
    session.set_control("at_depot", True)
    assert texts() == []


def test_a_legacy_car_has_a_table_for_each_set_of_parts(session, tmp_path):
    files = legacy_files()
    files[OLD_PROPERTIES]["parts"].append(old_part("door", blacklisted_cars="%2"))
    show(session, files, tmp_path, cars=5)
    tables = {
        title: len(each["rows"]) for title, each in sections(session).items() if "Trail" in title
    }
    assert tables == {"Car: (Trailer)": 1, "Car 3: (Trailer)": 2}


def test_a_click_marks_only_the_cars_that_have_the_part(session, tmp_path):
    files = clean_files()
    twin = vehicle(files)["models"][0] | {"modelResource": "demo:car/twin.obj"}
    files["assets/demo/car/twin.obj"] = files[OBJ]
    files[MANIFEST]["vehicles"].append(vehicle(files) | {"id": "b", "name": "B", "models": [twin]})
    show(session, files, tmp_path, cars=2, car2="b")
    session.showing.scene.camera.look_at((0, 2, 122), eye=(9, 2, 122))
    session.frame(0)
    Input(session).click(160, 90)
    assert [sections(session)[f"Car: {name}"]["marked"] for name in ("Tram", "B")] == [[], [0]]


def test_a_repaint_without_its_base_shows_its_texture_and_says_what_to_open(session, tmp_path):
    show(session, repaint_files(), tmp_path)
    assert "open MTR 4's jar" in sections(session)["Nothing to show"]["text"]
    assert sections(session)["Repaints"]["rows"] == [["Green", "m_train", "demo:green"]]
    (board,) = session.showing.scene.sets
    assert np.ptp(board.bounds(), axis=0).tolist() == [2, 1, 0]
    assert group_in_the_middle(session) == "texture"


def test_a_pack_of_which_nothing_can_be_shown_gives_its_first_error(session, tmp_path):
    files = legacy_files()
    del files[OLD_PROPERTIES]
    show(session, files, tmp_path)
    assert "assets/demo/old.json is missing" in sections(session)["Nothing to show"]["text"]
    assert list(sections(session))[:3] == ["Nothing to show", "Pack", "Problems"]


def test_a_harmless_warning_is_not_given_as_the_reason_why_nothing_shows(session, tmp_path):
    signs = b'{"custom_signs": {// New\n"exit": {"texture_id": "demo:exit.png"}}}'
    show(session, {"assets/mtr/mtr_custom_resources.json": signs}, tmp_path)
    assert sections(session)["Nothing to show"]["text"].endswith("exit: it is a sign")


@pytest.mark.parametrize("how", ["reload", "open"])
def test_a_mended_pack_keeps_the_setup_and_the_view(session, tmp_path, how):
    files = legacy_files()
    files[OLD_PROPERTIES]["parts"].append(old_part("dor"))
    show(session, files, tmp_path / "v1", cars=2, night=True, speed_kmh=160)
    session.frame(5)
    session.showing.scene.camera.zoom(0.5)
    query, eye = dict(session.link.query), session.showing.scene.camera.eye
    assert len(sections(session)["Problems"]["rows"]) == 1

    files[OLD_PROPERTIES]["parts"][1]["name"] = "door"
    if how == "reload":
        written(files, tmp_path / "v1")
        assert session.reload()
    else:
        show(session, files, tmp_path / "v2")
    assert (sections(session)["Problems"]["rows"], session.link.query) == ([], query)
    assert session.showing.scene.camera.eye == pytest.approx(eye)
    assert group_in_the_middle(session) in ("body", "door")


def test_a_model_takes_nothing_over_from_a_pack_and_no_control_causes_a_notice(session, tmp_path):
    show(session, clean_files(), tmp_path / "pack", cars=3, night=True, object="sign")
    assert not any(call.args[0] for call in session.host.notify.call_args_list)
    show(session, {"a.obj": wall(500)}, tmp_path / "model")
    assert (session.link.query, round(session.showing.scene.camera.target[0])) == (
        {"scene": "viewer"},
        500,
    )


@pytest.mark.parametrize("order", ["pack, jar", "jar, pack", "together"])
def test_the_jar_is_opened_once_until_it_is_forgotten(session, tmp_path, monkeypatch, order):
    monkeypatch.setattr(jar, "FOLDER", written({"x": ""}, tmp_path / "kept"))
    both = written({"pack": zipped(repaint_files()), "m.jar": zipped(jar_files())}, tmp_path / "a")
    pack = (both / "pack").rename(both / "pack.zip")
    paths = {"pack, jar": [pack, both / "m.jar"], "jar, pack": [both / "m.jar", pack]}
    for path in paths.get(order, [both]):
        assert session.open(str(path)), session.failure
    assert sections(session)["Pack"]["rows"] == [["Vehicles", "4"], ["MTR's jar", "m.jar"]]
    assert sections(session)["Problems"]["rows"] == []
    assert group_in_the_middle(session) in ("m_train", "door_overlay")

    session.close()
    later = Session(mm.testing.MockGL(), Site(), Mock())
    try:
        assert later.open(str(pack)) and "Repaints" not in sections(later)
        later.showing.run.page.buttons["Forget MTR's jar"]()
        assert later.reload() and "Repaints" in sections(later)
    finally:
        later.close()
    assert not list(jar.FOLDER.glob("*.jar"))


def test_the_title_names_the_packs_that_were_opened_together(session, tmp_path):
    both = as_bytes(clean_files(), "trams/") | {"old.zip": zipped(legacy_files(), "inner/")}
    show(session, both, tmp_path / "121 files")
    assert Panels(session).controls()["title"] == "trams + old.zip"
    show(session, clean_files(), tmp_path / "11 files")
    assert Panels(session).controls()["title"] == "Resource pack"
