"""Which files a model names, from a search of its text: `serve` may have no NumPy to read it."""

import codecs
import contextlib
import functools
import html
import json
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from manymesh.formats import limits
from manymesh.formats.files import FileSet
from manymesh.formats.packages import find_in_package
from manymesh.formats.readers import ROBOT_SUFFIXES
from manymesh.formats.text import WINDOWS_CODE_PAGES
from manymesh.site.folders import File, find_file, typed

_JSON_STRING = rb'"\s*:\s*("(?!data:)(?:[^"\\]|\\.)*+")'
_LINKS_BY_SUFFIX = {
    ".obj": rb"mtllib[ \t]+([^\r\n]*)",
    ".mtl": rb"(?i)map_\w+[ \t]+([^\r\n]*)",
    ".ply": rb"(?i)comment +texture_?file:? +([^\r\n]*)",
    ".gltf": rb'"uri' + _JSON_STRING,
    ".glb": rb'"uri' + _JSON_STRING,
    ".dae": rb"<(?:init_from|ref)>\s*([^<\s][^<]*)",
    **dict.fromkeys(ROBOT_SUFFIXES, rb"""filename\s*=\s*(?:"([^"]*)"|'([^']*)')"""),
    ".bbmodel": rb'"(?:relative_path|path|name(?="\s*:\s*"[^"]*\.\w+"))' + _JSON_STRING,
}
_MOST_WORDS = 32


def model_files(root: Path, model: str) -> dict[str, File]:
    """The model and what it leads to, by path from `root`. No other folder is looked into."""
    folder, found, pending = FileSet.folder(root), dict[str, File](), [model]
    while pending:
        stored = folder.find(pending.pop())
        if stored and typed(stored) not in found and (file := find_file(root, stored)):
            found[typed(stored)] = file
            for link in _links(file):
                pending += filter(None, [folder.resolve(link, each) for each in (stored, model)])
                if stored.lower().endswith(ROBOT_SUFFIXES):
                    pending += filter(None, [find_in_package(folder, link, stored)])
    return found


def readings(data: bytes) -> set[str]:
    """Every text that the bytes may stand for. The one that names a file is the right one."""
    try:
        return {data.decode("utf-8-sig")}
    except UnicodeDecodeError:
        return {data.decode(each, "replace") for each in WINDOWS_CODE_PAGES}


def narrow_bytes(file: File) -> bytes:
    """A file's contents, with UTF-16 as UTF-8; or nothing, if no reader would take it."""
    with contextlib.suppress(OSError):  # An editor may be replacing it right now.
        data = file.path.read_bytes() if file.size_bytes <= limits.FILE_BYTES else b""
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return data.decode("utf-16", "replace").encode() if is_wide else data
    return b""


@functools.lru_cache(maxsize=1 << 12)
def _links(file: File) -> frozenset[str]:
    stem, suffix = file.path.stem, file.path.suffix.lower()
    if suffix not in _LINKS_BY_SUFFIX:
        return frozenset()
    data = narrow_bytes(file)
    matches = {found[found.lastindex or 0] for found in re.finditer(_LINKS_BY_SUFFIX[suffix], data)}
    texts = (text.replace("<this>", stem) for match in matches for text in readings(match))
    links = {link for text in texts for link in _names_in(text, suffix)}
    # The readers also look for these unasked.
    if suffix == ".obj" and b"usemtl" in data:
        links.add(f"{stem}.mtl")
    if suffix in ROBOT_SUFFIXES:
        links.add("./package.xml")
    if suffix == ".ply" and b"element multi_texture_face" in data:
        kinds = ("png", "jpg", "jpeg", "bmp")
        links |= {f"{stem}_{number}.{kind}" for number in range(256) for kind in kinds}
    return frozenset(links)


def _names_in(text: str, suffix: str) -> Iterator[str]:
    if suffix in (".gltf", ".glb", ".bbmodel"):
        with contextlib.suppress(ValueError):
            yield from (name := json.loads(text), unquote(name))
        return
    if suffix in (".dae", *ROBOT_SUFFIXES):
        yield from (name := html.unescape(text).strip(), unquote(name))
        return
    # A name may have spaces in it, options before it, and other names or a comment after it.
    words = list(re.finditer(r"\S+", text))[-_MOST_WORDS:]
    for index, last in enumerate(words):
        if posixpath.splitext(last[0])[1]:
            yield from (text[first.start() : last.end()] for first in words[: index + 1])
