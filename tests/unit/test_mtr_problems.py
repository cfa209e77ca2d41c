"""Each fault that the game passes over is reported with its file and field, and the rest loads."""

import copy
import json
import random

import pytest
from mtr_kit import (
    BOGIE,
    MANIFEST,
    MTL,
    OBJ,
    OLD_PROPERTIES,
    PAINT,
    POSITIONS,
    PROPERTIES,
    as_bytes,
    clean_files,
    legacy_files,
    old_part,
    opened,
    repaint_files,
    vehicle,
    wall,
    written,
    zipped,
)

import manymesh as mm
from manymesh import rail
from manymesh.formats.files import FileSet
from manymesh.rail.mtr import load_pack
from manymesh.rail.mtr.log import NearNames

GONE = object()
CAR, RAIL = (MANIFEST, "vehicles", 0), (MANIFEST, "rails", 0)
BODY, BOGIE1, PART = (*CAR, "models", 0), (*CAR, "bogie1Models", 0), (PROPERTIES, "parts", 0)
MCMETA = ("pack.mcmeta", "pack")
TEXTURE = (*BOGIE1, "textureResource")
TEXTURE_FIELD = "vehicles[0].bogie1Models[0].textureResource"


def put(files, path, value):
    *owners, key = path
    for each in owners:
        files = files[each]
    if value is GONE:
        del files[key]
    else:
        files[key] = value(files[key]) if callable(value) else value


def swap(old, new):
    return lambda text: text.replace(old, new)


