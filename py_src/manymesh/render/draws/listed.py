"""Listed draws: a shader finds its instance in a list, and fetches that record from textures.

That frees a draw from the order of the buffers, so one multi-draw can take any meshes in any order.
The list starts with each draw's first entry. An entry is a record's index and a placement's.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from manymesh.gl.commands import encode
from manymesh.gpu.geometry import MeshBuffers, VertexArray
from manymesh.gpu.table import Scratch
from manymesh.model.transform import Array
from manymesh.render.draws.encoding import Setup
from manymesh.render.draws.ranges import expand_runs, merge_rows
from manymesh.render.draws.table import PartDraw, Totals, code_after

_MOST_MULTI_DRAWS = 64  # Each takes a Python step. Past this, a table of single draws is cheaper.


class Way(NamedTuple):
    """The state of some listed draws."""

    setup: Setup
    vertices: VertexArray
    code: bytes  # Binds the textures, and sets any other uniforms.


def write_list(scratch: Scratch, firsts: Array, records: Array, placements: Array | int) -> int:
    """`firsts` says where each draw starts in the other two. Returns the texture."""
    entries = np.empty((len(firsts) + len(records), 2), np.uint32)
    draws, instances = entries[: len(firsts)], entries[len(firsts) :]
    draws[:, 0], draws[:, 1] = firsts + len(firsts), 0
    instances[:, 0], instances[:, 1] = records, placements
    return scratch.write(entries)


def listed_draws(
    scratch: Scratch,
    ways: Mapping[int, Way],
    way_of_draw: Array,
    ranges: Array,
    counts: Array,
) -> list[PartDraw]:
    """In order: each draw has a way, a range of indices as (count, offset), and its instances."""
    blanks = {key: way.setup.draw(way.vertices, b"", 0, 0, way.code) for key, way in ways.items()}
    spans = merge_rows(np.arange(len(counts)), way_of_draw[1:] != way_of_draw[:-1])
    shapes = np.ones((max(ways) + 1, 2), np.int64)
    for key, mesh in zip(ways, map(_mesh, ways.values()), strict=True):
        shapes[key] = 1 + mesh.back_first, mesh.index_count // mesh.primitives
    sides, corners = shapes.take(way_of_draw, axis=0).T
    sent = ranges[:, 0] // corners * counts
    if scratch.device.has_multi_draw and len(spans) <= _MOST_MULTI_DRAWS:
        draws, calls = [], len(spans)
        for first, length in spans.tolist():
            key, some = way_of_draw.item(first), slice(first, first + length)
            body = ways[key].setup.program.uniform("mm_first_draw", (first,))
            body += encode.multiDrawElementsInstancedWEBGL(
                _mesh(ways[key]).mode,
                ranges[some, 0],
                _mesh(ways[key]).index_type,
                ranges[some, 1],
                counts[some],
            )
            totals = Totals(sent=int(sent[some].sum()))
            draws.append(blanks[key]._replace(body=ways[key].setup.around(body), totals=totals))
    else:
        body, calls = _one_by_one(ways, blanks, way_of_draw, ranges, counts), len(counts)
        first = way_of_draw.item(0)  # Only translucent draws have several ways.
        totals = Totals(sent=int(sent.sum()))
        draws = [blanks[first]._replace(body=ways[first].setup.around(body), totals=totals)]
    triangles = int((ranges[:, 0] // (3 * sides) * counts).sum())
    hooked, timed = map(sum, zip(*(way.setup.hooks for way in ways.values()), strict=True))
    totals = Totals(calls, int(counts.sum()), triangles, hooked, timed, draws[0].totals.sent)
    draws[0] = draws[0]._replace(totals=totals)
    return draws


def _one_by_one(
    ways: Mapping[int, Way],
    blanks: Mapping[int, PartDraw],
    way_of_draw: Array,
    ranges: Array,
    counts: Array,
) -> bytes:
    """Copies a pattern for each change from one way to the next, and fills in the numbers."""
    base = max(ways) + 1
    changes = np.concatenate([way_of_draw[:1], way_of_draw[:-1]]) * np.int64(base) + way_of_draw
    distinct, pattern_of_draw = np.unique(changes, return_inverse=True)
    patterns = []
    for before, key in (divmod(change, base) for change in distinct.tolist()):
        first_draw = ways[key].setup.program.uniform("mm_first_draw", (0,))
        mesh = _mesh(ways[key])
        draw = encode.drawElementsInstanced(mesh.mode, 0, mesh.index_type, 0, 0)
        patterns.append(code_after(blanks[before], blanks[key]) + first_draw + draw)
    lengths = np.array([len(pattern) // 4 for pattern in patterns])
    runs = np.column_stack([lengths.cumsum() - lengths, lengths]).take(pattern_of_draw, axis=0)
    words = np.frombuffer(b"".join(patterns), np.int32).take(expand_runs(runs))
    ends = runs[:, 1].cumsum()
    # The draw is its command, mode, count, type, offset and instances. Before it is the uniform.
    words[ends - 7], words[ends - 1] = np.arange(len(counts)), counts
    words[ends - 4], words[ends - 2] = ranges.T
    return words.tobytes()


def _mesh(way: Way) -> MeshBuffers:
    assert way.vertices.mesh
    return way.vertices.mesh
