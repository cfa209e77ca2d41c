"""Real packs, made by other people. The expected values are from the corpus's README."""

from collections import Counter

import numpy as np
from mtr_kit import placed_bounds

import manymesh as mm


def of_severity(pack, severity):
    return [each for each in pack.problems if each.severity == severity]


def test_the_tgv(corpus):
    pack = mm.load_pack(corpus / "packs/france-tgv-duplex")
    assert (len(pack.vehicles), len(pack.rails)) == (20, 3)
    assert not of_severity(pack, "error")
    assert {each.message.split(": ")[1][:17] for each in of_severity(pack, "warning")} == {
        "'' is not a group"
    }
    notes = [each.message for each in of_severity(pack, "note")]
    assert len({note.split("'")[1] for note in notes if "sp1900_" in note}) == 4

    train = pack.suggest_train()
    assert [id.removeprefix("tgv_duplex_").removesuffix("_carmillon") for id in train] == [
        "car1_p6_closed",
        "car2_1st_forwards",
        "car2_2nd_backwards",
        "car1_px_closed",
    ]
    obj_parts = [each for each in pack.vehicles.parts(train[0]) if each.model.endswith(".obj")]
    assert Counter(each.mtr_verdict for each in obj_parts) == {
        "INSTANCED": 5,
        "RENDER_STAGE_UNSUPPORTED": 3,
        "PART_TYPE_UNSUPPORTED": 1,
    }

    power, coach = (pack.vehicles[id] for id in train[:2])
    np.testing.assert_allclose(placed_bounds(power.bogie_parts[0])[:, 1], (0.012, 1.099), atol=1e-3)
    for car in (power, coach):
        outside = next(each for each in car.parts if each.groups[0].endswith("_outside"))
        np.testing.assert_allclose(placed_bounds(outside)[0, 1], 0.293, atol=1e-3)
    widest = max(abs(placed_bounds(each)[:, 0]).max() for each in coach.parts)
    np.testing.assert_allclose(widest, 4.35, atol=0.01)
    for door in (each for each in coach.parts if each.motion):
        outwards = door.car_from_part[0, 0, 0] * door.motion.x
        assert outwards * placed_bounds(door)[:, 0].mean() > 0
    assert all(car.parts for car in pack.vehicles.values())


def test_us_metro_rails_resolve_fully(corpus):
    pack = mm.load_pack(corpus / "packs/us-metro-rails")
    assert [(each.severity, each.file) for each in pack.problems] == [("note", "pack.mcmeta")]
    assert [style.reverse for style in pack.rails.values()] == [False] * 10


def test_british_roads_lack_one_texture(corpus):
    pack = mm.load_pack(corpus / "packs/british-roads-nte")
    (error,) = of_severity(pack, "error")
    assert error.file.endswith("track.mtl") and "polished_blackstone.png" in error.message
    assert not of_severity(pack, "warning")
    assert len([style.model for style in pack.rails.values()]) == 12


def test_ntes_own_rails_name_their_textures_by_material(corpus):
    pack = mm.load_pack(corpus / "packs/nte-builtin-rails")
    images = [style.model.materials[0].texture.name for style in pack.rails.values()]
    assert [name.rpartition("/")[2] for name in images] == ["rail.png", "rail_siding.png"]
    (warning,) = of_severity(pack, "warning")
    assert "rail_flat.csv" in warning.message and not of_severity(pack, "error")


def test_burylands_bus_and_repaints(corpus):
    pack = mm.load_pack(corpus / "packs/buryland-legacy")
    (bus,) = pack.train(pack.suggest_train())
    assert (bus.name, bus.length) == ("mtr_custom_train_jsz0alhd_lower_cab_3", 11)
    assert [each.motion.z * 16 for each in bus.parts if each.motion] == [-12, 12, -12, 12]
    for door in (each for each in bus.parts if each.motion):
        assert door.motion.x * placed_bounds(door)[:, 0].mean() > 0  # It swings outwards.
    assert all(each.model.materials[0].texture.data for each in bus.parts)
    assert (len(bus.displays), len(pack.repaints)) == (5, 10)
    assert all(".texture_id: " in each.message for each in of_severity(pack, "error"))
