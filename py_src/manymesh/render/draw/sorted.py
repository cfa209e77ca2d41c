"""The sorted path: translucent instances, from far to near."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from manymesh.gpu.geometry import MeshBuffers
from manymesh.gpu.layout import Layout
from manymesh.model.transform import Array, mirrors, transformed
from manymesh.render.assets.batch import Batch
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.draw.encoding import set_up
from manymesh.render.draw.listed import Way, listed_draws, textures_code, write_list
from manymesh.render.draw.payload import Payload, general_layout, join
from manymesh.render.draw.per_object import object_commands
from manymesh.render.draw.routing import Loose
from manymesh.render.draw.stream import Stream
from manymesh.render.draw.table import PartDraw
from manymesh.render.shading.variant import Style, Variant
from manymesh.render.upload.pending import merge_rows
from manymesh.render.view import View

_MOST_PLAIN_RUNS = 32  # Each takes a Python step, and sets its own pointers.


class _Kind(NamedTuple):
    """Instances that show one part."""

    part: PreparedPart
    payload: Payload
    layout: Layout


def sorted_draws(
    items: list[Loose], view: View, eye_slot: int, stream: Stream, style: Style
) -> list[PartDraw]:
    """Neighbours of one kind merge into a draw. The records start at the eye."""
    if not (kinds := _kinds_of(items)):
        return []
    depths, keys = [], []
    for number, (part, payload, _) in enumerate(kinds):
        centres = payload.position.T - np.array(view.eye)[:, None]
        own = part.pieces.centres[payload.choice] if part.pieces else part.centre
        if own.any():
            centres += transformed(payload.linear, own)
        depths.append(np.einsum("i,in->n", np.array(view.forward), centres))
        keys.append(np.broadcast_to(mirrors(payload.linear) + np.int32(2 * number), payload.size))
    order = far_to_near(np.concatenate(depths))
    key_in_order = np.concatenate(keys).take(order)
    runs = np.count_nonzero(key_in_order[1:] != key_in_order[:-1]) + 1
    parts = [kind.part for kind in kinds]
    can_list = style.instancing and not any(part.batch.material.object_uniforms for part in parts)
    is_listed = can_list and (runs > _MOST_PLAIN_RUNS or any(part.pieces for part in parts))
    draw = _listed if is_listed else _run_by_run
    return draw(kinds, order, key_in_order, view, eye_slot, stream, style)


def _kinds_of(items: list[Loose]) -> list[_Kind]:
    by_kind: dict[Any, tuple[PreparedPart, list[Payload]]] = {}
    for part, instances in items:
        if (spread := instances.spread(part)).size:
            kind = part.batch, part.buffers, instances.widths
            by_kind.setdefault(kind, (part, []))[1].append(spread)
    return [
        _Kind(part, join(payloads), general_layout(payloads[0].widths, part.batch.needs_serial))
        for part, payloads in by_kind.values()
    ]


def _listed(
    kinds: list[_Kind],
    order: Array,
    key_in_order: Array,
    view: View,
    eye_slot: int,
    stream: Stream,
    style: Style,
) -> list[PartDraw]:
    """The records stay as they come, and the order goes to the GPU as a list."""
    sizes: Counter[Layout] = Counter()
    indices = []
    for _, payload, layout in kinds:
        indices.append(np.arange(sizes[layout], sizes[layout] + payload.size))
        sizes[layout] += payload.size
    records = {layout: np.empty(size, layout.dtypes[0]) for layout, size in sizes.items()}
    for (_, payload, layout), own in zip(kinds, indices, strict=True):
        payload.pack(records[layout][own[0] : own[-1] + 1], view.eye)
    textures = {layout: stream.scratch.write(each) for layout, each in records.items()}

    # Kinds that share their state and their buffers are a group, which has a block of the ranges.
    groups: dict[tuple[Batch, Layout, MeshBuffers], tuple[int, int, PreparedPart]] = {}
    tables, table_size, range_numbers, group_of_kind = [], 0, [], []
    found = stream.shared_meshes.find([kind.part for kind in kinds])
    for (part, payload, layout), (buffers, number) in zip(kinds, found, strict=True):
        group = part.batch, layout, buffers.for_glass if part.batch.key.double_sided else buffers
        if group not in groups:
            groups[group] = len(groups), table_size, part
            tables.append(group[2].ranges)
            table_size += len(tables[-1])
        meshes = part.pieces.mesh_of_piece[payload.choice] if part.pieces else number
        range_numbers.append(np.broadcast_to(groups[group][1] + meshes, payload.size))
        group_of_kind.append(groups[group][0])
    range_in_order, mirrored = np.concatenate(range_numbers).take(order), key_in_order & 1
    shown = 2 * range_in_order + mirrored
    firsts, counts = merge_rows(np.arange(len(order)), shown[1:] != shown[:-1]).T
    way_of_draw = 2 * np.take(group_of_kind, key_in_order.take(firsts) >> 1) + mirrored.take(firsts)
    list_texture = write_list(stream.scratch, firsts, np.concatenate(indices).take(order), 0)

    ways, by_number = {}, list(groups.items())
    for key in np.flatnonzero(np.bincount(way_of_draw)).tolist():
        (_, layout, buffers), (_, _, part) = by_number[key >> 1]
        variant = Variant(
            layout, style, bool(key & 1), listed=True, blended=True, back_first=buffers.back_first
        )
        setup = set_up(part, variant, eye_slot)
        ways[key] = Way(
            setup,
            stream.vertex_array(buffers),
            textures_code(setup.program, list_texture, [textures[layout]]),
        )
    ranges = np.concatenate(tables).take(range_in_order.take(firsts), axis=0)
    return listed_draws(stream.scratch, ways, way_of_draw, ranges, counts)


def _run_by_run(
    kinds: list[_Kind],
    order: Array,
    key_in_order: Array,
    view: View,
    eye_slot: int,
    stream: Stream,
    style: Style,
) -> list[PartDraw]:
    """Each kind's records lie together, in the order in which they are drawn."""
    blocks, cursors, start = [], [], 0
    for number, (part, payload, layout) in enumerate(kinds):
        rows = order if len(kinds) == 1 else order[key_in_order >> 1 == number] - start
        start += payload.size
        unsorted = np.empty(payload.size, layout.dtypes[0])
        payload.pack(unsorted, view.eye)
        alone = not style.instancing or bool(part.batch.material.object_uniforms or part.pieces)
        first, records = (
            (0, np.empty_like(unsorted)) if alone else stream.reserve(layout, len(rows))
        )
        words = (each.view(np.uint32).reshape(payload.size, -1) for each in (unsorted, records))
        np.take(next(words), rows, axis=0, out=next(words), mode="clip")
        blocks.append((alone, records, None if payload.choice is None else payload.choice[rows]))
        cursors.append(first)

    firsts, counts = merge_rows(np.arange(len(order)), key_in_order[1:] != key_in_order[:-1]).T
    encoders: dict[int, Callable[[int, int], PartDraw]] = {}
    draws = []
    for key, count in zip(key_in_order[firsts].tolist(), counts.tolist(), strict=True):
        number = key >> 1
        if key not in encoders:
            (part, _, layout), (alone, records, pieces) = kinds[number], blocks[number]
            variant = Variant(layout, style, bool(key & 1), blended=True, per_object=alone)
            encoders[key] = _run_encoder(part, variant, eye_slot, stream, records, pieces)
        draws.append(encoders[key](cursors[number], count))
        cursors[number] += count
    return draws


