"""Says which path each part and instance took in the last frame, and why."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from manymesh.gpu.layout import Layout
from manymesh.model.choice import ModelChoice
from manymesh.model.model import Mesh, Model
from manymesh.model.transform import Array, affine, transformed
from manymesh.render.assets.batch import BatchKey
from manymesh.render.assets.pieces import Pieces
from manymesh.render.assets.registry import ModelHandle, PreparedModel, PreparedPart
from manymesh.render.draws import classes
from manymesh.render.draws.payload import Payload
from manymesh.render.draws.routing import path_of
from manymesh.render.draws.tints import Tint, batch_tint
from manymesh.render.frame import Frame
from manymesh.render.inspect.picking import QueuedHit
from manymesh.render.sets.runs import classes_of, slots_of
from manymesh.render.sets.set import RenderSet
from manymesh.render.viewpoint import Viewpoint
from manymesh.scene.reasons import DrawPath, Reason
from manymesh.scene.scene import Hit
from manymesh.scene.sets.fields import FIELDS
from manymesh.scene.sets.instances import InstanceSet
from manymesh.scene.sets.rows import as_indices

Drawn = tuple[Frame, Viewpoint]
"""A frame, and its main view."""
Drafted = dict[RenderSet, str]
"""What a draft has left out of some sets. The reports are of the picture that it stands for."""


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
    tint: Tint = field(default=(0, 0, 0), repr=False)  # Its colour in the "batch" view mode.

    def split_from(self, other: "PartReport") -> list[str]:
        """The fields of the batch key that keep this part and another in separate batches."""
        return self.key.differences(other.key) if self.key and other.key else []

    def __str__(self) -> str:
        words = [f"{'/'.join(filter(None, (self.name, self.group)))}: {self.path} ({self.reason})"]
        if self.mesh is not None:
            words.append(f"{self.instances} x {self.mesh.primitives} {self.mesh.shape}")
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

    def __init__(self, frame: Frame, viewpoint: Viewpoint, drafted: Drafted) -> None:
        self.frame, self.drafted = frame, drafted
        self.plans = {each: planner.plan for each, planner in viewpoint.planners.items()}
        self._numbers: dict[BatchKey, int] = {}

    def drawn(
        self,
        name: str,
        model: PreparedModel,
        count: int,
        layout: Layout | None,
        number: int,
        choice: Array | None = None,
    ) -> list[PartReport]:
        """`count` instances of class `number`. In a many-mesh set, `choice` has their models."""
        reports = []
        merged = {part: len(whole.members) for whole in model.drawn for part in whole.members}
        for group, part in zip(model.groups, model.parts, strict=True):
            path, reason = path_of(part, number, self.frame.options.instancing)
            key = part.batch.key._replace(
                instance_layout=layout if path is DrawPath.INSTANCED else None,
                mirrored=classes.is_mirrored(number) != part.mirrored,
            )
            if reason is Reason.TRANSLUCENT_INSTANCE:
                key = key._replace(blend=("blend", *key.blend[1:]))
            batch = self._numbers.setdefault(key, len(self._numbers))
            report = _report(name, group, part, path, reason, count, batch, key)
            if part in merged and path is DrawPath.INSTANCED:
                report = _with_detail(report, f"one of {merged[part]} parts merged into one draw")
            if part.pieces and choice is not None:
                reports += _piece_reports(report, part.pieces, choice)
            else:
                reports.append(report)
        return reports


def _with_detail(report: PartReport, detail: str) -> PartReport:
    return replace(report, detail="; ".join(filter(None, (report.detail, detail))))


def _piece_reports(whole: PartReport, pieces: Pieces, choice: Array) -> list[PartReport]:
    """One instance has a report for each of its parts. Many have one for all their meshes."""
    _, shown = pieces.of(choice)
    if len(choice) == 1:
        parts = Counter((pieces.group_of_piece[each], pieces.mesh(each)) for each in shown.tolist())
        return [replace(whole, group=g, mesh=m, instances=n) for (g, m), n in parts.items()]
    meshes = np.count_nonzero(np.bincount(pieces.mesh_of_piece[shown]))
    detail = f"{len(shown)} copies of {meshes} meshes, from one buffer"
    report = _with_detail(replace(whole, mesh=None, instances=len(shown)), detail)
    return [report] if len(shown) else []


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
    detail = "; ".join(str(each) for texture, _ in part.images for each in texture.problems)
    instances = count * part.copies
    about = part.mesh, material, detail, key, batch_tint(part.batch.number)
    return PartReport(name, group, path, reason, instances, batch, *about)


def _undrawn(name: str, model: PreparedModel, reason: Reason) -> list[PartReport]:
    return [
        _report(name, group, part, DrawPath.SKIPPED, reason, 0)
        for group, part in zip(model.groups, model.parts, strict=True)
    ]


def _counted(numbers: Array) -> list[tuple[int, int]]:
    """Each class that occurs and how often, the translucent one last."""
    counts = np.bincount(numbers.astype(np.intp)).tolist()
    found = [(number, count) for number, count in enumerate(counts) if count and number]
    return sorted(found, key=lambda each: each[0] == classes.SORTED)


def _why_undrawn(render_set: RenderSet, slots: Array) -> Reason:
    flags = render_set.replica.tags.flags[slots]
    if not render_set.replica.store.count:
        return Reason.EMPTY
    if not (flags & classes.ARRIVED).any():
        return Reason.PENDING
    if not classes.of_flags(flags).any() or not len(render_set.replica.snapshot.kept(slots)):
        return Reason.HIDDEN
    return Reason.CULLED if classes_of(render_set, slots).any() else Reason.OVER_DRAW_LIMIT


def _levels_drawn(reporter: _Reporter, render_set: RenderSet) -> Array:
    """Each slot's level of detail, given or automatic; -1 if it was not drawn."""
    flags = render_set.replica.tags.flags
    levels = np.full(len(flags), -1, np.int8)
    for found in reporter.plans[render_set].found:
        slots = slots_of(render_set, found)
        levels[slots] = found.rung or classes.levels(flags[slots])
    return levels


