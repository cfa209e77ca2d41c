"""Sequences of drops, reloads and links in the viewer."""

import pytest
from model_files import png
from mtr_kit import MANIFEST, as_bytes, clean_files, legacy_files, vehicle, wall, written, zipped
from robot_kit import joint, link, urdf

from manymesh.app.opening import plan_copy
from manymesh.app.panels import Panels

MODEL = {"a.obj": "mtllib a.mtl\nusemtl paint\nvt 0 0\n" + wall(0)}
MTL = {"a.mtl": "newmtl paint\nmap_Kd a.png\n"}
IMAGE = {"a.png": png(1, 2, 3)}
TABLE = {"t.csv": "x,y,z\n0,0,0\n0,0,50\n"}
LONGER = {"u.csv": TABLE["t.csv"] + "0,0,90\n"}
UNUSABLE = {"b.jpg": b"\xff\xd8", "b.txt": "Notes", "b.xlsx": zipped({"a": ""}), "t.csv": ""}


def train():
    files = clean_files()
    files[MANIFEST] = {"vehicles": [vehicle(files), vehicle(files) | {"id": "bus", "name": "Bus"}]}
    return files


def rails():
    files = clean_files()
    (track,) = files[MANIFEST]["rails"]
    files[MANIFEST] = {"rails": [track, track | {"id": "spare", "name": "Spare"}]}
    return files


def drop(app, files):
    """Copies the files as the shell does. Returns whether they were taken."""
    files = as_bytes(files)
    plan = plan_copy(list(files), [1] * len(files), app.folder / "opened")
    written(files, plan.base)
    return app.session.open(str(plan.opened), str(plan.folder))


def drop_all(app, *drops):
    for files in drops:
        assert drop(app, files), app.error


def copy_of(app, name):
    (path,) = (app.folder / "opened").rglob(name)
    return path


def listed(app):
    return [label for _, label in Panels(app.session).controls()["files"]]


def section(app, title):
    return app.session.showing.run.page.sections[title]["rows"]


def values(app):
    return app.session.showing.run.params.values


def placed(app):
    (copies,) = app.scene.sets
    return copies


@pytest.mark.parametrize("order", ["mt", "tm"])
def test_a_model_and_its_table_find_each_other_in_either_order(app, order):
    drop_all(app, *({"m": MODEL | MTL | IMAGE, "t": TABLE}[each] for each in order))
    assert (placed(app).model.name, len(placed(app)), section(app, "Problems")) == ("a.obj", 2, [])
    assert 20 < app.scene.camera.target[2] < 35


@pytest.mark.parametrize("table_at", range(4))
def test_what_the_page_asks_for_can_be_dropped_later(app, table_at):
    drops = [MODEL, MTL, IMAGE]
    drops.insert(table_at, TABLE)
    drop_all(app, *drops)
    assert placed(app).model.materials[0].texture.data == IMAGE["a.png"]
    assert (len(placed(app)), section(app, "Problems")) == (2, [])


def test_a_new_copy_replaces_only_itself_and_keeps_the_controls_and_the_view(app):
    drop_all(app, MODEL | MTL, IMAGE, TABLE)
    app.session.set_control("double_sided", False)
    app.input.wheel(300)
    eye = app.scene.camera.eye.tolist()
    drop_all(app, {"a.png": png(9, 9, 9)}, {"a.obj": MODEL["a.obj"] + wall(1)})
    model = placed(app).model
    assert (model.materials[0].texture.data, len(placed(app))) == (png(9, 9, 9), 2)
    assert (model.bounds[1, 0], values(app)["double_sided"]) == (1, False)
    assert app.scene.camera.eye.tolist() == eye
    drop_all(app, LONGER, MTL)
    assert (len(placed(app)), listed(app)) == (3, ["a.png", "a.obj", "u.csv", "a.mtl"])
    assert len(list((app.folder / "opened").iterdir())) == 4


def test_another_model_or_a_model_with_its_own_table_starts_afresh(app):
    drop_all(app, LONGER, MODEL | TABLE)
    assert (len(placed(app)), listed(app)) == (2, ["a.obj, t.csv"])
    drop_all(app, {"car/a.obj": wall(7)})
    assert (len(placed(app)), listed(app), round(app.scene.camera.target[0])) == (1, ["car"], 7)


@pytest.mark.parametrize("opened", [[MODEL | TABLE], [MODEL, TABLE], [TABLE]])
@pytest.mark.parametrize("names", [*UNUSABLE, "b.jpg b.txt", "b.docx"])
def test_an_unusable_file_gets_a_message_and_changes_nothing(app, opened, names):
    drop_all(app, *opened)
    scene, before = app.scene, listed(app)
    assert not drop(app, {name: UNUSABLE.get(name, "?") for name in names.split()})
    assert app.error.startswith(names.split()[0]) and app.scene is scene
    assert app.session.reload() and (len(placed(app)), listed(app)) == (2, before)
    assert len(list((app.folder / "opened").iterdir())) == len(opened)


