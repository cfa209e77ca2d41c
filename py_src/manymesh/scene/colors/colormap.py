"""Colour maps: one number or category per instance in, one sRGB colour per instance out."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from manymesh.scene.colors.palette import VIRIDIS, Colors
from manymesh.scene.colors.scale import MISSING, Survey, scale_of
from manymesh.scene.columns.reading import read_column


def colormap(
    values: ArrayLike,
    name: Any = VIRIDIS,
    vmin: Any = None,
    vmax: Any = None,
    missing: Any = MISSING,
) -> Colors:
    """RGBA colours shaped (*values.shape, 4), ready for `color=`.

    `name` is a built-in map, a Matplotlib colormap or a list of evenly spaced colours.
    `vmin` and `vmax` default to the range of the finite values; fix them to keep colours
    comparable from frame to frame. Values outside the range take the end colours, and missing ones
    take `missing`. Dates and durations are ranges too.

    Texts are categories, which take the colours of tab10 in sorted order. So are whole numbers
    under such a map. `name` may then also be a dict from category to colour.
    """
    array: Any = values if hasattr(values, "shape") else np.asarray(values, object)
    column = read_column(array if len(array.shape) == 1 else np.ravel(np.asanyarray(array)))
    return (
        scale_of(Survey(column), name, vmin, vmax, False, missing).colors().reshape(*array.shape, 4)
    )
