"""The `assets` folders of all the packs that were opened together, laid over one another."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from manymesh.formats import limits
from manymesh.formats.files import FileSet
from manymesh.formats.images import read_texture
from manymesh.formats.text import excerpt
from manymesh.model.material import Texture
from manymesh.model.problems import FormatError
from manymesh.rail.mtr.fields import Log, Report
from manymesh.rail.mtr.identifiers import Identifier, identify

MANIFEST = "mtr/mtr_custom_resources.json"
ARCHIVES = 64
NTE_RAILS = re.compile(r"mtrsteamloco/rails/.+\.json", re.IGNORECASE)
NTE_OBJECTS = re.compile(r"mtrsteamloco/eyecandies/.+\.json", re.IGNORECASE)
_LISTING = re.compile(
    rf"(.*/)?(?:{re.escape(MANIFEST)}|{NTE_RAILS.pattern}|{NTE_OBJECTS.pattern})", re.IGNORECASE
)
_ANY_ASSETS = re.compile(r"((?:[^/]*/)*?assets/)[^/]+/", re.IGNORECASE)
_PACK_MARKS = ("pack.mcmeta", "fabric.mod.json", "META-INF/mods.toml")


class Asset(NamedTuple):
    files: FileSet
    name: str
    label: str  # What messages call the file.

    def read(self) -> bytes:
        try:
            return self.files.read(self.name)
        except FormatError as error:
            raise FormatError(self.label, error.problem.message) from None


def _is_manifest(name: str) -> bool:
    return posixpath.basename(name).lower() == posixpath.basename(MANIFEST)


def _roots(files: FileSet) -> list[str]:
    """The folders that hold a manifest or NTE's lists. Each should be called `assets`."""
    matches = (_LISTING.fullmatch(name) for name in files.names)
    return list(dict.fromkeys(match[1] or "" for match in matches if match))


def _pack_folder(root: str) -> str:
    return root[: root.rstrip("/").rfind("/") + 1]


def _with_archives(files: FileSet, prefix: str, log: Log) -> Iterator[tuple[FileSet, str]]:
    """The files, then the zips and jars among them that lie outside every pack."""
    yield files, prefix
    packs = tuple(_pack_folder(root) for root in _roots(files))
    names = [name for name in files.names if name.lower().endswith((".zip", ".jar"))]
    names = [name for name in names if not name.startswith(packs)]
    limits.check(files.label, len(names), ARCHIVES, "zips and jars")
    held_bytes = 0
    for name in names:
        try:
            data = files.read(name)
            held_bytes += len(data)
            archive = FileSet.zip(data, prefix + name)
        except FormatError as error:
            log.extend([error.problem])
        else:
            yield archive, f"{prefix}{name}/"
        limits.check(files.label, held_bytes, limits.UNPACKED_BYTES, "bytes of zips and jars")


def is_pack(files: FileSet) -> bool:
    """Whether the files, or a zip or jar among them, are meant as an MTR or NTE resource pack."""
    return any(
        _roots(each) or any(map(_is_manifest, each.names))
        for each, _ in _with_archives(files, "", Log())
    )


