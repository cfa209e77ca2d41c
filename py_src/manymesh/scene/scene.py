"""The scene: its sets, this frame's queued instances, camera, light and callbacks."""

import math
import os
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, TypeVar
from weakref import ref

import numpy as np

from manymesh.formats.convert import as_model
from manymesh.model.material import Material
from manymesh.model.transform import Array, affine, compose, world_bounds
from manymesh.scene import effects, framing
from manymesh.scene.attributes import warn_if_misspelt
from manymesh.scene.camera import Camera
from manymesh.scene.contents import Contents, Member, Queued, Skipped
from manymesh.scene.editing import IN_PAGE, one_edit, turn
from manymesh.scene.figure_methods import Figure, FigureMethods
from manymesh.scene.guide_methods import GuideMethods
from manymesh.scene.light import Light
from manymesh.scene.panels import current
from manymesh.scene.panels.page import Page
from manymesh.scene.reasons import Reason
from manymesh.scene.sets.fields import DEFAULTS, canonical_columns, count_rows, read_fields
from manymesh.scene.sets.fields.clips import plays
from manymesh.scene.sets.fields.transform import refuse_ambiguous_scale
from manymesh.scene.sets.instances import InstanceSet, key_list
from manymesh.scene.sets.models import levels_of, read_lod, refuse_vertex_colors, with_meshes
from manymesh.scene.sets.store import Store
from manymesh.scene.view import View

if TYPE_CHECKING:
    from manymesh.scene.cuts import Cut
    from manymesh.scene.overlay.guides import Guide

Callback = TypeVar("Callback", bound=Callable[..., Any])

contents_of: Callable[["Scene"], Contents] = attrgetter("_contents")
"""The side of a scene that its followers see."""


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
    _: KW_ONLY
    # On a surface: the face, the shares of its corners, and the values that they give the point.
    face: int | None = None
    weights: tuple[float, ...] = ()
    value: Any = field(default=None, compare=False)  # In the column that colours it, or the first.
    data: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def link(self) -> str | None:
        """The link of a robot, which is also the `group`."""
        return self.group if self.set is not None and self.set.model.rig else None


def _runs_natively(method: str) -> bool:
    if IN_PAGE:
        message = (
            f"scene.{method} does nothing in a Python that runs in the browser, as in our page or "
            "JupyterLite. Run this with python, or in a notebook with an ordinary kernel."
        )
        warnings.warn(message, stacklevel=3)
    return not IN_PAGE


def _held(name: str, wanted: str = "", accepts: Callable[[Any], bool] | None = None) -> Any:
    def assign(scene: "Scene", value: Any) -> None:
        if accepts and not accepts(value):
            raise ValueError(f"scene.{name} is {value!r}; give {wanted}")
        setattr(contents_of(scene), name, value)

    return property(attrgetter(f"_contents.{name}"), assign)


