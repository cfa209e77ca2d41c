"""glTF 2.0 and GLB to a Model. Each mesh is stored once, and its nodes become placements."""

import posixpath
import re
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from manymesh.formats import limits
from manymesh.formats.files import FileSet
from manymesh.formats.geometry import Array, placed_part
from manymesh.formats.gltf.data import Document, Fields, within_range
from manymesh.formats.gltf.deform import Skin, morph_weights
from manymesh.formats.gltf.material import Materials
from manymesh.formats.gltf.nodes import NodeTree, instance_count, instances
from manymesh.formats.gltf.primitive import is_skinned, read_influences, read_mesh, stated_size
from manymesh.formats.steps import Progress, Steps
from manymesh.model.model import Model, Part
from manymesh.model.problems import FormatError

if TYPE_CHECKING:
    from manymesh.formats.gltf.skeleton import Skeleton

_COMPRESSIONS = ("EXT_meshopt_compression", "KHR_draco_mesh_compression", "KHR_meshopt_compression")
_EXTENSIONS = (
    *_COMPRESSIONS,
    "EXT_mesh_gpu_instancing",
    "EXT_texture_avif",
    "EXT_texture_webp",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_specular",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_basisu",  # Its textures get a warning and a placeholder.
    "KHR_texture_transform",
)
_LIGHTS = "KHR_lights_punctual"  # Blender says that it is required, but no shape depends on it.


class _Shape(NamedTuple):
    """Nodes that agree on all this show the same vertices."""

    mesh: Fields
    skin: Fields | None = None
    weights: tuple[float, ...] = ()


_Users = list[tuple[Fields, int, Array]]  # Nodes, each with its number and its model_from_node.


def read_gltf(files: FileSet, name: str) -> Steps[Model]:
    yield Progress(f"Reading {name}", 0)
    document = Document(files, name)
    _check_support(document)
    named = document.root.items("extensionsUsed") + document.root.items("extensionsRequired")
    if any(extension in named for extension in _COMPRESSIONS):
        from manymesh.formats.gltf.compressed.expand import expand

        yield from expand(document)
    with np.errstate(all="ignore"):
        tree = NodeTree(document)
    users = _users(document, tree)
    drawn = _drawn_primitives(document, users)
    if not drawn:
        reasons = [problem.message for problem in document.problems[:3]]
        raise FormatError(
            name, "; ".join(["its scene has no triangles, lines or points", *reasons])
        )
    materials, parts = Materials(document), list[Part]()
    skeleton = None
    if tree.nodes and document.root.items("animations"):
        from manymesh.formats.gltf.skeleton import Skeleton

        skeleton = Skeleton(document, tree)
    for done, (shape, primitives) in enumerate(drawn.items()):
        yield Progress(f"Reading {name}", done / len(drawn))
        with np.errstate(all="ignore"):
            parts += _parts(document, tree, skeleton, materials, shape, users[shape], primitives)
    return Model(parts, posixpath.basename(name), dict.fromkeys(document.problems))


def _check_support(document: Document) -> None:
    root = document.root
    if "asset" not in root:
        root.fail("asset", "is missing, so this is not a glTF file")
    version = str(root.child("asset").value.get("version"))
    if version.split(".")[0] != "2":
        root.fail("asset.version", f"is {version[:20]!r}; export the model as glTF 2.0")
    least = str(root.child("asset").value.get("minVersion") or "2.0")
    if not re.fullmatch(r"[01](\.\d+)*|2(\.0+)*", least):
        root.fail(
            "asset.minVersion", f"is {least[:20]!r}, and only glTF 2.0 is read; export as that"
        )
    required, used = (
        ", ".join(ascii(name) for name in root.items(key) if name not in (*_EXTENSIONS, _LIGHTS))
        for key in ("extensionsRequired", "extensionsUsed")
    )
    if _LIGHTS in root.items("extensionsRequired") + root.items("extensionsUsed"):
        document.report("note", f"its lights ({_LIGHTS}) are not shown; scene.light lights it")
    if required:
        root.fail("extensionsRequired", f"names the unsupported {required}; export without it")
    if used:
        document.report("note", f"extensionsUsed: these are ignored: {used}")


