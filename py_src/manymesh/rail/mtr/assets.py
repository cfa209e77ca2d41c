"""The `assets` folders of all the packs that were opened together, laid over one another."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from manymesh.formats.files import FileSet
from manymesh.formats.images import read_texture
from manymesh.formats.text import excerpt
from manymesh.model.material import Texture
from manymesh.model.problems import FormatError
from manymesh.rail.mtr import layout
from manymesh.rail.mtr.identifiers import Identifier, identify
from manymesh.rail.mtr.log import Log, NearNames, Report

_ANY_ASSETS = re.compile(r"((?:[^/]*/)*?assets/)[^/]+/", re.IGNORECASE)
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif", ".tga")


class Asset(NamedTuple):
    files: FileSet
    name: str
    label: str  # What messages call the file.

    def read(self) -> bytes:
        try:
            return self.files.read(self.name)
        except FormatError as error:
            raise FormatError(self.label, error.problem.message) from None


class Assets:
    """Where two packs have a file of the same name, the later pack's is used, as in the game.

    MTR's own jar lies under them all, wherever it was given.
    """

    def __init__(self, sources: Sequence[FileSet], log: Log) -> None:
        self.log = log
        self.listings: list[tuple[str, Asset]] = []  # Manifests and NTE's lists.
        self.pack_names: list[str] = []  # Of each pack's zip or folder.
        self.jar: FileSet | None = None
        self.has_game_files = False
        self._by_name: dict[str, list[Asset]] = {}
        self._textures: dict[Asset, Texture] = {}
        self._readable: dict[Asset, bool] = {}
        self._near_stems: dict[str, tuple[NearNames, dict[str, list[str]]]] = {}
        opened = [(top, *each) for top in sources for each in layout.with_archives(top, log)]
        jars = [files for _, files, _ in opened if layout.is_mtr_jar(files)]
        if jars:
            self._add_jar(jars)
        several = sum(source not in jars for source in sources) > 1
        for top, files, name in opened:
            if files not in jars:
                self._add(
                    files, "".join(f"{each}/" for each in (top.label * several, name) if each)
                )

    def is_in_jar(self, label: str) -> bool:
        return self.jar is not None and label.startswith(f"{self.jar.label}/")

    def is_left_to_game(self, wanted: Identifier) -> bool:
        """Whether the name is absent, but may well be that of a file which we were not given."""
        if wanted.asset in self._by_name or wanted.changes:
            return False
        return wanted.is_built_in and not (self.has_game_files and wanted.namespace == "mtr")

    def find(
        self, written: str, extension: str | None, report: Report, is_own: bool = False
    ) -> Asset | None:
        """The file that the game would open. If there is none, `report` hears why.

        `is_own` says that the name cannot mean one of the game's files.
        """
        wanted = identify(written, extension)
        changes = " and ".join(wanted.changes)
        if wanted.asset not in self._by_name:
            if self.is_left_to_game(wanted) and not is_own:
                message = "is not in the pack; it is taken to be the game's own file"
                advice = ", which opening MTR's jar would check" * (wanted.namespace == "mtr")
                report("note", f"{excerpt(written, 120)} {message}{advice}")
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
            if other.files is not self.jar and self._differ(other, found):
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
        stem, suffix = posixpath.splitext(wanted.asset)
        images = (stem + each for each in _IMAGE_SUFFIXES if suffix == ".png")
        if other := next((each for each in images if each in self._by_name), None):
            return f"{message}; the game reads only PNG, so convert assets/{other}"
        if changes:
            message += f"; that is what {excerpt(written, 120)} asks for, as the game {changes}"
        elif ":" not in written:
            message += f"; {excerpt(written, 120)} has no namespace, which means minecraft:"
        elif near := self._nearest(stem, suffix):
            message += f"; did you mean {near.replace('/', ':', 1)}?"
        return message

    def _nearest(self, path: str, suffix: str) -> str | None:
        """By the file's own name, since a long folder in common would make any two look alike."""
        if suffix not in self._near_stems:
            by_stem: dict[str, list[str]] = {}
            for name in self._by_suffix.get(suffix, ()):
                by_stem.setdefault(posixpath.basename(name).removesuffix(suffix), []).append(name)
            self._near_stems[suffix] = NearNames(by_stem), by_stem
        index, by_stem = self._near_stems[suffix]
        stem = index.nearest(posixpath.basename(path))
        if stem is None:
            return None
        return max(by_stem[stem], key=lambda name: len(posixpath.commonprefix([name, path])))

    @cached_property
    def _by_suffix(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self._by_name:
            names.setdefault(posixpath.splitext(name)[1], []).append(name)
        return names

    def _add_jar(self, jars: list[FileSet]) -> None:
        usable = list(filter(layout.has_trains, jars))
        self.jar, self.has_game_files = (usable or jars)[-1], bool(usable)
        if not usable:
            message = "it holds no trains, so it is MTR 3's or a server's; use MTR 4's, for players"
            self.log.add("warning", self.jar.label, message)
        for other in jars:
            if other.label != self.jar.label:
                self.log.add("note", other.label, f"it is not used, since {self.jar.label} is")
        self._add(self.jar, f"{self.jar.label}/")

    def _add(self, files: FileSet, prefix: str) -> None:
        roots = layout.find_roots(files)
        for root in roots:
            layout.check_layout(files, root, prefix, self.log)
            if files is not self.jar:
                self.pack_names.append(layout.pack_name(files, root))
        longest_first = sorted(roots, key=len, reverse=True)
        for name in files.names:
            asset = Asset(files, name, prefix + name)
            root = next((each for each in longest_first if name.startswith(each)), "")
            if root not in roots and (match := _ANY_ASSETS.match(name)):
                root = match[1]  # A pack of textures or models only.
            inside = name[len(root) :].lower()
            self._by_name.setdefault(inside, []).append(asset)
            listing = layout.LISTING.fullmatch(inside) if inside.endswith(".json") else None
            if listing and not listing[1]:
                self.listings.append((inside, asset))
                if not name.endswith(inside):
                    self.log.add("warning", asset.label, "the game needs this name in lower case")
            elif listing and root in roots:
                message = f"the game reads such a list only at assets/{inside[len(listing[1]) :]}"
                self.log.add("warning", asset.label, f"{message}, so this one is ignored")
            elif layout.is_manifest(name):
                message = f"the game reads the manifest only at assets/{layout.MANIFEST}"
                if root in roots and files.find(root + layout.MANIFEST):
                    self.log.add("warning", asset.label, f"{message}, so this one is ignored")
                else:
                    advice = "give the whole pack, with it there"
                    self.log.add("error", asset.label, f"{message}; {advice}")
            elif layout.is_misnamed_manifest(name) and not files.find(root + layout.MANIFEST):
                message = f"the game reads the manifest only as assets/{layout.MANIFEST}"
                self.log.add("error", asset.label, f"{message}; give this file exactly that name")
