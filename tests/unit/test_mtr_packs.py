"""What a pack loads as. test_mtr_problems.py has what is reported."""

import numpy as np
import pytest
from mtr_kit import (
    MANIFEST,
    MTL,
    OBJ,
    PAINT,
    POSITIONS,
    PROPERTIES,
    SECOND_MANIFEST,
    as_bytes,
    clean_files,
    opened,
    part,
    placed_bounds,
    png,
    vehicle,
    wall,
    written,
    zipped,
)

import manymesh as mm
from manymesh import rail
from manymesh.formats.files import FileSet
from manymesh.rail.mtr import is_pack, load_pack
from manymesh.rail.mtr.identifiers import identify


@pytest.fixture
def files():
    return clean_files()


def body(files):
    """The first mesh and material of the car's first part."""
    return opened(files).vehicles["tram"].parts[0].model.parts[0]


def test_a_clean_pack_has_no_problems_and_gives_cars_styles_and_models(files):
    pack = opened(files)
    assert pack.problems == ()
    car = pack.vehicles["tram"]
    assert (car.name, car.length, car.bogies) == ("tram", 10, (-3, 3))
    assert [each.groups for each in car.parts] == [("body",), ("door",), ("glass",), ("lamp",)]
    assert car.parts[1].motion == rail.Door(z=-1)
    assert car.parts[3].condition is rail.Condition.ON_ROUTE_FORWARDS
    assert placed_bounds(car.bogie_parts[0]).tolist() == [[-1, 0, -1], [1, 0.75, 1]]
    assert pack.rails["track"].interval == 1
    assert pack.objects["sign"].triangles == 8
    assert {each.filter for piece in car.parts for each in piece.model.materials} == {"nearest"}
    with pytest.raises(KeyError, match="did you mean 'tram'"):
        pack.vehicles["trams"]


def test_checking_builds_no_mesh_and_a_car_builds_only_its_own(files, monkeypatch):
    built, build = [], mm.Mesh.__init__
    monkeypatch.setattr(mm.Mesh, "__init__", lambda *args: built.append(build(*args)))
    files[MANIFEST]["vehicles"].append(vehicle(files) | {"id": "twin"})
    pack = opened(files)
    pack.report()
    assert not built
    tram, twin = pack.vehicles["tram"], pack.vehicles["twin"]
    assert len(built) == 5  # Four groups and a bogie, for both cars.
    assert tram.parts[0].model.materials == twin.parts[0].model.materials


@pytest.mark.parametrize(
    ("written", "asset"),
    [
        ("Demo:Car.v2.JPG", "demo/car.png"),
        ("demo:my car é", "demo/my_car__.png"),
        ("a/b.png", "minecraft/a/b.png"),
        ("demo:../../secret.png", "demo/.png"),
    ],
)
def test_identifiers(written, asset):
    assert identify(written, "png").asset == asset


@pytest.mark.parametrize(
    ("model", "key", "offset", "turn"),
    [
        ("models", "positions", (1, -1, -3), 1),
        ("models", "positionsFlipped", (1, -1, 3), -1),
        ("bogie1Models", "positions", (1, -1, -3), 1),
        ("bogie1Models", "positionsFlipped", (-1, -1, -3), -1),
    ],
)
def test_positions_follow_the_kind_of_model(files, model, key, offset, turn):
    files[POSITIONS]["positionDefinitions"] = [
        {"name": "centre", key: [{"x": 16, "y": 32, "z": 48}]}
    ]
    car = opened(files).vehicles["tram"]
    (matrix,) = (car.parts if model == "models" else car.bogie_parts)[0].car_from_part
    assert matrix[:3, 3].tolist() == list(offset)
    assert np.diag(matrix).tolist() == [turn, 1, turn, 1]


def test_without_parts_every_group_is_drawn_as_exterior(files):
    files[PROPERTIES]["parts"] = []
    files[POSITIONS]["positionDefinitions"].append({"name": "", "positions": [{"x": 16}]})
    (whole,) = opened(files).vehicles["tram"].parts
    assert whole.groups == ("body", "door", "glass", "lamp")
    assert whole.car_from_part[0, :3, 3].tolist() == [1, 1, 0]
    assert whole.model.materials[0].light_mode == "world"


