"""The viewer's tables of a pack's parts: our path beside the verdict of MTR's proposed rules."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import manymesh as mm
from manymesh import rail
from manymesh.rail.mtr import Coupled, PartInfo

COLUMNS = ("Part", "Our path and reason", "MTR's proposed rules")


class Row(NamedTuple):
    info: PartInfo
    model: mm.Model | None  # None if it is never drawn, or is a display.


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
    is_display = info.type == "DISPLAY" and not info.not_drawn
    if not is_display and (row.model is None or not row.model.parts):
        yield f"{skipped}: {info.not_drawn or 'it has no surface'}"
    elif info.condition in false:
        yield f"{skipped}: {mm.Reason.CONDITION_FALSE} ({info.condition})"
    else:
        for mode in [each.alpha_mode for each in row.model.materials] if row.model else ["cutout"]:
            if mode == "blend":
                yield f"{mm.DrawPath.SORTED}: {mm.Reason.TRANSLUCENT_MATERIAL}"
            elif not instancing:
                yield f"{mm.DrawPath.PER_OBJECT}: {mm.Reason.INSTANCING_OFF}"
            else:
                yield f"{mm.DrawPath.INSTANCED}: {mm.Reason.FAST_PATH}"


def _name(info: PartInfo) -> str:
    names = [name or '""' for name in info.groups]
    text = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    return ("" if info.slot == "body" else f"{info.slot}: ") + (text or info.model)


class PartTable(NamedTuple):
    title: str
    rows: Sequence[Row]
    car: str = ""  # The id of the car whose parts these are.

    def show(
        self,
        false: Collection[str] = (),
        instancing: bool = True,
        clicked: mm.Hit | None = None,
        folded: bool = False,
    ) -> None:
        cells = [
            (
                _name(row.info),
                "; ".join(dict.fromkeys(_paths(row, false, instancing))),
                row.info.mtr_verdict or "no verdict",
            )
            for row in self.rows
        ]
        marked = [index for index, row in enumerate(self.rows) if self._is_hit(row, clicked)]
        mm.page.table(self.title, cells, COLUMNS, marked=marked, folded=folded and not marked)

    def _is_hit(self, row: Row, hit: mm.Hit | None) -> bool:
        """A rail's set is named by its style, and a fleet's draw by the cars that share it."""
        if hit is None or row.info.not_drawn:
            return False
        if not self.car:
            return hit.set is not None and hit.name in row.info.groups
        return f" + {self.car} + " in f" + {hit.name} + " and hit.group in row.info.groups


def car_tables(train: Sequence[Coupled], labels: Mapping[str, str]) -> list[PartTable]:
    """One for each kind of car. A legacy car may have other parts at another place."""
    tables: dict[rail.Car, PartTable] = {}
    for number, (car, infos) in enumerate(train, 1):
        if car not in tables:
            drawn = iter([*car.parts, *car.bogie_parts, *car.bogie2_parts])
            rows = [
                Row(info, None if info.not_drawn or info.type == "DISPLAY" else next(drawn).model)
                for info in infos
            ]
            place = f" {number}" if any(each.name == car.name for each in tables) else ""
            tables[car] = PartTable(f"Car{place}: {labels[car.name]}", rows, car.name)
    return list(tables.values())
