"""Puts a copy of chardet into our wheel, under a name of our own.

As a dependency it would be found by `requests`, whose older releases then warn in every program.
"""

import re
import tempfile
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_NAME = "manymesh_chardet"  # As in formats/text.py.


class PrivateChardet(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        for file in distribution("chardet").files or ():
            if file.name == "LICENSE" or (
                file.parts[0] == "chardet" and file.suffix in (".py", ".bin")  # Nothing compiled.
            ):
                data = file.read_binary()
                if file.suffix == ".py":
                    data = re.sub(rb"\bchardet\b", _NAME.encode(), data)
                copy = Path(self._scratch.name, *file.parts[1:])
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(data)
        build_data["force_include"][self._scratch.name] = _NAME

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
