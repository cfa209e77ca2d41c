"""Which files of its folder a script uses, as far as its text says. Nothing is run."""

import fnmatch
import functools
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from manymesh.formats.readers import MODEL_SUFFIXES
from manymesh.site.folders import File, typed
from manymesh.site.links import model_files, narrow_bytes, readings

# Not `ast`: the page's Python may be newer than this one, and the script half written.
_COMMENT_OR_STRING = re.compile(r"""#.*|('''|\"\"\")(?s:.*?)\1|(['"])((?:\\.|[^\\\n])*?)\2""")
_IMPORT = re.compile(
    r"(?m)(?:^|[;:])[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import\b"
    r"[ \t]*(\([^)]*|(?:\\\n|[^;\n])*)"
)
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%\d*[ds]")
_OWN_FOLDER = re.compile(r"^(\{[^{}]*\}/|/scene/|\.?/)+")
_PACK_LIST = re.compile(r"(?i)(.*/)?(?:mtr/mtr_custom_res[^/]*|mtrsteamloco/.*)\.json")


class Uses(NamedTuple):
    """Paths from the scene's folder."""

    named: set[str]  # By the script, by a module that it imports, or by a model that they name.
    matched: set[str]  # By a pattern such as "*.csv" or f"frame{n}.obj".
    nearby: set[str]  # In a folder that is named.


class _Mentions(NamedTuple):
    paths: frozenset[str]
    patterns: frozenset[str]
    loaded: frozenset[str]  # Those paths that go straight to `mm.load`.
    loads_packs: bool


def find_uses(root: Path, files: Mapping[str, File], starts: Collection[str]) -> Uses:
    """`files` lists `root`, and `starts` are known to be used.

    A path counts from `root`, from a module's folder, or from a folder that is named in turn, as
    in `Path("data") / "a.csv"`.
    """
    holding = {posixpath.dirname(name) for name in files} - {""}
    folders = holding | {str(each) for name in holding for each in PurePosixPath(name).parents[:-1]}
    by_ending: dict[str, list[str]] = {}
    for name in (*files, *folders):
        by_ending.setdefault(posixpath.basename(name), []).append(name)
    named, bases, scripts = set[str](), {""}, list[_Mentions]()

    def reached(paths: Collection[str]) -> Iterator[str]:
        for path in paths:
            for name in by_ending.get(posixpath.basename(path), ()):
                if f"/{name}".endswith(f"/{path}") and name[: -len(path)].rstrip("/") in bases:
                    yield name

    new = set(starts) & files.keys()
    while new:
        named |= new
        bases |= new & folders
        found = set[str]()
        for name in new - folders:
            if name.lower().endswith(".py"):
                scripts.append(_mentions(name, files[name]))
                bases.add(posixpath.dirname(name))
            elif name.lower().endswith(MODEL_SUFFIXES):
                found |= model_files(root, name).keys() & files.keys()
        for script in scripts:
            found.update(reached(script.paths))
            opened = tuple(f"{name}/" for name in reached(script.loaded) if name in folders)
            inside = (name for name in files if name.startswith(opened)) if opened else ()
            found.update(name for name in inside if name.lower().endswith(MODEL_SUFFIXES))
        new = found - named

    above = tuple(f"{name}/" for name in named & folders)
    nearby = {name for name in files if name.startswith(above)}
    if any(script.loads_packs for script in scripts):
        at_top = {name for name in files if name.startswith("assets/")}
        named |= pack_files(files, named | nearby | at_top)
    patterns = {pattern for script in scripts for pattern in script.patterns}
    endings = (each for pattern in patterns for each in fnmatch.filter(by_ending, pattern))
    matched = {name for ending in endings for name in by_ending[ending]}
    return Uses(named - folders, matched - folders, nearby)


def pack_files(names: Collection[str], lists: Collection[str]) -> set[str]:
    """What the game reads of each resource pack that has a manifest or a list among `lists`."""
    roots = tuple({found[1] or "" for found in map(_PACK_LIST.fullmatch, lists) if found})
    beside = {posixpath.normpath(f"{root}../pack.mcmeta") for root in roots}
    return {name for name in names if name.startswith(roots) or name in beside}


@functools.lru_cache(maxsize=1 << 12)
def _mentions(name: str, file: File) -> _Mentions:
    paths, loaded, loads_packs = set[str](), set[str](), False
    for source in readings(narrow_bytes(file).replace(b"\r\n", b"\n")):
        for string in _COMMENT_OR_STRING.finditer(source):
            path = _OWN_FOLDER.sub("", re.sub(r"\\+", "/", typed(string[3] or ""))).rstrip("/")
            paths.add(path)
            if source.endswith("load(", 0, string.start()):
                loaded.add(path)
        code = _COMMENT_OR_STRING.sub("", source)
        paths.update(_imported(code, posixpath.dirname(name)))
        loads_packs |= "load_pack" in code
    wild = {_PLACEHOLDER.sub("*", posixpath.basename(path)) for path in paths}
    wild |= {"*" + path for path in paths if re.fullmatch(r"\.\w+", path)}
    patterns = {each for each in wild if re.search(r"\*.*\.\w+$", each)}
    return _Mentions(frozenset(paths), frozenset(patterns), frozenset(loaded), loads_packs)


def _imported(code: str, folder: str) -> Iterator[str]:
    for dots, package, names in _IMPORT.findall(code):
        for name in re.findall(r"(?:^|,)[\s(\\]*([\w.*]+)", names):
            path = posixpath.join(folder, *[".."] * (len(dots) - 1)) if dots else ""
            for word in filter(None, f"{package}.{name}".strip("*").split(".")):
                path = posixpath.normpath(posixpath.join(path, word))
                yield from (f"{path}.py", f"{path}/__init__.py")
