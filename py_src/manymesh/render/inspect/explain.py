"""Says which path each part and instance took in the last frame, and why."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from manymesh.gpu.layout import Layout
from manymesh.model.model import Mesh
from manymesh.model.transform import Array, affine, determinants
from manymesh.render.assets.batch import BatchKey
from manymesh.render.assets.registry import ModelHandle, PreparedModel, PreparedPart, pivot_of
from manymesh.render.draw.payload import OPAQUE_WORD, Payload, general_layout, stretch, transformed
from manymesh.render.frame import FrameContext
from manymesh.render.retained import tags
from manymesh.render.retained.planner import Plan
from manymesh.render.retained.resident import Resident
from manymesh.render.retained.runs import classes_of, serial_window, slots_of
from manymesh.render.retained.slots import as_indices
from manymesh.scene.instances import InstanceSet
from manymesh.scene.reasons import DrawPath, Reason
from manymesh.scene.scene import Hit, Queued, Skipped


@dataclass(frozen=True)
class PartReport:
    """Some instances of one part, and how they were drawn. Equal keys share a `batch` number."""

    name: str
    group: str
    path: DrawPath
    reason: Reason
    instances: int = 0
    batch: int | None = None
    mesh: Mesh | None = None
    material: str = ""
    detail: str = ""
    key: BatchKey | None = field(default=None, repr=False)

    def split_from(self, other: "PartReport") -> list[str]:
        """The fields of the batch key that keep this part and another in separate batches."""
        return self.key.differences(other.key) if self.key and other.key else []

    def __str__(self) -> str:
        words = [f"{'/'.join(filter(None, (self.name, self.group)))}: {self.path} ({self.reason})"]
        if self.mesh is not None:
            words.append(f"{self.instances} x {len(self.mesh.indices)} triangles")
        words += [f"batch {self.batch}"] * (self.batch is not None)
        return ", ".join(filter(None, [*words, self.detail]))


class Explanation(list[PartReport]):
    def __str__(self) -> str:
        return "\n".join(map(str, self))


@dataclass(frozen=True)
class InstanceReport:
    """One instance. Its values are the committed ones, and None until its first upload."""

    name: str
    id: int | None
    drawn: bool
    pending: bool
    parts: Explanation
    level: int = 0
    matrix: Array | None = None
    color: tuple[float, ...] | None = None
    light: tuple[float, ...] | None = None  # Block and sky.
    layer: int | None = None
    attributes: dict[str, list[float]] = field(default_factory=dict)

    def __str__(self) -> str:
        state = ("drawn" if self.drawn else "not drawn") + ", an edit is pending" * self.pending
        title = self.name if self.id is None else f"{self.name}, id {self.id}"
        lines = [f"{title}: {state}", str(self.parts)]
        if self.matrix is not None:
            lines.append(f"color {self.color}, light {self.light}, layer {self.layer}")
            lines.append(np.array2string(self.matrix, precision=3, suppress_small=True))
        return "\n".join(lines)


class _Reporter:
    """Numbers the batches of one frame in the order in which they are met."""

    def __init__(self, frame: FrameContext) -> None:
        self.frame = frame
        self._numbers: dict[BatchKey, int] = {}

    def drawn(
        self, name: str, model: PreparedModel, count: int, layout: Layout, kind: int
    ) -> list[PartReport]:
        """`kind` is tags.TRANSLUCENT, tags.MIRRORED or 0."""
        reports = []
        for group, part in zip(model.groups, model.parts, strict=True):
            path, reason = part.path, part.reason
            if kind == tags.TRANSLUCENT and path is not DrawPath.SORTED:
                path, reason = DrawPath.SORTED, Reason.TRANSLUCENT_INSTANCE
            elif path is DrawPath.INSTANCED and not self.frame.instancing:
                path, reason = DrawPath.PER_OBJECT, Reason.INSTANCING_OFF
            key = part.batch.key._replace(
                instance_layout=layout if path is DrawPath.INSTANCED else None,
                mirrored=(kind == tags.MIRRORED) != part.mirrored,
            )
            if reason is Reason.TRANSLUCENT_INSTANCE:
                key = key._replace(blend=("blend", *key.blend[1:]))
            number = self._numbers.setdefault(key, len(self._numbers))
            reports.append(_report(name, group, part, path, reason, count, number, key))
        return reports


def _report(
    name: str,
    group: str,
    part: PreparedPart,
    path: DrawPath,
    reason: Reason,
    count: int,
    batch: int | None = None,
    key: BatchKey | None = None,
) -> PartReport:
    material = part.batch.material.name
    detail = "; ".join(map(str, part.texture.problems)) if part.texture else ""
    instances = count * part.copies
    return PartReport(name, group, path, reason, instances, batch, part.mesh, material, detail, key)


def _undrawn(name: str, model: PreparedModel, reason: Reason) -> list[PartReport]:
    return [
        _report(name, group, part, DrawPath.SKIPPED, reason, 0)
        for group, part in zip(model.groups, model.parts, strict=True)
    ]


def _kinds(payload: Payload) -> Array:
    mirrored = (determinants(payload.linear) < 0) * tags.MIRRORED
    kinds = np.where(payload.color < OPAQUE_WORD, tags.TRANSLUCENT, mirrored)
    return np.broadcast_to(kinds, payload.size)


def _why_undrawn(resident: Resident, slots: Array) -> Reason:
    flags = resident.tags.flags[slots]
    if not resident.store.count:
        return Reason.EMPTY
    if not (flags & tags.ARRIVED).any():
        return Reason.PENDING
    if not (resident.tags.words[slots] & tags.CLASS_MASK).any():
        return Reason.HIDDEN
    if not classes_of(resident.tags.words[slots], serial_window(resident)).any():
        return Reason.OVER_DRAW_LIMIT
    return Reason.CULLED


def _drawn_slots(resident: Resident, plan: Plan) -> Array:
    found = [slots_of(resident, each, serial_window(resident)) for each in plan.found]
    return np.concatenate([np.zeros(0, np.intp), *found])


def _set_reports(reporter: _Reporter, resident: Resident, slots: Array) -> list[PartReport]:
    flags, name, reports = resident.tags.flags[slots], resident.instances.name, []
    kinds = np.where(flags & tags.TRANSLUCENT, tags.TRANSLUCENT, flags & tags.MIRRORED)
    levels = (flags & tags.LEVEL) >> tags.LEVEL_SHIFT
    for level, model in enumerate(resident.models):
        counts = np.bincount(kinds[levels == level].astype(np.intp)).tolist()
        for kind, count in enumerate(counts):
            if count:
                reports += reporter.drawn(name, model, count, resident.snapshot.layout, kind)
    return reports or _undrawn(name, resident.models[0], Reason.OTHER_LOD)


def _call_reports(
    reporter: _Reporter, call: Queued, model: PreparedModel, payload: Payload
) -> list[PartReport]:
    frame, kinds = reporter.frame, _kinds(payload)
    if not payload.size:
        return _undrawn(call.name, model, Reason.HIDDEN if call.count else Reason.EMPTY)
    if frame.culling and call.cull:
        centres = (payload.position - frame.view.eye).T
        kinds = kinds[frame.view.sees_spheres(centres, stretch(payload.linear) * model.radius)]
    layout = general_layout(payload.widths, any(part.batch.needs_serial for part in model.parts))
    reports = []
    for kind, count in enumerate(np.bincount(kinds.astype(np.intp)).tolist()):
        if count:
            reports += reporter.drawn(call.name, model, count, layout, kind)
    return reports or _undrawn(call.name, model, Reason.CULLED)


def _frame_reports(reporter: _Reporter) -> Explanation:
    frame, reports = reporter.frame, Explanation()
    for planner, plan in zip(frame.planners, frame.main_plans, strict=False):
        resident = planner.resident
        if len(slots := _drawn_slots(resident, plan)):
            reports += _set_reports(reporter, resident, slots)
        else:
            reason = _why_undrawn(resident, np.arange(resident.slots.used))
            reports += _undrawn(resident.instances.name, resident.models[0], reason)
    planned = {planner.resident.instances for planner in frame.planners}
    for instances in frame.scene.sets:
        for group in () if instances.shown or instances in planned else instances.model.groups:
            reports.append(PartReport(instances.name, group, DrawPath.SKIPPED, Reason.HIDDEN))
    for call in frame.queued.calls if frame.queued else ():
        reports += _call_reports(reporter, *call)
    return reports


def parts(frame: FrameContext | None, skipped: list[Skipped]) -> Explanation:
    if frame is None:
        return Explanation()
    reports = _frame_reports(_Reporter(frame))
    for name, reason, detail in skipped:
        reports.append(PartReport(name, "", DrawPath.SKIPPED, reason, detail=detail))
    return reports


def instance(frame: FrameContext | None, what: Hit | InstanceSet, id: int | None) -> InstanceReport:
    if frame is None:
        raise ValueError("there is nothing to explain until a frame has been rendered")
    if not isinstance(what, Hit) and (id is None or not isinstance(what, InstanceSet)):
        raise ValueError(f"explain takes nothing, a hit, or a set and an id; got {what!r}, {id!r}")
    reporter = _Reporter(frame)
    _frame_reports(reporter)  # So that batches have the same numbers as in the whole frame's.
    if isinstance(what, InstanceSet):
        return _retained_instance(reporter, what, id)
    if what.set is not None:
        return _retained_instance(reporter, what.set, what.id)
    call, _, model, _, payload = what._source
    reports = Explanation(_call_reports(reporter, call, model, payload))
    values = _values(payload, pivot_of(call.model))
    return InstanceReport(call.name, None, True, False, reports, **values)


def _retained_instance(reporter: _Reporter, instances: InstanceSet, id: Any) -> InstanceReport:
    frame, name = reporter.frame, instances.name
    if instances not in frame.scene.sets:
        raise ValueError(f"{instances!r} is not in the scene that was last rendered")
    if np.size(id) != 1:
        raise ValueError(f"explain takes one id; got {np.size(id)}")
    id = np.ravel(id).item()  # `append` gives even one id as an array.
    cells = instances._store.cells_of([id])
    planned = zip(frame.planners, frame.main_plans, strict=False)
    resident, plan = next(
        ((each.resident, plan) for each, plan in planned if each.resident.instances is instances),
        (None, None),
    )
    if resident is None or plan is None:
        reason = Reason.PENDING if instances.shown else Reason.HIDDEN
        detail = ""
        for model, _ in instances._levels:
            if isinstance(model, ModelHandle) and model.reason is not None:
                reason, detail = Reason.STALE_HANDLE, model.reason
        report = PartReport(name, "", DrawPath.SKIPPED, reason, detail=detail)
        return InstanceReport(name, id, False, reason is Reason.PENDING, Explanation([report]))
    slot = as_indices(resident.slots.slots_of(cells))
    flags = int(resident.tags.flags[slot[0]])
    level = (flags & tags.LEVEL) >> tags.LEVEL_SHIFT
    if slot[0] in _drawn_slots(resident, plan):
        reports = _set_reports(reporter, resident, slot)
    else:
        reports = _undrawn(name, resident.models[0], _why_undrawn(resident, slot))
    snapshot = resident.snapshot
    values = _values(snapshot.payload(slot), snapshot.pivot) if flags & tags.ARRIVED else {}
    drawn = any(report.path is not DrawPath.SKIPPED for report in reports)
    pending = bool(resident.pending.dirty[slot[0]])
    return InstanceReport(name, int(id), drawn, pending, Explanation(reports), level, **values)


def _values(payload: Payload, pivot: Array | None) -> dict[str, Any]:
    position = payload.position
    if pivot is not None:
        position = position - transformed(payload.linear, pivot).T
    color, light = (np.array(words[:1]).view(np.uint8).tolist() for words in payload[2:4])
    return {
        "matrix": affine(payload.linear, position)[0],
        "color": tuple(round(byte / 255, 3) for byte in color),
        "light": (round(light[0] / 17, 2), round(light[1] / 17, 2)),
        "layer": light[2] + 256 * light[3],
        "attributes": {name: values[0].tolist() for name, values in payload.custom.items()},
    }
