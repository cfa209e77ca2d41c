"""Gathers a frame's `scene.draw` calls into payloads, and packs them into one upload.

Every part that the same calls draw shares one payload, so a car's matrix is sent once however
many parts ride on it, and each (batch, mesh) pair is one draw however many calls named it.
"""

from typing import Any

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.assets.batch import Variant
from manymesh.render.assets.registry import PreparedModel, PreparedPart, Registry
from manymesh.render.draw.fallback import Loose, Style, mirrored_rows
from manymesh.render.draw.payload import (
    OPAQUE_WORD,
    Payload,
    as_words,
    color_bytes,
    general_layout,
    join,
    light_bytes,
    stretch,
    transformed,
)
from manymesh.render.draw.stream import Stream
from manymesh.render.draw.submit import PartDraw
from manymesh.render.view import View
from manymesh.scene.fields import ATTRIBUTE, DEFAULTS
from manymesh.scene.reasons import DrawPath
from manymesh.scene.scene import Queued

_WHITE = as_words(color_bytes(DEFAULTS["color"]))
_DAYLIGHT = as_words(light_bytes(DEFAULTS["light"], DEFAULTS["layer"]))
_PLAIN, _MIRRORED, _FADED = range(3)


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
    payload = Payload(
        position,
        columns["linear"],
        as_words(color_bytes(columns["color"])) if "color" in columns else _WHITE,
        light,
        np.arange(call.count, dtype=np.uint32),
        {name[1:]: values for name, values in columns.items() if name[0] == ATTRIBUTE},
    )
    if "visible" in columns:
        return payload.take(np.flatnonzero(np.broadcast_to(columns["visible"], call.count)))
    return payload


class Section:
    """Instances of one kind (plain, mirrored or faded) that draw the same parts."""

    def __init__(
        self, parts: list[PreparedPart], kind: int, payload: Payload, radius: float, weight: int
    ) -> None:
        self.parts, self.kind, self.payload = parts, kind, payload
        self.radius = radius  # Infinite if it must not be culled.
        self.weight = weight  # What each row adds to instances_drawn.
        self.layout = general_layout(payload.widths, any(p.batch.needs_serial for p in parts))
        self.first = -1  # Where it lies in the stream.
        self.seen_in_main = payload.size
        self._radii: Array | None = None

    def seen_by(self, view: View) -> Array:
        if self._radii is None:
            self._radii = stretch(self.payload.linear) * self.radius
        return view.sees_spheres(self.payload.position.T - np.array(view.eye)[:, None], self._radii)

    def put_seen_first(self, view: View, near_first: bool) -> None:
        """Makes what the main view sees one run. For shadows, the nearest of the rest follow."""
        seen = self.seen_by(view)
        self.seen_in_main = int(np.count_nonzero(seen))
        if self.seen_in_main == self.payload.size:
            return
        rest = np.flatnonzero(~seen)
        if near_first:
            offsets = self.payload.position[rest] - view.eye
            rest = rest[np.argsort(np.einsum("ij,ij->i", offsets, offsets))]
        self.payload = self.payload.take(np.concatenate([np.flatnonzero(seen), rest]))
        self._radii = None


class QueuedFrame:
    def __init__(
        self, calls: list[Queued], registry: Registry, stream: Stream, view: View, frame: int
    ) -> None:
        self._stream, self._main_view = stream, view
        self.calls: list[tuple[Queued, PreparedModel, Payload]] = []
        for call in calls:
            model = registry.prepare(call.model, frame)
            self.calls.append((call, model, payload_of(call, registry.pivots[call.model])))

        callers_of_part: dict[Any, list[int]] = {}
        for number, (_, model, payload) in enumerate(self.calls):
            widths = payload.widths
            for part in model.parts if payload.size else ():
                callers_of_part.setdefault((part, widths), []).append(number)
        parts_of_callers: dict[tuple[int, ...], list[PreparedPart]] = {}
        for (part, _), callers in callers_of_part.items():
            parts_of_callers.setdefault(tuple(callers), []).append(part)

        self.sections: list[Section] = []
        for callers, parts in parts_of_callers.items():  # type: ignore[assignment]
            self._add_sections([self.calls[number] for number in callers], parts)

    def _add_sections(
        self, calls: list[tuple[Queued, PreparedModel, Payload]], parts: list[PreparedPart]
    ) -> None:
        payload = join([payload for _, _, payload in calls])
        radius = max(model.radius if call.cull else np.inf for call, model, _ in calls)
        # An instance whose parts fall in several sections counts with its first part.
        weight = max(model.copies * (model.parts[0] in parts) for _, model, _ in calls)
        mirrored, faded = mirrored_rows(payload), payload.color < OPAQUE_WORD
        if not np.count_nonzero(mirrored) and not np.count_nonzero(faded):
            self.sections.append(Section(parts, _PLAIN, payload, radius, weight))
            return
        kinds = np.where(faded, _FADED, mirrored)
        for kind in _PLAIN, _MIRRORED, _FADED:
            if len(rows := np.flatnonzero(kinds == kind)):
                self.sections.append(Section(parts, kind, payload.take(rows), radius, weight))

    def pack(self, culling: bool, instancing: bool, shadows: bool) -> None:
        self._stream.restart()
        for section in self.sections:
            if culling and section.radius < np.inf:
                section.put_seen_first(self._main_view, shadows)
            instanced = any(part.path is DrawPath.INSTANCED for part in section.parts)
            if instancing and instanced and section.kind != _FADED:
                section.first, records = self._stream.reserve(section.layout, section.payload.size)
                section.payload.pack(records, self._main_view.eye)

    def queue(
        self,
        view: View,
        culling: bool,
        style: Style,
        draws: list[PartDraw],
        per_object: list[Loose],
        translucent: list[Loose],
    ) -> int:
        """Adds what the view sees to the three lists, and returns how many instances that is."""
        instances = 0
        for section in self.sections:
            if section.kind == _FADED and "DEPTH_ONLY" in style.defines:
                continue
            start, stop = 0, section.payload.size
            if view is self._main_view:
                stop = section.seen_in_main
            elif culling and section.radius < np.inf:
                seen = np.flatnonzero(section.seen_by(view))
                start, stop = (int(seen[0]), int(seen[-1]) + 1) if len(seen) else (0, 0)
            if not (count := stop - start):
                continue
            instances += count * section.weight
            runs = np.array([[section.first + start, count]], np.int32)
            payload = section.payload if count == section.payload.size else None
            for part in filter(style.draws, section.parts):
                if part.path is DrawPath.INSTANCED and section.first >= 0:
                    draws.append(self._instanced(section, part, runs, count, style))
                    continue
                if payload is None:
                    payload = section.payload.take(np.arange(start, stop))
                is_sorted = section.kind == _FADED or part.path is DrawPath.SORTED
                (translucent if is_sorted else per_object).append((part, payload))
        return instances

    def _instanced(
        self, section: Section, part: PreparedPart, runs: Array, count: int, style: Style
    ) -> PartDraw:
        winding = (section.kind == _MIRRORED) != part.mirrored
        variant = Variant(section.layout, style.defines, winding, part.placements is not None)
        return PartDraw(
            part,
            part.batch.pipeline(variant),
            self._stream.vertex_array(part.buffers, section.layout, part.copies),
            self._main_view.eye,
            count * part.copies,
            runs,
            uniforms=style.tint(part.path, part.batch),
        )
