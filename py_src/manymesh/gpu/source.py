"""Composes GLSL from the snippets in shaders/, and remembers where each line came from."""

import re
from collections.abc import Iterable, Mapping

from manymesh.resources import data_dir

_INCLUDE = re.compile(r'\s*#include "(.+)"\s*')
_LOG_LINE = re.compile(r"(?:ERROR|WARNING): \d+:(\d+): (.*)")
_PREAMBLE = (
    "#ifdef MULTI_DRAW",
    "#extension GL_ANGLE_multi_draw : require",
    "#endif",
    "precision highp float;",
    "precision highp int;",
    "precision highp sampler2D;",
    "precision highp sampler2DArray;",
)

Snippets = Mapping[str, tuple[str, str]]
"""An include's name -> what to call it in errors, and its text."""


class ShaderError(ValueError):
    """A shader does not compile or link, or does not fit its layout."""


class ShaderSource:
    """`#include "name"` takes a given snippet, or else a file in shaders/."""

    def __init__(
        self, file: str, defines: Iterable[str], snippets: Snippets, files: dict[str, str]
    ) -> None:
        self._snippets, self._files = snippets, files
        self._lines = ["#version 300 es", *(f"#define {name}" for name in defines), *_PREAMBLE]
        self._origins = [("preamble", 0)] * len(self._lines)
        self._include(file)

    @property
    def text(self) -> str:
        return "\n".join(self._lines) + "\n"

    def _include(self, name: str) -> None:
        if name not in self._snippets and name not in self._files:
            self._files[name] = (data_dir("shaders") / name).read_text("utf-8-sig")
        label, text = self._snippets.get(name) or (f"shaders/{name}", self._files[name])
        for number, line in enumerate(text.splitlines(), 1):
            if "#include" in line and (included := _INCLUDE.fullmatch(line)):
                self._include(included[1])
            else:
                self._lines.append(line)
                self._origins.append((label, number))

    def _is_ours(self, index: int) -> bool:
        return self._origins[index][0].startswith(("shaders/", "preamble"))

    def error(self, log: str) -> ShaderError:
        """The compiler's log, with its line numbers turned back into file and line."""
        messages = []
        for number, message in _LOG_LINE.findall(log):
            index = min(max(int(number), 1), len(self._lines)) - 1
            # A hook that lacks its last ";" is noticed only in the line of ours that follows it.
            above = next((at for at in range(index - 1, 0, -1) if self._lines[at].strip()), 0)
            if "syntax error" in message and self._is_ours(index) and not self._is_ours(above):
                index = above
            label, line = self._origins[index]
            messages.append(f"{label}, line {line}: {message}\n    {self._lines[index].strip()}")
        return ShaderError("\n".join(messages) or log.strip())
