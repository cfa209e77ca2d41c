"""A slider for each joint of a robot in the viewer."""

import math
from typing import Any

import numpy as np

import manymesh as mm
from manymesh.model.rig import SLIDE, Joint
from manymesh.scene.panels.params import PAGE_NAMES

# The viewer's own parameters. A joint of such a name gets another in the address.
_TAKEN = PAGE_NAMES | {"up", "model_up", "group", "clip", "double_sided", "size_px"}


def add_sliders(scene: mm.Scene, fleet: Any) -> None:
    rig, size = fleet.model.rig, float(np.ptp(fleet.model.bounds, axis=0).max()) or 1.0
    sliding = {step.joint for step in rig.steps if step.kind == SLIDE}
    ranges = {}
    for number, joint in enumerate(rig.joints):
        name = joint.name
        while name in _TAKEN or name in ranges:
            name += "_joint"
        ranges[name] = _range_of(joint, size if number in sliding else math.pi)
    sliders = mm.live_params(**ranges)
    fleet.joints = [*vars(sliders).values()]

    @scene.on_change
    def pose(name: str, value: Any) -> None:
        fleet.joints = [*vars(sliders).values()]


def _range_of(joint: Joint, usual: float) -> mm.Range:
    """Exporters write limits of 0 to 0, or huge ones, for a joint that has none."""
    low, high = joint.limits
    if not 0 < high - low < 1000 * usual:
        low, high = joint.rest - usual, joint.rest + usual
    return mm.Range(min(max(joint.rest, low), high), low, high)