class Assets:
    """Where two packs have a file of the same name, the later pack's is used, as in the game."""

    def __init__(self, sources: Sequence[FileSet], log: Log) -> None:
        self.log = log
        self.listings: list[tuple[str, Asset]] = []  # Manifests and NTE's lists.
        self._by_name: dict[str, list[Asset]] = {}
        self._textures: dict[Asset, Texture] = {}
        self._readable: dict[Asset, bool] = {}
        for source in sources:
            prefix = f"{source.label}/" if len(sources) > 1 else ""
            for files, inner_prefix in _with_archives(source, prefix, log):
                self._add(files, inner_prefix)

    def find(
        self, written: str, extension: str, report: Report, is_own: bool = False
    ) -> Asset | None:
        """The file that the game would open. If there is none, `report` hears why.

        `is_own` says that the name cannot mean one of the game's files.
        """
        wanted = identify(written, extension)
        changes = " and ".join(wanted.changes)
        if wanted.asset not in self._by_name:
            if wanted.is_built_in and not changes and not is_own:
                message = "is not in the pack; it is taken to be the game's own file"
                report("note", f"{excerpt(written, 120)} {message}")
            else:
                report("error", self._why_missing(written, wanted, changes))
            return None
        *hidden, found = self._by_name[wanted.asset]
        if changes:
            report("warning", f"the game {changes}, so {excerpt(written, 120)} is {found.label}")
        if not found.name.endswith(wanted.asset):
            message = f"the game asks for assets/{wanted.asset}; rename this file in lower case"
            self.log.add("warning", found.label, message)
        for other in hidden:
            if self._differ(other, found):
                self.log.add("warning", other.label, f"it is hidden by {found.label}")
        return found

    def find_image(self, written: str, report: Report, is_own: bool = False) -> Asset | None:
        """Like `find`, and checks the image without holding on to its bytes."""
        found = self.find(written, "png", report, is_own)
        if found is None:
            return None
        if found not in self._readable:
            self._readable[found] = False
            try:
                data = found.read()
                read_texture(data, found.label)
            except FormatError as error:
                self.log.extend([error.problem])
            else:
                self._readable[found] = True
                if not data.startswith(b"\x89PNG"):
                    self.log.add("warning", found.label, "this is not a PNG inside; convert it")
        return found if self._readable[found] else None

    def texture(self, image: Asset) -> Texture:
        if image not in self._textures:
            self._textures[image] = Texture(image.read(), image.label)
        return self._textures[image]

    def _differ(self, first: Asset, second: Asset) -> bool:
        try:
            return first.read() != second.read()
        except FormatError:
            return True

    def _why_missing(self, written: str, wanted: Identifier, changes: str) -> str:
        message = f"assets/{wanted.asset[:200]} is missing"
        if changes:
            message += f"; that is what {excerpt(written, 120)} asks for, as the game {changes}"
        elif ":" not in written:
            message += f"; {excerpt(written, 120)} has no namespace, which means minecraft:"
        elif near := self._by_basename.get(posixpath.basename(wanted.path)):
            message += f"; did you mean {near.replace('/', ':', 1)}?"
        return message

    @cached_property
    def _by_basename(self) -> dict[str, str]:
        return {posixpath.basename(name): name for name in self._by_name}

    def _add(self, files: FileSet, prefix: str) -> None:
        roots = _roots(files)
        for root in roots:
            self._check_layout(files, root, prefix)
        longest_first = sorted(roots, key=len, reverse=True)
        for name in files.names:
            asset = Asset(files, name, prefix + name)
            root = next((each for each in longest_first if name.startswith(each)), "")
            if root not in roots and (match := _ANY_ASSETS.match(name)):
                root = match[1]  # A pack of textures or models only.
            inside = name[len(root) :].lower()
            self._by_name.setdefault(inside, []).append(asset)
            if inside == MANIFEST or NTE_RAILS.fullmatch(inside) or NTE_OBJECTS.fullmatch(inside):
                self.listings.append((inside, asset))
                if not name.endswith(inside):
                    self.log.add("warning", asset.label, "the game needs this name in lower case")
            elif _is_manifest(name):
                message = f"the game reads the manifest only at assets/{MANIFEST}"
                self.log.add("error", asset.label, f"{message}; give the whole pack, with it there")

    def _check_layout(self, files: FileSet, root: str, prefix: str) -> None:
        folder = _pack_folder(root)
        if root and root != f"{folder}assets/":
            self.log.add("warning", prefix + root, "the game needs this folder to be called assets")
        elif root and not any(files.find(folder + mark) for mark in _PACK_MARKS):
            message = "it is missing; Minecraft needs it in a resource pack, though not in a mod"
            self.log.add("note", f"{prefix}{folder}pack.mcmeta", message)
        if folder and files.label.lower().endswith(".zip"):
            message = f"the pack lies inside {excerpt(folder)}; for the game, zip what is in there"
            self.log.add("note", files.label, message)
