"""What an effect can do to a picture. `scene/effects.py` names the class of each setting."""

from collections.abc import Sequence
from importlib import import_module

from manymesh.gpu.block import UniformBlock
from manymesh.gpu.block_buffer import BlockBuffer
from manymesh.gpu.device import Device
from manymesh.gpu.module import Module
from manymesh.render.effects.context import PassContext
from manymesh.render.effects.graph import Handle
from manymesh.render.effects.plan import Needs, Plan
from manymesh.render.frame import Frame
from manymesh.render.view import View
from manymesh.render.viewpoint import Viewpoint
from manymesh.scene.camera import Camera


class Effect:
    """A picture has one for as long as its setting is on. Override what you need."""

    block: UniformBlock | None = None  # Its values are in `self.uniforms`.
    modules: tuple[Module, ...] = ()  # What it adds to the meshes' shaders.
    mesh_reads: Sequence[Handle] = ()  # The targets that those read.
    viewpoints: Sequence[Viewpoint] = ()  # From which it draws the scene itself.
    gathers = False  # It adds up frames at rest, so it must `look` whenever the picture changes.

    def __init__(self, device: Device) -> None:
        self.device = device
        if self.block:
            self.uniforms = BlockBuffer(device, self.block)

    def aim(self, needs: Needs) -> object:
        """Adds to `needs`. Returns whatever else the declaration of its passes depends on."""

    def before_meshes(self, plan: Plan) -> None:
        """Declares the passes whose targets the meshes read."""

    def behind_glass(self, plan: Plan) -> None:
        """Declares the passes that draw among the opaque meshes, with `plan.draw_over`."""

    def after_meshes(self, plan: Plan) -> None:
        """Declares the passes that work on the whole picture. They need `needs.offscreen`."""

    def look(self, frame: Frame, camera: Camera, view: View) -> object:
        """Follows the camera and the light: sends `uniforms`, and aims `viewpoints`.

        Its passes are recorded again when this returns something new, or a setting changes.
        """

    def bind(self, context: PassContext) -> None:
        """Binds what its shader code reads."""
        if self.block:
            self.uniforms.bind(context.recording)

    def forget_draws(self) -> None:
        for viewpoint in self.viewpoints:
            viewpoint.release()
        self.viewpoints = ()

    def release(self) -> None:
        self.forget_draws()
        if self.block:
            self.uniforms.release()


def effect_named(path: str, device: Device) -> Effect:
    """A path that starts with a dot is within this package."""
    module, _, name = path.rpartition(".")
    effect: Effect = getattr(import_module(module, __package__), name)(device)
    return effect