class Scene(effects.EffectSettings, FigureMethods, GuideMethods):
    """Everything that a frame shows. It holds no GL object, so any renderer can draw it."""

    camera: Camera = _held("camera", "an mm.Camera", lambda v: isinstance(v, Camera))
    light: Light = _held("light", "another scene's light", lambda v: isinstance(v, Light))
    passes: list[Callable[..., Any]] = _held("passes", "a list", lambda v: isinstance(v, Sequence))
    stats: Any = _held("stats")  # The last frame's FrameStats.
    keys_down: set[str]

    @effects.with_settings
    def __init__(self, background: Any = "#10141c", *, up: str = "y", **settings: Any) -> None:
        """The settings, such as `shadows` and `fog`, are attributes too."""
        self._contents = Contents(up, effects.checked({"background": background, **settings}))
        self._contents.feed.clock = ref(self._contents)
        vars(self)["keys_down"] = set()
        framing.add_scene(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._contents.feed.clock = ref(self._contents)
        framing.add_scene(self)

    def __setattr__(self, name: str, value: Any) -> None:
        warn_if_misspelt(self, name, (*effects.SETTINGS, "camera", "light", "time"))
        super().__setattr__(name, value)

    @property
    def time(self) -> float:
        """In seconds. Until it is set or stepped, it is that of the earliest keyframe."""
        self._contents.follow_keyframes()
        return self._contents.time

    @time.setter
    def time(self, seconds: float) -> None:
        if not (isinstance(seconds, Real) and math.isfinite(seconds)):
            raise ValueError(f"scene.time is {seconds!r}; give finite seconds")
        self._contents.time, self._contents.time_was_set = seconds, True

    @property
    def up(self) -> str:
        return self.camera.up

    @property
    def sets(self) -> tuple[InstanceSet, ...]:
        return self._contents.sets

    @property
    def page(self) -> Page:
        """`mm.page`'s calls, for this scene."""
        return self._contents.callbacks.page

    @property
    def overlay(self) -> Any:
        """This frame's recorder of 2D elements."""
        return self._contents.recorder

    @one_edit
    def add(
        self,
        model: Any,
        *,
        name: str | None = None,
        material: Material | None = None,
        unlit: bool = False,
        lod: Literal["auto", False] | Iterable[tuple[Any, float]] = "auto",
        keys: Iterable[Hashable] | None = None,
        immediate: bool = False,
        draggable: bool = False,
        data: Any = None,
        tooltip: Any = None,
        parent: InstanceSet | None = None,
        **fields: Any,
    ) -> InstanceSet:
        """Adds copies of `model` that stay until removed.

        The fields are `position`, `rotation` or `direction`, and `scale`, or else `matrix`; and
        `color`, `light`, `layer`, `visible` and `attributes`. Each is one value for all, or one per
        instance.
        With a list of models, `mesh` says which one each instance shows.
        `data` is a table with a row for each instance, to colour and filter by. It gives the
        tooltips, unless `tooltip` is False, a text for each instance, or another table.
        `clip`, `phase` and `speed` play the model's clips. With a `parent`, each transform is
        relative to the same row of that set. A robot takes `joints`.
        A viewer can move and turn `draggable` instances.
        A heavy set gets levels of detail by itself, unless `lod` is False or lists its own.
        """
        auto_lod, coarser = read_lod(lod)
        figure = model if isinstance(model, Figure) else Figure(model)
        levels = levels_of([(figure.model, math.inf), *coarser], material, unlit)
        if plays(fields):
            from manymesh.scene.sets.motion.playing import playing

            models, fields = playing([model for model, _ in levels], fields)
            levels = tuple(zip(models, [size_px for _, size_px in levels], strict=True))
        finest = levels[0][0]
        if finest.rig:
            from manymesh.scene.sets.fleet import fleet_of

            make, fields = fleet_of(finest, fields, parent is not None)
            figure = Figure(finest, make)
        if parent is not None:
            self._member(parent)
        columns = with_meshes(read_fields(fields), finest)
        floor = None
        if finest.rig and parent is None and count_rows(columns):
            from manymesh.scene.sets.floor import floor_matrices, without_floor

            finest, floor = without_floor(finest)
            levels = (finest, math.inf), *levels[1:]
        if keys is None and parent is None and not isinstance(model, Figure):
            refuse_vertex_colors(model, finest, columns)
        if parent is not None and keys is None and count_rows(columns) == 1:  # One on each.
            position = columns.get("position", DEFAULTS["position"])
            columns["position"] = position.repeat(len(parent), axis=0)
        store, label = (
            Store(self._contents.next_number, columns),
            finest.name if name is None else name,
        )
        instances = figure.make(store, finest, columns, keys, label, immediate)
        refuse_ambiguous_scale(fields, len(instances))
        instances.auto_lod, instances.draggable = auto_lod, draggable
        if data is not None:
            instances.data = data
        if tooltip is not None:
            instances.tooltip = tooltip
        if parent is not None:
            store.feed = self._contents.feed
            instances.parent = parent
        self._contents.add(Member(instances, store, levels))
        if floor:
            self.add(floor, matrix=floor_matrices(floor, np.array(instances.matrix)))
            if not self.camera.placed:  # Or it would frame the floor.
                self.camera.frame(instances.bounds())
        return instances

    @property
    def cuts(self) -> "tuple[Cut, ...]":
        return self._contents.cuts

    @one_edit
    def cut(self, point: Any, normal: Any, whole: bool = False) -> "Cut":
        """Hides what lies where `normal` points, beyond the plane through `point`.

        With `whole`, it hides whole instances, by their positions.
        """
        from manymesh.scene.cuts import Cut, Plane, set_cuts

        cut = Cut(self._contents, Plane.of(point, normal, whole))
        set_cuts(self._contents, (*self.cuts, cut))
        return cut

    @one_edit
    def remove(self, instances: "InstanceSet | Guide | Cut | Callable[..., Any]") -> None:
        """Takes a set, with its children, a guide such as a legend, a cut, or a callback."""
        if any(each is instances for each in self.cuts):
            from manymesh.scene.cuts import set_cuts

            set_cuts(self._contents, [each for each in self.cuts if each is not instances])
            return
        if callable(instances) and self._contents.callbacks.remove(instances):
            return
        if any(each is instances for each in self._contents.guides):
            self._contents.guides = tuple(g for g in self._contents.guides if g is not instances)
            return
        if any(each is instances for each in self._contents.keys):
            raise ValueError("this key belongs to a set's colouring; color_by(None) removes both")
        instances, store, _ = self._member(instances)
        motion = store.motion
        doomed = [each.instances for each in motion.subtree()] if motion else [instances]
        for each in reversed(doomed):
            self._contents.remove(each)

    def _member(self, instances: object) -> Member:
        if not (isinstance(instances, InstanceSet) and instances in self._contents.number_of):
            raise ValueError(f"{instances!r} is not in this scene")
        return self._contents.members[self._contents.number_of[instances]]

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
        if plays(fields):
            from manymesh.scene.sets.motion.playing import playing

            (drawable,), fields = playing([drawable], fields)
        given = read_fields(fields)
        if "mesh" in given:
            raise ValueError("mesh= is for scene.add; draw each model with a call of its own")
        count = count_rows(given)
        refuse_ambiguous_scale(fields, count)
        if len(given.get("color", ())) > 1 and keys is None:
            refuse_vertex_colors(model, drawable, given)
        if not isinstance(keys, np.ndarray | range | None):
            keys = key_list(keys)
        if keys is not None and len(keys) != count:
            raise ValueError(f"{count} instances need {count} keys; got {len(keys)}")
        given = canonical_columns(given)
        if "rotation" in given or "scale" in given:
            rotation, scale = (given.pop(each, DEFAULTS[each]) for each in ("rotation", "scale"))
            given["linear"] = compose(rotation, scale)
        # Copies, since the caller may reuse its arrays for the next call.
        columns = {"position": DEFAULTS["position"], "linear": DEFAULTS["linear"]}
        for each, column in given.items():
            columns[each] = np.array(column)
        label = drawable.name if name is None else name
        self._contents.queue(Queued(drawable, label, count, columns, cull, keys))

    @one_edit
    def clear_draws(self) -> None:
        """Takes away the `draw` and `skip` calls so far, and those that were loaded from a file."""
        self._contents.clear_calls()

    @one_edit
    def clear_overlay(self) -> None:
        """Takes away the overlay's calls so far, and those that were loaded from a file."""
        self._contents.clear_overlay()

    def skip(self, name: str, reason: Reason, detail: str = "") -> None:
        """Records, for one frame, that something was left out, so that `explain` can say why."""
        self._contents.queue(Skipped(name, Reason(reason), detail))

    @one_edit
    def bounds(self) -> Array | None:
        """[min, max] around all that is retained or queued; None if there is nothing.

        Hidden instances count only if there is nothing else, as before they are revealed.
        """
        sets = [each for each in self.sets if each.shown]
        boxes = [box for each in sets if (box := each.bounds(hidden=False)) is not None]
        for model, _, count, columns, _, _ in self._contents.queued:
            visible = np.broadcast_to(columns.get("visible", True), count)
            if visible.any():
                position = np.broadcast_to(columns["position"], (count, 3))
                matrix = affine(columns["linear"], position)
                boxes.append(world_bounds(matrix[visible, :3, :3], position[visible], model.bounds))
        boxes = boxes or [box for each in sets if (box := each.bounds()) is not None]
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

    def on_drag(self, callback: Callback) -> Callback:
        """Calls `callback(hit)` whenever a drag has moved or turned a `draggable` instance."""
        return self._on("drag", callback)

    def on_key(self, callback: Callback) -> Callback:
        """Calls `callback(key)` with the browser's name for a pressed key."""
        return self._on("key", callback)

    def on_select(self, callback: Callback) -> Callback:
        """Calls `callback()` after each selection in the picture. Each set has its `selected`."""
        return self._on("select", callback)

    def on_change(self, callback: Callback) -> Callback:
        """Calls `callback(name, value)` when a live parameter has changed."""
        return self._on("change", callback)

    def on_fixed_step(self, hz: float = 60) -> Callable[[Callback], Callback]:
        """Calls `callback(t, dt)` `hz` times per second of scene time, whatever the frame rate."""
        if callable(hz) or not 0 < hz < math.inf:
            raise ValueError(f"write @scene.on_fixed_step(hz), with a positive hz; got {hz!r}")

        def register(callback: Callback) -> Callback:
            self._contents.callbacks.add_fixed_step(callback, hz, self.time)
            return callback

        return register

    def add_pass(self, declare: Callback) -> Callback:
        """Adds a pass to the frame graph."""
        self.passes.append(declare)
        return declare

    def handles(self, event: str) -> bool:
        return bool(self._contents.callbacks.handlers[event])

    def emit(self, event: str, value: Any) -> None:
        """Runs the "click", "hover", "drag" or "key" handlers, as the page does."""
        self._contents.callbacks.emit(event, value)

    def step(self, dt: float) -> None:
        """Advances time by `dt` seconds and runs the callbacks."""
        if not 0 <= dt < math.inf:
            raise ValueError(f"dt must be a finite number of seconds from 0; got {dt!r}")
        self._contents.step(dt)

    @one_edit
    def seek(self, t: float) -> None:
        """Sets the time. Fixed-step callbacks run up to it, so a link with `t` is repeatable."""
        if not math.isfinite(t):
            raise ValueError(f"t must be a finite number of seconds; got {t!r}")
        self.time = float(t)
        self._contents.callbacks.seek(t)

    @contextmanager
    def atomic(self) -> Iterator[None]:
        """`with scene.atomic():` makes its edits show together. No callback runs meanwhile."""
        with turn() as is_outermost:
            try:
                yield
            finally:
                if is_outermost and self._contents.keeper:
                    self._contents.keeper.settle()

    def show(self, *, open: bool = True, port: int = 0) -> View:
        """Shows the scene in a browser, and returns at once. Every later edit shows too."""
        if current.script_page or not _runs_natively("show"):  # A page or a test runs the script.
            return View(self._contents)
        from manymesh.live.show import show

        return show(self, open, port)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the scene as it is now to a `.mmscene`, an `.html` or a `.glb` file."""
        if _runs_natively("save"):
            from manymesh.site.saving import save

            save(self, path)

    def screenshot(
        self,
        path: str | os.PathLike[str],
        size: tuple[int, int] = (960, 540),
        scale: float | None = None,
        transparent: bool = False,
        *,
        dpi: float | None = None,
    ) -> None:
        """Writes a PNG of the scene as it is now, with `size` times `scale` pixels.

        `dpi` is written into the file, for print. Without a `scale`, that is `dpi / 96`, or 1.
        """
        if _runs_natively("screenshot"):
            from manymesh.site.pictures import screenshot

            screenshot(self, path, size, scale, transparent, dpi)

    def record(
        self,
        path: str | os.PathLike[str],
        seconds: float | None = None,
        fps: float = 30,
        size: tuple[int, int] = (960, 540),
        scale: float = 1,
    ) -> None:
        """Writes an `.mp4`, a `.webm` or a folder of PNGs, from `time` on. Callbacks run."""
        if _runs_natively("record"):
            from manymesh.site.recording import record_scene

            record_scene(self, path, seconds, fps, size, scale)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Scene":
        """Reads a `.mmscene` file. One that cannot be read raises FormatError."""
        from manymesh.wire.archive import load

        return load(path)

    def _on(self, event: str, callback: Callback) -> Callback:
        self._contents.callbacks.add(event, callback)
        return callback
