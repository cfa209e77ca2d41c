"""The settings that apply to a scene's whole picture, and the values that each may take."""

import math
from collections.abc import Callable, Mapping
from inspect import Parameter, signature
from numbers import Integral, Real
from operator import attrgetter
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np

from manymesh.model.color import parse_color
from manymesh.scene.editing import one_edit

Effects = SimpleNamespace  # A value for each setting. It is replaced, and never edited.
SETTINGS: dict[str, "Setting"] = {}
_contents_of = attrgetter("_contents")
Init = TypeVar("Init", bound=Callable[..., None])


class Setting:
    """An argument and an attribute of a scene, which is saved and sent with it.

    While it is true, a renderer draws with the `Effect` class at the path `effect`. A path that
    starts with a dot is within `manymesh.render.effects`.
    """

    def __init__(
        self, default: Any, check: Callable[[Any, str], Any], effect: str | None = None
    ) -> None:
        self.default, self.check, self.effect = default, check, effect

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.default, SETTINGS[name] = name, self.check(self.default, name), self

    def __get__(self, scene: Any, owner: type | None = None) -> Any:
        return self if scene is None else getattr(_contents_of(scene).effects, self.name)

    @one_edit
    def __set__(self, scene: Any, value: Any) -> None:
        contents, changed = _contents_of(scene), {self.name: self.check(value, self.name)}
        contents.effects = Effects(**vars(contents.effects) | changed)


def checked(given: Mapping[str, Any]) -> Effects:
    """With the defaults for the rest."""
    for name in given.keys() - SETTINGS.keys():
        raise TypeError(f"a scene has no setting {name!r}; choose from {', '.join(SETTINGS)}")
    values = {name: SETTINGS[name].check(value, name) for name, value in given.items()}
    return Effects(**{name: each.default for name, each in SETTINGS.items()} | values)


def switches() -> list[str]:
    """The settings that turn an effect on and off. A page has a parameter and a switch for each."""
    return [name for name, each in SETTINGS.items() if isinstance(each.default, bool)]


def with_settings(init: Init) -> Init:
    """Names the settings in place of a function's `**settings`, for `help` and for editors."""
    *own, _ = (known := signature(init)).parameters.values()
    more = (
        Parameter(name, Parameter.KEYWORD_ONLY, default=each.default)
        for name, each in SETTINGS.items()
        if name not in known.parameters
    )
    vars(init)["__signature__"] = known.replace(parameters=[*own, *more])
    return init


def _switch(value: Any, name: str) -> bool | float:
    if value is None or isinstance(value, bool | np.bool_):
        return bool(value)
    if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
        raise ValueError(f"scene.{name} is {value!r}; give True, False or a positive number")
    return float(value) if value not in (0, 1) else bool(value)


def _flag(value: Any, name: str) -> bool:
    if not isinstance(value, Real | np.bool_ | None):
        raise ValueError(f"scene.{name} is {value!r}; give True or False")
    return bool(value)


def _samples(value: Any, name: str) -> int:
    if isinstance(value, bool | np.bool_):
        return 4 if value else 0
    if not (isinstance(value, Integral) and int(value) >= 0):
        raise ValueError(f"scene.{name} is {value!r}; give a sample count such as 0, 2, 4 or 8")
    return int(value)


def _fog(value: Any, name: str) -> tuple[float, float] | None:
    if value is None:
        return None
    try:
        near, far = map(float, value)
        if 0 <= near < far < math.inf:
            return near, far
    except (TypeError, ValueError):
        pass
    raise ValueError(f"scene.{name} is {value!r}; give None, or (near, far) with 0 <= near < far")


def read_text_size(value: Any, name: str) -> float:
    if not (isinstance(value, Real) and 4 <= float(value) <= 200):
        raise ValueError(f"{name} is {value!r:.60}; give pixels from 4 to 200, such as 12")
    return float(value)


class EffectSettings:
    """A line here is all that a new effect needs. Passes and shader code come in this order."""

    background = Setting("#10141c", parse_color)
    text_size = Setting(12, read_text_size)  # Of the guides.
    shadows = Setting(False, _switch, ".shadows.Shadows")
    msaa = Setting(4, _samples)
    sky = Setting(False, _flag, ".sky.Sky")
    ambient_occlusion = Setting(False, _flag, ".occlusion.Occlusion")
    fog = Setting(None, _fog, ".fog.Fog")
    outline = Setting(False, _flag, ".outline.Outline")
    bloom = Setting(False, _switch, ".bloom.Bloom")
