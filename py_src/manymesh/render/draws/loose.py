"""Draws that are packed afresh from the eye: translucent instances from far to near, and opaque
ones that need a draw each."""

from collections import Counter
from collections.abc import Callable
from itertools import starmap
from typing import NamedTuple

import numpy as np

from manymesh.gpu.geometry import MOST_INSTANCE_LOCATIONS, MeshBuffers
from manymesh.gpu.layout import Layout
from manymesh.model.transform import Array, mirrors, transformed
from manymesh.render.assets.batch import Batch
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.draws.encoding import set_up
from manymesh.render.draws.listed import Way, listed_draws, write_list
from manymesh.render.draws.payload import Payload
from manymesh.render.draws.per_object import object_commands
from manymesh.render.draws.ranges import merge_rows
from manymesh.render.draws.routing import Loose
from manymesh.render.draws.stream import Stream
from manymesh.render.draws.table import PartDraw
from manymesh.render.shading.variant import Style, Variant
from manymesh.render.view import View

_MOST_PLAIN_RUNS = 32  # Each takes a Python step, and sets its own pointers.

_Kind = tuple[Batch, MeshBuffers, Layout]
"""What neighbours must share to merge into one draw, beside their winding."""


class _Packed(NamedTuple):
    """The arrays have a row for each instance, in the order in which they are drawn."""

    kinds: list[tuple[PreparedPart, Layout]]
    records: dict[Layout, Array]
    keys: Array  # Twice the number of its kind, and one more if it is mirrored.
    indices: Array  # Among the records of its layout.
    meshes: Array  # Among those of a many-mesh part.


def loose_draws(
    items: list[Loose], blended: bool, view: View, eye_slot: int, stream: Stream, style: Style
) -> list[PartDraw]:
    """`eye_slot` holds no offset, since the records start at the eye."""
    is_named = not blended and style.tells_instances_apart
    if (packed := _pack(items, blended, is_named, view)) is None:
        return []
    runs = merge_rows(np.arange(len(packed.keys)), packed.keys[1:] != packed.keys[:-1])
    parts = [part for part, _ in packed.kinds]
    can_list = style.instancing and not any(part.batch.material.object_uniforms for part in parts)
    if can_list and (len(runs) > _MOST_PLAIN_RUNS or any(starmap(_lacks_pointers, packed.kinds))):
        return _listed(packed, eye_slot, stream, style)
    encoders: dict[int, Callable[[int], PartDraw]] = {}
    draws = []
    for first, count in runs.tolist():
        if (key := packed.keys.item(first)) not in encoders:
            own = slice(None) if len(runs) == 1 else packed.keys == key
            encoders[key] = _run_encoder(packed, key, own, blended, eye_slot, stream, style)
        draws.append(encoders[key](count))
    return draws


def _lacks_pointers(part: PreparedPart, layout: Layout) -> bool:
    """Whether one draw cannot take its records as attributes."""
    return bool(part.pieces) or layout.locations > MOST_INSTANCE_LOCATIONS


def _pack(items: list[Loose], blended: bool, is_named: bool, view: View) -> _Packed | None:
    kinds: dict[_Kind, tuple[int, PreparedPart]] = {}
    sizes: Counter[Layout] = Counter()
    blocks: list[tuple[Payload, Layout, int]] = []
    columns = []
    for part, values in items:
        payload = (values().with_set_number() if is_named else values()).spread(part)
        if not (size := len(payload.position)):
            continue
        layout = payload.layout(is_named or part.batch.needs_serial)
        number, _ = kinds.setdefault((part.batch, part.buffers, layout), (len(kinds), part))
        own = np.zeros((3, size), np.int32)
        own[0], own[1] = mirrors(payload.linear) + 2 * number, np.arange(size) + sizes[layout]
        if part.pieces:
            own[2] = part.pieces.mesh_of_piece[payload.choice]
        columns.append((own, _depths(part, payload, view) if blended else -own[0]))
        blocks.append((payload, layout, sizes[layout]))
        sizes[layout] += size
    if not blocks:
        return None
    records = {layout: np.empty(size, layout.dtypes[0]) for layout, size in sizes.items()}
    for payload, layout, first in blocks:
        payload.pack(records[layout][first : first + len(payload.position)], view.eye)
    rows, depths = (
        columns[0]
        if len(columns) == 1
        else (np.hstack(each) for each in zip(*columns, strict=True))
    )
    listed = [(part, kind[2]) for kind, (_, part) in kinds.items()]
    return _Packed(listed, records, *rows.take(far_to_near(depths), axis=1))


def _depths(part: PreparedPart, payload: Payload, view: View) -> Array:
    centres = payload.position - view.eye
    own = part.pieces.centres[payload.choice] if part.pieces else part.centre
    own = part.deformer.bounds.mean(axis=0) if part.deformer else own
    if np.count_nonzero(own):
        centres += transformed(payload.linear, own).T
    depths: Array = np.einsum("ni,i->n", centres, view.forward)
    return depths


