"""Blockbench projects, read the way MTR reads them: box-mapped cubes in top-level groups."""

import base64
import posixpath
from collections import ChainMap
from collections.abc import Mapping
from typing import Any

import numpy as np

from manymesh.formats import limits
from manymesh.formats.files import FileSet
from manymesh.formats.geometry import Array
from manymesh.formats.images import read_texture
from manymesh.formats.text import excerpt, parse_json
from manymesh.model.material import Material, Texture
from manymesh.model.model import Mesh, Model, Part
from manymesh.model.problems import FormatError, Problem, Severity

_LARGEST = 1e9
_JSON_VALUES = 5_000_000  # Blockbench saves about 70 for each cube.
_LONGEST_NAME = 1000
_ZERO = (0, 0, 0)
_OBJ_FROM_BLOCKBENCH = np.array([-1.0, 1.0, -1.0])
_X, _Y, _Z = np.eye(3)
# In OBJ axes: the normal, the ways in which U and V grow, and where they start, in (W, H, D).
_FACES = np.array(
    [
        (_Y, _X, _Z, (0, 0, 1), (0, 0, 0)),
        (-_Y, _X, _Z, (1, 0, 1), (0, 0, 0)),
        (-_X, _Z, -_Y, (0, 0, 0), (0, 0, 1)),
        (_Z, _X, -_Y, (0, 0, 1), (0, 0, 1)),
        (_X, -_Z, -_Y, (1, 0, 1), (0, 0, 1)),
        (-_Z, -_X, -_Y, (1, 0, 2), (0, 0, 1)),
    ]
)


def _face_tables() -> tuple[Array, Array]:
    """Each face's corners on a cube from -1 to 1, and their UVs as weights of (W, H, D)."""
    corners, uvs = [], []
    for normal, along_u, along_v, u_start, v_start in _FACES:
        steps = [(0, 0), (1, 0), (1, 1), (0, 1)]
        if np.cross(along_u, along_v) @ normal < 0:
            steps.reverse()
        corners.append([normal + (2 * u - 1) * along_u + (2 * v - 1) * along_v for u, v in steps])
        uvs.append([(u_start + u * abs(along_u), v_start + v * abs(along_v)) for u, v in steps])
    return np.array(corners), np.array(uvs)


def rotations_xyz(degrees: Array) -> Array:
    """Matrices that turn about X, then Y, then Z, from angles shaped (N, 3)."""
    (cx, cy, cz), (sx, sy, sz) = np.cos(np.radians(degrees.T)), np.sin(np.radians(degrees.T))
    rows = [
        [cz * cy, cz * sy * sx - sz * cx, cz * sy * cx + sz * sx],
        [sz * cy, sz * sy * sx + cz * cx, sz * sy * cx - cz * sx],
        [-sy, cy * sx, cy * cx],
    ]
    return np.array(rows).transpose(2, 0, 1)


def _as_numbers(value: Any, shape: tuple[int, ...]) -> Array | None:
    try:
        array = np.array(value, np.float64)
    except (TypeError, ValueError, OverflowError):
        return None
    return array if array.shape == shape and (np.abs(array) <= _LARGEST).all() else None


def _text(owner: Mapping[str, Any], key: str) -> str:
    """JSON can spell half a surrogate pair, which nothing can print."""
    value = owner.get(key)
    text = str(value) if isinstance(value, str | int | float) else ""
    return text[:_LONGEST_NAME].encode(errors="replace").decode()


