"""The fields with which an instance plays one of its model's clips."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.sets.fields.checks import read_whole_numbers
from manymesh.scene.sets.fields.field import Field

CLIP_FIELDS = "clip", "phase", "speed"
POSING_FIELDS = *CLIP_FIELDS, "fade_from", "fade"  # In the order that `SkinnedMesh.played` takes.
AT_REST = -1


class ClipNumber(Field):
    name, default, input = "clip", np.full(1, AT_REST, np.int32), "mm_clip"
    is_optional = True

    def check(self, value: Any) -> Array:
        rule = "it is a place in the model's clips, or -1 for none"
        return read_whole_numbers(self.name, value, np.int32, AT_REST, rule)

    def pack(self, rows: Array) -> Array:
        return super().pack(rows - AT_REST)  # The shader's table starts with the rest pose.


class Phase(Field):
    name, default, input = "phase", np.zeros(1, np.float32), "mm_phase"
    is_optional = True


class Speed(Field):
    name, default, input = "speed", np.ones(1, np.float32), "mm_speed"
    is_optional = True


class FadeFrom(Field):
    """The clip, phase and speed before the last fade, in their GPU form, and when that began."""

    name, default, input = "fade_from", np.zeros((1, 4), np.float32), "mm_fade_from"
    is_optional, is_public, comes_late = True, False, True


class Fade(FadeFrom):
    """The seconds that it takes, and the clip that it leads to. Any other clip ends it."""

    name, default, input = "fade", np.zeros((1, 2), np.float32), "mm_fade"


def plays(given: Mapping[str, Any]) -> bool:
    return any(given.get(name) is not None for name in CLIP_FIELDS)
