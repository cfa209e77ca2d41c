"""One glTF animation: where its nodes are at any time."""

from typing import NamedTuple

import numpy as np

from manymesh.formats.geometry import Array
from manymesh.formats.gltf.data import Document, Fields, within_range
from manymesh.model.rotations import slerp

WIDTHS = {"translation": 3, "rotation": 4, "scale": 3}
_INTERPOLATIONS = {name: name for name in ("LINEAR", "STEP", "CUBICSPLINE")}


class Curves(NamedTuple):
    """The channels that share a path, times and an interpolation, so are sampled together."""

    path: str
    interpolation: str
    times: Array
    nodes: list[int]
    values: Array  # (keys, nodes, width). A spline has a tangent before and after each key.

    def at(self, seconds: Array) -> Array:
        """(len(seconds), nodes, width)"""
        times, values = self.times, self.values
        first = np.maximum(times.searchsorted(seconds, "right") - 1, 0)
        if self.interpolation == "STEP":
            return values[first]
        second = np.minimum(first + 1, len(times) - 1)
        span = (times[second] - times[first])[:, None, None]
        share = np.clip((seconds - times[first])[:, None, None] / np.where(span, span, 1), 0, 1)
        if self.interpolation == "CUBICSPLINE":
            start, leaving = values[3 * first + 1], values[3 * first + 2] * span
            end, arriving = values[3 * second + 1], values[3 * second] * span
            eased = start + (end - start) * share**2 * (3 - 2 * share)
            bent: Array = share * (1 - share) * (leaving * (1 - share) - arriving * share)
            return eased + bent  # type: ignore[no-any-return]
        if self.path == "rotation":
            return slerp(values[first], values[second], share)
        blended: Array = values[first] + (values[second] - values[first]) * share
        return blended

    def jumps(self) -> Array:
        """The times at which a value changes at once."""
        if self.interpolation != "STEP":
            return self.times[:0]
        jumps: Array = self.times[1:][(self.values[1:] != self.values[:-1]).any(axis=(1, 2))]
        return jumps


class Channels:
    """What it moves and for how long are read at once, and its values only when they are wanted."""

    def __init__(self, document: Document, animation: Fields) -> None:
        self._document, self.animation = document, animation
        self.nodes: set[int] = set()
        self.seconds = 0.0
        self.has_others = False  # Such as morph weights.
        node_count, samplers = len(document.all("nodes")), animation.children("samplers")
        self._groups: dict[tuple[str, str, int], tuple[Array, dict[int, Fields]]] = {}
        for channel in animation.children("channels"):
            target = channel.child("target")
            if (path := target.text("path")) not in WIDTHS or "node" not in target:
                self.has_others = True
                continue
            node, number = target.whole("node"), channel.whole("sampler")
            if node >= node_count:
                target.fail("node", f"is {node}, but the file has {node_count} nodes")
            if number >= len(samplers):
                channel.fail("sampler", f"is {number}, but there are {len(samplers)}")
            sampler = samplers[number]
            interpolation = sampler.choice("interpolation", _INTERPOLATIONS, "LINEAR")
            if (key := (path, interpolation, sampler.whole("input"))) not in self._groups:
                self._groups[key] = self._times(sampler), {}
            self._groups[key][1][node] = sampler
            self.nodes.add(node)

    def _times(self, sampler: Fields) -> Array:
        times = within_range(self._document.array(sampler, "input", 1), sampler, "input")[:, 0]
        if not len(times) or (times[1:] < times[:-1]).any():
            sampler.fail("input", "must hold one or more times that never fall")
        self.seconds = max(self.seconds, float(times[-1]))
        return times.astype(np.float64)

    def curves(self) -> list[Curves]:
        found = []
        for (path, interpolation, _), (times, samplers) in self._groups.items():
            count = len(times) * (3 if interpolation == "CUBICSPLINE" else 1)
            outputs = [
                self._document.array(sampler, "output", WIDTHS[path], count=count)
                for sampler in samplers.values()
            ]
            values = within_range(np.stack(outputs, axis=1), self.animation, "samplers")
            found.append(Curves(path, interpolation, times, [*samplers], values.astype(np.float64)))
        return found
