"""Finishes a view's heavy sets from the front layer back, and skips the chunks that are hidden.

Depth only gets nearer while a picture is finished. So if no sample of a chunk's box passes the
depth test at any moment, nothing of that chunk can show in the end.
"""

import math
from collections import deque

import numpy as np

from manymesh.gl import constants as C
from manymesh.gl.commands import encode
from manymesh.gpu.device import Device
from manymesh.gpu.pipeline import Pipeline
from manymesh.model.transform import Array
from manymesh.render.drafts.instalments import ALL_COLORS, Instalments, Steps
from manymesh.render.draws.ranges import expand_runs, joined_runs
from manymesh.render.draws.table import PartDraw
from manymesh.render.frame import Frame
from manymesh.render.sets.set import RenderSet
from manymesh.render.sets.slots import LEAF_SLOTS
from manymesh.render.view import View
from manymesh.render.viewpoint import Viewpoint

_NO_COLORS = encode.colorMask(False, False, False, False)
_BOX_TRIANGLES = 12
_LEAST_CHUNK_PRIMITIVES, _MOST_CHUNKS = 2048, 8192
_MOST_TESTS, _TESTS_SHARE = 512, 0.25  # In a frame; and of its budget.
_GROUP_CHUNKS = 8
_FRAMES_AHEAD = 3  # An answer takes a frame or two.
_PATIENCE_FRAMES = 20  # After these, it draws what it has had no answer for.
_FRUITLESS_TESTS, _FRAMES_BETWEEN_TRIALS = 256, 2
_UNTESTED, _ASKED, _SHOWS, _GONE = range(4)


