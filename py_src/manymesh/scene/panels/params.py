"""A script's parameters: read from the URL, and shown as controls."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np

from manymesh.model.color import parse_color
from manymesh.scene.editing import one_edit

# No script may use these. For any other name that the page reads, a script's own parameter wins.
PAGE_NAMES = frozenset(
    {"scene", "model", "pack", "t", "paused", "ui", "instancing", "culling", "budget"}
    | {"shadows", "bloom", "msaa"}
)

_HEX_COLOR = re.compile(r"#[0-9a-fA-F]{6}")
_TRUTH = {"1": True, "true": True, "on": True, "yes": True, "": True}
_TRUTH |= {"0": False, "false": False, "off": False, "no": False}
_NUMBER_TYPES = (int, float, np.integer, np.floating)


class ParameterError(ValueError):
    """A value does not suit its parameter. The script itself is not at fault."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


@dataclass(frozen=True)
class Range:
    """A number from `low` to `high`. It is whole if every number given here is."""

    default: float
    low: float
    high: float
    step: float | None = None


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Literal["bool", "int", "float", "text", "color", "choice"]
    default: Any
    low: float = -math.inf
    high: float = math.inf
    step: float | None = None
    choices: Mapping[Any, str] | None = None  # Each value's label.

    @classmethod
    def of(cls, name: str, declared: Any) -> "Parameter":
        if isinstance(declared, np.generic):
            declared = declared.item()
        if isinstance(declared, Range):
            return cls._of_range(name, declared)
        if getattr(declared, "ndim", 0) == 1:  # An array, or a data frame's column.
            declared = declared.tolist()
        if isinstance(declared, list | dict):
            labels = declared if isinstance(declared, dict) else {each: each for each in declared}
            if not labels:
                raise ValueError(f"parameter {name} has no choices; give at least one")
            choices = {value: str(label) for value, label in labels.items()}
            return cls(name, "choice", next(iter(choices)), choices=choices)
        if isinstance(declared, bool):
            return cls(name, "bool", declared)
        if isinstance(declared, int):
            return cls(name, "int", declared)
        if isinstance(declared, float) and math.isfinite(declared):
            return cls(name, "float", declared)
        if isinstance(declared, str):
            is_color = _HEX_COLOR.fullmatch(declared)
            return cls(name, "color", declared.lower()) if is_color else cls(name, "text", declared)
        raise ValueError(
            f"the default of parameter {name} is {declared!r}; give a finite number, a bool, "
            "text, a '#rrggbb' colour, a list of choices or mm.Range(default, low, high)"
        )

    @classmethod
    def _of_range(cls, name: str, given: Range) -> "Parameter":
        numbers = [given.default, given.low, given.high]
        numbers += [] if given.step is None else [given.step]
        if not (
            all(isinstance(each, _NUMBER_TYPES) for each in numbers)
            and math.isfinite(given.default)
            and given.low <= given.default <= given.high
            and (given.step is None or 0 < given.step < math.inf)
        ):
            raise ValueError(
                f"parameter {name} is {given}; it needs low <= default <= high, and a positive step"
            )
        whole = all(isinstance(each, int | np.integer) or math.isinf(each) for each in numbers)
        plain = [int(each) if whole and math.isfinite(each) else float(each) for each in numbers]
        return cls(name, "int" if whole else "float", *plain)  # type: ignore[arg-type]

    @property
    def plain(self) -> "Parameter":
        """A choice may be any object, such as a function. A page or a file knows it by its text."""
        if self.choices is None:
            return self
        choices = {self.text(value): label for value, label in self.choices.items()}
        return replace(self, default=self.text(self.default), choices=choices)

    @property
    def expected(self) -> str:
        """What is valid, in words."""
        if self.choices is not None:
            return "one of " + ", ".join(map(self.text, self.choices))
        words = {
            "bool": "0 or 1",
            "int": "a whole number",
            "float": "a finite number",
            "color": "a CSS colour, such as ff8800 or orange",
            "text": "text",
        }[self.kind]
        if math.isfinite(self.low):
            words += f" from {self.low}"
        if math.isfinite(self.high):
            words += f" to {self.high}" if math.isfinite(self.low) else f" up to {self.high}"
        return words

    def read(self, given: Any) -> Any:
        """The value of a URL's text, or of the Python value that stands in for it."""
        try:
            return self._read(given)
        except (ValueError, TypeError, KeyError, OverflowError):
            message = f"{self.name} must be {self.expected}; got {given!r}"
            raise ParameterError(message, self.name) from None

    def text(self, value: Any) -> str:
        """As it is written in a URL."""
        if isinstance(value, bool | np.bool_):
            return str(int(value))
        return str(value).removeprefix("#") if self.kind == "color" else str(value)

    def _read(self, given: Any) -> Any:
        if self.choices is not None:
            for value in self.choices:
                if self.text(value) == self.text(given):
                    return value
            return {value: value for value in self.choices}[float(given)]
        if self.kind == "text":
            return str(given)
        if self.kind == "bool":
            return _TRUTH[str(given).strip().lower()]
        if self.kind == "color":
            if isinstance(given, str) and re.fullmatch(r"[0-9a-fA-F]{3,8}", given):
                given = "#" + given  # In a URL, "#" would start the fragment.
            return "#" + bytes(round(255 * each) for each in parse_color(given)[:3]).hex()
        number: float = float(given)
        if self.kind == "int":
            if not number.is_integer():
                raise ValueError
            # A float cannot hold every 64-bit seed, and int() cannot read "1e6".
            number = int(given) if re.fullmatch(r"\s*[+-]?[\d_]+\s*", str(given)) else int(number)
        if not (math.isfinite(number) and self.low <= number <= self.high):
            raise ValueError
        return number


