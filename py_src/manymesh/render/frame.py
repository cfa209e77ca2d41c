"""What the stages of a frame share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from manymesh.gpu.module import Module
from manymesh.gpu.recording import Viewport
from manymesh.render.sets.collection import RenderSets
from manymesh.render.sets.planner import Planner
from manymesh.render.stats import FrameStats
from manymesh.render.view import ORIGIN, View
from manymesh.scene.contents import Contents, Skipped
from manymesh.scene.overlay.elements import Rect
from manymesh.scene.scene import Scene

if TYPE_CHECKING:
    from manymesh.render.sets.queued import Placed
    from manymesh.scene.cuts import Plane

NO_VIEW = View(ORIGIN, np.eye(4))
_VIEW_MODES = (None, "path", "batch", "uploads")


class Options(NamedTuple):
    """The renderer's settings, as they were when the frame began."""

    width_px: int
    height_px: int
    upload_budget: int | None
    instancing: bool
    culling: bool
    shared: bool
    pixel_ratio: float
    view_mode: str | None
    draw_budget: int | None

    @property
    def ways(self) -> tuple[object, ...]:
        """Those that every draw depends on."""
        return self.instancing, self.culling, self.view_mode

    def checked(self) -> "Options":
        size = width, height = self[:2]
        if not (width >= 1 and height >= 1 and width == int(width) and height == int(height)):
            raise ValueError(f"size must be two positive whole numbers of pixels; got {size}")
        if self.upload_budget is not None and not self.upload_budget >= 1:
            raise ValueError(
                f"the upload budget of {self.upload_budget} bytes is below one record; "
                "None turns the budget off"
            )
        if (budget := self.draw_budget) is not None and not (
            isinstance(budget, Real) and budget >= 0
        ):
            raise ValueError(
                "draw_budget must be a number of triangles and points, or 0 for no limit; "
                f"got {budget!r}"
            )
        if budget and self.shared:
            raise ValueError(
                "a shared context cannot have a draw_budget: its host draws each frame afresh"
            )
        if self.view_mode not in _VIEW_MODES:
            raise ValueError(f"view_mode is {self.view_mode!r}; choose from {_VIEW_MODES}")
        return self._replace(instancing=bool(self.instancing))


class Allowance(NamedTuple):
    """The triangles and points that a frame may draw, and what a draft may give up besides."""

    whole: float  # A picture of no more is drawn at once.
    draft: float
    instalment: float  # With 0, a draft stays for now.
    effects_off: tuple[str, ...] = ()
    resolution: float = 1.0
    keeps_screen: bool = False  # It shows the last picture for as long as nothing is drawn on it.


Step = Literal["whole", "draft", "instalment", "nothing"]


class Work(NamedTuple):
    """What a frame drew, for whoever chooses the allowance."""

    kind: Step
    primitives: int
    packing_s: float  # That it took to sort and to sample.
    grain_px: float = 0.0  # In CSS pixels, below which a draft gave up detail.
    compiles: int = 0  # Of programs, so far.
    allocated_bytes: int = 0  # Of new buffers.


class Output(NamedTuple):
    """Where a picture goes."""

    framebuffer: int
    viewport: Viewport

    @property
    def size_px(self) -> tuple[int, int]:
        return self.viewport[2:]


class GridPatch(NamedTuple):
    """The part of the grid that the main view may see, as the values of its uniform block."""

    grid_origin: tuple[float, ...]  # Where two lines cross.
    grid_u_step: tuple[float, ...]  # From there to the next crossings.
    grid_v_step: tuple[float, ...]
    grid_cells: tuple[float, ...]  # The least and the most steps along u and v.
    grid_color: tuple[float, ...]  # In sRGB.


@dataclass(slots=True, kw_only=True, eq=False)
class Frame:
    """It lasts from frame to frame, and each stage renews its own part."""

    scene: Scene
    contents: Contents
    sets: RenderSets
    uniforms: dict[int, dict[str, Any]]  # The materials' tables that were edited.
    options: Options
    output: Output
    number: int = 0
    due: int = 0
    unfinished: int = 0  # What is due in the next frame.
    time: float = 0.0  # The scene's, when it was drawn.
    view: View = NO_VIEW  # The main camera's, which also decides the levels of detail.
    distance: float = 1.0  # From its eye to its target.
    stats: FrameStats = field(default_factory=FrameStats)
    placed: Sequence["Placed"] = ()  # The queued calls.
    skipped: list[Skipped] = field(default_factory=list)
    new_planners: list[Planner] = field(default_factory=list)
    reach_px: float = 0.0  # How far a point or a line may show beyond its bounds.
    grid: GridPatch | None = None
    planes: Sequence["Plane"] = ()  # Of the scene's cuts.
    cuts: tuple[Module, ...] = ()  # What those add to every view's shaders.
    covered: Sequence[Rect] = ()  # Where guides hide the scene, in CSS pixels.
    rehearsal: bool = False  # Builds and uploads everything, but draws no mesh.
    allowance: Allowance | None = None
    loose_limit: float = 0  # If more instances than that have to be sorted, it is `too_loose`.
    is_too_loose: bool = False
    packing_s: float = 0.0
    is_refining: bool = False  # It repeats a frame whose queue and overlay the scene has let go.
    # A picture is unfinished while either has an entry: a name, and a progress from 0 to 1. Whoever
    # makes one takes it out again, and until then keeps a flag up in `unfinished`.
    awaited: dict[str, float] = field(default_factory=dict)  # What there is to draw, if it is late.
    gathering: dict[str, float] = field(default_factory=dict)  # Effects that add up frames.
    # These two are kept only while an effect `gathers`, or there are drafts.
    is_still: bool = False  # Nothing that the picture shows has changed since the last frame.
    picture_version: int = 0  # Goes up whenever something has.

    def is_covered(self, x: float, y: float) -> bool:
        return any(left <= x < left + w and top <= y < top + h for left, top, w, h in self.covered)
