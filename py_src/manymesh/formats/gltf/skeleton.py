"""A glTF's animations as clips. A node that moves a rigid mesh is a joint like any other."""

import warnings
from collections.abc import Sequence

import numpy as np

from manymesh.formats.geometry import Array
from manymesh.formats.gltf.channels import WIDTHS, Channels, Curves
from manymesh.formats.gltf.data import Document, Fields
from manymesh.formats.gltf.deform import Influences, Skin, skinned
from manymesh.formats.gltf.morphs import read_morphs
from manymesh.formats.gltf.nodes import Instances, NodeTree, compose_poses
from manymesh.model.clips import (
    MAX_JOINTS,
    MAX_MORPH_ENTRIES,
    Clip,
    Clips,
    Morphs,
    SkinnedMesh,
    moved_boxes,
)
from manymesh.model.color import linear_from_srgb, srgb_from_linear
from manymesh.model.model import Mesh
from manymesh.model.problems import FormatError
from manymesh.model.transform import mirrors

# A key is added wherever blending would misplace a vertex by this much of the model's size.
_TOLERANCE = 1 / 1000
_SHORTEST_GAP_SECONDS = 1 / 500
_MOST_POSES = 2_000_000  # Joints times keys, in all clips: 96 MB.
_MOST_COPIED_VERTICES = 2_000_000
_MOST_TARGET_VERTICES = 64_000_000  # Vertices times morph targets, in all meshes.
_BLOCK_MATRICES = 100_000


