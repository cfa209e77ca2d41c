"""`Scene.load` refuses a file that is damaged, too large or too new, and does so cheaply."""

import io
import json
import random
import tracemalloc
import zipfile
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
from drawn import Rig

import manymesh as mm
from manymesh.wire.archive import read_archive

SAMPLES = Path(__file__).with_name("samples")
SAMPLE, SECOND = ((SAMPLES / f"version-{n}.mmscene").read_bytes() for n in (1, 2))
HUGE = {"$": "range", "start": 0, "stop": 20_000_000}
GONE = object()


def replaced(sample, **changes):
    """Each change takes the bytes of the entry whose name starts so, and gives others."""
    output = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(sample)) as old,
        zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for path in old.namelist():
            new.writestr(path, changes.get(path.partition(".")[0], bytes)(old.read(path)))
    return output.getvalue()


def edited(name, change, sample=SAMPLE):
    """A sample, with one JSON entry changed in place."""

    def edit(data):
        change(tree := json.loads(data))
        return json.dumps(tree)

    return replaced(sample, **{name.removesuffix(".json"): edit})


def with_value(path, value, sample="version-1-rest"):
    *above, last = (int(each) if each.isdigit() else each for each in path.split("."))

    def put(tree):
        parent = reduce(getitem, above, tree)
        parent.pop(last) if value is GONE else parent.__setitem__(last, value)

    return edited("scene.json", put, (SAMPLES / f"{sample}.mmscene").read_bytes())


def first_rows(tree):
    return tree["sets"][0]["added"][0]


def first_material(tree):
    return tree["sets"][0]["new"]["levels"][0][0]["parts"]["items"][0]["material"]


@pytest.mark.parametrize(
    ("change", "what"),
    [
        (lambda tree: tree.update(legend=[]), "part of a scene 'legend'"),
        (lambda tree: tree["camera"].update(warp=True), "field of a Camera 'warp'"),
        (lambda tree: tree["light"].update(moon=1), "setting of the light 'moon'"),
        (lambda tree: tree["effects"].update(rain=1), "effect 'rain'"),
        (lambda tree: first_material(tree).update(fur=1), "field of a Material 'fur'"),
        (lambda tree: first_material(tree).update({"$": "exec"}), "kind of value 'exec'"),
        (lambda tree: tree["sets"][0]["new"].update(kind="Smoke"), "kind of set 'Smoke'"),
        (lambda tree: tree["sets"][0]["settings"].update(_store=1), "setting of a set '_store'"),
        (lambda tree: first_rows(tree)["columns"].update(mass=1), "column 'mass'"),
        (lambda tree: first_rows(tree)["ids"].update(dtype="|O"), r"type of number '\|O'"),
    ],
)
def test_what_a_later_release_may_add_is_refused_by_name(change, what):
    with pytest.raises(mm.FormatError, match=f"^a: it uses the {what}, which needs a newer"):
        read_archive(edited("scene.json", change), "a")


def test_a_newer_version_is_refused():
    with pytest.raises(mm.FormatError, match="format version 3, which needs a newer manymesh"):
        read_archive(edited("mmscene.json", lambda head: head.update(version=3)), "a")


def test_a_small_file_cannot_ask_for_a_huge_scene():
    def inflate(tree):
        first_rows(tree)["ids"] = {"$": "range", "start": 10**9, "stop": 2 * 10**9}

    with pytest.raises(mm.FormatError, match="instances is past the limit of 100,000,000"):
        read_archive(edited("scene.json", inflate), "a")