def _users(document: Document, tree: NodeTree) -> dict[_Shape, _Users]:
    if not tree.nodes:  # A library of meshes.
        nobody = Fields({}, "", document.file)
        shapes = (
            _Shape(mesh, None, morph_weights(nobody, mesh)) for mesh in document.all("meshes")
        )
        return {shape: [(nobody, 0, np.eye(4))] for shape in shapes}
    users: dict[_Shape, _Users] = {}
    for index in tree.shown:
        if "mesh" in (node := tree.nodes[index]):
            mesh = document.follow(node, "mesh", "meshes")
            skin = document.follow(node, "skin", "skins") if "skin" in node else None
            shape = _Shape(mesh, skin, morph_weights(node, mesh))
            users.setdefault(shape, []).append((node, index, tree.model_from_node[index]))
    return users


def _drawn_primitives(
    document: Document, users: dict[_Shape, _Users]
) -> dict[_Shape, list[Fields]]:
    """Those that draw. A few bytes can state any count, so the totals are checked first."""
    drawn: dict[_Shape, list[Fields]] = {}
    parts = triangles = vertices = placements = drawn_triangles = 0
    for shape, nodes in users.items():
        copies = sum(instance_count(document, node) for node, _, _ in nodes)
        parts += len(shape.mesh.items("primitives"))
        limits.check(document.file, parts, limits.PARTS, "primitives")
        for primitive in shape.mesh.children("primitives") if copies else ():
            size = stated_size(document, primitive)
            if size.triangles:
                drawn.setdefault(shape, []).append(primitive)
                triangles += size.triangles
                vertices += size.vertices
                placements += copies
                drawn_triangles += size.triangles * copies
    for count, limit, what in (
        (triangles, limits.TRIANGLES, "triangles"),
        (vertices, limits.VERTICES, "vertices"),
        (placements, limits.PLACEMENTS, "placements"),
        (drawn_triangles, limits.DRAWN_TRIANGLES, "triangles, counting copies,"),
    ):
        limits.check(document.file, count, limit, what)
    return drawn


def _parts(
    document: Document,
    tree: NodeTree,
    skeleton: "Skeleton | None",
    materials: Materials,
    shape: _Shape,
    nodes: _Users,
    primitives: list[Fields],
) -> list[Part]:
    copies = [instances(document, node) for node, _, _ in nodes]
    node_from_mesh = np.concatenate([each.node_from_mesh for each in copies])
    counts = [len(each.node_from_mesh) for each in copies]
    model_from_mesh = np.repeat([matrix for *_, matrix in nodes], counts, axis=0) @ node_from_mesh
    within_range(model_from_mesh, nodes[0][0], "")
    colors = None
    if any(each.colors is not None for each in copies):
        colors = np.concatenate(
            [np.ones((len(mesh), 4)) if own is None else own for mesh, own in copies]
        )
    node_name = nodes[0][0].text("name")
    group = (len(nodes) == 1 and node_name) or shape.mesh.text("name") or node_name
    skin = None if shape.skin is None else Skin.read(document, shape.skin)
    parts = []
    for primitive in primitives:
        look, own_skin = materials.of(primitive), skin if is_skinned(primitive) else None
        mesh = read_mesh(document, primitive, look, shape.weights, own_skin, tree.model_from_node)
        # Joints alone place a skinned mesh; its own node does not count.
        placements = model_from_mesh if own_skin is None else node_from_mesh
        part = placed_part(mesh, look.material, group or shape.mesh.path, placements, colors)
        numbers = [number for _, number, _ in nodes]
        movers = own_skin.joints if own_skin else numbers
        if not (skeleton and (skeleton.moves(movers) or skeleton.morphs(numbers, primitive))):
            pass
        elif mesh.shape != "triangles":
            document.report("note", "clips move only triangles; lines and points stay at rest")
        elif own_skin:
            bound = read_mesh(document, primitive, look, shape.weights, None, tree.model_from_node)
            influences = read_influences(document, primitive, own_skin)
            targets = skeleton.targets(numbers, primitive, bound, shape.weights)
            moving = skeleton.skinned(bound, own_skin, influences, placements, numbers, targets)
            part = replace(part, skinned=moving)
        else:
            targets = skeleton.targets(numbers, primitive, mesh, shape.weights)
            part = replace(part, skinned=skeleton.rigid(mesh, numbers, copies, targets))
        parts.append(part)
    return parts
