"""What the viewer has open: a set of files that each drop adds to or replaces."""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Literal

from manymesh.formats.files import FileSet, folded
from manymesh.formats.opening import (
    Found,
    Opened,
    Selection,
    TableMark,
    gather,
    joined,
    robots_among,
)
from manymesh.formats.readers import MODEL_SUFFIXES, ROBOT_SUFFIXES
from manymesh.model.problems import FormatError

_NAMES_IN_LABEL = 3


class Source:
    """A file, folder or zip that was opened, or a folder of several that came together."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def selection(self) -> Selection:
        return gather(self.path)

    @property
    def names(self) -> list[str]:
        files, entry, *_ = self.selection
        return files.names if entry is None else [entry]

    @property
    def came_together(self) -> bool:
        """The folder is then the page's own, and is named only by the count of what it holds."""
        return bool(re.fullmatch(r"\d+ files", self.path.name))

    @cached_property
    def label(self) -> str:
        if not self.came_together:
            return self.path.name
        names = sorted(each.name for each in self.path.iterdir())
        more = len(names) - _NAMES_IN_LABEL
        return ", ".join(names[:_NAMES_IN_LABEL]) + f" and {more:,} more" * (more > 0)

    @cached_property
    def kind(self) -> Literal["scene", "pack", "model", "addition"]:
        """What fits no other kind counts as a model, whose reader will say what is wrong."""
        if self.path.suffix.lower() == ".mmscene" and not self.path.is_dir():
            return "scene"
        try:
            files, entry, *_ = self.selection
            if entry is None:
                from manymesh.rail.mtr import is_pack

                if is_pack(files):
                    return "pack"
            elif not entry.lower().endswith(MODEL_SUFFIXES):
                from manymesh.rail.mtr.pack import stands_for_pack

                if stands_for_pack(self.path):
                    return "pack"
        except ValueError:
            return "model"
        return "addition" if joined(self.selection, self.selection) else "model"

    @property
    def pack_files(self) -> FileSet | Path:
        return self.selection.files if self.selection.entry is None else self.path

    @cached_property
    def lead(self) -> tuple[int, str] | None:
        """What a pack is mainly for (0 trains, 1 rails, 2 objects), and its first such id."""
        if self.kind != "pack":
            return None
        from manymesh.rail.mtr import load_pack

        try:
            pack = load_pack(self.pack_files)
        except ValueError:
            return None
        listed = [*pack.vehicles, *pack.repaints], list(pack.rails), list(pack.objects)
        return next(((rank, ids[0]) for rank, ids in enumerate(listed) if ids), None)

    @property
    def models(self) -> set[str]:
        """With the name of their folder or zip, since many a download is a `scene.gltf`."""
        is_loose = self.came_together or self.selection.entry is not None
        folder = "" if is_loose else f"{self.path.name}/"
        return {folder + name for name in self.names if _role(name) == "a model"}

    def parted(self) -> list["Source"]:
        """Packs that came together can be replaced one at a time. Folders go before zips."""
        paths = self.path.iterdir() if self.came_together else ()
        parts = [Source(each) for each in sorted(paths, key=lambda each: (each.is_file(), each))]
        return parts if parts and all(each.kind == "pack" for each in parts) else [self]


