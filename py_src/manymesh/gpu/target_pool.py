"""The pool that owns the render targets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count
from typing import TYPE_CHECKING

from manymesh.gl import constants as C
from manymesh.gl.commands import encode
from manymesh.gpu.device import Device
from manymesh.gpu.recording import Recording
from manymesh.gpu.target_spec import TargetError, TargetSpec, Usage

if TYPE_CHECKING:
    from manymesh.gpu.target import Target, TargetView


class TargetPool:
    """Owns targets and their framebuffers. Storage lasts while some holder has it."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._targets: dict[tuple[TargetSpec, object], list[Target]] = {}
        self._held: dict[object, list[Target]] = {}
        self._framebuffers: dict[tuple[tuple[Target, int], ...], int] = {}
        self._may_have_unused = False

    def lease(
        self, holder: object, specs: Sequence[TargetSpec], private: Collection[int] = ()
    ) -> list[Target]:
        """A target for each sized spec, in place of those that `holder` had.

        Holders draw one after another, so they share storage, except at the `private` places.
        """
        self.let_go(holder)
        targets = self._held[holder] = []
        taken: Counter[tuple[TargetSpec, object]] = Counter()
        for place, spec in enumerate(specs):
            key = spec, holder if place in private else None
            equals = self._targets.setdefault(key, [])
            if len(equals) == taken[key]:
                from manymesh.gpu.target import Target  # A plain scene has none.

                equals.append(Target(self._device, spec))
            targets.append(equals[taken[key]])
            taken[key] += 1
        return targets

    def let_go(self, holder: object) -> None:
        self._held.pop(holder, None)
        self._may_have_unused = True

    def trim(self) -> None:
        """Free what nobody holds."""
        if not self._may_have_unused:
            return
        self._may_have_unused = False
        held = {target for targets in self._held.values() for target in targets}
        for key in [key for key in self._framebuffers if any(t not in held for t, _ in key)]:
            self._device.delete(self._framebuffers.pop(key))
        for equals in self._targets.values():
            while equals and equals[-1] not in held:
                equals.pop().dispose()
        self._targets = {key: equals for key, equals in self._targets.items() if equals}

    def framebuffer(self, views: Sequence[TargetView], usage: Usage = Usage.ATTACH) -> int:
        """The framebuffer of these attachments. Colours take their outputs in order."""
        for view in views:
            view.target.check(usage)
        key = tuple((view.target, view.first_level) for view in views)
        if key not in self._framebuffers:
            self._framebuffers[key] = self._attach(views)
        return self._framebuffers[key]

    def resolve(self, recording: Recording, source: TargetView, into: TargetView) -> None:
        """Copy a target to one of the same size and format, averaging its samples."""
        read = self.framebuffer([source], Usage.COPY_FROM)
        draw = self.framebuffer([into], Usage.COPY_TO)
        recording.bind_framebuffer(draw, read)
        mask = C.DEPTH_BUFFER_BIT if source.target.is_depth else C.COLOR_BUFFER_BIT
        recording.add(encode.blitFramebuffer(0, 0, *source.size, 0, 0, *into.size, mask, C.NEAREST))

    def invalidate(self, holder: object, recording: Recording, targets: Collection[Target]) -> None:
        """Says that nothing will read these. A tiled GPU then need not store them."""
        unsaid = set(targets)
        # Any other framebuffer may be freed while the recording is still replayed.
        own = [key for key in self._framebuffers if all(t in self._held[holder] for t, _ in key)]
        for key in sorted(own, key=len, reverse=True):
            attached = [target for target, _ in key]
            if points := [
                at for at, each in zip(_points(attached), attached, strict=True) if each in unsaid
            ]:
                recording.bind_framebuffer(self._framebuffers[key])
                recording.add(encode.invalidateFramebuffer(C.FRAMEBUFFER, points))
                unsaid.difference_update(attached)

    def _attach(self, views: Sequence[TargetView]) -> int:
        gl = self._device.gl
        shapes = {(view.size, view.target.spec.samples) for view in views}
        if len(shapes) != 1:
            raise TargetError(
                f"targets drawn together need one size and sample count; got {sorted(shapes)}"
            )
        framebuffer = self._device.create("Framebuffer")
        gl.bindFramebuffer(C.FRAMEBUFFER, framebuffer)
        points = _points([view.target for view in views])
        outputs = [point for point in points if point != C.DEPTH_ATTACHMENT]
        for point, (target, level, _) in zip(points, views, strict=True):
            if target.is_texture:
                gl.framebufferTexture2D(C.FRAMEBUFFER, point, C.TEXTURE_2D, target.handle, level)
            else:
                gl.framebufferRenderbuffer(C.FRAMEBUFFER, point, C.RENDERBUFFER, target.handle)
        gl.drawBuffers(outputs or [C.NONE])
        gl.readBuffer(outputs[0] if outputs else C.NONE)
        status = gl.checkFramebufferStatus(C.FRAMEBUFFER)
        if status != C.FRAMEBUFFER_COMPLETE and not gl.lost:
            self._device.delete(framebuffer)
            formats = " and ".join(view.target.spec.format for view in views)
            raise TargetError(
                f"this device cannot draw into {formats} at {views[0].size} pixels "
                f"(framebuffer status {status}); try a smaller size, or rgba8"
            )
        return framebuffer


def _points(targets: Sequence[Target]) -> list[int]:
    """Where each is attached. Colours take their outputs in order."""
    colors = count(C.COLOR_ATTACHMENT0)
    return [C.DEPTH_ATTACHMENT if target.is_depth else next(colors) for target in targets]
