"""What the page gives up when its frames are slow."""

from collections.abc import Collection
from typing import Any

from manymesh.scene.scene import Scene

# In the order in which they go.
_SLOW_FRAME_S = {"msaa": 0.09, "bloom": 0.15, "shadows": 0.15}
_SLOW_FRAMES = 12
SHORTEST_SLOW_FRAME_S = min(_SLOW_FRAME_S.values())


class Adaptation:
    """A slow page, as on a software rasteriser, gives up its effects one at a time."""

    def __init__(self, scene: Scene) -> None:
        self.given_up: list[str] = []
        self.withheld: dict[str, Any] = {}  # Those that are off now, with the values that they had.
        self.slow_frames = 0
        self._scene = scene

    def judge(self, drawing_s: float, fixed: Collection[str]) -> bool:
        """Takes a frame's time, less the script's. Returns whether an effect has just gone."""
        left = [name for name in _SLOW_FRAME_S if name not in fixed and getattr(self._scene, name)]
        is_slow = left and drawing_s > _SLOW_FRAME_S[left[0]]
        self.slow_frames = self.slow_frames + 1 if is_slow else 0
        if self.slow_frames < _SLOW_FRAMES:
            return False
        self.slow_frames = 0
        self.given_up = [*dict.fromkeys([*self.given_up, left[0]])]
        self.withhold(fixed)
        return True

    def withhold(self, fixed: Collection[str]) -> None:
        for name in self.given_up:
            if name not in fixed and (value := getattr(self._scene, name)):
                self.withheld[name] = value
                setattr(self._scene, name, 0 if name == "msaa" else False)

    def give_back(self) -> None:
        while self.withheld:
            name, value = self.withheld.popitem()
            setattr(self._scene, name, getattr(self._scene, name) or value)
