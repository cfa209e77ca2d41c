"""Turns an object into the fields that wire/format.py names, and checks those that arrive."""

import math
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from manymesh.wire.errors import refuse_unknown
from manymesh.wire.format import DEFAULTS, LIST, Fields, Needed

_NO_LIMIT = "max_distance", math.inf  # The one number that need not be finite.


def without_defaults(record: str, fields: Mapping[str, Any]) -> Fields:
    """Leaving them out is what lets an older reader open a scene that uses nothing new."""
    defaults = DEFAULTS[record]
    return {
        name: own
        for name, own in fields.items()
        if not (type(own) is type(defaults[name]) and own == defaults[name])
    }


def attributes_of(record: str, value: object) -> Fields:
    """For an object whose attributes have the format's names."""
    return without_defaults(record, {name: getattr(value, name) for name in DEFAULTS[record]})


def with_defaults(record: str, given: Fields, what: str) -> Fields:
    """Refuses a field that is unknown, missing, or of another sort than its default."""
    defaults = DEFAULTS[record]
    refuse_unknown(what, given, defaults)
    for name, value in given.items():
        if not _is_like(value, defaults[name], name):
            raise ValueError(f"the {name} of a {record} cannot be {value!r:.60}")
    fields = defaults | given
    for name in defaults.keys() - given.keys():
        if isinstance(fields[name], Needed):
            raise KeyError(name)
        if type(fields[name]) is dict:
            fields[name] = {}  # Its owner may edit it.
    return fields


def _is_like(value: Any, default: Any, name: str) -> bool:
    if default is LIST or type(default) is tuple:
        return isinstance(value, list | tuple)
    if name in ("name", "group"):  # Users may give any label, though a group is a key.
        return name == "name" or isinstance(value, Hashable)
    if isinstance(value, np.ndarray | np.generic) and not value.ndim:
        value = value.item()
    if type(default) is bool:
        return isinstance(value, str | int | float | None)
    if type(default) in (int, float):
        return isinstance(value, int | float)
    return type(default) not in (str, dict) or type(value) is type(default)


def check_types(record: tuple[Any, ...]) -> None:
    """Holds a NamedTuple to its annotations, since it checks nothing itself."""
    for (name, hint), value in zip(_hints_of(type(record)).items(), record, strict=True):
        if not (_conforms(value, hint) or (name, value) == _NO_LIMIT):
            raise ValueError(f"the {name} of a {type(record).__name__} cannot be {value!r:.60}")


_hints_of = cache(get_type_hints)


def _conforms(value: Any, hint: Any) -> bool:
    if hint is float:
        return isinstance(value, int | float) and math.isfinite(value)
    origin, inner = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(_conforms(value, each) for each in inner)
    if origin is tuple and inner[-1] is not ...:
        fits = isinstance(value, tuple) and len(value) == len(inner)
        return fits and all(map(_conforms, value, inner))
    if origin is Sequence and inner[0] is Hashable:  # There may be millions.
        return isinstance(value, list | range | np.ndarray)
    if origin in (tuple, list, Sequence):
        many = isinstance(value, tuple | list if origin is Sequence else origin)
        return many and all(_conforms(each, inner[0]) for each in value)
    cls = origin or hint
    return hint is Any or not isinstance(cls, type) or isinstance(value, cls)
