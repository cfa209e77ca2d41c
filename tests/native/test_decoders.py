import json
import zipfile
from pathlib import Path

import pytest

import manymesh as mm
from manymesh.formats import machine
from manymesh.site import bundles, fetch, pins
from manymesh.site.decoders import decoders_named
from manymesh.site.errors import CommandError
from manymesh.site.export import export
from manymesh.site.site import Site, Subject

FOLDER = Path(__file__).parents[1] / "unit/compressed"


def test_an_export_takes_only_the_decoders_that_its_models_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(FOLDER / "meshopt-khr.glb", "a.glb")
    assert decoders_named([FOLDER / "README.md", tmp_path / "a.zip"]) == {"meshopt"}

    export(FOLDER / "draco.glb", tmp_path / "site")

    listed = json.loads((tmp_path / "site/site.json").read_bytes())["files"]
    assert [url for url in listed if "decoder" in url] == ["runtime/draco_decoder.zip"]
    assert [each.name for each in tmp_path.rglob("*decoder*")] == ["draco_decoder.zip"]
    assert "\nDraco " in (tmp_path / "site/THIRD_PARTY_NOTICES.txt").read_text("utf-8")


def test_a_first_run_fetches_no_decoder_until_a_page_asks(tmp_path, monkeypatch):
    fetched, npm_package = set(), fetch.npm_package
    monkeypatch.setattr(fetch, "npm_package", lambda pin: fetched.add(pin) or npm_package(pin))

    bundles._third_party_files()
    export("cubes", tmp_path)
    site = Site(Subject(), live=True)
    assert "runtime/draco_decoder.zip" in json.loads(site.get("site.json"))["files"]
    assert fetched == {pins.PYODIDE}

    assert site.get("runtime/draco_decoder.zip").startswith(b"PK")
    assert fetched == {pins.PYODIDE, pins.DRACO}


def test_a_decoder_that_cannot_be_fetched_is_named(monkeypatch):
    def offline(package):
        raise CommandError(f"could not fetch {package.name}")

    monkeypatch.setattr(fetch, "npm_package", offline)
    machine._wasmtime_module.cache_clear()
    with pytest.raises(mm.FormatError, match="but manymesh could not fetch draco3dgltf"):
        mm.load(FOLDER / "draco.glb")


def test_an_export_of_a_survey_takes_laspy_and_for_laz_its_decoder_with_their_licences(tmp_path):
    data = (FOLDER / "survey-3.laz").read_bytes()
    (tmp_path / "plain.LAS").write_bytes(data[:104] + b"\3")
    assert decoders_named([tmp_path / "plain.LAS"]) == {"las"}

    export(FOLDER / "survey-3.laz", tmp_path / "site")

    taken = sorted(each.name for each in tmp_path.rglob("*decoder*"))
    assert taken == ["las_decoder.zip", "laz_decoder.zip"]
    notices = (tmp_path / "site/THIRD_PARTY_NOTICES.txt").read_text("utf-8")
    assert "\nlaspy 2.7.0" in notices and "\nlaz-perf 0.0.7" in notices
