"""A pack's OBJ and Blockbench files under MTR's rules: checked once, built on demand."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from manymesh.formats import limits
from manymesh.formats.bbmodel import Blockbench
from manymesh.formats.obj.mesh import PartTemplate, build_parts
from manymesh.formats.obj.mtl import MtlMaterial, parse_mtl
from manymesh.formats.obj.parse import ObjFile, parse_obj
from manymesh.formats.steps import finish
from manymesh.formats.text import excerpt
from manymesh.model.material import Material, Texture
from manymesh.model.model import Model, Part
from manymesh.model.problems import FormatError, Severity
from manymesh.rail.car import Stage
from manymesh.rail.mtr.assets import Asset, Assets
from manymesh.rail.mtr.fields import Fields
from manymesh.rail.mtr.identifiers import beside, identify
from manymesh.rail.mtr.log import UNUSED, Report

_STAGE_OF_SUFFIX = {
    "light": Stage.LIGHT,
    "always_on_light": Stage.ALWAYS_ON_LIGHT,
    "lighttranslucent": Stage.ALWAYS_ON_LIGHT,
    "interior": Stage.INTERIOR,
    "interior_translucent": Stage.INTERIOR_TRANSLUCENT,
    "interiortranslucent": Stage.INTERIOR_TRANSLUCENT,
    "exteriortranslucent": Stage.EXTERIOR_TRANSLUCENT,
}
_MATERIAL_SUFFIXES = (*_STAGE_OF_SUFFIX, "flipv=1")
_TRANSLUCENT = (Stage.ALWAYS_ON_LIGHT, Stage.INTERIOR_TRANSLUCENT, Stage.EXTERIOR_TRANSLUCENT)
_CLEAR = Texture(name="transparent", pixels=np.zeros((1, 1, 4), np.uint8))
_RUBBER = Texture(name="the game's own image", pixels=np.full((1, 1, 3), 56, np.uint8))
_SUFFIXES = (".obj", ".bbmodel")

# A file, or something that stands in for one; None is white.
Image = Asset | Texture | None


class Look(NamedTuple):
    """What an entry of the manifest says about its model's surface."""

    image: Image
    flip_v: bool


class _Surface(NamedTuple):
    """What an OBJ's `usemtl` comes to."""

    stage: Stage | None = None
    flip_v: bool = False
    color: tuple[float, ...] = (1, 1, 1, 1)
    image: Image = None
    takes_default: bool = False  # The entry's textureResource stands in for default.png.


def _image(assets: Assets, written: str, report: Report, is_own: bool = False) -> Image:
    return assets.find_image(written, report, is_own) or Texture(name=written)


class ModelFile:
    """One model file. `groups` are those with something to draw."""

    def __init__(self, asset: Asset, assets: Assets) -> None:
        self.label = asset.label
        self.groups: dict[str, None] = {}
        self.empty_groups: set[str] = set()
        self.translucent_groups: set[str] = set()
        self._assets = assets
        self._materials: dict[tuple[str, Image], Material] = {}

    def model(self, look: Look, stage: Stage, groups: Iterable[str] | None = None) -> Model:
        """Some groups, or all as one. Equal calls share meshes and materials, so draws merge."""
        raise NotImplementedError

    def _material(self, name: str, image: Image, color: tuple[float, ...] = (1, 1, 1)) -> Material:
        if (name, image) not in self._materials:
            texture = self._assets.texture(image) if isinstance(image, Asset) else image
            self._materials[name, image] = Material(name, color, texture, filter="nearest")
        return self._materials[name, image]

    def _report(self, severity: Severity, message: str) -> None:
        self._assets.log.add(severity, self.label, message)


class BlockbenchSource(ModelFile):
    def __init__(self, asset: Asset, assets: Assets) -> None:
        super().__init__(asset, assets)
        self.project = project = Blockbench(asset.read(), asset.label)
        assets.log.extend(project.problems)
        self.groups = {name: None for name, cubes in project.groups.items() if cubes}
        self.empty_groups = project.groups.keys() - self.groups.keys()
        if project.loose:
            message = f"cubes outside every group ({len(project.loose)}) are not drawn by the game"
            self._report("warning", f"outliner: {message}")

    def model(self, look: Look, stage: Stage, groups: Iterable[str] | None = None) -> Model:
        material = stage.apply(self._material("", look.image))
        names = self.groups if groups is None else [each for each in groups if each in self.groups]
        meshes = {name: self.project.mesh(name) for name in names}
        parts = [Part(mesh, material, name) for name, mesh in meshes.items() if mesh]
        return Model(parts, posixpath.basename(self.label))