class Blockbench:
    """A project's cubes as arrays. A group's mesh is built when it is first asked for."""

    def __init__(self, data: bytes, file: str) -> None:
        self.file = file
        self.problems: list[Problem] = []
        if data.startswith(b"<lz>"):
            raise FormatError(file, "it is compressed; save it again without that setting")
        limits.check(file, data.count(b","), _JSON_VALUES, "JSON values")
        project = parse_json(data, file)
        if not isinstance(project, dict) or "elements" not in project:
            raise FormatError(file, "elements is missing; is this a Blockbench project?")
        self._read_cubes(project)
        self._read_outliner(project)
        textures = project.get("textures")
        first = textures[0] if isinstance(textures, list) and textures else None
        self.image: dict[str, Any] = first if isinstance(first, dict) else {}
        self._meshes: dict[str, Mesh | None] = {}

    def mesh(self, group: str) -> Mesh | None:
        """None for a group that has no surface."""
        if group not in self._meshes:
            self._meshes[group] = self._build(*self._members(group))
        return self._meshes[group]

    def north_faces(self, group: str) -> tuple[Array, Array]:
        """Where the game writes a display's text: model_from_face, and (width, height) in metres.

        A face has its top left corner at the origin, and is seen from +Z.
        """
        cubes, frames = self._members(group)
        (middle, turn), size = self._poses(cubes, frames), self._size[cubes]
        matrices = np.tile(np.eye(4), (len(cubes), 1, 1))
        matrices[:, :3, :3] = turn
        matrices[:, :3, 3] = (middle + (turn @ (size * (-0.5, 0.5, 0.5))[..., None])[..., 0]) / 16
        return matrices, size[:, :2] / 16

    def _report(self, severity: Severity, message: str) -> None:
        self.problems.append(Problem(severity, self.file, message))

    def _list(self, owner: dict[str, Any], key: str, field: str) -> list[Any]:
        value = owner.get(key, [])
        if not isinstance(value, list):
            raise FormatError(self.file, f"{field} must be a list; got {excerpt(str(value))}")
        return value

    def _numbers(self, value: Any, shape: tuple[int, ...], field: str) -> Array:
        array = _as_numbers(value, shape)
        if array is None:
            wanted = f"{shape[0]} numbers" if shape else "a number"
            raise FormatError(
                self.file, f"{field} must be {wanted} below {_LARGEST:g}; got {excerpt(str(value))}"
            )
        return array

    def _read_cubes(self, project: dict[str, Any]) -> None:
        elements = self._list(project, "elements", "elements")
        limits.check(self.file, 12 * len(elements), limits.TRIANGLES, "triangles")
        cubes: dict[int, dict[str, Any]] = {}
        others = []
        for index, element in enumerate(elements):
            if not isinstance(element, dict):
                raise FormatError(self.file, f"elements[{index}] must be an object")
            if element.get("type", "cube") == "cube":
                cubes[index] = element
            elif element["type"] == "mesh":
                others.append(index)
        if others:
            self._report(
                "warning",
                f"elements[{others[0]}]: meshes ({len(others)} in all) are ignored, as in MTR; "
                "export the model as OBJ to keep them",
            )

        def column(key: str, default: Any, *shape: int) -> Array:
            values = [cube.get(key, default) for cube in cubes.values()]
            whole = _as_numbers(values, (len(values), *shape))
            if whole is None:  # One by one, to name the culprit.
                named = zip(cubes, values, strict=True)
                whole = np.array(
                    [self._numbers(v, shape, f"elements[{i}].{key}") for i, v in named]
                )
            return whole.reshape(-1, *shape)

        start, stop = column("from", _ZERO, 3), column("to", _ZERO, 3)
        self._size = np.floor(stop - start + 0.5)
        anchor = np.column_stack([stop[:, :2], start[:, 2]])
        self._middle = anchor + self._size * (-0.5, -0.5, 0.5)
        self._inflate = column("inflate", 0)
        self._origin, self._rotation = column("origin", _ZERO, 3), column("rotation", _ZERO, 3)
        self._uv_offset = column("uv_offset", (0, 0), 2)
        self._mirrored = (column("mirror_uv", False) != 0) | (column("shade", True) == 0)
        self._cube_of = {str(cube.get("uuid")): row for row, cube in enumerate(cubes.values())}

        meta, resolution = project.get("meta"), project.get("resolution")
        box_uv = meta.get("box_uv", True) if isinstance(meta, dict) else True
        if per_face := [index for index, cube in cubes.items() if not cube.get("box_uv", box_uv)]:
            self._report(
                "warning",
                f"elements[{per_face[0]}]: cubes with per-face UV ({len(per_face)} in all) are "
                "drawn with box UV, as in MTR; export the model as OBJ to keep their mapping",
            )
        sides = resolution if isinstance(resolution, dict) else {}
        self._resolution = np.array(
            [self._numbers(sides.get(key), (), f"resolution.{key}") for key in ("width", "height")]
        )
        if self._resolution.min() < 1:
            raise FormatError(
                self.file, f"resolution is {self._resolution.tolist()}; use 1 or more"
            )

    def _read_outliner(self, project: dict[str, Any]) -> None:
        """Lists each top-level group's cubes, as (cube, frame). Frame 0 turns nothing."""
        details = {  # Blockbench 5 keeps all but a group's children here.
            str(group.get("uuid")): group
            for group in self._list(project, "groups", "groups")
            if isinstance(group, dict)
        }
        self.groups: dict[str, list[tuple[int, int]]] = {}
        self.loose: list[tuple[int, int]] = []
        pivots, angles, lost = [np.zeros(3)], [np.zeros(3)], []
        used = 0
        for index, top in enumerate(self._list(project, "outliner", "outliner")):
            field = f"outliner[{index}]"
            if not isinstance(top, dict):
                self.loose += [(self._cube_of[str(top)], 0)] if str(top) in self._cube_of else []
                continue
            name = _text(ChainMap(top, details.get(str(top.get("uuid")), {})), "name")
            if name in self.groups:
                self._report("warning", f"{field}: this replaces an earlier group {excerpt(name)}")
            members = self.groups[name] = []
            pending = [(top, np.zeros(3), 0)]
            while pending:
                node, parent_origin, depth = pending.pop()
                limits.check(self.file, depth, limits.NODE_DEPTH, "levels of groups")
                group = ChainMap(node, details.get(str(node.get("uuid")), {}))
                label = f"{field}, group {excerpt(_text(group, 'name'))}:"
                origin = self._numbers(group.get("origin", _ZERO), (3,), f"{label} origin")
                angle = self._numbers(group.get("rotation", _ZERO), (3,), f"{label} rotation")
                children = self._list(node, "children", f"{label} children")
                subgroups = [child for child in children if isinstance(child, dict)]
                if angle.any() and (subgroups or not depth):
                    lost.append(label)
                frame = len(pivots) if depth else 0
                pivots.append(origin - parent_origin)
                angles.append(angle)
                cubes = (self._cube_of.get(each) for each in children if isinstance(each, str))
                members += [(cube, frame) for cube in cubes if cube is not None]
                pending += [(child, origin, depth + 1) for child in reversed(subgroups)]
            used += len(members)
        limits.check(self.file, 12 * (used + len(self.loose)), limits.TRIANGLES, "triangles")
        self._pivots, self._angles = np.array(pivots), np.array(angles)
        if lost:
            self._report(
                "warning",
                f"{lost[0]} rotation is lost, as in MTR, where only a nested group turns, and only "
                f"its own cubes ({len(lost)} such groups in all)",
            )

    def _members(self, group: str) -> Array:
        return np.array(self.groups[group], np.intp).reshape(-1, 2).T

    def _poses(self, cubes: Array, frames: Array) -> tuple[Array, Array]:
        """Each cube's middle, in 1/16 m, and its rotation. Both are in OBJ axes."""
        own, group = rotations_xyz(self._rotation[cubes]), rotations_xyz(self._angles[frames])
        origin, pivot = self._origin[cubes], self._pivots[frames]
        middle = origin + (own @ (self._middle[cubes] - origin)[..., None])[..., 0]
        middle = pivot + (group @ (middle - pivot)[..., None])[..., 0]
        turn = (group @ own) * np.outer(_OBJ_FROM_BLOCKBENCH, _OBJ_FROM_BLOCKBENCH)
        return middle * _OBJ_FROM_BLOCKBENCH, turn

    def _build(self, cubes: Array, frames: Array) -> Mesh | None:
        unit_corners, uv_weights = _face_tables()
        half = self._size[cubes] / 2 + self._inflate[cubes, None]
        # Negative where `inflate` has turned a face over, and zero where it has no area.
        facing = np.sign((half @ abs(_FACES[:, 1]).T) * (half @ abs(_FACES[:, 2]).T))
        # A decal's rim maps to a line of clear texels, which mipmaps would smear into streaks.
        size = self._size[cubes]
        texels = (size @ abs(_FACES[:, 1]).T) * (size @ abs(_FACES[:, 2]).T)
        is_rim = (self._inflate[cubes, None] < 0) & (texels == 0)
        row, face = np.nonzero((facing != 0) & ~is_rim)
        if not len(row):
            return None
        middle, turn = self._poses(cubes, frames)
        mirrored = self._mirrored[cubes]
        turn[mirrored, :, 0] *= -1
        turn = turn[row].swapaxes(1, 2)

        positions = (unit_corners[face] * half[row, None]) @ turn
        positions += middle[row, None]
        normals = (_FACES[face, 0] * facing[row, face, None])[:, None] @ turn
        uvs = (uv_weights[face] @ size[row, None, :, None])[..., 0]
        uvs += self._uv_offset[cubes][row, None]
        quad = np.where(mirrored[row, None], (0, 2, 1, 0, 3, 2), (0, 1, 2, 0, 2, 3))
        return Mesh(
            positions.reshape(-1, 3) / 16,
            (quad + 4 * np.arange(len(row))[:, None]).reshape(-1, 3),
            np.repeat(normals[:, 0], 4, axis=0),
            uvs.reshape(-1, 2) / self._resolution,
        )


