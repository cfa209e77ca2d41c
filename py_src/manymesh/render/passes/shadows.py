"""Draws the casters as the sun sees them, and tells the receivers where to look."""

import numpy as np

from manymesh.gpu.block_buffer import BlockBuffer
from manymesh.render.frame import Frame
from manymesh.render.passes.cascades import Cascade, fit_cascades
from manymesh.render.passes.context import PassContext
from manymesh.render.passes.graph import Handle
from manymesh.render.view import View
from manymesh.scene.camera import Camera
from manymesh.scene.effects import amount


class Cascades:
    """Those of one camera, fitted again only when something that they follow has changed."""

    def __init__(self) -> None:
        self.views: list[View] = []
        self._cascades: list[Cascade] = []
        self._source: object = None

    def fit(self, frame: Frame, camera: Camera, tile_px: int) -> None:
        corners = frame.sets.overview.bounds() + (frame.queued.bounds() if frame.queued else [])
        every = np.concatenate(corners) if corners else camera.eye[None]
        bounds = np.array([every.min(axis=0), every.max(axis=0)])
        to_sun, reach = frame.contents.light.sun_direction, amount(frame.contents.effects.shadows)
        source = camera.state(), to_sun, bounds.tobytes(), tile_px, reach
        if source != self._source:
            self._cascades = fit_cascades(
                camera.eye, camera.target, to_sun, bounds, tile_px, reach, camera.orthographic
            )
            self.views = [
                View(tuple(c.center.tolist()), c.clip_from_center, size_px=(tile_px, tile_px))
                for c in self._cascades
            ]
            self._source = source

    def send(self, block: BlockBuffer, frame: Frame, camera: Camera, tile_px: int) -> None:
        if block.source == self._source:
            return
        near, far = self._cascades[0], self._cascades[-1]  # A lone cascade fills both places.
        matrices = np.array([each.clip_from(camera.eye).T for each in (near, far)])
        texels = 2 * near.radius / tile_px, 2 * far.radius / tile_px
        block.set(
            shadow_clip_from_eye=matrices.ravel().tolist(),
            shadow_depth_scale=(*near.radii_from_depth, *far.radii_from_depth),
            shadow_texels=(*texels, 1 / (2 * tile_px), 1 / tile_px),
            shadow_to_sun=(*frame.contents.light.sun_direction, len(self._cascades)),
        )
        block.send(self._source)


def draw_shadows(context: PassContext, shadow_map: Handle) -> None:
    recording, casters = context.easel.recording, context.inputs.casters
    recording.needed = lambda: any(each.changed for each in casters)
    framebuffer, (_, _, _, tile_px) = context.destination(shadow_map)
    for place, viewpoint in enumerate(casters):
        recording.draw_into(framebuffer, (place * tile_px, 0, tile_px, tile_px))
        if place == 0:
            recording.clear()
        if not context.inputs.rehearsal:
            viewpoint.block.bind(recording)
            recording.include(viewpoint.opaque)
