"""The scene: its sets, this frame's queued instances, camera, light and callbacks."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from manymesh.formats.convert import as_model
from manymesh.model.color import Rgba, parse_color
from manymesh.model.material import Material
from manymesh.model.model import Model
from manymesh.model.transform import Array, affine, compose, world_bounds
from manymesh.scene.camera import Camera
from manymesh.scene.fields import DEFAULTS, Columns, count_rows, read_fields
from manymesh.scene.instances import InstanceSet, key_list
from manymesh.scene.light import Light
from manymesh.scene.overlay import Overlay
from manymesh.scene.reasons import Reason

Callback = TypeVar("Callback", bound=Callable[..., Any])

_MAX_FIXED_STEPS_PER_FRAME = 240


class Queued(NamedTuple):
    """One call of `Scene.draw`. Its columns always include position and linear."""

    model: Model
    name: str
    count: int  # type: ignore[assignment]
    columns: Columns
    cull: bool
    keys: Sequence[Hashable] | None


class Skipped(NamedTuple):
    name: str
    reason: Reason
    detail: str


@dataclass(frozen=True)
class Hit:
    """What lies under a pixel. A queued instance has no `set` and no `id`."""

    set: InstanceSet | None
    id: int | None
    key: Hashable
    index: int  # Its row in the set's arrays, or in the arrays given to `draw`.
    name: str
    group: str
    point: tuple[float, float, float]
    distance: float
    _source: Any = field(default=None, repr=False, compare=False)


@dataclass
class _FixedStep:
    callback: Callable[[float, float], Any]
    hz: float
    steps_done: int


class Scene:
    """Everything that a frame shows. It holds no GL object, so any renderer can draw it."""

    def __init__(
        self,
        background: Any = "#10141c",
        *,
        up: str = "y",
        shadows: bool = False,
        bloom: bool = False,
        msaa: int = 4,
        sky: bool = False,
        fog: tuple[float, float] | None = None,
    ) -> None:
        self.camera = Camera(up)
        self.light = Light(up)
        self.background = background
        self.shadows, self.bloom, self.msaa, self.sky, self.fog = shadows, bloom, msaa, sky, fog
        self.time = 0.0
        self.stats: Any = None  # The last frame's FrameStats.
        self.keys_down: set[str] = set()
        self.sets: tuple[InstanceSet, ...] = ()
        self.passes: list[Callable[..., Any]] = []
        self._queued: list[Queued] = []
        self._skipped: list[Skipped] = []
        self._from_last_step: list[Queued | Skipped] = []
        self._overlay = Overlay()
        self._fixed_steps: list[_FixedStep] = []
        self._handlers: dict[str, list[Callable[..., Any]]] = {
            event: [] for event in ("frame", "click", "hover", "key")
        }

    @property
    def up(self) -> str:
        return self.camera.up

    @property
    def background(self) -> Rgba:
        return self._background

    @background.setter
    def background(self, color: Any) -> None:
        self._background = parse_color(color, "background")

    @property
    def overlay(self) -> Any:
        """This frame's recorder of 2D elements."""
        return self._overlay.recorder

    def add(
        self,
        model: Any,
        *,
        name: str | None = None,
        material: Material | None = None,
        unlit: bool = False,
        lod: Iterable[tuple[Any, float]] = (),
        keys: Iterable[Hashable] | None = None,
        immediate: bool = False,
        **fields: Any,
    ) -> InstanceSet:
        """Adds copies of `model` that stay until removed.

        The fields are `position`, `rotation` and `scale`, or else `matrix`; and `color`, `light`,
        `layer`, `visible` and `attributes`. Each is one value for all, or one per instance.
        """
        lod = list(lod)
        if not all(isinstance(each, tuple | list) and len(each) == 2 for each in lod):
            raise ValueError(f"lod takes a list of (model, below_px) pairs; got {lod}")
        levels = [
            (Model([]) if each is None else as_model(each).variant(material, unlit), float(size_px))
            for each, size_px in [(as_model(model), math.inf), *lod]
        ]
        label = levels[0][0].name if name is None else name
        instances = InstanceSet(levels, read_fields(fields), keys, label, immediate)
        self.sets = (*self.sets, instances)
        return instances

    def remove(self, instances: InstanceSet) -> None:
        if instances not in self.sets:
            raise ValueError(f"{instances!r} is not in this scene")
        self.sets = tuple(each for each in self.sets if each is not instances)

    def draw(
        self,
        model: Any,
        *,
        name: str | None = None,
        material: Material | None = None,
        unlit: bool = False,
        keys: Sequence[Hashable] | None = None,
        cull: bool = True,
        **fields: Any,
    ) -> None:
        """Queues copies of `model` for one frame. It takes the same fields as `add`."""
        drawable = as_model(model).variant(material, unlit)
        given = read_fields(fields)
        count = count_rows(given)
        if not isinstance(keys, np.ndarray | range | None):
            keys = key_list(keys)
        if keys is not None and len(keys) != count:
            raise ValueError(f"{count} instances need {count} keys; got {len(keys)}")
        if "rotation" in given or "scale" in given:
            rotation, scale = (given.pop(each, DEFAULTS[each]) for each in ("rotation", "scale"))
            given["linear"] = compose(rotation, scale)
        # Copies, since the caller may reuse its arrays for the next call.
        columns = {"position": DEFAULTS["position"], "linear": DEFAULTS["linear"]}
        for each, column in given.items():
            columns[each] = np.array(column, DEFAULTS.get(each, column).dtype)
        label = drawable.name if name is None else name
        self._queued.append(Queued(drawable, label, count, columns, cull, keys))

    def skip(self, name: str, reason: Reason, detail: str = "") -> None:
        """Records, for one frame, that something was left out, so that `explain` can say why."""
        self._skipped.append(Skipped(name, Reason(reason), detail))

    def bounds(self) -> Array | None:
        """[min, max] around everything retained or queued; None if there is nothing."""
        boxes = [box for each in self.sets if each.shown and (box := each.bounds()) is not None]
        for model, _, count, columns, _, _ in self._queued:
            if count:
                position = np.broadcast_to(columns["position"], (count, 3))
                matrix = affine(columns["linear"], position)
                boxes.append(world_bounds(matrix[:, :3, :3], position, model.bounds))
        if not boxes:
            return None
        corners = np.concatenate(boxes)
        return np.array([corners.min(axis=0), corners.max(axis=0)])

    def on_frame(self, callback: Callback) -> Callback:
        """Calls `callback(t, dt)` at each step, in seconds."""
        return self._on("frame", callback)

    def on_click(self, callback: Callback) -> Callback:
        """Calls `callback(hit)`, with None for a click on nothing."""
        return self._on("click", callback)

    def on_hover(self, callback: Callback) -> Callback:
        """Calls `callback(hit)` when the pointer moves to another instance, or to none."""
        return self._on("hover", callback)

    def on_key(self, callback: Callback) -> Callback:
        """Calls `callback(key)` with the browser's name for a pressed key."""
        return self._on("key", callback)

    def on_fixed_step(self, hz: float = 60) -> Callable[[Callback], Callback]:
        """Calls `callback(t, dt)` `hz` times per second of scene time, whatever the frame rate."""
        if callable(hz) or not 0 < hz < math.inf:
            raise ValueError(f"write @scene.on_fixed_step(hz), with a positive hz; got {hz!r}")

        def register(callback: Callback) -> Callback:
            self._fixed_steps.append(_FixedStep(callback, hz, _steps_by(self.time, hz)))
            return callback

        return register

    def add_pass(self, declare: Callback) -> Callback:
        """Adds a pass to the frame graph."""
        self.passes.append(declare)
        return declare

    def handles(self, event: str) -> bool:
        return bool(self._handlers[event])

    def emit(self, event: str, value: Any) -> None:
        """Runs the "click", "hover" or "key" handlers, as the page does."""
        for handler in self._handlers[event]:
            handler(value)

    def step(self, dt: float) -> None:
        """Advances time by `dt` seconds and runs the callbacks."""
        if not 0 <= dt < math.inf:
            raise ValueError(f"dt must be a finite number of seconds from 0; got {dt!r}")
        if self._from_last_step:  # That step was never rendered, and this one replaces it.
            stale = set(map(id, self._from_last_step))
            self._queued = [each for each in self._queued if id(each) not in stale]
            self._skipped = [each for each in self._skipped if id(each) not in stale]
        self.time += dt
        self._overlay.begin_frame(dt)
        queued_before, skipped_before = len(self._queued), len(self._skipped)
        try:
            for fixed in self._fixed_steps:
                due = _steps_by(self.time, fixed.hz)
                # A callback slower than real time would otherwise fall ever further behind.
                limit = max(_MAX_FIXED_STEPS_PER_FRAME, math.ceil(fixed.hz))
                fixed.steps_done = max(fixed.steps_done, due - limit)
                self._catch_up(fixed, due)
            for callback in self._handlers["frame"]:
                callback(self.time, dt)
        finally:
            self._from_last_step = [*self._queued[queued_before:], *self._skipped[skipped_before:]]

    def seek(self, t: float) -> None:
        """Sets the time. Fixed-step callbacks run up to it, so a link with `t` is repeatable."""
        if not math.isfinite(t):
            raise ValueError(f"t must be a finite number of seconds; got {t!r}")
        self.time = float(t)
        for fixed in self._fixed_steps:
            due = _steps_by(t, fixed.hz)
            fixed.steps_done = min(fixed.steps_done, due)
            self._catch_up(fixed, due)

    def _end_frame(self) -> None:
        self._queued, self._skipped, self._from_last_step = [], [], []
        self._overlay.end_frame()

    def _on(self, event: str, callback: Callback) -> Callback:
        self._handlers[event].append(callback)
        return callback

    @staticmethod
    def _catch_up(fixed: _FixedStep, due: int) -> None:
        while fixed.steps_done < due:
            fixed.steps_done += 1
            fixed.callback(fixed.steps_done / fixed.hz, 1 / fixed.hz)


def _steps_by(t: float, hz: float) -> int:
    return math.floor(t * hz + 1e-6)  # Sixty steps of 1/60 s add up to just under 1 s.
