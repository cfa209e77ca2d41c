"""The viewer's tables of a pack's parts: our path beside the verdict of MTR's proposed rules."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import manymesh as mm
from manymesh import rail
from manymesh.rail.mtr import Pack, PartInfo

COLUMNS = ("Part", "Our path and reason", "MTR's proposed rules")


class Row(NamedTuple):
    info: PartInfo
    model: mm.Model | None  # None if it is never drawn.


def car_rows(pack: Pack, id: str) -> list[Row]:
    car = pack.vehicles[id]
    drawn = iter([*car.parts, *car.bogie_parts, *car.bogie2_parts])
    return [
        Row(info, None if info.not_drawn else next(drawn).model) for info in pack.vehicles.parts(id)
    ]


def false_conditions(doors_open: bool, backwards: bool, at_depot: bool) -> set[str]:
    holds = {
        rail.Condition.AT_DEPOT: at_depot,
        rail.Condition.ON_ROUTE_FORWARDS: not at_depot and not backwards,
        rail.Condition.ON_ROUTE_BACKWARDS: not at_depot and backwards,
        rail.Condition.DOORS_CLOSED: not doors_open,
        rail.Condition.DOORS_OPENED: doors_open,
    }
    return {condition.name for condition, is_true in holds.items() if not is_true}


def _paths(row: Row, false: Collection[str], instancing: bool) -> Iterator[str]:
    """What `Renderer.explain` says of the part once it is in view, but known before any frame."""
    skipped, info = mm.DrawPath.SKIPPED, row.info
    if row.model is None or not row.model.parts:
        yield f"{skipped}: {info.not_drawn or 'it has no surface'}"
    elif info.condition in false:
        yield f"{skipped}: {mm.Reason.CONDITION_FALSE} ({info.condition})"
    else:
        for material in row.model.materials:
            if material.alpha_mode == "blend":
                yield f"{mm.DrawPath.SORTED}: {mm.Reason.TRANSLUCENT_MATERIAL}"
            elif not instancing:
                yield f"{mm.DrawPath.PER_OBJECT}: {mm.Reason.INSTANCING_OFF}"
            else:
                yield f"{mm.DrawPath.INSTANCED}: {mm.Reason.FAST_PATH}"


def _name(info: PartInfo) -> str:
    names = [name or '""' for name in info.groups]
    text = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    return ("" if info.slot == "body" else f"{info.slot}: ") + (text or info.model)


def show_rows(
    title: str,
    rows: Sequence[Row],
    false: Collection[str] = (),
    instancing: bool = True,
    clicked: str | None = None,
    folded: bool = False,
) -> None:
    """`clicked` names a group, whose rows are marked."""
    cells = [
        (
            _name(row.info),
            "; ".join(dict.fromkeys(_paths(row, false, instancing))),
            row.info.mtr_verdict or "no verdict",
        )
        for row in rows
    ]
    marked = [index for index, row in enumerate(rows) if row.model and clicked in row.info.groups]
    mm.page.table(title, cells, COLUMNS, marked=marked, folded=folded and not marked)
