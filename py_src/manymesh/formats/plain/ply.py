"""PLY to a Model, with its colours and textures as scanners and modellers write them."""

import posixpath
import re

import numpy as np

from manymesh.formats import limits
from manymesh.formats.files import FileSet
from manymesh.formats.geometry import Array
from manymesh.formats.images import Images
from manymesh.formats.numerals import runs
from manymesh.formats.plain.ply_elements import Element, read_elements
from manymesh.formats.plain.surface import Surface, color_bytes
from manymesh.formats.steps import Progress, Steps
from manymesh.model.material import Material
from manymesh.model.model import Model
from manymesh.model.problems import FormatError, Problem

_UV_NAMES = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"), ("texture_s", "texture_t"))
_COLOR_NAMES = (
    ("red", "green", "blue", "alpha"),
    ("diffuse_red", "diffuse_green", "diffuse_blue", "diffuse_alpha"),
    ("r", "g", "b", "a"),
)
# A Gaussian splat's colour, less the part that depends on the view.
_DRAWN = re.compile(r"n?[xyz]|(diffuse_)?(red|green|blue|alpha)|[rgba]|(f_dc|f_rest|scale|rot)_\d+")
_SPLAT_COLOR, _FIRST_HARMONIC = ("f_dc_0", "f_dc_1", "f_dc_2"), 0.5 / np.sqrt(np.pi)
_NOTHING = Element("", 0)


def read_ply(files: FileSet, name: str) -> Steps[Model]:
    yield Progress(f"Reading {name}", 0)
    problems = list[Problem]()
    with np.errstate(all="ignore"):
        comments, elements = read_elements(files.read(name), name, problems)
    yield Progress(f"Building {name}", 0.5)
    with np.errstate(all="ignore"):
        surface = _surface(elements, name, problems)
        named = (re.fullmatch(r"(?i)texture_?file:?\s+(.+)", comment) for comment in comments)
        references = [found[1].replace("<this>", _stem(name)) for found in named if found]
        numbers = _map_textures(surface, elements, problems) if len(surface.sizes) else None
        if "multi_texture_face" in elements and not references and numbers is not None:
            references = [
                _artec_image(files, name, at) for at in range(min(numbers.max() + 1, 256))
            ]
        materials, numbers = _materials(Images(files, problems), surface, references, numbers)
        return surface.model(problems, materials, numbers)


def _stem(name: str) -> str:
    return posixpath.splitext(posixpath.basename(name))[0]


def _whole(values: Array) -> Array:
    """As indices, with -1 for what cannot be one."""
    is_index = (values >= 0) & (values < np.int32(limits.VERTICES))
    return np.where(is_index, values, np.int8(-1)).astype(np.intp)


def _rows(table: Array, indices: Array, otherwise: float) -> Array:
    padded = np.concatenate([table, np.full((1, *table.shape[1:]), otherwise, table.dtype)])
    rows: Array = padded[np.minimum(_whole(indices), len(table))]
    return rows


def _colors(element: Element) -> Array | None:
    for *names, alpha in _COLOR_NAMES:
        if (rgb := element.stack(*names)) is not None:
            rgb = rgb.view(np.uint8) if rgb.dtype == np.int8 else rgb
            return color_bytes(rgb, element.columns.get(alpha, element.columns.get("alpha")))
    if (harmonic := element.stack(*_SPLAT_COLOR)) is not None:
        return color_bytes((0.5 + _FIRST_HARMONIC * harmonic).clip(0, 1))
    packed = element.columns.get("rgba", element.columns.get("rgb"))  # The Point Cloud Library's.
    if packed is None:
        return None
    is_float = packed.dtype.kind == "f" and (packed.itemsize == 4 or (packed % 1).any())
    words = packed.astype("<f4" if is_float else "<u4")
    return color_bytes(words.view(np.uint8).reshape(-1, 4)[:, 2::-1])


def _strips(indices: Array, sizes: Array) -> tuple[Array, Array]:
    """Triangle strips, each of which -1 may restart, as faces."""
    order = np.insert(indices.astype(np.float64), np.cumsum(sizes), -1)
    at = np.arange(len(order))
    since_start = at - np.maximum.accumulate(np.where(order == -1, at, -1))
    lasts = np.flatnonzero(since_start >= 3)
    triangles = order[lasts[:, None] + (-2, -1, 0)]
    is_turned = since_start[lasts] % 2 == 0
    triangles[is_turned] = triangles[is_turned][:, [1, 0, 2]]
    return triangles.ravel(), np.full(len(triangles), 3)


