"""Geometry as the renderer takes it: a Model of named groups, each one mesh per material."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from manymesh.model.color import in_unit_range, parse_colors
from manymesh.model.masked import refuse_masked
from manymesh.model.material import MOST_UV_SETS, Material
from manymesh.model.problems import Problem
from manymesh.model.transform import affine

if TYPE_CHECKING:
    from manymesh.model.rig import Rig

# Nearer to the origin than this, float32 keeps a tenth of a millimetre, if units are metres.
_FAR = 2048
_VERTEX_DATA = frozenset({"positions", "indices", "normals", "uvs", "colors"})
_OTHERS_NAMES = "vertices", "faces"  # As trimesh and a surface call two of those.


def vertex_array(
    name: str, value: ArrayLike, width: int, count: int | None, dtype: Any = np.float32
) -> NDArray[Any]:
    refuse_masked(name, value)
    array: NDArray[Any] = np.array(value, dtype, order="C")
    if array.ndim != 2 or array.shape[1] != width or count not in (None, len(array)):
        raise ValueError(f"{name} must be shaped ({count or 'V'}, {width}); got {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} row {np.argmin(np.isfinite(array).all(axis=1))} is not finite")
    array.flags.writeable = False
    return array


def _uv_array(uvs: ArrayLike, count: int, has_colors: bool) -> NDArray[Any]:
    """Each pair of columns is a set."""
    sets = max(np.shape(uvs)[1] // 2, 1) if np.ndim(uvs) == 2 else 1
    if sets > (most := most_uv_sets(has_colors)):
        kind = "a mesh with colors" if has_colors else "a mesh"
        raise ValueError(f"uvs is shaped {np.shape(uvs)}, but {kind} holds {most} pairs at most")
    return vertex_array("uvs", uvs, 2 * sets, count)


def most_uv_sets(has_colors: bool) -> int:
    """On the GPU, a mesh's colours take the place of two sets."""
    return MOST_UV_SETS - 2 * has_colors


def _check_type(name: str, value: Any, kind: type) -> None:
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be an mm.{kind.__name__}; got {value!r}")


def _face_crosses(positions: NDArray[Any], indices: NDArray[Any]) -> NDArray[Any]:
    first, second, third = (positions[indices[:, corner]] for corner in range(3))
    return np.cross(second - first, third - first)


def smooth_normals(positions: NDArray[Any], indices: NDArray[Any]) -> NDArray[np.float32]:
    """Unit vertex normals, weighted by the area of the triangles around each vertex."""
    crosses = _face_crosses(positions.astype(np.float64), indices)
    corners = indices.astype(np.intp).ravel()
    sums = np.stack(
        [np.bincount(corners, np.repeat(axis, 3), len(positions)) for axis in crosses.T], axis=1
    )
    lengths = np.linalg.norm(sums, axis=1, keepdims=True)
    return np.where(lengths > 0, sums / np.maximum(lengths, 1e-300), (0, 1, 0)).astype(np.float32)


def _far_centre(bounds: NDArray[np.float64]) -> NDArray[np.float64]:
    """The middle of a box on each axis where that is far beyond its size, and 0 on the others."""
    centre = np.round(bounds.mean(axis=0))
    return np.where(np.abs(centre) > max(_FAR, 4 * np.ptp(bounds, axis=0).max()), centre, 0)


