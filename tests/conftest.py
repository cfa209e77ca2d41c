"""Fixtures for every level. tests/unit also runs in Pyodide, so this imports nothing native."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def corpus():
    """Real models and packs, which their licences keep out of this repository."""
    folder = os.environ.get("MANYMESH_CORPUS")
    if not folder:
        pytest.skip("set MANYMESH_CORPUS to the folder of real models and packs")
    assert Path(folder).is_dir(), f"MANYMESH_CORPUS is {folder}, which is not a folder"
    return Path(folder).resolve()
