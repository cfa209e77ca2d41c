"""The benchmark's rows: what each one runs, and which two numbers it compares."""

import json
from dataclasses import replace
from statistics import median

import drafts
import lasso
import live
import numpy as np
import opening
import railway_spec
from contest import (
    AFTER_EFFECTS,
    BABYLON,
    BABYLON_WHOLE,
    BATCHED,
    CLONES,
    MESH2,
    MESH2_BVH,
    MESH2_SKINNED,
    ONE_MESH,
    OURS,
    PER_OBJECT,
    RENORMALED,
    ROUND_POINTS,
    SQUARE_POINTS,
    THREE,
    THREE_WHOLE,
    TILES,
    Workload,
    contest,
    summary,
    take_turns,
)
from scenes import forest_spec, probe
from stage import HERE

from manymesh.render.shading.studio import studio
from manymesh.resources import data_dir
from manymesh.scene.colors.colormap_tables import RAMPS

PEERS = (THREE, MESH2, BABYLON)
CUBE_COUNTS = (1_000, 5_000, 10_000, 50_000)
SCALING_COUNTS = (10_000, 100_000, 1_000_000)
MOVING_IN_SPARSE = 1000


def plain(count):
    params = {"layout": "plain", "count": count}
    return Workload("static", params, (THREE, TILES, MESH2_BVH, BABYLON))


def cubes(count):
    return Workload(f"cubes {count}", {"count": count}, (PER_OBJECT, THREE))


WORKLOADS = {
    "static": plain(1_000_000),
    "sparse": Workload(
        "sparse", {"work": "sparse", "count": 100_000}, (*PEERS, THREE_WHOLE, BABYLON_WHOLE)
    ),
    "dynamic": Workload("dynamic", {"work": "dynamic", "count": 100_000}, PEERS),
    "translate": Workload("translate", {"work": "translate", "count": 100_000}, PEERS),
    "railway": Workload(
        "railway",
        {},
        (THREE,),
        script="railway_workload",
        peer_options={"module": "three_railway"},
    ),
    "cubes": cubes(CUBE_COUNTS[-1]),
    "fixed_cost": Workload("fixed_cost", {"count": 1000, "turning": False}, (AFTER_EFFECTS, THREE)),
    "batched": Workload("batched", {"work": "batched", "count": 10_000}, (BATCHED,)),
    "glass": Workload("glass", {"work": "glass", "count": 10_000}),
    "points": Workload(
        "points", {"work": "points", "count": 1_000_000, "msaa": 4}, (SQUARE_POINTS, ROUND_POINTS)
    ),
    "recolor": Workload(
        "recolor",
        {"work": "recolor", "count": 1_000_000, "turning": False, "msaa": 4},
        (ROUND_POINTS,),
        key_px=100,
    ),
    "forest": Workload(
        "forest",
        {},
        (THREE,),
        script="forest_workload",
        peer_options={"module": "forest"},
        block_tolerance=3,
    ),
    "playback": Workload(
        "playback",
        {"work": "playback", "count": 100_000, "turning": False},
        (THREE,),
        peer_options={"module": "three_playback"},
    ),
    "crowd": Workload("crowd", {"count": 1000}, (CLONES, MESH2_SKINNED), script="crowd_workload"),
    "fleet": Workload(
        "fleet",
        {"count": 4096},
        (THREE,),
        script="fleet_workload",
        peer_options={"module": "three_fleet"},
    ),
    "surface": Workload("surface", {}, (RENORMALED,), script="surface_workload"),
    "spheres": Workload("spheres", {"work": "spheres", "count": 100_000}, (THREE,)),
    "pbr": Workload(
        "pbr",
        {"count": 1000},
        (THREE,),
        script="pbr_workload",
        peer_options={"module": "three_pbr"},
        block_tolerance=6,
        block_px=1,
    ),
    "distinct": Workload("distinct", {"work": "distinct", "count": 10_000}, (THREE, BATCHED)),
}


def compared(ours, peer, peer_name, measure, target=None, **details):
    row = {"ours": ours, "peer": peer, "peer_name": peer_name, "ratio": ours / peer}
    verdict = {} if target is None else {"target": target, "met": ours / peer <= target}
    return {**row, "measure": measure, **verdict, **details}


