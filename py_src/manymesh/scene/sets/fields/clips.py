"""The fields with which an instance plays one of its model's clips."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.sets.fields.checks import read_whole_numbers
from manymesh.scene.sets.fields.field import Field

CLIP_FIELDS = "clip", "phase", "speed"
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


def plays(given: Mapping[str, Any]) -> bool:
    return any(given.get(name) is not None for name in CLIP_FIELDS)