class OpenFiles:
    """Each load has its own, so it sees the files as they are then, and may fail harmlessly."""

    def __init__(self, sources: Iterable[Source], arrival: Source | None = None) -> None:
        self.sources = list(sources)  # The oldest first.
        self._arrival = arrival  # Has just been added, and has yet to prove of use.

    @classmethod
    def of(cls, *paths: Path) -> "OpenFiles":
        return cls(map(Source, paths))

    @property
    def paths(self) -> list[Path]:
        return [each.path for each in self.sources]

    @property
    def are_packs(self) -> bool:
        return any(each.kind == "pack" for each in self.sources)

    @property
    def main(self) -> Source:
        """The newest with a robot, or else with a model, or else with a table."""
        if len(self.sources) == 1 or self.are_packs:
            return self.sources[0]
        newest_first = self.sources[::-1]
        robots = (each for each in newest_first if robots_among(each.names))
        models = (each for each in newest_first if each.kind == "model")
        tables = (each for each in newest_first if "a table" in map(_role, each.names))
        return next(chain(robots, models, tables, newest_first))

    @property
    def lead(self) -> tuple[int, str] | None:
        """What the camera looks at among the packs."""
        return min((each.lead for each in self.sources if each.lead), default=None)

    def continues(self, earlier: "OpenFiles") -> bool:
        """Whether the viewer's controls mean what they meant for those files."""
        shares_files = not set(self.paths).isdisjoint(earlier.paths)
        return shares_files or (self.are_packs and earlier.are_packs)

    def added(self, path: Path) -> "OpenFiles":
        new = Source(path)
        if new.kind == "pack":
            parts = new.parted()
            stay = [old for old in self.sources if _outlasts(old, parts)]
            return OpenFiles([*stay, *parts])
        if new.kind == "scene" or self.are_packs or not self._takes(new):
            return OpenFiles([new])
        return OpenFiles([*self.sources, new], arrival=new)

    def _takes(self, new: Source) -> bool:
        """A model joins a table that has none, an earlier copy of itself, or its robot."""
        try:
            if not self.sources or self.main.kind == "scene":
                return False
            main = self.main
            return "addition" in (new.kind, main.kind) or bool(
                new.models & main.models or joined(main.selection, new.selection)
            )
        except ValueError:  # The viewer will say why the new one cannot be read.
            return False

    @cached_property
    def _names_in_force(self) -> dict[Source, list[str]]:
        """Each source's, less those that a newer file has replaced."""
        names, taken = {}, set[str]()
        role = partial(_role, models=ROBOT_SUFFIXES) if robots_among(self.main.names) else _role
        for source in reversed(self.sources):
            names[source] = [name for name in source.names if role(name) not in taken]
            taken.update(map(role, source.names))
        return names

    def selection(self) -> Selection:
        """The model, with all that belongs to it."""
        main = self.main
        selection, end = main.selection, self.sources.index(main) + 1
        if end > 1:
            readers = {
                name: partial(source.selection.files.read, name)
                for source in self.sources[:end]
                for name in self._names_in_force[source]
            }
            selection = Selection(FileSet(readers, main.path.name))
        for source in self.sources[end:]:
            selection = joined(selection, source.selection) or selection
        return selection

    def settle(self, found: Found, shown: Opened) -> None:
        """After a drop: refuses it if the model has no use for it, and lets go what it replaced."""
        arrival, self._arrival = self._arrival, None
        if arrival is None:
            return
        table = shown.table.name if shown.table else None
        has_model, unused = not isinstance(found.model, TableMark), set(found.unused)
        idle = [
            source
            for source, names in self._names_in_force.items()
            if not any(name == table or (has_model and name not in unused) for name in names)
        ]
        if arrival in idle:
            why = "this is no model or table of placements, and nothing that is open refers to it"
            raise FormatError(arrival.label, why)
        self.sources = [each for each in self.sources if each not in idle]


def _role(name: str, models: tuple[str, ...] = MODEL_SUFFIXES) -> str:
    """A file replaces an older one of the same role."""
    if name.lower().endswith(models):
        return "a model"
    return (
        "a table" if name.lower().endswith((".csv", ".tsv")) else folded(posixpath.basename(name))
    )


def _outlasts(old: Source, new: list[Source]) -> bool:
    """A pack stays, unless a new one has its name or is for the same purpose."""
    leads = [each.lead for each in new if each.lead]
    if not (leads and old.lead):
        return False
    return old.lead[0] not in dict(leads) and old.label not in [each.label for each in new]
