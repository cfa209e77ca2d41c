"""The viewer's scene for a model, alone or placed by a table."""

from typing import Any, Literal

import numpy as np

import manymesh as mm
from manymesh.formats.opening import Opened, Selection, open_model
from manymesh.formats.steps import finish
from manymesh.formats.table.read import Table

_WHOLE = "*"
_MOST_CHOICES = 500
_WITHOUT_SIDES = (".obj", ".stl", ".ply", ".off")


def _open(source: Selection, up: Literal["y", "z"]) -> Opened:
    cache = mm.page.cache
    if ("opened", up) not in cache:
        cache["opened", up] = finish(open_model(source, cache.get("shown"), up))
    opened: Opened = cache["opened", up]
    return opened


def _lies_flat_in_xy(table: Table | None) -> bool:
    """Surveys and floor plans have Z up."""
    if table is None:
        return False
    x, y, z = np.ptp(table.fields["position"], axis=0)
    return bool(4 * z < min(x, y))


def describe(model: mm.Model) -> dict[str, Any]:
    low, high = model.bounds
    return {
        "Triangles": f"{model.triangles:,}",
        "Size": " \N{MULTIPLICATION SIGN} ".join(f"{side:.4g}" for side in high - low),
        "Groups": len(model.groups),
        "Materials": len(model.materials),
    }


def show_model(source: Selection) -> mm.Scene:
    opened = _open(source, "y")
    up = mm.params(up=["z", "y"] if _lies_flat_in_xy(opened.table) else ["y", "z"]).up
    if opened.table is not None and "rotation" in opened.table.fields:
        opened = _open(source, up)  # A lone angle turns about whichever axis is up.
    model, table = opened.model, opened.table
    mm.page.cache["shown"] = model
    if 1 < len(model.groups) <= _MOST_CHOICES:
        group = mm.params(
            group={_WHOLE: "all groups"} | {name: name for name in model.groups}
        ).group
        model = model.groups.get(group, model)
    # These formats do not say which side is the outside, and their winding is often careless.
    if mm.params(double_sided=model.name.lower().endswith(_WITHOUT_SIDES)).double_sided:
        model = model.with_material(double_sided=True)

    scene = mm.Scene(background="#2a303c", up=up)
    mm.page.table("Model", {"Name": model.name} | describe(model))
    if table is None:
        scene.add(model, position=[(0, 0, 0)])
    else:
        scene.add(model, **table.fields)
        hint = f"{table.name} places {len(table):,} copies. Click one to see its row."
        mm.page.note("Row", hint)

        @scene.on_click
        def show_row(hit: mm.Hit | None) -> None:
            if hit is None:
                mm.page.note("Row", hint)
            else:
                mm.page.table("Row", table.row(hit.index))

    mm.page.problems(opened.problems)
    return scene
