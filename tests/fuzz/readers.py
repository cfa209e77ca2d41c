"""Fuzzes one reader: `python tests/fuzz/readers.py .ply FOLDER -max_total_time=240`.

It needs `pip install atheris`. FOLDER keeps the inputs so far, and any that fails. Once the fault
is fixed, that input goes into that reader's unit tests.
"""

import json
import random
import sys
import warnings
from pathlib import Path

import atheris

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "py_src"), str(ROOT / "tests/unit")]

with atheris.instrument_imports(include=["manymesh"]):
    import test_formats_mutation as samples
    import test_formats_table

    import manymesh.formats.bbmodel
    import manymesh.formats.gltf.read
    import manymesh.formats.obj.read
    import manymesh.formats.plain.off
    import manymesh.formats.plain.ply
    import manymesh.formats.plain.stl  # noqa: F401


def mutate(data, most_bytes, seed):
    """Changed bytes alone would seldom leave JSON valid, or reach a number's extremes."""
    rng = random.Random(seed)
    if suffix in (".gltf", ".bbmodel") and rng.random() < 0.9:
        try:
            document = json.loads(data)
            places = list(samples.places(document))
            (holder, key), (other, other_key) = rng.choice(places), rng.choice(places)
            value = rng.choice(
                [other[other_key], rng.randrange(8), rng.choice(samples.JSON_VALUES)]
            )
            if isinstance(holder, dict) and isinstance(other_key, str) and rng.random() < 0.3:
                key = other_key
            holder[key] = json.loads(json.dumps(value))
            return json.dumps(document).encode()[:most_bytes]
        except (ValueError, TypeError, IndexError, RecursionError):
            pass
    if rng.random() < 0.3:
        return samples.damaged(data, rng)[:most_bytes]
    return atheris.Mutate(data, most_bytes)


def check(data):
    samples.assert_loads_or_is_refused(samples.with_companions(suffix, data))


suffix, folder, *flags = sys.argv[1:]
seeds = [files[name] for name, files in samples.SAMPLES.items() if name.endswith(suffix)]
seeds += test_formats_table.SAVED_OTHERWISE.values() if suffix == ".csv" else []
Path(folder).mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(seeds):
    Path(folder, f"seed{number}").write_bytes(seed.encode() if isinstance(seed, str) else seed)
warnings.simplefilter("error")
limits = ["-timeout=10", "-rss_limit_mb=1500", "-max_len=6000", f"-artifact_prefix={folder}/"]
atheris.Setup([sys.argv[0], folder, *limits, *flags], check, custom_mutator=mutate)
atheris.Fuzz()