def _reports(
    reporter: _Reporter, name: str, models: list[PreparedModel], render_set: RenderSet, among: Array
) -> list[PartReport]:
    """On the instances in some slots of a set."""
    replica, reports, levels = render_set.replica, [], _levels_drawn(reporter, render_set)
    if not len(slots := replica.snapshot.kept(among[levels[among] >= 0])):
        return _undrawn(name, models[0], _why_undrawn(render_set, among))
    numbers, levels = classes.of_flags(replica.tags.flags[slots]), levels[slots]
    layout, detail = replica.gpu.layout if replica.gpu else None, render_set.detail
    for level, model in enumerate(detail.models if detail else models):
        note = f"automatic level {level}: {model.triangles} of {models[0].triangles} triangles"
        for number, count in _counted(numbers[levels == level]):
            choice = replica.snapshot.choice
            if choice is not None:
                choice = choice[slots[(levels == level) & (numbers == number)]]
            own = reporter.drawn(name, model, count, layout, number, choice)
            reports += [_with_detail(each, note) for each in own] if detail and level else own
    reports = [_with_detail(each, reporter.drafted.get(render_set, "")) for each in reports]
    return reports or _undrawn(name, models[0], Reason.OTHER_LOD)


def _frame_reports(reporter: _Reporter) -> Explanation:
    frame, reports = reporter.frame, Explanation()
    retained = {each.member.instances: each for each in frame.sets.shown if each.member}
    for instances, each in retained.items():
        slots = np.arange(each.replica.slots.used)
        reports += _reports(reporter, instances.name, each.models, each, slots)
    for instances in frame.scene.sets:
        for group in () if instances.shown or instances in retained else instances.model.groups:
            reports.append(PartReport(instances.name, group, DrawPath.SKIPPED, Reason.HIDDEN))
    for call, model, pooled, cells in frame.placed:
        if pooled:
            slots = as_indices(pooled.replica.slots.slots_of(cells))
            reports += _reports(reporter, call.name, [model], pooled, slots)
        else:
            reports += _undrawn(call.name, model, Reason.EMPTY)
    return reports


def parts(drawn: Drawn | None, drafted: Drafted) -> Explanation:
    if drawn is None:
        return Explanation()
    frame, reports = drawn[0], _frame_reports(_Reporter(*drawn, drafted))
    for name, reason, detail in [*frame.skipped, *frame.sets.stale.values()]:
        reports.append(PartReport(name, "", DrawPath.SKIPPED, reason, detail=detail))
    return reports


def instance(
    drawn: Drawn | None, drafted: Drafted, what: Hit | InstanceSet, id: int | None
) -> InstanceReport:
    if drawn is None:
        raise ValueError("there is nothing to explain until a frame has been rendered")
    if not isinstance(what, Hit) and (id is None or not isinstance(what, InstanceSet)):
        raise ValueError(f"explain takes nothing, a hit, or a set and an id; got {what!r}, {id!r}")
    reporter = _Reporter(*drawn, drafted)
    _frame_reports(reporter)  # So that batches have the same numbers as in the whole frame's.
    if isinstance(what, InstanceSet):
        return _retained_instance(reporter, what, id)
    if not isinstance(what, QueuedHit):
        return _retained_instance(reporter, what.set, what.id)
    call, model, payload, number = what.origin
    layouts = (each.render_set for each in reporter.frame.placed if each.call is call)
    gpu = next((each.replica.gpu for each in layouts if each), None)
    reports = Explanation(reporter.drawn(call.name, model, 1, gpu.layout if gpu else None, number))
    values = _values(payload, model.pivot)
    return InstanceReport(call.name, None, True, False, reports, **values)


