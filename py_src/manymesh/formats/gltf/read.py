"""glTF 2.0 and GLB to a Model. Each mesh is stored once, and its nodes become placements."""

import posixpath

import numpy as np

from manymesh.formats import limits
from manymesh.formats.files import FileSet
from manymesh.formats.geometry import Array, placed_part, triangle_crosses, unit
from manymesh.formats.gltf.data import Document, Fields
from manymesh.formats.gltf.material import Look, Materials, srgb_rgba
from manymesh.formats.steps import Progress, Steps
from manymesh.model.model import Mesh, Model, Part
from manymesh.model.problems import FormatError
from manymesh.model.transform import affine, compose

_EXTENSIONS = (
    "EXT_mesh_gpu_instancing",
    "EXT_texture_avif",
    "EXT_texture_webp",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
)
_MODES = dict(enumerate(["points", *["lines"] * 3, "triangles", "strip", "fan"]))
_POSE: dict[str, list[float]] = {
    "translation": [0, 0, 0],
    "rotation": [0, 0, 0, 1],
    "scale": [1, 1, 1],
}


def read_gltf(files: FileSet, name: str) -> Steps[Model]:
    yield Progress(f"Reading {name}", 0)
    document = Document(files, name)
    _check_support(document)
    materials, parts = Materials(document), list[Part]()
    triangles = drawn = vertices = copies = 0
    users = _mesh_users(document)
    for done, (mesh, nodes) in enumerate(users.items()):
        yield Progress(f"Reading {name}", done / len(users))
        blocks, primitives = [], mesh.children("primitives")
        for node, model_from_node in nodes:
            blocks.append(_node_placements(document, node, model_from_node))
            copies += len(blocks[-1]) * len(primitives)
            limits.check(name, copies, limits.PLACEMENTS, "placements")
        placements = np.concatenate(blocks)
        if not len(placements):
            continue
        node_name = nodes[0][0].text("name")
        group = (len(nodes) == 1 and node_name) or mesh.text("name") or node_name or mesh.path
        for primitive in primitives:
            if part := _part(document, primitive, materials.of(primitive), group, placements):
                parts.append(part)
                triangles += len(part.mesh.indices)
                drawn += len(part.mesh.indices) * part.copies
                limits.check(name, drawn, limits.DRAWN_TRIANGLES, "triangles, counting copies,")
                vertices += len(part.mesh.positions)
                limits.check(name, triangles, limits.TRIANGLES, "triangles")
                limits.check(name, vertices, limits.VERTICES, "vertices")
                limits.check(name, len(parts), limits.PARTS, "primitives")
    if not parts:
        reasons = [problem.message for problem in document.problems[:3]]
        raise FormatError(name, "; ".join(["its scene has no triangles", *reasons]))
    return Model(parts, posixpath.basename(name), dict.fromkeys(document.problems))


def _check_support(document: Document) -> None:
    root = document.root
    if "asset" not in root:
        root.fail("asset", "is missing, so this is not a glTF file")
    version = str(root.child("asset").value.get("version"))
    if version.split(".")[0] != "2":
        root.fail("asset.version", f"is {version[:20]!r}; export the model as glTF 2.0")
    required, used = (
        ", ".join(ascii(name) for name in root.items(key) if name not in _EXTENSIONS)
        for key in ("extensionsRequired", "extensionsUsed")
    )
    if required:
        root.fail("extensionsRequired", f"names the unsupported {required}; export without it")
    if used:
        document.report("note", f"extensionsUsed: these are ignored: {used}")
    for kind in ("animations", "skins"):
        if root.items(kind):
            document.report("note", f"{kind} are ignored; the model is shown at rest")


def _compose(translations: Array, rotations: Array, scales: Array) -> Array:
    turns = np.where(rotations.any(axis=1, keepdims=True), rotations, (0.0, 0.0, 0.0, 1.0))
    return affine(compose(turns, scales, np.float64), translations)


def _node_indices(owner: Fields, key: str, count: int) -> list[int]:
    indices = owner.items(key)
    if not all(type(index) is int and 0 <= index < count for index in indices):
        owner.fail(key, f"must list indices of the file's {count} nodes")
    return list(dict.fromkeys(indices))


def _mesh_users(document: Document) -> dict[Fields, list[tuple[Fields, Array]]]:
    """For each mesh in the scene, its nodes with their model_from_node."""
    nodes, scenes = document.all("nodes"), document.all("scenes")
    if not nodes:  # A library of meshes.
        nobody = Fields({}, "", document.file)
        return {mesh: [(nobody, np.eye(4))] for mesh in document.all("meshes")}
    children = [_node_indices(node, "children", len(nodes)) for node in nodes]
    if scenes:
        has_default = "scene" in document.root
        scene = document.follow(document.root, "scene", "scenes") if has_default else scenes[0]
        level = _node_indices(scene, "nodes", len(nodes))
        if len(scenes) > 1:
            document.report("note", f"only {scene.path} of {len(scenes)} scenes is shown")
    else:
        level = sorted(set(range(len(nodes))).difference(*children))

    poses = (np.array([node.numbers(key, rest) for node in nodes]) for key, rest in _POSE.items())
    matrices = _compose(*poses)
    for index, node in enumerate(nodes):
        if "matrix" in node:
            matrices[index, :3] = np.reshape(node.numbers("matrix", [0] * 16), (4, 4)).T[:3]

    reached, depth = set(level), 0
    while level:
        depth += 1
        limits.check(document.file, depth, limits.NODE_DEPTH, "levels of nodes")
        parents = [index for index in level for _ in children[index]]
        level = [child for index in level for child in children[index]]
        for parent, child in zip(parents, level, strict=True):
            if child in reached:
                nodes[parent].fail("children", f"holds node {child}, which is already in the tree")
            reached.add(child)
        matrices[level] = _within_range(matrices[parents] @ matrices[level], document.root, "nodes")

    users: dict[Fields, list[tuple[Fields, Array]]] = {}
    for index in sorted(reached):
        if "mesh" in nodes[index]:
            mesh = document.follow(nodes[index], "mesh", "meshes")
            users.setdefault(mesh, []).append((nodes[index], matrices[index]))
    return users


