"""Decides what a dropped file, folder or zip holds, and reports on it."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from manymesh.formats.files import FileSet, read_file
from manymesh.formats.load import MODEL_SUFFIXES, read_model
from manymesh.formats.steps import Progress, Steps
from manymesh.formats.table.read import Table, read_table
from manymesh.model.model import Model
from manymesh.model.problems import FormatError, Problem

_ARCHIVES = (".zip", ".jar")
_TABLES = (".csv", ".tsv")
_MAYBE_TABLES = (".txt", ".xlsx", ".xls", ".ods")

PathLike = str | os.PathLike[str]


class Selection(NamedTuple):
    files: FileSet
    entry: str | None = None  # The one file that was asked for, with the rest only beside it.
    tables: FileSet | None = None  # A table that was named apart from the model.


@dataclass(frozen=True)
class Opened:
    model: Model
    table: Table | None = None

    @property
    def problems(self) -> tuple[Problem, ...]:
        return self.model.problems + (() if self.table is None else self.table.problems)

    def report(self) -> dict[str, Any]:
        """What the page and `manymesh inspect` say, ready for JSON."""
        model, table = self.model, self.table
        report = {
            "name": model.name,
            "triangles": model.triangles,
            "area": model.area,
            "bounds": model.bounds.tolist(),
            "groups": list(model.groups),
            "materials": list(dict.fromkeys(each.name for each in model.materials if each.name)),
            "problems": [asdict(problem) for problem in self.problems],
        }
        if table is not None:
            positions = table.fields["position"]
            report["table"] = {
                "name": table.name,
                "rows": len(table),
                "columns": list(table.columns),
                "fields": list(table.fields),
                "bounds": [positions.min(axis=0).tolist(), positions.max(axis=0).tolist()],
            }
        return report


def _ending_in(names: Sequence[str], suffixes: tuple[str, ...]) -> list[str]:
    """The names with one of these suffixes: shallowest first, then in the suffixes' order."""
    ranks = {suffix: rank for rank, suffix in enumerate(suffixes)}
    ranked = (
        (name.count("/"), ranks.get(posixpath.splitext(name)[1].lower()), name) for name in names
    )
    return [name for *_, name in sorted(each for each in ranked if each[1] is not None)]


def gather(given: PathLike | Sequence[PathLike] | Mapping[str, bytes]) -> Selection:
    """Dropped files, or the path of a file, folder or zip, with a table's path if there is one."""
    if isinstance(given, Mapping):
        files = FileSet.of(given, next(iter(given)) if len(given) == 1 else "the dropped files")
        if len(files.names) == 1 and _ending_in(files.names, _ARCHIVES):
            files = FileSet.zip(files.read(files.names[0]), files.names[0])
        return Selection(files)

    paths = [Path(given)] if isinstance(given, (str, os.PathLike)) else list(map(Path, given))
    for path in paths:
        if not path.exists():
            raise FormatError(str(path), "there is no such file or folder")
    main, *others = sorted(paths, key=lambda path: path.suffix.lower() in _TABLES + _MAYBE_TABLES)
    if len(others) > 1 or (others and others[0].suffix.lower() not in _TABLES + _MAYBE_TABLES):
        raise FormatError(others[0].name, "give one model, and at most one table with it")
    tables = (
        FileSet.of({path.name: read_file(path, path.name) for path in others}) if others else None
    )
    if main.is_dir():
        return Selection(FileSet.folder(main), None, tables)
    if main.suffix.lower() in _ARCHIVES:
        return Selection(FileSet.zip(main), None, tables)
    main = main.resolve()
    return Selection(FileSet.folder(main.parent), main.name, tables)


def _names(source: Selection) -> list[str]:
    return source.files.names if source.entry is None else [source.entry]


def find_model(source: Selection) -> Steps[Model]:
    """Reads the model among the files, or in a zip among them."""
    files, names = source.files, _names(source)
    if source.entry is not None and not _ending_in(names, _TABLES):
        return (yield from read_model(files, source.entry))
    if not _ending_in(names, MODEL_SUFFIXES) and (archives := _ending_in(names, _ARCHIVES)):
        files = FileSet.zip(files.read(archives[0]), archives[0])
        names = files.names
    models = _ending_in(names, MODEL_SUFFIXES)
    if not models:
        kinds = ", ".join(MODEL_SUFFIXES)
        if tables := _ending_in(names, _TABLES):
            raise FormatError(tables[0], f"a table needs a model to place; add one of {kinds}")
        found = ", ".join(names[:5]) + (", …" if len(names) > 5 else "") or "nothing"
        raise FormatError(files.label, f"found {found}, but no model ({kinds}) or resource pack")
    model = yield from read_model(files, models[0])
    if len(models) > 1:
        message = f"only this one of {len(models)} models is opened; the next is {models[1]!r}"
        model = Model(
            model.parts, model.name, [*model.problems, Problem("note", models[0], message)]
        )
    return model


def _find_table(source: Selection, up: Literal["y", "z"]) -> Table | None:
    files = source.tables or source.files
    names = files.names if source.tables else _names(source)
    tables = names if source.tables else _ending_in(names, _TABLES)
    if len(tables) > 1:
        raise FormatError(tables[0], f"{tables[1]!r} is a table too; give one at a time")
    if tables:
        return read_table(files.read(tables[0]), tables[0], up)
    for name in _ending_in(names, _MAYBE_TABLES)[:10]:
        try:
            return read_table(files.read(name), name, up)
        except FormatError as error:
            # Most text files beside a model are licences and notes.
            if not name.lower().endswith(".txt") or error.problem.message.startswith("line"):
                raise
    return None


def open_model(
    source: Selection, shown: Model | None = None, up: Literal["y", "z"] = "y"
) -> Steps[Opened]:
    """Reads the model, and its table if there is one. A table by itself places `shown`."""
    yield Progress(f"Opening {source.entry or source.files.label}", 0)
    table = _find_table(source, up)
    if shown and table is not None and not _ending_in(_names(source), MODEL_SUFFIXES + _ARCHIVES):
        return Opened(shown, table)
    return Opened((yield from find_model(source)), table)