class Mesh:
    """Immutable counter-clockwise triangles. v = 0 is an image's top; colours are sRGB RGBA.

    Positions are float32, or float64 in a mesh that lies far from the origin, as surveys do.
    """

    shape = "triangles"  # model/shapes.py has the others.
    clips: Any = None  # Those that move a SkinnedMesh.
    deformer = ""  # The module in render/deform/ that moves its vertices, if one does.
    deforms = False  # Its vertices move or are coloured one by one, so none can be left out.

    def __init__(
        self,
        positions: ArrayLike,
        indices: ArrayLike,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
    ) -> None:
        self.positions = vertex_array("positions", positions, 3, None)
        count = len(self.positions)
        corners = np.asarray(indices)
        if corners.dtype.kind not in "iu" or corners.ndim != 2 or corners.shape[1] != 3:
            raise ValueError(f"indices must be integers shaped (T, 3); got {corners.shape}")
        if not corners.size:
            raise ValueError("a mesh needs at least one triangle")
        if corners.min() < 0 or corners.max() >= count:
            row = np.argmax(((corners < 0) | (corners >= count)).any(axis=1))
            raise IndexError(f"triangle {row} is {corners[row].tolist()}, with {count} vertices")
        self.indices: NDArray[np.uint32] = corners.astype(np.uint32, order="C")
        self.indices.flags.writeable = False
        if max(self.positions.max(), -self.positions.min()) > _FAR:
            if _far_centre(self.bounds).any():
                vars(self)["positions"] = vertex_array("positions", positions, 3, None, np.float64)
            del self.bounds
        if normals is None:
            normals = smooth_normals(self.positions, self.indices)
        self.normals = vertex_array("normals", normals, 3, count)
        self.uvs = None if uvs is None else _uv_array(uvs, count, colors is not None)
        colors = None if colors is None else in_unit_range(colors)
        self.colors = None if colors is None else vertex_array("colors", colors, 4, count)
        if self.colors is not None and np.asarray(colors).dtype.kind in "iu":
            parse_colors(self.colors, "colors")  # Bytes would all show as white.

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _OTHERS_NAMES or (name in _VERTEX_DATA and name in vars(self)):
            raise AttributeError(
                f"a Mesh cannot change, so its {name} cannot be assigned. For vertices that move "
                "or change colour, use sheet = scene.add_surface(vertices, faces), and then assign "
                "sheet.vertices or sheet.color"
            )
        vars(self)[name] = value

    @cached_property
    def bounds(self) -> NDArray[np.float64]:
        """[min, max] of the vertices that triangles use."""
        axes = self.used_axes()
        return np.array([axes.min(axis=1), axes.max(axis=1)], np.float64)

    @cached_property
    def near_origin(self) -> tuple["Mesh", NDArray[np.float64]]:
        """A float32 mesh of the same shape, and where its origin lies in this one's space."""
        centre = _far_centre(self.bounds)
        moved = (self.positions - centre).astype(np.float32)
        return self.moved_to(moved), centre

    def moved_to(self, positions: NDArray[Any]) -> "Mesh":
        return Mesh(positions, self.indices, self.normals, self.uvs, self.colors)

    @property
    def primitives(self) -> int:
        """How many of its `shape` it has."""
        return len(self.indices)

    def used_axes(self) -> NDArray[Any]:
        used = np.zeros(len(self.positions), bool)
        used[self.indices] = True
        return np.ascontiguousarray((self.positions if used.all() else self.positions[used]).T)

    def __repr__(self) -> str:
        return f"<Mesh of {self.primitives} {self.shape}>"


