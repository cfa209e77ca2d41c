"""Reads the manifests and NTE's lists into entries, in the order in which the game does."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from manymesh.formats import limits
from manymesh.formats.text import excerpt
from manymesh.model.problems import FormatError
from manymesh.rail.mtr import layout
from manymesh.rail.mtr.assets import Assets
from manymesh.rail.mtr.entries import (
    NTE_KEYS,
    Entry,
    NteObjectEntry,
    NteRailEntry,
    ObjectEntry,
    RailEntry,
)
from manymesh.rail.mtr.fields import Fields, read_fields
from manymesh.rail.mtr.legacy.trains import VARIANTS, LegacyTrain, cars_of
from manymesh.rail.mtr.models import ModelFiles, unsupported
from manymesh.rail.mtr.properties import SideFiles
from manymesh.rail.mtr.vehicles import Mtr4Vehicle

ENTRIES = 20_000
KINDS = ("vehicles", "rails", "objects")
OPEN_THE_JAR = (
    "open MTR 4's jar beside the pack (in Minecraft's mods folder, named like MTR-fabric-4.0.0.jar)"
)

_MANIFESTS = (layout.MANIFEST, layout.SECOND_MANIFEST)
_LEGACY_KEYS = ("custom_trains", "custom_signs")
_VARIANT_SUFFIX = re.compile(r"_(trailer|cab_[123]|[lr]ht)$")

Entries = dict[str, dict[str, Entry[Any]]]  # By kind, then by id.


class _Listing(NamedTuple):
    name: str
    fields: Fields
    is_in_jar: bool


class Listings:
    """What MTR's jar lists is kept apart in `of_jar`, unless no pack lists anything."""

    def __init__(self, assets: Assets) -> None:
        self.own: Entries = {kind: {} for kind in KINDS}
        self.of_jar: Entries = {kind: {} for kind in KINDS}
        self.repaints: list[LegacyTrain] = []  # Those whose base we do not have.
        self.unsupported: list[dict[str, str]] = []
        self._assets = assets
        self._sources = ModelFiles(assets)
        self._side_files = SideFiles(self._sources)
        self._bases: dict[str, Mtr4Vehicle] = {}
        self._base_names: list[str] = []
        jar_stands_alone = all(asset.files is assets.jar for _, asset in assets.listings)
        listings = sorted(self._read(), key=lambda each: each.name == layout.SECOND_MANIFEST)
        self.any_was_read = any(jar_stands_alone or not each.is_in_jar for each in listings)
        self._find_bases(listings)
        for name, fields, is_in_jar in listings:
            into = self.of_jar if is_in_jar and not jar_stands_alone else self.own
            read = self._manifest if name in _MANIFESTS else self._nte_list
            for kind, entry in read(name, fields):
                self._add(into[kind], kind, entry)
        self._report_repaints()

    def _read(self) -> Iterator[_Listing]:
        assets = self._assets
        for name, asset in assets.listings:
            try:
                fields = read_fields(asset.read(), asset.label, assets.log)
            except FormatError as error:
                assets.log.extend([error.problem])
            else:
                yield _Listing(name, fields, asset.files is assets.jar)

    def _find_bases(self, listings: list[_Listing]) -> None:
        """The cars that a legacy entry can repaint. The game drops those of a legacy manifest."""
        for name, fields, _ in listings:
            if name in _MANIFESTS and not fields.values.keys() & _LEGACY_KEYS:
                for entry in fields.children("vehicles"):
                    id = entry.text("id")
                    self._bases[id] = Mtr4Vehicle(id, entry, self._sources, self._side_files)
        self._base_names = [_VARIANT_SUFFIX.sub("", id) for id in self._bases]

    def _add(self, by_id: dict[str, Entry[Any]], kind: str, entry: Entry[Any]) -> None:
        if earlier := by_id.get(entry.id):
            place = f"{earlier.fields.path} of {earlier.fields.file}".removeprefix(" of ")
            entry.fields.report("warning", "", f"id {excerpt(entry.id)} replaces that at {place}")
        by_id[entry.id] = entry
        limits.check(entry.fields.file, len(by_id), ENTRIES, kind)

    def _nte_list(self, name: str, fields: Fields) -> Iterator[tuple[str, Entry[Any]]]:
        if "model" in fields.values or "scriptFiles" in fields.values:
            listed = {PurePosixPath(name).stem: fields}
        else:
            limits.check(fields.file, len(fields.values), ENTRIES, "entries")
            listed = {id: fields.child(id) for id in fields.values}
        for id, entry in listed.items():
            key = NTE_KEYS.model
            if entry.values and self._is_supported(id, entry, [entry.text(key)], entry, key):
                if layout.NTE_OBJECTS.fullmatch(name):
                    yield "objects", NteObjectEntry(id, entry, self._sources)
                else:
                    yield "rails", NteRailEntry(id, entry, self._sources)

    def _manifest(self, name: str, manifest: Fields) -> Iterator[tuple[str, Entry[Any]]]:
        self._check_manifest(name, manifest)
        for kind in KINDS:
            for entry in manifest.children(kind):
                id = entry.text("id")
                if not id:
                    entry.report("error", "id", "it is missing, so the entry cannot be chosen")
                    id = entry.path
                key = "modelResource"
                models = entry.children("models") if kind == "vehicles" else [entry]
                names = [model.text(key) for model in models]
                if not self._is_supported(id, entry, names, (*models, entry)[0], key):
                    continue
                if kind == "vehicles":
                    yield kind, Mtr4Vehicle(id, entry, self._sources, self._side_files)
                else:
                    make = RailEntry if kind == "rails" else ObjectEntry
                    yield kind, make(id, entry, self._sources)
        legacy = manifest.child("custom_trains")
        limits.check(manifest.file, len(legacy.values), ENTRIES // len(VARIANTS), "legacy trains")
        for id in legacy.values:
            train = LegacyTrain(id, legacy.child(id), self._sources, self._side_files)
            yield from (("vehicles", car) for car in self._legacy_cars(train))

    def _check_manifest(self, name: str, manifest: Fields) -> None:
        listed = [kind for kind in KINDS if manifest.values.get(kind)]
        for key in _LEGACY_KEYS:
            if key in manifest.values and listed:
                message = f"this key makes the game ignore the file's {' and '.join(listed)}"
                manifest.report("warning", key, f"{message}, which are still shown here")
        for kind in listed if name == layout.SECOND_MANIFEST else ():
            if kind != "vehicles":
                message = "the game reads only vehicles from this file; these are still shown here"
                manifest.report("warning", kind, message)
        counts = {key: len(manifest.children(key)) for key in ("signs", "lifts")}
        signs = manifest.child("custom_signs").values
        for key, count in (counts | {"custom_signs": len(signs)}).items():
            if count:
                manifest.report("note", key, f"{key} ({count}) are neither shown nor checked")
        for id in signs:
            self.unsupported.append({"id": id, "file": manifest.file, "reason": "it is a sign"})
        for key in manifest.values:
            if "script" in key.lower() and "description" not in key.lower():
                manifest.report("warning", key, "scripts are not supported")
        if not manifest.values.keys() & {*KINDS, *_LEGACY_KEYS, *counts}:
            manifest.report("warning", "", "it lists no vehicles, rails or objects")

    def _legacy_cars(self, train: LegacyTrain) -> list[Entry[Any]]:
        fields, is_named = train.fields, bool(train.base) and not train.base_is_a_size
        names = [train.base] if is_named else train.model_names
        if not self._is_supported(train.id, fields, names, fields, "model"):
            return []
        cars: list[Entry[Any]] = list(cars_of(train, self._bases))
        lacks_base = is_named and not any(train.base_of(each, self._bases) for each in VARIANTS)
        if cars and lacks_base and not self._assets.has_game_files:
            message = f"if {excerpt(train.base)} is one of MTR 4's trains, the game repaints that"
            fields.report("note", "base_train_type", f"{message} and ignores this entry's model")
        elif not cars and is_named:
            self.repaints.append(train)
        elif not cars:
            message = "it has neither model_properties nor a base_train_type that names a train"
            self._skip(train.id, fields, "", f"{excerpt(train.id)} is left out: {message}")
        return cars

    def _report_repaints(self) -> None:
        by_file: dict[str, list[LegacyTrain]] = {}
        for train in self.repaints:
            by_file.setdefault(train.fields.file, []).append(train)
            if self._assets.has_game_files:
                hint = self._assets.log.suggestion(train.base, self._base_names)
                reason = f"MTR has no train {excerpt(train.base)}, so the game has no car{hint}"
                train.fields.report("error", "base_train_type", reason)
            else:
                reason = f"it repaints MTR's {excerpt(train.base)}; {OPEN_THE_JAR}"
            self.unsupported.append({"id": train.id, "file": train.fields.file, "reason": reason})
        for file, trains in by_file.items() if not self._assets.has_game_files else ():
            message = f"repaints of MTR's own trains ({len(trains)} in all) need its models"
            self._assets.log.add("warning", file, f"custom_trains: {message}; {OPEN_THE_JAR}")

    def _is_supported(
        self, id: str, entry: Fields, names: list[str], first_model: Fields, key: str
    ) -> bool:
        """Whether any of the entry's models can be shown. What cannot is named."""
        script = next((each for each in entry.values if each.lower().startswith("script")), None)
        if script and entry.values[script]:
            message = f"the script of {excerpt(id)} is not run: scripts are not supported"
            if not any(names):
                self._skip(id, entry, script, message)
                return False
            entry.report("warning", script, message)
        reasons = [unsupported(name) for name in names]
        if reasons and all(reasons):
            self._skip(id, first_model, key, f"{excerpt(id)} is left out: {reasons[0]}")
            return False
        return True

    def _skip(self, id: str, fields: Fields, key: str, reason: str) -> None:
        fields.report("warning", key, reason)
        self.unsupported.append({"id": id, "file": fields.file, "reason": reason})
