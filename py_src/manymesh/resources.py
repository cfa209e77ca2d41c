"""Finds the folders that ship beside the code."""

from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).resolve().parent


def data_dir(name: Literal["web", "shaders", "assets"]) -> Path:
    """A wheel and the page carry these under `_data`; a clone has them at its top level."""
    packaged = _PACKAGE / "_data"
    return (packaged if packaged.is_dir() else _PACKAGE.parents[1]) / name
