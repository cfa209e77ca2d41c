import numpy as np
import pytest
from las_kit import COUNT, FOLDER, XYZ
from model_files import CORNERS, Gltf
from mtr_kit import MANIFEST, OBJ, PROPERTIES, clean_files, vehicle, wall, written, zipped
from robot_kit import joint, link, urdf

import manymesh as mm
from manymesh.app.script import run_script
from manymesh.gallery import SCENES
from manymesh.resources import data_dir
from manymesh.scene.scene import contents_of

TABLE = "id,x,y,z,owner\na,0,0,0,Ann\nb,0,0,5,<b>Bo</b>\n"


def view(path, cache=None, **values):
    run = run_script(SCENES["viewer"], values, opened=path, cache=cache)
    run.renderer = run.page.renderer = mm.Renderer(mm.testing.MockGL(), size=(320, 180))
    advance(run, 0)
    return run


def advance(run, seconds):
    run.scene.step(seconds)
    return run.renderer.render(run.scene)


def rows(run, title):
    return run.page.sections[title]["rows"]


def door_z(run):
    run.scene.step(0)
    (door,) = (each for each in contents_of(run.scene).queued if "door" in each.model.groups)
    return door.columns["position"].ravel()[2]


@pytest.fixture
def pack(tmp_path):
    return written(clean_files(), tmp_path / "pack")


def test_with_nothing_opened_it_says_what_to_do():
    assert "Drop" in view(None).page.sections["Viewer"]["text"]


def test_a_model_is_framed_and_its_problems_are_listed(tmp_path):
    written({"a.obj": f"mtllib gone.mtl\ng near\n{wall(500)}g far\n{wall(502)}"}, tmp_path)
    run = view(tmp_path / "a.obj")
    assert run.scene.camera.target == pytest.approx([501, 1, 0], abs=0.4)
    assert "gone.mtl" in rows(run, "Problems")[0][2]
    far = view(tmp_path / "a.obj", group="far")
    assert far.scene.camera.target == pytest.approx([502, 1, 0], abs=0.4)


def test_an_obj_is_seen_from_behind_too_unless_that_is_turned_off(tmp_path):
    path = written({"a.obj": wall(0)}, tmp_path) / "a.obj"
    for values, is_seen in (({}, True), ({"double_sided": 0}, False)):
        run = view(path, **values)
        run.scene.camera.look_at((0, 1.2, 0.1), eye=(-9, 1, 0))
        advance(run, 0)
        assert (run.renderer.pick(160, 90) is not None) == is_seen


def test_clicking_an_instance_of_a_table_shows_its_row(tmp_path):
    run = view(written({"a.obj": wall(0), "a.csv": TABLE}, tmp_path))
    run.scene.camera.look_at((0, 1, 5), eye=(9, 1, 5))
    advance(run, 0)
    run.scene.emit("click", run.renderer.pick(160, 90))
    assert dict(rows(run, "Row"))["owner"] == "<b>Bo</b>"
    run.scene.emit("click", None)
    assert "2 copies" in run.page.sections["Row"]["text"]


def test_a_survey_has_z_up(tmp_path):
    scene = view(written({"a.obj": wall(0), "a.csv": "x,y,z\n0,0,0\n90,70,1\n"}, tmp_path)).scene
    assert (len(scene.sets[0]), scene.up) == (2, "z")


def test_a_table_with_no_model_is_points_whose_rows_a_click_shows(tmp_path):
    written({"t.csv": TABLE}, tmp_path)
    run = view(tmp_path / "t.csv", size_px="12")
    (points,) = run.scene.sets
    assert points.size_px.tolist() == [12, 12]
    run.scene.camera.look_at((0, 0, 5), eye=(9, 0, 5))
    advance(run, 0)
    run.scene.emit("click", run.renderer.pick(165, 90))
    assert ["owner", "<b>Bo</b>"] in [list(row) for row in rows(run, "Row")]


def test_bad_input_raises_so_that_the_page_keeps_its_scene(tmp_path):
    (tmp_path / "p.zip").write_bytes(zipped({MANIFEST: "{"}))
    with pytest.raises(mm.FormatError, match="line 1"):
        view(tmp_path / "p.zip")


def test_each_part_shows_our_path_beside_mtrs_labelled_verdict(pack):
    run = view(pack)
    assert run.page.sections["Car: Tram"]["columns"][2] == "MTR's proposed rules"
    assert rows(run, "Car: Tram")[:5] == [
        ["body", "instanced: fast path", "INSTANCED"],
        ["door", "instanced: fast path", "DOOR_PART"],
        ["glass", "sorted: translucent material", "RENDER_STAGE_UNSUPPORTED"],
        ["lamp", "instanced: fast path", "INSTANCED"],
        ["bogie1: frame", "instanced: fast path", "MODEL_NOT_OBJ"],
    ]
    assert rows(run, "Rails") == [["track", "instanced: fast path", "INSTANCED"]]


