"""What a car is made of. In a car's own axes +Z faces its head, Y is up and +X is its left."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from manymesh.formats.convert import as_model
from manymesh.model.material import Material
from manymesh.rail.checks import Floats, assign, choice, numbers, positive
from manymesh.rail.conditions import Condition, Timing
from manymesh.rail.fittings import Display, Link
from manymesh.rail.motion import Motion


class Stage(Enum):
    """How a part is lit and blended, in MTR's terms."""

    LIGHT = auto()
    ALWAYS_ON_LIGHT = auto()
    INTERIOR = auto()
    INTERIOR_TRANSLUCENT = auto()
    EXTERIOR = auto()
    EXTERIOR_TRANSLUCENT = auto()

    def apply(self, material: Material) -> Material:
        """The material as this stage draws it; the same object each time, so draws can merge."""
        staged = _STAGED.setdefault(material, {})
        if self not in staged:
            light_mode, blends = _LOOKS[self]
            if self is Stage.LIGHT and not material.layers and material.color[3] == 1:
                blends = False  # Blending would change no pixel, and would cost a sort.
            staged[self] = material.replace(
                light_mode=light_mode,
                alpha_mode="blend" if blends else "cutout" if material.layers else "opaque",
                alpha_cutoff=0.1,
                depth_write=self is not Stage.ALWAYS_ON_LIGHT,
            )
        return staged[self]


_STAGED: WeakKeyDictionary[Material, dict[Stage, Material]] = WeakKeyDictionary()
_LOOKS = {
    Stage.LIGHT: ("unlit", True),
    Stage.ALWAYS_ON_LIGHT: ("unlit", True),
    Stage.INTERIOR: ("full", False),
    Stage.INTERIOR_TRANSLUCENT: ("full", True),
    Stage.EXTERIOR: ("world", False),
    Stage.EXTERIOR_TRANSLUCENT: ("world", True),
}


@dataclass(frozen=True, eq=False)
class CarPart:
    """Groups of a model (all of them by default), and where, when and how they are drawn.

    There is one copy for each offset in `at`, one turned half round for each in `flipped`, and
    one for each matrix in `placements`. With none of the three, there is one at the origin.
    """

    model: Any
    groups: str | Sequence[str] | None = None
    _: KW_ONLY
    at: ArrayLike | None = None
    flipped: ArrayLike | None = None
    placements: ArrayLike | None = None
    condition: Condition | str = Condition.NORMAL
    stage: Stage | str | None = None  # None leaves the materials as they are.
    motion: Motion | None = None
    material: Material | None = None  # In place of the model's own.
    livery: bool = False  # Whether the train's colour tints it.
    timing: Timing | None = None

    def __post_init__(self) -> None:
        model = as_model(self.model)
        groups = model.groups if self.groups is None else self.groups
        if not isinstance(self.motion, Motion | None):
            raise ValueError(f"motion must be a Door, Wheel or Keyframes; got {self.motion!r}")
        if not isinstance(self.timing, Timing | None):
            raise ValueError(f"timing must be a Timing; got {self.timing!r}")
        if not isinstance(self.material, Material | None):
            raise ValueError(f"material must be a Material; got {self.material!r}")
        assign(
            self,
            model=model,
            groups=(groups,) if isinstance(groups, str) else tuple(dict.fromkeys(groups)),
            condition=choice("condition", self.condition, Condition),
            stage=None if self.stage is None else choice("stage", self.stage, Stage),
        )
        _ = self.car_from_part  # Bad placements are reported here, not at the first frame.

    @cached_property
    def car_from_part(self) -> Floats:
        """One matrix for each copy, shaped (K, 4, 4)."""
        if self.at is None and self.flipped is None and self.placements is None:
            return np.eye(4)[None]
        blocks = []
        for name, given, turn in (("at", self.at, 1.0), ("flipped", self.flipped, -1.0)):
            offsets = numbers(name, () if given is None else given, (0,), (3,), (-1, 3))
            blocks.append(np.tile(np.diag([turn, 1, turn, 1]), (offsets.size // 3, 1, 1)))
            blocks[-1][:, :3, 3] = offsets.reshape(-1, 3)
        if self.placements is not None:
            matrices = numbers("placements", self.placements, (0,), (4, 4), (-1, 4, 4))
            blocks.append(matrices.reshape(-1, 4, 4))
        return np.concatenate(blocks)


def _as_parts(parts: Any) -> tuple[CarPart, ...]:
    listed = parts if isinstance(parts, list | tuple) else [parts]
    return tuple(part if isinstance(part, CarPart) else CarPart(part) for part in listed)


@dataclass(frozen=True, eq=False)
class Car:
    """A body on two bogies. A plain model may stand wherever a CarPart is expected.

    `bogies` are metres from the middle, negative towards the head; equal values mean one bogie.
    `bogie2_parts` default to `bogie_parts`. `padding` is the gap kept ahead and behind.
    `links` and `displays` are those of a pack's car.
    """

    parts: Any
    length: float
    _: KW_ONLY
    bogies: tuple[float, float] | None = None
    bogie_parts: Any = ()
    bogie2_parts: Any = None
    padding: tuple[float, float] = (0.0, 0.0)
    name: str = "car"
    is_turned: bool = False
    links: Sequence[Link] = ()
    displays: Sequence[Display] = ()

    def __post_init__(self) -> None:
        length = positive("length", self.length)
        bogies = (-0.34 * length, 0.34 * length) if self.bogies is None else self.bogies
        assign(
            self,
            parts=_as_parts(self.parts),
            length=length,
            bogies=tuple(numbers("bogies", bogies, (2,)).tolist()),
            bogie_parts=_as_parts(self.bogie_parts),
            bogie2_parts=None if self.bogie2_parts is None else _as_parts(self.bogie2_parts),
            padding=tuple(numbers("padding", self.padding, (2,)).tolist()),
        )

    def turned(self) -> "Car":
        """This car coupled the other way round. Its "forwards" is then the train's backwards."""
        return self._turned

    @cached_property
    def _turned(self) -> "Car":
        return replace(self, is_turned=not self.is_turned)
