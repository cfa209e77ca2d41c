"""Lays out `renderer.explain` for the page: every part, and the one that was clicked."""

from collections import Counter
from typing import Any

import numpy as np

from manymesh.app.mark import Mark
from manymesh.app.session import Session
from manymesh.model.color import srgb_from_linear
from manymesh.render.draws.tints import PATH_TINTS, PENDING_TINT, SENT_TINT
from manymesh.render.inspect.explain import InstanceReport, PartReport
from manymesh.render.renderer import Renderer
from manymesh.scene.panels.page import Page
from manymesh.scene.reasons import DrawPath
from manymesh.scene.scene import Hit

_HINT = "Click a part to see its path, batch and payload. Enter picks the centre of the view."


class Inspector:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._hit: Hit | None = None
        self._loads = 0  # A hit means nothing to a later run of the script.
        self._queued: InstanceReport | None = None
        self._mark: Mark | None = None

    def select(self, hit: Hit | None) -> None:
        self._hit, self._loads, self._queued = hit, self._session.loads, None
        self._mark = Mark(hit, self._session.showing) if hit and self._session.showing else None
        if hit and hit.set is None and self._session.showing:
            # It lasts one frame, so there will be nothing to ask about later.
            self._queued = self._session.showing.renderer.explain(hit)

    def outline(self) -> str:
        """An SVG path around the clicked part, where the last frame drew it."""
        showing = self._session.showing
        is_current = self._loads == self._session.loads
        return self._mark.outline(showing) if self._mark and showing and is_current else ""

    def sections(self) -> dict[str, dict[str, Any]]:
        showing, page = self._session.showing, Page()
        if showing is None or showing.draws_itself:
            page.note("Inspector", "This scene makes its own GL calls, so it has no parts.")
            return page.sections
        renderer = showing.renderer
        parts = renderer.explain()
        if self._loads != self._session.loads:
            self._hit = self._mark = None
        hit, report = self._hit, self._report(renderer)
        picked = None
        if hit is None or report is None:
            page.note("Selection", _HINT if hit is None else "That instance has been removed.")
        else:
            of_group = [each for each in report.parts if each.group == hit.group] or report.parts
            page.table("Selection", _facts(hit, report, of_group))
            picked = next((each for each in of_group if each.key), None)
        _show_parts(page, parts, hit)
        _show_batches(page, parts, picked)
        of_models = [problem for each in showing.scene.sets for problem in each.model.problems]
        if problems := [*renderer.problems, *of_models]:
            page.problems(dict.fromkeys(problems))
        stats = {name.replace("_", " "): f"{n:,}" for name, n in showing.stats().items()}
        page.table("Last frame", stats, folded=True)
        return page.sections

    def _report(self, renderer: Renderer) -> InstanceReport | None:
        hit, showing = self._hit, self._session.showing
        if hit is None or hit.set is None:
            return self._queued
        try:
            return renderer.explain(hit) if showing and hit.set in showing.scene.sets else None
        except IndexError:
            return None


def legend(renderer: Renderer) -> list[tuple[tuple[float, ...], str]]:
    """What each colour of the renderer's tint means, in sRGB."""
    tints: dict[tuple[float, ...], str] = {}
    if renderer.view_mode == "path":
        tints = {tint: str(path) for path, tint in PATH_TINTS.items()}
    elif renderer.view_mode == "uploads":
        tints = {PENDING_TINT: "pending", SENT_TINT: "just sent"}
    elif renderer.view_mode == "batch":
        numbers: dict[tuple[float, ...], set[int]] = {}
        for part in renderer.explain():
            if part.batch is not None:
                numbers.setdefault(part.tint, set()).add(part.batch)
        tints = {
            tint: f"batch {', '.join(map(str, sorted(each)))}" for tint, each in numbers.items()
        }
    return [
        (tuple(srgb_from_linear(np.array(tint)).tolist()), text) for tint, text in tints.items()
    ]


def _label(part: PartReport) -> str:
    return " / ".join(dict.fromkeys(filter(None, (part.name, part.group, part.material))))


def _path(part: PartReport) -> str:
    path = str(part.path) if part.path is DrawPath.INSTANCED else f"{part.path}: {part.reason}"
    return f"{path} ({part.detail})" if part.detail else path


def _facts(hit: Hit, report: InstanceReport, parts: list[PartReport]) -> list[tuple[str, Any]]:
    facts: list[tuple[str, Any]] = [("name", hit.name), ("group", hit.group or None)]
    facts += [("id", hit.id), ("key", hit.key)]
    if hit.set is None:
        facts.append(("queued", f"row {hit.index}, as of the click"))
    for part in parts:
        facts += [("material", part.material or None), ("path", part.path)]
        facts += [("reason", part.reason), ("detail", part.detail or None), ("batch", part.batch)]
        if (mesh := part.mesh) is not None:
            size = f"{mesh.primitives:,} {mesh.shape}, {len(mesh.positions):,} vertices"
            facts.append(("mesh", size))
    facts.append(("upload", "an edit is pending" if report.pending else None))
    facts.append(("LOD level", report.level or None))
    if report.matrix is not None and report.color and report.light:
        columns = [[f"{round(n, 3) + 0.0:.10g}" for n in each] for each in report.matrix.T.tolist()]
        padded = [[text.rjust(max(map(len, each))) for text in each] for each in columns]
        facts.append(("matrix", "\n".join(" ".join(row) for row in zip(*padded, strict=True))))
        facts.append(("colour", ", ".join(f"{each:g}" for each in report.color)))
        facts.append(("light", f"block {report.light[0]:g}, sky {report.light[1]:g}"))
        facts.append(("layer", report.layer or None))
        for name, values in report.attributes.items():
            facts.append((name, ", ".join(f"{each:.6g}" for each in values)))
    return [(name, value) for name, value in facts if value is not None]


def _show_parts(page: Page, parts: list[PartReport], hit: Hit | None) -> None:
    """Sets of one name that are drawn alike, such as a track's chunks, share a row."""
    copies: Counter[tuple[str, str, int | None, bool]] = Counter()
    for each in parts:
        selected = hit is not None and (each.name, each.group) == (hit.name, hit.group)
        copies[_label(each), _path(each), each.batch, selected] += each.instances
    rows = [(*key[:3], f"{count:,}") for key, count in copies.items()]
    marked = [row for row, key in enumerate(copies) if key[3]]
    page.table("Parts", rows, ("part", "path", "batch", "copies"), marked=marked)


def _show_batches(page: Page, parts: list[PartReport], picked: PartReport | None) -> None:
    """Says which fields of the key keep each batch apart from the selected one, or the first."""
    first_of_batch = {each.batch: each for each in reversed(parts) if each.key}
    batches = sorted(first_of_batch.values(), key=lambda each: each.batch or 0)
    if not batches:
        return
    reference = picked or batches[0]
    rows = [
        (each.batch, _label(each), ", ".join(each.split_from(reference)).replace("_", " "))
        for each in batches
    ]
    marked = [row for row, each in enumerate(batches) if each.key == reference.key]
    columns = ("batch", "first part", f"split from {reference.batch} by")
    page.table("Batches", rows, columns, marked=marked)
