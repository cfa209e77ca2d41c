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


def pytest_collection_modifyitems(items):
    """The longest goes first, or one worker would wait idle for it at the end."""
    items.sort(key=lambda item: item.path.name != "test_unit_suite_in_pyodide.py")
