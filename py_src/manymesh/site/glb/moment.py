"""What a scene shows at its present time, as copies of plain meshes, and as points and lines."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from manymesh.model.choice import ModelChoice
from manymesh.model.lettering import Lettering
from manymesh.model.material import Material
from manymesh.model.model import Mesh, Model, Part
from manymesh.model.transform import Array, compose
from manymesh.scene.columns.column import Column
from manymesh.scene.columns.steps import keys_of
from manymesh.scene.contents import Contents, Member, Queued
from manymesh.scene.sets.data import Data
from manymesh.scene.sets.fields import DEFAULTS, FIELDS
from manymesh.scene.sets.fields.clips import POSING_FIELDS
from manymesh.scene.sets.fields.paths import PATH, PATH_COLOR, point_counts, unpacked
from manymesh.scene.sets.motion.posing import plays_poses, stance_of
from manymesh.scene.sets.rows import as_indices
from manymesh.scene.sets.surface.part import SurfacePart
from manymesh.site.glb.copies import Copies, alike, linear_rgba
from manymesh.site.glb.surface import surface_as_shown

Columns = Mapping[str, Array]
"""Fields in the world's space, with a row for each instance."""

_SHOWN = "position", "linear", "color", "light", "layer", *POSING_FIELDS
_BOX_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T


class Marks(NamedTuple):
    name: str
    shape: str
    position: Array  # Of each point, or of the two ends of each line.
    color: Array  # Linear RGBA.
    material: Material


Shapes = Iterator[Copies | Marks]


class Moment:
    def __init__(self, contents: Contents, lose: Callable[[str], None]) -> None:
        self._contents, self._lose = contents, lose
        self._surface_cuts = [plane for plane in contents.planes if not plane.whole]

    def shapes(self) -> Shapes:
        for member in self._contents.members.values():
            if member.instances.shown:
                yield from self._of_set(member)
        for call in self._contents.frame.calls:
            if isinstance(call, Queued):
                given = {**DEFAULTS, **call.columns}
                columns = {name: _spread(given[name], call.count) for name in (*_SHOWN, "visible")}
                shown = self._shown(columns["visible"], columns["position"])
                yield from self._of_model(call.name, call.model, _taken(columns, shown))

    def _of_set(self, member: Member) -> Shapes:
        (instances, store, ((model, _), *_)), time = member, self._contents.time
        cells = as_indices(store.living_cells())[: instances.draw_limit]
        cells = cells[store.passing(cells)]
        columns = {"linear": store.linear(cells)}
        for name in {*_SHOWN, "visible", "mesh"} - {"linear"}:
            is_own = name in store.fields
            columns[name] = (
                store.read(name, cells) if is_own else _spread(DEFAULTS[name], len(cells))
            )
        if store.motion and store.motion.moves:
            columns |= _taken(store.motion.world(time), cells)
        is_colored = bool(store.data and store.data.coloring)
        if is_colored:
            values = store.data.column(store.data.coloring.column).take(cells)
            columns["color"] = np.hstack([colors_by(store.data, values), columns["color"][:, 3:]])
        shown = self._shown(columns["visible"], columns["position"])
        cells, columns = cells[shown], _taken(columns, shown)
        if not len(cells):
            return
        if PATH in store.fields:
            paths, colors = store.read(PATH, cells), store.read(PATH_COLOR, cells)
            lines = _lines(paths, colors, columns, is_colored)
            yield from self._uncut(Marks(instances.name, "lines", *lines, model.parts[0].material))
        elif store.surface:
            if member.data.coloring:
                columns["color"] = np.maximum(columns["color"], (1, 1, 1, 0))
            still = surface_as_shown(cast(SurfacePart, model.parts[0]), time, self._lose)
            yield from self._of_model(instances.name, still, columns)
        elif isinstance(model, ModelChoice):
            for rows in alike(columns["mesh"][:, None]):
                own = model.models[columns["mesh"][rows[0]]]
                yield from self._of_model(instances.name, own, _taken(columns, rows))
        else:
            if model.rig:
                moment = store.motion.animation.moment(time) if plays_poses(store) else None
                columns["moves"] = stance_of(store, model.rig, cells, moment).moves(model.rig)
            yield from self._of_model(instances.name, model, columns)

    def _shown(self, visible: Array, position: Array) -> Array:
        for plane in self._contents.planes:
            visible = visible & (plane.heights(position) <= 0) if plane.whole else visible
        return np.flatnonzero(visible)

    def _of_model(self, name: str, model: Model, columns: Columns) -> Shapes:
        if not len(columns["position"]):
            return
        if (columns["light"] != DEFAULTS["light"]).any():
            self._lose("each instance's light")
        own = (
            columns["linear"],
            columns["position"],
            linear_rgba(columns["color"]),
            columns["layer"],
        )
        for parts in self._together(model):
            copies, first = Copies(name, parts, *own), parts[0]
            if model.rig and "moves" in columns:
                moves = columns["moves"][:, model.rig.link_of(first.group)]
                copies = copies.moved(compose(moves[:, 3:], np.ones((1, 3)), float), moves[:, :3])
            for posed in self._posed(copies, columns) if first.mesh.clips else [copies]:
                placed = posed.placed(first)
                is_marks = first.mesh.shape in ("points", "lines")
                yield from self._uncut(_marks(placed)) if is_marks else self._not_cut_away(placed)

    def _together(self, model: Model) -> list[list[Part]]:
        """Parts that can be one mesh in the file."""
        groups: dict[object, list[Part]] = {}
        for part in model.parts:
            if isinstance(part.material.texture, Lettering):
                self._lose("the text on displays")
                continue
            is_plain = part.placements is None and part.mesh.shape == "triangles"
            key = (part.group, bool(part.mesh.clips)) if is_plain else part
            groups.setdefault(key, []).append(part)
        return [*groups.values()]

    def _posed(self, copies: Copies, columns: Columns) -> Iterator[Copies]:
        """Only those that are at the same point of the same clip can share a mesh."""
        playing = np.hstack([FIELDS[name].pack(columns[name]) for name in POSING_FIELDS])
        for rows in alike(playing):
            meshes = (
                _played(part.mesh, playing[rows[0]], self._contents.time) for part in copies.parts
            )
            parts = [
                replace(part, mesh=mesh) for part, mesh in zip(copies.parts, meshes, strict=True)
            ]
            yield copies.take(rows)._replace(parts=parts)

    def _not_cut_away(self, copies: Copies) -> Shapes:
        corners = np.vstack([part.mesh.bounds[_BOX_CORNERS, [0, 1, 2]] for part in copies.parts])
        for plane in self._surface_cuts:
            slopes = np.einsum("i,nij->nj", plane.normal, copies.linear)
            heights = plane.heights(copies.position)[:, None] + slopes @ corners.T
            is_kept = heights.min(axis=1) <= 0
            if (is_kept & (heights.max(axis=1) > 0)).any():
                self._lose("the cuts through meshes and lines, which are written whole")
            copies = copies.take(is_kept)
        if len(copies.position):
            yield copies

    def _uncut(self, marks: Marks) -> Shapes:
        ends = 2 if marks.shape == "lines" else 1
        for plane in self._surface_cuts:
            is_hidden = plane.heights(marks.position).reshape(-1, ends) > 0
            if (is_hidden[:, 0] != is_hidden[:, -1]).any():
                self._lose("the cuts through meshes and lines, which are written whole")
            kept = (~is_hidden.all(axis=1)).repeat(ends)
            marks = marks._replace(position=marks.position[kept], color=marks.color[kept])
        if len(marks.position):
            yield marks


