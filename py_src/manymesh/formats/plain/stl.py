"""STL, binary or text, with the colours that some tools put in it."""

import posixpath
import re

import numpy as np

from manymesh.formats import limits
from manymesh.formats.files import FileSet
from manymesh.formats.geometry import Array
from manymesh.formats.numerals import as_numbers, plain_nans
from manymesh.formats.plain.surface import Surface, color_bytes
from manymesh.formats.steps import Progress, Steps
from manymesh.formats.text import decode, excerpt
from manymesh.model.material import Material
from manymesh.model.model import Model, Part
from manymesh.model.problems import FormatError, Problem

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_MESHLAB_HEADER = b"COLOR=\x7f\x7f\x7f "
_VERTEX = re.compile(rb"vertex((?:\s++\S++){3})")


def read_stl(files: FileSet, name: str) -> Steps[Model]:
    yield Progress(f"Reading {name}", 0)
    data, problems = files.read(name), list[Problem]()
    stated = int.from_bytes(data[80:_HEADER_BYTES], "little")
    fits = stated and _HEADER_BYTES + _FACET.itemsize * stated <= len(data)
    start = data[:4096].lower().replace(b"\0", b"")
    with np.errstate(all="ignore"):
        if not fits and (b"vertex" in start or b"endsolid" in start):
            parts = _text_parts(decode(data, name), name, problems)
        else:
            parts = _binary(data, stated, name, problems).parts(problems)
    return Model(parts, posixpath.basename(name), problems)


def _facets(data: bytes, stated: int, name: str, problems: list[Problem]) -> Array:
    """Tools that stream their output cannot go back to write the count, so the length decides."""
    size = _FACET.itemsize
    held, spare = divmod(max(0, len(data) - _HEADER_BYTES), size)
    first_extra = int.from_bytes(data[_HEADER_BYTES + size - 2 :][:2], "little") if held else 0
    if stated and first_extra and len(data) == _HEADER_BYTES + stated * (size + first_extra):
        size, held = size + first_extra, stated  # The spare bytes really do count further ones.
    elif 0 < stated <= held and (spare or not data[_HEADER_BYTES + stated * size :].strip(b"\0 ")):
        if data[_HEADER_BYTES + stated * size :].strip(b"\0 \r\n\x1a")[size:]:
            message = f"what follows its {stated:,} triangles is not read"
            problems.append(Problem("warning", name, message))
        held = stated
    elif not held or spare > (0 if stated else 4) or b"\0" not in data[:4096]:
        length = f"has {_HEADER_BYTES + size * stated:,} bytes, not {len(data):,}"
        message = f"a binary STL of {stated:,} triangles {length}"
        raise FormatError(name, f"it is empty, cut short or not an STL: {message}")
    elif stated:
        message = f"its header counts {stated:,} triangles, but it holds {held:,}, which are read"
        problems.append(Problem("warning", name, message))
    limits.check(name, held, limits.TRIANGLES, "triangles")
    return np.ndarray(held, _FACET, data, _HEADER_BYTES, (size,))


def _binary(data: bytes, stated: int, name: str, problems: list[Problem]) -> Surface:
    facets = _facets(data, stated, name, problems)
    count = len(facets)
    surface = Surface(
        name, facets["corners"].reshape(-1, 3), np.arange(3 * count), np.full(count, 3)
    )
    if (colors := _facet_colors(data[:80], facets["spare"])) is not None:
        surface.color_faces(colors)
    return surface


def _facet_colors(header: bytes, spare: Array) -> Array | None:
    """Five bits for each channel, and one that says whether they count.

    Materialise Magics, whose header has the whole part's colour, starts with red and clears the
    bit. VisCAM and SolidView start with blue and set it. MeshLab writes either order, and sets it.
    """
    is_set = spare >= 0x8000
    channels = np.column_stack([spare & 31, spare >> 5 & 31, spare >> 10 & 31]) / 31
    if whole := re.search(rb"(?s)COLOR=(...)", header):
        is_own = is_set if header.startswith(_MESHLAB_HEADER) else ~is_set & spare.any()
        if header.startswith(_MESHLAB_HEADER) and not is_own.any():
            return None
        others = np.frombuffer(whole[1], np.uint8) / 255
    # All bits set is filler, and VXelements leaves noise here.
    elif (is_set & (spare != 0xFFFF)).any() and b"vxelements" not in header.lower():
        is_own, channels, others = is_set, channels[:, ::-1], np.ones(3)
    else:
        return None
    return color_bytes(np.where(is_own[:, None], channels, others))


def _text_parts(text: str, name: str, problems: list[Problem]) -> list[Part]:
    pieces = re.split(r"(?im)^[ \t]*solid\b(.*)", "\n".join(text.splitlines()))
    limits.check(name, len(pieces) // 2, limits.PARTS, "solids")
    parts, plain, triangles = list[Part](), Material(), 0
    for title, body in zip(pieces[1::2], pieces[2::2], strict=True):
        if on_one_line := re.search(r"(?i)\bfacet\s+normal\s", title):
            title, body = title[: on_one_line.start()], title[on_one_line.start() :] + body
        group = title.strip() or "default"
        facets, *ends = re.split(rb"end ?solid", body.encode(errors="replace").lower(), maxsplit=1)
        if not ends:
            raise FormatError(name, f"it is cut short: solid {excerpt(group)} has no 'endsolid'")
        if b"vertex" in facets:
            surface = _solid(plain_nans(facets).replace(b",", b"."), group, name)
            triangles += len(surface.corners) - 2 * len(surface.sizes)
            limits.check(name, triangles, limits.TRIANGLES, "triangles")
            parts += surface.parts(problems, group, [plain])
    if not parts:
        raise FormatError(name, "it has no facets between 'solid' and 'endsolid'")
    return parts


def _solid(text: bytes, group: str, name: str) -> Surface:
    written = _VERTEX.findall(text.replace("\xa0".encode(), b" "))
    sizes = np.array([facet.count(b"vertex") for facet in re.split(rb"end ?facet", text)])
    values = as_numbers(b"".join(written), np.float64, 3 * len(written))
    if values is None or len(written) != sizes.sum():
        bad = next((each for each in written if as_numbers(each, np.float64, 3) is None), b"")
        vertex = excerpt("vertex " + " ".join(bad.decode(errors="replace").split()))
        raise FormatError(name, f"solid {excerpt(group)}: {vertex} needs three numbers")
    if not re.search(rb"end ?facet", text) and len(written) % 3 == 0:
        sizes = np.full(len(written) // 3, 3)
    surface = Surface(name, values.reshape(-1, 3), np.arange(len(written)), sizes[sizes > 0])
    color = re.match(rb"\s*color((?:[ \t]+\S+){3})", text)
    if color and (rgb := as_numbers(color[1], np.float64, 3)) is not None:
        surface.vertex_colors = color_bytes(rgb[None]).repeat(len(written), axis=0)
    return surface
