"""Gathers the true share of the sky that each pixel's surface cannot see, over frames at rest.

Each frame draws the scene's depth from a few directions, as if for the shadows of so many suns.
A pixel adds up the cosines of the directions from which it is hidden.
"""

import math

import numpy as np

from manymesh.gpu.block import BlockData
from manymesh.gpu.device import Device
from manymesh.gpu.target_spec import TargetSpec
from manymesh.render.draws import classes
from manymesh.render.effects.context import PassContext
from manymesh.render.effects.graph import Handle
from manymesh.render.effects.survey import ROUND_DIRECTIONS, USABLE, Zone, plan_rounds
from manymesh.render.frame import Frame
from manymesh.render.sets.set import RenderSet
from manymesh.render.shading.variant import DEPTH, Style
from manymesh.render.view import View
from manymesh.render.viewpoint import Viewpoint
from manymesh.scene.camera import Camera

_COLUMNS, _ROWS = ROUND_DIRECTIONS // 2, 2  # Of tiles in the map.
_LARGEST_TILE_PX = 1024
_SHOWN_EVERY, _SHOWING_SHARE = 8, 0.2  # Rounds, at least; and of their work, at most.
_INSTANCE_WORK = 8  # In triangles. It stands for the pixels of a sphere too.

SKY_MEMBERS = {
    "sky_map_from_view": f"mat4[{ROUND_DIRECTIONS}]",  # The w that it gives is its weight.
    "sky_directions": f"vec4[{ROUND_DIRECTIONS}]",  # w is the units that its map's depth spans.
    "sky_zones": "vec4[2]",  # The round's own, and the one inside it: a centre and a radius.
    # Its number from 1, its share of its zone's rounds, a texel's size, and where a zone fades.
    "sky_round": "vec4",
}


def tile_px_for(size_px: tuple[int, int], device: Device) -> int:
    wanted_px = 1 << math.ceil(math.log2(math.hypot(*size_px)))
    return min(max(wanted_px, 256), _LARGEST_TILE_PX, device.max_texture_px // _COLUMNS)


def map_spec(tile_px: int) -> TargetSpec:
    return TargetSpec("depth24", size=(_COLUMNS * tile_px, _ROWS * tile_px))


def work_of(render_set: RenderSet, in_picture: bool = False) -> int:
    """What one direction takes of it, in triangles. It is 0 if the set hides no sky."""
    parts = [part for part in render_set.models[0].drawn if part.casts_shadow or in_picture]
    each = sum((part.triangles + _INSTANCE_WORK) * part.copies for part in parts)
    return math.ceil(each * sum(render_set.replica.tags.population[classes.FIRST_OPAQUE :]))


class Gathering:
    """The rounds for one still picture."""

    def __init__(self, device: Device, frame: Frame, camera: Camera, most_tile_px: int) -> None:
        view, sets = frame.view, frame.sets.overview.row_of
        work = sum(map(work_of, sets))
        # A large cloud hides no sky, but makes each showing dear.
        showing_rounds = sum(work_of(each, True) for each in sets) / (work * ROUND_DIRECTIONS)
        self._shown_every = max(_SHOWN_EVERY, math.ceil(showing_rounds / _SHOWING_SHARE))
        self._bounds, self._most_tile_px = frame.sets.bounds()[0], most_tile_px
        up = np.array(camera.up_vector)
        self._rounds = plan_rounds(view, camera.target, up, self._bounds, work)
        self.rounds_done = 0
        style = Style((), None, frame.options.instancing, DEPTH, cuts=frame.cuts)
        self.viewpoints = [Viewpoint(device, style) for _ in range(ROUND_DIRECTIONS)]

    @property
    def progress(self) -> float:
        return self.rounds_done / len(self._rounds)

    @property
    def is_between_showings(self) -> bool:
        """Whether the latest round is only added up. Showing it takes a whole picture."""
        return self.rounds_done % self._shown_every > 0 and self.progress < 1

    def aim_next_round(self, view: View, uniforms: BlockData) -> None:
        """Aims the viewpoints, and sets SKY_MEMBERS."""
        turn, eye = self._rounds[self.rounds_done], np.array(view.eye)
        self._tile_px = tile_px = min(turn.tile_px, self._most_tile_px)
        self.rounds_done += 1
        world_from_view = np.identity(4)
        world_from_view[:3, :3] = axes = np.reshape(view.axes, (3, 3)).T
        tile_uv = np.divide(tile_px / self._most_tile_px, (_COLUMNS, _ROWS))
        map_from_clip = np.diag([*tile_uv / 2, 0.5, 1])
        matrices, directions = [], np.zeros((ROUND_DIRECTIONS, 4))
        directions[:, :3] = turn.directions @ axes
        for place, each in enumerate(turn.maps(self._bounds, tile_px)):
            own = View(each.center.tolist(), each.clip_from_center, size_px=(tile_px, tile_px))
            self.viewpoints[place].view = own
            row, column = divmod(place, _COLUMNS)
            map_from_clip[:, 3] = *(tile_uv * (column + 0.5, row + 0.5)), 0.5, turn.weights[place]
            matrices.append((map_from_clip @ each.clip_from(eye) @ world_from_view).T)
            directions[place, 3] = 2 * each.radius * each.radii_from_depth[0]
        zones = turn.zone, turn.inner or Zone(eye, -1)
        uniforms.set(
            sky_map_from_view=np.ravel(matrices).tolist(),
            sky_directions=directions.ravel().tolist(),
            sky_zones=[n for each in zones for n in (*(each.center - eye) @ axes, each.radius)],
            sky_round=(self.rounds_done, turn.share, 2 * turn.zone.radius / tile_px, USABLE),
        )

    def draw_map(self, context: PassContext, into: Handle) -> None:
        recording, tile_px = context.recording, self._tile_px
        framebuffer = context.destination(into).framebuffer
        for place, viewpoint in enumerate(self.viewpoints):
            row, column = divmod(place, _COLUMNS)
            recording.draw_into(framebuffer, (column * tile_px, row * tile_px, tile_px, tile_px))
            if place == 0:
                recording.clear()
            viewpoint.bind(recording)
            recording.include(viewpoint.opaque)
