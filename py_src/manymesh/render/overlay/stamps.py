"""Makes the quads of a stamp once, and after that only moves them."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manymesh.render.overlay.quads import QUAD_FLOATS, Canvas, QuadRun, build_quads
from manymesh.render.overlay.typeset import Typesetter
from manymesh.scene.overlay.elements import Stamped


def stamped_quads(
    stamps: Sequence[Stamped], canvas: Canvas, typesetter: Typesetter
) -> tuple[NDArray[np.float32], list[QuadRun]]:
    """As `build_quads`. It is plain Python, since NumPy's calls would cost more than the work."""
    joined, generation = array("f"), typesetter.atlas.generation
    runs: list[list[Any]] = []
    for stamp, x_px, y_px in stamps:
        if not stamp.built or stamp.built[0] != generation:
            made, own_runs = build_quads(stamp.elements, canvas._replace(cuts=False), typesetter)
            stamp.built = generation, array("f", made.tobytes()), own_runs
        _, quads, own_runs = stamp.built
        start = len(joined)
        joined += quads
        for at in range(start, len(joined), QUAD_FLOATS):
            joined[at] += x_px
            joined[at + 1] += y_px
        for content, first, length in own_runs:
            if runs and runs[-1][0] is content:
                runs[-1][2] += length
            else:
                runs.append([content, start // QUAD_FLOATS + first, length])
    shape = len(joined) // QUAD_FLOATS, QUAD_FLOATS
    return np.ndarray(shape, np.float32, joined), [QuadRun(*run) for run in runs]
