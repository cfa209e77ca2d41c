"""`manymesh inspect`: the page's report on a model, table, pack or scene, without a browser."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from manymesh.formats.opening import PathLike, gather, open_model
from manymesh.formats.steps import finish
from manymesh.model.problems import FormatError, Problem
from manymesh.site.cache import printable

_NAMES_SHOWN = 12


def run(path: PathLike | Sequence[PathLike], as_json: bool = False) -> int:
    """Prints the report, and gives the exit code: 1 if any problem is an error."""
    try:
        report, summary = _inspect(path)
    except FormatError as error:
        report, summary = {"problems": [asdict(error.problem)]}, ""
    problems = [
        Problem(each["severity"], each["file"], each["message"]) for each in report["problems"]
    ]
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        for line in (
            *summary.splitlines(),
            *(map(str, problems) if problems else ["No problems."]),
        ):
            print(printable(line))
    return int(any(problem.severity == "error" for problem in problems))


def _inspect(path: PathLike | Sequence[PathLike]) -> tuple[dict[str, Any], str]:
    from manymesh.rail.mtr import is_pack, load_pack
    from manymesh.rail.mtr.pack import stands_for_pack

    paths = [path] if isinstance(path, str | os.PathLike) else list(path)
    if len(paths) == 1 and _ends(paths[0], ".mmscene"):
        return _inspect_scene(Path(paths[0]))
    sources = [gather(each) for each in paths if Path(each).is_dir() or _ends(each, ".zip", ".jar")]
    if any(stands_for_pack(Path(each)) for each in paths) or any(
        is_pack(source.files) for source in sources
    ):
        pack = load_pack(*paths)
        return pack.report(), pack.summary()
    report = finish(open_model(gather(paths))).report()
    return report, _summary(report)


def _inspect_scene(path: Path) -> tuple[dict[str, Any], str]:
    from manymesh.wire.archive import load

    scene = load(path)
    sets = [
        {"name": each.name, "instances": len(each), "triangles": each.model.triangles}
        for each in scene.sets
    ]
    bounds = scene.bounds()
    report = {
        "name": path.name,
        "sets": sets,
        "bounds": None if bounds is None else bounds.tolist(),
        "problems": [],
    }
    rows = ("  {name}: {instances:,} of {triangles:,} triangles".format(**each) for each in sets)
    return report, "\n".join([path.name, *rows])


def _ends(path: PathLike, *suffixes: str) -> bool:
    return Path(path).suffix.lower() in suffixes


def _coordinate(value: float) -> str:
    """A survey's millions keep their millimetres."""
    return f"{value:.7g}" if abs(value) < 1e4 else f"{round(value, 3):.12g}"


def _summary(report: dict[str, Any]) -> str:
    def names(values: list[str]) -> str:
        more = len(values) - _NAMES_SHOWN
        return (
            ", ".join(values[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "") or "none"
        )

    def box(bounds: list[list[float]]) -> str:
        return " to ".join(f"({', '.join(_coordinate(value) for value in end)})" for end in bounds)

    lines = [
        report["name"],
        f"  triangles  {report['triangles']:,}",
        *(f"  {shape:11}{report[shape]:,}" for shape in ("lines", "points") if shape in report),
        f"  area       {report['area']:.7g}",
        f"  bounds     {box(report['bounds'])}",
        f"  groups     {names(report['groups'])}",
        f"  materials  {names(report['materials'])}",
    ]
    if "columns" in report:
        lines.append(f"  columns    {', '.join(report['columns'])}")
    for listed in (each for each in ("clips", "joints", "links") if each in report):
        lines.append(f"  {listed:11}{names(list(report[listed]))}")
    if table := report.get("table"):
        lines += [
            table["name"],
            f"  rows       {table['rows']:,}",
            f"  columns    {names(table['columns'])}",
            f"  gives      {names(table['fields'])}",
            f"  bounds     {box(table['bounds'])}",
        ]
    return "\n".join(lines)
