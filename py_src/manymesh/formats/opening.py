"""Decides what a dropped file, folder or zip holds, and reports on it."""

import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast
from urllib.parse import unquote

from manymesh.formats.cloud import Cloud
from manymesh.formats.files import FileSet, Joined, folded, read_file
from manymesh.formats.readers import (
    MAYBE_POINTS,
    MODEL_SUFFIXES,
    ROBOT_SUFFIXES,
    read_model,
    root_of,
)
from manymesh.formats.steps import Progress, Steps
from manymesh.formats.table.header import NoHeaderError
from manymesh.formats.table.read import Table, Up, read_table
from manymesh.formats.text import decode
from manymesh.model.material import Material
from manymesh.model.model import Model, Part, count_of
from manymesh.model.problems import FormatError, Problem, Severity
from manymesh.model.shapes import Points

_ARCHIVES = (".zip", ".jar")
_TABLES = (".csv", ".tsv")
_WORKBOOKS = (".xlsx", ".xls", ".ods")
_MAYBE_TABLES = (".txt", *_WORKBOOKS)
_COMPANIONS = (".mtl", ".bin", ".png", ".jpg", ".jpeg", ".webp", ".avif", ".gif", ".bmp", ".tga")
_UNREAD_MODELS = tuple(
    "." + suffix
    for line in (
        "fbx blend 3ds max ma mb c4d skp 3dm 3mf amf usd usda usdc usdz abc x3d wrl vox lwo",
        "step stp iges igs ifc dwg dxf rvt sldprt f3d vtk vtp vtu e57 pcd mqo pmx vrm",
    )
    for suffix in line.split()
)
_UNUSED = "it is not used: "
_MOST_TABLES_TRIED = 20
_MOST_ARCHIVES_TRIED = 8
_NAMES_SHOWN = 5

PathLike = str | os.PathLike[str]


class Selection(NamedTuple):
    files: FileSet
    entry: str | None = None  # The one file that was asked for, with the rest only beside it.
    tables: FileSet | None = None  # A table that was named apart from the model.
    later: tuple[FileSet, ...] = ()  # Materials, images and tables that were opened afterwards.


