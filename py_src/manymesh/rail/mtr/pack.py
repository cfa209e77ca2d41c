"""Opens resource packs, and reports on them."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from manymesh.formats.files import FileSet
from manymesh.formats.load import script_dir
from manymesh.formats.steps import Progress, Steps, finish
from manymesh.model.material import Texture
from manymesh.model.model import Model
from manymesh.model.problems import FormatError, Problem
from manymesh.rail.car import Car
from manymesh.rail.mtr.assets import Assets
from manymesh.rail.mtr.consist import guess_train
from manymesh.rail.mtr.entries import Entry, PartInfo
from manymesh.rail.mtr.layout import MANIFEST, is_misnamed_manifest
from manymesh.rail.mtr.legacy.trains import LegacyTrain
from manymesh.rail.mtr.listings import Listings
from manymesh.rail.mtr.log import UNUSED, Log, NearNames
from manymesh.rail.mtr.vehicles import Place, VehicleEntry
from manymesh.rail.mtr.verdicts import INSTANCED
from manymesh.rail.pieces import RailStyle

T = TypeVar("T")

_PLACE = f"where the game reads the manifest as assets/{MANIFEST}"
_SEVERITIES = ("error", "warning", "note")


class Catalog(Mapping[str, T]):
    """Things by id, in the pack's order. Each is built when it is first asked for.

    What MTR's jar adds is not listed, but can be had by its id.
    """

    def __init__(self, kind: str, listings: Listings) -> None:
        self._kind = kind
        self._entries: Mapping[str, Entry[T]] = listings.own[f"{kind}s"]
        self._of_jar: Mapping[str, Entry[T]] = listings.of_jar[f"{kind}s"]

    def __getitem__(self, id: str) -> T:
        return self._entry(id).built

    def __contains__(self, id: object) -> bool:
        return id in self._entries or id in self._of_jar

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def names(self) -> dict[str, str]:
        """The name that the game shows for each id."""
        return {id: entry.name for id, entry in self._entries.items()}

    def parts(self, id: str) -> list[PartInfo]:
        """An entry's parts as the pack describes them, each with MTR's verdict."""
        return list(self._entry(id).parts)

    def _entry(self, id: str) -> Entry[T]:
        if id not in self:
            hint = NearNames(self).suggestion(str(id))
            hint = hint or f"; it has {', '.join(self)[:200] or 'none'}"
            raise KeyError(f"the pack has no {self._kind} {id!r}{hint}")
        return self._entries.get(id) or self._of_jar[id]


class Coupled(NamedTuple):
    """A car at its place in a train, and its parts as the pack describes them."""

    car: Car
    parts: list[PartInfo]


class _Vehicles(Catalog[Car]):
    def coupled(self, ids: Iterable[str]) -> list[Coupled]:
        entries, train = list(map(self._entry, ids)), []
        for number, entry in enumerate(entries, 1):
            assert isinstance(entry, VehicleEntry)
            assembly = entry.at(Place(number, len(entries)))
            train.append(Coupled(assembly.car, list(assembly.parts)))
        return train


class Repaint:
    """A legacy entry that repaints one of MTR's trains, which we were not given."""

    def __init__(self, train: LegacyTrain) -> None:
        self.id, self.name, self.base = train.id, train.name, train.base
        self.file, self.texture_id = train.fields.file, train.fields.text("texture_id")
        self._train = train

    @property
    def texture(self) -> Texture:
        (texture,) = self._train.sources.material(self._train.paint.image).layers
        return texture


def _entry_report(entry: Entry[Any]) -> dict[str, Any]:
    parts = [asdict(part) | {"groups": list(part.groups)} for part in entry.parts]
    about = {"id": entry.id, "name": entry.name, "file": entry.fields.file}
    return about | entry.facts() | {"parts": parts}


class _Rails(Catalog[RailStyle]):
    def __getitem__(self, id: str) -> RailStyle:
        """As in the game's style names, `_1` or `_2` after an id gives the direction."""
        if id not in self and str(id).endswith(("_1", "_2")) and id[:-2] in self:
            return replace(self[id[:-2]], reverse=id.endswith("_2"))
        return super().__getitem__(id)