class Skeleton:
    """Gathers the joints while the meshes are read."""

    def __init__(self, document: Document, tree: NodeTree) -> None:
        self._document, self._tree = document, tree
        self._animations: dict[str, Channels] = {}
        for number, animation in enumerate(document.all("animations")):
            try:
                name, channels = animation.text("name"), Channels(document, animation)
            except FormatError as error:
                document.report("warning", f"{animation.path} is left out: {error.problem.message}")
                continue
            if channels.has_others:
                document.report("note", "only nodes and morph weights are animated")
            name = name or f"animation {number}"
            while name in self._animations:
                name = f"{name} {number}"
            if channels.nodes or channels.morphed:
                self._animations[name] = channels
        self._moves = np.zeros(len(tree.nodes), bool)
        self._moves[[node for each in self._animations.values() for node in each.nodes]] = True
        for parents, children in tree.levels:
            self._moves[children] |= self._moves[parents]
        self._morphed = {node for each in self._animations.values() for node in each.morphed}
        self._slots: dict[int, tuple[int, Array]] = {}  # By node: its first, and its rest weights.
        self._slot_count = self._target_vertices = 0
        self._joints: dict[tuple[int, bytes], int] = {}  # By node and joint_from_mesh.
        self._meshes: list[SkinnedMesh] = []
        self._copied_vertices = 0
        self._clips = Clips({n: each.seconds for n, each in self._animations.items()}, self._bake)

    def moves(self, nodes: Sequence[int]) -> bool:
        return bool(self._moves[list(nodes)].any())

    def morphs(self, nodes: Sequence[int], primitive: Fields) -> bool:
        return not self._morphed.isdisjoint(nodes) and bool(primitive.items("targets"))

    def targets(
        self, nodes: Sequence[int], primitive: Fields, mesh: Mesh, at_rest: tuple[float, ...]
    ) -> Morphs | None:
        """Those of a primitive, if clips change their weights in any of these nodes."""
        if not self.morphs(nodes, primitive):
            return None
        count = len(primitive.items("targets"))
        self._target_vertices += count * len(mesh.positions) * len(nodes)
        try:
            if self._target_vertices > _MOST_TARGET_VERTICES:
                raise ValueError("there are too many of them")
            morphs = read_morphs(self._document, primitive, mesh, at_rest)
        except (FormatError, ValueError) as error:
            why = error.problem.message if isinstance(error, FormatError) else error
            self._document.report(
                "warning", f"the morph targets of {primitive.path} stay at rest: {why}"
            )
            return None
        for node in sorted(self._morphed.intersection(nodes) - self._slots.keys()):
            self._slots[node] = self._slot_count, np.pad(at_rest, (0, count))[:count]
            self._slot_count += count
        return morphs

    def skinned(
        self,
        mesh: Mesh,
        skin: Skin,
        influences: Influences,
        copies: Array,
        nodes: Sequence[int],
        targets: Morphs | None,
    ) -> SkinnedMesh | None:
        """`mesh` is as it was bound. A vertex keeps its four strongest joints."""
        if (copies != np.eye(4)).any():
            self._document.report("warning", "a skinned mesh that is also instanced stays at rest")
            return None
        numbers = np.array(list(map(self._joint, skin.joints, skin.joint_from_mesh)))
        strongest = np.argsort(-influences.weights, axis=1, kind="stable")[:, :4]
        joints, weights = (np.take_along_axis(each, strongest, axis=1) for each in influences)
        at_rest = influences.blend(skin.palette(self._tree.model_from_node), slice(None))
        mesh = _with_fronts(mesh, mirrors(at_rest[:, :, :3]))
        # Joints alone place it, so all of its nodes show one mesh.
        node = min(self._morphed.intersection(nodes), default=-1)
        morphs = self._copied(targets, [node], copies[:1], 0)
        return self._keep(mesh, numbers[joints], weights / weights.sum(1, keepdims=True), morphs)

    def rigid(
        self, mesh: Mesh, nodes: Sequence[int], copies: list[Instances], targets: Morphs | None
    ) -> SkinnedMesh | None:
        """Each copy gets vertices of its own, so that one draw moves them all."""
        node_of_copy = np.repeat(nodes, [len(each.node_from_mesh) for each in copies])
        count, size = len(node_of_copy), len(mesh.positions)
        self._copied_vertices += (count - 1) * size
        if self._copied_vertices > _MOST_COPIED_VERTICES:
            return self._too_much()
        node_from_mesh = np.concatenate([each.node_from_mesh for each in copies])
        morphs = self._copied(targets, node_of_copy.tolist(), node_from_mesh, size)
        matrices = node_from_mesh[:, :3].repeat(size, 0)
        triangles = (mesh.indices + size * np.arange(count)[:, None, None]).reshape(-1, 3)
        positions, normals, uvs, colors = (
            None if each is None else np.tile(each, (count, 1))
            for each in (mesh.positions, mesh.normals, mesh.uvs, mesh.colors)
        )
        assert positions is not None
        positions, normals, triangles = skinned(matrices, positions, normals, triangles)
        if any(each.colors is not None for each in copies):
            tints = [np.ones((len(at), 4)) if own is None else own for at, own in copies]
            colors = _tinted(np.concatenate(tints).repeat(size, axis=0), colors)
        mirrored = mirrors(self._tree.model_from_node[node_of_copy, :3, :3]).repeat(size)
        number_of = {node: self._joint(node, np.eye(4)) for node in nodes}
        joints = np.repeat([number_of[node] for node in node_of_copy.tolist()], 4 * size)
        weights = np.tile([1.0, 0, 0, 0], (count * size, 1))
        whole = _with_fronts(Mesh(positions, triangles, normals, uvs, colors), mirrored)
        return self._keep(whole, joints.reshape(-1, 4), weights, morphs)

    def _copied(
        self, targets: Morphs | None, nodes: list[int], node_from_mesh: Array, size: int
    ) -> Morphs | None:
        """For copies of `size` vertices, each of which follows the weights of its own node."""
        if targets is None:
            return None
        if len(targets.vertices) * len(nodes) > MAX_MORPH_ENTRIES:
            self._too_much()
            return None
        blocks, no_triangles = [], np.zeros((0, 3), np.intp)
        for copy, (node, matrix) in enumerate(zip(nodes, node_from_mesh, strict=True)):
            if node in self._slots:
                first, at_rest = self._slots[node]
                own = np.flatnonzero(targets.slots < len(at_rest))
                linear = np.broadcast_to(matrix[:3] * (1, 1, 1, 0), (len(own), 3, 4))
                shifts, turns, _ = skinned(
                    linear, targets.shifts[own], targets.turns[own], no_triangles
                )
                assert turns is not None
                blocks.append(
                    (targets.vertices[own] + copy * size, targets.slots[own] + first, shifts, turns)
                )
        return Morphs.joined(blocks)

    def _joint(self, node: int, joint_from_mesh: Array) -> int:
        key = node, joint_from_mesh.astype(np.float64).tobytes()
        return self._joints.setdefault(key, len(self._joints))

    def _keep(
        self, mesh: Mesh, joints: Array, weights: Array, morphs: Morphs | None
    ) -> SkinnedMesh | None:
        if joints.max() >= MAX_JOINTS:
            return self._too_much()
        vertices = mesh.positions, mesh.indices, mesh.normals, mesh.uvs, mesh.colors
        self._meshes.append(SkinnedMesh(*vertices, joints, weights, self._clips, morphs))
        return self._meshes[-1]

    def _too_much(self) -> SkinnedMesh | None:
        self._document.report("warning", "too many meshes are animated, so some stay at rest")
        return None

    def _bake(self) -> list[Clip]:
        baker = _Baker(self._tree, self._joints, self._meshes, self._slots)
        matrices = len(self._joints) + self._slot_count // 12
        most_keys = max(_MOST_POSES // (matrices * len(self._animations)), 2)
        counts = {node: len(at_rest) for node, (_, at_rest) in self._slots.items()}
        clips = [baker.clip([], 0.0, most_keys)]
        for channels in self._animations.values():
            try:
                with np.errstate(all="ignore"):
                    clips.append(baker.clip(channels.curves(counts), channels.seconds, most_keys))
            except ValueError as error:
                warnings.warn(f"{channels.animation.path} stays at rest: {error}", stacklevel=2)
                clips.append(clips[0])
        return clips


def _with_fronts(mesh: Mesh, is_mirrored: Array) -> Mesh:
    """Turns over the triangles whose vertices are mirrored at rest."""
    triangles = np.where(is_mirrored[mesh.indices[:, :1]], mesh.indices[:, ::-1], mesh.indices)
    return Mesh(mesh.positions, triangles, mesh.normals, mesh.uvs, mesh.colors)


def _tinted(tints: Array, colors: Array | None) -> Array:
    if colors is None:
        return tints
    product = linear_from_srgb(tints[:, :3]) * linear_from_srgb(colors[:, :3])
    return np.column_stack([srgb_from_linear(product), tints[:, 3] * colors[:, 3]])


class _Baker:
    def __init__(
        self,
        tree: NodeTree,
        joints: dict[tuple[int, bytes], int],
        meshes: list[SkinnedMesh],
        slots: dict[int, tuple[int, Array]],
    ) -> None:
        self._slots = slots
        self._tree, self._nodes = tree, [node for node, _ in joints]
        self._joint_from_mesh = np.frombuffer(b"".join(m for _, m in joints)).reshape(-1, 4, 4)
        low, high = np.full((len(joints), 3), np.inf), np.full((len(joints), 3), -np.inf)
        for used, box in (mesh.joint_boxes for mesh in meshes):
            low[used], high[used] = np.minimum(low[used], box[0]), np.maximum(high[used], box[1])
        self._used = np.flatnonzero(low[:, 0] < np.inf)
        low, high = low[self._used], high[self._used]
        self._boxes = (low + high) / 2, (high - low) / 2
        self._size = 0.0

    def clip(self, curves: list[Curves], seconds: float, most_keys: int) -> Clip:
        before_jumps = [each.jumps() * (1 - 2.0**-20) for each in curves]
        given = np.concatenate([[0, seconds], *(each.times for each in curves), *before_jumps])
        times = np.unique(given.clip(0).astype(np.float32)).astype(np.float64)
        if len(times) > most_keys:
            times = np.linspace(0, seconds, most_keys)
        poses = self._poses(curves, times)
        centres, halves = moved_boxes(poses[:1, self._used], *self._boxes)
        extent = (centres + halves).max(axis=(0, 1)) - (centres - halves).min(axis=(0, 1))
        self._size = max(self._size, float(extent.max()))
        gaps = np.arange(len(times) - 1)  # Those still in doubt, by their first keys.
        while len(gaps := gaps[times[gaps + 1] - times[gaps] > _SHORTEST_GAP_SECONDS]):
            # Off the middle, where an easing curve crosses the straight line.
            between = times[gaps] * 0.6 + times[gaps + 1] * 0.4
            exact = self._poses(curves, between)
            errors = (exact - poses[gaps] * 0.6 - poses[gaps + 1] * 0.4)[:, self._used]
            shifts, spreads = moved_boxes(errors, *self._boxes)
            wrong = (abs(shifts) + spreads).max(axis=(1, 2)) > _TOLERANCE * self._size
            ends, weights = self._weights(curves, times), self._weights(curves, between)
            errors = weights - ends[gaps] * 0.6 - ends[gaps + 1] * 0.4
            wrong |= abs(errors).max(axis=1, initial=0) > _TOLERANCE
            gaps = gaps[wrong]
            if len(times) + len(gaps) > most_keys:
                break
            times = np.insert(times, gaps + 1, between[wrong])
            poses = np.insert(poses, gaps + 1, exact[wrong], axis=0)
            gaps = ((gaps + np.arange(len(gaps)))[:, None] + (0, 1)).ravel().astype(np.intp)
        return Clip(times, poses, self._weights(curves, times) if self._slots else None)

    def _weights(self, curves: list[Curves], times: Array) -> Array:
        count = sum(len(at_rest) for _, at_rest in self._slots.values())
        weights = np.zeros((len(times), count), np.float32)
        for each in (each for each in curves if each.path == "weights"):
            for node, own in zip(each.nodes, each.at(times).swapaxes(0, 1), strict=True):
                first, at_rest = self._slots[node]
                weights[:, first : first + len(at_rest)] = own - at_rest
        return weights

    def _poses(self, curves: list[Curves], times: Array) -> Array:
        curves = [each for each in curves if each.path in WIDTHS]
        step = max(_BLOCK_MATRICES // len(self._tree.nodes), 1)
        blocks = (self._block(curves, times[at : at + step]) for at in range(0, len(times), step))
        return np.concatenate([*blocks])

    def _block(self, curves: list[Curves], times: Array) -> Array:
        tree, moved = self._tree, sorted({node for each in curves for node in each.nodes})
        matrices = np.tile(tree.parent_from_node, (len(times), 1, 1, 1))
        parts = {path: np.tile(tree.rest[path][moved], (len(times), 1, 1)) for path in WIDTHS}
        for each in curves:
            parts[each.path][:, np.searchsorted(moved, each.nodes)] = each.at(times)
        flat = (parts[path].reshape(-1, width) for path, width in WIDTHS.items())
        matrices[:, moved] = compose_poses(*flat).reshape(len(times), -1, 4, 4)
        for parents, children in tree.levels:
            matrices[:, children] = matrices[:, parents] @ matrices[:, children]
        poses: Array = matrices[:, self._nodes, :3] @ self._joint_from_mesh
        return poses.astype(np.float32)