@pytest.mark.parametrize("instancing", [True, False])
@pytest.mark.parametrize("state", [{}, {"backwards": 1}, {"at_depot": 1}, {"doors": 1}])
def test_the_listed_paths_are_those_that_the_renderer_took(tmp_path, state, instancing):
    files = clean_files()
    files[PROPERTIES]["parts"][0]["condition"] = "DOORS_CLOSED"
    run = view(written(files, tmp_path), **state)
    run.renderer.instancing = instancing
    advance(run, 0)
    taken = {
        each.group or each.name.rpartition("/")[2]: f"{each.path}: {each.reason}"
        for each in run.renderer.explain()
    }
    for name, ours, _ in rows(run, "Car: Tram"):
        assert ours.partition(" (")[0] == taken[name.rpartition(" ")[2]]


def test_doors_take_their_time_and_night_falls_without_a_rerun(pack):
    run = view(pack)
    shut = door_z(run)
    run.params.set("doors", True)
    run.params.set("night", True)
    advance(run, 0.8)
    assert door_z(run) == pytest.approx(shut - 0.5)
    advance(run, 5)
    assert door_z(run) == pytest.approx(shut - 1)
    assert run.scene.light.time_of_day == 23


def test_the_train_runs_both_ways_with_the_camera_and_keeps_its_place_over_a_rerun(pack):
    cache = {}
    run = view(pack, cache, speed_kmh=36)
    start, eye = door_z(run), run.scene.camera.eye
    advance(run, 1)
    assert door_z(run) == pytest.approx(start + 10)
    assert np.linalg.norm(run.scene.camera.eye - eye) == pytest.approx(10, abs=1)
    run.params.set("backwards", True)
    advance(run, 0.5)
    again = view(pack, cache, rail="(plain)", metres=run.params.values["metres"])
    assert door_z(again) == pytest.approx(start + 5)
    assert again.page.cache["pack"] is run.page.cache["pack"]


def test_the_author_picks_cars_or_an_object(tmp_path):
    files = clean_files()
    files[MANIFEST]["vehicles"].append(vehicle(files) | {"id": "bus", "name": "Bus"})
    pack = written(files, tmp_path)
    sections = view(pack, cars=3, car2="bus").page.sections
    assert [title for title in sections if title.startswith("Car")] == ["Car: Tram", "Car: Bus"]
    run = view(pack, object="sign")
    assert run.scene.stats.triangles == 8
    assert run.scene.bounds()[:, 1].mean() == 1 and run.scene.camera.placed


def test_a_platform_is_not_the_default_rail(tmp_path):
    files = clean_files()
    files[MANIFEST]["rails"].insert(0, {"id": "edge", "modelResource": "demo:car/car.obj"})
    assert view(written(files, tmp_path)).params.values["rail"] == "track"


@pytest.mark.parametrize("kept", [("vehicles",), ("rails",), ("objects",), ()])
@pytest.mark.parametrize("broken", [False, True])
def test_partial_and_broken_packs_still_show(tmp_path, kept, broken):
    files = clean_files()
    files[MANIFEST] = {kind: files[MANIFEST][kind] for kind in kept}
    if broken:
        del files[OBJ], files["assets/demo/rail.obj"]
    run = view(written(files, tmp_path))
    assert bool(rows(run, "Problems")) == (broken or not kept)
    assert run.scene.stats.draw_calls > 0 or (broken and kept == ("objects",))


def test_a_models_clips_are_listed_and_the_chosen_one_plays():
    path = data_dir("assets") / "crowd/figure.glb"
    at_rest = view(path)
    assert at_rest.params.declared["clip"].choices["walk"] == "walk (1 s)"
    assert contents_of(at_rest.scene).length is None
    walking = view(path, clip="walk", double_sided=1)
    assert walking.scene.sets[0].clip.tolist() == ["walk"]
    assert contents_of(walking.scene).length.end_s == 1
    assert walking.scene.camera.eye == pytest.approx(at_rest.scene.camera.eye)


