"""All that a scene holds, as its followers read it. `Scene` is the user's way in."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import compress
from operator import ne
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from manymesh.model.model import Model
from manymesh.scene.callbacks import Callbacks
from manymesh.scene.camera import Camera
from manymesh.scene.editing import one_edit
from manymesh.scene.effects import Effects
from manymesh.scene.feed import (
    Aspect,
    Columns,
    Feed,
    Follower,
    SetAdded,
    SetRemoved,
    UniformsChanged,
)
from manymesh.scene.light import Light
from manymesh.scene.overlay.elements import Stratum
from manymesh.scene.overlay.layer import Overlay
from manymesh.scene.overlay.recorder import Recorder
from manymesh.scene.panels.current import new_page
from manymesh.scene.reasons import Reason
from manymesh.scene.sets.instances import InstanceSet
from manymesh.scene.sets.models import Levels
from manymesh.scene.sets.motion.length import Length, animations_of, length_of, start_of
from manymesh.scene.sets.store import Store
from manymesh.scene.uniforms import UniformWatch

if TYPE_CHECKING:
    from manymesh.scene.cuts import Cut, Plane
    from manymesh.scene.overlay.guides import Guide

_ASPECTS = tuple(Aspect)


class Member(NamedTuple):
    """A set in a scene."""

    instances: InstanceSet
    store: Store
    levels: Levels

    @property
    def data(self) -> Any:
        """Its `Data`, if it has one. That of a surface describes its vertices."""
        return (self.store.surface or self.store).data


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


class Frame(NamedTuple):
    """What lasts one frame."""

    calls: Sequence[Queued | Skipped]
    strata: Sequence[Stratum]


class FrameKeeper(Protocol):
    """Ends the frames of a scene that is shown elsewhere, and keeps the last whole one."""

    frame: Frame

    def settle(self) -> None:
        """The calls that were made outside a step are complete."""

    def drop(self, part: str) -> None:
        """The "calls" or the "strata" of all earlier frames are to go."""

    def before_step(self) -> None: ...
    def after_step(self) -> None: ...


class Contents:
    def __init__(self, up: str, effects: Effects) -> None:
        self.feed = Feed()
        self.camera, self.light, self.effects = Camera(up), Light(up), effects
        self.passes: list[Callable[..., Any]] = []
        self.time = 0.0
        self.time_was_set = False
        self.stats: Any = None
        self.members: dict[int, Member] = {}  # By number, which is also the order of adding.
        self.number_of: dict[InstanceSet, int] = {}
        self.next_number = 0
        self.queued: list[Queued] = []
        self.skipped: list[Skipped] = []
        self.overlay = Overlay()
        self.guides: tuple[Guide, ...] = ()
        self.cuts: tuple[Cut, ...] = ()
        self.planes: tuple[Plane, ...] = ()  # Theirs, as they are now.
        self.keys: tuple[Guide, ...] = ()  # To the sets' colourings, as of the last poll.
        self.callbacks = Callbacks(new_page())
        self.keeper: FrameKeeper | None = None
        self.is_rehearsing = False
        self.unread: Iterator[object] | None = None  # The steps that read the rest of its file.
        self._sets: tuple[InstanceSet, ...] | None = ()
        self._from_last_step: list[Queued | Skipped] = []
        self._held_calls: Sequence[Queued | Skipped] = ()
        self._stepped = self._pictured = False  # This frame has been.
        self._rehearsed_s: float | None = None  # The time at which `capture` ran its callbacks.
        self._uniforms = UniformWatch()
        self._start_s, self._keyframes_version = 0.0, 0
        self._length: tuple[int, Length | None] = -1, None
        self._polled: tuple[Any, ...] = (None,) * len(Aspect)
        self._sheets = 0  # Goes up whenever what lasts one frame may have been replaced.

    def __getstate__(self) -> dict[str, Any]:
        # A copy of a scene is not shown, and has a new feed, whose versions start again.
        return vars(self) | {"keeper": None, "_keyframes_version": -1, "_length": (-1, None)}

    def follow(self, follower: Follower) -> None:
        """Tells a new follower everything, as changes to an empty scene, and then what changes."""
        self.feed.add(follower)
        for aspect in Aspect:
            follower.note(aspect)
        for number in self.members:
            follower.note(SetAdded(number))
        for table in self._uniforms.in_use:
            follower.note(UniformsChanged(table))

    def poll(self) -> None:
        """Publishes what cannot announce itself. A follower calls this before it reads."""
        if self._keyframes_version != self.feed.keyframes_version:
            self.follow_keyframes()
        if self.feed.keys_are_stale:
            self.follow_colorings()
        camera, light, sheet = self.camera, self.light, self.overlay.sheet
        queued = len(self.queued) + len(self.skipped)
        polled = (  # In the order of Aspect.
            (camera.state(), camera.placed),
            (light, light.version),
            (self.effects, light.__dict__["_environment"] is None, *self.passes),
            queued and (self._sheets, queued),
            sheet and (self._sheets, len(sheet.strata), len(sheet.strata[-1].elements)),
            self.guides,
            self.planes,
            self.keys,
        )
        if polled != self._polled:
            before, self._polled = self._polled, polled
            for aspect in compress(_ASPECTS, map(ne, polled, before)):
                self.feed.publish(aspect)
        if self._uniforms.retained or self._uniforms.in_use or self.queued:
            for table in self._uniforms.changed([call.model for call in self.queued]):
                self.feed.publish(UniformsChanged(table))

    @property
    @one_edit
    def sets(self) -> tuple[InstanceSet, ...]:
        if self._sets is None:
            self._sets = tuple(self.number_of)
        return self._sets

    @property
    @one_edit
    def length(self) -> Length | None:
        if self._length[0] != self.feed.lengths_version:
            self.follow_keyframes()
            sets = ((each.store, each.levels[0][0]) for each in self.members.values())
            self._length = self.feed.lengths_version, length_of(sets)
        return self._length[1]

    @property
    def time_has_moved(self) -> bool:
        return self.time_was_set or self.time != self._start_s

    @one_edit
    def follow_keyframes(self) -> None:
        """Loops go back to the earliest keyframe, and an untouched clock starts there."""
        if self._keyframes_version == self.feed.keyframes_version:
            return
        stores = [each.store for each in self.members.values() if each.store.motion]
        start_s = start_of(animations_of(stores))
        for motion in (each.motion for each in stores):
            if motion.animation and motion.animation.loop_from_s != start_s:
                motion.play(motion.animation.looping_from(start_s))
        if start_s != self._start_s and not self.time_has_moved:
            self.time = start_s
            self.callbacks.start_at(start_s)
        self._start_s, self._keyframes_version = start_s, self.feed.keyframes_version

    @one_edit
    def follow_colorings(self) -> None:
        self.feed.keys_are_stale = False
        sets = [(m.instances.name, m.data) for m in self.members.values() if m.instances.shown]
        scales = [(name, d.coloring, d.scale) for name, d in sets if d and d.coloring]
        self.keys = ()
        if scales:
            from manymesh.scene.overlay.guides import keys_to

            self.keys = keys_to(scales)

    def add(self, member: Member) -> None:
        self.feed.keys_are_stale |= member.data is not None
        self.feed.lengths_version += member.store.may_play
        number = member.store.number
        self.next_number = max(self.next_number, number + 1)
        self.members[number], self.number_of[member.instances] = member, number
        self._sets, member.store.feed = None, self.feed
        self._uniforms.hold(number, [model for model, _ in member.levels])
        self.feed.publish(SetAdded(number))

    def remove(self, instances: InstanceSet) -> None:
        number = self.number_of.pop(instances)
        _, store, _ = member = self.members.pop(number)
        self._sets, store.feed = None, Feed()
        self.feed.keys_are_stale |= member.data is not None
        self.feed.lengths_version += store.may_play
        if store.motion:
            store.motion.relink(None)
            self.feed.keyframes_version += 1
        self._uniforms.release(number)
        self.feed.publish(SetRemoved(number))

    @one_edit
    def queue(self, call: Queued | Skipped) -> None:
        if self._pictured:
            self.end_frame()
        if isinstance(call, Queued):
            self.queued.append(call)
        else:
            self.skipped.append(call)

    @property
    @one_edit
    def recorder(self) -> Recorder:
        if self._pictured:
            self.end_frame()
        return self.overlay.recorder

    @property
    def frame(self) -> Frame:
        """As it should be seen elsewhere."""
        if self.keeper:
            return self.keeper.frame
        return Frame([*self.queued, *self.skipped], self.overlay.strata)

    @property
    def held(self) -> Frame:
        return Frame(self._held_calls, self.overlay.held)

    def count_new_calls(self) -> int:
        """Of `draw`, `skip` and the overlay, beyond those that are held."""
        calls = len(self.queued) + len(self.skipped) - len(self._held_calls)
        return calls + self.overlay.count_new()

    def cut_frame(self) -> Frame:
        """Takes those calls away. The frame does not end, as another thread may be recording."""
        held = set(map(id, self._held_calls))
        calls: list[Queued | Skipped] = [*self.queued, *self.skipped]
        self._pictured = False
        self._begin_calls()
        return Frame([each for each in calls if id(each) not in held], self.overlay.cut())

    def hold_calls(self, calls: Sequence[Queued | Skipped]) -> None:
        """Starts this frame, and each later one, with these: a frame that was made elsewhere."""
        self._held_calls = calls
        self._begin_calls()

    def hold_overlay(self, strata: Sequence[Stratum]) -> None:
        self._sheets += 1
        self.overlay.hold(strata)

    def clear_calls(self) -> None:
        if self.keeper:
            self.keeper.drop("calls")
        self.hold_calls(())

    def clear_overlay(self) -> None:
        if self.keeper:
            self.keeper.drop("strata")
        self._sheets += 1
        self.overlay.clear()

    def capture(self) -> None:
        """Readies the frame for a file. If no step has run its callbacks, they run once here."""
        self.follow_keyframes()
        has_run = self._stepped or self._rehearsed_s == self.time
        if self.callbacks.handlers["frame"] and not has_run:
            if self._pictured:
                self.end_frame()
            self.is_rehearsing = True
            try:
                self.overlay.rehearse(lambda: self.step(0.0))
            finally:
                self.is_rehearsing = self._stepped = False
            self._rehearsed_s = self.time
        if self.keeper:
            self.keeper.settle()

    def note_picture(self) -> None:
        """A screenshot has drawn this frame. It stays for a file, until another is begun."""
        self._pictured = not self.keeper

    @one_edit
    def step(self, dt: float) -> None:
        if self._keyframes_version != self.feed.keyframes_version:
            self.follow_keyframes()
        if keeper := self.keeper:
            keeper.before_step()
        if self._pictured:
            self.end_frame()
        self._stepped = True
        if self._from_last_step:  # That step was never rendered, and this one replaces it.
            stale = set(map(id, self._from_last_step))
            self.queued = [each for each in self.queued if id(each) not in stale]
            self.skipped = [each for each in self.skipped if id(each) not in stale]
        self.time += dt
        self._sheets += 1
        self.overlay.begin_frame(dt)
        callbacks, queued_before, skipped_before = (
            self.callbacks,
            len(self.queued),
            len(self.skipped),
        )
        try:
            if callbacks.fixed_steps or callbacks.handlers["frame"]:
                callbacks.step(self.time, dt)
        finally:
            if self.queued or self.skipped or self._from_last_step:
                queued, skipped = self.queued[queued_before:], self.skipped[skipped_before:]
                self._from_last_step = [*queued, *skipped]
            if keeper and keeper is self.keeper:  # A callback may have closed the view.
                keeper.after_step()

    def end_frame(self) -> None:
        """Uses up what lasts one frame."""
        self._stepped = self._pictured = False
        self._rehearsed_s = None
        if self.queued or self.skipped:
            self._begin_calls()
        else:  # As in most frames, which a call would slow.
            self._sheets += 1
        self.overlay.end_frame()

    def _begin_calls(self) -> None:
        self.queued, self.skipped, self._from_last_step = [], [], []
        self._sheets += 1
        for call in self._held_calls:
            (self.queued if isinstance(call, Queued) else self.skipped).append(call)  # type: ignore[arg-type]
