"""Composes GLSL from the files in shaders/, and remembers where each line came from."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from manymesh.gpu.module import Module
from manymesh.resources import data_dir

_DIRECTIVE = re.compile(r'\s*#(?:include "(.+)"|slot (\w+))\s*')
_VARYING = re.compile(r"^(flat |centroid )?varying\b")
_LOG_LINE = re.compile(r"(?:ERROR|WARNING): \d+:(\d+): (.*)")
_DECLARING = "shared", "vertex", "fragment"  # Any other slot holds statements.
_PRECISIONS = [
    f"precision highp {each};" for each in ("float", "int", "sampler2D", "sampler2DArray")
]

Snippets = Mapping[str, tuple[str, str]]
"""An include's name -> what to call it in errors, and its text."""


class ShaderError(ValueError):
    """A shader does not compile or link, or does not fit its layout."""


class _Line(NamedTuple):
    text: str
    label: str = "preamble"
    number: int = 0

    @property
    def is_ours(self) -> bool:
        return self.label.startswith(("shaders/", "preamble"))


class ShaderSource:
    """`#include "name"` takes a given snippet, or else a file in shaders/, the first time only.

    `#slot name` takes the sections of that name from `modules`. `files` keeps what has been read.
    """

    def __init__(
        self,
        file: str,
        defines: Iterable[str],
        snippets: Snippets,
        files: dict[str, str],
        modules: Sequence[Module] = (),
    ) -> None:
        self._snippets, self._files, self._included = snippets, files, {file}
        self._sections = [self._sections_of(module) for module in modules]
        self._varying = r"\1out" if file.endswith(".vert") else r"\1in"
        self.unfilled: set[str] = set()  # The slots that the modules name and this file lacks.
        self.unfilled.update(*self._sections)
        head = [f"// {module.name}" for module in modules] + [f"#define {name}" for name in defines]
        self._lines = [_Line(text) for text in ["#version 300 es", *head, *_PRECISIONS]]
        self._add(self._read(file))

    @property
    def text(self) -> str:
        return "".join([f"{line.text}\n" for line in self._lines])

    def error(self, log: str) -> ShaderError:
        """The compiler's log, with its line numbers turned back into file and line."""
        messages, lines = [], self._lines
        for number, message in _LOG_LINE.findall(log):
            index = min(max(int(number), 1), len(lines)) - 1
            # A hook that lacks its last ";" is noticed only in the line of ours that follows it.
            above = next((at for at in range(index - 1, 0, -1) if lines[at].text.strip()), 0)
            if "syntax error" in message and lines[index].is_ours and not lines[above].is_ours:
                index = above
            text, label, number = lines[index]
            messages.append(f"{label}, line {number}: {message}\n    {text.strip()}")
        return ShaderError("\n".join(messages) or log.strip())

    def _read(self, name: str) -> list[_Line]:
        if name not in self._snippets and name not in self._files:
            self._files[name] = (data_dir("shaders") / name).read_text("utf-8-sig")
        return _numbered(*self._snippets.get(name) or (f"shaders/{name}", self._files[name]))

    def _sections_of(self, module: Module) -> dict[str, list[_Line]]:
        """By slot. Whatever comes before the first is a comment."""
        sections: dict[str, list[_Line]] = {}
        lines: list[_Line] = []
        name, text = module.name, module.text
        for line in self._read(name) if text is None else _numbered(name, text):
            if line.text.startswith("#slot "):
                lines = sections.setdefault(line.text.split()[1], [])
            else:
                lines.append(line)
        return sections

    def _add(self, lines: list[_Line]) -> None:
        for line in lines:
            text = line.text
            if "#" in text and (directive := _DIRECTIVE.fullmatch(text)):
                if directive[2]:
                    self._fill(directive[2], line)
                elif directive[1] not in self._included:
                    self._included.add(directive[1])
                    self._add(self._read(directive[1]))
            elif text.startswith("#extension"):
                self._lines.insert(1, line)  # It must come before any code.
            elif "varying" in text:
                self._lines.append(line._replace(text=_VARYING.sub(self._varying, text)))
            else:
                self._lines.append(line)

    def _fill(self, slot: str, place: _Line) -> None:
        self.unfilled.discard(slot)
        for sections in self._sections:
            if lines := sections.get(slot):
                scoped = [place._replace(text="{"), *lines, place._replace(text="}")]
                self._add(lines if slot in _DECLARING else scoped)


def _numbered(label: str, text: str) -> list[_Line]:
    return [_Line(line, label, number) for number, line in enumerate(text.splitlines(), 1)]
