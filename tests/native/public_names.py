"""Lists the public names, a line each, and checks today's code against such a list.

After a release: python tests/native/public_names.py > tests/native/releases/COMMIT/names.txt

A line is a dotted path from a module or from one of `specimens()`, then the signature if it is
called, or `= VALUE` for a constant.
"""

import argparse
import ast
import enum
import inspect
import pkgutil
import re
import sys
from functools import cache, reduce
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import manymesh as mm
from manymesh import rail
from manymesh.gallery.shapes import sphere
from manymesh.rail import stock
from manymesh.resources import data_dir

# What the manual reaches by a longer path than `mm.NAME`.
IMPORT_PATHS = (
    "manymesh.gallery.shapes.sphere",
    "manymesh.gl.protect.protected",
    "manymesh.gl.state.CachedGL",
    "manymesh.gl.webgl.WebGL",
    "manymesh.resources.data_dir",
    *(f"manymesh.rail.stock.{name}" for name in ("cab", "coach", "track_style", "catenary_style")),
    *(f"manymesh.testing.plugin.{name}" for name in ("frame_stats", "open_scene")),
    "manymesh.testing.plugin.assert_picture",
)
Parameter = inspect.Parameter


@cache
def specimens():
    """An object of each kind that a program is handed, since many members are set in __init__."""
    scene, found = mm.Scene(), {}
    balls = scene.add(sphere(8, 4), position=(0, 0, 0))
    found["overlay"] = scene.overlay

    @scene.add_pass
    def declare(frame):
        step = frame.add_pass("specimen", keep=True)
        target = step.create("specimen")
        found.update(frame=frame, step=step)
        step.execute(lambda run: found.update(run=run, view=run.view(target)))

    gl = mm.testing.MockGL()
    renderer = mm.Renderer(gl)
    stats = renderer.render(scene)
    found.update(scene=scene, set=balls, camera=scene.camera, light=scene.light, stats=stats)
    found.update(renderer=renderer, hit=renderer.pick(320, 180), gl=gl, draw=gl.draws[0])
    found.update(report=renderer.explain()[0], instance=renderer.explain(found["hit"]))
    others, ends = mm.Scene(), ([(0, 0, 0)], [(1, 0, 0)])
    found.update(arrows=others.add_arrows(*ends), segments=others.add_segments(*ends))
    found.update(points=others.add_points(ends[0]), lines=others.add_lines([ends[0] + ends[1]]))
    walker = mm.load(data_dir("assets") / "crowd/figure.glb")
    found["players"] = others.add(walker, position=ends[0], clip="walk")
    model, queue = balls.model, mm.UploadQueue(1)
    found.update(model=model, part=model.parts[0], mesh=model.parts[0].mesh, page=mm.page)
    found.update(material=mm.Material(), texture=mm.Texture(), handle=renderer.handle(model))
    found.update(queue=queue, commit=queue.commit(1, print), problem=mm.Problem("note", "", ""))
    track = rail.Track(mm.Scene(), [rail.Line(50)], stock.track_style())
    found.update(track=track, car=stock.cab(), trains=rail.Trains(scene, track, [[stock.cab()]]))
    with TemporaryDirectory() as folder:
        manifest = Path(folder, "assets/mtr/mtr_custom_resources.json")
        manifest.parent.mkdir(parents=True)
        manifest.write_text("{}")
        found["pack"] = mm.load_pack(folder)
        Path(folder, "a.csv").write_text("x,y,z\n1,2,3")
        found["table"] = mm.load_table(Path(folder, "a.csv"))
    return found | {"catalogue": found["pack"].vehicles}


def resolve(path):
    root, *names = path.split(".")
    if root == "manymesh":
        return pkgutil.resolve_name(path)
    return reduce(getattr, names, specimens()[root])


def parameters(function):
    """Without annotations. A default that is no literal shows as `...`."""

    def literal(value):
        try:
            return value if value is Parameter.empty else ast.literal_eval(repr(value))
        except (ValueError, SyntaxError):
            return ...

    return [
        each.replace(annotation=Parameter.empty, default=literal(each.default))
        for each in inspect.signature(function).parameters.values()
        if not each.name.startswith("_")
    ]


def breaks(line):
    """How today's code would fail a program that relies on this line; empty if it would not."""
    path, is_constant, value = line.partition(" = ")
    if is_constant:
        return [] if resolve(path) == ast.literal_eval(value) else ["its value changed"]
    path, is_called, arguments = line.partition("(")
    found = resolve(path)
    if not is_called:
        return []
    scope = {}
    exec(f"def released({arguments}: pass", scope)
    return list(_signature_breaks(parameters(scope["released"]), parameters(found)))


def _signature_breaks(released, today):
    by_name = {each.name: each for each in today}
    spreads = Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD
    matched = set()
    for place, old in enumerate(released):
        if old.kind in spreads:
            new = next((each for each in today if each.kind == old.kind), None)
        elif old.kind == Parameter.KEYWORD_ONLY:
            new = by_name.get(old.name)
        else:
            new = today[place] if place < len(today) else None
        if new is None or new.kind not in (old.kind, Parameter.POSITIONAL_OR_KEYWORD):
            yield f"{old.name} is gone, or is passed in another way"
            continue
        matched.add(new.name)
        if old.kind not in (*spreads, Parameter.POSITIONAL_ONLY) and new.name != old.name:
            yield f"{new.name} has taken the place of {old.name}"
        elif old.default is not Parameter.empty and not _same_default(old.default, new.default):
            yield f"the default of {old.name} changed"
    for new in today:
        if new.name not in matched and new.default is Parameter.empty and new.kind not in spreads:
            yield f"{new.name} is new, and has no default"


def _same_default(released, today):
    return today is not Parameter.empty if released is ... else today == released


def _line(path):
    found = resolve(path)
    if path.startswith("manymesh.") and isinstance(found, int | float | str):
        return f"{path} = {getattr(found, 'value', found)!r}"
    made_by_us = isinstance(found, enum.EnumType) or found is mm.InstanceSet
    if made_by_us or ".plugin." in path or not callable(found):
        return path
    try:
        signature = str(inspect.Signature(parameters(found)))
    except ValueError:  # An exception that takes whatever its base does.
        return path
    return path + signature.replace("Ellipsis", "...")


def _paths():
    pages = (data_dir("web").parent / "docs").glob("*.md")
    manual = " ".join(each.read_text("utf-8") for each in pages if each.stem != "architecture")
    words = set(re.findall(r"\b[a-zA-Z]\w*", " ".join(re.findall(r"`+([^`]*)`+", manual))))
    constants = import_module("manymesh.gl.constants")
    yield from IMPORT_PATHS
    for module, names in (mm, dir(mm)), (rail, rail.__all__), (mm.testing, mm.testing.__all__):
        for name in names:
            yield f"{module.__name__}.{name}"
            if isinstance(kind := getattr(module, name), enum.EnumType):
                yield from (f"{module.__name__}.{name}.{each}" for each in kind.__members__)
    yield from (f"{constants.__name__}.{name}" for name in vars(constants) if name.isupper())
    for root, specimen in specimens().items():
        names = dir(mm.Scene().page if root == "page" else specimen)
        inherited = dir(tuple) if isinstance(specimen, tuple) else ()
        for name in names:
            is_documented = name in words or (root == "gl" and name[0] != "_")  # WebGL's own.
            if is_documented and name not in inherited and hasattr(specimen, name):
                yield f"{root}.{name}"


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    sys.stdout.writelines(_line(path) + "\n" for path in _paths())
