"""Copies as glTF's nodes and meshes."""

from functools import cache

import numpy as np

from manymesh.model.material import Material
from manymesh.model.model import Mesh, Part
from manymesh.model.transform import Array, compose, decompose, determinants, lengths, mirrors
from manymesh.site.glb.container import INDICES, VERTICES, Container, Json
from manymesh.site.glb.copies import Copies, alike, linear_rgba
from manymesh.site.glb.materials import Materials

_MIRROR = np.array([-1.0, 1.0, 1.0])
_FAR_IN_OWN_SIZES = 16
# Not every program reads an instance's colour, so a few that are much used become materials.
_MOST_TINTS, _LEAST_COPIES_A_TINT = 16, 8
_MOST_ALPHAS = 32
_MOST_SHEARED = 20_000  # Each takes two nodes.
_MOST_FINE_SPHERES = 1000
_MODES = {"points": 0, "lines": 1}


def far_centre(box: Array) -> Array:
    """What float32 numbers in that box are best measured from."""
    centre: Array = box.mean(axis=0)
    is_far = abs(centre).max() > _FAR_IN_OWN_SIZES * (box[1] - box[0]).max()
    return centre if is_far else np.zeros(3)


class Nodes:
    def __init__(self, container: Container) -> None:
        self._container, self._materials = container, Materials(container)
        self._geometry: dict[tuple[Mesh, int], Json] = {}

    def of_triangles(self, copies: Copies) -> list[int]:
        """Copies that one node cannot hold together get a node for each kind."""
        if copies.parts[0].mesh.shape == "spheres":
            copies = _as_triangles(copies)
        rotation, scale = decompose(copies.linear)
        error = abs(compose(rotation, scale, np.float64) - copies.linear).max(axis=(1, 2))
        is_sheared, nodes = error > 1e-4 * abs(scale).max(axis=1), []
        if is_sheared.sum() > _MOST_SHEARED:
            self._container.lose(f"the shear of {copies.name}")
        elif is_sheared.any():
            nodes = [self._sheared(copies.take(row)) for row in np.argwhere(is_sheared)]
            copies = copies.take(~is_sheared)
        # A renderer tells a mirrored copy's front from its back only by its node.
        kinds = np.column_stack([self._tints(copies), copies.layer, mirrors(copies.linear)])
        return nodes + [self._instanced(copies.take(rows), kinds[rows[0]]) for rows in alike(kinds)]

    def of_marks(
        self, name: str, shape: str, points: Array, colors: Array, material: Material
    ) -> int:
        """Points, or the two ends of each line, with their linear RGBA."""
        container = self._container
        container.lose("the size in pixels of points and lines")
        axes = np.ascontiguousarray(points.T)
        origin = far_centre(np.array([axes.min(axis=1), axes.max(axis=1)], np.float64))
        is_faded = colors[:, 3].min() < 1
        material = material.replace(alpha_mode="blend") if is_faded else material
        attributes = {
            "POSITION": container.accessor(points - origin if origin.any() else points, VERTICES),
            "COLOR_0": container.accessor(colors if is_faded else colors[:, :3], VERTICES),
        }
        index = self._materials.add(material, np.ones(4), 0, is_mark=True)
        primitive = {"attributes": attributes, "mode": _MODES[shape], "material": index}
        mesh = container.add("meshes", {"name": name, "primitives": [primitive]})
        return container.add("nodes", {"name": name, "mesh": mesh, **pose_of(origin)})

    def _tints(self, copies: Copies) -> Array:
        """The part of each one's colour that its material holds."""
        tints = np.array(copies.color)
        most = max(1, min(_MOST_TINTS, len(tints) // _LEAST_COPIES_A_TINT))
        if len(np.unique(tints[:, :3], axis=0)) > most:
            tints[:, :3] = 1
            if any(any(part.material.emissive[:3]) for part in copies.parts):
                self._container.lose(f"the colour of each glow in {copies.name}")
        if len(np.unique(tints[:, 3])) > _MOST_ALPHAS:
            tints[:, 3] = np.rint(tints[:, 3] * _MOST_ALPHAS) / _MOST_ALPHAS
            self._container.lose(f"more than {_MOST_ALPHAS} steps of alpha in {copies.name}")
        return tints

    def _instanced(self, copies: Copies, kind: Array) -> int:
        container, (*tint, layer, is_mirrored) = self._container, kind.tolist()
        is_tinted = (copies.color[:, :3] != tint[:3]).any()
        if len(copies.position) == 1:
            rotation, scale = (each[0] for each in decompose(copies.linear))
            node = self._node(copies, copies.color[0], int(layer))
            return container.add("nodes", node | pose_of(copies.position[0], rotation, scale))
        flip = _MIRROR if is_mirrored else np.ones(3)
        rotation, scale = decompose(copies.linear * flip[:, None])
        origin = far_centre(np.array([copies.position.min(0), copies.position.max(0)], np.float64))
        rows = {
            "TRANSLATION": (copies.position - origin) * flip,
            "ROTATION": rotation,
            "SCALE": scale,
        }
        rows |= {"_COLOR_0": copies.color[:, :3]} if is_tinted else {}
        attributes = {"attributes": {name: container.accessor(each) for name, each in rows.items()}}
        # Without it, a program would show one copy and say nothing.
        extensions = container.extension("EXT_mesh_gpu_instancing", attributes, is_required=True)
        node = self._node(copies, np.array(tint), int(layer)) | {"extensions": extensions}
        return container.add("nodes", node | pose_of(origin, scale=flip))

    def _sheared(self, copy: Copies) -> int:
        """Any matrix is a turn, a scale and another turn."""
        outer, scale, inner = np.linalg.svd(copy.linear.astype(np.float64))
        signs = determinants(outer), determinants(inner)
        turns = decompose(np.vstack([outer * signs[0], inner * signs[1]]))[0]
        node = self._node(copy, copy.color[0], int(copy.layer[0]))
        child = self._container.add("nodes", node | pose_of(np.zeros(3), turns[1]))
        pose = pose_of(copy.position[0], turns[0], scale[0] * signs[0] * signs[1])
        return self._container.add("nodes", {"name": copy.name, "children": [child], **pose})

    def _node(self, copies: Copies, tint: Array, layer: int) -> Json:
        primitives = [
            self._primitive(part)
            | {"material": self._materials.add(part.material, tint, layer, False)}
            for part in copies.parts
        ]
        group = copies.parts[0].group
        name = copies.name if group == "default" else f"{copies.name} {group}"
        mesh = self._container.shared("meshes", {"name": name, "primitives": primitives})
        return {"name": name, "mesh": mesh}

    def _primitive(self, part: Part) -> Json:
        mesh, material, container = part.mesh, part.material, self._container
        read = [each.uv_set + 1 for each in material.maps.values()] + [1] * bool(material.layers)
        if (key := (mesh, uv_sets := max(read, default=0))) not in self._geometry:
            count, size = len(mesh.positions), lengths(mesh.normals)
            normals = np.where(size > 0, mesh.normals / np.where(size > 0, size, 1), (0, 1, 0))
            rows = {"POSITION": mesh.positions, "NORMAL": normals}
            uvs = [] if mesh.uvs is None else np.hsplit(mesh.uvs, mesh.uvs.shape[1] // 2)
            uvs += [np.zeros((count, 2))] * (uv_sets - len(uvs))
            rows |= {f"TEXCOORD_{number}": each for number, each in enumerate(uvs)}
            rows |= {} if mesh.colors is None else {"COLOR_0": linear_rgba(mesh.colors)}
            corners = mesh.indices.ravel().astype(np.uint16 if count < 65536 else np.uint32)
            self._geometry[key] = {
                "attributes": {
                    name: container.accessor(each, VERTICES) for name, each in rows.items()
                },
                "indices": container.accessor(corners, INDICES),
            }
        return self._geometry[key]


def pose_of(position: Array, rotation: Array | None = None, scale: Array | None = None) -> Json:
    """A node's, less what it has by default. JSON keeps all of a float64."""
    given = {
        "translation": (position, 0),
        "rotation": (rotation, (0, 0, 0, 1)),
        "scale": (scale, 1),
    }
    return {
        key: np.asarray(values, np.float64).tolist()
        for key, (values, usual) in given.items()
        if values is not None and (values != usual).any()
    }


def _as_triangles(spheres: Copies) -> Copies:
    """A sphere stays round under any transform, and takes its radius from the x axis."""
    (part,), radii = spheres.parts, lengths(spheres.linear[:, :, 0])
    mesh = _sphere(3 if len(radii) <= _MOST_FINE_SPHERES else 2)
    parts = [Part(mesh, part.material, part.group)]
    return spheres._replace(parts=parts, linear=radii[:, None] * np.eye(3))


@cache
def _sphere(subdivisions: int) -> Mesh:
    from trimesh.creation import icosphere

    sphere = icosphere(subdivisions)
    return Mesh(sphere.vertices, sphere.faces, sphere.vertices)
