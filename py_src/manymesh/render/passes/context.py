"""What the built-in passes draw from, and record into."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from manymesh.gpu.block_buffer import BlockBuffer
from manymesh.gpu.device import Device
from manymesh.gpu.recording import Recording
from manymesh.gpu.target_pool import TargetPool
from manymesh.render.frame import Output
from manymesh.render.passes.graph import GraphError, Handle, Pass, Resource
from manymesh.render.passes.settings import Settings
from manymesh.render.viewpoint import Viewpoint
from manymesh.scene.effects import Effects

if TYPE_CHECKING:
    from manymesh.gpu.target import Target, TargetView


class Attachments(NamedTuple):
    """What the mesh passes draw into. The screen is a `color` that brings its own depth."""

    color: Handle
    glow: Handle | None = None
    depth: Handle | None = None

    def written_by(self, step: Pass) -> Attachments:
        color, glow, depth = self
        return Attachments(
            step.write(color), glow and step.write(glow), depth and step.write(depth)
        )


class Easel(NamedTuple):
    """A recording, with what it takes to record draws into targets."""

    device: Device
    pool: TargetPool
    recording: Recording


class PassInputs(NamedTuple):
    """All that a picture's recordings depend on. While it stays equal, they are replayed."""

    settings: Settings
    output: Output
    effects: Effects
    meshes: dict[frozenset[str], Viewpoint]  # By the defines of their pass.
    casters: list[Viewpoint]  # One for each cascade.
    blocks: dict[str, BlockBuffer]  # By name.
    has_stars: bool
    rehearsal: bool


@dataclass(frozen=True)
class PassContext:
    """One pass while it is recorded. It reaches only the targets that the pass declared."""

    step: Pass
    easel: Easel
    inputs: PassInputs
    targets: dict[Resource, Target]

    def view(self, handle: Handle, first_level: int = 0, levels: int | None = None) -> TargetView:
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
        if given[0].resource.spec is None:
            return self.inputs.output
        views = [self.view(handle) for handle in given]
        return Output(self.easel.pool.framebuffer(views), (0, 0, *views[0].size))
