"""Scenes that are too heavy to draw in a frame, in a page that runs with its default settings."""

from statistics import median

from contest import (
    OURS,
    PICTURES,
    ROUND_POINTS,
    SQUARE_POINTS,
    THREE,
    Workload,
    block_difference,
    compare_pictures,
)
from PIL import Image
from stage import pixels_of

RUNNING = {"paused": 0, "msaa": 4}
WORKLOADS = {
    name: Workload(name, {**RUNNING, **params}, peers, peer_options={"turning": False})
    for name, params, peers in (
        ("huge_points", {"work": "points", "count": 10_000_000}, (SQUARE_POINTS, ROUND_POINTS)),
        ("huge_meshes", {"count": 2_000_000}, (THREE,)),
        ("dense", {"layout": "block", "count": 126**3}, (THREE,)),
    )
}
SETTLING_S, TIMED_S = 6, 2  # The page finds its budget in the first.


def measure(stage, workload, effort):
    """Our frame while the camera turns, our time to finish, and one frame of the first peer."""
    ours, frames_ms, rests = workload.open(stage, OURS), [], []
    ours.call("bench.comeToRest()")  # By then, the whole set has been taken in.
    ours.call(f"bench.running({SETTLING_S})")
    for _ in range(effort.repeats):
        frames_ms.append(ours.call(f"bench.running({TIMED_S})"))
        rests.append(ours.call("bench.comeToRest()"))
    ours.close()
    draft, finished = (pixels_of(rests[-1][key]) for key in ("draft", "finished"))
    pictures, peers_ms = {OURS: finished}, []
    for name in workload.peers:
        peer = workload.open(stage, name)
        pictures[name] = peer.picture()
        peers_ms = peers_ms or [each["frame_ms"] for each in peer.time(min(effort.repeats, 2))]
        peer.close()
    compare_pictures(workload, pictures)
    Image.fromarray(draft).save(PICTURES / f"{workload.name} - draft.png")
    return {
        "frame_ms": median(frames_ms),
        "finish_ms": median(each["finish_ms"] for each in rests),
        "draft_difference": block_difference(draft, finished, 8),
        "peer": workload.peers[0],
        "peer_ms": min(peers_ms),
    }
