"""Which sets one view sees, and which of their leaves.

While the view moves in small steps, they are found with a margin of a few such steps, and serve
until it has moved past that. So most moves of the camera cull nothing.
"""

from manymesh.model.transform import Array
from manymesh.render.frame import Frame
from manymesh.render.sets.bounds import NO_LEAVES
from manymesh.render.sets.collection import Some
from manymesh.render.sets.overview import CUT, FEW_SETS, OUTSIDE, WHOLE
from manymesh.render.sets.planner import Planner
from manymesh.render.sets.runs import choose_levels
from manymesh.render.sets.set import RenderSet
from manymesh.render.view import Margin, View

# A margin draws a few instances more, so it is kept to a small part of the view.
_MOST_STEPS = 4.5
_MOST_TURN_RAD = 0.025
_MOST_TURN_WHILE_WHOLE_RAD = 0.1  # Drawing everything is right for any view, if wasteful.


class Sight:
    def __init__(self, is_widened: bool) -> None:
        """`is_widened` is for a view in which points and lines have a size."""
        self.partial: set[RenderSet] = set()  # Those that are not drawn whole.
        self._is_widened = is_widened
        self._culled: View | None = None  # The view that the leaves were found for.
        self._wider: View | None = None
        self._margin: Margin | None = None
        self._steps: list[View] = []  # The last two views.
        self._is_astray = True
        self._reach_px = 0.0
        self._verdicts: Array | None = None

    def strays(self, view: View, frame: Frame) -> bool:
        """Takes a new view. Returns whether the sets have to be culled again for it."""
        culled, self._steps = self._culled, [*self._steps[-1:], view]
        if culled is None or not frame.options.culling:
            return culled is None
        turn_rad, shift = view.margin_from(culled)
        has_new_edges = self._wider is not culled and view.lens != culled.lens
        most_turn_rad, most_shift = self._margin or (0, 0)
        self._is_astray = has_new_edges or turn_rad > most_turn_rad or shift > most_shift
        if self.partial:
            return self._is_astray
        return max(turn_rad, shift / frame.distance) > _MOST_TURN_WHILE_WHOLE_RAD

    def sets_to_cull(self, view: View, frame: Frame) -> Some:
        """Those that have changed, and those of which the view may now see another part."""
        overview, due = frame.sets.overview, frame.sets.to_cull
        moved = self._is_astray or frame.reach_px != self._reach_px
        if moved:
            self._follow(view, frame)
        assert self._wider
        before, self._verdicts = self._verdicts, None
        if frame.options.culling and len(overview.row_of) > FEW_SETS:
            self._verdicts = overview.verdicts(self._wider, self._margin)
        if self._verdicts is None or before is None or len(before) != len(self._verdicts):
            return dict.fromkeys(overview.row_of) if moved or self._verdicts is not before else due
        differs = self._verdicts != before
        if moved:
            differs |= self._verdicts == CUT
        others = map(overview.sets.__getitem__, differs.nonzero()[0].tolist())
        return due | dict.fromkeys(filter(None, others))

    def cull(self, planner: Planner, frame: Frame) -> bool:
        """Returns whether it has found other leaves."""
        render_set, sets, verdict = planner.set, frame.sets, CUT
        replica, before = render_set.replica, planner.leaves
        is_unbounded = replica.bounds.stale or render_set.upkeep.is_unbounded
        if is_unbounded or not (frame.options.culling and render_set.is_culled):
            verdict = WHOLE
        elif self._verdicts is not None:
            verdict = self._verdicts.item(sets.overview.row_of[render_set])
        if verdict != CUT:
            planner.show(NO_LEAVES if verdict == OUTSIDE else None)
        else:
            assert self._wider
            planner.cull(self._wider, self._margin)
        leaves = planner.leaves
        if leaves is None or replica.bounds.box is None:
            self.partial.discard(render_set)
        else:
            self.partial.add(render_set)
            if len(leaves) and render_set.upkeep.wants_order(replica, self._wider or frame.view):
                sets.note_searched(render_set)
        if render_set.detail:  # Levels, like culling, need near instances in near slots.
            sets.note_searched(render_set)
        if len(render_set.models) > 1 and (leaves is None or len(leaves)):
            version = replica.tags.version
            choose_levels(render_set, leaves, frame.view)
            if version != replica.tags.version:
                sets.to_draw[render_set] = None
        return leaves is not before

    def _follow(self, view: View, frame: Frame) -> None:
        self._margin = None
        if len(self._steps) == 2:
            turn_rad, shift = self._steps[1].margin_from(self._steps.pop(0))
            step_rad = max(turn_rad, shift / frame.distance)
            if 0 < step_rad <= _MOST_TURN_RAD / 2:
                steps = min(_MOST_STEPS, _MOST_TURN_RAD / step_rad)
                self._margin = Margin(turn_rad * steps, shift * steps)
        self._culled = self._wider = view
        if frame.reach_px and self._is_widened:
            # By how far a point or a line may reach into the picture from outside it.
            self._wider = view.through(0, 0, 1 / (1 + 2 * frame.reach_px / min(view.size_px)))
        self._is_astray, self._reach_px = False, frame.reach_px