class ObjSource(ModelFile):
    """Keeps only names after checking, since a pack holds far more models than one train uses."""

    def __init__(self, asset: Asset, assets: Assets, written: str) -> None:
        super().__init__(asset, assets)
        self._asset, self._written = asset, written
        self._built: dict[tuple[bool, bool], list[tuple[str, Part]]] = {}
        obj = self._parse()
        assets.log.extend(obj.problems)
        ignored = "o" if obj.first_grouping == "g" else "g"
        # Name -> why the game does not know it, for messages about parts.
        self.lost_groups = {
            name: f"{obj.first_grouping!r} comes first in the file, so {ignored!r} is ignored"
            for run in obj.runs
            if (name := getattr(run, ignored))
        }
        statements = [getattr(run, obj.first_grouping or "g") or "default" for run in obj.runs]
        painted = {each for each, run in zip(statements, obj.runs, strict=True) if run.material}
        self._runs: list[tuple[str, str] | None] = []
        self._surfaces = {"": _Surface()}
        self._library, self._library_label = self._read_library(obj)
        for statement, run in zip(statements, obj.runs, strict=True):
            line, material = f"line {obj.lines[run.start]}", run.material or ""
            if not material:
                fate = "dropped" if statement in painted else "white, or dropped by older versions"
                message = (
                    f"faces of {excerpt(statement)} come before any usemtl, so they are {fate}"
                )
                self._report("warning", f"{line}: {message}")
                if statement in painted:
                    self._runs.append(None)
                    continue
            if material not in self._surfaces:
                limits.check(self.label, len(self._surfaces), limits.PARTS, "materials")
                self._surfaces[material] = self._surface(material, line)
            self._runs.append((statement, material))
            self._add_groups(statement, self._surfaces[material].stage in _TRANSLUCENT)
        used = [self._surfaces[run[1]] for run in self._runs if run]
        self.takes_default = any(surface.takes_default for surface in used)
        self.has_untextured = any(not (each.image or each.takes_default) for each in used)

    def model(self, look: Look, stage: Stage, groups: Iterable[str] | None = None) -> Model:
        wanted = None if groups is None else set(groups)
        parts = []
        for name, part in self._parts(look.flip_v, whole=groups is None):
            if wanted is None or part.group in wanted:
                surface = self._surfaces[name]
                image = look.image if surface.takes_default else surface.image
                material = self._material(name, image, surface.color)
                parts.append(replace(part, material=(surface.stage or stage).apply(material)))
        return Model(parts, posixpath.basename(self.label))

    def _parse(self) -> ObjFile:
        return finish(parse_obj(self._asset.read(), self.label))

    def _add_groups(self, statement: str, translucent: bool) -> None:
        names = statement.split()
        if len(names) > 1:
            self.lost_groups[statement] = "the game splits group names at spaces"
        for name in names:
            self.groups[name] = None
            if translucent:
                self.translucent_groups.add(name)
        limits.check(self.label, len(self.groups), limits.PARTS, "groups")

    def _parts(self, flip_v: bool, whole: bool) -> list[tuple[str, Part]]:
        """(material's name, part). A whole model needs only one part for each material."""
        if (flip_v, whole) not in self._built:
            obj = self._parse()
            obj.colors = None  # The game has no vertex colours.
            keys = [run and ("default" if whole else run[0], run[1]) for run in self._runs]
            index_of = {key: index for index, key in enumerate(dict.fromkeys(filter(None, keys)))}
            templates = []
            for statement, name in index_of:
                flipped = flip_v != self._surfaces[name].flip_v
                scale, offset = ((1, -1), (0, 1)) if flipped else ((1, 1), (0, 0))
                templates.append(PartTemplate(statement, Material(name), scale, offset))
            part_of_run = [index_of[key] if key else -1 for key in keys]
            self._built[flip_v, whole] = [
                (part.material.name, replace(part, group=group))
                for part in finish(build_parts(obj, part_of_run, templates, flat=True))
                for group in dict.fromkeys(part.group.split())
            ]
        return self._built[flip_v, whole]

    def _read_library(self, obj: ObjFile) -> tuple[dict[str, MtlMaterial] | None, str]:
        """The MTL's materials, or None if there should be one and it cannot be had."""
        if not obj.libraries:
            return {}, ""
        *earlier, last = obj.libraries
        if ignored := [name for name in earlier if name != last]:
            self._report("warning", f"mtllib: only the last is read, not {excerpt(ignored[0])}")
        found = self._assets.find(
            beside(self._written, last),
            "mtl",
            lambda severity, message: self._report(severity, f"mtllib: {message}"),
            is_own=":" not in last,
        )
        if found is None:
            return None, ""
        try:
            materials, problems = parse_mtl(found.read(), found.label)
        except FormatError as error:
            self._assets.log.extend([error.problem])
            return None, ""
        self._assets.log.extend(problems)
        return materials, found.label

    def _surface(self, name: str, line: str) -> _Surface:
        base, _, tail = name.partition("#")
        suffix, *options = tail.lower().split(",")
        stage = _STAGE_OF_SUFFIX.get(suffix)
        flip_v = "flipv=1" in (suffix, *options) or "flipv" in options
        file, where = self.label, f"{line}: usemtl {excerpt(name)}"
        if stage is None and suffix not in ("", "exterior") and "=" not in suffix:
            hint = self._assets.log.suggestion(suffix, _MATERIAL_SUFFIXES)
            self._report("warning", f"{where}: the game knows no stage {excerpt(suffix)}{hint}")

        color: tuple[float, ...] = (1, 1, 1, 1)
        texture = None
        if self._library == {}:
            texture = None if base == "_" else base
        elif self._library is not None and name not in self._library:
            hint = self._assets.log.suggestion(name, self._library)
            self._report("warning", f"{where}: it is not in the MTL, so it is white{hint}")
        elif self._library is not None:
            entry = self._library[name]
            color, texture = (*(entry.diffuse or (1, 1, 1)), entry.opacity), entry.texture
            file, where = self._library_label, f"line {entry.texture_line}: map_Kd"
            if entry.opacity < 1 and stage not in _TRANSLUCENT:
                message = "d below 1 shows only in a part whose renderStage blends"
                self._assets.log.add("note", file, f"line {entry.line}: {message}")
        if not texture or texture == "default.png":
            return _Surface(stage, flip_v, color, None, takes_default=bool(texture))
        image = _image(
            self._assets,
            beside(self._written, texture),
            lambda severity, message: self._assets.log.add(severity, file, f"{where}: {message}"),
            is_own=":" not in texture,
        )
        return _Surface(stage, flip_v, color, image)


