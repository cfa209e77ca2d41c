"""Reads a class's fields off its declaration, so that a new field travels with no more code."""

import dataclasses
import inspect
import math
from collections.abc import Mapping, Sequence
from functools import cache
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

Fields = dict[str, Any]

REQUIRED: Any = inspect.Parameter.empty
_COMPARABLE = bool, int, float, str, tuple, dict, type(None)


@cache
def arguments_of(cls: type) -> Fields:
    """The constructor's arguments, each with its default."""
    found = {name: each.default for name, each in inspect.signature(cls).parameters.items()}
    for field in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ():
        if field.init and field.default_factory is not dataclasses.MISSING:
            found[field.name] = field.default_factory()
    return found


def settings_of(value: object) -> tuple[str, ...]:
    """What a user may assign: the properties with a setter, then the annotated attributes."""
    cls: type = type(value)
    return _settings_of(cls)


@cache
def _settings_of(cls: type) -> tuple[str, ...]:
    members = {name: each for base in reversed(cls.__mro__) for name, each in vars(base).items()}
    names = [name for name, each in members.items() if isinstance(each, property) and each.fset]
    names += [name for base in reversed(cls.__mro__) for name in inspect.get_annotations(base)]
    return tuple(name for name in dict.fromkeys(names) if not name.startswith("_"))


def unlike(value: object, defaults: Mapping[str, Any]) -> Fields:
    """The attributes that differ from their defaults.

    Leaving out the rest is what lets an older reader open a scene that uses nothing new.
    """
    fields = {}
    for name, default in defaults.items():
        own = getattr(value, name)
        if not (type(own) is type(default) and isinstance(own, _COMPARABLE) and own == default):
            fields[name] = own
    return fields


def check_types(record: tuple[Any, ...]) -> None:
    """Holds a NamedTuple to its annotations, since it checks nothing itself."""
    for (name, hint), value in zip(_hints_of(type(record)).items(), record, strict=True):
        if not _conforms(value, hint):
            raise ValueError(f"the {name} of a {type(record).__name__} cannot be {value!r:.60}")


_hints_of = cache(get_type_hints)


def _conforms(value: Any, hint: Any) -> bool:
    origin, inner = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(_conforms(value, each) for each in inner)
    if origin is tuple and inner[-1] is not ...:
        fits = isinstance(value, tuple) and len(value) == len(inner)
        return fits and all(map(_conforms, value, inner))
    if origin in (tuple, list, Sequence):
        many = isinstance(value, tuple | list | range | np.ndarray)
        return many and all(_conforms(each, inner[0]) for each in value)
    if hint is float:
        return isinstance(value, int | float) and not math.isnan(value)
    cls = origin or hint
    return hint is Any or not isinstance(cls, type) or isinstance(value, cls)
