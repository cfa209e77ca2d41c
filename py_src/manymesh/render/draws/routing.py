"""Sends each part of some instances down its path."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from manymesh.gpu.geometry import VertexArray
from manymesh.gpu.layout import Layout
from manymesh.gpu.module import Module
from manymesh.gpu.program import Program
from manymesh.gpu.table import Scratch
from manymesh.model.transform import Array
from manymesh.render.assets.registry import PreparedModel, PreparedPart
from manymesh.render.draws import classes
from manymesh.render.draws.encoding import set_up
from manymesh.render.draws.listed import Way, listed_draws, write_list
from manymesh.render.draws.payload import Payload
from manymesh.render.draws.table import PartDraw
from manymesh.render.shading.variant import COLOR, DEPTH, Style, Variant
from manymesh.scene.reasons import DrawPath, Reason

Loose = tuple[PreparedPart, Callable[[], Payload]]
"""A part, and the present values of some instances of it that no instanced opaque draw covers."""


def path_of(part: PreparedPart, number: int, instancing: bool) -> tuple[DrawPath, Reason]:
    """For the instances of class `number`."""
    if number == classes.SORTED and part.path is not DrawPath.SORTED:
        return DrawPath.SORTED, Reason.TRANSLUCENT_INSTANCE
    if not instancing and part.path is DrawPath.INSTANCED:
        return DrawPath.PER_OBJECT, Reason.INSTANCING_OFF
    return part.path, part.reason


def fewest_parts(model: PreparedModel, number: int, style: Style) -> list[PreparedPart]:
    """A robot's small links share a draw. Picks, caps and coarser levels need them apart."""
    parts = model.drawn
    if model.fused and style.instancing and number != classes.SORTED:
        for fused, links in model.fused.items():
            if style.output in (COLOR, DEPTH) and not style.cuts and {*links} <= {*parts}:
                parts = [fused, *(each for each in parts if each not in links)]
    return parts


class Listing(NamedTuple):
    """Instances one by one, for a shader that fetches their records from textures."""

    slots: Array
    models: Array | None  # In a many-mesh set.
    scratch: Scratch


class Records(NamedTuple):
    """Where some instances lie in a set's buffers."""

    layout: Layout
    deformers: tuple[Module, ...]
    code: Callable[[Program], bytes]  # Gives a program the set's uniforms and tables.
    vertex_array: Callable[[PreparedPart, Array], VertexArray]  # One that can draw those runs.
    eye_slot: int
    runs: Array
    instances: int
    window: tuple[int, int]  # Of serial numbers.
    listing: Listing | None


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
        """Instances of class `number`."""
        for part in filter(style.draws, parts):
            path, _ = path_of(part, number, style.instancing)
            if path is DrawPath.INSTANCED:
                assert records is not None
                self.draws += _instanced(part, number, style, records)
            else:  # Each part of a faded model has its own place in the order.
                loose = self.translucent if path is DrawPath.SORTED else self.per_object
                loose += [(each, values) for each in part.members or [part]]


def instanced_variant(
    part: PreparedPart,
    number: int,
    style: Style,
    layout: Layout,
    deformers: tuple[Module, ...],
    listed: bool,
) -> Variant:
    mirrored = classes.is_mirrored(number) != part.mirrored
    placed = part.placements is not None, part.colors is not None
    return Variant(layout, style, mirrored, deformers + part.modules, *placed, listed)


def _instanced(part: PreparedPart, number: int, style: Style, records: Records) -> list[PartDraw]:
    layout, deformers, code, vertex_array, eye_slot, runs, instances, window, listing = records
    variant = instanced_variant(part, number, style, layout, deformers, listing is not None)
    setup, vertices = set_up(part, variant, eye_slot), vertex_array(part, runs)
    own = setup.program.uniform("mm_select", (number, *window, 0)) + code(setup.program)
    if listing:
        return _listed(part, Way(setup, vertices, own), listing)
    if setup.program.location("mm_run") < 0:
        body = vertices.draw_code(runs)
    else:
        body = vertices.numbered_code(runs, lambda *run: setup.program.uniform("mm_run", run))
    sent = sum(runs[:, 1].tolist()) * part.copies * part.buffers.primitives
    return [
        setup.draw(vertices, body, len(runs), instances * part.copies, own, runs.tobytes(), sent)
    ]


def _listed(part: PreparedPart, way: Way, listing: Listing) -> list[PartDraw]:
    """A draw for each mesh, with all the instances that show it."""
    if part.pieces and listing.models is not None:
        rows, pieces = part.pieces.of(listing.models)
        meshes = part.pieces.mesh_of_piece.take(pieces)
    else:
        rows, pieces = np.divmod(np.arange(len(listing.slots) * part.copies), part.copies)
        meshes = np.zeros_like(rows)
    if not len(rows):
        return []
    # NumPy sorts 16-bit keys by radix.
    keys = meshes.astype(np.uint16) if len(part.buffers.ranges) <= 2**16 else meshes
    order, counts = np.argsort(keys, kind="stable"), np.bincount(meshes)
    ranges, counts = part.buffers.ranges[: len(counts)][counts > 0], counts[counts > 0]
    entries = listing.slots.take(rows).take(order), pieces.take(order)
    texture = write_list(listing.scratch, counts.cumsum() - counts, *entries)
    way = way._replace(code=way.code + way.setup.program.texture("mm_list", texture))
    return listed_draws(listing.scratch, {0: way}, np.zeros(len(counts), int), ranges, counts)