# fmt: off
FAULTS = [  # What to change and to what; then the problem's severity, file and words.
    ((PAINT,), GONE, "error", MTL, "line 2: map_Kd: assets/demo/car/paint.png is missing"),
    ((PAINT,), b"not an image", "error", PAINT, "cannot decode"),
    ((PAINT,), bytes.fromhex("ffd8 ffc00002 ffda ffd9"), "warning", PAINT, "not a PNG"),
    ((MTL,), GONE, "error", OBJ, "mtllib: assets/demo/car/car.mtl is missing"),
    ((OBJ,), GONE, "error", MANIFEST, "vehicles[0].models[0].modelResource: assets/demo/car/car"),
    ((PROPERTIES,), GONE, "error", MANIFEST, "vehicles[0].models[0].modelPropertiesResource:"),
    ((POSITIONS,), '{"a": 1\n"b": 2}', "error", POSITIONS, "line 2"),
    ((BOGIE,), '{"elements": [', "error", BOGIE, "line 1"),
    ((OBJ,), lambda text: f"v 1 x 3\n{text}", "error", OBJ, "line 1"),
    ((*PART, "names"), ["Body"], "warning", PROPERTIES, "parts[0].names[0]: 'Body' is not a group"),
    ((*PART, "names"), ["bdy"], "warning", PROPERTIES, "did you mean 'body'?"),
    ((*PART, "names"), "body", "error", PROPERTIES, "parts[0].names: must be a list"),
    ((*PART, "positionDefinitions"), ["center"], "warning", PROPERTIES,
     "parts[0].positionDefinitions[0]: 'center' is not defined in demo:car/positions.json"),
    ((*PART, "positionDefinitions"), GONE, "warning", PROPERTIES, "so nothing is drawn"),
    ((POSITIONS, "positionDefinitions", 0, "positions"), [], "warning", PROPERTIES, "no positions"),
    ((PROPERTIES, "parts"), [], "warning", PROPERTIES, 'at the position named ""'),
    ((*PART, "renderStage"), GONE, "warning", PROPERTIES,
     "parts[0].renderStage: it is missing, so the game takes LIGHT"),
    ((*PART, "renderStage"), "exterior", "warning", PROPERTIES,
     "parts[0].renderStage: 'exterior' is unknown, so the game takes LIGHT; did you mean 'EXT"),
    ((*PART, "Condition"), "AT_DEPOT", "warning", PROPERTIES, "spell it condition"),
    ((*PART, "condition"), "DOORS_OPEN", "warning", PROPERTIES, "takes NORMAL"),
    ((*PART, "type"), "DISPLAY", "warning", PROPERTIES, "parts[0].type: DISPLAY does nothing on"),
    ((*PART, "doorXMultiplier"), 1, "warning", PROPERTIES, "only the PLUG types move in X"),
    (TEXTURE, "demo:car/new.v2.png", "error", MANIFEST, "cuts the name at its first dot"),
    (TEXTURE, "demo:car/paint.v2.png", "warning", MANIFEST, f"{TEXTURE_FIELD}: the game cuts"),
    (TEXTURE, "demo:car/paint.jpg", "warning", MANIFEST, "adds .png"),
    (TEXTURE, "demo:paint.png", "error", MANIFEST, "did you mean demo:car/paint.png?"),
    (TEXTURE, "car/paint.png", "error", MANIFEST, "no namespace"),
    (TEXTURE, "", "warning", MANIFEST, "transparent image"),
    (TEXTURE, "mtr:textures/vehicle/sp1900.png", "note", MANIFEST, "the game's own file"),
    (TEXTURE, "mtr:mine/paint.png", "error", MANIFEST, "is missing"),
    ((PROPERTIES, "gangwayInnerTopResource"), "mtr:textures/gangway/a.png", "note", PROPERTIES,
     "gangwayInnerTopResource:"),
    ((MTL,), swap("paint.png", "./paint.png"), "error", MTL, "first dot"),
    ((MTL,), swap("newmtl paint", "newmtl Paint"), "warning", OBJ, "not in the MTL"),
    ((MTL,), lambda text: f"{text}d 0.5\n", "note", MTL, "d below 1"),
    ((OBJ,), swap("usemtl paint", "usemtl paint#interiour"), "warning", OBJ, "no stage"),
    ((OBJ,), lambda text: f"mtllib old.mtl\n{text}", "warning", OBJ, "only the last"),
    ((OBJ,), lambda text: f"o car\n{text}", "warning", PROPERTIES, "'o' comes first"),
    ((OBJ,), lambda text: f"g body\n{wall(0)}{text}", "warning", OBJ, "line 10: faces of 'body'"),
    ((BOGIE, "outliner"), lambda old: [*old, "a"], "warning", BOGIE, "outside every group"),
    ((*BODY, "modelResource"), "demo:car/car.OBJ", "error", MANIFEST, "in lower case"),
    ((*CAR, "bogie1Position"), 4, "warning", MANIFEST,
     "vehicles[0].bogie1Position: 4 is above bogie2Position, 3, which turns the car round"),
    ((*CAR, "length"), GONE, "error", MANIFEST, "vehicles[0].length"),
    ((*CAR, "length"), "10,5", "error", MANIFEST, "vehicles[0].length: must be a number"),
    ((*RAIL, "repeatInterval"), 1e-9, "warning", MANIFEST, "rails[0].repeatInterval"),
    ((MANIFEST, "rails"), lambda old: old * 2, "warning", MANIFEST, "rails[1]: id 'track' repl"),
    ((*BOGIE1, "modelResource"), "demo:a.mqo", "warning", MANIFEST, "MQO format"),
    ((*RAIL, "modelResource"), "demo:a.csv", "warning", MANIFEST, "'track' is left out"),
    ((*CAR, "scriptId"), "a", "warning", MANIFEST, "vehicles[0].scriptId: the script of 'tram'"),
    ((MANIFEST, "custom_trains"), {"old": {}}, "warning", MANIFEST, "custom_trains.old: 'old'"),
    ((MANIFEST, "custom_signs"), {}, "warning", MANIFEST, "makes the game ignore"),
    (("pack.mcmeta",), GONE, "note", "pack.mcmeta", "missing"),
    (("pack.mcmeta",), '{"pack": {"pack_format": 15', "error", "pack.mcmeta", "ends too soon"),
    (("pack.mcmeta",), {"pack_format": 15}, "warning", "pack.mcmeta", "pack: it is missing"),
    ((*MCMETA, "pack_format"), "15", "warning", "pack.mcmeta", "pack.pack_format: it must be"),
    ((*MCMETA, "pack_format"), GONE, "warning", "pack.mcmeta", "pack.pack_format: it is missing"),
    ((*MCMETA, "description"), GONE, "warning", "pack.mcmeta", "pack.description"),
    (TEXTURE, "demo:car/piant.png", "error", MANIFEST, "did you mean demo:car/paint.png?"),
    ((MTL,), swap("paint.png", "pant.png"), "error", MTL, "did you mean demo:car/paint.png?"),
    ((*PART, "flashOnTime"), 500, "note", PROPERTIES, "parts[0].flashOnTime: it is shown here"),
    ((*PART, "names"), ["body"] * 20_001, "error", PROPERTIES, "parts[0].names: 20,001 items"),
    (("assets/mtr/mtrsteamloco/rails/a.json",), {}, "warning",
     "assets/mtr/mtrsteamloco/rails/a.json", "only at assets/mtrsteamloco/rails/a.json"),
    ((f"assets/old/{MANIFEST}",), {}, "warning", f"assets/old/{MANIFEST}", "is ignored"),
    (("assets/mtr/old/mtr_custom_resources.json",), {}, "warning",
     "assets/mtr/old/mtr_custom_resources.json", "is ignored"),
]
# fmt: on


