"""Which files of its folder a scene uses, as far as its text says. Nothing is run."""

import fnmatch
import functools
import posixpath
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from manymesh.site.folders import File

# Not `ast`: the page's Python may be newer than this one, and the script half written.
_COMMENT_OR_STRING = re.compile(r"""#.*|('''|\"\"\")(?s:.*?)\1|(['"])((?:\\.|[^\\\n])*?)\2""")
_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t]+([^#(\n]*(?:\([^)]*\))?)", re.M)
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%\d*[ds]")
_LINKS_BY_SUFFIX = {
    ".obj": rb"mtllib[ \t]+([^\r\n]*)",
    ".mtl": rb"(?i)map_\w+[ \t]+([^\r\n]*)",
    ".gltf": rb'"uri"\s*:\s*"(?!data:)([^"]*)',
    ".glb": rb'"uri"\s*:\s*"(?!data:)([^"]*)',
    ".ply": rb"(?i)comment +texture_?file:? +([^\r\n]*)",
}
_MOST_BYTES_READ = 1 << 20  # Links come first in a model.


class Uses(NamedTuple):
    """Paths from the scene's folder."""

    named: set[str]  # By the script, by a module that it imports, or by a model that they name.
    matched: set[str]  # By a pattern such as "*.csv" or f"frame{n}.obj".
    nearby: set[str]  # In a folder that is named.


class _Mentions(NamedTuple):
    paths: frozenset[str]
    patterns: frozenset[str]


def find_uses(files: Mapping[str, File], start: str) -> Uses:
    """`start` is a script or a model among `files`."""
    by_ending: dict[str, list[str]] = {}
    for name in files:
        by_ending.setdefault(posixpath.basename(_folded(name)), []).append(name)
    named = {start} & files.keys()
    pending, paths, patterns = [*named], set[str](), set[str]()
    while pending:
        mentions = _mentions(files[pending.pop()])
        patterns |= mentions.patterns
        for path in mentions.paths - paths:
            paths.add(path)
            for name in by_ending.get(posixpath.basename(path), ()):
                if name not in named and _share_an_ending(_folded(name), path):
                    named.add(name)
                    pending.append(name)
    endings = (each for pattern in patterns for each in fnmatch.filter(by_ending, pattern))
    matched = {name for ending in endings for name in by_ending[ending]}
    folders = {posixpath.basename(path) for path in paths}
    nearby = {name for name in files if not folders.isdisjoint(_folded(name).split("/")[:-1])}
    return Uses(named, matched, nearby)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _share_an_ending(one: str, other: str) -> bool:
    return f"/{one}".endswith(f"/{other}") or other.endswith(f"/{one}")


@functools.lru_cache(maxsize=1 << 12)
def _mentions(file: File) -> _Mentions:
    suffix, texts = file.path.suffix.lower(), list[str]()
    if suffix == ".py" or suffix in _LINKS_BY_SUFFIX:
        try:
            with file.path.open("rb") as stream:
                # Without its zeros, UTF-16 gives at least its Latin names.
                data = stream.read(_MOST_BYTES_READ).replace(b"\0", b"")
        except OSError:  # An editor may be replacing it right now.
            data = b""
        texts += _in_script(data) if suffix == ".py" else _in_model(data, suffix)
    paths = {re.sub(r"^(\.*/)+|/$", "", re.sub(r"\\+", "/", _folded(text))) for text in texts}
    wild = {_PLACEHOLDER.sub("*", posixpath.basename(path)) for path in paths}
    wild |= {"*" + path for path in paths if re.fullmatch(r"\.\w+", path)}
    patterns = {each for each in wild if re.search(r"\*.*\.\w+$", each)}
    return _Mentions(frozenset(paths), frozenset(patterns))


def _in_script(data: bytes) -> Iterator[str]:
    source = data.decode(errors="replace").lstrip("\ufeff\ufffd").replace("\r", "\n")
    yield from (found[3] for found in _COMMENT_OR_STRING.finditer(source) if found[3])
    for module in re.findall(r"\w+", " ".join(_IMPORT.findall(source))):
        yield from (f"{module}.py", f"{module}/__init__.py")


def _in_model(data: bytes, suffix: str) -> Iterator[str]:
    for link in re.findall(_LINKS_BY_SUFFIX[suffix], data):
        # A name may have spaces in it, options before it, and its author's folders.
        words = re.split(r"[\\/]", unquote(link.decode(errors="replace")))[-1].split()
        yield from (*words, *(" ".join(words[start:]) for start in range(len(words))))
