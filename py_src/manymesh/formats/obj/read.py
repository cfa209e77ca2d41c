"""An OBJ, with its MTL files and textures, to a Model."""

import posixpath
import re

from manymesh.formats import limits
from manymesh.formats.files import FileSet
from manymesh.formats.images import Images
from manymesh.formats.obj.mesh import PartTemplate, build_parts, marks_mesh
from manymesh.formats.obj.mtl import MtlMaterial, parse_mtl
from manymesh.formats.obj.parse import ObjFile, parse_obj
from manymesh.formats.steps import Steps, within
from manymesh.model.material import Material, Texture
from manymesh.model.model import Model, Part
from manymesh.model.problems import FormatError, Problem, Severity


def read_obj(files: FileSet, name: str) -> Steps[Model]:
    obj = yield from within(parse_obj(files.read(name), name, faces_only=False), 0, 0.65)
    library = _Library(files, obj)
    keys = [(run.name or "default", run.material or "") for run in obj.runs]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    looks = {used: library.template(used) for used in dict.fromkeys(key[1] for key in numbers)}
    templates = [looks[used]._replace(group=group) for group, used in numbers]
    building = build_parts(obj, [numbers[key] for key in keys], templates)
    parts = (yield from within(building, 0.65, 1)) if keys else []
    for part in parts:
        if part.material.texture and part.mesh.uvs is None:
            message = f"faces of the textured material {part.material.name!r} have no UVs (vt)"
            library.report("warning", name, message)
    limits.check(name, len(obj.marks), limits.PARTS, "groups of points and lines")
    for (_, group, used), order in obj.marks.items():
        entry = library.materials.get(used or "")
        material = Material(used or "", (entry and entry.diffuse) or (1, 1, 1))
        parts.append(Part(marks_mesh(obj, order), material, group or "default"))
    return Model(parts, posixpath.basename(name), dict.fromkeys(obj.problems + library.problems))


def _skeleton(name: str) -> str:
    """What is left of a name whichever letter case and code page it was saved in."""
    return re.sub(r"[^\0-\x7f]+", "?", name).lower()


class _Library:
    """The materials that one OBJ can use."""

    def __init__(self, files: FileSet, obj: ObjFile) -> None:
        self.files, self.obj = files, obj
        self.problems: list[Problem] = []
        self.materials: dict[str, MtlMaterial] = {}
        self.images = Images(files, self.problems)
        self.is_complete = True
        for name in self._library_files():
            try:
                materials, problems = parse_mtl(files.read(name), name)
            except FormatError as error:
                self.report("warning", name, error.problem.message)
                continue
            self.materials = materials | self.materials
            self.problems += problems
        self.lookalikes: dict[str, list[MtlMaterial]] = {}
        for name, material in self.materials.items():
            self.lookalikes.setdefault(_skeleton(name), []).append(material)

    def report(self, severity: Severity, file: str, message: str) -> None:
        self.problems.append(Problem(severity, file, message))

    def _library_files(self) -> list[str]:
        """A `mtllib` line names one file with spaces in its name, or several files."""
        found, file = [], self.obj.file
        libraries = dict.fromkeys(self.obj.libraries)
        limits.check(file, len(libraries), limits.PARTS, "mtllib lines")
        for text in libraries:
            names = re.split(r'(?i)(?:(?<=\.mtl)|(?<=\.mtl"))\s+', text)
            if len(names) == 1 and not self.files.resolve(text, file):
                words = text.split()
                names = words if all("." in word for word in words) else names
            for name in names:
                if stored := self.files.resolve(name, file):
                    found.append(stored)
                else:
                    self.is_complete = False
                    self.report(
                        "warning", file, f"mtllib {name!r} is missing; add it beside the model"
                    )
        # Renaming a pair of files leaves the old name in the OBJ.
        namesake = self.files.find(posixpath.splitext(file)[0] + ".mtl")
        if namesake and not found and any(run.material for run in self.obj.runs):
            self.report("note", file, f"its materials are taken from {namesake!r}")
            found.append(namesake)
        return list(dict.fromkeys(found))

    def template(self, name: str) -> PartTemplate:
        similar = self.lookalikes.get(_skeleton(name), [])
        entry = self.materials.get(name) or (similar[0] if len(similar) == 1 else None)
        if entry is None:
            if name and self.is_complete:
                face = next(run.start for run in self.obj.runs if run.material == name)
                message = f"line {self.obj.lines[face]}: no MTL file defines the material {name!r}"
                self.report("warning", self.obj.file, message)
            return PartTemplate("", Material(name))

        texture = self._image(entry, entry.texture, f"line {entry.texture_line}: map_Kd")
        color = entry.diffuse or (1, 1, 1)
        if texture and not any(color):  # Maya's way to say that the texture gives the colour.
            color = (1, 1, 1)
        where = f"line {entry.line}: material {name!r}"
        if entry.opacity == 0:
            self.report("warning", entry.file, f"{where} is invisible, through d 0")
        glows = entry.emissive_map in (None, entry.texture)
        if dropped := ", ".join(sorted(entry.unread) + ["map_ke"] * (not glows)):
            self.report("note", entry.file, f"{where} is matte, and these are not shown: {dropped}")
        mask = None
        if entry.opacity_map not in (None, entry.texture):
            mask = self._image(entry, entry.opacity_map, f"line {entry.opacity_map_line}: map_d")
            mask = mask if mask and mask.data and mask is not texture else None
        cuts_out = bool(mask or (texture and texture.has_alpha))
        material = Material(
            name,
            (*color, entry.opacity),
            texture,
            "blend" if entry.opacity < 1 else "cutout" if cuts_out else "opaque",
            emissive=entry.emissive if glows else (0, 0, 0),
            wrap_u="clamp" if entry.clamp else "repeat",
            wrap_v="clamp" if entry.clamp else "repeat",
            alpha_map=mask,
        )
        (scale_u, scale_v), (offset_u, offset_v) = entry.texture_scale, entry.texture_offset
        return PartTemplate("", material, (scale_u, -scale_v), (offset_u, 1 - offset_v))

    def _image(self, entry: MtlMaterial, reference: str | None, where: str) -> Texture | None:
        return (
            self.images.find(reference, [entry.file, self.obj.file], where) if reference else None
        )