def _within_range(values: Array, owner: Fields, key: str) -> Array:
    if values.size and not -limits.COORDINATE <= values.min() <= values.max() <= limits.COORDINATE:
        owner.fail(key, "holds a number that is not finite, or is too large to draw")
    return values


def _node_placements(document: Document, node: Fields, model_from_node: Array) -> Array:
    instancing = node.extension("EXT_mesh_gpu_instancing")
    attributes = instancing.child("attributes") if instancing else None
    if attributes is None or not attributes.value:
        return model_from_node[None]
    count = document.follow(attributes, next(iter(attributes.value)), "accessors").whole("count")
    limits.check(document.file, count, limits.PLACEMENTS, "placements")
    poses = []
    for key, rest in _POSE.items():
        values = np.broadcast_to(rest, (count, len(rest)))
        if key.upper() in attributes:
            values = document.array(attributes, key.upper(), len(rest), count=count)
        poses.append(_within_range(values, attributes, key.upper()).astype(np.float64))
    return _within_range(model_from_node @ _compose(*poses), attributes, "")


def _triangles(document: Document, primitive: Fields, mode: str, count: int) -> Array:
    if "indices" in primitive:
        order = document.array(primitive, "indices", 1).ravel()
        if order.dtype.kind not in "ui":
            primitive.fail("indices", "must be whole numbers")
        if order.size and (order.max() >= count or order.min() < 0):
            span = f"{order.min()} to {order.max()}"
            primitive.fail("indices", f"run from {span}, but there are {count} vertices")
        order = order.astype(np.intp)
    else:
        order = np.arange(count)
    total = len(order) // 3 if mode == "triangles" else len(order) - 2
    limits.check(document.file, total, limits.TRIANGLES, "triangles")
    if mode == "triangles" or total < 1:
        if len(order) % 3:
            document.report("warning", f"{primitive.path} ends part of the way into a triangle")
        return order[: len(order) // 3 * 3].reshape(-1, 3)
    triangles = np.stack([order[:-2], order[1:-1], order[2:]], axis=1)
    if mode == "fan":
        triangles[:, 0] = order[0]
    else:
        triangles[1::2] = triangles[1::2, [0, 2, 1]]
    return triangles


def _part(
    document: Document, primitive: Fields, look: Look, group: str, placements: Array
) -> Part | None:
    attributes, mode = primitive.child("attributes"), primitive.choice("mode", _MODES, 4)
    if mode in ("points", "lines") or "POSITION" not in attributes:
        why = f"it draws {mode}" if "POSITION" in attributes else "it has no POSITION"
        document.report("warning", f"{primitive.path} is skipped: {why}")
        return None
    if "targets" in primitive:
        document.report("note", "morph targets are ignored; the model is shown at rest")
    positions = document.array(attributes, "POSITION", 3)
    count = len(positions)
    triangles = _triangles(document, primitive, mode, count)
    if not len(triangles):
        return None

    kept: Array | slice = slice(None)
    if "NORMAL" not in attributes:  # The specification asks for flat shading.
        kept, triangles = triangles.ravel(), np.arange(triangles.size).reshape(-1, 3)
    elif count > triangles.size:  # Primitives may share one long list of vertices.
        kept, inverse = np.unique(triangles, return_inverse=True)
        triangles = inverse.reshape(-1, 3)
    positions = _within_range(positions[kept], attributes, "POSITION")

    def optional(key: str, *widths: int) -> Array | None:
        if key not in attributes:
            return None
        values = document.array(attributes, key, *widths, count=count)[kept]
        with np.errstate(invalid="ignore"):
            return np.where(np.abs(values.astype(np.float64)) <= limits.COORDINATE, values, 0.0)

    normals, uvs = optional("NORMAL", 3), optional(look.uv_attribute, 2)
    if normals is None:
        normals = np.repeat(triangle_crosses(positions, triangles).T, 3, axis=0)
    if uvs is not None and look.uv_matrix is not None:
        uvs = uvs @ look.uv_matrix[:2] + look.uv_matrix[2]
    if uvs is None and look.material.texture:
        document.report("warning", f"{primitive.path} has a texture, but no {look.uv_attribute}")
    colors = optional("COLOR_0", 3, 4)
    mesh = Mesh(
        positions,
        triangles,
        unit(normals.T.astype(np.float64)).T,
        uvs,
        None if colors is None else srgb_rgba(colors),
    )
    return placed_part(mesh, look.material, group, placements)