def use_everything(pack):
    json.dumps(pack.report(), allow_nan=False, ensure_ascii=False).encode()
    pack.summary()
    pack.suggest_train()
    scene = mm.Scene()
    track = rail.Track(scene, [rail.Line(30)])
    trains = rail.Trains(scene, track, [pack.train([id, id]) for id in pack.vehicles])
    trains.draw(20, doors=0.5, route=rail.Route("A|B", number="1"))
    for catalog in (pack.rails, pack.objects):
        for id in catalog:
            if not catalog.parts(id)[0].not_drawn:
                catalog[id]
    return scene


@pytest.mark.parametrize(("path", "value", "severity", "file", "words"), FAULTS)
def test_a_fault_is_reported_and_the_car_still_draws(path, value, severity, file, words):
    files = clean_files()
    put(files, path, value)
    pack = opened(files)
    assert (severity, file) in [
        (each.severity, each.file) for each in pack.problems if words in each.message
    ], pack.problems
    assert pack.problems[0].severity == severity  # The worst comes first.
    nothing_is_placed = path[0] == POSITIONS
    assert (use_everything(pack).bounds() is None) == nothing_is_placed


def test_a_non_ascii_group_never_matches():
    files = clean_files()
    files[OBJ] = files[OBJ].replace("g body", "g 车身")
    files[PROPERTIES]["parts"][0]["names"] = ["车身"]
    pack = opened(files)
    (problem,) = pack.problems
    assert problem.message.startswith("parts[0].names[0]: '车身' never matches")
    assert pack.vehicles["tram"].parts[0].groups == ("door",)


def test_a_file_in_upper_case_is_shown_with_a_warning():
    files = clean_files()
    files["assets/demo/car/Paint.png"] = files.pop(PAINT)
    (problem,) = opened(files).problems
    assert (problem.severity, problem.file) == ("warning", "assets/demo/car/Paint.png")


def test_unsupported_entries_are_listed_apart():
    files = clean_files()
    files[MANIFEST]["custom_trains"] = {"old": {}}
    files[MANIFEST]["vehicles"].append({"id": "mq", "models": [{"modelResource": "a:b.mqoz"}]})
    files["assets/mtrsteamloco/rails/js.json"] = {"scriptFiles": ["a:b.js"]}
    files["assets/mtrsteamloco/eyecandies/bench.json"] = {"model": "demo:bench.csv"}
    report = opened(files).report()
    assert {each["id"] for each in report["unsupported"]} == {"old", "mq", "js", "bench"}
    assert [each["id"] for each in report["vehicles"] + report["rails"]] == ["tram", "track"]


