"""A track in a scene: one retained instance set per style, edited piece by piece."""

import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from manymesh.rail.alignment import Alignment, Pose, points_on
from manymesh.rail.checks import Floats, number, numbers
from manymesh.rail.pieces import Piece, RailStyle, as_styles

if TYPE_CHECKING:
    from manymesh.scene.scene import Scene
    from manymesh.scene.sets.instances import InstanceSet

Fields = dict[str, Any]

# A scene's tracks share one set per style, so that more tracks cost no more draws.
_SETS: "WeakKeyDictionary[Scene, dict[RailStyle, InstanceSet]]" = WeakKeyDictionary()


@dataclass
class _Laid:
    """A piece as it lies in the scene."""

    piece: Piece
    start: Pose
    ids: dict[RailStyle, Any]


def light_levels(light: Any, positions: Floats) -> Floats:
    """(block, sky) from a pair, or from a function of (N, 3) positions."""
    levels = light(positions) if callable(light) else light
    checked = numbers("light", levels, (2,), (len(positions), 2))
    if checked.size and not (checked.min() >= 0 and checked.max() <= 15):
        raise ValueError(
            f"light levels run from 0 to 15; got {checked.min():g} to {checked.max():g}"
        )
    return checked


class Track:
    """Lines and arcs laid end to end from `start`, at first towards +Z.

    A track that ends where it began is `closed`, and distances wrap round it.
    """

    def __init__(
        self,
        scene: "Scene",
        pieces: Iterable[Piece],
        styles: RailStyle | Sequence[RailStyle] = (),
        *,
        start: ArrayLike = (0, 0, 0),
        heading_degrees: float = 0.0,
        light: Any = (0, 15),
    ) -> None:
        if scene.up != "y":
            raise ValueError(f'a Track needs Scene(up="y"); this scene has up={scene.up!r}')
        x, y, z = numbers("start", start, (3,)).tolist()
        self._start = Pose(x, y, z, math.radians(number("heading_degrees", heading_degrees)))
        self._scene = scene
        self._styles = as_styles(styles)
        self._light = light
        self._laid: list[_Laid] = []
        self.sets: dict[RailStyle, InstanceSet] = {}
        self._lay(list(pieces), [])

    @property
    def pieces(self) -> tuple[Piece, ...]:
        return tuple(laid.piece for laid in self._laid)

    @property
    def length(self) -> float:
        return self.alignment.length

    @property
    def closed(self) -> bool:
        return self.alignment.closed

    @property
    def joints(self) -> Floats:
        """The distance at which each piece starts, and then the track's length."""
        return self.alignment.joints.copy()

    def position(self, distance: ArrayLike) -> Floats:
        """Points on the centre line, shaped (..., 3)."""
        along = numbers("distance", distance)
        return self.alignment.points(along.ravel()).T.reshape(*along.shape, 3)

    def matrix(self, distance: ArrayLike) -> Floats:
        """world_from_track, shaped (..., 4, 4), upright and with +Z ahead, for lineside things."""
        along = numbers("distance", distance)
        ahead = self.position(along + 0.01) - self.position(along - 0.01)
        heading = np.arctan2(ahead[..., 0], ahead[..., 2])
        matrices = np.tile(np.eye(4), (*along.shape, 1, 1))
        matrices[..., 0, 0] = matrices[..., 2, 2] = np.cos(heading)
        matrices[..., 0, 2], matrices[..., 2, 0] = np.sin(heading), -np.sin(heading)
        matrices[..., :3, 3] = self.position(along)
        return matrices

    def edit(self, index: int, **changes: Any) -> None:
        """Change fields of one piece, such as `light`, `styles` or `rise`."""
        index = self._checked(index)
        piece = self._laid[index].piece
        if unknown := changes.keys() - vars(piece).keys():
            raise ValueError(
                f"piece {index} has no field {min(unknown)!r}; choose from {', '.join(vars(piece))}"
            )
        self.replace(index, [replace(piece, **changes)])

    def replace(self, where: int | slice, pieces: Iterable[Piece]) -> None:
        """Put new pieces in place of a stretch. Later pieces are sent again only if they move."""
        if not isinstance(where, slice):
            index = self._checked(where)
            where = slice(index, index + 1)
        first, stop, step = where.indices(len(self._laid))
        if step != 1:
            raise ValueError(f"a stretch is a run of neighbouring pieces; got a step of {step}")
        new, old = list(pieces), self.pieces
        stop = max(first, stop)
        before: list[_Laid | None] = [*self._laid[:first], *[None] * len(new), *self._laid[stop:]]
        if len(new) == stop - first:
            before = [*self._laid]
        self._lay([*old[:first], *new, *old[stop:]], before)

    def remove(self) -> None:
        """Take the track's rails out of the scene."""
        for style, instances in self.sets.items():
            for laid in self._laid:
                if style in laid.ids:
                    instances.remove(laid.ids.pop(style))
        self.sets.clear()

    def _checked(self, index: int) -> int:
        count = len(self._laid)
        if not -count <= operator.index(index) < count:
            raise IndexError(f"piece {index} does not exist; the track has {count}")
        return index % count

    def _lay(self, pieces: list[Piece], before: Sequence[_Laid | None]) -> None:
        if not pieces or not all(isinstance(piece, Piece) for piece in pieces):
            raise ValueError(f"a track needs one or more Line and Arc pieces; got {pieces!r:.80}")
        alignment = Alignment(pieces, self._start)
        layout, fresh = [], []
        for piece, start, old in zip(
            pieces, alignment.poses, before or [None] * len(pieces), strict=False
        ):
            if old and old.piece is piece and old.start.meets(start, tolerance=1e-3):
                layout.append(old)
            else:
                layout.append(_Laid(piece, start, {}))
                fresh.append((layout[-1], old, self._copies(piece, start)))
        # Everything is checked by now, so a bad edit has changed nothing.
        self._send(fresh, kept={id(laid) for laid in layout})
        self._laid, self.alignment = layout, alignment

    def _copies(self, piece: Piece, start: Pose) -> dict[RailStyle, Fields]:
        copies = {}
        for style in self._styles if piece.styles is None else piece.styles:
            fields = style.place(points_on(piece, start, style.joints(piece.length)))
            light = self._light if piece.light is None else piece.light
            if count := len(fields["position"]):
                levels = light_levels(light, fields["position"])
                copies[style] = {**fields, "light": np.broadcast_to(levels, (count, 2))}
        return copies

    def _send(
        self, fresh: list[tuple[_Laid, _Laid | None, dict[RailStyle, Fields]]], kept: set[int]
    ) -> None:
        additions: dict[RailStyle, list[tuple[_Laid, Fields]]] = {}
        for laid, old, copies in fresh:
            for style, fields in copies.items():
                if old and len(old.ids.get(style, ())) == len(fields["position"]):
                    laid.ids[style] = old.ids.pop(style)
                    self.sets[style].update(laid.ids[style], **fields)
                else:
                    additions.setdefault(style, []).append((laid, fields))
        for old in self._laid:
            if id(old) not in kept:
                for style, ids in old.ids.items():
                    self.sets[style].remove(ids)
        for style, stretches in additions.items():
            joined: Fields = {
                name: np.concatenate([fields[name] for _, fields in stretches])
                for name in stretches[0][1]
            }
            shared = _SETS.setdefault(self._scene, {})
            if style in self.sets or shared.get(style) in self._scene.sets:
                ids = self.sets.setdefault(style, shared[style]).append(**joined)
            else:
                self.sets[style] = shared[style] = self._scene.add(
                    style.model, name=style.name, **joined
                )
                ids = np.array(shared[style].ids)
            ends = np.cumsum([len(fields["position"]) for _, fields in stretches])
            for (laid, _), share in zip(stretches, np.split(ids, ends[:-1]), strict=True):
                laid.ids[style] = share
