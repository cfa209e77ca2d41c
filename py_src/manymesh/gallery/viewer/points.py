"""The viewer's set of points, for a cloud of any format or a table that has no model."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

import manymesh as mm
from manymesh.formats.cloud import Categories, Cloud
from manymesh.formats.steps import Progress, Steps
from manymesh.model.problems import Problem

_COLUMNS_BYTES = 300 << 20  # The set keeps a copy of each column, beside the file's own.
_SPAN_PX = 400  # A few points are drawn larger, so that they would fill a square this wide.
_MOST_WANTED = ("classification", "intensity", "z", "return_number", "number_of_returns")


def size_control(usual_px: float) -> mm.Range:
    return mm.Range(usual_px, 0.5, 16, 0.5)


def add_points(scene: mm.Scene, name: str, fields: Mapping[str, Any]) -> Any:
    """Their size changes without another run, which a large cloud would make slow."""
    usual_px = min(max(round(_SPAN_PX / len(fields["position"]) ** 0.5), 2), 6)
    live = mm.live_params(size_px=size_control(usual_px))
    fields = {"color": "white", "tooltip": False, **fields}
    points: Any = scene.add_points(**fields, name=name, size_px=live.size_px)

    @scene.on_change
    def resize(name: str, value: float) -> None:
        points.size_px = value

    return points


def add_cloud(scene: mm.Scene, cloud: Cloud, cloud_up: str) -> Steps[None]:
    label, position = f"Preparing {cloud.name}", cloud.position
    _drop_spare_columns(cloud)
    yield Progress(label, 0)
    if cloud_up != scene.up:  # A glTF's, which is always Y.
        position = position[:, [0, 2, 1]] * (1, -1, 1)
    fields = {"position": position} | ({} if cloud.color is None else {"color": cloud.color})
    points = add_points(scene, cloud.name, fields)
    for done, (heading, values) in enumerate(cloud.columns.items(), 1):
        yield Progress(label, done / (1 + len(cloud.columns)))
        points.data[heading] = values
    yield Progress(label, 1)


def _drop_spare_columns(cloud: Cloud) -> None:
    kept = set(_affordable(cloud.columns))
    if spare := [each for each in cloud.columns if each not in kept]:
        message = f"to save memory, the viewer leaves out the columns {', '.join(spare)}"
        cloud.problems += (Problem("note", cloud.name, message),)
        cloud.columns = {name: values for name, values in cloud.columns.items() if name in kept}


def _affordable(columns: Mapping[str, Any]) -> Iterator[str]:
    left_bytes = _COLUMNS_BYTES
    for heading in dict.fromkeys([*(each for each in _MOST_WANTED if each in columns), *columns]):
        values = columns[heading]
        value_bytes = 4 if isinstance(values, Categories) else np.asanyarray(values).itemsize
        if (size_bytes := len(values) * (value_bytes + 1)) <= left_bytes:
            left_bytes -= size_bytes
            yield heading
