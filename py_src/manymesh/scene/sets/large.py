"""What a set of millions needs, so that no step of its opening takes long."""

from dataclasses import dataclass

import numpy as np

from manymesh.model.transform import Array

PIECE_ROWS = 1 << 18  # As many as one step takes on.
LARGE_ROWS = 1 << 19  # More than this go in pieces.
MEDIUM_ROWS = 1 << 15  # Many sets of more than this add up to a large one.
SAMPLE_ROWS = 1 << 16
GPU_BYTES = 1 << 27  # Any GPU has room for less.

page_bytes = 4 * 2**30  # All that 32-bit WebAssembly can address. A small device's page lowers it.

_MIXER = np.uint32(2654435761)


@dataclass
class Arrival:
    """How far a set has got whose values cross in pieces. The rest hold those of its first row."""

    step: int  # Of the sample that came first.
    forms: object  # Those of its columns.
    sampled: Array  # Its cells, with those of the outline.
    cells: int = 0  # All before this one have come since.

    def has(self, cells: Array) -> Array:
        return (cells < self.cells) | np.isin(cells, self.sampled)


def sample_step(rows: int) -> int:
    return max(rows // SAMPLE_ROWS, 2)


def sample_of(start: int, stop: int, step: int) -> Array:
    """Those of a sample that lie in a range: one row in each run of `step`, counted from 0.

    It is at a scattered place in its run, or the sample of a grid would be a few lines. Files
    depend on which, so docs/saving.md has this rule.
    """
    runs = np.arange(start // step, -(-stop // step))
    mixed: Array = runs.astype(np.uint32) * _MIXER
    mixed = (mixed ^ mixed >> 15) * _MIXER >> 16
    rows: Array = runs * step + (mixed % step).astype(np.intp)
    return rows[(rows >= start) & (rows < stop)]
