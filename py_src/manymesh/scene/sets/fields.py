"""Checks the per-instance values that users pass, and turns them into columns.

A column is an array with one row per instance, or a single row that stands for all. Nothing
here keeps or changes an input, so a call that fails here has changed nothing.
"""

import re
import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from manymesh.model.color import parse_colors
from manymesh.model.masked import refuse_masked
from manymesh.model.rotations import are_rotations, rotation_onto
from manymesh.model.transform import Array, decompose
from manymesh.scene.feed import Cells, Columns

MAX_INSTANCES = 8_000_000
MAX_ATTRIBUTES = 4  # WebGL2 promises 16 attribute locations, and the other 12 are taken.
ATTRIBUTE = "@"  # Starts the column name of a custom attribute.
SIZE_PX = "size_px"  # The attribute from which the shader takes a point's size or a line's width.
CLIP_FIELDS = "clip", "phase", "speed"
PLAYING = "mm_playing"  # The attribute that carries those three to the shader.
_FLOAT32_MAX = float(np.finfo(np.float32).max)
_LAST_ROW = np.array([0.0, 0.0, 0.0, 1.0])
_GLSL_NAME = re.compile(r"(?!gl_|mm_|.*__)[A-Za-z][A-Za-z0-9_]*")
_HOOK_NAMES = {"position", "normal", "uv", "color", "time", "to_eye", "instance_position"}
_OTHER_FIELDS = "direction", "matrix", "attributes"

DEFAULTS: Columns = {
    "position": np.zeros((1, 3)),
    "rotation": np.array([[0, 0, 0, 1]], np.float32),
    "scale": np.ones((1, 3), np.float32),
    "linear": np.eye(3, dtype=np.float32)[None],  # With `position`, what `matrix=` gives.
    "color": np.ones((1, 4), np.float32),
    "light": np.array([[0, 15]], np.float32),
    "layer": np.zeros(1, np.uint16),
    "visible": np.ones(1, bool),
    "mesh": np.zeros(1, np.int32),  # Only in a set of many meshes.
    "clip": np.full(1, -1, np.int32),  # These three are only in a set that plays clips.
    "phase": np.zeros(1, np.float32),
    "speed": np.ones(1, np.float32),
}


class Checked(NamedTuple):
    """A column that a kind of set has made from its own fields, and checked."""

    rows: Array


def check_count(count: int) -> None:
    if count > MAX_INSTANCES:
        raise ValueError(f"{count:,} instances is past the limit of {MAX_INSTANCES:,} in one set")


def _numbers(name: str, value: Any) -> Array:
    refuse_masked(name, value)
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths") from None
    if array.dtype.kind not in "fiub":
        try:
            if array.dtype.kind != "O":
                raise TypeError
            array = np.array(array.tolist(), np.float64)  # Its items may be whole rows.
        except (TypeError, ValueError):
            raise ValueError(f"{name} must be numbers; got {array.dtype}") from None
    elif array.dtype.char == "e":  # float16 cannot hold the limits that it is checked against.
        array = array.astype(np.float32)
    return array


def _rows(name: str, value: Any, shape: tuple[int, ...], dtype: Any = None) -> Array:
    """`value` as (N, *shape) or (1, *shape), without a copy where none is needed."""
    return _shaped(name, _numbers(name, value), shape, dtype)


def _shaped(name: str, array: Array, shape: tuple[int, ...], dtype: Any = None) -> Array:
    given = array.shape
    if given == (0,):
        array = array.reshape(0, *shape)
    elif array.ndim <= len(shape):
        array = array.reshape((1,) * (len(shape) + 1 - array.ndim) + given)
    check_count(len(array))
    if array.shape[1:] != shape:
        if len(shape) != 1 or array.shape[1:] != (1,):
            wanted = ", ".join(str(size) for size in shape)
            wanted = f"({wanted}) or (N, {wanted})" if shape else "() or (N,)"
            raise ValueError(f"{name} must be shaped {wanted}; got {given}")
        array = np.repeat(array, shape[0], axis=1)
    if dtype is None or array.dtype == dtype:
        return array
    with np.errstate(over="ignore"):  # Overflow shows as inf, which is then reported by row.
        return array.astype(dtype)


def _refuse(name: str, rows: Array, good: Array, rule: str) -> None:
    if np.count_nonzero(good) < good.size:
        row = int(np.argmin(good.reshape(len(rows), -1).all(axis=1)))
        raise ValueError(f"{name} row {row} is {rows[row].tolist()}; {rule}")


def _sum_of_squares(rows: Array) -> float:
    """One pass and no temporary, in which any NaN, infinity or huge value shows."""
    flat = rows.ravel("K")
    return float(np.einsum("i,i", flat, flat))