@pytest.mark.parametrize(
    ("text", "triangles_by_group"),
    [
        (f"o a\ng x\n{wall(0)}g y\n{wall(1)}", {"a": 4}),
        (f"g x\no a\n{wall(0)}o b\n{wall(1)}", {"x": 4}),
        (f"g x y\n{wall(0)}g x\n{wall(1)}", {"x": 4, "y": 2}),
        (f"{wall(0)}g x\n{wall(1)}", {"default": 2, "x": 2}),
    ],
)
def test_groups_are_formed_as_in_mtr(files, text, triangles_by_group):
    files[OBJ] = f"usemtl _\n{text}"
    files[PROPERTIES]["parts"] = [part("") | {"names": ["a", "b", "x", "y", "default"]}]
    groups = opened(files).vehicles["tram"].parts[0].model.groups
    assert {name: group.triangles for name, group in groups.items()} == triangles_by_group


@pytest.mark.parametrize(
    ("flip", "suffix", "v_at_top"),
    [
        (True, "", 0),
        (False, "", 1),
        (False, "#flipv=1", 0),
        (False, "#exterior,flipv", 0),
        (True, "#interior,flipv=1", 1),
    ],
)
def test_v_flips(files, flip, suffix, v_at_top):
    vehicle(files)["models"][0]["flipTextureV"] = flip
    for name in (OBJ, MTL):
        files[name] = files[name].replace("mtl paint", f"mtl paint{suffix}")
    mesh = body(files).mesh
    assert mesh.uvs[mesh.positions[:, 1] == 2, 1].tolist() == [v_at_top] * 2


@pytest.mark.parametrize(
    ("stage", "suffix", "look"),
    [
        ("EXTERIOR", "", ("world", "cutout", True)),
        ("exterior", "", ("unlit", "blend", True)),
        ("ALWAYS_ON_LIGHT", "", ("unlit", "blend", False)),
        ("INTERIOR", "#exterior", ("full", "cutout", True)),
        ("EXTERIOR", "#interiortranslucent", ("full", "blend", True)),
        ("INTERIOR", "#exteriortranslucent", ("world", "blend", True)),
    ],
)
def test_a_materials_suffix_overrides_the_parts_stage(files, stage, suffix, look):
    files[PROPERTIES]["parts"][0]["renderStage"] = stage
    for name in (OBJ, MTL):
        files[name] = files[name].replace("mtl paint", f"mtl paint{suffix}")
    material = body(files).material
    assert (material.light_mode, material.alpha_mode, material.depth_write) == look


def test_kd_and_d_tint_but_do_not_blend(files):
    files[MTL] += "Kd 1 0.5 0\nTr 0.75\n"
    material = body(files).material
    assert (material.color, material.alpha_mode) == ((1, 0.5, 0, 0.25), "cutout")


def test_without_an_mtl_the_materials_name_is_the_texture(files):
    files[OBJ] = files[OBJ].replace("mtllib car.mtl\nusemtl paint", "usemtl Paint#interior")
    assert body(files).material.texture.data == files[PAINT]


@pytest.mark.parametrize(("image", "shown"), [("default.png", "livery"), ("paint.png", "paint")])
def test_the_entrys_texture_replaces_only_default_png(files, image, shown):
    files[MTL] = f"newmtl paint\nmap_Kd {image}\n"
    files["assets/demo/livery.png"] = png([(0, 255, 0)])
    vehicle(files)["models"][0]["textureResource"] = "demo:livery"
    assert body(files).material.texture.name.endswith(f"/{shown}.png")


