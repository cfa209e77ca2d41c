"""The viewer's scene for a model, alone or placed by a table."""

from typing import Any

import numpy as np

import manymesh as mm
from manymesh.formats.cloud import Cloud, as_cloud
from manymesh.formats.opening import Opened, TableMark, find_model, opened
from manymesh.formats.readers import LAS_SUFFIXES, POINT_TEXT_SUFFIXES, ROBOT_SUFFIXES
from manymesh.formats.steps import finish
from manymesh.formats.table.read import Table, Up, cloud_table
from manymesh.formats.table.rotations import upright
from manymesh.gallery.viewer.files import OpenFiles
from manymesh.gallery.viewer.points import add_cloud, add_points, size_control
from manymesh.gallery.viewer.robot import add_sliders
from manymesh.model.model import count_of
from manymesh.scene.fit import fit_scene
from manymesh.scene.scene import contents_of

_WHOLE = "*"
_MOST_CHOICES = 500
_FEWEST_IN_A_CLOUD = 1_000  # A shorter table is a chart, whose marks need no shading by depth.
_Z_UP = (*POINT_TEXT_SUFFIXES, *LAS_SUFFIXES, *ROBOT_SUFFIXES)
# These do not say which way is up, either.
_WITHOUT_SIDES = (".obj", ".stl", ".ply", ".off", *_Z_UP)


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
    if model.rig:
        return "z"
    low, high = model.bounds
    _, on_y, on_z = (np.abs(low) <= 0.02 * (high - low)) & (high > low)
    if on_y != on_z:
        return "y" if on_y else "z"
    return "y" if model.name.lower().endswith(".obj") else table_up


def _default_first(up: Up) -> list[str]:
    return ["z", "y"] if up == "z" else ["y", "z"]


def describe(model: mm.Model) -> dict[str, Any]:
    low, high = model.bounds
    size = " \N{MULTIPLICATION SIGN} ".join(f"{side:.4g}" for side in high - low)
    if isinstance(model, Cloud):
        return {"Points": f"{len(model.position):,}", "Size": size}
    return {
        "Triangles": f"{model.triangles:,}",
        **{
            shape.title(): f"{n:,}"
            for shape in ("lines", "points")
            if (n := count_of(shape, model))
        },
        "Size": size,
        "Groups": len(model.groups),
        "Materials": len(model.materials),
        **({"Clips": len(model.clips)} if model.clips else {}),
        **({"Links": len(model.links), "Joints": len(model.joints)} if model.rig else {}),
    }


def _choose_clip(model: mm.Model) -> dict[str, Any]:
    """As fields for `scene.add`. At rest there are none, so no clip need be baked."""
    if not model.clips:
        return {}
    labels = {name: f"{name} ({seconds:.3g} s)" for name, seconds in model.clips.items()}
    clip = mm.params(clip={"": "at rest"} | labels).clip
    return {"clip": clip} if clip else {}


def _choose_group(model: mm.Model) -> mm.Model:
    if not 1 < len(model.groups) <= _MOST_CHOICES:
        return model
    group = mm.params(group={_WHOLE: "all groups"} | {name: name for name in model.groups}).group
    return model.groups.get(group, model)


def _choose_looks(model: mm.Model, is_plain: bool) -> mm.Model:
    # Plain formats do not say which side is the outside, and their winding is often careless.
    if model.triangles and mm.params(double_sided=is_plain).double_sided:
        model = model.with_material(double_sided=True)
    if any(part.mesh.shape != "triangles" for part in model.parts):
        size_px = mm.params(size_px=size_control(model.materials[0].size_px or 2)).size_px
        model = model.with_material(size_px=size_px)
    return model


def _frame_at_rest(scene: mm.Scene, model: mm.Model, fields: dict[str, Any]) -> None:
    """The scene's own bounds hold every pose of every clip, in which the model looks lost."""
    still = mm.Scene(up=scene.up)
    still.add(model, **fields)
    still.camera, bounds = scene.camera, still.bounds()

    @scene.on_frame
    def frame(t: float, dt: float) -> None:
        if bounds is not None and not scene.camera.placed:
            width, height = getattr(mm.page.renderer, "size", (16, 9))
            fit_scene(still, contents_of(still), bounds, width / height)


def show_model(files: OpenFiles) -> mm.Scene:
    shown = _open(files, "y")
    usual_up: Up = "z" if shown.model.name.lower().endswith(_Z_UP) else "y"
    up = mm.params(up=_default_first(_up_of_table(shown.table) if shown.table else usual_up)).up
    if shown.table is not None:
        shown = _open(files, up)  # Yaw turns about whichever axis is up.
    model, table = shown.model, shown.table
    shapes = model.rig and len(model.parts)  # A robot's meshes may come later, and need a new view.
    mm.page.requests.subject = f"{model.name} of {shapes} placed by {table and table.name}"
    is_bare = isinstance(shown.model, TableMark)
    is_plain = model.name.lower().endswith(_WITHOUT_SIDES) and not is_bare
    model_up = up if is_plain else "y"
    if is_plain and table is not None:
        model_up = mm.params(model_up=_default_first(_up_of_model(model, up))).model_up
    playing: dict[str, Any] = {}
    if not isinstance(model, Cloud):  # It has neither, and asking would make its mesh.
        playing, model = _choose_clip(model), _choose_group(model)

    scene = mm.Scene(background="#2a303c", up=up)
    fields = upright(table.fields if table else {"position": [(0, 0, 0)]}, model_up, up)
    if table is not None:
        if "columns" not in mm.page.cache:
            mm.page.cache["columns"] = table.typed_columns()
        fields = {**fields, "data": mm.page.cache["columns"], "tooltip": False}
    if is_bare:
        add_points(scene, model.name, fields)
        scene.ambient_occlusion = len(fields["position"]) >= _FEWEST_IN_A_CLOUD
    elif table is None and (cloud := as_cloud(model)):
        finish(add_cloud(scene, cloud, model_up))
        model, table, scene.ambient_occlusion = cloud, cloud_table(cloud, up), True
    else:
        model = _choose_looks(model, is_plain)
        if any(each.metallic is not None for each in model.materials):
            scene.light.environment = "studio"
        # A group may never move.
        added = scene.add(model, **fields, **(playing if model.clips else {}))
        if model.joints:
            add_sliders(scene, added)
        if playing and table is None:
            _frame_at_rest(scene, model, fields)
    if not is_bare:
        mm.page.table("Model", {"Name": model.name} | describe(model))
    if table is not None:
        what = "points" if isinstance(model, TableMark | Cloud) else "copies"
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
