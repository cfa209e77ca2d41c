"""The viewer's scene for a model, alone or placed by a table."""

from typing import Any, cast

import numpy as np

import manymesh as mm
from manymesh.formats.opening import Opened, TableMark, find_model, opened
from manymesh.formats.readers import POINT_TEXT_SUFFIXES
from manymesh.formats.steps import finish
from manymesh.formats.table.read import Table, Up
from manymesh.formats.table.rotations import upright
from manymesh.gallery.viewer.files import OpenFiles
from manymesh.model.model import count_of
from manymesh.model.shapes import Points

_WHOLE = "*"
_MOST_CHOICES = 500
_MOST_POINTS_WITH_COLUMNS = 2_000_000
# These do not say which way is up, either.
_WITHOUT_SIDES = (".obj", ".stl", ".ply", ".off", *POINT_TEXT_SUFFIXES)


def _open(files: OpenFiles, up: Up) -> Opened:
    cache = mm.page.cache
    if "found" not in cache:
        cache["found"] = finish(find_model(files.selection()))
    if ("opened", up) not in cache:
        cache["opened", up] = opened(files.selection(), cache["found"], up)
        files.settle(cache["found"], cache["opened", up])
    result: Opened = cache["opened", up]
    return result


def _up_of_table(table: Table) -> Up:
    """Surveys and floor plans have Z up."""
    x, y, z = np.ptp(table.fields["position"], axis=0)
    return "z" if table.up == "z" or 4 * z < min(x, y) else "y"


def _up_of_model(model: mm.Model, table_up: Up) -> Up:
    """A model that is made to be placed stands on its origin. Otherwise its format is the clue."""
    low, high = model.bounds
    _, on_y, on_z = (np.abs(low) <= 0.02 * (high - low)) & (high > low)
    if on_y != on_z:
        return "y" if on_y else "z"
    return "y" if model.name.lower().endswith(".obj") else table_up


def _default_first(up: Up) -> list[str]:
    return ["z", "y"] if up == "z" else ["y", "z"]


def describe(model: mm.Model) -> dict[str, Any]:
    low, high = model.bounds
    return {
        "Triangles": f"{model.triangles:,}",
        **{
            shape.title(): f"{n:,}"
            for shape in ("lines", "points")
            if (n := count_of(shape, model))
        },
        "Size": " \N{MULTIPLICATION SIGN} ".join(f"{side:.4g}" for side in high - low),
        "Groups": len(model.groups),
        "Materials": len(model.materials),
        **({"Clips": len(model.clips)} if model.clips else {}),
    }


def _choose_clip(model: mm.Model) -> dict[str, Any]:
    """As fields for `scene.add`. At rest there are none, so no clip need be baked."""
    if not model.clips:
        return {}
    labels = {name: f"{name} ({seconds:.3g} s)" for name, seconds in model.clips.items()}
    clip = mm.params(clip={"": "at rest"} | labels).clip
    return {"clip": clip} if clip else {}


def _frame_at_rest(scene: mm.Scene, model: mm.Model, fields: dict[str, Any]) -> None:
    """The scene's own bounds hold every pose of every clip, in which the model looks lost."""
    still = mm.Scene(up=scene.up)
    still.add(model, **fields)
    bounds = still.bounds()

    @scene.on_frame
    def frame(t: float, dt: float) -> None:
        if not scene.camera.placed:
            width, height = getattr(mm.page.renderer, "size", (16, 9))
            scene.camera.frame(bounds, width / height)


def _is_cloud(model: mm.Model) -> bool:
    """One that is small enough to be explored point by point."""
    part, *others = model.parts
    is_once = part.placements is None or (
        len(part.placements) == 1 and (part.placements[0, :3, :3] == np.eye(3)).all()
    )
    is_small = len(part.mesh.positions) <= _MOST_POINTS_WITH_COLUMNS
    return isinstance(part.mesh, Points) and not others and bool(is_once) and is_small


def _as_instances(cloud: mm.Model) -> tuple[mm.Model, dict[str, Any]]:
    """A point, and the fields that put it wherever the cloud has one."""
    (part,) = cloud.parts
    mesh, position = cast(Points, part.mesh), part.mesh.positions
    if part.placements is not None:
        position = position + part.placements[0, :3, 3]
    has_axes = "x" in map(str.lower, mesh.columns)
    data = {**({} if has_axes else dict(zip("xyz", position.T, strict=True))), **mesh.columns}
    point = mm.Model([mm.Part(Points([(0, 0, 0)]), part.material, part.group)], cloud.name)
    return point, {"position": position, "color": mesh.colors, "data": data}


def show_model(files: OpenFiles) -> mm.Scene:
    shown = _open(files, "y")
    usual_up: Up = "z" if shown.model.name.lower().endswith(POINT_TEXT_SUFFIXES) else "y"
    up = mm.params(up=_default_first(_up_of_table(shown.table) if shown.table else usual_up)).up
    if shown.table is not None:
        shown = _open(files, up)  # Yaw turns about whichever axis is up.
    model, table = shown.model, shown.table
    mm.page.requests.subject = f"{model.name} placed by {table and table.name}"
    is_bare = isinstance(shown.model, TableMark)
    is_plain = model.name.lower().endswith(_WITHOUT_SIDES) and not is_bare
    model_up = up if is_plain else "y"
    if is_plain and table is not None:
        model_up = mm.params(model_up=_default_first(_up_of_model(model, up))).model_up
    playing = _choose_clip(model)
    if 1 < len(model.groups) <= _MOST_CHOICES:
        group = mm.params(
            group={_WHOLE: "all groups"} | {name: name for name in model.groups}
        ).group
        model = model.groups.get(group, model)
    # These formats do not say which side is the outside, and their winding is often careless.
    if model.triangles and mm.params(double_sided=is_plain).double_sided:
        model = model.with_material(double_sided=True)
    if any(part.mesh.shape != "triangles" for part in model.parts):
        usual_px = float(model.materials[0].size_px or 2)
        size_px = mm.params(size_px=mm.Range(usual_px, 0.5, 16, 0.5)).size_px
        model = model.with_material(size_px=size_px)

    scene = mm.Scene(background="#2a303c", up=up)
    if not is_bare:
        mm.page.table("Model", {"Name": model.name} | describe(model))
    fields = upright(table.fields if table else {"position": [(0, 0, 0)]}, model_up, up)
    if table is not None:
        if "columns" not in mm.page.cache:
            mm.page.cache["columns"] = table.typed_columns()
        fields = {**fields, "data": mm.page.cache["columns"], "tooltip": False}
    elif "rotation" not in fields and _is_cloud(model):
        model, fields = _as_instances(model)
    scene.add(model, **fields, **(playing if model.clips else {}))  # A group may never move.
    if playing and table is None:
        _frame_at_rest(scene, model, fields)
    if table is not None:
        what = "points" if is_bare else "copies"
        hint = f"{table.name} places {len(table):,} {what}. Click one to see its row."
        mm.page.note("Row", hint)

        @scene.on_click
        def show_row(hit: mm.Hit | None) -> None:
            if hit is None:
                mm.page.note("Row", hint)
            else:
                mm.page.table("Row", table.row(hit.index))

    mm.page.problems(shown.problems)
    return scene
