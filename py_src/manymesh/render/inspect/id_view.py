"""Draws a few pixels about the pointer through the picture's own modules, but as ids."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from manymesh.gl import constants as C
from manymesh.gpu.device import Device
from manymesh.gpu.module import Module
from manymesh.gpu.recording import FrameTable, Recording
from manymesh.model.transform import Array
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.draws.loose import loose_draws
from manymesh.render.draws.payload import Payload
from manymesh.render.draws.table import PartDraw
from manymesh.render.frame import Frame
from manymesh.render.inspect.rays import Ray, lifted
from manymesh.render.sets.planner import Planner, SlotValues
from manymesh.render.sets.set import RenderSet
from manymesh.render.shading import inputs
from manymesh.render.shading.composer import FROM_EYE
from manymesh.render.shading.variant import Style
from manymesh.render.viewpoint import Viewpoint

IDS = Module("output/ids.glsl", needs=(FROM_EYE,))
_SIZE_BITS, _SIZE_STEPS_PER_PX = 8, 16  # Of a point's or a line's size, below its draw's id.


class Sighting(NamedTuple):
    render_set: RenderSet
    part: PreparedPart
    slot: int
    vertex: int  # One of the primitive's.
    depth: float


class IdView(Viewpoint):
    """It serves one pick, so nothing that it holds can go stale."""

    def __init__(self, device: Device, frame: Frame, ray: Ray) -> None:
        super().__init__(device, Style((), None, frame.options.instancing, IDS, cuts=frame.cuts))
        self._device, self._frame, self._ray = device, frame, ray
        self._around_px = math.floor(ray.reach_px + 1) if frame.reach_px else 0
        # A point is drawn only if its centre is in view, so that is wider than the target.
        self.view = ray.narrow_view(max(math.ceil(frame.reach_px), self._around_px))
        self._plans: list[Planner] = []
        self._handles: list[int] = []

    def sighting(self, seen: dict[RenderSet, Array | None]) -> Sighting | None:
        """What is under the pointer, among these leaves of these sets."""
        self.look(self._frame)
        draws = [(each, draw) for each in seen for draw in self._draws_of(each, seen[each])]
        if not draws:
            return None
        self.stream.upload(self._uploader)
        self.translucent.replace(
            [_with_id(draw, number) for number, (_, draw) in enumerate(draws, 1)]
        )
        if (pixel := self._chosen(self._drawn())) is None:
            return None
        (word, slot, vertex, _), depth = pixel.tolist(), pixel.view(np.float32).item(3)
        render_set, draw = draws[(word >> _SIZE_BITS) - 1]
        # A set of single points is drawn as the vertices of one instance.
        later, vertex = divmod(vertex, len(draw.setup.part.mesh.positions))
        return Sighting(render_set, draw.setup.part, slot + later, vertex, depth)

    def release(self) -> None:
        for planner in self._plans:
            planner.release()
        for handle in self._handles:
            self._device.delete(handle)
        super().release()

    def _draws_of(self, render_set: RenderSet, leaves: Array | None) -> Iterator[PartDraw]:
        render_set.prepare_draws(self._frame.options.view_mode)  # It may have lost an instance.
        self._plans.append(planner := Planner(render_set, self.style, self.eyes))
        planner.show(leaves)
        planner.update()
        routes, common = planner.plan.routes, (self.view, self._own_eye, self.stream, self.style)
        yield from routes.draws
        for blended, items in (False, routes.per_object), (True, routes.translucent):
            for part, values in items:
                own = partial(_with_slots, cast(SlotValues, values))
                yield from loose_draws([(part, own)], blended, *common)

    def _drawn(self) -> Array:
        """Four words for each pixel about the pointer."""
        gl, side_px = self._device.gl, 2 * self._around_px + 1
        self._handles.append(framebuffer := self._device.create("Framebuffer"))
        gl.bindFramebuffer(C.FRAMEBUFFER, framebuffer)
        formats = {C.COLOR_ATTACHMENT0: C.RGBA32UI, C.DEPTH_ATTACHMENT: C.DEPTH_COMPONENT24}
        for attachment, stored_as in formats.items():
            self._handles.append(image := self._device.create("Renderbuffer"))
            gl.bindRenderbuffer(C.RENDERBUFFER, image)
            gl.renderbufferStorageMultisample(C.RENDERBUFFER, 0, stored_as, side_px, side_px)
            gl.framebufferRenderbuffer(C.FRAMEBUFFER, attachment, C.RENDERBUFFER, image)
        recording, table, size_px = Recording(), FrameTable(), self.view.size_px
        corner_px = (side_px - size_px[0]) // 2
        recording.draw_into(framebuffer, (corner_px, corner_px, *size_px))
        recording.clear()  # The depth. New storage starts with no id.
        self.bind(recording)
        recording.include(self.translucent)
        table.update([recording])
        gl.replay(table.commands, self._device.values.floats)
        pixels = np.zeros((side_px, side_px, 4), np.uint32)
        gl.readPixels(0, 0, side_px, side_px, C.RGBA_INTEGER, C.UNSIGNED_INT, pixels)
        return pixels

    def _chosen(self, pixels: Array) -> Array | None:
        """The middle one, unless a thin point or line is within reach, and in front of that."""
        ray, middle = self._ray, self._around_px
        own: Array = pixels[middle, middle]
        depths = pixels[..., 3].view(np.float32)
        radii_px = pixels[..., 0] % (1 << _SIZE_BITS) * (ray.pixel_ratio / _SIZE_STEPS_PER_PX / 2)
        if radii_px[middle, middle]:
            return own
        misses_px = np.hypot(*np.indices(depths.shape) - middle)
        is_near = (radii_px > 0) & (misses_px + radii_px <= ray.reach_px + 1)
        if own[0]:
            is_near &= lifted(depths, radii_px + misses_px, ray.view) <= depths[middle, middle]
        if is_near.any():
            nearest: Array = pixels[is_near][misses_px[is_near].argmin()]
            return nearest
        return own if own[0] else None


def _with_id(draw: PartDraw, number: int) -> PartDraw:
    return draw._replace(body=draw.setup.program.uniform("mm_draw_id", (number,)) + draw.body)


def _with_slots(values: SlotValues) -> Payload:
    payload = values()
    slots = values.slots.astype(np.float32)[:, None]
    return payload._replace(others={**payload.others, inputs.SLOT: slots})
