"""Drags in a page that watches another process. live/host.py is the other end.

The process hears of each move late, so what it sends meanwhile may put the instance back. So the
page keeps its own pose until the process has answered the drop, with the pose that it has by then.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from manymesh.scene.scene import Hit
from manymesh.scene.sets import dragged
from manymesh.scene.sets.store import Store


class _Held(NamedTuple):
    pose: dragged.Pose
    drag: int  # They are numbered from 1.


class RemoteDrags:
    def __init__(self, tell: Callable[..., None], as_told: Callable[[Hit], dict[str, Any]]) -> None:
        self._tell, self._as_told = tell, as_told
        self._held: dict[tuple[Store, int], _Held] = {}
        self._told: dict[str, Any] = {}  # The hit of the last move.
        self._drag = 1

    def hold(self, hit: Hit, store: Store, pose: dragged.Pose) -> None:
        self._told = self._as_told(hit)
        before = self._held.get(key := (store, self._told["id"]), _Held({}, 0))
        self._held[key] = _Held({**before.pose, **pose}, self._drag)
        self._tell("drag", self._told, pose["position"], pose.get("rotation"))

    def drop(self) -> None:
        self._tell("drop", self._told, self._drag)
        self._drag += 1

    def after_packet(self, news: dict[str, Any]) -> None:
        if "whole" in news:  # Its sets are new ones.
            self._held = {}
        answers = dict(news.get("dropped", ()))
        for (store, id), (pose, drag) in self._held.items():
            dragged.put(store, id, {name: (answers.get(drag) or pose)[name] for name in pose})
        last = max(answers, default=0)
        self._held = {key: each for key, each in self._held.items() if each.drag > last}
