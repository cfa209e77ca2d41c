"""The box around a clicked part. The shell draws it over the canvas, so the stats stay true."""

import numpy as np

from manymesh.app.screen import Screen
from manymesh.app.showing import Showing
from manymesh.model.transform import Array
from manymesh.render.inspect.picking import QueuedHit
from manymesh.scene.feed import Columns
from manymesh.scene.scene import Hit, contents_of
from manymesh.scene.sets.fields import DEFAULTS, FIELDS
from manymesh.scene.sets.fields.clips import POSING_FIELDS
from manymesh.scene.sets.lines import LineSet

_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T
_EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])


class Mark:
    def __init__(self, hit: Hit, showing: Showing) -> None:
        self._hit = hit
        if isinstance(hit, QueuedHit):
            # Each frame queues it anew: it is taken to be in the same call among those of its name.
            call = hit.origin[0]
            namesakes = (each for each in showing.queued if each.name == hit.name)
            self._call = next((at for at, each in enumerate(namesakes) if each is call), 0)
        model = (
            hit.origin[0].model if isinstance(hit, QueuedHit) else getattr(hit.set, "model", None)
        )
        assert model
        members = contents_of(showing.scene).members.values()
        self._surface = next((m.store.surface for m in members if m.instances is hit.set), None)
        group = model if self._surface else model.groups.get(hit.group, model)
        self._parts, (low, high) = () if self._surface else group.parts, group.bounds
        if isinstance(hit.set, LineSet):
            path = hit.set.paths[hit.index]
            low, high = np.nanmin(path, axis=0), np.nanmax(path, axis=0)
        self._corners = low + _CORNERS * (high - low)

    def outline(self, showing: Showing) -> str:
        """An SVG path, in CSS pixels."""
        placed = self._placement(showing)
        if placed is None:
            return ""
        linear, position, playing = placed
        corners = self._corners
        if self._surface:
            low, high = self._surface.box_at(showing.scene.time)
            corners = low + _CORNERS * (high - low)
        elif playing is not None and (meshes := [p.skinned for p in self._parts if p.skinned]):
            points = np.vstack([mesh.played(playing, showing.scene.time) for mesh in meshes])  # type: ignore[union-attr]
            corners = points.min(axis=0) + _CORNERS * np.ptp(points, axis=0)
        return Screen(showing).path((corners @ linear.T + position)[_EDGES])

    def _placement(self, showing: Showing) -> tuple[Array, Array, Array | None] | None:
        """Its matrix in two parts, and the fields that play its clip if it has them."""
        hit, contents = self._hit, contents_of(showing.scene)
        if hit.set is not None:
            try:
                store = contents.members[contents.number_of[hit.set]].store
                cells = store.cells_of([hit.id])
            except LookupError:  # It has been removed.
                return None
            playing = _playing({name: store.rows(name, cells) for name in store.fields})
            if store.motion:
                (matrix,) = store.motion.matrices(cells, contents.time)
                return matrix[:3, :3], matrix[:3, 3], playing
            return store.linear(cells)[0], store.read("position", cells)[0], playing
        for call in [each for each in showing.queued if each.name == hit.name][self._call :][:1]:
            row = hit.index
            if call.keys is not None and hit.key is not None:
                row = next((at for at, key in enumerate(call.keys) if key == hit.key), call.count)
            if row < call.count:
                linear = np.broadcast_to(call.columns["linear"], (call.count, 3, 3))[row]
                position = np.broadcast_to(call.columns["position"], (call.count, 3))[row]
                return linear, position, _playing(call.columns, row)
        return None


def _playing(columns: Columns, row: int = 0) -> Array | None:
    if "clip" not in columns:
        return None
    own = DEFAULTS | columns
    return np.hstack([FIELDS[n].pack(own[n][[row % len(own[n])]])[0] for n in POSING_FIELDS])
