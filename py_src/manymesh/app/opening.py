"""Where the files that a user opens are put, and which others they need."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from manymesh.formats import limits
from manymesh.formats.text import decode, parse_json
from manymesh.model.problems import FormatError
from manymesh.resources import data_dir

_MAX_LINKED_FILES = 500
_numbers = count(1)


def _inside(name: str) -> str | None:
    """The name as a relative path, unless it leaves its folder, is hidden, or is an address."""
    path = posixpath.normpath(name.replace("\\", "/"))
    refused = re.search(r"^/|(^|/)\.|^[a-zA-Z][\w+.-]*:|\0", path)
    return None if refused else path


def find_mounted(name: str, scene_dir: Path = Path("/scene")) -> Path | None:
    """The file or folder that `?model=` or `?pack=` names, if the page has it already."""
    path = _inside(name)
    if path is None:
        return None
    first, _, rest = path.partition("/")
    roots = {"scene": scene_dir, "assets": data_dir("assets")}
    places = [scene_dir / path, *([roots[first] / rest] if first in roots and rest else [])]
    return next((place for place in places if place.exists()), None)


class Plan(NamedTuple):
    folder: Path  # A new one, which holds all the rest.
    base: Path  # What the files' names start from.
    opened: Path
    places: list[Path | None]  # None for a file to leave out.


def plan_copy(
    names: Sequence[str], sizes_bytes: Sequence[int], root: Path = Path("/opened")
) -> Plan:
    limits.check("the opened folder", len(names), limits.FILES, "files")
    kept = [_inside(name.lstrip("/")) for name in names]
    sizes = {name: size for name, size in zip(kept, sizes_bytes, strict=True) if name}
    if not sizes:
        raise FormatError(names[0] if names else "the opened folder", "it is empty, or hidden")
    for name, size_bytes in sizes.items():
        most_bytes = limits.SCENE_BYTES if name.lower().endswith(".mmscene") else limits.FILE_BYTES
        limits.check(name, size_bytes, most_bytes, "bytes")
    limits.check("the opened folder", sum(sizes.values()), limits.UNPACKED_BYTES, "bytes")
    folder = root / str(next(_numbers))
    tops = {name.partition("/")[0] for name in sizes}
    base = folder if len(tops) == 1 else folder / f"{len(sizes)} files"
    places = [base / name if name else None for name in kept]
    return Plan(folder, base, base / tops.pop() if len(tops) == 1 else base, places)


def linked_files(folder: Path, name: str) -> list[str]:
    """What a downloaded file refers to, at or below `folder`. A site cannot be listed."""
    if name.lower().endswith(".mmscene"):  # It names none, and may be too large to read whole.
        return []
    try:
        references = list(_references((folder / name).read_bytes(), name))
    except FormatError:  # Its reader will say so, in its own words.
        return []
    beside = posixpath.dirname(name)
    found = (
        _inside(posixpath.join(beside, each))
        or _inside(posixpath.join(beside, each.replace("\\", "/").rpartition("/")[2]))
        for each in references
        if each and "://" not in each and not each.startswith("data:")
    )
    return [each for each in dict.fromkeys(found) if each][:_MAX_LINKED_FILES]


def _references(data: bytes, name: str) -> Iterable[str]:
    suffix = posixpath.splitext(name)[1].lower()
    if suffix == ".obj":
        for line in re.findall(r"(?m)^[ \t]*mtllib[ \t]+([^#\r\n]*)", decode(data, name)):
            # One name with spaces in it, or several names.
            yield from (each.strip() for each in re.split(r"(?i)(?<=\.mtl)\s", line))
    elif suffix == ".mtl":
        from manymesh.formats.obj.mtl import parse_mtl

        for material in parse_mtl(data, name)[0].values():
            yield from (material.texture or "", material.opacity_map or "")
    elif suffix == ".ply":
        header = decode(data[: max(0, data.find(b"end_header", 0, 1 << 20))], name)
        yield from re.findall(r"(?im)^comment +texture_?file:? +(.*\S)", header)
    elif suffix in (".urdf", ".dae"):
        from manymesh.formats.markup import parse_xml

        for each in parse_xml(data, name).walk():
            if each.tag in ("mesh", "texture", "init_from", "ref"):
                yield unquote(re.sub(r"^package://[^/]*/", "", each.get("filename") or each.text))
    elif suffix in (".gltf", ".glb"):
        if data.startswith(b"glTF"):
            data = data[20 : 20 + int.from_bytes(data[12:16], "little")]
        document = parse_json(data, name)
        for key in ("buffers", "images"):
            entries = document.get(key) if isinstance(document, dict) else None
            for entry in entries if isinstance(entries, list) else []:
                if isinstance(entry, dict) and isinstance(entry.get("uri"), str):
                    yield unquote(entry["uri"])
