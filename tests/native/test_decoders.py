from pathlib import Path

import pytest

import manymesh as mm
from manymesh.formats.gltf.compressed import machine
from manymesh.site import fetch
from manymesh.site.bundles import BUNDLE_BY_MODULE
from manymesh.site.decoders import decoder_bundles
from manymesh.site.errors import CommandError

FOLDER = Path(__file__).parents[1] / "unit/compressed"


def test_one_html_file_carries_only_the_decoders_that_its_models_name():
    assert decoder_bundles([FOLDER / "README.md"]) == set()
    assert decoder_bundles([FOLDER / "draco.glb"]) == {BUNDLE_BY_MODULE["draco_decoder"]}
    assert decoder_bundles([FOLDER / "meshopt-khr.glb"]) == {BUNDLE_BY_MODULE["meshopt_decoder"]}


def test_a_decoder_that_cannot_be_fetched_is_named(monkeypatch):
    def offline(package):
        raise CommandError(f"could not fetch {package.name}")

    monkeypatch.setattr(fetch, "npm_package", offline)
    machine._wasmtime_module.cache_clear()
    with pytest.raises(mm.FormatError, match="but manymesh could not fetch draco3dgltf"):
        mm.load(FOLDER / "draco.glb")
