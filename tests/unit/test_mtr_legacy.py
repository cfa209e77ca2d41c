"""MTR 3's `custom_trains`. The expected values follow MTR 4's LegacyVehicleResource."""

import numpy as np
import pytest
from mtr_kit import (
    MANIFEST,
    OLD_MODEL,
    OLD_PROPERTIES,
    grouped,
    legacy_files,
    old_part,
    opened,
    placed_bounds,
    png,
    wall,
)

from manymesh import rail

VARIANTS = ("trailer", "cab_1", "cab_2", "cab_3")
IDS = TRAILER, CAB_1, CAB_2, CAB_3 = [f"mtr_custom_train_old_{each}" for each in VARIANTS]


@pytest.fixture
def files():
    return legacy_files()


def entry(files):
    return files[MANIFEST]["custom_trains"]["Old"]


def only_part(files, **changes):
    files[OLD_PROPERTIES]["parts"] = [old_part("door", **changes)]
    (found,) = opened(files).vehicles[CAB_3].parts
    return found


def groups(car):
    return [name for each in car.parts for name in each.groups]


def test_an_entry_becomes_four_cars_a_metre_longer_and_a_metre_up(files):
    pack = opened(files)
    assert pack.problems == ()
    assert list(pack.vehicles) == IDS
    assert pack.vehicles.names[CAB_2] == "Old Cab (Backwards)"
    assert [car.padding for car in pack.vehicles.values()] == [(0, 0), (1, 0), (0, 1), (1, 1)]
    car = pack.vehicles[TRAILER]
    assert (car.length, car.bogies) == (11, pytest.approx((-3.74, 3.74)))
    assert placed_bounds(car.parts[0]).tolist() == [[-1, 1, -5], [1, 3, 5]]
    assert car.parts[0].model.triangles == 12
    assert car.parts[0].model.materials[0].texture.data == files["assets/demo/old.png"]


@pytest.mark.parametrize(
    ("base", "mode", "length"),
    [("base_19_2", "TRAIN", 20), ("train_8_2", "TRAIN", 9), ("cable_car_3_3", "CABLE_CAR", 4)],
)
def test_the_base_gives_the_size_only_if_the_properties_lack_some_of_it(files, base, mode, length):
    entry(files)["base_train_type"] = base
    assert opened(files).vehicles[CAB_3].length == 11
    del files[OLD_PROPERTIES]["width"]
    pack = opened(files)
    facts = pack.report()["vehicles"][0]
    assert (facts["transport_mode"], facts["length"], pack.problems) == (mode, length, ())
    assert (facts["bogies"] == [0, 0]) == (length < 10)


@pytest.mark.parametrize(
    ("white", "black", "numbers"),
    [
        ("", "", [1, 2, 3, 4, 5]),
        ("1", "", [1, 2, 3, 4, 5]),
        ("1,-1", "%1", [1, 5]),
        ("", "2,-2", [1, 3, 5]),
        ("%2", "%1", [2, 4]),
        ("%3+1", "%1", [2, 5]),
        ("%1", "1", [2, 3, 4, 5]),
        ("4", "%2", [1, 3, 4, 5]),
    ],
)
def test_filters_go_by_a_cars_place_in_its_train(files, white, black, numbers):
    door = old_part("door", whitelisted_cars=white, blacklisted_cars=black)
    files[OLD_PROPERTIES]["parts"].append(door)
    train = opened(files).train([TRAILER] * 5)
    assert [n for n, car in enumerate(train, 1) if "door" in groups(car)] == numbers
    assert len(set(train)) == (1 if len(numbers) == 5 else 2)  # Equal cars share their draws.


@pytest.mark.parametrize(
    ("key", "condition", "variants"),
    [
        ("parts_normal", "NORMAL", IDS),
        ("parts_head_1", "NORMAL", [CAB_1, CAB_3]),
        ("parts_head_2", "NORMAL", [CAB_2, CAB_3]),
        ("parts_head_1_headlights", "ON_ROUTE_FORWARDS", [CAB_1, CAB_3]),
        ("parts_head_2_headlights", "ON_ROUTE_BACKWARDS", [CAB_2, CAB_3]),
        ("parts_head_1_tail_lights", "ON_ROUTE_BACKWARDS", [CAB_1, CAB_3]),
        ("parts_head_2_tail_lights", "ON_ROUTE_FORWARDS", [CAB_2, CAB_3]),
        ("parts_end_1", "NORMAL", [TRAILER, CAB_2]),
        ("parts_end_2", "NORMAL", [TRAILER, CAB_1]),
        ("parts_door_opened", "DOORS_OPENED", IDS),
        ("parts_door_closed", "DOORS_CLOSED", IDS),
    ],
)
def test_each_list_of_parts(files, key, condition, variants):
    files[OLD_PROPERTIES][key] = [{"part_name": "door", "stage": "lights", "positions": [[0, 0]]}]
    pack = opened(files)
    assert [id for id, car in pack.vehicles.items() if "door" in groups(car)] == variants
    door = pack.vehicles[variants[0]].parts[0]
    assert (door.condition.name, door.model.materials[0].light_mode) == (condition, "unlit")
    assert pack.problems == ()


