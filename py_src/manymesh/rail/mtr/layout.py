"""Where packs lie among the opened files, whether the game finds them, and which is the mod."""

import posixpath
import re
from collections.abc import Iterator

from manymesh.formats import limits
from manymesh.formats.files import FileSet
from manymesh.formats.text import excerpt
from manymesh.model.problems import FormatError
from manymesh.rail.mtr.fields import read_fields
from manymesh.rail.mtr.log import Log

MANIFEST = "mtr/mtr_custom_resources.json"
SECOND_MANIFEST = "mtr/mtr_custom_resources_pending_migration.json"
NTE_RAILS = re.compile(r"mtrsteamloco/rails/.+\.json", re.IGNORECASE)
NTE_OBJECTS = re.compile(r"mtrsteamloco/eyecandies/.+\.json", re.IGNORECASE)
ARCHIVES = 64

_MANIFEST_NAMES = [posixpath.basename(each) for each in (MANIFEST, SECOND_MANIFEST)]
_KINDS = (re.escape(MANIFEST), re.escape(SECOND_MANIFEST), NTE_RAILS.pattern, NTE_OBJECTS.pattern)
LISTING = re.compile(rf"(.*/)?(?:{'|'.join(_KINDS)})", re.IGNORECASE)
_FORGE_MARKS = ("META-INF/mods.toml", "META-INF/neoforge.mods.toml")
_FABRIC_MARK = "fabric.mod.json"


def is_manifest(name: str) -> bool:
    return posixpath.basename(name).lower() in _MANIFEST_NAMES


def is_misnamed_manifest(name: str) -> bool:
    """As Notepad's `.json.txt` is, a misspelling, or any other JSON in the manifest's place."""
    folder, file = posixpath.split(name.lower())
    if file in _MANIFEST_NAMES or not re.search(r"\.(json|txt)|^mtr_custom_resources(\.j|$)", file):
        return False
    if f"/{folder}".endswith("/assets/mtr") and ".json" in file and not file.startswith("sounds"):
        return True
    from difflib import get_close_matches

    return bool(get_close_matches(file.partition(".")[0], ["mtr_custom_resources"], cutoff=0.8))


def find_roots(files: FileSet) -> list[str]:
    """The folders that hold a manifest or NTE's lists. Each should be called `assets`.

    One that lies inside another is only a spare copy, of which the game reads nothing.
    """
    matches = (LISTING.fullmatch(name) for name in files.names if name[-5:].lower() == ".json")
    found = dict.fromkeys(match[1] or "" for match in matches if match)

    def is_spare(root: str) -> bool:
        outer = (root[: at + 1] for at, letter in enumerate(root[:-1]) if letter == "/")
        in_opened_assets = "" in found and root and not root.lower().endswith("assets/")
        return bool(in_opened_assets) or any(each in found for each in outer)

    return [root for root in found if not is_spare(root)]


def _pack_folder(root: str) -> str:
    return root[: root.rstrip("/").rfind("/") + 1]


def pack_name(files: FileSet, root: str) -> str:
    is_archive = files.label.lower().endswith((".zip", ".jar"))
    folder = "" if is_archive else _pack_folder(root).rstrip("/")
    return posixpath.basename(folder or files.label)


def with_archives(files: FileSet, log: Log) -> Iterator[tuple[FileSet, str]]:
    """The files, then the zips and jars among them that lie outside every pack, and their names."""
    yield files, ""
    packs = tuple(_pack_folder(root) for root in find_roots(files))
    names = [name for name in files.names if name.lower().endswith((".zip", ".jar"))]
    names = [name for name in names if not name.startswith(packs)]
    limits.check(files.label, len(names), ARCHIVES, "zips and jars")
    held_bytes = 0
    for name in names:
        try:
            data = files.read(name)
            held_bytes += len(data)
            archive = FileSet.zip(data, name)
        except FormatError as error:
            log.extend([error.problem])
        else:
            yield archive, name
        limits.check(files.label, held_bytes, limits.UNPACKED_BYTES, "bytes of zips and jars")


def is_pack(files: FileSet) -> bool:
    """Whether the files, or a zip or jar among them, are meant as an MTR or NTE resource pack."""
    return any(
        find_roots(each)
        or any(is_manifest(name) or is_misnamed_manifest(name) for name in each.names)
        or is_mtr_jar(each)
        for each, _ in with_archives(files, Log())
    )


def is_mtr_jar(files: FileSet) -> bool:
    """Whether these are the files of the mod itself, rather than of an add-on that needs it."""
    try:
        if files.find(_FABRIC_MARK):
            return read_fields(files.read(_FABRIC_MARK), _FABRIC_MARK, Log()).text("id") == "mtr"
        for mark in filter(files.find, _FORGE_MARKS):
            import tomllib

            mods = tomllib.loads(files.read(mark).decode()).get("mods")
            return any(mod.get("modId") == "mtr" for mod in mods or ())
    except (ValueError, AttributeError, TypeError, RecursionError):  # Another mod's faults.
        pass
    return False


def has_trains(jar: FileSet) -> bool:
    """MTR 3's trains are Java code, and a server's jar has no models."""
    return any(name.startswith("assets/mtr/models/vehicle/") for name in jar.names)


def check_layout(files: FileSet, root: str, prefix: str, log: Log) -> None:
    folder = _pack_folder(root)
    mcmeta = f"{folder}pack.mcmeta"
    if root and root != f"{folder}assets/":
        log.add("warning", prefix + root, "the game needs this folder to be called assets")
    elif root and not any(files.find(folder + mark) for mark in (_FABRIC_MARK, *_FORGE_MARKS)):
        if files.find(mcmeta):
            _check_mcmeta(files, mcmeta, prefix + mcmeta, log)
        else:
            message = "it is missing; Minecraft needs it in a resource pack, though not in a mod"
            log.add("note", prefix + mcmeta, message)
    if folder and files.label.lower().endswith(".zip"):
        message = f"the pack lies inside {excerpt(folder)}, so the game will not load it"
        log.add("warning", files.label, f"{message}; zip what is in that folder instead")


def _check_mcmeta(files: FileSet, name: str, label: str, log: Log) -> None:
    refusal = "so Minecraft will not list the pack"
    try:
        top = read_fields(files.read(name), label, log)
    except FormatError as error:
        log.add("error", label, error.problem.message)
        return
    about = top.child("pack")
    if not about.values:
        example = '{"pack": {"pack_format": 15, "description": "My trains"}}'
        top.report("warning", "pack", f"it is missing or empty, {refusal}; write {example}")
        return
    number = about.values.get("pack_format")
    if number is None and "min_format" not in about.values:
        about.report("warning", "pack_format", f"it is missing, {refusal}; 15 is Minecraft 1.20.1")
    elif number is not None and not (type(number) in (int, float) and number >= 1):
        about.report("warning", "pack_format", f"it must be a number from 1, unquoted, {refusal}")
    if about.values.get("description") is None:
        about.report("warning", "description", f"it is missing, {refusal}")