def against(engines, key, target=None, peer=None):
    """Compares ours with the named peer, or else with the fastest."""
    peers = [name for name in engines if not name.startswith(OURS)]
    peer = peer or min(peers, key=lambda name: engines[name][key])
    measure = {"main_ms": "main thread, ms", "frame_ms": "whole frame, ms"}[key]
    return compared(engines[OURS][key], engines[peer][key], peer, measure, target, engines=engines)


def moving(row, frame_target=1.0):
    """Main-thread time must not be bought with the GPU's."""
    frames = {name: each["frame_ms"] for name, each in row["engines"].items()}
    ratio = frames[OURS] / frames[THREE]
    met = row["met"] and ratio <= frame_target
    return {**row, "frame_ratio": ratio, "frame_target": frame_target, "met": met}


class Rows:
    """Each public method measures the row of its name."""

    def __init__(self, stage, effort):
        self._stage, self._effort = stage, effort
        self._contests = {}

    def _contest(self, name):
        if name not in self._contests:
            self._contests[name] = contest(self._stage, WORKLOADS[name], self._effort)
        return self._contests[name]

    def _first_frame_ms(self, workload, name):
        engine = workload.open(self._stage, name)
        frame_ms = engine.time()[0]["frame_ms"]
        engine.close()
        return frame_ms

    def _alone(self, workload):
        """Our first frame, and the medians of those that follow."""
        engine = workload.open(self._stage, OURS)
        first_frame_ms = engine.time()[0]["frame_ms"]
        engine.warm_up(self._effort.warm_up_frames)
        samples = engine.time(2 * self._effort.frames_per_turn, 2 * self._effort.seconds_per_turn)
        engine.close()
        return {**summary(samples), "first_frame_ms": first_frame_ms}

    def static(self):
        return against(self._contest("static"), "main_ms", 0.25, MESH2_BVH)

    def static_frame(self):
        return against(self._contest("static"), "frame_ms", 1.05)

    def build(self):
        done = self._contests.get("static")
        times = {name: [done[name]["first_frame_ms"]] if done else [] for name in (OURS, MESH2_BVH)}
        while len(times[OURS]) < self._effort.repeats:
            for name, own in times.items():
                own.append(self._first_frame_ms(WORKLOADS["static"], name))
        ours, peer = map(median, times.values())
        return compared(ours, peer, MESH2_BVH, "arrays to first frame, ms", 0.15, samples=times)

    def sparse(self):
        row = moving(against(self._contest("sparse"), "main_ms", 1.5, THREE))
        # What one moved instance costs is the size of a record, whatever the layout.
        workload = WORKLOADS["sparse"]
        one = replace(workload, params={**workload.params, "moving": 1}).open(self._stage, OURS)
        one.warm_up(3)
        record_bytes = one.call("manymesh.stats().uploaded_bytes")
        one.close()
        sent = row["engines"][OURS]["bytes"] / (MOVING_IN_SPARSE * record_bytes)
        met = row["met"] and sent <= 1.25
        return {**row, "record_bytes": record_bytes, "sent_per_changed": sent, "met": met}

    def dynamic(self):
        return moving(against(self._contest("dynamic"), "main_ms", 1.0))

    def translate(self):
        return moving(against(self._contest("translate"), "main_ms", 1.1))

    def railway(self):
        self._stage.files["peers/railway.json"] = json.dumps(railway_spec.describe()).encode()
        return against(self._contest("railway"), "main_ms", 1.5)

    def cubes(self):
        table = {}
        for count in CUBE_COUNTS:
            # The last decides the ratio, and only a few of its frames fit in a turn.
            share = 3 if count == CUBE_COUNTS[-1] else 0.5
            effort = replace(self._effort, rounds=max(2, int(self._effort.rounds * share)))
            table[count] = contest(self._stage, cubes(count), effort)
        row = against(table[CUBE_COUNTS[-1]], "frame_ms", 1.1)
        del row["engines"]
        return {**row, "by_count": table}

    def fixed_cost(self):
        return against(self._contest("fixed_cost"), "main_ms", 1.5)

    def distinct(self):
        return against(self._contest("distinct"), "main_ms", 1.0, THREE)

    def batched(self):
        return against(self._contest("batched"), "main_ms", 1.8)

    def glass(self):
        two = WORKLOADS["glass"]
        one = replace(two, params={**two.params, "kinds": 1})
        engines = take_turns(self._stage, {OURS: two, ONE_MESH: one}, self._effort)
        return against(engines, "main_ms", 2.0, ONE_MESH)

    def _slow_contest(self, name, rounds=2):
        """Each frame takes a second or more."""
        return contest(self._stage, WORKLOADS[name], replace(self._effort, rounds=rounds))

    def points(self):
        return against(self._slow_contest("points", rounds=6), "frame_ms", 1.2)

    def recolor(self):
        digits = RAMPS["viridis"]
        levels = "".join(digits[at : at + 6] + "00" for at in range(0, len(digits), 6))
        self._stage.files["peers/viridis.rgba"] = bytes.fromhex(levels)
        return against(self._slow_contest("recolor", rounds=6), "main_ms", 0.2)

    def spheres(self):
        return against(self._slow_contest("spheres"), "frame_ms", 0.25)

    def forest(self):
        trees = {name: each.tolist() for name, each in forest_spec.forest(probe.uniform).items()}
        self._stage.files["peers/forest.json"] = json.dumps(trees).encode()
        return against(self._slow_contest("forest"), "frame_ms", 0.1)

    def pbr(self):
        rgba = np.pad(studio()[::-1], ((0, 0), (0, 0), (0, 1)), constant_values=1)
        self._stage.files["peers/studio.f16"] = rgba.astype("<f2").tobytes()
        return against(self._contest("pbr"), "frame_ms", 1.1)

    def playback(self):
        return moving(against(self._contest("playback"), "main_ms", 0.35), frame_target=1.15)

    def crowd(self):
        self._stage.files["peers/figure.glb"] = data_dir("assets") / "crowd/figure.glb"
        return against(self._contest("crowd"), "main_ms", 0.2)

    def fleet(self):
        self._stage.files["scenes/boxes.urdf"] = HERE / "scenes/boxes.urdf"
        return moving(against(self._contest("fleet"), "main_ms", 0.25), frame_target=1.15)

    def surface(self):
        return against(self._contest("surface"), "main_ms", 1.0)

    def _drafted(self, name, key, measure, target):
        if name not in self._contests:
            self._contests[name] = drafts.measure(self._stage, drafts.WORKLOADS[name], self._effort)
        found = self._contests[name]
        details = {"draft_difference": found["draft_difference"]} if key == "frame_ms" else {}
        return compared(found[key], found["peer_ms"], found["peer"], measure, target, **details)

    def huge_points(self):
        return self._drafted("huge_points", "frame_ms", "whole frame, ms", 0.02)

    def huge_meshes(self):
        return self._drafted("huge_meshes", "frame_ms", "whole frame, ms", 0.02)

    def huge_finish(self):
        return self._drafted("huge_points", "finish_ms", "rest to finished, ms", 1.3)

    def dense(self):
        return self._drafted("dense", "finish_ms", "rest to finished, ms", 0.35)

    def select(self):
        times, selected = lasso.measure(self._stage, self._effort)
        ours, peer = times[OURS], times[lasso.PLAIN_LOOP]
        return compared(ours, peer, lasso.PLAIN_LOOP, "one lasso, ms", 0.5, selected=selected)

    def live(self):
        both = live.measure(self._stage.browser, self._effort)
        ours, peer = both[OURS], both[live.VISER]
        measure = "assignment to upload, ms"
        row = compared(ours["latency_ms"], peer["latency_ms"], live.VISER, measure, 1.0)
        share = ours["bytes_for_few"] / peer["bytes_for_few"]
        return {**row, "both": both, "bytes_ratio": share, "met": row["met"] and share <= 0.03}

    def opening(self):
        return opening.measure(self._stage.browser, self._effort)

    def scaling(self):
        table = {}
        for count in SCALING_COUNTS:
            engine = plain(count).open(self._stage, OURS)
            engine.probe("start_tracing()")
            engine.warm_up(3)
            held_bytes, peak_bytes = map(int, engine.probe("stop_tracing()").split())
            heap_bytes = engine.call("benchPyodide._module.HEAPU8.byteLength")
            engine.close()
            memory = {"held_bytes": held_bytes, "peak_bytes": peak_bytes, "heap_bytes": heap_bytes}
            table[count] = {**self._alone(plain(count)), **memory}
        least, most = SCALING_COUNTS[0], SCALING_COUNTS[-1]
        growth = {
            key: table[most][key] / table[least][key]
            for key in ("first_frame_ms", "main_ms", "frame_ms", "held_bytes")
        }
        return {
            "by_count": table,
            "heap_bytes_per_instance": table[most]["held_bytes"] / most,
            "growth": growth,
            "met": max(growth.values()) <= most / least,
        }
