"""What one camera shows: its frame graph, its viewpoints, and the recordings of its passes."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from manymesh.gpu.block_buffer import BlockBuffer
from manymesh.gpu.device import Device
from manymesh.gpu.recording import Recording
from manymesh.gpu.target_pool import TargetPool
from manymesh.render.declarations import ATMOSPHERE, GRID, SHADOW, SKY
from manymesh.render.draw.encoding import Style
from manymesh.render.frame import Frame, Output
from manymesh.render.passes.context import Easel, PassContext, PassInputs
from manymesh.render.passes.declare import Declared, declare_frame
from manymesh.render.passes.graph import Pass, Resource
from manymesh.render.passes.settings import Request, Settings, settle
from manymesh.render.view import View
from manymesh.render.viewpoint import Viewpoint
from manymesh.scene.camera import Camera

if TYPE_CHECKING:
    from manymesh.gpu.target import Target
    from manymesh.render.passes.shadows import Cascades

_LARGE_VIEW_PX = 900  # Above this height, shadow maps double.
_CASTERS = frozenset({"DEPTH_ONLY"})


class Picture:
    """The main one, or an inset of the overlay. Its methods are the stages of a frame, in order."""

    settings: Settings
    declared: Declared
    _camera: Camera
    _view: View

    def __init__(self, device: Device, pool: TargetPool, is_inset: bool) -> None:
        self.compiles = 0
        self.meshes: dict[frozenset[str], Viewpoint] = {}
        self._device, self._pool, self._is_inset = device, pool, is_inset
        self._casters: list[Viewpoint] = []
        self._has_stars = False
        self._blocks: dict[str, BlockBuffer] = {}
        self._aimed_for: object = None
        self._size_px = (0, 0)
        self._inputs: PassInputs | None = None
        self._targets: dict[Resource, Target] = {}
        self._recordings: dict[Pass, Recording] = {}
        self._endings: dict[Pass, Recording | None] = {}
        self._in_order: list[Recording] = []

    @property
    def main_viewpoint(self) -> Viewpoint:
        return self.meshes[self.settings.mesh_defines]

    @property
    def viewpoints(self) -> list[Viewpoint]:
        return [*self.meshes.values(), *self._casters]

    @cached_property
    def _cascades(self) -> "Cascades":
        from manymesh.render.passes.shadows import Cascades

        return Cascades()

    def aim(self, frame: Frame, camera: Camera, view: View, size_px: tuple[int, int]) -> None:
        """Settles which passes there are."""
        self._camera, self._view, self._size_px = camera, view, size_px
        contents, options = frame.contents, frame.options
        wanted = contents.effects, tuple(contents.passes), options, size_px, frame.grid is None
        if wanted == self._aimed_for:
            return
        effects, inset = contents.effects, self._is_inset
        is_large = effects.shadows and size_px[1] > _LARGE_VIEW_PX
        request = Request(
            shadows=bool(effects.shadows),
            bloom=bool(effects.bloom),
            msaa=effects.msaa,
            sky=effects.sky,
            fog=effects.fog is not None,
            passes=() if inset else wanted[1],
            shared=options.shared and not inset,
            shadow_tile_px=512 if inset else 2048 if is_large else 1024,
            is_inset=inset,
            grid=frame.grid is not None and not inset,
        )
        if not self.compiles or request != self.settings.request:
            settings = settle(request, self._device)
            self.declared, self.settings = declare_frame(settings), settings
            self.compiles, self._inputs = self.compiles + 1, None
        self._match_viewpoints(frame)
        self._match_blocks()
        self._aimed_for = wanted

    def cull(self, frame: Frame) -> None:
        for viewpoint in self.meshes.values():
            viewpoint.cull(frame, self._view)
        if self.settings.request.shadows:
            self._cascades.fit(frame, self._camera, self.settings.request.shadow_tile_px)
            self._match_casters(len(self._cascades.views), frame)
            for viewpoint, view in zip(self._casters, self._cascades.views, strict=True):
                viewpoint.cull(frame, view)

    def queue(self, frame: Frame) -> None:
        for viewpoint in self.viewpoints:
            viewpoint.queue(frame)
        self._send_blocks(frame)

    def glide(self, frame: Frame, view: View) -> bool:
        """Stands for all the stages, if the last frame's commands will do for the view."""
        if self.settings.request.shadows:
            return False
        for viewpoint in self.meshes.values():
            if not viewpoint.glide(frame, view):
                return False
        if self._blocks:
            self._send_blocks(frame)
        return True

    def _send_blocks(self, frame: Frame) -> None:
        if blocks := self._blocks:
            if SHADOW.name in blocks:
                tile_px = self.settings.request.shadow_tile_px
                self._cascades.send(blocks[SHADOW.name], frame, self._camera, tile_px)
            if frame.grid and (block := blocks.get(GRID.name)) and block.source != frame.grid:
                block.set(**frame.grid._asdict())
                block.send(frame.grid)
            if ATMOSPHERE.name in blocks:
                from manymesh.render.passes.atmosphere import night, send_atmosphere, send_sky

                send_atmosphere(blocks[ATMOSPHERE.name], frame.contents)
                if SKY.name in blocks:
                    send_sky(blocks[SKY.name], frame.contents.light, self._camera, self._size_px)
                    self._has_stars = night(frame.contents.light) > 0

    def record(self, frame: Frame, output: Output) -> Iterable[Recording]:
        """The passes in order. Only those that a scene has added run in every frame."""
        effects, graph, added = frame.contents.effects, self.declared.graph, self.declared.added
        inputs = PassInputs(
            self.settings,
            output,
            effects,
            self.meshes,
            self._casters,
            self._blocks,
            self._has_stars,
            frame.rehearsal,
        )
        outdated = inputs != self._inputs
        if outdated:
            self._inputs = None
            self._lease()
            for viewpoint in self._casters:  # The shadow map may be another.
                viewpoint.changed = True
        if outdated or added:
            old = self._recordings
            self._recordings = {
                step: self._recorded(frame, step, inputs)
                if outdated or step in added
                else old[step]
                for step in graph.order
            }
            for recording in {*old.values()} - {*self._recordings.values()}:
                self._device.let_go(recording)
            if outdated:
                self._endings = {
                    step: self._ending(place, step) for place, step in enumerate(graph.order)
                }
            pairs = ((self._recordings[step], self._endings[step]) for step in graph.order)
            self._in_order = [each for pair in pairs for each in pair if each]
            self._inputs = inputs
        return self._in_order

    def describe(self) -> dict[str, Any]:
        if not self.compiles:
            return {"passes": [], "resources": []}
        return self.declared.graph.describe(self._size_px)

    def forget_draws(self) -> None:
        """For when what they refer to has been replaced, or a frame has failed half way."""
        for viewpoint in self.viewpoints:
            viewpoint.release()
        self.meshes, self._casters, self._aimed_for = {}, [], None

    def release(self) -> None:
        self.forget_draws()
        self._pool.let_go(self)
        for block in self._blocks.values():
            block.release()

    def _match_viewpoints(self, frame: Frame) -> None:
        view_mode, instancing = frame.options.view_mode, frame.options.instancing
        old, self.meshes = dict(self.meshes), {}
        for defines in self.declared.mesh_defines:
            style = Style(defines | {"TINT"} if view_mode else defines, view_mode, instancing)
            self.meshes[defines] = (
                old.pop(defines) if defines in old else Viewpoint(self._device, style)
            )
            self.meshes[defines].samples = self.settings.samples
        for viewpoint in old.values():
            viewpoint.release()
        if not self.settings.request.shadows:
            self._match_casters(0, frame)

    def _match_casters(self, count: int, frame: Frame) -> None:
        if count != len(self._casters):
            for viewpoint in self._casters[count:]:
                viewpoint.release()
            style = Style(_CASTERS, None, frame.options.instancing)
            more = [Viewpoint(self._device, style) for _ in range(count - len(self._casters))]
            self._casters = self._casters[:count] + more

    def _match_blocks(self) -> None:
        request, old = self.settings.request, dict(self._blocks)
        used = {
            SHADOW: request.shadows,
            ATMOSPHERE: request.fog or request.sky,
            SKY: request.sky,
            GRID: request.grid,
        }
        self._blocks = {
            block.name: old.pop(block.name)
            if block.name in old
            else BlockBuffer(self._device, block)
            for block, is_used in used.items()
            if is_used
        }
        for unused in old.values():
            unused.release()

    def _lease(self) -> None:
        graph = self.declared.graph
        places = {
            each: life.storage for each, life in graph.lifetimes.items() if life.storage is not None
        }
        specs = [spec.sized(self._size_px) for spec in graph.storage]
        kept = [place for resource, place in places.items() if resource.kept]
        storage = self._pool.lease(self, specs, private=kept)
        self._targets = {resource: storage[place] for resource, place in places.items()}

    def _ending(self, place: int, step: Pass) -> Recording | None:
        """Gives up the depths and the samples that this pass is the last to use."""
        spent = [
            target
            for resource, target in self._targets.items()
            if self.declared.graph.lifetimes[resource].last == place
            and (target.is_depth or target.spec.samples)
            and not resource.kept
        ]
        # A pass into the screen leaves it bound, for whoever reads the picture back.
        if not spent or any(handle.resource.spec is None for handle in step.writes):
            return None
        self._pool.invalidate(self, recording := Recording(), spent)
        return recording

    def _recorded(self, frame: Frame, step: Pass, inputs: PassInputs) -> Recording:
        assert step.run
        easel = Easel(self._device, self._pool, Recording())
        context = PassContext(step, easel, inputs, self._targets)
        try:
            if step in self.declared.added:
                from manymesh.render.passes.run import PassRun

                step.run(PassRun(context, frame.scene))
            else:
                step.run(context)
        except BaseException:
            self._device.let_go(easel.recording)
            raise
        return easel.recording