def colors_by(data: Data, values: Column) -> Array:
    """(N, 3) sRGB, by its colouring."""
    assert data.scale
    words = data.scale.steps().at(keys_of(values))
    colors: Array = words.view(np.uint8).reshape(-1, 4)[:, :3] / np.float32(255)
    return colors


def _spread(rows: Array, count: int) -> Array:
    return np.broadcast_to(rows, (count, *rows.shape[1:]))


def _taken(columns: Columns, rows: Array) -> dict[str, Array]:
    """A field that is the same for all stays so, and takes no room."""
    return {
        name: each[rows] if each.strides[0] else _spread(each[:1], len(rows))
        for name, each in columns.items()
    }


def _marks(copies: Copies) -> Marks:
    """Programs instance only triangles, so each copy gets points of its own."""
    (part,) = copies.parts
    mesh: Any = part.mesh
    is_lines = mesh.shape == "lines"
    points, colors = (mesh.ends, mesh.end_colors) if is_lines else (mesh.positions, mesh.colors)
    placed = np.einsum("nij,vj->nvi", copies.linear, points) + copies.position[:, None]
    own = np.ones((len(points), 4), np.float32) if colors is None else linear_rgba(colors)
    tinted = (copies.color[:, None] * own).reshape(-1, 4)
    return Marks(copies.name, mesh.shape, placed.reshape(-1, 3), tinted, part.material)


def _lines(
    paths: Array, by_point: Array, columns: Columns, is_colored: bool
) -> tuple[Array, Array]:
    """The two ends of each of their straight pieces, and the colours there."""
    counts = point_counts(paths, PATH)
    line = np.arange(len(paths)).repeat(counts)
    points = np.einsum("nij,nj->ni", columns["linear"][line], unpacked(paths, PATH))
    points, colors = points + columns["position"][line], columns["color"][line]
    has_own = point_counts(by_point, PATH_COLOR) == counts
    channels = slice(3 if is_colored else 0, 4)
    colors[has_own[line], channels] = unpacked(by_point[has_own], PATH_COLOR)[:, channels] / 255
    is_solid = ~np.isnan(points.sum(axis=1))
    starts = np.flatnonzero((line[1:] == line[:-1]) & is_solid[1:] & is_solid[:-1])
    ends = (starts[:, None] + np.arange(2)).ravel()
    return points[ends], linear_rgba(colors[ends])


def _played(skin: Any, playing: Array, time: float) -> Mesh:
    """A normal turns as the point at its tip does."""
    tips = copy(skin)
    vars(tips)["positions"] = skin.positions + skin.normals * np.ptp(skin.positions, axis=0).max()
    positions = skin.played(playing, time)
    return Mesh(
        positions, skin.indices, tips.played(playing, time) - positions, skin.uvs, skin.colors
    )