@pytest.mark.parametrize(
    ("given", "condition"),
    [("DOORS_OPEN", "DOORS_OPENED"), ("moving_backwards", "ON_ROUTE_BACKWARDS"), ("ALL", "NORMAL")],
)
def test_render_conditions(files, given, condition):
    assert only_part(files, render_condition=given).condition.name == condition


@pytest.mark.parametrize(
    ("changes", "x", "z"),
    [
        ({"door_offset": "LEFT_POSITIVE"}, 1, -8),
        ({"door_offset": "right_negative"}, -1, 8),
        ({"door_offset": "LEFT_NEGATIVE", "mirror": True}, -1, 8),
        ({"door_offset_z": "RIGHT"}, 0, -8),
        ({"door_offset_x": "LEFT", "door_offset_z": "LEFT_NEGATIVE"}, -1, 8),
    ],
)
def test_doors(files, changes, x, z):
    entry(files)["door_animation_type"] = "PLUG_FAST"
    assert only_part(files, **changes).motion == rail.Door(z / 16, x / 16, "plug_fast")


def test_an_objs_doors_slide_the_other_way(files):
    files["assets/demo/old.obj"] = f"g door\nusemtl default.png\n{wall(1)}"
    entry(files)["model"] = "demo:old.obj"
    door = only_part(files, door_offset="LEFT_POSITIVE")
    assert door.motion.z == 0.5
    assert door.model.materials[0].texture.name.endswith("old.png")
    assert only_part(files, door_offset="NONE").motion is None


@pytest.mark.parametrize(
    ("rules", "changes", "offset", "turn"),
    [
        ("", {"positions": [[16, 32]]}, (1, 1, -2), 1),
        ("", {"positions": [[16, 32]], "mirror": True}, (-1, 1, -2), -1),
        ("", {"positions": [], "positions_flipped": [[16, 32]]}, (-1, 1, -2), -1),
        ("|;;reversed", {"positions": [[16, 32]]}, (-1, 1, 2), -1),
        ("|;;reversed", {"positions": [[16, 32]], "mirror": True}, (1, 1, 2), 1),
    ],
)
def test_mirrored_and_reversed_parts(files, rules, changes, offset, turn):
    entry(files)["model"] += rules
    (matrix,) = only_part(files, **changes).car_from_part
    assert matrix[:3, 3].tolist() == list(offset)
    assert np.diag(matrix).tolist() == [turn, 1, turn, 1]


def test_a_list_of_models_gives_each_place_its_own_under_one_list_of_parts(files):
    files["assets/demo/cab.bbmodel"] = grouped(nose=((0, 0, -90), (2, 2, -80)))
    entry(files)["model"] = (
        "demo:old.bbmodel|;|demo:cab.bbmodel|1;%1|demo:cab.bbmodel|-1;%1,1;reversed"
    )
    files[OLD_PROPERTIES]["parts"].append(old_part("nose"))
    pack = opened(files)
    assert (pack.problems, pack.suggest_train()) == ((), [CAB_1, TRAILER, CAB_2])
    head, middle, tail = pack.train(pack.suggest_train())
    assert (groups(head), groups(middle)) == (["body", "nose"], ["body"])
    assert placed_bounds(head.parts[1])[0, 2] == -placed_bounds(tail.parts[1])[1, 2] == 5


def test_a_car_that_is_the_same_everywhere_runs_alone(files):
    assert opened(files).suggest_train() == [CAB_3]


def test_gangways_and_barriers_take_their_images_by_suffix_and_skip_the_cabs(files):
    entry(files).update(has_gangway_connection=True, train_barrier_id="demo:bar")
    for name in ("side", "roof", "floor", "exterior"):
        files[f"assets/demo/old_connector_{name}.png"] = png([(1, 1, 1)])
    files["assets/demo/bar_exterior.png"] = png([(2, 2, 2)])
    pack = opened(files)
    gangway, barrier = pack.vehicles[CAB_1].links
    assert (gangway.ends, gangway.width, barrier.ends) == ((False, True), 1.5, (False, True))
    assert gangway.materials["inner", "top"].texture.name.endswith("old_connector_roof.png")
    assert list(barrier.materials) == [("inner", "side"), ("outer", "side")]
    assert (pack.vehicles[CAB_3].links, pack.problems) == ((), ())


