"""Packs that lean on MTR's own files. The jar here is a stand-in of our own."""

import pytest
from mtr_kit import (
    MANIFEST,
    as_bytes,
    clean_files,
    jar_files,
    legacy_files,
    opened,
    png,
    repaint_files,
    vehicle,
    zipped,
)

import manymesh as mm
from manymesh.formats.files import FileSet

JAR = "MTR-fabric-4.0.0+1.20.1.jar"
GREEN = "mtr_custom_train_green_"


def with_jar(files, jar=None):
    return mm.load_pack(FileSet.of(as_bytes(files)), FileSet.zip(zipped(jar or jar_files()), JAR))


def images(parts):
    return [each.model.materials[0].texture.name.rpartition("/")[2] for each in parts]


def test_without_the_jar_a_repaint_is_listed_with_its_base_and_texture():
    files = repaint_files()
    pack = opened(files)
    (repaint,) = pack.repaints.values()
    assert (repaint.base, repaint.texture.data) == ("m_train", files["assets/demo/green.png"])
    assert (len(pack.vehicles), pack.jar) == (0, None)
    (problem,) = pack.problems
    assert problem.severity == "warning" and "open MTR 4's jar" in problem.message
    assert "green  (Green): demo:green on m_train" in pack.summary()
    report = pack.report()
    assert (report["repaints"][0]["base"], report["unsupported"][0]["id"]) == ("m_train", "green")


def test_a_repaint_covers_the_body_but_neither_overlays_nor_bogies():
    pack = with_jar(repaint_files())
    assert (pack.problems, pack.repaints, pack.jar) == ((), {}, JAR)
    assert pack.suggest_train() == [GREEN + each for each in ("cab_1", "trailer", "cab_2")]
    assert len(pack.vehicles) == 4
    car = pack.vehicles[GREEN + "cab_1"]
    assert images(car.parts + car.bogie_parts) == ["green.png", "door_overlay.png", "bogie_1.png"]
    assert (car.length, car.links[0].ends) == (12, (False, True))
    assert images(pack.vehicles["m_train_cab_1"].parts)[0] == "m_train.png"


@pytest.mark.parametrize("base", ["light_rail_1", "light_rail_1_lht", "ngong_ping_360"])
def test_light_rail_and_cable_cars_have_a_side_for_a_variant(base):
    pack = with_jar(repaint_files(base))
    assert {each["base"] for each in pack.report()["vehicles"]} == {
        f"{base.removesuffix('_lht')}_lht"
    }
    assert pack.suggest_train() == [GREEN + "cab_3"]


def test_a_base_that_the_jar_lacks_is_an_error():
    (problem,) = with_jar(repaint_files("m_trian")).problems
    assert (problem.severity, problem.file) == ("error", MANIFEST)
    assert problem.message.startswith("custom_trains.green.base_train_type: MTR has no train")
    assert problem.message.endswith("did you mean 'm_train'?")


def test_a_base_that_exists_wins_over_the_entrys_own_model():
    files = legacy_files()
    files[MANIFEST]["custom_trains"]["Old"]["base_train_type"] = "m_train"
    pack = with_jar(files)
    assert pack.vehicles["mtr_custom_train_old_cab_1"].length == 12
    assert pack.problems[0].message.startswith("custom_trains.Old.model: MTR 4 ignores it")


def test_a_pack_borrows_the_jars_bogie_and_its_references_are_checked():
    files = clean_files()
    bogie = jar_files()[MANIFEST]["vehicles"][0]["bogie1Models"][0]
    misspelt = bogie | {"textureResource": "mtr:textures/vehicle/bogey_1.png"}
    vehicle(files).update(bogie1Models=[bogie], bogie2Models=[misspelt])
    alone = opened(files)
    assert {each.severity for each in alone.problems} == {"note"}
    assert not alone.vehicles["tram"].bogie_parts
    pack = with_jar(files)
    assert images(pack.vehicles["tram"].bogie_parts) == ["bogie_1.png"]
    (problem,) = pack.problems
    assert (problem.severity, problem.file) == ("error", MANIFEST)
    assert problem.message.endswith("did you mean mtr:textures/vehicle/bogie_1.png?")


def test_minecrafts_own_files_are_still_taken_on_trust():
    files = clean_files()
    vehicle(files)["bogie1Models"][0]["textureResource"] = "minecraft:textures/block/stone.png"
    assert [each.severity for each in with_jar(files).problems] == ["note"]


def test_the_jar_lies_under_the_pack_wherever_it_was_dropped():
    mine = png([(1, 2, 3)])
    files = repaint_files() | {"assets/mtr/textures/vehicle/bogie_1.png": mine}
    pack = mm.load_pack(FileSet.of({"a.zip": zipped(files), "z.jar": zipped(jar_files())}))
    assert pack.vehicles[GREEN + "cab_1"].bogie_parts[0].model.materials[0].texture.data == mine
    assert pack.problems == ()


def test_the_jar_alone_shows_its_own_trains():
    assert len(mm.load_pack(FileSet.zip(zipped(jar_files()), JAR)).vehicles) == 6


@pytest.mark.parametrize(
    ("mods", "is_mtr"),
    [
        ('[[mods]]\nmodId = "mtr"', True),
        ('[[mods]]\nmodId = "addon"\n[[dependencies.addon]]\nmodId = "mtr"', False),
        ("mods = [[[", False),
    ],
)
def test_forges_jar_is_known_by_its_id_and_an_add_on_is_a_pack(mods, is_mtr):
    jar = jar_files() | {"META-INF/mods.toml": mods}
    del jar["fabric.mod.json"]
    pack = with_jar(repaint_files(), jar)
    assert (pack.jar, len(pack.vehicles)) == ((JAR, 4) if is_mtr else (None, 10))


def test_mtr_3s_jar_is_named_as_the_wrong_one():
    pack = with_jar(repaint_files(), {"fabric.mod.json": {"id": "mtr"}})
    assert (pack.jar, list(pack.repaints)) == (None, ["green"])
    assert pack.problems[0].file == JAR and "MTR 3's" in pack.problems[0].message


def test_a_broken_manifest_is_not_hidden_by_the_jars():
    with pytest.raises(mm.FormatError, match="ends too soon"):
        with_jar({MANIFEST: "{"})
