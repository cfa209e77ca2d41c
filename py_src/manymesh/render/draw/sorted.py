"""The sorted path: translucent instances, from far to near."""

from collections.abc import Callable
from typing import Any

import numpy as np

from manymesh.model.transform import Array, mirrors, transformed
from manymesh.render.assets.batch import Variant
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.draw.encoding import Style, set_up
from manymesh.render.draw.payload import Payload, general_layout, join
from manymesh.render.draw.per_object import object_commands
from manymesh.render.draw.routing import Loose
from manymesh.render.draw.stream import Stream
from manymesh.render.draw.table import PartDraw
from manymesh.render.upload.pending import merge_rows
from manymesh.render.view import View


def sorted_draws(
    items: list[Loose], view: View, eye_slot: int, stream: Stream, style: Style
) -> list[PartDraw]:
    """Neighbours of one kind merge into a draw. The records start at the eye."""
    by_kind: dict[Any, tuple[PreparedPart, list[Payload]]] = {}
    for part, instances in items:
        kind = part.batch, part.buffers, instances.widths
        by_kind.setdefault(kind, (part, []))[1].append(
            instances.placed(part.placements, part.colors)
        )
    kinds = [(part, join(payloads)) for part, payloads in by_kind.values()]

    forward = np.array(view.forward)
    depths, keys = [], []
    for number, (part, payload) in enumerate(kinds):
        centres = payload.position.T - np.array(view.eye)[:, None]
        if part.centre.any():
            centres += transformed(payload.linear, part.centre)
        depths.append(np.einsum("i,in->n", forward, centres))
        keys.append(np.broadcast_to(mirrors(payload.linear) + np.int32(2 * number), payload.size))
    order = far_to_near(np.concatenate(depths))
    key_in_order = np.concatenate(keys).take(order)

    layouts = [general_layout(payload.widths, part.batch.needs_serial) for part, payload in kinds]
    one_by_one = [
        not style.instancing or bool(part.batch.material.object_uniforms) for part, _ in kinds
    ]
    blocks, cursors, start = [], [], 0
    for number, (_, payload) in enumerate(kinds):
        # Each kind's records lie together, in the order in which they are drawn.
        rows = order if len(kinds) == 1 else order[key_in_order >> 1 == number] - start
        start += payload.size
        unsorted = np.empty(payload.size, layouts[number].dtypes[0])
        payload.pack(unsorted, view.eye)
        first, records = 0, np.empty_like(unsorted)
        if not one_by_one[number]:
            first, records = stream.reserve(layouts[number], payload.size)
        words = (each.view(np.uint32).reshape(payload.size, -1) for each in (unsorted, records))
        np.take(next(words), rows, axis=0, out=next(words), mode="clip")
        blocks.append(records)
        cursors.append(first)

    firsts, counts = merge_rows(np.arange(len(order)), key_in_order[1:] != key_in_order[:-1]).T
    encoders: dict[int, Callable[[int, int], PartDraw]] = {}
    draws = []
    for key, count in zip(key_in_order[firsts].tolist(), counts.tolist(), strict=True):
        number = key >> 1
        if key not in encoders:
            alone = one_by_one[number]
            variant = Variant(layouts[number], style.defines, bool(key & 1), False, True, alone)
            part = kinds[number][0]
            encoders[key] = _run_encoder(part, variant, style, eye_slot, stream, blocks[number])
        draws.append(encoders[key](cursors[number], count))
        cursors[number] += count
    return draws


def _run_encoder(
    part: PreparedPart,
    variant: Variant,
    style: Style,
    eye_slot: int,
    stream: Stream,
    records: Array,
) -> Callable[[int, int], PartDraw]:
    """A function from the first record of a run and their count to its draw."""
    mesh = part.buffers.for_glass if part.batch.key.double_sided else part.buffers
    variant = variant._replace(back_first=mesh is not part.buffers)
    setup = set_up(part, variant, style.view_mode, eye_slot)
    if variant.per_object:
        vertices = stream.vertex_array(mesh)
        shared, commands = object_commands(part, mesh, setup.program, records)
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