def test_a_display(files):
    display = {"type": "NEXT_STATION_PLAIN", "color": "00FF00", "should_scroll": True}
    files[OLD_PROPERTIES]["parts"].append(old_part("sign", display=display | {"x_padding": 2}))
    car = opened(files).vehicles[CAB_3]
    (sign,) = car.displays
    assert (groups(car), sign.size) == (["body"], (1.5, 0.5))
    assert sign.car_from_panel[0, :3, 3].tolist() == [-0.75, 2.75, 5]
    assert sign.style[:3] == ("NEXT_STATION", ("SCROLL_NORMAL",), (0, 1, 0, 1))
    assert sign.style.padding == (0.125, 0)


ENTRY, PART = (MANIFEST, "custom_trains", "Old"), (OLD_PROPERTIES, "parts", 0)

# fmt: off
FAULTS = [  # Where, which key and value; then the problem's severity, file and first words.
    (PART, "name", "bdy", "warning", OLD_PROPERTIES,
     f"parts[0].name: 'bdy' is not a group of {OLD_MODEL}; did you mean 'body'?"),
    (PART, "positions", [[0, 0], [1]], "error", OLD_PROPERTIES, "parts[0].positions[1]: must be"),
    (PART, "positions", [[0, "a"]], "error", OLD_PROPERTIES, "parts[0].positions[0].z: must be"),
    (PART, "positions", None, "warning", OLD_PROPERTIES, "parts[0].positions: it is missing"),
    (PART, "stage", "OUTSIDE", "warning", OLD_PROPERTIES, "parts[0].stage: 'OUTSIDE' is unknown"),
    (PART, "stage", "ALWAYS_ON_LIGHTS", "note", OLD_PROPERTIES, "parts[0].stage: MTR 4 takes"),
    (PART, "render_condition", "DOOR_LEFT_OPEN", "warning", OLD_PROPERTIES,
     "parts[0].render_condition: 'DOOR_LEFT_OPEN' is unknown, so the game takes ALL; did you mean"),
    (PART, "door_offset", "LEFT", "warning", OLD_PROPERTIES, "parts[0].door_offset: 'LEFT'"),
    (PART, "blacklisted_cars", "2, 3", "warning", OLD_PROPERTIES,
     "parts[0].blacklisted_cars: the game ignores the filter ' 3'"),
    (PART, "blacklisted_cars", "%0", "warning", OLD_PROPERTIES, "parts[0].blacklisted_cars:"),
    (PART, "whitelisted_cars", "1", "note", OLD_PROPERTIES, "parts[0].whitelisted_cars: the white"),
    (PART, "display", {"color": "#FF0000"}, "warning", OLD_PROPERTIES, "parts[0].display.color:"),
    ((OLD_PROPERTIES,), "length", None, "error", OLD_PROPERTIES, "length: it is missing"),
    ((OLD_PROPERTIES,), "width", 0, "error", OLD_PROPERTIES, "width: it must be above 0"),
    ((OLD_PROPERTIES,), "parts_head1", [], "warning", OLD_PROPERTIES, "parts_head1: the game"),
    (ENTRY, "model", "demo:olde.bbmodel", "error", MANIFEST, "custom_trains.Old.model: assets/"),
    (ENTRY, "model", None, "error", MANIFEST, "custom_trains.Old.model: '' must end in"),
    (ENTRY, "model", "demo:old.bbmodel|;;reverse", "warning", MANIFEST, "custom_trains.Old.model:"),
    (ENTRY, "texture_id", "demo:olde", "error", MANIFEST, "custom_trains.Old.texture_id: assets/"),
    (ENTRY, "model_properties", "demo:old", "error", MANIFEST, "custom_trains.Old.model_prop"),
    (ENTRY, "model_properties", "demo:Old.json", "warning", MANIFEST, "custom_trains.Old.model_p"),
    (ENTRY, "door_animation_type", "plug_fast", "warning", MANIFEST, "custom_trains.Old.door_anim"),
    (ENTRY, "gangway_connection_id", "demo:g", "error", MANIFEST, "custom_trains.Old.gangway_conn"),
    (ENTRY, "script_files", ["a:b.js"], "warning", MANIFEST, "custom_trains.Old.script_files:"),
    (ENTRY, "base_train_type", "sp1900", "note", MANIFEST, "custom_trains.Old.base_train_type: if"),
]
# fmt: on


@pytest.mark.parametrize(("path", "key", "value", "severity", "file", "words"), FAULTS)
def test_a_problem_names_the_authors_own_file_and_field(path, key, value, severity, file, words):
    files = owner = legacy_files()
    for each in path:
        owner = owner[each]
    owner.pop(key) if value is None else owner.update({key: value})
    pack = opened(files)
    problem = pack.problems[0]
    assert (problem.severity, problem.file) == (severity, file)
    assert problem.message.startswith(words)
    assert len(pack.train(IDS)) == 4


def test_a_part_is_checked_even_if_only_a_long_train_gets_it(files):
    files[OLD_PROPERTIES]["parts"] += [old_part("x", whitelisted_cars="7", blacklisted_cars="%1")]
    assert opened(files).problems[0].message.startswith("parts[1].name: 'x' is not a group")
