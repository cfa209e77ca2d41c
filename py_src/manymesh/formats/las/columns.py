"""What a LAS file says of each point besides its position, gathered block by block."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from manymesh.formats.cloud import Categories
from manymesh.formats.geometry import Array

CHANNELS = ("red", "green", "blue")
# The ASPRS classes, by code. From point format 6 on, 8 and 12 are flags and no longer classes.
_CLASSES = (
    *("never classified", "unclassified", "ground", "low vegetation", "medium vegetation"),
    *("high vegetation", "building", "low noise", "key point", "water", "rail", "road surface"),
    *("overlap", "guard wire", "conductor wire", "transmission tower", "wire connector"),
    *("bridge deck", "high noise", "overhead structure", "ignored ground", "snow"),
    "temporal exclusion",
)
_NOW_FLAGS = (8, 12)


class Source(NamedTuple):
    """Where a column comes from."""

    heading: str
    dimension: Any  # laspy's DimensionInfo.
    element: int  # Of a dimension that has several.

    @property
    def dtype(self) -> Any:
        if self.dimension.scales is not None:
            return np.dtype(np.float64)
        return np.dtype(np.uint8) if self.dimension.dtype is None else self.dimension.dtype.base

    def read(self, points: Any) -> Array:
        """From laspy's PackedPointRecord. Its `array` has the extra bytes as they are stored."""
        values = np.asarray(
            (points if self.dimension.is_standard else points.array)[self.dimension.name]
        )
        return self.scaled(values if values.ndim == 1 else values[:, self.element])

    def scaled(self, stored: Array) -> Array:
        scales, offsets = self.dimension.scales, self.dimension.offsets
        if scales is None:
            return stored
        with np.errstate(all="ignore"):
            values: Array = stored * np.float64(scales[self.element]) + offsets[self.element]
        return values


def sources(header: Any) -> Iterator[Source]:
    taken = {"x", "y", "z", "classification_code"}
    for dimension in header.point_format.dimensions[3:]:
        for element in range(dimension.num_elements):
            heading = dimension.name + f" {element + 1}" * (dimension.num_elements > 1)
            while heading in taken:
                heading += "_"
            taken.add(heading)
            yield Source(heading, dimension, element)


def finished(header: Any, source: Source, values: Array, classes: Array) -> dict[str, Any]:
    """The columns that a source gives. `classes` says which of the 256 codes are in use."""
    if source.heading == "classification":
        return {source.heading: _named(values, classes, header), "classification_code": values}
    for record in header.vlrs.get("ExtraBytesVlr")[:1]:
        for each in record.extra_bytes_structs:
            is_its_own = each.data_type and each.format_name() == source.dimension.name
            if is_its_own and (no_data := _no_data(each)) is not None:
                is_missing = values == source.scaled(no_data[source.element])
                values = np.ma.array(values, mask=is_missing) if is_missing.any() else values
    return {source.heading: values}


@np.errstate(all="ignore")
def _no_data(extra: Any) -> Any:
    return extra.no_data


def _named(codes: Array, in_use: Array, header: Any) -> Categories:
    names = dict(enumerate(_CLASSES))
    for code in _NOW_FLAGS if header.point_format.id > 5 else ():
        del names[code]
    used = np.flatnonzero(in_use).tolist()
    place_of_code = (np.cumsum(in_use) - 1).astype(np.uint8)
    return Categories(place_of_code[codes], [names.get(code, f"class {code}") for code in used])
