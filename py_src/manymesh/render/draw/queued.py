"""Gathers a frame's `scene.draw` calls into payloads, and packs them into one upload.

Every part that the same calls draw shares one payload, so a car's matrix is sent once however
many parts ride on it, and each (batch, mesh) pair is one draw however many calls named it.
"""

import math
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from manymesh.gpu.geometry import VertexArray
from manymesh.gpu.uploader import Uploader
from manymesh.model.transform import Array, stretch, transformed
from manymesh.render.assets.registry import PreparedModel, PreparedPart, Registry
from manymesh.render.draw import classes
from manymesh.render.draw.payload import (
    Payload,
    as_words,
    color_bytes,
    general_layout,
    join,
    light_bytes,
)
from manymesh.render.draw.routing import Records, Routes, path_of
from manymesh.render.draw.stream import Stream
from manymesh.render.shading.variant import Style
from manymesh.render.view import ORIGIN, View, boxes_around
from manymesh.scene.contents import Queued
from manymesh.scene.reasons import DrawPath
from manymesh.scene.sets.fields import ATTRIBUTE, DEFAULTS, PLAYING, attribute_rows

_WHITE = as_words(color_bytes(DEFAULTS["color"]))
_DAYLIGHT = as_words(light_bytes(DEFAULTS["light"], DEFAULTS["layer"]))


def payload_of(call: Queued, pivot: Array | None) -> Payload:
    """The visible instances of a call. Their serial numbers are their rows in it."""
    columns = call.columns
    position = columns["position"]
    if pivot is not None:
        position = position + transformed(columns["linear"], pivot).T
    if len(position) != call.count:
        position = position.repeat(call.count, axis=0)
    light = _DAYLIGHT
    if "light" in columns or "layer" in columns:
        light = as_words(light_bytes(*(columns.get(n, DEFAULTS[n]) for n in ("light", "layer"))))
    custom = {name[1:]: values for name, values in columns.items() if name[0] == ATTRIBUTE}
    if "clip" in columns:
        custom[PLAYING] = attribute_rows(columns, PLAYING)
    payload = Payload(
        position,
        columns["linear"],
        as_words(color_bytes(columns["color"])) if "color" in columns else _WHITE,
        light,
        np.arange(call.count, dtype=np.uint32),
        custom,
    )
    if "visible" in columns:
        return payload.take(np.flatnonzero(np.broadcast_to(columns["visible"], call.count)))
    return payload


def boxes_of(payload: Payload, radius: float) -> Array:
    """In world space, for a model of that radius."""
    return boxes_around(payload.position, stretch(payload.linear) * radius)


class Section:
    """Instances of one class that draw the same parts."""

    def __init__(
        self, parts: list[PreparedPart], number: int, payload: Payload, radius: float, weight: int
    ) -> None:
        self.parts, self.number, self.payload = parts, number, payload
        self.radius = radius  # Infinite if it must not be culled.
        self.weight = weight  # What each row adds to instances_drawn.
        self.layout = general_layout(payload.widths, any(p.batch.needs_serial for p in parts))
        self.first = -1  # Where it lies in the stream.
        self.seen_in_main = payload.size

    @cached_property
    def _boxes(self) -> Array:
        return boxes_of(self.payload, self.radius)

    def put_seen_first(self, view: View, near_first: bool) -> None:
        """Makes what the main view sees one run. For shadows, the nearest of the rest follow."""
        seen = view.sees(self._boxes, ORIGIN)
        self.seen_in_main = int(np.count_nonzero(seen))
        if self.seen_in_main == self.payload.size:
            return
        rest = np.flatnonzero(~seen)
        if near_first:
            offsets = self.payload.position[rest] - view.eye
            rest = rest[np.argsort(np.einsum("ij,ij->i", offsets, offsets))]
        order = np.concatenate([np.flatnonzero(seen), rest])
        self.payload = self.payload.take(order)
        del self._boxes

    def span_in(self, view: View) -> range:
        seen = np.flatnonzero(view.sees(self._boxes, ORIGIN))
        return range(int(seen[0]), int(seen[-1]) + 1) if len(seen) else range(0)

    def values(self, span: range) -> Payload:
        if len(span) == self.payload.size:
            return self.payload
        return self.payload.take(np.arange(span.start, span.stop))

    def vertex_array(self, stream: Stream, part: PreparedPart, runs: Array) -> VertexArray:
        return stream.vertex_array(part.buffers, self.layout, part.copies)