def _run_encoder(
    part: PreparedPart,
    variant: Variant,
    eye_slot: int,
    stream: Stream,
    records: Array,
    pieces: Array | None,
) -> Callable[[int, int], PartDraw]:
    """A function from the first record of a run and their count to its draw."""
    mesh = part.buffers.for_glass if part.batch.key.double_sided else part.buffers
    variant = variant._replace(back_first=mesh.back_first)
    setup = set_up(part, variant, eye_slot)
    if variant.per_object:
        vertices = stream.vertex_array(mesh)
        shared, commands = object_commands(part, mesh, setup.program, records, pieces)
        return lambda first, count: setup.draw(
            vertices, shared + commands[first : first + count].tobytes(), count, count
        )
    vertices = stream.vertex_array(mesh, variant.layout)
    return lambda first, count: setup.draw(
        vertices, vertices.draw_code(np.array([[first, count]], np.int32)), 1, count
    )


def far_to_near(depths: Array) -> Array:
    """A stable descending order. NumPy sorts 16-bit keys by radix, so two passes are quickest."""
    bits = depths.astype(np.float32).view(np.int32)
    keys = (bits ^ (~(bits >> 31) & 0x7FFFFFFF)).view(np.uint16)
    order = np.argsort(keys[::2], kind="stable")
    return order.take(np.argsort(keys[1::2].take(order), kind="stable"))
