"""Finishes a view's heavy sets from the front layer back, and skips the chunks that are hidden.

Depth only gets nearer while a picture is finished. So if no sample of a chunk's box passes the
depth test at any moment, nothing of that chunk can show in the end.
"""

import math
from collections import deque
from collections.abc import Iterator
from itertools import count

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.drafts.box_queries import BOX_TRIANGLES, NO_COLORS, Asked, BoxQueries
from manymesh.render.drafts.instalments import ALL_COLORS, Instalments, Steps
from manymesh.render.draws.ranges import expand_runs, joined_runs
from manymesh.render.draws.table import PartDraw
from manymesh.render.frame import Frame
from manymesh.render.sets.set import RenderSet
from manymesh.render.sets.slots import LEAF_SLOTS
from manymesh.render.view import View
from manymesh.render.viewpoint import Viewpoint

_LEAST_CHUNK_PRIMITIVES, _MOST_CHUNKS = 2048, 8192
_MOST_TESTS, _TESTS_SHARE = 512, 0.25  # In a frame; and of its budget.
_GROUP_CHUNKS = 8
_FRAMES_AHEAD = 3  # An answer takes a frame or two.
_PATIENCE_FRAMES = 20  # After these, it draws what it has had no answer for.
_FRUITLESS_TESTS, _FRAMES_BETWEEN_TRIALS = 256, 2
_UNTESTED, _ASKED, _SHOWS, _GONE = range(4)


def peeled(queries: BoxQueries, out: Instalments, viewpoint: Viewpoint, frame: Frame) -> Steps:
    """A view's opaque draws. Their order, which decides between equal depths, is kept."""
    table, heavy = viewpoint.opaque, dict[float, RenderSet]()
    for each in viewpoint.planners if frame.options.culling else ():
        own = table.draws_of(each.rank)
        is_bounded = each.is_culled and not each.upkeep.is_unbounded
        if is_bounded and each.replica.bounds.leaf_slots > 1 and all(d.runs for d in own):
            heavy |= {each.rank: each} if sum(d.totals.sent for d in own) > out.budget else {}
    ranks = table.ranks
    first = min((ranks.index(rank) for rank in heavy), default=len(ranks))
    for at, (rank, draw) in enumerate(zip(ranks, table.draws, strict=True)):
        if at == first:  # Light draws that come later may hide much, as a wall does.
            for later_rank, later in zip(ranks[at:], table.draws[at:], strict=True):
                if later_rank not in heavy and later.totals.sent <= out.left // 2:
                    code = NO_COLORS + b"".join(later.state) + later.body + ALL_COLORS
                    out.add(code, later.totals.sent, later.totals.draw_calls)
        if rank not in heavy:
            yield from out.draw(draw)
        elif at == ranks.index(rank):
            own = [each for its, each in zip(ranks, table.draws, strict=True) if its == rank]
            chunks = _Chunks(heavy[rank], own, viewpoint.view, frame.reach_px)
            yield from _peel(queries, out, chunks)


