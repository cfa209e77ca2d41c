"""What an `InstanceSet` offers for keyframes and parents. The work is imported on first use."""

import warnings
from typing import TYPE_CHECKING, Any, ClassVar

from manymesh.scene.editing import IN_PAGE, one_edit
from manymesh.scene.feed import Cells, Columns
from manymesh.scene.sets.store import Store

if TYPE_CHECKING:
    from manymesh.scene.sets.motion.movers import Motion


class MotionMethods:
    __slots__ = ()
    # The fields whose keyframes are kept as they are given, and the track that each becomes.
    _TRACK_OF: ClassVar[dict[str, str]] = {"direction": "direction"}

    if TYPE_CHECKING:
        _store: Store

        def _read(self, fields: dict[str, Any], cells: Cells | None) -> Columns: ...

    @one_edit
    def animate(
        self, *, fps: float | None = None, times: Any = None, loop: bool = True, **fields: Any
    ) -> None:
        """Plays keyframes in place of `position`, `rotation`, `scale`, `color` or `visible`.

        Each has a first axis of keyframes, then what the field takes. Keyframe k is at k / `fps`
        seconds, or at `times[k]`. A call replaces the one before, and one without fields stops it.
        An instance is absent from a keyframe in which its position is NaN.
        """
        from manymesh.scene.sets.motion.animation import read_animation
        from manymesh.scene.sets.motion.reading import read_tracks

        store, animation = self._store, None
        cells, given = store.living_cells(), {n: v for n, v in fields.items() if v is not None}

        if given:
            if not store.count:
                raise ValueError("there are no instances to animate; add them first")
            tracks = read_tracks(given, store.count, self._TRACK_OF, lambda f: self._read(f, cells))
            animation = read_animation(store.ids, tracks, fps, times, loop)
            position = tracks.get("position", tracks.get("start"))
            if position is not None and position.shape[:2] == (store.count, 1) != (1, 1):
                warnings.warn(
                    f"position is read as {store.count} keyframes that put every instance in one "
                    "place; for a place each, shape it (keyframes, instances, 3)",
                    stacklevel=2 if IN_PAGE else 3,
                )
        self._motion().play(animation)

    @property
    def parent(self) -> Any:
        """The set whose instances carry these, row for row; or None."""
        motion = self._store.motion
        return motion.link.parent.instances if motion and motion.link else None

    @parent.setter
    @one_edit
    def parent(self, parent: Any) -> None:
        if parent is not None and not (
            isinstance(parent, MotionMethods) and parent._store.feed is self._store.feed  # noqa: SLF001 (of this class)
        ):
            raise ValueError(f"a parent must be a set in the same scene; got {parent!r:.60}")
        self._motion().attach(None if parent is None else parent._motion())  # noqa: SLF001

    def _motion(self) -> "Motion":
        from manymesh.scene.sets.motion.movers import motion_of

        return motion_of(self, self._store)

    def _append_rows(self, count: int, columns: Columns, priority: int) -> slice:
        if self._store.motion:
            self._store.motion.link_new_rows(count)
        return self._store.append(count, columns, priority)
