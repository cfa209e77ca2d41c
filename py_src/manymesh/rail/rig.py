"""Doors, wheels, sliding keyframes and liveries as vertex hooks, for large fleets.

A frame's cost is in its matrices. A part that its shader moves needs none of its own: it rides on
the payload of its body or bogie, which carries a few more numbers as a custom attribute.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from manymesh.model.material import Material
from manymesh.model.model import Part
from manymesh.rail.car import CarPart
from manymesh.rail.checks import Floats
from manymesh.rail.doors import Door
from manymesh.rail.motion import Keyframes, Motion, Wheel

LEFT, RIGHT, EITHER_SIDE = range(3)
_MAX_MOTIONS = 4  # A draw has five custom attributes, and one is the livery.

Signal = Motion | Literal["livery"]
"""What an attribute carries: a door's travel on each side, a wheel's turn, a shift or a colour."""


def door_side(copy: Floats, bounds: Floats) -> int:
    """The side of its car on which one copy of a door lies."""
    middle = bounds.mean(axis=0)
    x = copy[0, :3] @ middle + copy[0, 3]
    if abs(x) <= np.abs(copy[0, :3]) @ (bounds[1] - middle):
        return EITHER_SIDE
    return LEFT if x > 0 else RIGHT


class Rig:
    def __init__(self) -> None:
        self._names: dict[Signal, str] = {}
        self._hooked: dict[tuple[Material, str, float], Material] = {}
        self._signals: dict[Material, dict[str, Signal]] = {}

    def signals(self, material: Material) -> dict[str, Signal]:
        """The attributes that a material from this rig reads."""
        return self._signals.get(material, {})

    def tinted(self, material: Material) -> Material:
        return self._with_hook(material, "color.rgb *= rail_livery;", 0, {"rail_livery": "livery"})

    def can_move(self, part: CarPart, source: Part, material: Material, bounds: Floats) -> bool:
        # Glass keeps its material, or it would no longer merge with its neighbours.
        if material.alpha_mode == "blend" or source.placements is not None:
            return False
        if part.motion is None:
            return False
        if isinstance(part.motion, Keyframes) and np.asarray(part.motion.rotation)[:, :3].any():
            return False
        sides = (door_side(copy, bounds) for copy in part.car_from_part)
        if isinstance(part.motion, Door) and EITHER_SIDE in sides:
            return False
        return _signal(part.motion) in self._names or len(self._names) < _MAX_MOTIONS

    def moved(
        self, part: CarPart, material: Material, bounds: Floats
    ) -> Iterator[tuple[Material, Floats]]:
        """Each copy of the part, with a material that moves it."""
        motion = part.motion
        assert motion is not None
        signal = _signal(motion)
        name = self._names.setdefault(signal, f"rail_motion{len(self._names)}")
        for copy in part.car_from_part:
            if isinstance(motion, Door):
                pair = "xy" if door_side(copy, bounds) == LEFT else "zw"
                signs = f"vec2({np.sign(motion.x):.1f}, {np.sign(motion.z):.1f})"
                hook = f"position.xz += {signs} * {name}.{pair};"
                margin = abs(motion.x) + abs(motion.z) + 0.2  # Some curves bounce.
            elif isinstance(motion, Keyframes):
                hook = f"position += {name};"
                margin = float(np.linalg.norm(np.asarray(motion.position), axis=1).max())
            else:
                pivot = bounds.mean(axis=0) if motion.pivot is None else np.array(motion.pivot)
                axle = f"vec2({pivot[1]:.6f}, {pivot[2]:.6f})"
                sin, minus_sin = (f"{sign}{name}.y" for sign in ("+-", "-+")[int(copy[2, 2] < 0)])
                hook = (
                    f"{{ mat2 roll = mat2({name}.x, {sin}, {minus_sin}, {name}.x);"
                    f" position.yz = {axle} + roll * (position.yz - {axle});"
                    " normal.yz = roll * normal.yz; }"
                )
                margin = 2 * float(np.hypot(*np.abs(bounds - pivot).max(axis=0)[1:]))
            yield self._with_hook(material, hook, margin, {name: signal}), copy

    def _with_hook(
        self, material: Material, hook: str, margin: float, signals: dict[str, Signal]
    ) -> Material:
        key = material, hook, margin
        if key not in self._hooked:
            self._hooked[key] = material.replace(
                vertex_hook=f"{material.vertex_hook}\n{hook}",
                bounds_margin=material.bounds_margin + margin,
            )
            self._signals[self._hooked[key]] = self.signals(material) | signals
        return self._hooked[key]


def _signal(motion: Motion) -> Motion:
    """Motions that differ only in direction or pivot share an attribute."""
    if isinstance(motion, Door):
        return replace(motion, x=abs(motion.x), z=abs(motion.z))
    return Wheel(motion.radius) if isinstance(motion, Wheel) else motion