@dataclass(frozen=True, eq=False)
class Part:
    """One mesh with one material.

    `placements` is (K, 4, 4) model_from_mesh, for a mesh that the model holds K times. The
    copies are instanced, so they cost neither draws nor uploads. A mesh that lies far from the
    origin is moved to it and placed back, since the GPU has only float32.
    """

    mesh: Mesh
    material: Material = field(default_factory=Material)
    group: str = "default"
    placements: NDArray[np.float64] | None = field(default=None, repr=False)
    colors: Any = field(default=None, repr=False)  # Each placement's, like an instance's colour.
    skinned: Mesh | None = field(default=None, repr=False)  # All its copies, as clips move them.

    def __post_init__(self) -> None:
        _check_type("mesh", self.mesh, Mesh)
        _check_type("material", self.material, Material)
        if self.skinned is not None and getattr(self.skinned, "clips", None) is None:
            raise ValueError(f"skinned must be a mesh that has clips; got {self.skinned!r}")
        if self.placements is not None:
            matrices = np.array(self.placements, np.float64)
            if matrices.shape[1:] != (4, 4) or not matrices.size or not np.isfinite(matrices).all():
                raise ValueError(f"placements must be finite (K, 4, 4); got {matrices.shape}")
            object.__setattr__(self, "placements", matrices)
        if self.colors is not None:
            colors = parse_colors(self.colors, "colors")
            if self.placements is None or colors.shape != (self.copies, 4):
                raise ValueError(f"colors needs one for each placement; got shape {colors.shape}")
            object.__setattr__(self, "colors", colors)
        if self.mesh.positions.dtype == np.float64:
            mesh, centre = self.mesh.near_origin
            shift = affine(np.eye(3), centre[None])
            object.__setattr__(self, "mesh", mesh)
            placed = shift if self.placements is None else self.placements @ shift
            object.__setattr__(self, "placements", placed)

    @property
    def copies(self) -> int:
        return 1 if self.placements is None else len(self.placements)

    @cached_property
    def bounds(self) -> NDArray[np.float64]:
        """Exact [min, max] in model space."""
        if self.placements is None:
            return self.mesh.bounds
        points = self.mesh.used_axes().astype(np.float64)
        boxes = []
        for block in self._placement_blocks(points.shape[1]):
            placed = block[:, :3, :3] @ points + block[:, :3, 3:]
            boxes += [placed.min(axis=(0, 2)), placed.max(axis=(0, 2))]
        return np.array([np.min(boxes, axis=0), np.max(boxes, axis=0)])

    @property
    def area(self) -> float:
        if self.mesh.shape != "triangles":
            return 0.0
        crosses = _face_crosses(self.mesh.positions.astype(np.float64), self.mesh.indices)
        if self.placements is None:
            return float(np.linalg.norm(crosses, axis=1).sum() / 2)
        total = 0.0
        for block in self._placement_blocks(len(crosses)):
            x_axis, y_axis, z_axis = (block[:, :3, axis] for axis in range(3))
            cofactors = np.stack(
                [np.cross(y_axis, z_axis), np.cross(z_axis, x_axis), np.cross(x_axis, y_axis)], 1
            )
            total += float(np.linalg.norm(crosses @ cofactors, axis=2).sum() / 2)
        return total

    def _placement_blocks(self, rows_each: int) -> list[NDArray[np.float64]]:
        """The placements in blocks small enough to expand against the mesh."""
        assert self.placements is not None
        step = max(1, 1_000_000 // rows_each)
        return [self.placements[start : start + step] for start in range(0, self.copies, step)]


class Model:
    """Something drawable. `groups` maps each name to a Model of that group alone.

    A robot has a `rig`, which moves each group with the link of that name.
    """

    def __init__(
        self,
        parts: Iterable[Part],
        name: str = "model",
        problems: Iterable[Problem] = (),
        rig: "Rig | None" = None,
    ) -> None:
        self.parts, self.rig = tuple(parts), rig
        for part in self.parts:
            _check_type("each of a model's parts", part, Part)
        self.name = name
        self.problems = tuple(problems)
        # Weak, so that a script which makes a material in each frame does not pile them up.
        self._variants: WeakValueDictionary[Any, Model] | None = None

    @cached_property
    def groups(self) -> dict[str, "Model"]:
        members: dict[str, list[Part]] = {}
        for part in self.parts:
            members.setdefault(part.group, []).append(part)
        return {group: self._derived(parts) for group, parts in members.items()}

    @property
    def joints(self) -> dict[str, tuple[float, float]]:
        """Those of a robot that can be driven: the name of each, and its limits."""
        return {each.name: each.limits for each in self.rig.joints} if self.rig else {}

    @property
    def links(self) -> list[str]:
        """The names of a robot's."""
        return [*self.rig.number_of_link] if self.rig else []

    @property
    def clips(self) -> dict[str, float]:
        """Its animations: the name of each, and its length in seconds."""
        meshes = (part.skinned for part in self.parts if part.skinned)
        return next((dict(mesh.clips.seconds) for mesh in meshes), {})

    @cached_property
    def playing(self) -> "Model":
        """As it is drawn for instances that have a clip. Its bounds hold every pose."""
        names = {tuple(part.skinned.clips.seconds) for part in self.parts if part.skinned}
        if len(names) > 1:
            raise ValueError(f"the parts of {self.name} must all have the same clips")
        parts = [
            Part(each.skinned, each.material, each.group, skinned=each.skinned)
            if each.skinned
            else each
            for each in self.parts
        ]
        return self._derived(parts, self.problems)

    @property
    def materials(self) -> list[Material]:
        return list(dict.fromkeys(part.material for part in self.parts))

    @property
    def triangles(self) -> int:
        return count_of("triangles", self)

    @property
    def area(self) -> float:
        return sum(part.area for part in self.parts)

    @cached_property
    def bounds(self) -> NDArray[np.float64]:
        """[min, max] in model space; zeros for a model without parts."""
        corners = np.concatenate([part.bounds for part in self.parts] or [np.zeros((1, 3))])
        return np.array([corners.min(axis=0), corners.max(axis=0)])

    def with_material(self, material: Material | None = None, **changes: Any) -> "Model":
        """The same meshes under one given material, or with some fields of each one changed."""
        if material is not None:
            _check_type("material", material, Material)
        changed = {old: material or old for old in self.materials}
        if changes:
            changed = {old: new.replace(**changes) for old, new in changed.items()}
        parts = [replace(part, material=changed[part.material]) for part in self.parts]
        model = self._derived(parts, self.problems)
        model.rig = self.rig
        return model

    def variant(self, material: Material | None, unlit: bool) -> "Model":
        """`with_material`, remembered, so that queueing it every frame prepares it once."""
        if material is None and not unlit:
            return self
        if self._variants is None:
            self._variants = WeakValueDictionary()
        if material is not None:
            _check_type("material", material, Material)
        if (model := self._variants.get((material, unlit))) is None:
            changes = {"light_mode": "unlit"} if unlit else {}
            model = self._variants[material, unlit] = self.with_material(material, **changes)
        return model

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_variants": None}

    def _derived(self, parts: list[Part], problems: Iterable[Problem] = ()) -> "Model":
        return Model(parts, self.name, problems)

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {len(self.parts)} parts, {self.triangles} triangles>"


def count_of(shape: str, model: Model) -> int:
    """How many triangles, lines or points it draws."""
    return sum(p.mesh.primitives * p.copies for p in model.parts if p.mesh.shape == shape)
