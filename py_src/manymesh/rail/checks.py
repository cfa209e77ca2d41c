"""Argument checks shared by the track and vehicle types."""

from enum import Enum
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
_Choice = TypeVar("_Choice", bound=Enum)


def numbers(name: str, value: Any, *shapes: tuple[int, ...]) -> Floats:
    """`value` as finite floats in one of `shapes`, where -1 is any size; any shape if none."""
    try:
        array = np.asarray(value, np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be numbers; got {value!r:.60}") from None
    if shapes and array.shape not in shapes:
        fits = (
            len(shape) == array.ndim
            and all(size in (-1, got) for size, got in zip(shape, array.shape, strict=True))
            for shape in shapes
        )
        if not any(fits):
            wanted = " or ".join(
                f"shaped {shape}".replace("-1", "N") if shape else "one number" for shape in shapes
            )
            raise ValueError(f"{name} must be {wanted}; got shape {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite; got {value!r:.60}")
    return array


def number(name: str, value: Any) -> float:
    return float(numbers(name, value, ()))


def positive(name: str, value: Any) -> float:
    if (checked := number(name, value)) <= 0:
        raise ValueError(f"{name} must be above 0; got {value}")
    return checked


def choice(name: str, value: Any, options: type[_Choice]) -> _Choice:
    """An enum member, from itself or from its name in any letter case."""
    if isinstance(value, options):
        return value
    if isinstance(value, str) and value.upper() in options.__members__:
        return options[value.upper()]
    names = ", ".join(option.name.lower() for option in options)
    raise ValueError(f"{name} is {value!r}; choose from {names}")


def assign(frozen: object, **fields: Any) -> None:
    """Store checked values on a frozen dataclass."""
    for name, value in fields.items():
        object.__setattr__(frozen, name, value)
