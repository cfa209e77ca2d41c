"""Opens resource packs, and reports on them."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from manymesh.formats import limits
from manymesh.formats.files import FileSet
from manymesh.formats.load import script_dir
from manymesh.formats.steps import Progress, Steps, finish
from manymesh.formats.text import excerpt
from manymesh.model.model import Model
from manymesh.model.problems import FormatError, Problem
from manymesh.rail.car import Car
from manymesh.rail.mtr.assets import MANIFEST, NTE_OBJECTS, Asset, Assets
from manymesh.rail.mtr.consist import guess_train
from manymesh.rail.mtr.entries import (
    NTE_KEYS,
    Entry,
    NteRailEntry,
    ObjectEntry,
    PartInfo,
    RailEntry,
)
from manymesh.rail.mtr.fields import Fields, Log, read_fields, suggestion
from manymesh.rail.mtr.models import ModelFiles, unsupported
from manymesh.rail.mtr.vehicles import SideFiles, VehicleEntry
from manymesh.rail.mtr.verdicts import INSTANCED
from manymesh.rail.pieces import RailStyle

T = TypeVar("T")

ENTRIES = 20_000
_SEVERITIES = ("error", "warning", "note")
_LEGACY = {"custom_trains": "legacy MTR 3 trains", "custom_signs": "legacy MTR 3 signs"}


class Catalog(Mapping[str, T]):
    """Things by id, in the pack's order. Each is built when it is first asked for."""

    def __init__(self, kind: str, entries: Mapping[str, Entry[T]]) -> None:
        self._kind, self._entries = kind, entries

    def __getitem__(self, id: str) -> T:
        return self._entry(id).built

    def __contains__(self, id: object) -> bool:
        return id in self._entries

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
        if id not in self._entries:
            hint = suggestion(str(id), self) or f"; it has {', '.join(self)[:200] or 'none'}"
            raise KeyError(f"the pack has no {self._kind} {id!r}{hint}")
        return self._entries[id]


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
        self._entries: dict[str, dict[str, Entry[Any]]] = {
            "vehicles": {},
            "rails": {},
            "objects": {},
        }
        self.vehicles: Catalog[Car] = Catalog("vehicle", self._entries["vehicles"])
        self.rails: Catalog[RailStyle] = _Rails("rail", self._entries["rails"])
        self.objects: Catalog[Model] = Catalog("object", self._entries["objects"])
        self._unsupported: list[dict[str, str]] = []
        self._log = Log()
        assets = Assets(sources, self._log)
        self._sources, self._side_files = ModelFiles(assets), SideFiles(assets)
        read = [self._read_listing(name, asset) for name, asset in assets.listings]
        if not any(read):
            for problem in self._log.problems:
                if problem.severity == "error":
                    raise FormatError(problem.file, problem.message)
            message = f"there is no assets/{MANIFEST}, nor any assets/mtrsteamloco/rails/*.json"
            raise FormatError(self.name, f"this is not an MTR resource pack: {message}")

    @cached_property
    def problems(self) -> tuple[Problem, ...]:
        """Everything that the game would pass over, errors first. Builds no mesh."""
        finish(self._check())
        return tuple(sorted(self._log.problems, key=lambda each: _SEVERITIES.index(each.severity)))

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
            "unsupported": list(self._unsupported),
        }

    def summary(self) -> str:
        """The entries as text, each with the verdicts of MTR's proposed instancing rules."""
        lines = [self.name]
        for kind, catalog in self._catalogs.items():
            lines.append(f"  {kind}: {len(catalog)}")
            for id, name in catalog.names.items():
                lines.append(f"    {id}" + (f"  ({name})" if name != id else ""))
                counts = Counter(filter(None, (part.mtr_verdict for part in catalog.parts(id))))
                ordered = sorted(counts, key=lambda verdict: verdict != INSTANCED)
                if verdicts := ", ".join(f"{counts[each]} {each}" for each in ordered):
                    lines.append(f"      MTR's proposed rules: {verdicts}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        counts = ", ".join(f"{len(catalog)} {kind}" for kind, catalog in self._catalogs.items())
        return f"<Pack {self.name!r}: {counts}>"

    @property
    def _catalogs(self) -> dict[str, Catalog[Any]]:
        return {"vehicles": self.vehicles, "rails": self.rails, "objects": self.objects}

    def _add(self, kind: str, entry: Entry[Any]) -> None:
        by_id = self._entries[kind]
        if earlier := by_id.get(entry.id):
            place = f"{earlier.fields.path} of {earlier.fields.file}".removeprefix(" of ")
            entry.fields.report("warning", "", f"id {excerpt(entry.id)} replaces that at {place}")
        by_id[entry.id] = entry
        limits.check(entry.fields.file, len(by_id), ENTRIES, kind)

    def _check(self) -> Steps[None]:
        entries = [each for by_id in self._entries.values() for each in by_id.values()]
        for index, entry in enumerate(entries):
            yield Progress(f"Checking {entry.id}", index / len(entries))
            _ = entry.parts

    def _read_listing(self, name: str, asset: Asset) -> bool:
        try:
            fields = read_fields(asset.read(), asset.label, self._log)
        except FormatError as error:
            self._log.extend([error.problem])
            return False
        if name == MANIFEST:
            self._read_manifest(fields)
            return True
        if "model" in fields.values or "scriptFiles" in fields.values:
            listed = {Path(name).stem: fields}
        else:
            listed = {id: fields.child(id) for id in fields.values}
        for id, entry in listed.items():
            if NTE_OBJECTS.fullmatch(name):
                self._skip(id, entry, "", "NTE's decoration objects are not supported")
            elif entry.values and self._is_supported(id, entry, [entry], NTE_KEYS.model):
                self._add("rails", NteRailEntry(id, entry, self._sources))
        return True

    def _read_manifest(self, manifest: Fields) -> None:
        for key, kind in _LEGACY.items():
            if key not in manifest.values:
                continue
            legacy = manifest.child(key)
            for id in legacy.values:
                self._skip(id, legacy, id, f"{excerpt(id)} is not shown: {kind} are not supported")
            if ignored := [each for each in self._catalogs if manifest.values.get(each)]:
                message = f"this key makes the game ignore the file's {' and '.join(ignored)}"
                manifest.report("warning", key, f"{message}, which are still shown here")
        for key in ("signs", "lifts"):
            if count := len(manifest.children(key)):
                manifest.report("note", key, f"{key} ({count}) are neither shown nor checked")
        for key in manifest.values:
            if "script" in key.lower() and "description" not in key.lower():
                manifest.report("warning", key, "scripts are not supported")
        if not manifest.values.keys() & {*self._catalogs, *_LEGACY, "signs", "lifts"}:
            manifest.report("warning", "", "it lists no vehicles, rails or objects")

        for kind in self._catalogs:
            for entry in manifest.children(kind):
                id = entry.text("id")
                if not id:
                    entry.report("error", "id", "it is missing, so the entry cannot be chosen")
                    id = entry.path
                models = entry.children("models") if kind == "vehicles" else [entry]
                if not self._is_supported(id, entry, models, "modelResource"):
                    continue
                if kind == "vehicles":
                    self._add("vehicles", VehicleEntry(id, entry, self._sources, self._side_files))
                elif kind == "rails":
                    self._add("rails", RailEntry(id, entry, self._sources))
                else:
                    self._add("objects", ObjectEntry(id, entry, self._sources))

    def _is_supported(self, id: str, entry: Fields, models: list[Fields], key: str) -> bool:
        """Whether any of the entry can be shown. What cannot is named."""
        names = [model.text(key) for model in models]
        script = next((each for each in entry.values if each.lower().startswith("script")), None)
        if script and entry.values[script]:
            message = f"the script of {excerpt(id)} is not run: scripts are not supported"
            if not any(names):
                self._skip(id, entry, script, message)
                return False
            entry.report("warning", script, message)
        reasons = [unsupported(name) for name in names]
        if reasons and all(reasons):
            self._skip(id, models[0], key, f"{excerpt(id)} is left out: {reasons[0]}")
            return False
        return True

    def _skip(self, id: str, fields: Fields, key: str, reason: str) -> None:
        fields.report("warning", key, reason)
        self._unsupported.append({"id": id, "file": fields.file, "reason": reason})


def _files(given: str | os.PathLike[str] | FileSet) -> FileSet:
    if isinstance(given, FileSet):
        return given
    path = ((script_dir.get() or Path.cwd()) / given).resolve()
    if not path.exists():
        raise FormatError(os.fspath(given), f"there is no such file or folder in {path.parent}")
    if path.suffix.lower() == ".json" and path.is_file():
        assets = next((folder for folder in path.parents if folder.name == "assets"), None)
        if assets is None:
            raise FormatError(path.name, "this is not inside a pack's assets folder")
        return FileSet.folder(assets.parent)
    return FileSet.folder(path) if path.is_dir() else FileSet.zip(path)


def load_pack(
    path: str | os.PathLike[str] | FileSet, *more: str | os.PathLike[str] | FileSet
) -> Pack:
    """Opens MTR 4 and NTE resource packs: folders, zips or jars. Later ones lie on top.

    A relative path starts from the script's folder. Only the lists of entries are read here.
    A fault in one entry goes to `problems`; FormatError means that no list could be read.
    """
    return Pack([_files(each) for each in (path, *more)])
