"""What the three formats have in common: a list of polygons, checked and made into parts."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from manymesh.formats import limits
from manymesh.formats.cloud import Cloud
from manymesh.formats.geometry import Array, are_usable, unit, usable
from manymesh.formats.marks import finite_only, marks_part
from manymesh.formats.polygons import triangulate
from manymesh.formats.shading import shaded_part
from manymesh.model.material import Material
from manymesh.model.model import Model, Part
from manymesh.model.problems import FormatError, Problem


def color_bytes(rgb: Array, alpha: Array | None = None) -> Array:
    """RGBA bytes from channels that run to 1 or 255, or to 65,535. NaN is full."""

    def levels(values: Array) -> Array:
        if values.dtype == np.uint8:
            return values
        largest = np.nan_to_num(values).max(initial=0)
        full = 255 if 1.001 < largest < 256 else 1 if largest < 256 else 65535
        scaled: Array = np.round(np.nan_to_num(values / full, nan=1).clip(0, 1) * 255)
        return scaled

    rgba = np.full((len(rgb), 4), 255, np.uint8)
    rgba[:, :3] = levels(rgb)
    # Scanners often leave every alpha at 0, and some tools write 1 for opaque beside bytes.
    if alpha is not None and np.nan_to_num(alpha).any():
        rgba[:, 3] = levels(alpha.astype(np.float64))
    return rgba


def _interest(colors: Array | None) -> int:
    """Of two sets of colours in a file, one is usually its exporter's plain default."""
    if colors is None or not len(colors):
        return 0
    return 3 if (colors != colors[0]).any() else 1 if len(set(colors[0, :3])) == 1 else 2


@dataclass
class Surface:
    """`corners` holds the polygons' vertex indices end to end. Colours are RGBA bytes."""

    file: str
    positions: Array
    corners: Array
    sizes: Array
    normals: Array | None = None
    corner_uvs: Array | None = None
    vertex_colors: Array | None = None
    corner_colors: Array | None = None
    edges: Array | None = None  # Without faces, these are drawn; without these, the vertices.
    columns: Mapping[str, Any] = field(default_factory=dict)  # Other values of each vertex.

    def color_faces(self, colors: Array) -> None:
        self.corner_colors = np.repeat(colors, self.sizes, axis=0)

    def model(
        self,
        problems: list[Problem],
        materials: Sequence[Material | None] = (None,),
        material_of_face: Array | None = None,
    ) -> Model:
        name, positions, colors = posixpath.basename(self.file), self.positions, self.vertex_colors
        if len(self.sizes) or not len(positions):
            parts = self.parts(problems, "default", materials, material_of_face)
        elif self.edges is not None:
            edges = finite_only(positions, self.edges, self.file, problems)
            parts = [marks_part(positions, edges, colors, "default")]
        else:
            kept = finite_only(positions, np.arange(len(positions)), self.file, problems)
            rows = kept if len(kept) < len(positions) else slice(None)
            columns = {n: np.asanyarray(each)[rows] for n, each in self.columns.items()}
            colors = None if colors is None else colors[rows]
            return Cloud(name, positions[rows], colors, columns, dict.fromkeys(problems))
        return Model(parts, name, dict.fromkeys(problems))

    def parts(
        self,
        problems: list[Problem],
        group: str = "default",
        materials: Sequence[Material | None] = (None,),
        material_of_face: Array | None = None,
    ) -> list[Part]:
        """One for each material in use. Where a texture shows, the colours do not."""
        corners, is_kept = self._checked(problems)
        positions = usable(self.positions)
        kept = np.flatnonzero(np.repeat(is_kept, self.sizes))
        offsets, tangled = triangulate(positions, corners[kept], self.sizes[is_kept])
        if len(tangled):
            message = f"polygons that cross themselves ({len(tangled):,}) may be filled wrongly"
            problems.append(Problem("warning", self.file, message))
        offsets = kept[offsets]
        normals = None
        if self.normals is not None and np.nan_to_num(self.normals).any():
            normals = unit(usable(self.normals).T).T
        by_corner = _interest(self.corner_colors) > _interest(self.vertex_colors)
        blocks = {0: offsets}
        if material_of_face is not None:
            numbers = np.repeat(material_of_face[is_kept], self.sizes[is_kept] - 2)
            order = np.argsort(numbers, kind="stable")
            used, starts = np.unique(numbers[order], return_index=True)
            blocks = dict(zip(used.tolist(), np.split(offsets[order], starts[1:]), strict=True))
        parts = []
        for number, block in blocks.items():
            material, at = materials[number], block.ravel()
            vertices: Array | slice = slice(None)
            triangles = corners[block]
            if len(blocks) > 1:  # So that each part costs its own size, not the whole file's.
                vertices, triangles = np.unique(triangles, return_inverse=True)
            is_textured = material is not None and material.texture is not None
            by_vertex = None if is_textured or by_corner else self.vertex_colors
            at_corners = None if is_textured or not by_corner else self.corner_colors
            part = shaded_part(
                positions[vertices],
                triangles.reshape(-1, 3),
                group,
                normals=None if normals is None else normals[vertices],
                corner_uvs=None if self.corner_uvs is None else usable(self.corner_uvs[at]),
                vertex_colors=None if by_vertex is None else by_vertex[vertices],
                corner_colors=None if at_corners is None else at_corners[at],
                material=material,
            )
            parts.append(part)
        return parts

    def _checked(self, problems: list[Problem]) -> tuple[Array, Array]:
        """The corners as indices, and which faces can be drawn."""
        file, count, is_kept = self.file, len(self.positions), self.sizes >= 3
        limits.check(file, len(self.corners) - 2 * len(self.sizes), limits.TRIANGLES, "triangles")
        if not is_kept.any():
            raise FormatError(file, f"it has {count:,} points but no faces to draw")
        low, high = self.corners.min(), self.corners.max()
        if not 0 <= low <= high < count:
            raise FormatError(
                file, f"faces use vertices {low:.0f} to {high:.0f}, but there are {count}"
            )
        corners = self.corners.astype(np.intp)
        if self.corners.dtype.kind == "f" and (corners != self.corners).any():
            raise FormatError(file, "a face has a vertex index that is not a whole number")
        if not is_kept.all():
            message = f"face {np.argmin(is_kept)}: faces with fewer than 3 corners are skipped"
            problems.append(Problem("warning", file, f"{message} ({(~is_kept).sum():,} in all)"))
        is_finite = are_usable(self.positions)
        if not is_finite.all() and (bad := ~is_finite[corners]).any():
            faces = np.unique(np.repeat(np.arange(len(is_kept)), self.sizes)[bad])
            is_kept[faces] = False
            message = f"vertex {corners[np.argmax(bad)]} is not a finite position"
            if not is_kept.any():
                raise FormatError(file, message)
            skipped = f"{message}; faces that use such vertices are skipped ({len(faces):,} in all)"
            problems.append(Problem("warning", file, skipped))
        return corners, is_kept