def _first_texture(project: Blockbench, files: FileSet) -> Texture | None:
    image = project.image
    if not image:
        return None
    name, source = _text(image, "name"), str(image.get("source", ""))
    try:
        if source.startswith("data:"):
            return read_texture(base64.b64decode(source.partition(",")[2]), name)
        for key in ("relative_path", "path", "name"):
            if found := files.resolve(_text(image, key), project.file):
                return read_texture(files.read(found), found)
        message = "is neither saved in the project nor beside it"
    except ValueError as error:
        message = f"cannot be read ({error})"
    project.problems.append(
        Problem("warning", project.file, f"textures[0]: {excerpt(name)} {message}")
    )
    return Texture(name=name)


def read_bbmodel(files: FileSet, name: str) -> Model:
    """A project on its own, in metres, under its first texture. Loose cubes go to "default"."""
    project = Blockbench(files.read(name), name)
    if project.loose:
        project.groups.setdefault("default", []).extend(project.loose)
    texture = _first_texture(project, files)
    material = Material(
        name=texture.name if texture else "",
        texture=texture,
        alpha_mode="cutout" if texture else "opaque",
        alpha_cutoff=0.1,
        filter="nearest",
    )
    meshes = {group: project.mesh(group) for group in project.groups}
    parts = [Part(mesh, material, group) for group, mesh in meshes.items() if mesh]
    if not parts:
        raise FormatError(name, "elements holds no cube to draw; export meshes as OBJ or glTF")
    return Model(parts, posixpath.basename(name), project.problems)
