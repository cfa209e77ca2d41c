"""Runs manymesh beside three.js, InstancedMesh2 and Babylon.js, in one browser."""

import argparse
import json
import os
import platform
import sys
import time
from pathlib import Path

import report
import startup
from chart import chart
from contest import FULL, OURS, QUICK, summary
from playwright.sync_api import Error as BrowserError
from rows import WORKLOADS, Rows, compared
from stage import HERE, SIZE_PX, open_stage

from manymesh.site.chromium import RASTERISER_FLAGS
from manymesh.site.driver import Browser

SOFTWARE_RASTERISER = "llvmpipe" if sys.platform == "linux" else "swiftshader"
FRAME_ROWS = ("static", "static_frame", "build", "sparse", "dynamic", "translate", "railway")
STARTUP_TARGETS = {"first_picture": 1.0, "cold_start": 1.1, "warm_start": 1.05}
OTHER_ROWS = (
    "cubes",
    "fixed_cost",
    "distinct",
    "batched",
    "glass",
    "points",
    "spheres",
    "huge_points",
    "huge_meshes",
    "huge_finish",
    "dense",
    "forest",
    "pbr",
    "recolor",
    "playback",
    "surface",
    "crowd",
    "fleet",
    "select",
    "live",
    "scaling",
    "opening",
)
ROWS = (*FRAME_ROWS, *STARTUP_TARGETS, *OTHER_ROWS)


def row_names(text):
    names = [name.strip() for name in text.split(",")]
    for name in names:
        if name not in ROWS:
            raise argparse.ArgumentTypeError(f"no row {name!r}; choose from {', '.join(ROWS)}")
    return [name for name in ROWS if name in names]


def parse_arguments():
    parser = argparse.ArgumentParser("tests/bench/run", description=__doc__)
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the results here")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="write an SVG chart here")
    parser.add_argument(
        "--only", type=row_names, default=ROWS, metavar="ROW,...", help=", ".join(ROWS)
    )
    parser.add_argument("--quick", action="store_true", help="fewer frames, so noisier")
    parser.add_argument(
        "--profile", choices=[*WORKLOADS, "build"], help="profile our frames instead"
    )
    parser.add_argument(
        "--rasteriser",
        choices=RASTERISER_FLAGS,
        default=os.environ.get("MANYMESH_RASTERISER") or SOFTWARE_RASTERISER,
        help="%(default)s by default; gpu uses the machine's own",
    )
    return parser.parse_args()


def profile(stage, name, effort):
    engine = WORKLOADS["static" if name == "build" else name].open(stage, OURS)
    frames = 1
    if name != "build":
        frames = 100
        engine.time()
        engine.warm_up(effort.warm_up_frames)
        print(report.engine_table({"before profiling": summary(engine.time(frames, 2))}))
    engine.probe("start_profile()")
    engine.warm_up(frames)
    print(engine.probe(f"stop_profile({frames})"))


def machine(browser):
    return {
        "rasteriser": browser.renderer,
        "canvas_px": SIZE_PX,
        "browser": f"Chromium {browser.chromium.version}",
        "system": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
        "peers": json.loads((HERE / "package.json").read_bytes())["dependencies"],
    }


def startup_rows(effort, rasteriser):
    measured = startup.measure(effort.repeats, rasteriser)
    rows = {}
    for name, target in STARTUP_TARGETS.items():
        ours, peer, peer_name = (measured[name][key] for key in ("ours", "peer", "peer_name"))
        what = "picture" if name == "first_picture" else "frame"
        rows[name] = compared(ours, peer, peer_name, f"to first {what}, ms", target)
    rows["cold_start"]["downloaded_bytes"] = measured["downloaded_bytes"]
    return rows


def main():
    arguments = parse_arguments()
    effort = QUICK if arguments.quick else FULL
    started = time.monotonic()
    results, failures = {}, []

    def keep(name, row):
        results[name] = row
        if (
            text := ""
            if name == "static_frame" and "static" in results
            else report.details(name, row)
        ):
            print(f"\n## {name}\n\n{text}", flush=True)

    os.environ["MANYMESH_RASTERISER"] = arguments.rasteriser
    with Browser() as browser, open_stage(browser) as stage:
        if arguments.profile:
            return profile(stage, arguments.profile, effort)
        rows = Rows(stage, effort)
        for name in (name for name in arguments.only if name not in STARTUP_TARGETS):
            try:
                keep(name, getattr(rows, name)())
            except (RuntimeError, BrowserError) as error:  # The other rows are still worth having.
                failures.append(name)
                print(f"\n{name} failed: {error}", file=sys.stderr, flush=True)
                stage.close_pages()
        about = {"machine": machine(browser)}
    if wanted := [name for name in STARTUP_TARGETS if name in arguments.only]:
        measured = startup_rows(effort, arguments.rasteriser)
        for name in wanted:
            keep(name, measured[name])

    results = {name: results[name] for name in ROWS if name in results} | about
    print(f"\n## Summary\n\n{report.headline(results)}\n")
    for key, value in about["machine"].items():
        print(f"{key}: {value}")
    print(f"took: {time.monotonic() - started:.0f} s")
    for path, text in (
        (arguments.json, json.dumps(results, indent=1) + "\n"),
        (arguments.chart, chart(results)),
    ):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
    return f"Failed: {', '.join(failures)}" if failures else 0


if __name__ == "__main__":
    sys.exit(main())
