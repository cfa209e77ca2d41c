"""A surface's colouring and filter, as lanes and the modules that read them.

Numbers go up as floats, which each pixel blends before it looks them up. Whatever cannot be blended
goes up as the result of its rule, and a pixel takes that of its nearest corner.
"""

import math
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from manymesh.gpu.module import Module
from manymesh.model.transform import Array
from manymesh.scene.colors.scale import Ramp
from manymesh.scene.columns.column import Column
from manymesh.scene.columns.steps import Steps, keys_of
from manymesh.scene.sets.surface.values import VertexData

LANES = Module("per_vertex/lanes.glsl")
RINGS = Module("per_vertex/rings.glsl", needs=(LANES,))
TRIANGLE = Module("per_vertex/triangle.glsl", needs=(RINGS,))
_MAPPED = Module("per_vertex/mapped.glsl")
_RAMP = Module("per_vertex/ramp.glsl", needs=(LANES, _MAPPED), only_with="picture")
_SWATCHES = Module("per_vertex/swatches.glsl", needs=(TRIANGLE, _MAPPED), only_with="picture")
_LARGEST = 1e37  # A sum of a few of these still fits a float32.
_SLACK = 2e-6  # As in ramp.glsl.

_RANGE = """
#slot shared
centroid varying vec2 {0}_blend;
#slot vertex
uniform highp usampler2D {0};
uniform vec4 {0}_moment;
#slot project
{0}_blend = mm_lane_number({0}, {0}_moment, uint(mm_vertex_number));
#slot fragment
uniform vec4 {0}_rule;
#slot discard
float value = {0}_blend.x / max({0}_blend.y, 0.5);
if ({0}_blend.y < 0.5 || value < {0}_rule.x || value > {0}_rule.y) discard;
"""
_LIST = """
#slot fragment
uniform highp usampler2D {0};
uniform vec4 {0}_moment;
#slot discard
if (mm_lane_at({0}, {0}_moment.x, mm_nearest_vertex).x == 0u) discard;
"""


class Rule(NamedTuple):
    lane: str
    module: Module
    heading: str
    source: Hashable  # Equal for as long as `words` makes the same of a column.
    words: Callable[[Column], Array]
    uniform: tuple[float, float] = (0.0, 0.0)
    blends: bool = False


def rules_of(data: VertexData) -> Iterator[Rule]:
    if data.coloring and (scale := data.scale):
        heading = data.coloring.column
        if isinstance(scale, Ramp):
            is_log = scale.log and scale.high > scale.low
            per_e = 1 / (math.log(scale.high) - math.log(scale.low)) if is_log else 0.0
            words, source = partial(_ramp_words, scale, is_log), (scale.low, scale.high, is_log)
            uniform = len(scale.words()) - 3, per_e
            yield Rule("mm_ramped", _RAMP, heading, source, words, uniform, True)
        else:
            yield _stepped("mm_swatched", _SWATCHES, heading, scale.steps())
    for number, (heading, steps) in enumerate(data.tests.items()):
        if isinstance(data.filter[heading], list):
            lane = f"mm_listed{number}"
            yield _stepped(lane, Module("a list", _LIST.format(lane), (TRIANGLE,)), heading, steps)
            continue
        lane, (low, high) = f"mm_ranged{number}", data.limits(heading)
        origin = next((each for each in (low, high) if math.isfinite(each)), 0)
        ends = np.clip([float(low - origin), float(high - origin)], -2 * _LARGEST, 2 * _LARGEST)
        module, uniform = Module("a range", _RANGE.format(lane), (LANES,)), (*ends * (1 + _SLACK),)
        yield Rule(lane, module, heading, origin, partial(_range_words, origin), uniform, True)


def _stepped(lane: str, module: Module, heading: str, steps: Steps) -> Rule:
    source = steps.edges.tobytes(), steps.results.tobytes()
    return Rule(lane, module, heading, source, lambda column: steps.at(keys_of(column)))


def _ramp_words(ramp: Ramp, is_log: bool, column: Column) -> Array:
    if not is_log:
        return _words(ramp.fractions(column), column.known)
    middle = math.sqrt(ramp.low) * math.sqrt(ramp.high)
    with np.errstate(all="ignore"):
        return _words(np.divide(column.numbers, middle, dtype=np.float64), column.known)


def _range_words(origin: float, column: Column) -> Array:
    return _words(column.offsets_from(origin), column.known)


def _words(numbers: Array, known: Array) -> Array:
    """A word of 0 is a missing number, so a zero is given its sign."""
    words = numbers.clip(-_LARGEST, _LARGEST).astype(np.float32).view(np.uint32)
    words[words == 0] = 1 << 31
    words *= known
    return words