class ModelKeys(NamedTuple):
    """MTR and NTE name the same three things differently."""

    model: str = "modelResource"
    texture: str = "textureResource"
    flip_v: str = "flipTextureV"


def unsupported(written: str) -> str | None:
    """Why we cannot show this kind of model, if the game or NTE can."""
    kind = {".mqo": "MQO", ".mqoz": "MQO", ".csv": "BVE CSV", ".nmb": "NMB", ".animated": "BVE"}
    name = kind.get(posixpath.splitext(written)[1].lower())
    return name and f"{excerpt(written, 120)} is in the {name} format, which is not supported"


class ModelFiles:
    """The model files of a pack, each read once however many entries name it."""

    def __init__(self, assets: Assets) -> None:
        self.assets = assets
        self._read: dict[Asset, ModelFile | None] = {}
        self._plain: dict[Image, Material] = {}

    def source(self, written: str, report: Report) -> ModelFile | None:
        if reason := unsupported(written):
            report("warning", reason)
            return None
        if not written.endswith(_SUFFIXES):
            report("error", f"{excerpt(written, 120)} must end in .obj or .bbmodel, in lower case")
            return None
        found = self.assets.find(written, written.rpartition(".")[2], report)
        if found is not None and found not in self._read:
            try:
                if written.endswith(".obj"):
                    self._read[found] = ObjSource(found, self.assets, written)
                else:
                    self._read[found] = BlockbenchSource(found, self.assets)
            except FormatError as error:
                self.assets.log.extend([error.problem])
                self._read[found] = None
        return None if found is None else self._read[found]

    def look(
        self, entry: Fields, keys: ModelKeys, sources: Sequence[ModelFile | None], drawn: bool
    ) -> Look:
        """The entry's texture, which is a fault only if one of these models needs it."""
        objs = [each for each in sources if isinstance(each, ObjSource)]
        needed = any(isinstance(each, BlockbenchSource) for each in sources)
        needed |= any(each.takes_default for each in objs)
        if entry.text(keys.texture) and not needed and any(each.has_untextured for each in objs):
            message = "it replaces only default.png; materials without a texture stay white"
            entry.report("note", keys.texture, message)
        return self.paint(entry, keys, is_used=needed and drawn)

    def paint(self, entry: Fields, keys: ModelKeys, is_used: bool = True) -> Look:
        written, report = entry.text(keys.texture), entry.reporter(keys.texture)
        if not is_used:
            report = partial(_report_unused, report)
        elif not written:
            report("warning", "it is empty, which the game takes for a transparent image")
        image = _image(self.assets, written, report) if written else _CLEAR
        return Look(image, entry.flag(keys.flip_v))

    def link_image(self, written: str, report: Report, is_used: bool = True) -> Image:
        """For a gangway or a barrier. A dark image stands in for the game's own."""
        image = _image(self.assets, written, report if is_used else partial(_report_unused, report))
        return _RUBBER if self.assets.is_left_to_game(identify(written, "png")) else image

    def material(self, image: Image) -> Material:
        """The same one for the same image, so that draws merge."""
        if image not in self._plain:
            texture = self.assets.texture(image) if isinstance(image, Asset) else image
            self._plain[image] = Material(texture=texture, filter="nearest")
        return self._plain[image]


def _report_unused(report: Report, severity: Severity, message: str) -> None:
    report("warning" if severity == "error" else severity, message + UNUSED)
