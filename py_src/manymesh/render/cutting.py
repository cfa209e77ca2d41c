"""Tells a view's shaders of the planes, and names the modules that cut by them."""

from collections.abc import Sequence
from operator import mul, sub

from manymesh.gpu.block import UniformBlock
from manymesh.gpu.block_buffer import BlockBuffer
from manymesh.gpu.device import Device
from manymesh.gpu.module import Module
from manymesh.render.shading.composer import FROM_EYE
from manymesh.scene.camera import Vector
from manymesh.scene.cuts import MOST_CUTS, Plane

# Of the camera's distance. What lies on a plane stays, though float32 blurs it by less than this.
SLACK = 2e-6

_BLOCK = UniformBlock(
    "Cuts",
    mm_cuts=f"vec4[{MOST_CUTS}]",  # Each normal, and the eye's height along it.
    mm_cutting="vec4",  # How many cut surfaces, which come first; how many there are; the slack.
)
_PLANES = Module("cut/planes.glsl", blocks=(_BLOCK,))
_PLACED = Module("cut/placed.glsl", only_with="placed")
_WHOLE = (Module("cut/whole.glsl", needs=(_PLANES, _PLACED)),)
_CAP = Module("cut/cap.glsl", needs=(_PLANES, FROM_EYE))
# Lifted towards the light, a cap would lie in its own shade.
_UNLIFTED = Module("unlifted caps", "#slot surface\nmm_cap_lift = 0.0;", only_with="depth only")
_SURFACES = (
    Module("cut/sphere.glsl", needs=(_CAP,), only_with="impostor"),
    Module("cut/solid.glsl", needs=(_CAP, _PLACED), only_with="capped"),
    Module("cut/back_faces.glsl", needs=(_CAP,), only_with="capped and one-sided"),
    Module("cut/surface.glsl", needs=(_CAP,), gives=("cut surfaces",)),
    _UNLIFTED,
)


def modules_for(planes: Sequence[Plane]) -> tuple[Module, ...]:
    wholes = {each.whole for each in planes}
    return _WHOLE * (True in wholes) + _SURFACES * (False in wholes)


class PlanesBlock(BlockBuffer):
    """Each viewpoint has its own, since the planes are measured from its eye."""

    def __init__(self, device: Device) -> None:
        super().__init__(device, _BLOCK)

    def follow(self, planes: Sequence[Plane], eye: Vector, distance: float) -> bool:
        """Returns whether the planes have changed."""
        before, source = self.source, (planes, eye, distance)
        if source != before:
            rows = [0.0] * 4 * MOST_CUTS
            for place, (point, normal, _) in enumerate(sorted(planes, key=lambda p: p.whole)):
                rows[4 * place : 4 * place + 4] = (
                    *normal,
                    sum(map(mul, normal, map(sub, eye, point))),
                )
            surfaces = sum(not each.whole for each in planes)
            self.set(mm_cuts=rows, mm_cutting=(surfaces, len(planes), SLACK * distance, 0))
            self.send(source)
        return not (isinstance(before, tuple) and before[0] == planes)
