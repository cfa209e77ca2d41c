"""The light that comes from all around a scene, as a panorama."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manymesh.model.masked import refuse_masked

LARGEST_SIZE_PX = 512, 1024  # A height and a width. No reflection shows more.
STUDIO = "studio"


@dataclass(frozen=True, eq=False)
class Environment:
    """`pixels` is (height, width, 3) linear light, with row 0 straight up. Without, the studio."""

    pixels: Any = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.pixels is None:
            return
        refuse_masked("environment", self.pixels)
        given = np.asarray(self.pixels)
        if given.dtype.kind not in "fiu" or given.shape[2:] != (3,) or not given.size:
            raise ValueError(
                f"environment must be {STUDIO!r}, the path of a .hdr file, numbers shaped "
                f"(height, width, 3), or None; got {given.dtype} {given.shape}"
            )
        if given.dtype == np.uint8:
            raise ValueError(
                "environment must be linear light, in which 1 is white; got the bytes of a "
                "picture. Give (pixels / 255) ** 2.2"
            )
        if not 0 <= given.min() <= given.max() <= np.finfo(np.float32).max:
            raise ValueError(
                f"environment must be finite and from 0; got {given.min()} to {given.max()}"
            )
        pixels = np.array(averaged(given, *map(min, given.shape, LARGEST_SIZE_PX)), np.float32)
        pixels.flags.writeable = False
        object.__setattr__(self, "pixels", pixels)


def averaged(pixels: NDArray[Any], height: int, width: int) -> NDArray[Any]:
    """At another size, where each texel is the mean of the area that it covers."""
    for axis, size in enumerate((height, width)):
        count, lines = pixels.shape[axis], pixels.swapaxes(0, axis)
        if size == count:
            continue
        edges = np.arange(size + 1) * (count / size)
        firsts, sums = edges[:-1].astype(np.intp), np.zeros((size, *lines.shape[1:]), np.float32)
        for step in range(-(-count // size) + bool(count % size)):
            at = firsts + step
            shares = np.minimum(at + 1, edges[1:]) - np.maximum(at, edges[:-1])
            weights = (shares.clip(0) * (size / count)).astype(np.float32)
            sums += lines.take(at, axis=0, mode="clip") * weights[:, None, None]
        pixels = sums.swapaxes(0, axis)
    return pixels
