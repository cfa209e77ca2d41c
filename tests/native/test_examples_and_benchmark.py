import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import manymesh as mm

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES, BENCH = ROOT / "docs/examples", ROOT / "tests/bench"


def test_the_sleepers_check_passes_under_plain_pytest(tmp_path):
    for name in ("sleepers.py", "test_sleepers.py"):
        (tmp_path / name).write_bytes((EXAMPLES / name).read_bytes())

    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(ROOT / "py_src")},
        capture_output=True,
        text=True,
    )

    assert "1 passed" in result.stdout, result.stdout


def test_four_times_the_mass_runs_the_orbits_twice_as_fast():
    def positions(gm, t):
        scene = mm.testing.load_scene(EXAMPLES / "orbit.py", n=200, gm=gm)
        scene.step(t)
        return np.array(scene.sets[1].position)

    assert np.abs(positions(100, 2) - positions(100, 0)).max() > 3
    assert positions(400, 1) == pytest.approx(positions(100, 2), abs=0.1)


@pytest.mark.parametrize(
    ("work", "moved", "turned"),
    [("still", 0, 0), ("sparse", 1000, 0), ("translate", 4000, 0), ("dynamic", 4000, 4000)],
)
def test_a_benchmark_workload_does_the_work_that_it_names(work, moved, turned):
    scene = mm.testing.load_scene(BENCH / "scenes/cubes_workload.py", work=work, count=4000)
    scene.step(1 / 60)
    (cubes,) = scene.sets
    position, rotation = np.array(cubes.position), np.array(cubes.rotation)

    scene.step(1 / 60)

    assert (cubes.position != position).any(axis=1).sum() == moved
    assert (cubes.rotation != rotation).any(axis=1).sum() == turned


def test_the_benchmark_railway_has_200_trains_of_8_cars_on_100_km(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    import railway_spec

    spec = railway_spec.describe()

    assert (len(spec["start_metres"]), len(spec["slots"])) == (200, 8)
    assert sum(length for length, _, _ in spec["pieces"]) == pytest.approx(100_000)
    motions = {mount["motion"][0] for rig in spec["rigs"] for mount in rig["mounts"]}
    assert motions == {"rigid", "door", "wheel", "bob"}


def test_the_chart_draws_each_ratio_to_one_scale(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    from chart import MET, MISSED, chart

    row = {"peer": 4.0, "peer_name": "A & B", "target": 1.0}
    results = {
        "fast": {**row, "ours": 1.0, "ratio": 0.25, "met": True},
        "slow": {**row, "ours": 8.0, "ratio": 2.0, "met": False},
    }

    shapes = ElementTree.fromstring(chart(results)).findall("{*}rect")
    width = {shape.get("fill"): float(shape.get("width")) for shape in shapes}

    assert width[MISSED] == pytest.approx(8 * width[MET])
