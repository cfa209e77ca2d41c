"""Sends each part of some instances down its path, be they retained or queued."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from manymesh.gpu.geometry import VertexArray
from manymesh.gpu.layout import Layout
from manymesh.model.transform import Array
from manymesh.render.assets.batch import Variant
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.draw import classes
from manymesh.render.draw.encoding import Style, set_up
from manymesh.render.draw.payload import Payload
from manymesh.render.draw.table import PartDraw
from manymesh.scene.reasons import DrawPath, Reason

Loose = tuple[PreparedPart, Payload]
"""A part, and instances of it that no instanced opaque draw covers."""


def path_of(part: PreparedPart, number: int, instancing: bool) -> tuple[DrawPath, Reason]:
    """For the instances of class `number`."""
    if number == classes.SORTED and part.path is not DrawPath.SORTED:
        return DrawPath.SORTED, Reason.TRANSLUCENT_INSTANCE
    if not instancing and part.path is DrawPath.INSTANCED:
        return DrawPath.PER_OBJECT, Reason.INSTANCING_OFF
    return part.path, part.reason


class Records(NamedTuple):
    """Where some instances lie in GPU buffers."""

    layout: Layout
    vertex_array: Callable[[PreparedPart, Array], VertexArray]  # One that can draw those runs.
    runs: Array
    instances: int
    eye_slot: int
    window: tuple[int, int] | None = None  # Of serial numbers, if the records have tags.


@dataclass(slots=True)
class Routes:
    draws: list[PartDraw] = field(default_factory=list)
    per_object: list[Loose] = field(default_factory=list)
    translucent: list[Loose] = field(default_factory=list)
    instances: int = 0

    def add(
        self,
        parts: Iterable[PreparedPart],
        number: int,
        style: Style,
        records: Records | None,
        values: Callable[[], Payload],
    ) -> None:
        """Instances of class `number`. Their `values` are asked for only if a part needs them."""
        payload, mirrored = None, classes.is_mirrored(number)
        for part in filter(style.draws, parts):
            path, _ = path_of(part, number, style.instancing)
            if path is DrawPath.INSTANCED:
                assert records is not None
                self.draws.append(_instanced(part, number, mirrored, style, records))
                continue
            payload = payload or values()
            (self.translucent if path is DrawPath.SORTED else self.per_object).append(
                (part, payload)
            )


def _instanced(
    part: PreparedPart, number: int, mirrored: bool, style: Style, records: Records
) -> PartDraw:
    layout, vertex_array, runs, instances, eye_slot, window = records
    variant = Variant(layout, style.defines, mirrored != part.mirrored, part.placements is not None)
    setup, vertices = set_up(part, variant, style.view_mode, eye_slot), vertex_array(part, runs)
    select = setup.program.uniform("mm_select", (number, *window, 0)) if window else b""
    body = vertices.draw_code(runs)
    return setup.draw(vertices, body, len(runs), instances * part.copies, select)
