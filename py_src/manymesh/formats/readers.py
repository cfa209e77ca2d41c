"""Which reader takes which kind of model."""

import posixpath
from collections.abc import Generator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from manymesh.formats.files import FileSet
from manymesh.formats.steps import Steps
from manymesh.model.problems import FormatError

if TYPE_CHECKING:  # `serve` needs the suffixes, and may have no NumPy.
    from manymesh.model.model import Model

LAS_SUFFIXES = (".las", ".laz")
ROBOT_SUFFIXES = (".urdf", ".xacro")
_POINT_TEXT = "plain.point_text", "read_point_text"
# Imported on first use, to keep them out of start-up.
_READERS = {
    **dict.fromkeys(ROBOT_SUFFIXES, ("robots.urdf", "read_urdf")),
    ".obj": ("obj.read", "read_obj"),
    ".gltf": ("gltf.read", "read_gltf"),
    ".glb": ("gltf.read", "read_gltf"),
    ".bbmodel": ("bbmodel", "read_bbmodel"),
    ".dae": ("collada", "read_collada"),
    ".stl": ("plain.stl", "read_stl"),
    ".ply": ("plain.ply", "read_ply"),
    ".off": ("plain.off", "read_off"),
    **dict.fromkeys(LAS_SUFFIXES, ("las.read", "read_las")),
    **dict.fromkeys((".xyz", ".xyzn", ".xyzrgb", ".pts", ".ptx"), _POINT_TEXT),
}
MODEL_SUFFIXES = tuple(_READERS)
MAYBE_POINTS = (".asc", ".txt", ".csv", ".tsv")  # Most of these are no model.
_READERS |= dict.fromkeys(MAYBE_POINTS, _POINT_TEXT)
POINT_TEXT_SUFFIXES = tuple(suffix for suffix in _READERS if _READERS[suffix] == _POINT_TEXT)


def root_of(path: Path) -> Path:
    """The folder whose files a model may refer to: its own or, for a robot, its package's."""
    if path.suffix.lower() not in ROBOT_SUFFIXES:
        return path.parent
    from manymesh.formats.packages import package_of

    return package_of(path)


def read_model(files: FileSet, name: str) -> Steps["Model"]:
    suffix = posixpath.splitext(name)[1].lower()
    if suffix in (".xml", ".mjcf"):
        how = "mm.load(mujoco.MjModel.from_xml_path(path))"
        raise FormatError(name, f"a URDF's name must end in .urdf; for a MuJoCo model, use {how}")
    if suffix not in _READERS:
        kinds = ", ".join(MODEL_SUFFIXES)
        raise FormatError(name, f"this kind of file is not read as a model; use one of {kinds}")
    module, function = _READERS[suffix]
    reader = getattr(import_module(f"manymesh.formats.{module}"), function)
    try:
        result: Model | Steps[Model] = reader(files, name)
        return (yield from result) if isinstance(result, Generator) else result
    except MemoryError:
        raise FormatError(name, "there is not enough memory to read it; simplify it") from None
