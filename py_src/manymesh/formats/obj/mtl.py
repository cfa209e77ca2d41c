"""MTL text to a table of materials, as written."""

import math
import re
from dataclasses import dataclass, field

from manymesh.formats import limits
from manymesh.formats.text import CONTINUED, decode, excerpt
from manymesh.model.problems import Problem

Rgb = tuple[float, float, float]

_MOST_WARNINGS = 100
_NUMBER = r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?"
_UNREAD = re.compile(r"map_\w{1,8}|bump|norm|disp|refl|p[mr]")
_OPTION = re.compile(
    rf"-(?:(o|s|t|mm)((?:\s+{_NUMBER}(?=\s)){{1,3}})"
    r"|(blendu|blendv|boost|bm|cc|clamp|colorspace|imfchan|texres|type)\s+(\S+))\s+"
)


@dataclass
class MtlMaterial:
    name: str
    file: str
    line: int
    diffuse: Rgb | None = None
    emissive: Rgb = (0, 0, 0)
    opacity: float = 1.0
    texture: str | None = None
    texture_line: int = 0
    texture_scale: tuple[float, float] = (1, 1)
    texture_offset: tuple[float, float] = (0, 0)
    clamp: bool = False
    opacity_map: str | None = None
    opacity_map_line: int = 0
    emissive_map: str | None = None
    unread: set[str] = field(default_factory=set)  # Keywords of other maps, and of PBR values.


def _floats(text: str) -> list[float]:
    values = [float(word) for word in text.partition("#")[0].replace(",", ".").split()]
    if not values or not all(math.isfinite(value) and abs(value) < 1e9 for value in values):
        raise ValueError
    return values


def _rgb(text: str, may_be_brighter: bool = False) -> Rgb:
    """From 0 to 1, or to 255. A lamp may be brighter than white, and keeps its hue."""
    values = _floats(text)
    values = values * 3 if len(values) == 1 else values[:3]
    full = max(1, *values) if may_be_brighter else 255 if max(values) >= 2 else 1
    red, green, blue = (min(max(value / full, 0), 1) for value in values)
    return red, green, blue


def _fraction(text: str) -> float:
    return min(max(_floats(text)[0], 0), 1)


def _map(text: str) -> tuple[str, dict[str, str]]:
    """A map's file name, which may hold spaces, and the options before it."""
    options, start = {}, 0
    while option := _OPTION.match(text, start):
        options[option[1] or option[3]] = option[2] or option[4]
        start = option.end()
    return text[start:], options


def _set_texture(material: MtlMaterial, text: str, line: int) -> None:
    name, options = _map(text)
    _set_mapping(material, options)
    material.texture, material.texture_line = name or None, line


def _set_mapping(material: MtlMaterial, options: dict[str, str]) -> None:
    scale, offset = [*_floats(options.get("s", "1")), 1], [*_floats(options.get("o", "0")), 0]
    material.texture_scale, material.texture_offset = (scale[0], scale[1]), (offset[0], offset[1])
    material.clamp = options.get("clamp") == "on"


def parse_mtl(data: bytes, file: str) -> tuple[dict[str, MtlMaterial], list[Problem]]:
    """Lines that cannot be read are skipped, each with a warning."""
    materials: dict[str, MtlMaterial] = {}
    problems: list[Problem] = []
    tr_lines: dict[int, int] = {}  # Where "Tr 1" stands without d, by its material's line.
    material, has_d, carried = MtlMaterial("", file, 0), False, list[str]()
    source = decode(data, file).replace("\r\n", "\n").replace("\r", "\n")
    limits.check(file, source.count("\n"), limits.STATEMENTS, "lines")
    for line, written in enumerate(source.split("\n"), 1):
        carried.append(written.strip())
        if re.search(CONTINUED + "$", carried[-1][-2:]) and not carried[0].startswith("#"):
            carried[-1] = carried[-1][:-1].rstrip()
            continue
        statement, carried = " ".join(carried).strip(), []
        keyword, text = [*statement.replace("\t", " ").replace("\xa0", " ").split(None, 1), "", ""][
            :2
        ]
        keyword, text = keyword.lower(), re.split(r"(?<=\S) +#(?: |$)", text)[0]
        try:
            if keyword == "newmtl":
                material, has_d = MtlMaterial(text, file, line), False
                materials[text] = material
            elif keyword == "kd":
                material.diffuse = _rgb(text)
            elif keyword == "ke":
                material.emissive = _rgb(text, may_be_brighter=True)
            elif keyword == "d":
                material.opacity, has_d = _fraction(text.removeprefix("-halo")), True
                tr_lines.pop(material.line, None)
            elif keyword == "tr" and not has_d:  # Exporters disagree about Tr, but not about d.
                material.opacity = 1 - _fraction(text) or 1
                if _fraction(text) == 1:
                    tr_lines[material.line] = line
            elif keyword == "map_kd":
                _set_texture(material, text, line)
            elif keyword == "map_d":
                material.opacity_map, material.opacity_map_line = _map(text)[0] or None, line
                if material.texture is None:
                    _set_mapping(material, _map(text)[1])
            elif keyword == "map_ke":
                material.emissive_map = _map(text)[0]
            elif _UNREAD.fullmatch(keyword):
                material.unread.add(keyword)
        except ValueError:
            message = f"line {line}: {excerpt(statement)} is skipped; it needs plain numbers"
            problems += [Problem("warning", file, message)] * (len(problems) < _MOST_WARNINGS)
    if tr_lines:
        message = "'Tr 1' is read as opaque, which is what scanners mean by it; 'd 0' is invisible"
        problems.append(Problem("note", file, f"line {min(tr_lines.values())}: {message}"))
    return materials, problems