class QueuedFrame:
    def __init__(
        self, calls: list[Queued], registry: Registry, stream: Stream, view: View, frame: int
    ) -> None:
        self._stream, self._main_view = stream, view
        self.origin = view.eye  # Of the packed positions.
        self.packed: list[tuple[Queued, PreparedModel, Payload]] = []
        for call in calls:
            model = registry.borrow(call.model, frame)
            self.packed.append((call, model, payload_of(call, model.pivot)))

        callers_of_part: dict[Any, list[int]] = {}
        for number, (_, model, payload) in enumerate(self.packed):
            widths = payload.widths
            for part in model.drawn if payload.size else ():
                callers_of_part.setdefault((part, widths), []).append(number)
        parts_of_callers: dict[tuple[int, ...], list[PreparedPart]] = {}
        for (part, _), callers in callers_of_part.items():
            parts_of_callers.setdefault(tuple(callers), []).append(part)

        self.sections: list[Section] = []
        for callers, parts in parts_of_callers.items():  # type: ignore[assignment]
            self._add_sections([self.packed[number] for number in callers], parts)

    @cached_property
    def calls(self) -> list[tuple[Queued, PreparedModel, Payload]]:
        """With their values, for picking and `explain`."""
        return self.packed

    def _add_sections(
        self, calls: list[tuple[Queued, PreparedModel, Payload]], parts: list[PreparedPart]
    ) -> None:
        payload = join([payload for _, _, payload in calls])
        radius = max(model.radius if call.cull else np.inf for call, model, _ in calls)
        # An instance whose parts fall in several sections counts with its first part.
        weight = max(model.copies * (model.drawn[0] in parts) for _, model, _ in calls)
        numbers = classes.of_payload(payload)
        for number in sorted(set(numbers.tobytes())):
            rows = np.flatnonzero(numbers == number)
            some = payload if len(rows) == payload.size else payload.take(rows)
            self.sections.append(Section(parts, number, some, radius, weight))

    def put_seen_first(self, near_first: bool) -> None:
        for section in self.sections:
            if section.radius < np.inf:
                section.put_seen_first(self._main_view, near_first)

    def spans_in(self, view: View, culling: bool) -> list[Any]:
        """For each section, the rows from the first that the view sees to the last."""
        if view is self._main_view:
            return [range(section.seen_in_main) for section in self.sections]
        return [
            each.span_in(view) if culling and each.radius < np.inf else range(each.payload.size)
            for each in self.sections
        ]

    def upload(self, uploader: Uploader, instancing: bool) -> int:
        """Returns the bytes sent."""
        self._stream.restart()
        for section in self.sections:
            paths = (path_of(part, section.number, instancing)[0] for part in section.parts)
            if DrawPath.INSTANCED in paths:
                section.first, records = self._stream.reserve(section.layout, section.payload.size)
                section.payload.pack(records, self.origin)
        return self._stream.upload(uploader)

    def routes(self, spans: list[Any], style: Style, eye_slot: int) -> Routes:
        routes = Routes()
        for section, span in zip(self.sections, spans, strict=True):
            if span and not (section.number == classes.SORTED and style.depth_only):
                routes.instances += len(span) * section.weight
                runs = np.array([[section.first + span.start, len(span)]], np.int32)
                vertex_array = partial(section.vertex_array, self._stream)
                records = Records(section.layout, vertex_array, runs, len(span), eye_slot)
                routes.add(
                    section.parts, section.number, style, records, partial(section.values, span)
                )
        return routes

    def textured_parts(self) -> Iterator[tuple[int, PreparedPart]]:
        """With the numbers of their calls."""
        for number, (_, model, payload) in enumerate(self.packed):
            yield from ((number, part) for part in model.textured if payload.size)

    def nearness(self, view: View, numbers: Array) -> Array:
        """The most pixels that a unit of the model may cover, in each of those calls."""
        nearness = np.zeros(len(self.packed))
        for number in set(numbers.tolist()):
            _, model, payload = self.packed[number]
            scale, offsets = float(stretch(payload.linear).max()), payload.position - view.eye
            nearest = math.sqrt(np.einsum("ij,ij->i", offsets, offsets).min())
            nearness[number] = scale * view.px_per_unit(
                max(nearest - model.radius * scale, view.near)
            )
        return nearness.take(numbers)

    def bounds(self) -> list[Array]:
        """[min, max] for each call that has instances."""
        corners = []
        for _, model, payload in self.packed:
            if payload.size:
                axes, radius = payload.position.T, model.radius * stretch(payload.linear).max()
                corners.append(np.array([axes.min(axis=1) - radius, axes.max(axis=1) + radius]))
        return corners
