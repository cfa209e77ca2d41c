"""A parsed OBJ's faces to meshes. The caller decides which faces make up each part."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from manymesh.formats import limits
from manymesh.formats.geometry import (
    Array,
    creased_normals,
    summed,
    triangle_crosses,
    unit,
    weld,
)
from manymesh.formats.marks import marks
from manymesh.formats.obj.parse import ObjFile
from manymesh.formats.polygons import triangulate
from manymesh.formats.steps import Progress, Steps
from manymesh.model.material import Material
from manymesh.model.model import Mesh, Part
from manymesh.model.problems import Problem


class PartTemplate(NamedTuple):
    """A part without its mesh. The default UV mapping turns OBJ's upward v downward."""

    group: str
    material: Material
    uv_scale: tuple[float, float] = (1, -1)
    uv_offset: tuple[float, float] = (0, 1)


def build_parts(
    obj: ObjFile, part_of_run: Sequence[int], templates: Sequence[PartTemplate], flat: bool = False
) -> Steps[list[Part]]:
    """One part for each template that a run names; -1 drops a run.

    With `flat`, faces without normals ignore their smoothing groups.
    """
    label = f"Building {obj.file}"
    limits.check(obj.file, len(templates), limits.PARTS, "pairs of group and material")
    offsets, tangled = triangulate(obj.positions, obj.corners[0], obj.sizes)
    if len(tangled):
        message = (
            f"line {obj.lines[tangled[0]]}: polygons that cross themselves or are too intricate "
            f"({len(tangled):,} in all) may be filled wrongly; export them as triangles"
        )
        obj.problems.append(Problem("warning", obj.file, message))
    corners = obj.corners
    if offsets.size > corners.shape[1]:
        corners = corners.take(offsets.ravel(), axis=1)
    del offsets
    vertices, uvs, _ = corners
    yield Progress(label, 0.15)
    normal_table, normals = _normals(obj, corners, flat)
    yield Progress(label, 0.55)

    run_faces = [run.stop - run.start for run in obj.runs]
    part_of = np.repeat(np.repeat(np.array(part_of_run, np.int32), run_faces), obj.sizes - 2)
    if (part_of[1:] < part_of[:-1]).any():
        order = np.argsort(part_of, kind="stable")
        part_of = part_of.take(order)
        vertices, uvs, normals = (
            each.reshape(-1, 3).take(order, axis=0).ravel() for each in (vertices, uvs, normals)
        )
    edges = 3 * np.searchsorted(part_of, np.arange(len(templates) + 1))
    uv_table = np.concatenate([obj.uvs, [(0, 0)]])  # Index -1 finds the last row.
    parts = []
    for template, start, stop in zip(templates, edges[:-1], edges[1:], strict=True):
        if start == stop:
            continue
        vertex, uv, normal = vertices[start:stop], uvs[start:stop], normals[start:stop]
        has_uvs = uv.max() >= 0
        kept, indices = weld(vertex, len(obj.positions), normal, *[uv] * int(has_uvs))
        yield Progress(label, 0.55 + 0.45 * (start + stop) / 2 / len(vertices))
        vertex = vertex.take(kept)
        mesh = Mesh(
            obj.positions.take(vertex, axis=0),
            indices.reshape(-1, 3),
            normal_table.take(normal.take(kept), axis=0),
            uv_table.take(uv.take(kept), axis=0) * template.uv_scale + template.uv_offset
            if has_uvs
            else None,
            None if obj.colors is None else _rgba(obj.colors.take(vertex, axis=0)),
        )
        parts.append(Part(mesh, template.material, template.group))
    return parts


def marks_mesh(obj: ObjFile, order: Array) -> Mesh:
    limits.check(obj.file, order.size, limits.TRIANGLES, "points and ends of lines")
    used = order.ravel()
    colors = None if obj.colors is None else _rgba(obj.colors[used])
    return marks(obj.positions[used], np.arange(len(used)).reshape(order.shape), colors)


def _rgba(colors: Array) -> Array | None:
    if np.isnan(colors).all():
        return None
    return np.column_stack([np.nan_to_num(colors, nan=1), np.ones(len(colors), np.float32)])


def _normals(obj: ObjFile, corners: Array, flat: bool) -> tuple[Array, Array]:
    """A table of unit normals, the file's and ours, and each triangle corner's row in it."""
    if not len(obj.normals) and not flat and obj.smoothing.max() < 0:
        table, index = creased_normals(obj.positions, corners[0].reshape(-1, 3))
        return np.ascontiguousarray(table), index.ravel()
    tables = [unit(obj.normals.T).T]
    missing = ~np.append(obj.normals.any(axis=1), False).take(corners[2]).reshape(-1, 3)
    index = corners[2].reshape(-1, 3).copy()
    if missing.any():
        triangles = corners[0].reshape(-1, 3)
        faces = np.repeat(np.arange(len(obj.sizes)), obj.sizes - 2)
        groups = np.zeros(len(faces), np.int32) if flat else obj.smoothing.take(faces)
        needy = missing[:, 0] | missing[:, 1] | missing[:, 2]
        for sign in (-1, 0, 1):
            chosen = needy & (np.sign(groups) == sign)
            if not chosen.any():
                continue
            rows = slice(None) if chosen.all() else np.flatnonzero(chosen)
            if sign < 0:
                table, made = creased_normals(obj.positions, triangles[rows])
            elif sign == 0:
                crosses = triangle_crosses(obj.positions, triangles[rows])
                table = unit(summed(crosses, faces[rows], len(obj.sizes))).T
                made = faces[rows, None]
            else:
                table, made = _grouped_normals(obj.positions, triangles[rows], groups[rows])
            index[rows] = np.where(missing[rows], made + sum(map(len, tables)), index[rows])
            tables.append(table)
    return np.ascontiguousarray(np.concatenate(tables)), index.ravel()


def _grouped_normals(positions: Array, triangles: Array, groups: Array) -> tuple[Array, Array]:
    """One normal for each vertex of each smoothing group."""
    kept, index = weld(triangles.ravel(), len(positions), np.repeat(groups, 3))
    index = index.reshape(-1, 3)
    crosses = triangle_crosses(positions, triangles)
    first, second, third = (summed(crosses, column, len(kept)) for column in index.T)
    return unit(first + second + third).T, index