def gltf_points():
    gltf = Gltf()
    material = gltf.add("materials", pbrMetallicRoughness={"baseColorFactor": [1, 0, 0, 1]})
    for x in (1, 4):
        mesh = gltf.mesh(np.array([(0, x + 1, x + 2)], "f4"), mode=0, material=material)
        gltf.add("nodes", mesh=mesh, translation=[x, 0, 0])
    gltf.json["scenes"] = [{"nodes": [0, 1]}]
    return gltf.glb()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.obj", b"v 1 2 3 1 0 0\nv 4 5 6 1 0 0"),
        ("a.xyz", b"1 2 3 255 0 0\n4 5 6 255 0 0"),
        ("a.off", b"COFF\n2 0 0\n1 2 3 255 0 0 255\n4 5 6 255 0 0 255"),
        ("a.csv", b"x,y,z,color\n1,2,3,red\n4,5,6,red"),
        ("a.glb", gltf_points()),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_cloud_of_any_format_is_a_point_set_that_resizes_without_a_rerun(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    run = view(tmp_path / name)
    (points,) = run.scene.sets
    assert points.position.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert points.color.tolist() == [[1, 0, 0, 1]] * 2
    assert points.data["z"].tolist() == [3, 6]
    run.params.set("size_px", 9)
    advance(run, 0)
    assert points.size_px.tolist() == [9, 9]


def test_a_gltf_cloud_stays_upright_with_z_up(tmp_path):
    (tmp_path / "a.glb").write_bytes(gltf_points())
    assert view(tmp_path / "a.glb", up="z").scene.sets[0].position[0].tolist() == [1, -3, 2]


def test_a_large_survey_keeps_its_most_useful_columns_and_never_makes_a_mesh(monkeypatch):
    monkeypatch.setattr("manymesh.gallery.viewer.points._COLUMNS_BYTES", 17 * COUNT)
    run = view(FOLDER / "survey.copc.laz")
    (points,) = run.scene.sets
    assert run.scene.up == "z" and np.abs(points.position - XYZ).max() < 1e-6
    assert list(points.data) == ["z", "intensity", "classification"]
    assert "leaves out the columns x, y, return_number" in rows(run, "Problems")[0][2]
    run.scene.emit("click", mm.Hit(points, 0, None, 1, "", "", (0, 0, 0), 1))
    assert dict(rows(run, "Row")) == {"z": "0.25", "intensity": "200", "classification": "building"}
    assert "parts" not in vars(run.page.cache["found"].model)


@pytest.mark.parametrize(("count", "size_px"), [(3, 6), (10_000, 4), (40_000, 2)])
def test_a_sparse_cloud_starts_with_larger_points(tmp_path, count, size_px):
    (tmp_path / "a.xyz").write_text("1 2 3\n" * count)
    assert view(tmp_path / "a.xyz").scene.sets[0].size_px[0] == size_px


def test_only_metal_gets_the_studio_and_only_clouds_get_depth(tmp_path, pack):
    written({"a.obj": wall(0), "a.xyz": "1 2 3\n4 5 6", "a.csv": TABLE}, tmp_path)
    (tmp_path / "long.csv").write_text("x,y,z\n" + "1,2,3\n" * 1000)
    paths = [tmp_path / name for name in ("a.obj", "a.csv", "pack", "a.xyz", "long.csv")]
    gltf = Gltf()
    gltf.mesh(CORNERS, material=gltf.add("materials", pbrMetallicRoughness={"metallicFactor": 1}))
    (tmp_path / "a.glb").write_bytes(gltf.glb())
    scenes = [view(each).scene for each in (*paths, tmp_path / "a.glb")]
    assert [each.light.environment for each in scenes] == [None] * 5 + ["studio"]
    assert [each.ambient_occlusion for each in scenes] == [False] * 3 + [True] * 2 + [False]


def test_each_joint_of_a_robot_has_a_slider_that_poses_every_copy(tmp_path):
    robot = urdf(
        *map(link, "abcd"),
        joint("lift", "prismatic", "a", "b", '<limit lower="0.1" upper="2"/>'),
        joint("t", "continuous", "b", "c"),  # The page has a parameter of this name.
        joint("up", "revolute", "c", "d", '<limit lower="0" upper="0"/>'),
    )
    run = view(written({"a.urdf": robot, "a.csv": TABLE}, tmp_path), t_joint="2")
    sliders = {name: run.params.declared[name] for name in run.params.live}
    turn = -np.pi, np.pi

    run.params.set("up_joint", "-1")

    limits = {name: (each.low, each.high) for name, each in sliders.items()}
    assert limits == {"lift": (0.1, 2), "t_joint": turn, "up_joint": turn}
    assert run.scene.sets[0].joints == pytest.approx(np.array([(0.1, 2, -1)] * 2))
