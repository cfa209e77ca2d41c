"""Reads models, textures and tables by path."""

import os
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, TypeVarTuple, cast

from manymesh.formats.files import FileSet, read_file
from manymesh.formats.images import read_texture
from manymesh.formats.readers import LAS_SUFFIXES, read_model, root_of
from manymesh.formats.steps import finish
from manymesh.model.material import Texture
from manymesh.model.model import Model
from manymesh.model.problems import FormatError

if TYPE_CHECKING:
    from manymesh.formats.cloud import Cloud
    from manymesh.formats.geometry import Array
    from manymesh.formats.table.read import Table

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

# The folder of the running script, against which relative paths resolve.
script_dir: ContextVar[Path | None] = ContextVar("script_dir", default=None)


_kept: list[Any] = []


def kept_until_reload(function: Callable[[*Arguments], Result]) -> Callable[[*Arguments], Result]:
    """`functools.cache` for what is read from files, which the page's reload must read again."""
    cached: Any = cache(function)
    _kept.append(cached)
    return cast(Callable[[*Arguments], Result], cached)


def forget_kept() -> None:
    for cached in _kept:
        cached.cache_clear()


def _existing(path: str | os.PathLike[str]) -> Path:
    full = ((script_dir.get() or Path.cwd()) / path).resolve()
    if not full.exists():
        raise FormatError(os.fspath(path), f"there is no such file in {full.parent}")
    return full


def load(path: str | os.PathLike[str] | Any) -> Model:
    """Reads an OBJ, glTF, GLB, COLLADA, STL, PLY, OFF, LAS, XYZ or URDF file, a folder or zip that
    holds one, or a MuJoCo model.

    A relative path starts from the script's folder. What the reader worked around is listed in
    the model's `problems`; a file that cannot be read raises FormatError.
    """
    if hasattr(path, "jnt_qposadr"):
        from manymesh.formats.robots.from_mujoco import convert

        return convert(path)
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"mm.load takes a path or a mujoco.MjModel; got a {type(path).__name__}")
    full = _existing(path)
    if full.is_dir() or full.suffix.lower() == ".zip":
        from manymesh.formats.opening import TableMark, find_model, gather

        if isinstance(model := finish(find_model(gather(full))).model, TableMark):
            raise FormatError(full.name, "it holds no model; read a table with mm.load_table")
        return model
    root = script_dir.get()
    if root is None or not full.is_relative_to(root := root.resolve()):
        root = root_of(full)
    return finish(read_model(FileSet.folder(root), full.relative_to(root).as_posix()))


def load_texture(path: str | os.PathLike[str]) -> Texture:
    """Reads an image for `Material(texture=...)`."""
    full = _existing(path)
    return read_texture(read_file(full, full.name), full.name)


def load_environment(path: str | os.PathLike[str]) -> "Array":
    """Reads a .hdr file for `scene.light.environment`."""
    from manymesh.formats.radiance import read_radiance

    full = _existing(path)
    return read_radiance(read_file(full, full.name), full.name)


def load_table(
    path: Any, up: Literal["y", "z"] = "y", *, model_up: Literal["y", "z"] | None = None
) -> "Table":
    """Reads placements, for `scene.add(model, **table.fields)`.

    `path` names a CSV, LAS or LAZ file, or is a DataFrame or a dict of columns. Yaw turns about
    `up`. A model whose own up is another axis stands upright if `model_up` names that.
    """
    from manymesh.formats.table.read import cloud_table, read_frame, read_table
    from manymesh.formats.table.rotations import upright

    if not isinstance(path, str | os.PathLike):
        table = read_frame(path, up)
    elif (full := _existing(path)).suffix.lower() in LAS_SUFFIXES:
        table = cloud_table(cast("Cloud", load(full)), "z")
    else:
        table = read_table(read_file(full, full.name), full.name, up)
    return (
        table
        if model_up is None
        else replace(table, fields=upright(table.fields, model_up, table.up))
    )
