"""A glTF's node tree: where each node lies, and which nodes show each mesh."""

from typing import NamedTuple

import numpy as np

from manymesh.formats import limits
from manymesh.formats.geometry import Array
from manymesh.formats.gltf.data import Document, Fields, within_range
from manymesh.formats.gltf.material import srgb_rgba
from manymesh.model.transform import affine, compose

_POSE: dict[str, list[float]] = {
    "translation": [0, 0, 0],
    "rotation": [0, 0, 0, 1],
    "scale": [1, 1, 1],
}
# three.js writes the first; the extension leaves the name open.
_COLOR_ATTRIBUTES = ("_COLOR_0", "COLOR_0", "_COLOR", "COLOR")


def compose_poses(translations: Array, rotations: Array, scales: Array) -> Array:
    turns = np.where(rotations.any(axis=1, keepdims=True), rotations, (0.0, 0.0, 0.0, 1.0))
    return affine(compose(turns, scales, np.float64), translations)


def node_indices(owner: Fields, key: str, count: int) -> list[int]:
    indices = owner.items(key)
    if not all(type(at) in (int, float) and 0 <= at < count and not at % 1 for at in indices):
        owner.fail(key, f"must list indices of the file's {count} nodes")
    return list(dict.fromkeys(map(int, indices)))


class NodeTree:
    """Every array has a row for each node of the file, shown or not: joints may be either."""

    def __init__(self, document: Document) -> None:
        self._document = document
        nodes = self.nodes = document.all("nodes")
        self._children = [node_indices(node, "children", len(nodes)) for node in nodes]
        self.rest = {
            key: np.reshape([node.numbers(key, rest) for node in nodes], (-1, len(rest)))
            for key, rest in _POSE.items()
        }
        self.parent_from_node = compose_poses(*self.rest.values())
        for index, node in enumerate(nodes):
            if "matrix" in node:
                matrix = np.reshape(node.numbers("matrix", [0] * 16), (4, 4)).T
                self.parent_from_node[index, :3] = matrix[:3]

        self.levels: list[tuple[list[int], list[int]]] = []  # (parents, children), from the top.
        roots = sorted(set(range(len(nodes))).difference(*self._children))
        self.shown = sorted(self._descend(self._scene_roots(roots), set()))
        if document.all("skins"):
            self._descend(sorted(set(roots).difference(self.shown)), set(self.shown))
        self.model_from_node = self.posed(self.parent_from_node)

    def _scene_roots(self, roots: list[int]) -> list[int]:
        document, scenes = self._document, self._document.all("scenes")
        if not scenes or not self.nodes:
            return roots
        has_default = "scene" in document.root
        scene = document.follow(document.root, "scene", "scenes") if has_default else scenes[0]
        if len(scenes) > 1:
            document.report("note", f"only {scene.path} of {len(scenes)} scenes is shown")
        return node_indices(scene, "nodes", len(self.nodes))

    def _descend(self, level: list[int], placed: set[int]) -> set[int]:
        """Adds the levels below these nodes, short of those already placed."""
        reached, depth = set(level), 0
        while level:
            depth += 1
            limits.check(self._document.file, depth, limits.NODE_DEPTH, "levels of nodes")
            pairs = [
                (at, child) for at in level for child in self._children[at] if child not in placed
            ]
            for parent, child in pairs:
                if child in reached:
                    message = f"holds node {child}, which is already in the tree"
                    self.nodes[parent].fail("children", message)
                reached.add(child)
            level = [child for _, child in pairs]
            self.levels.append(([parent for parent, _ in pairs], level))
        return reached

    def posed(self, parent_from_node: Array) -> Array:
        """model_from_node, for these matrices of each node within its parent."""
        matrices = parent_from_node.copy()
        for parents, children in self.levels:
            products = matrices[parents] @ matrices[children]
            matrices[children] = within_range(products, self._document.root, "nodes")
        return matrices


class Instances(NamedTuple):
    """The copies of a node's mesh: one, unless it has EXT_mesh_gpu_instancing."""

    node_from_mesh: Array
    colors: Array | None = None


def _instance_attributes(node: Fields) -> Fields | None:
    instancing = node.extension("EXT_mesh_gpu_instancing")
    attributes = instancing.child("attributes") if instancing else None
    return attributes if attributes and attributes.value else None


def instance_count(document: Document, node: Fields) -> int:
    attributes = _instance_attributes(node)
    return document.count(attributes, next(iter(attributes.value))) if attributes else 1


def instances(document: Document, node: Fields) -> Instances:
    attributes, count = _instance_attributes(node), instance_count(document, node)
    if attributes is None:
        return Instances(np.eye(4)[None])
    document.require_data(attributes, next(iter(attributes.value)))
    poses = []
    for key, rest in _POSE.items():
        values = np.broadcast_to(rest, (count, len(rest)))
        if key.upper() in attributes:
            values = document.array(attributes, key.upper(), len(rest), count=count)
        poses.append(within_range(values, attributes, key.upper()).astype(np.float64))
    key = next((key for key in _COLOR_ATTRIBUTES if key in attributes), "")
    colors = srgb_rgba(document.array(attributes, key, 3, 4, count=count)) if key else None
    return Instances(compose_poses(*poses), colors)