def _retained_instance(
    reporter: _Reporter, instances: InstanceSet | None, id: Any
) -> InstanceReport:
    frame = reporter.frame
    if instances is None or instances not in frame.contents.number_of:
        raise ValueError(f"{instances!r} is not in the scene that was last rendered")
    if np.size(id) != 1:
        raise ValueError(f"explain takes one id; got {np.size(id)}")
    id = np.ravel(id).item()  # `append` gives even one id as an array.
    name, number = instances.name, frame.contents.number_of[instances]
    member, render_set = frame.contents.members[number], frame.sets.by_number.get(number)
    cells = member.store.cells_of([id])
    if (
        render_set is None
        or render_set not in reporter.plans
        or any(as_indices(cells)[0] >= each.known_cells for each in render_set.overlays)
    ):
        reason = Reason.PENDING if instances.shown else Reason.HIDDEN
        detail = ""
        for model, _ in member.levels:
            if isinstance(model, ModelHandle) and model.reason is not None:
                reason, detail = Reason.STALE_HANDLE, model.reason
        report = PartReport(name, "", DrawPath.SKIPPED, reason, detail=detail)
        return InstanceReport(name, id, False, reason is Reason.PENDING, Explanation([report]))
    replica, segments = render_set.replica, render_set.segments  # A line has many segments.
    if segments and not len(cells := segments.cells_of(cells)):
        report = PartReport(name, "", DrawPath.SKIPPED, Reason.NOT_DRAWABLE)
        return InstanceReport(name, id, False, False, Explanation([report]))
    if replica.intake and replica.intake.waiting[cells].any():
        report = PartReport(name, "", DrawPath.SKIPPED, Reason.PENDING)
        return InstanceReport(name, id, False, True, Explanation([report]))
    slot = as_indices(replica.slots.slots_of(cells))
    flags = int(replica.tags.flags[slot[0]])
    given_level = classes.levels(replica.tags.flags[slot]).item(0)
    level = max(given_level, _levels_drawn(reporter, render_set).item(slot[0]))
    reports, snapshot = (
        _reports(reporter, name, render_set.models, render_set, slot),
        replica.snapshot,
    )
    payload = snapshot.payload(slot) if flags & classes.ARRIVED else None
    values = _values(payload, snapshot.pivot) if payload else {}
    if payload and frame.planes and _is_cut_away(frame, payload, snapshot.pivot, instances.model):
        cut = {"path": DrawPath.SKIPPED, "reason": Reason.CUT_AWAY, "instances": 0, "batch": None}
        reports = [replace(each, **cut) if each.instances else each for each in reports]  # type: ignore[arg-type]
    drawn = any(report.path is not DrawPath.SKIPPED for report in reports)
    pending = replica.are_pending(slot)
    return InstanceReport(name, int(id), drawn, pending, Explanation(reports), level, **values)


def _is_cut_away(frame: Frame, payload: Payload, pivot: Array | None, model: Model) -> bool:
    """Whether nothing is left of an instance, or of any segment of a line."""
    from manymesh.scene.reach import model_reach

    position = _positions(payload, pivot)
    linear = np.broadcast_to(payload.linear, (len(position), 3, 3))
    if isinstance(model, ModelChoice) and payload.choice is not None:
        model = model.models[payload.choice[0]]
    is_gone = np.zeros(len(position), bool)
    for plane in frame.planes:
        depth = 0 if plane.whole else model_reach(model, -np.array(plane.normal) @ linear)
        is_gone |= plane.heights(position) > depth
    return bool(is_gone.all())


def _positions(payload: Payload, pivot: Array | None) -> Array:
    if pivot is None:
        return payload.position
    own = pivot if payload.choice is None else pivot[payload.choice]
    position: Array = payload.position - transformed(payload.linear, own).T
    return position


def _values(payload: Payload, pivot: Array | None) -> dict[str, Any]:
    position = _positions(payload, pivot)
    color, light, (layer,) = (
        payload.value_of(FIELDS[name], 0).tolist() for name in ("color", "light", "layer")
    )
    return {
        "matrix": affine(payload.linear, position)[0],
        "color": tuple(round(byte / 255, 3) for byte in color),
        "light": (round(light[0] / 17, 2), round(light[1] / 17, 2)),
        "layer": int(layer),
        "attributes": {name: values[0].tolist() for name, values in payload.custom.items()},
    }