def _surface(elements: dict[str, Element], name: str, problems: list[Problem]) -> Surface:
    vertex, face = elements.get("vertex", _NOTHING), elements.get("face", _NOTHING)
    positions = vertex.stack("x", "y", "z")
    if positions is None:
        raise FormatError(name, "it needs vertices with the properties x, y and z")
    polygons = next(
        (each for key, each in face.lists.items() if "vertex" in key or "ind" in key), None
    )
    if polygons is None and (strips := elements.get("tristrips", _NOTHING).lists):
        polygons, face = _strips(*next(iter(strips.values()))), _NOTHING
        elements.pop("face", None)
    if polygons is None and face.count:
        raise FormatError(name, "its faces have no list of vertex indices")
    corners, sizes = polygons or (np.arange(0), np.arange(0))
    surface = Surface(name, positions, corners, sizes, vertex.stack("nx", "ny", "nz"))
    surface.columns = {n: each for n, each in vertex.columns.items() if not _DRAWN.fullmatch(n)}
    edge = elements.get("edge", _NOTHING)
    if edge.count and (len(surface.sizes) or (ends := edge.stack("vertex1", "vertex2")) is None):
        problems.append(Problem("note", name, f"edges are not drawn ({edge.count:,} in all)"))
    elif edge.count and ends is not None:
        surface.edges = _whole(ends)
        if not 0 <= surface.edges.min() <= surface.edges.max() < len(positions):
            raise FormatError(name, f"an edge uses a vertex beyond its {len(positions):,}")
    if _SPLAT_COLOR[0] in vertex.columns:
        message = "Gaussian splats are drawn as points, in their base colours"
        problems.append(Problem("note", name, message))
    surface.vertex_colors, face_colors = _colors(vertex), _colors(face)
    if (palette := _colors(elements.get("material", _NOTHING))) is not None:
        if "material_index" in face.columns and face_colors is None:
            face_colors = _rows(palette, face.columns["material_index"], 255)
        elif surface.vertex_colors is None and "material_index" in vertex.columns:
            surface.vertex_colors = _rows(palette, vertex.columns["material_index"], 255)
        elif surface.vertex_colors is None and palette[0, :3].any():  # Rhino's, for the whole.
            surface.vertex_colors = palette[:1].repeat(len(positions), axis=0)
    if face_colors is not None:
        surface.color_faces(face_colors)
    if (
        "color" in face.lists
        and (wedges := _by_corner(surface, *face.lists["color"], 3)) is not None
    ):
        surface.corner_colors = color_bytes(wedges)
    return surface


def _by_corner(surface: Surface, values: Array, sizes: Array, width: int) -> Array | None:
    """A list with `width` numbers for each corner. Faces whose list is of another size get NaN."""
    fits = sizes == width * surface.sizes
    if not fits.any():
        return None
    rows = np.full((len(surface.corners), width), np.nan)
    rows[np.repeat(fits, surface.sizes)] = values[np.repeat(fits, sizes)].reshape(-1, width)
    return rows


def _map_textures(
    surface: Surface, elements: dict[str, Element], problems: list[Problem]
) -> Array | None:
    """Gives the surface its UVs. Returns each face's texture number, if they can differ."""
    vertex, face = elements["vertex"], elements.get("face", _NOTHING)
    if "multi_texture_face" in elements:
        numbers = _map_artec_textures(surface, elements)
        if numbers is None:
            message = "multi_texture_face does not match the faces, so no texture is shown"
            problems.append(Problem("warning", surface.file, message))
        return numbers
    if "texcoord" in face.lists:
        surface.corner_uvs = _by_corner(surface, *face.lists["texcoord"], 2)
    for names in _UV_NAMES if surface.corner_uvs is None else ():
        if (uvs := vertex.stack(*names)) is not None:
            surface.corner_uvs = _rows(uvs, surface.corners, 0)
            break
    numbers = _whole(face.columns.get("texnumber", np.zeros(len(surface.sizes))))
    if "texcoord" in face.lists and face.lists["texcoord"][0].size:
        numbers[face.lists["texcoord"][1] != 2 * surface.sizes] = -1
    return numbers


def _map_artec_textures(surface: Surface, elements: dict[str, Element]) -> Array | None:
    """Artec's scanners list textured faces apart: `tn` is the face, and `tx` its image."""
    mapped = elements["multi_texture_face"]
    uvs = elements.get("multi_texture_vertex", _NOTHING).stack("u", "v")
    if uvs is None or not mapped.lists:
        return None
    indices, sizes = next(iter(mapped.lists.values()))
    faces = _whole(mapped.columns.get("tn", np.arange(mapped.count)))
    if (_rows(surface.sizes, faces, -1) != sizes).any():
        return None
    surface.corner_uvs = np.zeros((len(surface.corners), 2))
    starts = np.cumsum(surface.sizes) - surface.sizes
    # Unlike any other PLY's, its v runs downward.
    surface.corner_uvs[runs(starts[faces], sizes)] = _rows(uvs, indices, 0) * (1, -1) + (0, 1)
    numbers = np.full(len(surface.sizes), -1)
    numbers[faces] = _whole(mapped.columns.get("tx", np.zeros(mapped.count)))
    return numbers


def _artec_image(files: FileSet, name: str, number: int) -> str:
    names = [f"{_stem(name)}_{number}.{suffix}" for suffix in ("png", "jpg", "jpeg", "bmp")]
    return next((each for each in names if files.resolve(each, name)), names[0])


def _materials(
    images: Images, surface: Surface, references: list[str], numbers: Array | None
) -> tuple[list[Material | None], Array | None]:
    """A material for each texture and a last for faces without, and which of them each face has."""
    if not references or numbers is None:
        return [None], None
    if surface.corner_uvs is None:
        images.warn(surface.file, "it names a TextureFile, but has no texture coordinates")
        return [None], None
    if numbers.max() >= len(references):
        message = f"faces use texture {numbers.max()}, but it names only {len(references)}"
        images.warn(surface.file, message)
    has_colors = surface.vertex_colors is not None or surface.corner_colors is not None
    materials: list[Material | None] = []
    for reference in references:
        texture = images.find(reference, [surface.file], "TextureFile")
        # Scans often have their colours both ways, and then those stand in for a lost image.
        materials.append(
            Material(reference, texture=texture) if texture.data or not has_colors else None
        )
    return [*materials, None], np.where(numbers < 0, len(materials), numbers).clip(
        0, len(materials)
    )