@pytest.mark.parametrize(
    ("save", "warning"),
    [
        (lambda text: text.encode("utf-8-sig"), None),
        (lambda text: text.replace("\n", "\r\n").encode(), None),
        (lambda text: text.replace(": 10", ': "10"').encode(), None),
        (lambda text: text.encode("utf-16"), "not UTF-8"),
        (lambda text: text.encode("cp1252"), "not UTF-8"),
        (lambda text: text.replace("{", "{ // a\n /* b */", 1).encode(), "line 1, column 3"),
        (lambda text: (text[:-2] + ",\n}").encode(), "trailing commas"),
    ],
)
def test_json_as_authors_save_it_gives_the_same_pack(save, warning):
    files = clean_files()
    vehicle(files)["name"] = "Métro à côté // 1"
    expected = opened(files).report()
    files[MANIFEST] = save(json.dumps(files[MANIFEST], indent=1, ensure_ascii=False))
    report = opened(files).report()
    assert report | {"problems": []} == expected
    assert [warning in each["message"] for each in report["problems"]] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({MANIFEST: '{"rails": [\n'}, r"mtr_custom_resources.json: line 2.*ends too soon"),
        ({MANIFEST: '{/*\n*/"rails": []\n"a": 1}'}, "line 3"),
        ({MANIFEST: '{"rails": []}'.encode("utf-16-be")}, "save it as UTF-8"),
        ({MANIFEST: "[]"}, "must be an object"),
        ({MANIFEST: "[" * 100_000}, "nests|levels"),
        ({"mtr_custom_resources.json": "{}"}, "only at assets/mtr/"),
        ({"readme.txt": ""}, "not an MTR resource pack"),
    ],
)
def test_a_pack_with_no_readable_list_is_refused(files, message):
    with pytest.raises(mm.FormatError, match=message):
        opened(files)


@pytest.mark.parametrize(
    "text",
    [
        '{\n"rails": []\n"objects": []}',
        '{ // mine\n"rails": []\n"objects": [],}',
        '{\n"rails":[{}\n{}]}',
        '{a:1,\n"rails": []\nobjects: []}',
    ],
)
def test_a_missing_comma_is_called_one_where_it_belongs(text):
    with pytest.raises(mm.FormatError, match="line 2, column 12: a comma is missing here"):
        opened({MANIFEST: text})


def test_every_trailing_comma_is_named_but_none_in_text_or_comments():
    text = '{"a": ",]", // ,}\n"rails": [\n{"id": "x",},\n],\n}'
    problems = opened({MANIFEST: text}).problems
    assert [each.message.split(":")[0] for each in problems if "trailing" in each.message] == [
        "line 3, column 11",
        "line 3, column 13",
        "line 4, column 2",
    ]


def test_bare_words_still_load():
    assert "bare words" in opened({MANIFEST: "{rails: []}"}).problems[0].message


def test_a_texture_in_another_format_is_named():
    files = clean_files()
    files["assets/demo/car/paint.jpg"] = files.pop(PAINT)
    assert "convert assets/demo/car/paint.jpg" in opened(files).problems[0].message


def test_a_suggestion_compares_a_few_names_however_many_there_are(monkeypatch):
    import difflib

    compared, close = [], difflib.get_close_matches

    def counted(word, names, **more):
        compared.append(len(names))
        return close(word, names, **more)

    monkeypatch.setattr(difflib, "get_close_matches", counted)
    names = NearNames(f"window_frame_{number}" for number in range(1500))
    for number in (0, 7, 42, 611, 1499):
        assert names.nearest(f"windw_frame_{number}") == f"window_frame_{number}"
    assert names.nearest("pantograph") is None
    assert max(compared) < 10


@pytest.mark.parametrize("name", [MANIFEST, BOGIE])
def test_a_flood_of_values_is_refused_before_it_is_decoded(name, monkeypatch):
    files = clean_files() | {name: b"[" + b"[]," * 5_100_000 + b"[]]"}
    loads = json.loads
    monkeypatch.setattr(json, "loads", lambda text: loads(text) if len(text) < 1e6 else 1 / 0)
    try:
        problem = opened(files).problems[0]
    except mm.FormatError as error:
        problem = error.problem
    assert problem.file == name and "past the limit" in problem.message


def test_a_broken_pack_does_not_stop_the_one_beside_it():
    dropped = as_bytes(clean_files(), "good/") | {"cut.zip": zipped(clean_files())[:-30]}
    pack = load_pack(FileSet.of(dropped | as_bytes({MANIFEST: "{"}, "bad/")))
    assert list(pack.vehicles) == ["tram"]
    assert {each.file for each in pack.problems if each.severity == "error"} == {
        "cut.zip",
        f"bad/{MANIFEST}",
    }


