"""The two slower paths: sorted back to front, and one draw per object."""

import colorsys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from manymesh.model.transform import Array, determinants
from manymesh.render.assets.batch import Batch, Variant
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.draw.payload import Payload, general_layout, join, transformed
from manymesh.render.draw.stream import Stream
from manymesh.render.draw.submit import PartDraw
from manymesh.render.upload.pending import merge_rows
from manymesh.render.view import View
from manymesh.scene.camera import Vector
from manymesh.scene.reasons import DrawPath

Loose = tuple[PreparedPart, Payload]
"""A part, and instances of it that no instanced opaque draw covers."""

PATH_TINTS = {
    DrawPath.INSTANCED: (0.05, 0.75, 0.15),
    DrawPath.SORTED: (0.05, 0.3, 1.0),
    DrawPath.PER_OBJECT: (1.0, 0.12, 0.03),
}


class Style(NamedTuple):
    """What the draws of one pass have in common."""

    defines: frozenset[str]
    view_mode: str | None
    instancing: bool

    def draws(self, part: PreparedPart) -> bool:
        batch = part.batch
        casts = batch.key.cast_shadow and not batch.translucent
        return casts or "DEPTH_ONLY" not in self.defines

    def tint(self, path: DrawPath, batch: Batch) -> tuple[tuple[str, tuple[Any, ...]], ...]:
        if self.view_mode == "path":
            return (("mm_tint", (*PATH_TINTS[path], 0.9)),)
        if self.view_mode == "batch":
            return (("mm_tint", (*colorsys.hsv_to_rgb(batch.number * 0.618 % 1, 0.95, 0.9), 0.9)),)
        return (("mm_tint", (0.0, 0.0, 0.0, 0.0)),) if self.view_mode else ()


def mirrored_rows(payload: Payload) -> Array:
    mirrored = determinants(payload.linear) < 0
    return mirrored if len(mirrored) == payload.size else mirrored.repeat(payload.size)


def object_draws(
    part: PreparedPart, instances: Payload, origin: Vector, stream: Stream, style: Style
) -> Iterator[PartDraw]:
    """Opaque instances of a part, to be drawn one at a time."""
    payload = instances.placed(part.placements)
    layout = general_layout(payload.widths, part.batch.needs_serial)
    records = np.empty(payload.size, layout.dtypes[0])
    payload.pack(records, origin)
    mirrored = mirrored_rows(payload)
    for winding, some in (False, ~mirrored), (True, mirrored):
        objects = records if some.all() else records[some]
        if len(objects):
            pipeline = part.batch.pipeline(Variant(layout, style.defines, winding, per_object=True))
            vertices = stream.vertex_array(part.buffers)
            tint = style.tint(DrawPath.PER_OBJECT, part.batch)
            yield PartDraw(part, pipeline, vertices, origin, len(objects), None, objects, tint)


def sorted_draws(items: list[Loose], view: View, stream: Stream, style: Style) -> list[PartDraw]:
    """Every translucent instance, far to near, with neighbours of one kind merged into a draw."""
    by_kind: dict[Any, tuple[PreparedPart, list[Payload]]] = {}
    for part, instances in items:
        kind = part.batch, part.buffers, instances.widths
        by_kind.setdefault(kind, (part, []))[1].append(instances.placed(part.placements))
    kinds = [(part, join(payloads)) for part, payloads in by_kind.values()]

    forward = view.clip_from_eye[3, :3]
    depths, keys = [], []
    for number, (part, payload) in enumerate(kinds):
        centres = payload.position.T - np.array(view.eye)[:, None]
        if part.centre.any():
            centres += transformed(payload.linear, part.centre)
        depths.append(np.einsum("i,in->n", forward, centres))
        keys.append(mirrored_rows(payload) + np.int32(2 * number))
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
    templates: dict[int, PartDraw] = {}
    draws = []
    runs = np.empty((len(firsts), 1, 2), np.int32)
    for run, key, count in zip(runs, key_in_order[firsts].tolist(), counts.tolist(), strict=True):
        number = key >> 1
        if key not in templates:
            part, layout, alone = kinds[number][0], layouts[number], one_by_one[number]
            variant = Variant(layout, style.defines, bool(key & 1), blended=True, per_object=alone)
            vertices = stream.vertex_array(part.buffers, None if alone else layout)
            tint = style.tint(DrawPath.SORTED, part.batch)
            pipeline = part.batch.pipeline(variant)
            templates[key] = PartDraw(part, pipeline, vertices, view.eye, 0, uniforms=tint)
        first, template = cursors[number], templates[key]
        cursors[number] += count
        run[0] = first, count
        if one_by_one[number]:
            objects = blocks[number][first : first + count]
            draws.append(template._replace(instances=count, objects=objects))
        else:
            draws.append(template._replace(instances=count, runs=run))
    return draws


def far_to_near(depths: Array) -> Array:
    """A stable descending order. NumPy sorts 16-bit keys by radix, so two passes are quickest."""
    bits = depths.astype(np.float32).view(np.int32)
    keys = (bits ^ (~(bits >> 31) & 0x7FFFFFFF)).view(np.uint16)
    order = np.argsort(keys[::2], kind="stable")
    return order.take(np.argsort(keys[1::2].take(order), kind="stable"))
