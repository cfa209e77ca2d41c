"""What a pass draws from, and records into."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from manymesh.gpu.device import Device
from manymesh.gpu.recording import Recording
from manymesh.gpu.target_pool import TargetPool
from manymesh.render.effects.graph import GraphError, Handle, Pass, Resource
from manymesh.render.frame import Frame, Output
from manymesh.render.viewpoint import Viewpoint

if TYPE_CHECKING:
    from manymesh.gpu.target import Target, TargetView


@dataclass(frozen=True)
class Easel:
    """A recording, with what it takes to record draws into targets."""

    device: Device
    pool: TargetPool
    recording: Recording

    def into(self, *views: TargetView) -> Output:
        return Output(self.pool.framebuffer(views), (0, 0, *views[0].size))


@dataclass(frozen=True)
class PassContext(Easel):
    """One pass while it is recorded. It reaches only the targets that the pass declared."""

    step: Pass
    frame: Frame
    viewpoint: Viewpoint  # The camera's.
    screen: Output
    targets: dict[Resource, Target]

    def view(self, handle: Handle, first_level: int = 0, levels: int | None = None) -> TargetView:
        """Some mip levels of a declared target; by default, all. Valid for this frame."""
        step = self.step
        declared = (each.resource for each in (*step.creates, *step.reads, *step.writes))
        if not isinstance(handle, Handle) or handle.resource not in declared:
            raise GraphError(
                f"pass {step.name!r} uses {handle!r} without declaring it; "
                "call its create(), read() or write() first"
            )
        if handle.resource not in self.targets:
            raise GraphError(f"pass {step.name!r} uses {handle!r}, which is optional and unread")
        return self.targets[handle.resource].view(first_level, levels)

    def destination(self, *handles: Handle | None) -> Output:
        given = [handle for handle in handles if handle]
        return self.into(*map(self.view, given)) if given[0].resource.spec else self.screen
