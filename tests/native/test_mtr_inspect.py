"""`manymesh inspect` on packs."""

import json
import sys
from pathlib import Path

import pytest

from manymesh.cli.main import main

sys.path.insert(0, str(Path(__file__).parents[1] / "unit"))
from mtr_kit import MANIFEST, jar_files, repaint_files, written, zipped


@pytest.fixture
def inspect(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda *words: (main(["inspect", *words]), capsys.readouterr().out)


@pytest.mark.parametrize("paths", [["pack", "m.jar"], ["m.jar", f"pack/{MANIFEST}"], ["."]])
def test_the_jar_is_another_path(inspect, tmp_path, paths):
    written(repaint_files(), tmp_path / "pack")
    (tmp_path / "m.jar").write_bytes(zipped(jar_files()))
    code, output = inspect(*paths, "--json")
    report = json.loads(output)
    assert (code, len(report["vehicles"]), report["problems"], report["repaints"]) == (0, 4, [], [])


def test_without_it_the_repaints_are_listed(inspect, tmp_path):
    written(repaint_files(), tmp_path / "pack")
    code, output = inspect("pack")
    assert code == 0 and "demo:green on m_train" in output and "open MTR 4's jar" in output