def _peel(queries: BoxQueries, out: Instalments, chunks: "_Chunks") -> Steps:
    """Each frame takes the answers that have come, draws what shows, and asks some more."""
    asked: Asked = deque()
    ahead, fruitless, waited, mean_cost = 0, 0, 0, chunks.costs.mean()
    for number in count(1):
        answered, hidden = chunks.learn(*queries.answers(asked))
        out.done += float(chunks.costs[hidden].sum())
        fruitless = 0 if hidden else fruitless + answered
        most_tests = min(_MOST_TESTS, int(out.budget * _TESTS_SHARE) // BOX_TRIANGLES)
        keeps_up = most_tests * mean_cost > 2 * out.budget
        is_testing = (keeps_up or fruitless < _FRUITLESS_TESTS) and waited < _PATIENCE_FRAMES
        waited = 0 if answered or not asked else waited + 1
        # While tests find hidden chunks or hold nothing up, it pays to wait for the answers.
        waits = is_testing and bool(asked or answered)
        room = out.left - min(most_tests, max(ahead, 16)) * BOX_TRIANGLES
        for draw in chunks.take_draws(room, only_showing=waits):
            yield from out.draw(draw)
        if (chunks.states == _GONE).all():
            return
        # Only the next few frames' worth is tested, since later more will be hidden.
        showing = answered - len(hidden) + 1
        due = _FRAMES_AHEAD * out.budget - chunks.costs[chunks.states == _SHOWS].sum()
        ahead = math.ceil(due / mean_cost * (answered + 1) / showing) - len(asked)
        ahead = ahead if is_testing else 16 * (number % _FRAMES_BETWEEN_TRIALS == 0)
        tests = max(min(ahead, most_tests, out.left // BOX_TRIANGLES), 0)
        # Where little is hidden, a group's test would only delay those of its chunks.
        tested = chunks.take_tests(tests, by_groups=len(hidden) > answered / 2)
        queries.ask(out, chunks.boxes, tested, asked)
        yield


class _Chunks:
    """Those of one set that a view draws, from the front back, and what is known of each.

    The boxes of groups follow theirs. One test may rule out a group of which nothing is drawn yet.
    """

    def __init__(self, its: RenderSet, draws: list[PartDraw], view: View, reach_px: float) -> None:
        replica, sent = its.replica, sum(each.totals.sent for each in draws)
        used = replica.slots.used
        least = max(_LEAST_CHUNK_PRIMITIVES * replica.store.count / sent, used / _MOST_CHUNKS)
        size = max(1 << int(least).bit_length(), LEAF_SLOTS)
        self._pieces = [(each, *_pieces_of(each, size)) for each in draws]
        self._in_set = -(-used // size)
        costs = np.sum([np.bincount(of, cost, self._in_set) for _, of, _, cost in self._pieces], 0)
        numbers = np.flatnonzero(costs)
        from_eye = np.tile(np.subtract(replica.snapshot.origin, view.eye), 2)[:, None]
        boxes = replica.bounds.boxes(size).take(numbers, axis=1) + from_eye
        order = _front_first(boxes, view)
        self._numbers = numbers = numbers.take(order)
        self.costs: Array = costs.take(numbers)
        wholes = replica.bounds.boxes(size * _GROUP_CHUNKS) + from_eye
        boxes = np.hstack([boxes.take(order, axis=1), wholes])
        self.boxes, self._is_testable = _padded(boxes, view, reach_px)
        self.states = np.where(self._is_testable[: len(numbers)], _UNTESTED, _SHOWS)
        self._groups = len(numbers) + numbers // _GROUP_CHUNKS

    def learn(self, answered: list[int], hidden: list[int]) -> tuple[int, list[int]]:
        """Takes boxes. Returns how many chunks that settles, and which of them are newly hidden."""
        states, groups = self.states, self._groups
        states[np.isin(groups, answered) & (states == _ASKED)] = _UNTESTED
        members = np.flatnonzero(np.isin(groups, hidden)).tolist()
        answered, hidden = (
            [each for each in some if each < len(states)] + members for some in (answered, hidden)
        )
        states[answered] = np.maximum(states[answered], _SHOWS)
        hidden = [each for each in hidden if states[each] != _GONE]
        states[hidden] = _GONE
        return len(answered), hidden

    def take_draws(self, primitives: int, only_showing: bool) -> Iterator[PartDraw]:
        """Of the next chunks that fit, and at least one."""
        ready = np.flatnonzero(self.states == _SHOWS if only_showing else self.states < _GONE)
        batch = ready[: max(self.costs.take(ready).cumsum().searchsorted(primitives, "right"), 1)]
        self.states[batch], self._is_testable[self._groups.take(batch)] = _GONE, False
        is_drawn = np.zeros(self._in_set, bool)
        is_drawn[self._numbers.take(batch)] = True
        for draw, of_chunk, runs, costs in self._pieces:
            if (some := is_drawn.take(of_chunk)).any():
                yield _with_runs(draw, runs[some], int(costs[some].sum()))

    def take_tests(self, most: int, by_groups: bool) -> Array:
        """The boxes to ask about next."""
        states = self.states
        tested = np.flatnonzero(states == _UNTESTED)[:most]
        groups = self._groups.take(tested)
        goes_whole = self._is_testable.take(groups) & by_groups
        whole, tested = np.unique(groups[goes_whole]), tested[~goes_whole]
        states[np.isin(self._groups, whole) & (states == _UNTESTED)] = _ASKED
        states[tested], self._is_testable[groups] = _ASKED, False
        return np.append(whole, tested)


def _pieces_of(draw: PartDraw, size: int) -> tuple[Array, Array, Array]:
    """Its runs, cut wherever a chunk ends: the chunk, the run and the primitives of each piece."""
    firsts, counts = np.frombuffer(draw.runs, np.int32).reshape(-1, 2).T
    spans = np.column_stack([firsts // size, -(-(firsts + counts) // size) - firsts // size])
    chunks = expand_runs(spans)
    starts = np.maximum(chunks * size, firsts.repeat(spans[:, 1]))
    lengths = np.minimum(chunks * size + size, (firsts + counts).repeat(spans[:, 1])) - starts
    each = draw.vertices.mesh.primitives * draw.vertices.repeat
    return chunks, np.column_stack([starts, lengths]).astype(np.int32), lengths * float(each)


def _with_runs(draw: PartDraw, runs: Array, primitives: int) -> PartDraw:
    runs = joined_runs(runs)
    body = draw.setup.around(draw.vertices.any_code(runs))
    totals = draw.totals._replace(draw_calls=len(runs), sent=primitives)
    return draw._replace(body=body, totals=totals, runs=runs.tobytes())


def _front_first(boxes: Array, view: View) -> Array:
    """An order for boxes about the eye: by how many lie in front of each, in its part of the view.

    Those at the same depth keep their order, so a flat plot overlaps as it does when drawn whole.
    """
    centres, size = (boxes[:3] + boxes[3:]) / 2, np.median((boxes[3:] - boxes[:3]).max(axis=0))
    depths = np.einsum("i,in->n", view.forward, centres)
    if not size > 0:
        return np.arange(len(depths))
    clip = view.clip_from_eye
    places = clip[:2, :3] @ centres / np.linalg.norm(clip[:2, :3], axis=1, keepdims=True)
    if not view.orthographic:
        places *= np.median(abs(depths)) / np.maximum(depths, size)
    x, y = np.floor(places / size * 1.5).clip(-1e4, 1e4)
    steps = np.floor((depths - depths.min()) / size * 2)
    tiles = x * 30_000 + y
    order = np.lexsort((steps, tiles))
    tiles, steps, rows = tiles.take(order), steps.take(order), np.arange(len(order))
    is_new_tile = np.append(True, tiles[1:] != tiles[:-1])
    is_new_step = is_new_tile | np.append(True, steps[1:] != steps[:-1])
    in_front = np.empty(len(order), np.intp)
    in_front[order] = np.maximum.accumulate(rows * is_new_step) - np.maximum.accumulate(
        rows * is_new_tile
    )
    return np.argsort(in_front, kind="stable")


def _padded(boxes: Array, view: View, reach_px: float) -> tuple[Array, Array]:
    """By as far as a point, a line or rounding may reach; and which lie past the near plane."""
    farthest = np.linalg.norm(np.maximum(abs(boxes[:3]), abs(boxes[3:])), axis=0)
    # A point is also lifted towards the eye by its radius.
    pad = 1.5 * reach_px / view.px_per_unit(farthest) + farthest * 2.0**-18
    low, high, forward = boxes[:3] - pad, boxes[3:] + pad, np.array(view.forward)[:, None]
    nearest = np.minimum(low * forward, high * forward).sum(axis=0)
    return np.concatenate([low, high]), nearest > view.near + abs(view.near) / 100