class Values(SimpleNamespace):
    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"there is no parameter {name!r}; there are: {', '.join(vars(self))}")


class LiveValues(Values):
    """A script may assign to these, to move their controls."""

    __slots__ = ("_on_assign",)  # So that vars() gives only the parameters.
    _on_assign: Callable[[str, Any], None]

    def tell(self, on_assign: Callable[[str, Any], None]) -> None:
        super().__setattr__("_on_assign", on_assign)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if hasattr(self, "_on_assign"):  # A copy has none.
            self._on_assign(name, value)


class Parameters:
    """Those of one run of a script.

    A value named in `carried` suited an earlier run. If it no longer does, because its choices
    depend on another control, the default takes its place.
    """

    def __init__(self, given: Mapping[str, Any], carried: Collection[str] = ()) -> None:
        self.given = dict(given)
        self.declared: dict[str, Parameter] = {}
        self.values: dict[str, Any] = {}
        self.live: set[str] = set()
        self.assigned: set[str] = set()  # By the script, since the page last looked.
        self.on_change: Callable[[str, Any], object] | None = None
        self._changing: set[str] = set()
        self._carried = carried
        self._holders: list[Values] = []

    @property
    def unknown(self) -> list[str]:
        known = {*self.declared, *PAGE_NAMES}
        return [name for name in self.given if name not in known]

    def declare(self, defaults: Mapping[str, Any], live: bool) -> Values:
        for name, declared in defaults.items():
            if name in PAGE_NAMES:
                raise ValueError(f"the page uses the parameter {name!r}; choose another name")
            parameter = Parameter.of(name, declared)
            if self.declared.setdefault(name, parameter) != parameter:
                raise ValueError(f"parameter {name} is declared twice, in different ways")
            self.values.setdefault(name, self._initial(parameter))
            if live:
                self.live.add(name)
        holder = (LiveValues if live else Values)(**{name: self.values[name] for name in defaults})
        if isinstance(holder, LiveValues):
            LiveValues.tell(holder, self._assign)  # A parameter may be called `tell`.
        self._holders.append(holder)
        return holder

    def set(self, name: str, given: Any) -> None:
        """Changes a live parameter, as its control does."""
        if name not in self.live:
            raise ValueError(f"{name!r} is not a live parameter; those are: {sorted(self.live)}")
        self._spread(name, self.declared[name].read(given))

    def _assign(self, name: str, value: Any) -> None:
        """The script's value is kept as it is, even if a control could not have given it."""
        if name in self.live:
            self.assigned.add(name)
            self._spread(name, value)

    @one_edit
    def _spread(self, name: str, value: Any) -> None:
        text = self.declared[name].text
        is_new, self.values[name] = text(value) != text(self.values[name]), value
        for holder in self._holders:
            if name in vars(holder):
                vars(holder)[name] = value
        if is_new and self.on_change and name not in self._changing:
            self._changing.add(name)  # A callback may correct the value that it is told of.
            try:
                self.on_change(name, value)
            finally:
                self._changing.remove(name)

    def _initial(self, parameter: Parameter) -> Any:
        if parameter.name in self.given:
            try:
                return parameter.read(self.given[parameter.name])
            except ParameterError:
                if parameter.name not in self._carried:
                    raise
        return parameter.default