@dataclass(frozen=True)
class Opened:
    model: Model
    table: Table | None = None
    remarks: tuple[Problem, ...] = ()  # On the other files.

    @property
    def problems(self) -> tuple[Problem, ...]:
        of_table = () if self.table is None else self.table.problems
        return self.model.problems + of_table + self.remarks

    def report(self) -> dict[str, Any]:
        """What the page and `manymesh inspect` say, ready for JSON."""
        model, table = self.model, self.table
        counts: dict[str, Any]
        if isinstance(model, Cloud):  # A point stands in for its mesh, which may be very large.
            counts = {"points": len(model.position), "columns": list(model.columns)}
            model = TableMark(model.name)
        else:
            counts = {shape: n for shape in ("lines", "points") if (n := count_of(shape, model))}
        report = {
            "name": model.name,
            "triangles": model.triangles,
            **counts,
            "area": model.area,
            "bounds": self.model.bounds.tolist(),
            "groups": list(model.groups),
            "materials": list(dict.fromkeys(each.name for each in model.materials if each.name)),
            **({"clips": model.clips} if model.clips else {}),
            **({"joints": [*model.joints], "links": model.links} if model.rig else {}),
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
    root = root_of(main := main.resolve())
    return Selection(FileSet.folder(root), main.relative_to(root).as_posix(), tables)


def _names(source: Selection) -> list[str]:
    return source.files.names if source.entry is None else [source.entry]


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


def robots_among(names: Sequence[str]) -> list[str]:
    """The other models beside a robot are its meshes, and its xacro is the source of its URDF."""
    return next(filter(None, (_ending_in(names, (each,)) for each in ROBOT_SUFFIXES)), [])


def _are_meshes_of(earlier: Selection, names: list[str]) -> bool:
    if not (robots := robots_among(_names(earlier))) or robots_among(names):
        return False
    text = unquote(decode(earlier.files.read(robots[0]), robots[0]))
    named = set(re.split(r"""[/\\"']""", folded(text)))
    return any(folded(posixpath.basename(n)) in named for n in _ending_in(names, MODEL_SUFFIXES))


def joined(earlier: Selection, source: Selection) -> Selection | None:
    """Both together, if the new files are only such as add to a model."""
    names = _names(source)
    if _ending_in(names, MODEL_SUFFIXES + _UNREAD_MODELS + _ARCHIVES):
        if not _are_meshes_of(earlier, names):
            return None
    elif not _ending_in(names, _COMPANIONS + _TABLES + _MAYBE_TABLES):
        return None
    if len(names) == 1 and _ending_in(names, (".txt",)) and _bare_points(source.files, names):
        return None
    added = FileSet({name: partial(source.files.read, name) for name in names}, source.files.label)
    return earlier._replace(later=(*earlier.later, added))


class TableMark(Model):
    """What a table places when it comes with no model: a point."""

    def __init__(self, name: str) -> None:
        point = Part(Points([(0, 0, 0)]), Material(size_px=6))
        super().__init__([point], posixpath.basename(name))


class Found(NamedTuple):
    model: Model
    unused: list[str]  # The files that its reader had no need of.


def _archive_with_model(files: FileSet, names: list[str]) -> FileSet | None:
    """A project's folder often holds others too, such as its build tools, which are no fault."""
    for name in _ending_in(names, _ARCHIVES)[:_MOST_ARCHIVES_TRIED]:
        try:
            archive = FileSet.zip(files.read(name), name)
        except FormatError:
            if "/" not in name:  # It may well be what the user meant to open.
                raise
        else:
            if len(names) == 1 or _ending_in(archive.names, MODEL_SUFFIXES + _UNREAD_MODELS):
                return archive
    return None


def _bare_points(files: FileSet, names: list[str]) -> list[str]:
    """The first text file that is a point cloud, unless there is something better to show."""
    from manymesh.formats.plain.point_text import is_bare_points

    tried = _ending_in(names, MAYBE_POINTS)[:_MOST_TABLES_TRIED]
    clouds = [n for n in tried if _ending_in([n], (".asc",)) or is_bare_points(files.read(n), n)]
    others = [name for name in names if name not in clouds]
    return [] if _ending_in(others, _TABLES + _UNREAD_MODELS) else clouds[:1]


def find_model(source: Selection) -> Steps[Found]:
    """Reads the model among the files, or in a zip among them."""
    files, names = source.files, _names(source)
    beside: list[str] = []
    if not _ending_in(names, MODEL_SUFFIXES) and (archive := _archive_with_model(files, names)):
        beside = [name for name in names if name != archive.label]
        files, names = archive, archive.names
    models, kinds = _ending_in(names, MODEL_SUFFIXES), ", ".join(MODEL_SUFFIXES)
    models = robots_among(names) or models or _bare_points(files, names)
    if not models:
        if unread := _ending_in(names, _UNREAD_MODELS):
            raise FormatError(unread[0], f"this kind of model is not read; export one of {kinds}")
        # Text that is opened by itself is meant as a table.
        if tables := _ending_in(names, _TABLES + (".txt",) * (len(names) == 1)):
            if files is not source.files:
                raise FormatError(tables[0], "unpack this table, or add a model to its zip")
            return Found(TableMark(tables[0]), names)
        if source.entry is None:
            found = _listed(names) or "nothing"
            raise FormatError(
                files.label, f"found {found}, but no model ({kinds}) or resource pack"
            )
    outer = [source.files] if files is not source.files else []
    together = Joined(files, [*outer, *source.later])
    model = yield from read_model(together, (models or names)[0])
    if len(models) > 1:
        message = f"only this one of {len(models)} models is opened; the next is {models[1]!r}"
        model.problems += (Problem("note", models[0], message),)
    # A file that a later one has replaced is unused, as it was meant to be.
    used = {folded(posixpath.basename(name)) for name in together.used} if source.later else ()
    every = [*names, *beside, *(name for each in source.later for name in each.names)]
    unused = [
        name
        for name in dict.fromkeys(every)
        if name not in together.used and folded(posixpath.basename(name)) not in used
    ]
    return Found(model, [name for name in unused if name not in models[1:2]])


def _find_table(files: FileSet, names: list[str], up: Up) -> tuple[Table | None, list[Problem]]:
    """The first table of placements among the files, and a warning for each other spreadsheet."""
    table, remarks = None, []
    tried = _ending_in(names, _TABLES) + _ending_in(names, _MAYBE_TABLES)
    for name in tried[:_MOST_TABLES_TRIED]:
        is_text = name.lower().endswith(".txt")  # Most beside a model are licences and notes.
        if table is not None:
            if not is_text:
                message = f"it is not used, since {table.name!r} places the model"
                remarks.append(Problem("warning", name, message))
            continue
        try:
            table = read_table(files.read(name), name, up)
        except FormatError as error:
            if not isinstance(error, NoHeaderError) and _ending_in([name], _TABLES):
                raise
            if not (is_text and isinstance(error, NoHeaderError)):
                remarks.append(Problem("warning", name, _UNUSED + error.problem.message))
    return table, remarks


def find_table(source: Selection, up: Up = "y") -> tuple[Table | None, list[Problem]]:
    """The table that was opened last. One that was asked for by itself must be readable."""
    remarks: list[Problem] = []
    for files in (*reversed(source.later), *filter(None, [source.tables])):
        if (
            files is source.tables
            or len(files.names) == len(_ending_in(files.names, _TABLES + _MAYBE_TABLES)) == 1
        ):
            return read_table(files.read(files.names[0]), files.names[0], up), remarks
        table, more = _find_table(files, files.names, up)
        remarks += more
        if table is not None:
            return table, remarks
    table, more = _find_table(source.files, _names(source), up)
    return table, remarks + more


def opened(source: Selection, found: Found, up: Up = "y") -> Opened:
    """The model with its table, and a word on every file that went into neither."""
    table, remarks = find_table(source, up)
    if table is None and isinstance(found.model, TableMark):
        if not remarks:
            raise FormatError(found.model.name, "this is no model, point cloud or table of places")
        raise FormatError(remarks[0].file, remarks[0].message.removeprefix(_UNUSED))
    # A point cloud's text is no table that went unused.
    remarks = [each for each in remarks if posixpath.basename(each.file) != found.model.name]
    mentioned = {each.file for each in remarks} | {table.name if table else ""}
    unused = [name for name in found.unused if name not in mentioned]
    unread = _ending_in(unused, _UNREAD_MODELS)
    added = [name for name in unused if source.later and name in source.later[-1]]
    added = [name for name in added if name not in unread]
    others = sorted(set(unused).difference(unread, added))
    for severity, names, why in (
        ("warning", unread, "models of these kinds are not read"),
        ("warning", added, "it refers to none of these"),
        ("note", others, "these are not used"),
    ):
        if names:
            remarks.append(
                Problem(cast(Severity, severity), found.model.name, f"{why}: {_listed(names)}")
            )
    return Opened(found.model, table, tuple(remarks))


def open_model(source: Selection, up: Up = "y") -> Steps[Opened]:
    """Reads the model, and its table if there is one."""
    yield Progress(f"Opening {source.entry or source.files.label}", 0)
    return opened(source, (yield from find_model(source)), up)