@pytest.mark.parametrize("name", ["../../../../out.png", "demo:../../../out.png", "{}/out.png"])
def test_no_reference_leaves_the_pack(tmp_path, name):
    files = clean_files()
    (tmp_path / "out.png").write_bytes(files[PAINT])
    files[MTL] = f"newmtl paint\nmap_Kd {name.format(tmp_path)}\n"
    pack = load_pack(written(files, tmp_path / "pack"))
    assert pack.vehicles["tram"].parts[0].model.materials[0].texture.data is None
    assert (pack.problems[0].severity, pack.problems[0].file) == ("error", MTL)


def test_small_files_cannot_multiply_into_too_many_copies():
    files = clean_files()
    files[POSITIONS]["positionDefinitions"][0]["positions"] = [{}] * 1000
    files[PROPERTIES]["parts"][0]["positionDefinitions"] = ["centre"] * 1000
    pack = opened(files)
    assert "limit of 20,000 copies" in pack.problems[0].message
    assert pack.vehicles["tram"].parts == ()


def paths_in(value, path):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from paths_in(value[key], (*path, key))


ODD_VALUES = [GONE, None, True, -1, 0, 1e308, 10**400, float("nan"), "", "\ud800", "a:b:c.obj"]
ODD_VALUES += [[], [[]], [None], [1, 2, 3], {}, {"x": {}}, "demo:car/car.obj", "demo:car/bogie"]


def busy_legacy_files():
    files = legacy_files()
    trains = files[MANIFEST]["custom_trains"]
    trains["Old"] |= {"model": "demo:old.bbmodel|1;%2+1;reversed", "has_gangway_connection": True}
    trains |= repaint_files()[MANIFEST]["custom_trains"]
    display = {"type": "DESTINATION", "x_padding": 1, "should_scroll": True, "color": "FF"}
    files[OLD_PROPERTIES]["parts"] += [
        old_part("sign", display=display, blacklisted_cars="-1"),
        old_part("door", door_offset="LEFT_POSITIVE", mirror=True),
    ]
    return files


@pytest.mark.parametrize(
    ("seed", "make"), [*enumerate([clean_files] * 6 + [busy_legacy_files] * 2)]
)
def test_mutated_packs_raise_only_our_own_error(seed, make):
    rng, loaded = random.Random(seed), 0
    for _ in range(20):
        files = make()
        for _ in range(rng.randint(1, 3)):
            paths = [path for name in files for path in paths_in(files[name], (name,))]
            value = rng.choice(ODD_VALUES)
            path = rng.choice([each for each in paths if len(each) > 1])
            put(files, path, value if value is GONE else copy.deepcopy(value))
        files = as_bytes(files)
        if rng.random() < 0.5:
            name = rng.choice(list(files))
            start = rng.randrange(len(files[name]))
            rest = files[name][start + rng.choice([0, 1, 9, 9999]) :]
            files[name] = files[name][:start] + rng.randbytes(rng.randint(0, 2)) + rest
        try:
            pack = opened(files)
        except mm.FormatError:
            continue
        use_everything(pack)
        loaded += 1
    assert loaded >= 10


def test_a_doubled_backslash_in_an_mtl_is_one_slash():
    files = clean_files()
    files[PAINT.replace("paint", "maps/paint")] = files[PAINT]
    assert "paint.png" in files[MTL]
    files[MTL] = files[MTL].replace("paint.png", "maps\\\\paint.png")
    assert opened(files).problems == ()


def test_a_missing_barrier_image_is_an_error_only_if_some_car_has_a_barrier():
    files = clean_files()
    put(files, (PROPERTIES, "barrierInnerSideResource"), "demo:gone.png")
    (unused,) = opened(files).problems
    assert unused.severity == "warning" and unused.message.endswith("(nothing uses it)")

    cars = files[MANIFEST]["vehicles"]
    cars.append(cars[0] | {"id": "second", "hasBarrier2": True})
    assert [each.severity for each in opened(files).problems] == ["error"]


def test_asking_for_a_centred_display_is_harmless():
    files = clean_files()
    put(files, PART, lambda part: part | {"type": "DISPLAY", "displayOptions": ["ALIGN_CENTER"]})
    (about,) = (each for each in opened(files).problems if "ALIGN_CENTER" in each.message)
    assert about.severity == "note" and about.message.endswith("centres text without one")
