"""One glTF animation: where its nodes are at any time, and what their morph weights are."""

from collections.abc import Mapping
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
    """What it moves and for how long are read at once, and its values only when they are wanted.

    A character has thousands of channels, so that first look checks no more than it must.
    """

    def __init__(self, document: Document, animation: Fields) -> None:
        self._document, self.animation = document, animation
        try:
            targets = [channel["target"] for channel in animation.items("channels")]
            moved = [each.get("node") for each in targets if each["path"] in WIDTHS]
            morphed = [each.get("node") for each in targets if each["path"] == "weights"]
            self.nodes, self.morphed = ({*map(int, {*e} - {None})} for e in (moved, morphed))
            inputs = {each["input"]: at for at, each in enumerate(animation.items("samplers"))}
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
            animation.fail("", "needs channels that have a target, and samplers that have an input")
        count = len(document.all("nodes"))
        if not all(0 <= node < count for node in self.nodes | self.morphed):
            animation.fail("channels", f"must move some of the file's {count} nodes")
        self.has_others = len(moved) + len(morphed) < len(targets)  # Such as materials.
        self.seconds = max(
            [0.0, *(float(self._times(self._sampler(at))[-1]) for at in inputs.values())]
        )

    def _sampler(self, number: int) -> Fields:
        place = self.animation.place(f"samplers[{number}]")
        return Fields(self.animation.items("samplers")[number], place, self.animation.file)

    def _times(self, sampler: Fields) -> Array:
        times = within_range(self._document.array(sampler, "input", 1), sampler, "input")[:, 0]
        if not len(times) or (times[1:] < times[:-1]).any():
            sampler.fail("input", "must hold one or more times that never fall")
        return times.astype(np.float64)

    def curves(self, weight_counts: Mapping[int, int]) -> list[Curves]:
        """Of the nodes with morph weights, only those in `weight_counts` are read."""
        groups: dict[tuple[str, str, int, int], dict[int, Fields]] = {}
        for channel in self.animation.children("channels"):
            target, number = channel.child("target"), channel.whole("sampler")
            if number >= len(self.animation.items("samplers")):
                channel.fail("sampler", f"is {number}, and there is no such sampler")
            path, node = target.text("path"), target.whole("node") if "node" in target else -1
            width = weight_counts.get(node) if path == "weights" else WIDTHS.get(path)
            if width and node >= 0:
                sampler = self._sampler(number)
                interpolation = sampler.choice("interpolation", _INTERPOLATIONS, "LINEAR")
                key = path, interpolation, width, sampler.whole("input")
                groups.setdefault(key, {})[node] = sampler
        return [self._curves(*key[:3], samplers) for key, samplers in groups.items()]

    def _curves(
        self, path: str, interpolation: str, width: int, samplers: dict[int, Fields]
    ) -> Curves:
        times = self._times(next(iter(samplers.values())))
        count = len(times) * (3 if interpolation == "CUBICSPLINE" else 1)
        stored = WIDTHS.get(path, 1)  # Weights lie one by one.
        outputs = [
            self._document.array(sampler, "output", stored, count=count * width // stored)
            for sampler in samplers.values()
        ]
        values = within_range(
            np.stack([e.reshape(-1, width) for e in outputs], 1), self.animation, "samplers"
        )
        return Curves(path, interpolation, times, [*samplers], values.astype(np.float64))