class Pack:
    """One or more resource packs, merged. Make one with `load_pack`."""

    def __init__(self, sources: list[FileSet]) -> None:
        self.name = " + ".join(source.label for source in sources)
        self._log = Log()
        self._assets = Assets(sources, self._log)
        self.pack_names = list(dict.fromkeys(self._assets.pack_names))
        self._listings = listings = Listings(self._assets)
        self._entries = listings.own
        self.vehicles = _Vehicles("vehicle", listings)
        self.rails: Catalog[RailStyle] = _Rails("rail", listings)
        self.objects: Catalog[Model] = Catalog("object", listings)
        self.repaints = {train.id: Repaint(train) for train in listings.repaints}
        jar = self._assets.jar
        self.jar = jar.label if jar and self._assets.has_game_files else None
        if not listings.any_was_read:
            for problem in self._log.problems:
                if problem.severity == "error" or (jar and problem.file == jar.label):
                    raise FormatError(problem.file, problem.message)
            message = f"there is no assets/{MANIFEST}, nor any list in assets/mtrsteamloco"
            raise FormatError(self.name, f"this is not an MTR resource pack: {message}")

    @cached_property
    def problems(self) -> tuple[Problem, ...]:
        """Everything that the game would pass over, errors first. Builds no mesh."""
        finish(self._check())
        # What one car has no use for, another may.
        used = {(each.file, each.message + UNUSED) for each in self._log.problems}
        # An author can do nothing about the lapses in MTR's own files.
        problems = (
            each
            for each in self._log.problems
            if (each.severity == "error" or not self._assets.is_in_jar(each.file))
            and (each.file, each.message) not in used
        )
        return tuple(sorted(problems, key=lambda each: _SEVERITIES.index(each.severity)))

    def train(self, ids: Iterable[str]) -> list[Car]:
        """These cars from head to tail. A legacy car's parts depend on its place among them."""
        return [each.car for each in self.vehicles.coupled(ids)]

    def suggest_train(self) -> list[str]:
        """Ids of cars that seem to belong together, from head to tail."""
        entries = self._entries["vehicles"].values()
        return guess_train([entry for entry in entries if isinstance(entry, VehicleEntry)])

    def report(self) -> dict[str, Any]:
        """What `manymesh inspect --json` prints."""
        return {
            "name": self.name,
            "problems": [asdict(problem) for problem in self.problems],
            **{
                kind: list(map(_entry_report, by_id.values()))
                for kind, by_id in self._entries.items()
            },
            "repaints": [
                {key: getattr(each, key) for key in ("id", "name", "file", "base", "texture_id")}
                for each in self.repaints.values()
            ],
            "unsupported": list(self._listings.unsupported),
        }

    def summary(self) -> str:
        """The entries as text, each with the verdicts of MTR's proposed instancing rules."""
        lines = [self.name]
        for kind, catalog in self.catalogs.items():
            lines.append(f"  {kind}: {len(catalog)}")
            for id, name in catalog.names.items():
                lines.append(f"    {id}" + (f"  ({name})" if name != id else ""))
                counts = Counter(filter(None, (part.mtr_verdict for part in catalog.parts(id))))
                ordered = sorted(counts, key=lambda verdict: verdict != INSTANCED)
                if verdicts := ", ".join(f"{counts[each]} {each}" for each in ordered):
                    lines.append(f"      MTR's proposed rules: {verdicts}")
        if self.repaints:
            lines.append(f"  repaints that lack their base: {len(self.repaints)}")
        for each in self.repaints.values():
            lines.append(f"    {each.id}  ({each.name}): {each.texture_id} on {each.base}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        counts = ", ".join(f"{len(catalog)} {kind}" for kind, catalog in self.catalogs.items())
        return f"<Pack {self.name!r}: {counts}>"

    @property
    def catalogs(self) -> dict[str, Catalog[Any]]:
        return {"vehicles": self.vehicles, "rails": self.rails, "objects": self.objects}

    def _check(self) -> Steps[None]:
        entries = [each for by_id in self._entries.values() for each in by_id.values()]
        for index, entry in enumerate(entries):
            yield Progress(f"Checking {entry.id}", index / len(entries))
            _ = entry.parts
        for train in self._listings.repaints:
            _ = train.paint


def stands_for_pack(path: Path) -> bool:
    """Whether that is a manifest or a list, by which a user means the pack around it."""
    return path.is_file() and (path.suffix.lower() == ".json" or is_misnamed_manifest(path.name))


def _files(given: str | os.PathLike[str] | FileSet) -> FileSet:
    if isinstance(given, FileSet):
        return given
    path = ((script_dir.get() or Path.cwd()) / given).resolve()
    if not path.exists():
        raise FormatError(os.fspath(given), f"there is no such file or folder in {path.parent}")
    if stands_for_pack(path):
        assets = next((folder for folder in path.parents if folder.name == "assets"), None)
        if assets is None:
            raise FormatError(path.name, f"this is not inside a pack's assets folder, {_PLACE}")
        return FileSet.folder(assets.parent)
    return FileSet.folder(path) if path.is_dir() else FileSet.zip(path)


def load_pack(
    path: str | os.PathLike[str] | FileSet, *more: str | os.PathLike[str] | FileSet
) -> Pack:
    """Opens MTR and NTE resource packs: folders, zips or jars. Later ones lie on top.

    MTR's own jar, if it is among them, supplies the game's models and textures.
    A relative path starts from the script's folder. Only the lists of entries are read here.
    A fault in one entry goes to `problems`; FormatError means that no list could be read.
    """
    return Pack([_files(each) for each in (path, *more)])