def _run_encoder(
    packed: _Packed,
    key: int,
    own: Array | slice,
    blended: bool,
    eye_slot: int,
    stream: Stream,
    style: Style,
) -> Callable[[int], PartDraw]:
    """A function that draws the next so many of the instances that have that key."""
    (part, layout), indices = packed.kinds[key >> 1], packed.indices[own]
    mesh = part.buffers.for_glass if blended and part.batch.key.double_sided else part.buffers
    has_own_uniforms = bool(part.batch.material.object_uniforms)
    alone = not style.instancing or has_own_uniforms or _lacks_pointers(part, layout)
    variant = Variant(
        layout,
        style,
        bool(key & 1),
        part.modules,
        blended=blended,
        per_object=alone,
        back_first=mesh.back_first,
    )
    setup, source = set_up(part, variant, eye_slot), packed.records[layout]
    if alone:
        meshes = packed.meshes[own] if part.pieces else None
        shared, commands = object_commands(part, mesh, setup.program, source[indices], meshes)
        vertices, cursor = stream.vertex_array(mesh), 0
    else:
        cursor, records = stream.reserve(layout, len(indices))
        words = source.view(np.uint32).reshape(len(source), -1)
        words.take(indices, 0, records.view(np.uint32).reshape(len(indices), -1), "clip")
        vertices = stream.vertex_array(mesh, layout)

    def draw(count: int) -> PartDraw:
        nonlocal cursor
        first, cursor = cursor, cursor + count
        if alone:
            own = commands[first:cursor]  # Each ends with its draw's count, type and offset.
            sent = int(own[:, -3].sum()) * mesh.primitives // mesh.index_count
            return setup.draw(vertices, shared + own.tobytes(), count, count, sent=sent)
        run = np.array([[first, count]], np.int32)
        body, sent = vertices.draw_code(run), count * mesh.primitives
        return setup.draw(vertices, body, 1, count, b"", run.tobytes(), sent)

    return draw


def _listed(packed: _Packed, eye_slot: int, stream: Stream, style: Style) -> list[PartDraw]:
    """The records stay as they come, and the order goes to the GPU as a list."""
    textures = {layout: stream.scratch.write(each) for layout, each in packed.records.items()}
    # Kinds that share their state and their buffers are a group, which has a block of the ranges.
    groups: dict[_Kind, tuple[int, int, PreparedPart]] = {}
    tables, table_size, of_kind = [], 0, []
    found = stream.shared_meshes.find([part for part, _ in packed.kinds])
    for (part, layout), (buffers, number) in zip(packed.kinds, found, strict=True):
        group = part.batch, buffers.for_glass if part.batch.key.double_sided else buffers, layout
        if group not in groups:
            groups[group] = len(groups), table_size, part
            tables.append(group[1].ranges)
            table_size += len(tables[-1])
        of_kind.append((groups[group][0], groups[group][1] + number))
    group_of_kind, first_range = np.array(of_kind).T
    kinds, mirrored = packed.keys >> 1, packed.keys & 1
    range_numbers = first_range.take(kinds) + packed.meshes
    shown = 2 * range_numbers + mirrored
    firsts, counts = merge_rows(np.arange(len(shown)), shown[1:] != shown[:-1]).T
    way_of_draw = 2 * group_of_kind.take(kinds.take(firsts)) + mirrored.take(firsts)
    list_texture = write_list(stream.scratch, firsts, packed.indices, 0)

    ways, by_number = {}, list(groups.items())
    for key in np.flatnonzero(np.bincount(way_of_draw)).tolist():
        (_, mesh, layout), (_, _, part) = by_number[key >> 1]
        variant = Variant(
            layout,
            style,
            bool(key & 1),
            part.modules,
            listed=True,
            blended=True,
            back_first=mesh.back_first,
        )
        setup = set_up(part, variant, eye_slot)
        code = setup.program.texture("mm_list", list_texture)
        code += setup.program.texture("mm_records0", textures[layout])
        ways[key] = Way(setup, stream.vertex_array(mesh), code)
    ranges = np.concatenate(tables).take(range_numbers.take(firsts), axis=0)
    return listed_draws(stream.scratch, ways, way_of_draw, ranges, counts)


def far_to_near(depths: Array) -> Array:
    """A stable descending order. NumPy sorts 16-bit keys by radix, so two passes are quickest."""
    if len(depths) < 256:
        return (-depths.astype(np.float32)).argsort(kind="stable")
    bits = depths.astype(np.float32).view(np.int32)
    keys = (bits ^ (~(bits >> 31) & 0x7FFFFFFF)).view(np.uint16)
    order = np.argsort(keys[::2], kind="stable")
    return order.take(np.argsort(keys[1::2].take(order), kind="stable"))
