"""Keeps each large texture no larger than its nearest instance can show."""

from collections.abc import Callable, Iterable
from itertools import compress
from operator import attrgetter

import numpy as np

from manymesh.gpu.texture import ImageTexture
from manymesh.model.transform import Array
from manymesh.render.assets.registry import PreparedPart, Registry

REDUCED_SIZES_PX = (512, 1024)
_UNEVEN_DENSITY = 2  # Some faces have fewer texels to the unit than the average.
_SHRINK_BELOW = 0.7  # Shrinking waits for this much of the smaller size, so a wobble is free.


class TextureLevels:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self.large: dict[ImageTexture, int] = {}  # Each one's place in the arrays.
        self.nbytes = 0
        self._measured_version = self._counted_version = -1
        self._uses_key: object = None
        self._uses: tuple[Array, Array, Array] | None = None

    def measure(self) -> None:
        """Learns which textures are large, as their first decodes finish."""
        registry = self._registry
        for texture in registry.loading:
            texture.measure()
        if registry.loading or self._measured_version != registry.textures_version:
            self._measured_version = registry.textures_version
            textures = registry.textures.by_key.values()
            large = [
                each for each in textures if max(each.full_size_px or (0,)) > REDUCED_SIZES_PX[0]
            ]
            if large != list(self.large):
                self.large, self._uses_key = {each: n for n, each in enumerate(large)}, None

    def uses(
        self, version: int, parts_by_row: Callable[[], Iterable[tuple[int, PreparedPart]]]
    ) -> tuple[Array, Array, Array]:
        """For each part with a large texture: its row, the texture's place, and its density."""
        if self._uses is None or self._uses_key != version:
            found = [
                (row, self.large[texture], part.units_per_uv(source))
                for row, part in parts_by_row()
                for texture, source in part.images
                if texture in self.large
            ]
            rows, places, units_per_uv = np.array(found).reshape(-1, 3).T
            self._uses = rows.astype(np.intp), places.astype(np.intp), units_per_uv
            self._uses_key = version
        return self._uses

    def choose_sizes(self, places: Array, spans_px: Array) -> None:
        """`spans_px` is how wide the texture at each of `places` would be on screen."""
        needed_px = np.full(len(self.large), -1.0)
        np.maximum.at(needed_px, places, spans_px * _UNEVEN_DENSITY)
        limits_px = np.array(list(map(attrgetter("limit_px"), self.large)))
        wanted_px = np.array(list(map(max, map(attrgetter("full_size_px"), self.large))))
        for size_px in reversed(REDUCED_SIZES_PX):
            fits = needed_px <= size_px * np.where(size_px < limits_px, _SHRINK_BELOW, 1)
            wanted_px[fits] = size_px
        changed = (wanted_px != limits_px) & (needed_px >= 0)
        for texture in compress(self.large, changed.tolist()):
            texture.limit_px = int(wanted_px[self.large[texture]])
            self._registry.loading[texture] = None

    def advance(self) -> bool:
        """Takes each loading texture a step on. Returns whether one in use was replaced."""
        registry, replaced = self._registry, False
        if registry.loading:
            self._counted_version = -1
        for texture in list(registry.loading):
            handle = texture.handle
            if texture.advance():
                del registry.loading[texture]
            replaced |= handle not in (0, texture.handle)
        self.count_bytes()
        return replaced

    def count_bytes(self) -> int:
        if self._counted_version != self._registry.textures_version:
            self._counted_version = self._registry.textures_version
            self.nbytes = sum(each.nbytes for each in self._registry.textures.by_key.values())
        return self.nbytes