def test_a_model_that_a_pack_replaced_does_not_come_back(app):
    drop_all(app, MODEL, {"p.zip": zipped(clean_files())})
    assert not drop(app, IMAGE) and app.error.startswith("a.png")
    assert listed(app) == ["p.zip"] and "car1" in values(app)
    drop_all(app, TABLE)
    assert (placed(app).model.triangles, listed(app)) == (0, ["t.csv"])


def test_a_reload_reads_the_model_and_the_table_that_came_apart(app):
    drop_all(app, MODEL, TABLE)
    copy_of(app, "a.obj").write_text(wall(4))
    copy_of(app, "t.csv").write_text(LONGER["u.csv"])
    assert app.session.reload()
    assert (placed(app).model.bounds[0, 0], len(placed(app))) == (4, 3)


def test_a_drop_adds_to_a_served_model_and_closing_it_leaves_the_model(app):
    written(MODEL | MTL | IMAGE, app.folder)
    app.session.site = app.session.site._replace(script=None, opened=str(app.folder / "a.obj"))
    app.session.navigate("")
    drop_all(app, TABLE)
    assert (len(placed(app)), section(app, "Problems")) == (2, [])
    assert app.session.close_file(str(copy_of(app, "t.csv")))
    assert (len(placed(app)), listed(app)) == (1, ["a.obj"])
    drop_all(app, {"b.obj": wall(0)})
    assert (app.folder / "a.obj").exists()


@pytest.mark.parametrize("order", ["train rails", "rails train"])
def test_a_rails_pack_and_a_train_pack_add_up(app, order):
    first, second = ({f"{name}.zip": zipped(globals()[name]())} for name in order.split())
    drop_all(app, first)
    app.input.wheel(900)
    distance = app.scene.camera.distance
    drop_all(app, second)
    assert (values(app)["rail"], values(app)["car1"]) == ("track", vehicle(train())["id"])
    assert Panels(app.session).controls()["title"] == " + ".join([*first, *second])
    # The view is kept only if it was a view of that train.
    assert (app.scene.camera.distance == distance) == (order == "train rails")


def test_of_packs_that_came_together_a_new_train_replaces_only_the_train(app):
    drop_all(app, {"train.zip": zipped(train()), "rails.zip": zipped(rails())})
    app.session.set_control("rail", "spare")
    drop_all(app, {"old.zip": zipped(legacy_files())})
    assert (listed(app), values(app)["rail"]) == (["rails.zip", "old.zip"], "spare")
    assert not list((app.folder / "opened").rglob("train.zip"))
    assert not drop(app, {"cut.zip": zipped({MANIFEST: "{"})})
    assert app.session.close_file(str(copy_of(app, "rails.zip")))
    assert (listed(app), values(app)["rail"]) == (["old.zip"], "(plain)")


@pytest.mark.parametrize("broken", ["train", "rails"])
def test_breaking_and_mending_a_manifest_keeps_the_cars_and_the_rail(app, broken):
    drop_all(app, as_bytes(train(), "train/") | as_bytes(rails(), "rails/"))
    for name, value in ("cars", 3), ("car2", "bus"), ("rail", "spare"):
        assert app.session.set_control(name, value)
    query, manifest = app.query, copy_of(app, broken) / MANIFEST
    whole = manifest.read_text()
    manifest.write_text(whole[:-1])
    assert app.session.reload() and app.query != query
    manifest.write_text(whole)
    assert app.session.reload()
    assert (app.query, values(app)["car2"], values(app)["rail"]) == (query, "bus", "spare")


@pytest.mark.parametrize("paused", [True, False])
def test_a_link_finds_a_train_that_has_run_as_its_sender_saw_it(app, paused):
    def seen():
        app.session.frame(0)
        hit = app.session.showing.renderer.pick(100, 50)
        assert hit.group == "body"
        return hit.point

    pack = str(written(legacy_files(), app.folder / "pack"))
    app.session.navigate("pack=pack", pack)
    app.input.wheel(-200)
    for name, value, seconds in ("speed_kmh", 160, 4), ("speed_kmh", 36, 3), ("metres", 500, 0):
        app.session.set_control(name, value)
        app.session.frame(seconds)
        if paused:
            app.session.pause(True)
        sent = seen()
        assert app.session.navigate(f"{app.query}#{app.fragment}", pack)
        assert seen() == pytest.approx(sent, abs=0.01)


def test_a_robot_takes_its_meshes_later_and_keeps_them_when_it_is_dropped_again(app):
    shapes = (link(each, f'<mesh filename="package://p/meshes/{each}.obj"/>') for each in "ab")
    robot = {"r.urdf": urdf(*shapes, joint("lift", "prismatic", "a", "b"))}
    drop_all(app, robot)
    assert len(section(app, "Problems")) == 2 and app.scene.up == "z"
    app.session.set_control("lift", "0.5")

    for files, walls in ({"a.obj": wall(0)}, 1), ({"meshes/b.obj": wall(0)}, 2), (robot, 2):
        drop_all(app, files)
        assert (len(placed(app).model.parts), len(section(app, "Problems"))) == (walls, 2 - walls)
        assert placed(app).joints.tolist() == [[0.5]]
        assert app.scene.camera.target[1] > 0.5  # The walls' middle.

    drop_all(app, {"c.obj": wall(0)})
    assert placed(app).model.name == "c.obj"
