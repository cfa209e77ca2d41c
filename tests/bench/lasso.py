"""The `select` row: a lasso of 50 corners around a tenth of 1,000,000 points."""

import json
from statistics import median

import numpy as np
from contest import OURS
from stage import SIZE_PX

PLAIN_LOOP = "A plain JS loop"
PARAMS = {"work": "points", "count": 1_000_000, "turning": False}
CORNERS, RADIUS_PX, LASSOS = 50, 27.3, 12

# A frame follows each, untimed and without its draw calls, as one would in the page.
_TIME = """async (lassos) => {
  const samples = [];
  for (const lasso of lassos) {
    const start = performance.now();
    const count = await (window.manymesh ?? window.peer).select(lasso);
    samples.push([performance.now() - start, count]);
    await bench.warmUp(1, Infinity);
  }
  return samples;
}"""


def lassos():
    """Wavy rings, each in another place, so that every one changes the selection."""
    angles = np.linspace(0, 2 * np.pi, CORNERS, endpoint=False)
    rings = [
        RADIUS_PX * (1 + 0.15 * np.sin(5 * angles + turn)) * np.exp(1j * angles) + 20 * np.cos(turn)
        for turn in np.linspace(0, 2 * np.pi, LASSOS, endpoint=False)
    ]
    return (np.array(rings).view(float).reshape(LASSOS, -1, 2) + np.divide(SIZE_PX, 2)).tolist()


def measure(stage, effort):
    """Each engine's median ms for a lasso, and the median number of points that one takes."""
    engines = [stage.ours(OURS, "cubes_workload", PARAMS)]
    engines.append(stage.peer(PLAIN_LOOP, {"module": "lasso", **PARAMS}))
    run, samples = f"({_TIME})({json.dumps(lassos())})", {each.name: [] for each in engines}
    for engine in engines:
        engine.warm_up(2)
        engine.call(run)
    for _ in range(effort.rounds):
        for engine in engines:
            engine.page.bring_to_front()
            samples[engine.name] += engine.call(run)
        engines.reverse()
    stage.close_pages()
    ours, peer = ([count for _, count in own] for own in samples.values())
    if ours != peer:
        raise RuntimeError(f"the two select other points: {ours} and {peer}")
    return {name: median(ms for ms, _ in own) for name, own in samples.items()}, median(ours)