def check_finite(name: str, rows: Array) -> Array:
    """Raises unless every value is finite as a float32."""
    if rows.dtype == np.float32 and abs(np.einsum("i->", rows.ravel("K"))) <= _FLOAT32_MAX:
        return rows  # A plain sum shows a NaN or an infinity, and is quicker.
    if not _sum_of_squares(rows) < _FLOAT32_MAX:
        _refuse(name, rows, abs(rows) <= _FLOAT32_MAX, "values must be finite as float32")
    return rows


def read_vectors(name: str, value: Any) -> Array:
    """As (N, 3) floats. Where there are only x and y, z is 0."""
    array = _numbers(name, value)
    if array.shape[-1:] == (2,) and array.ndim <= 2:
        array = np.concatenate([array, np.zeros_like(array[..., :1])], axis=-1)
    rows = _shaped(name, array, (3,))
    return check_finite(name, rows if rows.dtype.kind == "f" else rows.astype(np.float64))


def read_sizes(name: str, value: Any) -> Array:
    """As (N, 1) float32."""
    array = _numbers(name, value)
    rows = _shaped(name, array[:, 0] if array.shape[1:] == (1,) else array, (), np.float32)
    _refuse(name, rows, (rows >= 0) & (rows < np.inf), "it must be a finite number from 0")
    return rows[:, None]


def _scale(value: Any) -> Array:
    array = _numbers("scale", value)
    is_by_instance = array.ndim == 1 and len(array) != 3
    rows = _shaped("scale", array[:, None] if is_by_instance else array, (3,), np.float32)
    return check_finite("scale", rows)


def _rotation(value: Any) -> Array:
    array = _numbers("rotation", value.as_quat() if hasattr(value, "as_quat") else value)
    if array.shape[-2:] == (3, 3):
        matrices = _shaped("rotation", array, (3, 3), np.float64)
        rule = "a rotation matrix must not scale, shear or mirror; for that, give matrix="
        with np.errstate(all="ignore"):
            _refuse("rotation", matrices, are_rotations(matrices), rule)
        return decompose(matrices)[0]
    rows = _shaped("rotation", array, (4,), np.float32)
    if not _sum_of_squares(rows) < 1e30 or np.count_nonzero(rows[:, 3]) < len(rows):
        squares = np.einsum("ij,ij->i", rows, rows)
        good = (squares > 1e-30) & (squares < 1e30)
        _refuse("rotation", rows, good, "a quaternion (x, y, z, w) must be finite and not zero")
    return rows


def _color(value: Any) -> Array:
    rows = parse_colors(value)
    if rows.ndim > 2:
        raise ValueError(f"color must be one colour or one per instance; got {np.shape(value)}")
    return rows.reshape(-1, 4)


def _light(value: Any) -> Array:
    rows = _rows("light", value, (2,), np.float32)
    _refuse("light", rows, (rows >= 0) & (rows <= 15), "block and sky levels run from 0 to 15")
    return rows


def _layer(value: Any) -> Array:
    rows = _rows("layer", value, ())
    good = (rows >= 0) & (rows <= 65535) & (rows == np.floor(rows))
    _refuse("layer", rows, good, "a layer is a whole number from 0 to 65535")
    return rows.astype(np.uint16)


def _mesh(value: Any) -> Array:
    rows = _rows("mesh", value, ())
    good = (rows >= 0) & (rows < 2**31) & (rows == np.floor(rows))
    _refuse("mesh", rows, good, "it is a whole number from 0: a place in the set's list of models")
    return rows.astype(np.int32)


def _clip(value: Any) -> Array:
    rows = _rows("clip", value, (), np.int32)
    _refuse("clip", rows, rows >= -1, "it is a place in the model's clips, or -1 for none")
    return rows


def check_meshes(rows: Array, model_count: int) -> None:
    if not model_count:
        raise ValueError("mesh= chooses among a list of models, as in scene.add([a, b], mesh=...)")
    _refuse("mesh", rows, rows < model_count, f"this set's models run from 0 to {model_count - 1}")


def _visible(value: Any) -> Array:
    rows = _rows("visible", value, ())
    if rows.dtype.kind == "f":
        _refuse("visible", rows, ~np.isnan(rows), "it must be true or false")
    return rows.astype(bool, copy=False)


_READERS: dict[str, Callable[[Any], Array]] = {
    "position": lambda value: read_vectors("position", value),
    "rotation": _rotation,
    "scale": _scale,
    "color": _color,
    "light": _light,
    "layer": _layer,
    "visible": _visible,
    "mesh": _mesh,
    "clip": _clip,
    "phase": lambda value: check_finite("phase", _rows("phase", value, (), np.float32)),
    "speed": lambda value: check_finite("speed", _rows("speed", value, (), np.float32)),
}


