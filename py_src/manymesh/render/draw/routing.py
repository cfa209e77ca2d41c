"""Sends each part of some instances down its path, be they retained or queued."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from manymesh.gpu.geometry import VertexArray
from manymesh.gpu.layout import Layout
from manymesh.gpu.module import Module
from manymesh.gpu.program import Program
from manymesh.gpu.word_texture import Scratch
from manymesh.model.transform import Array
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.draw import classes
from manymesh.render.draw.encoding import set_up
from manymesh.render.draw.listed import Way, listed_draws, textures_code, write_list
from manymesh.render.draw.payload import Payload
from manymesh.render.draw.table import PartDraw
from manymesh.render.shading.variant import Style, Variant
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


class Listing(NamedTuple):
    """The instances of a many-mesh set, one by one."""

    slots: Array
    models: Array
    textures: list[int]  # That mirror the set's buffers.
    scratch: Scratch


class Poses(Protocol):
    """Tables from which the shader takes where some instances are now."""

    modules: tuple[Module, ...]

    def code(self, program: Program) -> bytes: ...


class Records(NamedTuple):
    """Where some instances lie in GPU buffers."""

    layout: Layout
    vertex_array: Callable[[PreparedPart, Array], VertexArray]  # One that can draw those runs.
    runs: Array
    instances: int
    eye_slot: int
    window: tuple[int, int] | None = None  # Of serial numbers, if the records have tags.
    listing: Listing | None = None
    poses: Poses | None = None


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
        payload = None
        for part in filter(style.draws, parts):
            path, _ = path_of(part, number, style.instancing)
            if path is DrawPath.INSTANCED:
                assert records is not None
                self.draws += _instanced(part, number, style, records)
                continue
            payload = payload or values()
            # Each part of a faded model has its own place in the order.
            loose = self.translucent if path is DrawPath.SORTED else self.per_object
            loose += [(each, payload) for each in part.members or [part]]


def instanced_variant(
    part: PreparedPart, number: int, style: Style, layout: Layout, poses: Poses | None
) -> Variant:
    return Variant(
        layout,
        style,
        mirrored=classes.is_mirrored(number) != part.mirrored,
        deformers=poses.modules if poses else (),
        placed=part.placements is not None,
        placed_colors=part.colors is not None,
        listed=bool(part.pieces),
    )


def _instanced(part: PreparedPart, number: int, style: Style, records: Records) -> list[PartDraw]:
    layout, vertex_array, runs, instances, eye_slot, window, listing, poses = records
    variant = instanced_variant(part, number, style, layout, poses)
    setup, vertices = set_up(part, variant, eye_slot), vertex_array(part, runs)
    select = setup.program.uniform("mm_select", (number, *window, 0)) if window else b""
    if poses:
        select += poses.code(setup.program)
    if listing:
        return _listed(part, Way(setup, vertices, select), listing)
    body = vertices.draw_code(runs)
    return [setup.draw(vertices, body, len(runs), instances * part.copies, select)]


def _listed(part: PreparedPart, way: Way, listing: Listing) -> list[PartDraw]:
    """A draw for each mesh, with all the instances that show it."""
    assert part.pieces
    rows, pieces = part.pieces.of(listing.models)
    if not len(rows):
        return []
    meshes = part.pieces.mesh_of_piece.take(pieces)
    # NumPy sorts 16-bit keys by radix.
    keys = meshes.astype(np.uint16) if len(part.pieces.meshes) <= 2**16 else meshes
    order, counts = np.argsort(keys, kind="stable"), np.bincount(meshes)
    ranges, counts = part.buffers.ranges[: len(counts)][counts > 0], counts[counts > 0]
    entries = listing.slots.take(rows).take(order), pieces.take(order)
    list_texture = write_list(listing.scratch, counts.cumsum() - counts, *entries)
    textures = textures_code(way.setup.program, list_texture, listing.textures)
    way = way._replace(code=way.code + textures)
    return listed_draws(listing.scratch, {0: way}, np.zeros(len(counts), int), ranges, counts)
