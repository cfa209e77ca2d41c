"""What the benchmark's scenes share, and the harness's way into the page's Python."""

import gc
import io
import sys

import numpy as np

sys.modules["bench_probe"] = sys.modules[__name__]  # A name that outlasts the script's run.

_profile = None
is_held = False  # A camera that turns stands where it began.


def hashes(count, stream):
    """Distinct, well mixed 32-bit integers, computed alike in JavaScript."""
    x = np.arange(count, dtype=np.uint32) + np.uint32(stream * 0x9E3779B9 % 2**32)
    for factor in (0x85EBCA6B, 0xC2B2AE35):
        x = (x ^ (x >> 15)) * np.uint32(factor)
    return x ^ (x >> 16)


def uniform(count, stream, low, high, width=1):
    unit = hashes(count * width, stream).reshape(count, width) / 2**32
    return (low + unit * np.subtract(high, low)).astype(np.float32)


def set_view(scene, spec, layout):
    for name, value in spec["light"].items():
        setattr(scene.light, name, value)
    scene.camera.fov_degrees = spec["fov_degrees"]
    scene.camera.near, scene.camera.far = layout["near"], layout["far"]


def start_profile():
    import cProfile

    global _profile
    _profile = cProfile.Profile()
    _profile.enable()


def stop_profile(frames):
    """The dearest functions, in microseconds per frame."""
    import pstats

    _profile.disable()
    rows = pstats.Stats(_profile, stream=io.StringIO()).stats.items()
    lines = []
    for title, column in (("own time", 2), ("time with callees", 3)):
        lines += ["", f"By {title}:", "   own us  total us    calls  (per frame)"]
        for (file, line, name), row in sorted(rows, key=lambda item: -item[1][column])[:35]:
            place = "" if file == "~" else f"{'/'.join(file.split('/')[-2:])}:{line} "
            own_us, total_us = (seconds * 1e6 / frames for seconds in row[2:4])
            lines.append(f"{own_us:9.1f} {total_us:9.1f} {row[1] / frames:8.1f}  {place}{name}")
    return "\n".join(lines)


def start_tracing():
    import tracemalloc

    gc.collect()
    tracemalloc.start()


def stop_tracing():
    """Bytes allocated since `start_tracing`, NumPy's included: those still held, and the peak."""
    import tracemalloc

    gc.collect()
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return f"{held} {peak}"