def _matrix(value: Any) -> Array:
    if np.shape(value)[-2:] != (4, 4) and np.size(value):
        raise ValueError(f"matrix must be shaped (4, 4) or (N, 4, 4); got {np.shape(value)}")
    rows = check_finite("matrix", _rows("matrix", value, (4, 4), np.float64))
    off = rows[:, 3] - _LAST_ROW
    if _sum_of_squares(off) > 1e-10:
        rule = "its last row must be 0, 0, 0, 1 (translation goes in the last column)"
        _refuse("matrix", rows, abs(off) <= 1e-5, rule)
    return rows


def _attribute(name: str, value: Any, width: int | None) -> Array:
    if not isinstance(name, str) or not _GLSL_NAME.fullmatch(name) or name in _HOOK_NAMES:
        raise ValueError(
            f"attribute name {name!r} must be a GLSL identifier other than {sorted(_HOOK_NAMES)}"
        )
    if width is None:
        width = np.shape(value)[1] if np.ndim(value) == 2 else 1
    if not 1 <= width <= 4:
        raise ValueError(f"attribute {name!r} must have 1 to 4 values per instance; got {width}")
    if width == 1 and np.ndim(value) == 1:
        value = np.asanyarray(value).reshape(-1, 1)
    return check_finite(name, _rows(name, value, (width,), np.float32))


def read_fields(fields: Mapping[str, Any], widths: Mapping[str, int] | None = None) -> Columns:
    """Columns for the fields that are not None. `widths` names the only attributes allowed."""
    columns: Columns = {}
    for name, value in fields.items():
        if type(value) is Checked:
            columns[name] = value.rows
        elif name not in _READERS and name not in _OTHER_FIELDS:
            known = ", ".join([*_READERS, *_OTHER_FIELDS])
            raise TypeError(f"unknown field {name!r}; the fields are {known}")
        elif value is not None and name in _READERS:
            columns[name] = _READERS[name](value)
    if fields.get("direction") is not None:
        if "rotation" in columns or fields.get("matrix") is not None:
            raise ValueError("give either direction, or rotation or matrix; not both")
        columns["rotation"] = rotation_onto(read_vectors("direction", fields["direction"]))
    if fields.get("matrix") is not None:
        if columns.keys() & {"position", "rotation", "scale"}:
            raise ValueError("give either matrix, or position, rotation and scale; not both")
        matrix = _matrix(fields["matrix"])
        columns["position"], columns["linear"] = matrix[:, :3, 3], matrix[:, :3, :3]
    attributes: Any = fields.get("attributes")
    if attributes is None:
        return columns
    if not hasattr(attributes, "items"):
        raise ValueError(f"attributes must map names to values; got a {type(attributes).__name__}")
    attributes = dict(attributes.items())
    if len(attributes) > MAX_ATTRIBUTES:
        raise ValueError(f"{len(attributes)} attributes is past the limit of {MAX_ATTRIBUTES}")
    for name, value in attributes.items():
        if widths is not None and name not in widths:
            raise ValueError(f"no attribute {name!r}; this set was added with {list(widths)}")
        columns[ATTRIBUTE + name] = _attribute(name, value, widths[name] if widths else None)
    return columns


def count_rows(columns: Columns, count: int | None = None, source: str = "the selection") -> int:
    """How many instances the columns describe; `count` is how many they must."""
    for name, column in columns.items():
        label = "matrix" if name == "linear" else name.lstrip(ATTRIBUTE)
        if len(column) == 1:
            continue
        if count is None:
            count, source = len(column), label
        elif len(column) != count:
            raise ValueError(f"{label} has {len(column)} rows, but {source} has {count}")
    return 1 if count is None else count


def warn_if_ambiguous(fields: Mapping[str, Any], count: int) -> None:
    """Three numbers are a scale on each axis, even where there are three instances."""
    if count != 3 or np.shape(scale := fields.get("scale", 1)) != (3,) or not np.ptp(scale):
        return
    frame: Any = sys._getframe()  # noqa: SLF001 (documented)
    level = 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("manymesh.scene"):
        frame, level = frame.f_back, level + 1
    warnings.warn(
        "scale has 3 values for 3 instances, and is read as x, y and z for them all; "
        "shape it (3, 1) for one value each, or (1, 3) to keep this meaning",
        stacklevel=level,
    )


def plays(fields: Mapping[str, Any]) -> bool:
    if fields.keys().isdisjoint(CLIP_FIELDS):
        return False
    return any(fields.get(name) is not None for name in CLIP_FIELDS)


def attribute_rows(columns: Columns, name: str, cells: Cells = slice(None)) -> Array:
    """What the shader gets as a custom attribute. Its table of clips starts with the rest pose."""
    if name != PLAYING:
        return columns[ATTRIBUTE + name][cells]
    clip, phase, speed = (columns[each][cells] for each in CLIP_FIELDS)
    return np.stack(np.broadcast_arrays(clip + 1, phase, speed), axis=1).astype(np.float32)


def attribute_widths(columns: Columns) -> dict[str, int]:
    return {name[1:]: column.shape[1] for name, column in columns.items() if name[0] == ATTRIBUTE}
