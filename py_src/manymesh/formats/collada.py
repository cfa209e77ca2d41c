"""A COLLADA file's meshes, nodes and diffuse materials, to a Model in metres."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote

import numpy as np

from manymesh.formats import limits
from manymesh.formats.files import FileSet
from manymesh.formats.geometry import Array, placed_part, unit, usable
from manymesh.formats.images import Images
from manymesh.formats.markup import Element, parse_xml
from manymesh.formats.numerals import runs
from manymesh.formats.plain.surface import Surface, color_bytes
from manymesh.formats.steps import Progress, Steps
from manymesh.model.material import Material, Texture
from manymesh.model.model import Mesh, Model
from manymesh.model.problems import FormatError, Problem
from manymesh.model.transform import about_axis

_FACES = "triangles", "polylist", "polygons", "trifans", "tristrips"
_Y_UP_FROM = {"Z_UP": about_axis((1, 0, 0), -np.pi / 2), "X_UP": about_axis((0, 0, 1), np.pi / 2)}


def read_collada(files: FileSet, name: str, turns_y_up: bool = True) -> Steps[Model]:
    yield Progress(f"Reading {name}", 0)
    root = parse_xml(files.read(name), name)
    if root.tag != "COLLADA":
        root.fail("a COLLADA file starts with <COLLADA>")
    document, top = _Document(files, root), np.eye(4)
    if (size := root.first("asset", "unit")) and size.get("meter"):
        top[:3] *= _exactly(size, 1, "meter")
    if turns_y_up and (up := root.first("asset", "up_axis")):
        top = _Y_UP_FROM.get(up.text, np.eye(4)) @ top
    placed: dict[tuple[Mesh, Material, str], list[Array]] = {}
    for instance, matrix, group in document.instances(top):
        for mesh, material in document.shapes(instance):
            placed.setdefault((mesh, material, group), []).append(matrix)
    if not placed:
        raise FormatError(name, "it has no faces to draw")
    limits.check(name, len(placed), limits.PARTS, "parts")
    if not all(abs(np.array(each)).max() <= limits.COORDINATE for each in placed.values()):
        raise FormatError(name, "a node's transform is not finite, or is too large")
    parts = [placed_part(*key, np.array(matrices)) for key, matrices in placed.items()]
    model = Model(parts, posixpath.basename(name), dict.fromkeys(document.problems))
    limits.check(name, model.triangles, limits.DRAWN_TRIANGLES, "triangles")
    return model


class _Document:
    def __init__(self, files: FileSet, root: Element) -> None:
        self.problems: list[Problem] = []
        self._root, self._images = root, Images(files, self.problems)
        self._by_id: dict[tuple[str, str], Element] = {}  # Exporters reuse an id for other tags.
        for each in (each for each in root.walk() if each.get("id")):
            self._by_id.setdefault((each.tag, each.get("id")), each)
        self._meshes: dict[Element, Mesh | None] = {}
        self._materials: dict[Element | None, Material] = {None: Material()}

    def instances(self, top: Array) -> Iterator[tuple[Element, Array, str]]:
        """Each use of a geometry, with its matrix and the name of its node."""
        chosen = self._root.first("scene", "instance_visual_scene")
        scene = chosen and self._find("visual_scene", chosen.get("url"))
        scene = scene or self._root.first("library_visual_scenes", "visual_scene")
        waiting, visits = [(scene, top, 0)] if scene else [], 0
        while waiting:
            node, matrix, depth = waiting.pop()
            limits.check(node.file, depth, limits.NODE_DEPTH, "levels of nodes")
            visits += len(node.children)  # A few nodes that copy each other can stand for billions.
            limits.check(node.file, visits, limits.PARTS * 5, "nodes")
            with np.errstate(all="ignore"):
                for each in node.all("matrix", "translate", "rotate", "scale"):
                    matrix = matrix @ _transform(each)
            for each in node.all("instance_geometry", "instance_controller"):
                yield each, matrix, node.get("name") or node.get("id") or "default"
            copies = (self._needed("node", each, "url") for each in node.all("instance_node"))
            waiting += [(each, matrix, depth + 1) for each in [*node.all("node"), *copies][::-1]]

    def shapes(self, instance: Element) -> Iterator[tuple[Mesh, Material]]:
        user, attribute = instance, "url"
        if instance.tag == "instance_controller":  # A skin is shown as it was modelled.
            user, attribute = self._needed("controller", instance, "url"), "source"
            user = user.first("skin") or user.first("morph") or user
        mesh = self._needed("geometry", user, attribute).first("mesh")
        bound = {e.get("symbol"): e.get("target") for e in instance.walk() if e.get("symbol")}
        for faces in mesh.all(*_FACES) if mesh else ():
            if faces not in self._meshes:
                self._meshes[faces] = self._mesh(faces)
            if shape := self._meshes[faces]:
                symbol = faces.get("material")
                yield shape, self._material(self._find("material", bound.get(symbol, symbol)))

    def _find(self, tag: str, reference: str) -> Element | None:
        name = reference.removeprefix("#")
        return self._by_id.get((tag, name)) or self._by_id.get((tag, unquote(name)))

    def _needed(self, tag: str, user: Element, attribute: str) -> Element:
        return self._find(tag, user.get(attribute)) or user.fail(
            f"the file has no <{tag}> {user.get(attribute)!r}"
        )

    def _mesh(self, faces: Element) -> Mesh | None:
        inputs = {each.get("semantic"): each for each in reversed(faces.all("input"))}
        lists = [each.numbers(dtype=np.int64) for each in faces.walk() if each.tag == "p"]
        if not sum(map(len, lists)):
            return None
        if "VERTEX" not in inputs:
            faces.fail("it has no VERTEX input")
        offsets = {name: _whole(each, "offset", 0) for name, each in inputs.items()}
        width = 1 + max(_whole(each, "offset", 0) for each in faces.all("input"))
        for each in self._needed("vertices", inputs["VERTEX"], "source").all("input"):
            if inputs.setdefault(each.get("semantic"), each) is each:
                offsets[each.get("semantic")] = offsets["VERTEX"]
        if any(len(each) % width for each in lists) or "POSITION" not in inputs:
            faces.fail("its indices do not fit its inputs")
        indices, sizes = _polygons(faces, [each.reshape(-1, width) for each in lists])

        def of(name: str, least: int) -> tuple[Array, Array]:
            """An input's rows, and which of them each corner has."""
            rows, own = self._rows(inputs[name], least), indices[:, offsets[name]]
            if len(own) and not 0 <= own.min() <= own.max() < len(rows):
                faces.fail(f"it uses {name} {own.min()} to {own.max()}, but there are {len(rows)}")
            return rows, own

        if not (sizes >= 3).any():
            return None
        positions, corners = of("POSITION", 3)
        surface = Surface(faces.file, positions[:, :3], corners, sizes)
        if "NORMAL" in inputs:  # A vertex for each pair of a position and a normal.
            normals, normal_of = of("NORMAL", 3)
            pairs, surface.corners = np.unique(corners * len(normals) + normal_of, False, True)
            surface.positions = positions[pairs // len(normals), :3]
            surface.normals = normals[pairs % len(normals), :3]
        if "TEXCOORD" in inputs:
            uvs, uv_of = of("TEXCOORD", 2)
            surface.corner_uvs = uvs[uv_of, :2]
        if "COLOR" in inputs and not faces.get("material"):
            colors, color_of = of("COLOR", 3)
            surface.corner_colors = color_bytes(colors[:, :3])[color_of]
        with np.errstate(all="ignore"):
            return surface.parts(self.problems)[0].mesh

    def _rows(self, given: Element, least: int) -> Array:
        source = self._needed("source", given, "source")
        array, accessor = source.first("float_array"), source.first("technique_common", "accessor")
        stride = _whole(accessor, "stride", least) if accessor else least
        if array is None or stride < least:
            source.fail(f"it needs a <float_array> with {least} numbers to a row")
        values = array.numbers()
        return values[: len(values) // stride * stride].reshape(-1, stride)

    def _material(self, material: Element | None) -> Material:
        if material and material not in self._materials:
            link = material.first("instance_effect")
            effect = link and self._find("effect", link.get("url"))
            plain = Material(material.get("name") or material.get("id"))
            self._materials[material] = self._with_effect(plain, effect) if effect else plain
        return self._materials[material]

    def _with_effect(self, material: Material, effect: Element) -> Material:
        found = {each.tag: each for each in reversed([*effect.walk()])}
        paint, color, texture = found.get("diffuse") or found.get("emission"), np.ones(4), None
        if paint and (given := paint.first("color")):
            values = np.nan_to_num(given.numbers()[:4]).clip(0, 1)
            color[: len(values)] = values
        elif paint and (given := paint.first("texture")):
            texture = self._texture(effect, given)
        color[3] = (color[3] or 1) * _opacity(found)
        cuts_out = bool(texture and texture.has_alpha and "transparent" in found)
        return replace(
            material,
            color=color,
            texture=texture,
            alpha_mode="blend" if color[3] < 1 else "cutout" if cuts_out else "opaque",
            double_sided="double_sided" in found and found["double_sided"].text in ("1", "true"),
        )

    def _texture(self, effect: Element, given: Element) -> Texture | None:
        """A texture names a sampler, which names a surface, which names an image."""
        parameters = {each.get("sid"): each for each in effect.walk() if each.tag == "newparam"}
        name = given.get("texture")
        while parameter := parameters.pop(name, None):
            for each in parameter.walk():
                if each.tag in ("source", "init_from", "instance_image"):
                    name = each.text or each.get("url")
        image = self._find("image", name)
        if not (path := image and (image.first("init_from", "ref") or image.first("init_from"))):
            return None
        return self._images.find(unquote(path.text), [given.file], f"line {path.line}: the image")


def _opacity(found: dict[str, Element]) -> float:
    amount = found["transparency"].first("float") if "transparency" in found else None
    factor = float(_exactly(amount, 1)[0]) if amount else 1.0
    if not (transparent := found.get("transparent")) or not (given := transparent.first("color")):
        return 1.0
    values = np.append(given.numbers(), np.ones(4))
    channels, _, sense = transparent.get("opaque", "A_ONE").partition("_")
    share = factor * (values[:3].mean() if channels == "RGB" else values[3])
    opacity = float(share if sense == "ONE" else 1 - share)
    return opacity if 0 < opacity < 1 else 1.0  # Many exporters write opaque the wrong way round.


def _polygons(faces: Element, lists: list[Array]) -> tuple[Array, Array]:
    """The indices of their corners end to end, and how many corners each has."""
    indices, sizes = np.concatenate(lists), np.array([len(each) for each in lists], np.intp)
    if faces.tag == "triangles":
        sizes = np.full(len(indices) // 3, 3)
    elif faces.tag == "polylist":
        counts = faces.first("vcount") or faces.fail("it has no <vcount>")
        sizes = counts.numbers(dtype=np.int64).clip(0, len(indices) + 1).astype(np.intp)
    elif faces.tag in ("trifans", "tristrips"):
        starts, counts_of = np.cumsum(sizes) - sizes, np.maximum(sizes - 2, 0)
        at, first = runs(starts, counts_of), starts.repeat(counts_of)
        odd = (at - first) % 2
        corners = (first, at + 1) if faces.tag == "trifans" else (at + odd, at + 1 - odd)
        indices, sizes = indices[np.column_stack([*corners, at + 2]).ravel()], np.full(len(at), 3)
    if sizes.sum(dtype=np.int64) != len(indices):
        faces.fail(f"its faces have {sizes.sum():,} corners, but it lists {len(indices):,}")
    return indices, sizes


def _transform(element: Element) -> Array:
    if element.tag == "matrix":
        return _exactly(element, 16).reshape(4, 4)
    if element.tag == "rotate":
        values = _exactly(element, 4)
        return about_axis(unit(usable(values[:3, None]))[:, 0], np.radians(values[3]))
    matrix = np.eye(4)
    matrix[[0, 1, 2], 3 if element.tag == "translate" else [0, 1, 2]] = _exactly(element, 3)
    return matrix


def _exactly(element: Element, count: int, attribute: str | None = None) -> Array:
    if len(values := element.numbers(attribute)) != count:
        element.fail(f"it needs {count} numbers; got {len(values)}")
    return values


def _whole(element: Element, attribute: str, default: int) -> int:
    text = element.get(attribute).strip() or str(default)
    if not (text.isdecimal() and len(text) < 4):
        element.fail(f"{attribute} must be a small whole number; got {text!r:.40}")
    return int(text)