def test_a_rails_y_offset_applies_once(files):
    files[MANIFEST]["rails"][0]["modelYOffset"] = 0.25
    pack, scene = opened(files), mm.Scene()
    rail.Track(scene, [rail.Line(10)], pack.rails["track"])
    np.testing.assert_allclose(scene.bounds()[:, 1], 0.25, atol=1e-3)
    assert (pack.rails["track_1"].reverse, pack.rails["track_2"].reverse) == (False, True)


def test_an_object_is_moved_turned_scaled_and_mirrored_in_that_order_with_y_down(files):
    files[OBJ] = f"usemtl _\n{wall(1)}"
    files[MANIFEST]["objects"][0] |= {
        "translation": {"x": 1, "y": 3},
        "rotation": {"y": 90},
        "scale": {"x": -5, "z": 2},
        "mirror": {"z": True},
    }
    # In model space the wall goes to x = 2, y = 1 to 3; then to z = -2, -4 and 4.
    bounds = opened(files).objects["sign"].bounds
    np.testing.assert_allclose(bounds, [[-1, -3, -4], [1, -1, -4]], atol=1e-9)


def test_nte_rails_come_singly_or_in_a_map(files):
    model = {"model": "demo:rail.obj"}
    pack = opened(
        {
            "assets/demo/rail.obj": files["assets/demo/rail.obj"],
            "assets/mtrsteamloco/rails/one.json": model | {"yOffset": 2},
            "assets/mtrsteamloco/rails/z.json": {"a": model | {"repeatInterval": 3}, "b": model},
        }
    )
    facts = {id: (style.interval, style.y_offset) for id, style in pack.rails.items()}
    assert facts == {"one": (0.5, 2), "a": (3, 0), "b": (0.5, 0)}


def test_an_nte_object_gives_its_placement_as_lists(files):
    placement = {"translation": [1, 3, 0], "rotation": [0, 90, 0], "scale": [-5, 0, 2]}
    post = {"model": "demo:post.obj", "mirror": [False, False, True], **placement}
    scripted = {"model": "demo:post.obj", "scriptFiles": ["demo:a.js"]}
    files = {"assets/demo/post.obj": f"usemtl _\n{wall(1)}"}
    pack = opened(files | {"assets/mtrsteamloco/eyecandies/a.json": {"post": post, "js": scripted}})
    np.testing.assert_allclose(pack.objects["post"].bounds, [[-1, -3, -4], [1, -1, -4]], atol=1e-9)
    assert pack.objects["js"].triangles == 2
    assert pack.problems[0].message.startswith("js.scriptFiles: the script of 'js' is not run")


def test_the_second_manifest_is_read_after_the_first(files):
    cars = [vehicle(files) | {"id": "older"}, vehicle(files) | {"length": 12}]
    files[SECOND_MANIFEST] = {"vehicles": cars}
    assert {id: car.length for id, car in opened(files).vehicles.items()} == {
        "tram": 12,
        "older": 10,
    }
    del files[MANIFEST]
    assert is_pack(FileSet.of(as_bytes(files))) and opened(files).problems == ()


@pytest.mark.parametrize("prefix", ["", "top/"])
def test_a_spare_nte_folder_hides_nothing(files, prefix):
    files["assets/mtr/mtrsteamloco/rails/spare.json"] = {"spare": {"model": "demo:rail.obj"}}
    pack = load_pack(FileSet.of(as_bytes(files, prefix)))
    assert (list(pack.vehicles), list(pack.rails)) == (["tram"], ["track"])
    assert [each.severity for each in pack.problems] == ["warning"]


@pytest.mark.parametrize(
    ("name", "prefix"), [("p.zip", ""), ("p.zip", "My Pack/"), ("mod.jar", ""), ("p.zip", "a/b/")]
)
def test_zips_and_jars_load_like_the_folder(files, tmp_path, name, prefix):
    (tmp_path / name).write_bytes(zipped(files, prefix))
    pack = mm.load_pack(tmp_path / name)
    assert [each.severity for each in pack.problems] == ["warning"] * bool(prefix)
    assert pack.vehicles["tram"].parts[0].model.materials[0].texture.data == files[PAINT]