class Peeling:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._queries: list[int] = []
        self._free: list[int] = []

    def restart(self) -> None:
        self._free = [*self._queries]

    def release(self) -> None:
        while self._queries:
            self._device.delete(self._queries.pop())

    def draw(self, out: Instalments, viewpoint: Viewpoint, frame: Frame) -> Steps:
        """Its opaque draws. Their order, which decides between equal depths, is kept."""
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
                        code = _NO_COLORS + b"".join(later.state) + later.body + ALL_COLORS
                        out.add(code, later.totals.sent, later.totals.draw_calls)
            if rank not in heavy:
                yield from out.draw(draw)
            elif at == ranks.index(rank):
                own = [each for its, each in zip(ranks, table.draws, strict=True) if its == rank]
                yield from self._peel(out, heavy[rank], own, viewpoint.view, frame.reach_px)

    def _peel(
        self, out: Instalments, its: RenderSet, draws: list[PartDraw], view: View, reach_px: float
    ) -> Steps:
        used, sent = its.replica.slots.used, sum(each.totals.sent for each in draws)
        least = max(_LEAST_CHUNK_PRIMITIVES * its.replica.store.count / sent, used / _MOST_CHUNKS)
        size = max(1 << int(least).bit_length(), LEAF_SLOTS)
        pieces = [_pieces_of(each, size) for each in draws]
        costs = sum(np.bincount(of, cost, -(-used // size)) for of, _, cost in pieces)
        chunks = np.flatnonzero(costs)
        from_eye = np.tile(np.subtract(its.replica.snapshot.origin, view.eye), 2)[:, None]
        boxes = its.replica.bounds.boxes(size).take(chunks, axis=1) + from_eye
        order = _front_first(boxes, view)
        chunks, costs = chunks.take(order), np.take(costs, chunks.take(order))
        # The boxes of groups follow. One test may rule out a group of which nothing is drawn yet.
        wholes, count = its.replica.bounds.boxes(size * _GROUP_CHUNKS) + from_eye, len(chunks)
        boxes = np.hstack([boxes.take(order, axis=1), wholes])
        boxes, is_testable = _padded(boxes, view, reach_px)
        states = np.where(is_testable[:count], _UNTESTED, _SHOWS)
        groups, is_whole = count + chunks // _GROUP_CHUNKS, is_testable
        asked: deque[tuple[int, int]] = deque()
        ahead, fruitless, waited, number = 0, 0, 0, 0
        while True:
            answered, hidden = self._answers(asked)
            states[np.isin(groups, answered) & (states == _ASKED)] = _UNTESTED
            members = np.flatnonzero(np.isin(groups, hidden)).tolist()
            answered, hidden = (
                [each for each in some if each < count] + members for some in (answered, hidden)
            )
            states[answered] = np.maximum(states[answered], _SHOWS)
            hidden = [each for each in hidden if states[each] != _GONE]
            states[hidden] = _GONE
            out.done += float(costs[hidden].sum())
            fruitless = 0 if hidden else fruitless + len(answered)
            most_tests = min(_MOST_TESTS, int(out.budget * _TESTS_SHARE) // _BOX_TRIANGLES)
            keeps_up = most_tests * costs.mean() > 2 * out.budget
            is_testing = (keeps_up or fruitless < _FRUITLESS_TESTS) and waited < _PATIENCE_FRAMES
            waited = 0 if answered or not asked else waited + 1
            # While tests find hidden chunks or hold nothing up, it pays to wait for the answers.
            waits = is_testing and (asked or answered)
            ready = np.flatnonzero(states == _SHOWS if waits else states < _GONE)
            room = out.left - min(most_tests, max(ahead, 16)) * _BOX_TRIANGLES
            batch = ready[: max(costs.take(ready).cumsum().searchsorted(room, "right"), 1)]
            states[batch], is_drawn = _GONE, np.zeros(-(-used // size), bool)
            is_drawn[chunks.take(batch)], is_whole[groups.take(batch)] = True, False
            for draw, (of_chunk, runs, own_costs) in zip(draws, pieces, strict=True):
                if (some := is_drawn.take(of_chunk)).any():
                    yield from out.draw(_with_runs(draw, runs[some], int(own_costs[some].sum())))
            if (states == _GONE).all():
                return
            untested, number = np.flatnonzero(states == _UNTESTED), number + 1
            # Only the next few frames' worth is tested, since later more will be hidden.
            showing = len(answered) - len(hidden) + 1
            due = _FRAMES_AHEAD * out.budget - costs[states == _SHOWS].sum()
            ahead = math.ceil(due / costs.mean() * (len(answered) + 1) / showing) - len(asked)
            ahead = ahead if is_testing else 16 * (number % _FRAMES_BETWEEN_TRIALS == 0)
            tested = untested[: max(min(ahead, most_tests, out.left // _BOX_TRIANGLES), 0)]
            its_group = groups.take(tested)
            # Where little is hidden, a group's test would only delay those of its chunks.
            goes_whole = is_whole.take(its_group) & (len(hidden) > len(answered) / 2)
            whole, tested = np.unique(its_group[goes_whole]), tested[~goes_whole]
            self._ask(out, boxes, np.append(whole, tested), asked)
            states[np.isin(groups, whole) & (states == _UNTESTED)] = _ASKED
            states[tested], is_whole[its_group] = _ASKED, False
            yield

    def _answers(self, asked: deque[tuple[int, int]]) -> tuple[list[int], list[int]]:
        """The chunks whose tests have come back, and those of them that are hidden."""
        ask, answered, hidden = self._device.gl.getQueryParameter, [], []
        while asked and ask(asked[0][0], C.QUERY_RESULT_AVAILABLE):
            query, chunk = asked.popleft()
            answered.append(chunk)
            hidden += [chunk] * (ask(query, C.QUERY_RESULT) == 0)
            self._free.append(query)
        return answered, hidden

    def _ask(
        self, out: Instalments, boxes: Array, chunks: Array, asked: deque[tuple[int, int]]
    ) -> None:
        if not len(chunks):
            return
        device, kind = self._device, C.ANY_SAMPLES_PASSED
        program = device.program("box.vert", "box.frag")
        code = encode.useProgram(program.handle) + encode.bindVertexArray(device.no_attributes)
        code += Pipeline(program, depth_write=False, cull=False).state_code + _NO_COLORS
        draw = encode.drawArraysInstanced(C.TRIANGLE_STRIP, 0, _BOX_TRIANGLES + 2, 1)
        for chunk, box in zip(chunks.tolist(), boxes.take(chunks, axis=1).T.tolist(), strict=True):
            if not self._free:
                self._queries.append(device.create("Query"))
                self._free.append(self._queries[-1])
            asked.append((query := self._free.pop(), chunk))
            code += program.uniform("low", box[:3]) + program.uniform("high", box[3:])
            code += encode.beginQuery(kind, query) + draw + encode.endQuery(kind)
        out.add(code + ALL_COLORS, len(chunks) * _BOX_TRIANGLES, len(chunks))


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
