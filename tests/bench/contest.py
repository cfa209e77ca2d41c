"""Runs one workload on several engines in turn, and checks that they draw the same picture."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

OURS = "manymesh"
PER_OBJECT = "manymesh, per object"
ONE_MESH = "manymesh, with one mesh"
AFTER_EFFECTS = "manymesh, effects on and then off"
THREE = "three.js InstancedMesh"
BATCHED = "three.js BatchedMesh"
CLONES, MESH2_SKINNED = "three.js SkinnedMesh clones", "InstancedMesh2, skinned"
TILES = "three.js InstancedMesh in tiles"
ROUND_POINTS, SQUARE_POINTS = "three.js Points, cut round", "three.js Points"
RENORMALED = "three.js Mesh with computeVertexNormals"
MESH2 = "InstancedMesh2"
MESH2_BVH = "InstancedMesh2 with BVH"
BABYLON = "Babylon.js thin instances"
# Which of ranges and one whole upload is faster depends on the machine, so both are run.
THREE_WHOLE, BABYLON_WHOLE = (f"{name}, whole buffer" for name in (THREE, BABYLON))
OPTIONS = {
    THREE: {"module": "three"},
    THREE_WHOLE: {"module": "three", "whole": True},
    TILES: {"module": "three_tiles"},
    BATCHED: {"module": "three_batched"},
    ROUND_POINTS: {"module": "three_points", "round": True},
    SQUARE_POINTS: {"module": "three_points"},
    CLONES: {"module": "crowd"},
    MESH2_SKINNED: {"module": "crowd", "instanced": True},
    RENORMALED: {"module": "three_surface"},
    MESH2: {"module": "instanced_mesh2"},
    MESH2_BVH: {"module": "instanced_mesh2"},
    BABYLON: {"module": "babylon"},
    BABYLON_WHOLE: {"module": "babylon", "whole": True},
}

PICTURES = Path(__file__).resolve().parents[1] / "output/bench"
# Engines round their matrices differently, which moves an edge by a pixel here and there.
CHANNEL_TOLERANCE, MAX_DIFFERING_SHARE, MIN_COVERED_PX = 6, 0.03, 500
PICTURE_FRAME = 12  # Late enough for a missed update to show.
MAX_WARM_UP_SECONDS = 3  # Frames that are slower than this allows warm up in fewer.


@dataclass(frozen=True)
class Effort:
    warm_up_frames: int
    rounds: int
    seconds_per_turn: float
    repeats: int  # Of what happens once in a page: building, and starting up.
    frames_per_turn: int = 50


FULL = Effort(warm_up_frames=200, rounds=6, seconds_per_turn=0.6, repeats=3)
QUICK = Effort(warm_up_frames=120, rounds=3, seconds_per_turn=0.5, repeats=1)


@dataclass(frozen=True)
class Workload:
    name: str
    params: dict
    peers: tuple = ()
    script: str = "cubes_workload"
    peer_options: dict = field(default_factory=dict)
    key_px: int = 0  # The width of the strip at the right in which only we draw a colour bar.
    block_tolerance: float = 0  # Of 255. With one, blocks are compared in place of pixels.
    block_px: int = 8

    def open(self, stage, engine):
        if engine.startswith(OURS):
            switches = {"instancing": False} if engine == PER_OBJECT else {}
            switches |= {"effects_once": True} if engine == AFTER_EFFECTS else {}
            return stage.ours(engine, self.script, {**self.params, **switches})
        return stage.peer(engine, {**OPTIONS[engine], **self.params, **self.peer_options})


def summary(samples):
    result = {"frames": len(samples)}
    for key in ("main", "frame"):
        times = [sample[f"{key}_ms"] for sample in samples]
        result[f"{key}_ms"] = float(np.median(times))
        result[f"{key}_p99_ms"] = float(np.percentile(times, 99))
    for key in ("draws", "copies", "bytes"):
        result[key] = round(float(np.median([sample[key] for sample in samples])))
    return result


def differing_px(picture, other):
    difference = np.abs(picture.astype(np.int16) - other).max(axis=2)
    return int((difference > CHANNEL_TOLERANCE).sum())


def block_difference(picture, other, side):
    """Of 255: the mean over the square blocks of pixels in which either shows anything."""
    height, width = picture.shape[0] // side, picture.shape[1] // side
    first, second = (
        each[: side * height, : side * width]
        .reshape(height, side, width, side, 3)
        .mean(axis=(1, 3))
        for each in (picture, other)
    )
    is_covered = ((first != picture[0, 0]) | (second != other[0, 0])).any(axis=2)
    return float(abs(first - second)[is_covered].mean())


def compare_pictures(workload, pictures):
    """For each engine, the pixels unlike ours, as a share of those not background. Saves all."""
    PICTURES.mkdir(parents=True, exist_ok=True)
    for name, picture in pictures.items():
        Image.fromarray(picture).save(PICTURES / f"{workload.name} - {name}.png")
    pictures = {name: each[:, : each.shape[1] - workload.key_px] for name, each in pictures.items()}
    ours = pictures[OURS]
    covered_px = differing_px(ours, ours[0, 0])
    if covered_px < MIN_COVERED_PX:
        raise RuntimeError(f"{workload.name}: the picture is almost blank; see {PICTURES}")
    shares = {name: differing_px(each, ours) / covered_px for name, each in pictures.items()}
    for name, share in shares.items():
        if workload.block_tolerance:
            difference = block_difference(pictures[name], ours, workload.block_px)
            if difference > workload.block_tolerance:
                raise RuntimeError(
                    f"{workload.name}: the blocks of {name} differ from ours by {difference:.1f} "
                    f"of 255, so the times would not be comparable; see {PICTURES}"
                )
        # Squares are less work than discs. The round ones vouch for the same points being drawn.
        elif share > MAX_DIFFERING_SHARE and name != SQUARE_POINTS:
            raise RuntimeError(
                f"{workload.name}: {share:.1%} of the pixels of {name} differ from ours, so the "
                f"times would not be comparable; see {PICTURES}"
            )
    return shares


def contest(stage, workload, effort):
    """Maps each engine to its medians, once their pictures have been found alike."""
    workloads = dict.fromkeys((OURS, *workload.peers), workload)
    return take_turns(stage, workloads, effort, partial(compare_pictures, workload))


def take_turns(stage, workload_of_engine, effort, compare=lambda pictures: {}):
    """Each round is led by the next engine."""
    engines, first_frames, pictures = [], {}, {}
    for name, workload in workload_of_engine.items():
        engine = workload.open(stage, name)
        first_frames[name] = engine.time()[0]["frame_ms"]
        engine.warm_up(PICTURE_FRAME - 2)
        pictures[name] = engine.picture()
        engine.warm_up(effort.warm_up_frames, MAX_WARM_UP_SECONDS)
        engines.append(engine)
    shares = compare(pictures)

    samples = {engine.name: [] for engine in engines}
    for _ in range(effort.rounds):
        for engine in engines:
            engine.page.bring_to_front()
            samples[engine.name] += engine.time(effort.frames_per_turn, effort.seconds_per_turn)
        engines.append(engines.pop(0))
    stage.close_pages()
    return {
        name: {
            **summary(own),
            "first_frame_ms": first_frames[name],
            "pixels_off": shares.get(name, 0),
        }
        for name, own in samples.items()
    }