@pytest.mark.parametrize("kept_bytes", [0, 30, len(SAMPLE) // 2, len(SAMPLE) - 1])
def test_a_file_that_is_cut_off_says_so(kept_bytes):
    with pytest.raises(mm.FormatError, match="not a zip, or it is cut short"):
        read_archive(SAMPLE[:kept_bytes], "a")


def test_a_missing_file_and_another_kind_of_zip_are_named(tmp_path):
    with pytest.raises(mm.FormatError, match=r"a\.mmscene: it cannot be read"):
        mm.Scene.load(tmp_path / "a.mmscene")
    zipfile.ZipFile(tmp_path / "a.mmscene", "w").close()
    with pytest.raises(mm.FormatError, match=r"has no mmscene\.json"):
        mm.Scene.load(tmp_path / "a.mmscene")


def places(tree):
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, key
        if isinstance(value, dict | list):
            yield from places(value)


def test_a_file_with_random_damage_is_refused_or_draws():
    rng, refused, rig = random.Random(0), 0, Rig()

    def damage(tree):
        parent, key = rng.choice([*places(tree)])
        parent[key] = rng.choice([None, -1, 3, 1e30, "x", [], [1], {}])

    for _ in range(60):
        try:
            rig.scene = read_archive(edited("scene.json", damage), "a")
        except mm.FormatError:
            refused += 1
        else:
            rig.frame()
    assert refused > 40


MATERIAL = "sets.0.new.levels.0.0.parts.items.0.material"


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("calls.0.columns.position", None, "column position needs one row"),
        ("calls.0.columns.speed", GONE, "clip, phase, speed go together"),
        ("sets.6.new.columns.phase", GONE, "clip, phase, speed go together"),
        ("sets.3.new.kind", "LineSet", "one number in @size_px"),
        ("sets.5.new.kind", "PointSet", "only lines, have path"),
        ("sets.5.added.0.columns.path_color.data.buffer", 0, "buffer 0 is missing"),
        ("sets.2.motion.parent.set", 3, "each child needs one parent"),
        ("sets.2.motion.parent.ids.stop", 1_000_000_002, "each child needs one parent"),
        ("sets.1.number", 0, "two sets have one number"),
        ("overlay.0.elements.0.scissors", [], "scissors of a Box"),
        ("overlay.0.elements.0.radius", {"$": "float", "text": "inf"}, "radius of a Box"),
        (f"{MATERIAL}.stage", "x", "stage of a Material"),
        (f"{MATERIAL}.depth_write", [], "depth_write cannot be"),
        (f"{MATERIAL}.uniforms.values.dim", [], "uniform 'dim' needs"),
    ],
)
def test_what_would_fail_in_the_first_frame_is_refused_by_load(path, value, cause):
    with pytest.raises(mm.FormatError, match=f"^a: it is damaged .*{cause}"):
        read_archive(with_value(path, value), "a")


def doubling():
    """Hashing it would take 2**24 steps."""
    value = {"$": "tuple", "items": [], "#": 900}
    for number in range(900, 924):
        value = {"$": "tuple", "items": [value, {"$": "same", "as": number}], "#": number + 1}
    return value


BOMBS = {
    "keys": lambda: with_value("sets.0.added.0.keys", HUGE),
    "a key": lambda: with_value("sets.0.added.0.keys.0", {"$": "tuple", "items": HUGE}),
    "a key that doubles": lambda: with_value("sets.0.added.0.keys.0", doubling()),
    "a mesh": lambda: with_value("sets.0.new.levels.0.0.parts.items.0.mesh.positions", [HUGE]),
    "empty rows": lambda: with_value("sets.3.new.columns.position.shape", [2**30, 0]),
    "objects": lambda: replaced(SAMPLE, scene=lambda _: b"[" + b"{}," * 2_000_000 + b"{}]"),
    "spaces": lambda: replaced(SAMPLE, scene=lambda text: text + b" " * 30_000_000),
    "depth": lambda: replaced(SAMPLE, scene=lambda _: b"[" * 100_000),
    "an array": lambda: replaced(SAMPLE, **{"buffers/0": lambda _: bytes(30_000_000)}),
    "an unused array": lambda: replaced(
        SECOND,
        buffers=lambda data: data + bytes(30_000_000),
        lengths=lambda data: data + (30_000_000).to_bytes(4, "little"),
    ),
}


@pytest.mark.parametrize("what", BOMBS)
def test_a_small_damaged_file_takes_little_memory(what):
    data = BOMBS[what]()
    tracemalloc.start()
    try:
        with pytest.raises(mm.FormatError):
            read_archive(data, "a")
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 25_000_000


def test_a_changed_byte_in_an_array_is_found():
    with (
        zipfile.ZipFile(io.BytesIO(SECOND)) as old,
        zipfile.ZipFile(output := io.BytesIO(), "w") as new,
    ):
        for path in old.namelist():
            new.writestr(path, old.read(path))
    data = output.getvalue()
    assert read_archive(data, "a").time == 0.75
    with pytest.raises(mm.FormatError, match=r"damaged .*CRC"):
        read_archive(data.replace(bytes([128, 128, 128, 255]), bytes([9, 128, 128, 255]), 1), "a")