def test_a_script_loads_a_pack_beside_it_by_folder_or_manifest(files, tmp_path):
    written(files, tmp_path / "pack")
    (tmp_path / "scene.py").write_text(
        "import manymesh as mm\n"
        f"pack, same = mm.load_pack('pack'), mm.load_pack('pack/{MANIFEST}')\n"
        "scene = mm.Scene()\n"
        "track = mm.rail.Track(scene, [mm.rail.Line(20)], same.rails['track'])\n"
    )
    assert len(mm.testing.load_scene(tmp_path / "scene.py").sets[0]) == 20


def test_packs_dropped_together_merge_and_the_later_file_wins(files):
    repaint = png([(9, 9, 9)])
    rails = {MANIFEST: {"rails": [{"id": "other", "modelResource": "demo:rail.obj"}]}}
    dropped = as_bytes(files, "a/") | {"b.zip": zipped(rails), "c.jar": zipped({PAINT: repaint})}
    pack = load_pack(FileSet.of(dropped))
    assert list(pack.rails) == ["track", "other"]
    assert pack.rails["other"].model.triangles == 2
    assert pack.vehicles["tram"].parts[0].model.materials[0].texture.data == repaint
    assert mm.Problem("warning", f"a/{PAINT}", f"it is hidden by c.jar/{PAINT}") in pack.problems


def test_is_pack(files):
    assert is_pack(FileSet.of(as_bytes(files, "top/")))
    assert is_pack(FileSet.of({"a.zip": zipped(files), "broken.zip": b"PK"}))
    assert not is_pack(FileSet.of({"assets/a/car.obj": b"", "a.zip": zipped({"x.obj": ""})}))


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({}, "INSTANCED"),
        ({"renderStage": "INTERIOR"}, "INSTANCED"),
        ({"type": "FLOOR", "doorZMultiplier": 1}, "PART_TYPE_UNSUPPORTED"),
        ({"doorXMultiplier": 1, "renderStage": "LIGHT"}, "DOOR_PART"),
        ({"renderStage": "LIGHT", "names": ["nothing"]}, "RENDER_STAGE_UNSUPPORTED"),
        ({"names": ["body", "pane", "nothing"]}, "HAS_TRANSLUCENT_MESH"),
        ({"names": ["body", "nothing", "pane"]}, "OBJ_GROUP_NOT_FOUND"),
    ],
)
def test_mtrs_verdict_is_the_first_reason_that_holds(files, changes, verdict):
    files[OBJ] += f"g pane\nusemtl glass#interior_translucent\n{wall(2)}"
    files[PROPERTIES]["parts"][0] |= changes
    parts = opened(files).vehicles.parts("tram")
    assert (parts[0].mtr_verdict, parts[-1].mtr_verdict) == (verdict, "MODEL_NOT_OBJ")


@pytest.mark.parametrize(
    ("model", "verdict"),
    [
        ("rail.obj", "INSTANCED"),
        ("car/bogie.bbmodel", "STYLE_NOT_OBJ"),
        ("absent.obj", "GPU_CACHE_UNAVAILABLE"),
        ("pane.obj", "HAS_TRANSLUCENT_MESH"),
    ],
)
def test_a_rail_falls_back_whole(files, model, verdict):
    files["assets/demo/pane.obj"] = f"usemtl _\n{wall(0)}usemtl _#exteriortranslucent\n{wall(1)}"
    files[MANIFEST]["rails"][0]["modelResource"] = f"demo:{model}"
    assert opened(files).rails.parts("track")[0].mtr_verdict == verdict


def test_the_suggested_train_has_a_cab_at_each_end_and_stays_in_its_family(files):
    del files[PROPERTIES]["parts"][3]
    ids = ["m7_trailer", "k_trailer", "k_cab_2", "m7_cab_2", "m7_cab_1", "k_cab_1"]
    files[MANIFEST]["vehicles"] = [vehicle(files) | {"id": id, "name": ""} for id in ids]
    assert opened(files).suggest_train() == ["m7_cab_1", "m7_trailer", "m7_cab_2"]
