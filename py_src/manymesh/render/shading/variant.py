"""How a pass draws, and how one part is drawn in it."""

from typing import NamedTuple, Protocol

from manymesh.gpu.layout import Layout
from manymesh.gpu.module import Module

_SRGB = Module("output/srgb.glsl", unless="srgb")
_SELECTED = Module("output/selected.glsl", only_with="mm_selected")
COLOR = Module("output/color.glsl", needs=(_SRGB, _SELECTED), gives=("picture",))
DEPTH = Module("output/depth.glsl", gives=("depth only",))


class _Part(Protocol):
    @property
    def casts_shadow(self) -> bool: ...


class Style(NamedTuple):
    """What the draws of one pass have in common.

    An effect's `light` statements run before the material's, and its `output` ones after all light.
    """

    effects: tuple[Module, ...]
    view_mode: str | None
    instancing: bool
    output: Module = COLOR
    multisampled: bool = False  # Its target is known to be so.
    cuts: tuple[Module, ...] = ()

    @property
    def depth_only(self) -> bool:
        return self.output is DEPTH

    @property
    def pass_samplers(self) -> tuple[str, ...]:
        """They have the first texture units, in every program of the pass."""
        return tuple(name for each in self.effects for name in each.pass_samplers)

    @property
    def tells_instances_apart(self) -> bool:
        """Whether its shaders read the serial and the set's number."""
        return any("identity" in each.gives for each in self.effects)

    def unit(self, sampler: str) -> int:
        return self.pass_samplers.index(sampler)

    def draws(self, part: _Part) -> bool:
        return self.output is not DEPTH or part.casts_shadow


class Variant(NamedTuple):
    """How one part is drawn in one pass."""

    layout: Layout  # Of the instances.
    style: Style
    mirrored: bool = False
    deformers: tuple[Module, ...] = ()
    placed: bool = False  # The shader reads the part's placements from their table.
    placed_colors: bool = False  # That table has colours too.
    listed: bool = False
    blended: bool = False
    per_object: bool = False
    back_first: bool = False  # Its buffers hold each triangle twice; see MeshBuffers.
    capped: bool = False  # Its back faces draw the caps of cuts.
