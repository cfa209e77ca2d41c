"""What a render target is, apart from its storage."""

from enum import Flag
from typing import Literal, NamedTuple

TargetFormat = Literal["rgba8", "rgb8", "rgba16f", "depth24"]
_FORMATS = ("rgba8", "rgb8", "rgba16f", "depth24")


class TargetError(RuntimeError):
    """A target was used against its usage flags, or after its storage was freed."""


class Usage(Flag):
    """What may be done with a target."""

    ATTACH = 1  # Drawn into.
    SAMPLE = 2  # Read by a shader.
    COPY_FROM = 4
    COPY_TO = 8


class TargetSpec(NamedTuple):
    """A target's shape. Its size is `scale` times the view's, unless `size` fixes it."""

    format: TargetFormat = "rgba8"
    usage: Usage = Usage.ATTACH | Usage.SAMPLE
    scale: float = 1.0
    size: tuple[int, int] | None = None
    samples: int = 0
    levels: int = 1  # At most: a small target has fewer.

    def check(self, label: str) -> None:
        if self.format not in _FORMATS:
            raise ValueError(f"{label} has format {self.format!r}; choose from {_FORMATS}")
        if not (self.scale > 0 and self.levels >= 1 and min(self.size or (1,)) >= 1):
            raise ValueError(f"{label} needs a positive scale, size and level count; got {self}")
        if self.samples and (Usage.SAMPLE in self.usage or self.levels > 1):
            raise ValueError(
                f"{label} is multisampled, so it can have neither Usage.SAMPLE nor mip levels; "
                "resolve it into another target first"
            )

    def sized(self, view_size: tuple[int, int]) -> "TargetSpec":
        """The same, with the size and level count that it has in a view of this size."""
        width, height = self.size or (max(1, round(side * self.scale)) for side in view_size)
        levels = min(self.levels, max(width, height).bit_length())
        return self._replace(scale=1.0, size=(width, height), levels=levels)
