"""One frame's extracted state, from which the passes ask for the draws of each view."""

import struct
from functools import cached_property
from typing import Any

import numpy as np

from manymesh.gl import constants as C
from manymesh.gpu.buffer import Buffer
from manymesh.gpu.device import Device
from manymesh.gpu.encoder import CommandEncoder, Viewport
from manymesh.model.transform import Array
from manymesh.render.draw.fallback import Loose, Style, object_draws, sorted_draws
from manymesh.render.draw.payload import stretch
from manymesh.render.draw.queued import QueuedFrame
from manymesh.render.draw.stream import Stream
from manymesh.render.draw.submit import DrawList, PartDraw, draw_order
from manymesh.render.retained.planner import Plan, Planner
from manymesh.render.stats import FrameStats
from manymesh.render.view import View, light_block
from manymesh.scene.scene import Scene

_BLOCK_START = struct.Struct("20f")
_NO_DEFINES: frozenset[str] = frozenset()


class ViewResources:
    """The buffers of one of a frame's views, and what they already hold."""

    def __init__(self, device: Device) -> None:
        self._bytes = bytearray(11 * 16)  # The View block of shaders/view.glsl.
        self._values = np.frombuffer(self._bytes, np.float32).reshape(11, 4)
        self.block = Buffer(device, self._values.nbytes, C.UNIFORM_BUFFER)
        self.stream = Stream(device)
        self.loose_key: Any = None
        self.loose_draws: tuple[list[PartDraw], list[PartDraw]] = [], []
        self.loose_items: tuple[list[Loose], list[Loose]] = [], []
        self._block_key: Any = None
        self._light_key: Any = None

    def write_block(self, encoder: CommandEncoder, view: View, scene: Scene) -> None:
        light_key = scene.light, scene.light.version
        key = view.key, scene.time, light_key
        if key == self._block_key:
            return
        if light_key != self._light_key:
            self._values[5:] = light_block(scene.light, scene.camera.up_vector)
        _BLOCK_START.pack_into(self._bytes, 0, *view.clip_columns, *view.eye, scene.time)
        encoder.write_buffer(self.block, self._values)
        self._block_key, self._light_key = key, light_key


class FrameContext:
    def __init__(
        self,
        scene: Scene,
        device: Device,
        encoder: CommandEncoder,
        view: View,
        planners: list[Planner],
        queued: QueuedFrame | None,
        view_resources: list[ViewResources],
        settings: Any,
        framebuffer: int,
        viewport: Viewport,
        stats: FrameStats,
        frame: int,
    ) -> None:
        self.scene, self.device, self.encoder, self.view = scene, device, encoder, view
        self.planners, self.queued, self.stats = planners, queued, stats
        self.framebuffer, self.viewport = framebuffer, viewport
        self.size_px: tuple[int, int] = viewport[2:]
        self.pixel_ratio: float = settings.pixel_ratio
        self.shared: bool = settings.shared
        self.culling: bool = settings.culling
        self.instancing: bool = settings.instancing
        self.main_plans: list[Plan] = []
        self.rehearsal = False  # Builds and uploads everything, but draws no mesh.
        self._view_mode: str | None = settings.view_mode
        self._view_resources, self._frame = view_resources, frame
        self._main_queued = False
        self._other_views = 0

    def queue(self, view: View, defines: frozenset[str] = _NO_DEFINES) -> DrawList:
        """Culls, sorts and uploads for a view, and builds what its draws need. Not in a pass."""
        is_main = view is self.view and not self._main_queued and "DEPTH_ONLY" not in defines
        self._main_queued |= is_main
        self._other_views += not is_main
        number = 0 if is_main else self._other_views
        while len(self._view_resources) <= number:
            self._view_resources.append(ViewResources(self.device))
        resources, stats = self._view_resources[number], self.stats
        resources.write_block(self.encoder, view, self.scene)
        view_mode = None if "DEPTH_ONLY" in defines else self._view_mode
        style = Style(defines | {"TINT"} if view_mode else defines, view_mode, self.instancing)

        draws: list[PartDraw] = []
        per_object: list[Loose] = []
        translucent: list[Loose] = []
        plans, instances = [], 0
        for planner in self.planners:
            plan = planner.plan(number, view, self.view, self.culling, style, self._frame)
            resident = planner.resident
            if resident.tags.unsent and resident.gpu:
                stats.exempt_bytes += resident.gpu.send_tags(self.encoder)
            plans.append(plan)
            draws += plan.draws
            per_object += plan.per_object
            translucent += plan.translucent
            instances += plan.instances
        if self.queued:
            instances += self.queued.queue(
                view, self.culling, style, draws, per_object, translucent
            )
        blended: list[PartDraw] = []
        if per_object or translucent:
            objects, blended = self._loose_draws(resources, view, style, per_object, translucent)
            draws += objects
        if len(draws) > 1:
            draws.sort(key=draw_order)
        if is_main:
            self.main_plans, stats.instances_drawn = plans, instances
            stats.triangles = sum(
                [each.instances * each.part.triangles for each in draws + blended]
            )
        if self.rehearsal:
            draws = blended = []
        return DrawList(view, resources.block, draws, blended, stats)

    def _loose_draws(
        self,
        resources: ViewResources,
        view: View,
        style: Style,
        per_object: list[Loose],
        translucent: list[Loose],
    ) -> tuple[list[PartDraw], list[PartDraw]]:
        # The items are kept beside their identities, so that no other object can take those.
        key = view.key, style, [id(item) for item in per_object + translucent]
        if key != resources.loose_key:
            resources.loose_key = None
            stream = resources.stream
            stream.restart()
            objects = [
                draw for item in per_object for draw in object_draws(*item, view.eye, stream, style)
            ]
            blended = sorted_draws(translucent, view, stream, style) if translucent else []
            self.stats.exempt_bytes += stream.upload(self.encoder)
            resources.loose_key, resources.loose_items = key, (per_object, translucent)
            resources.loose_draws = objects, blended
        return resources.loose_draws

    def bounds(self) -> Array | None:
        """[min, max] around everything that could be drawn."""
        return self._bounds

    @cached_property
    def _bounds(self) -> Array | None:
        corners = []
        for planner in self.planners:
            resident = planner.resident
            resident.chunks.refresh()
            if resident.chunks.box:
                corners.append(np.reshape(resident.chunks.box, (2, 3)) + resident.snapshot.origin)
        for _, model, payload in self.queued.calls if self.queued else ():
            if payload.size:
                axes, radius = payload.position.T, model.radius * stretch(payload.linear).max()
                corners.append(np.array([axes.min(axis=1) - radius, axes.max(axis=1) + radius]))
        if not corners:
            return None
        every = np.concatenate(corners)
        return np.array([every.min(axis=0), every.max(axis=0)])

    @property
    def content_version(self) -> Any:
        """Equal from frame to frame while nothing that casts a shadow has changed."""
        if self.queued or self.stats.images_pending:
            return self._frame
        version: list[Any] = [self.instancing, self.stats.texture_bytes]
        for planner in self.planners:
            resident = planner.resident
            version += resident, resident.snapshot.version, resident.tags.version
            version.append(resident.instances.draw_limit)
            if len(resident.models) > 1:
                version.append(self.view.key)
            for model in resident.models:
                keys = [part.batch.key for part in model.parts if part.batch.key.cast_shadow]
                if any(key.hooks[0] or (key.hooks[1] and key.blend[0] == "cutout") for key in keys):
                    return self._frame
        return version
