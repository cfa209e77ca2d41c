import subprocess
import sys

import pytest

import manymesh as mm
from manymesh.resources import data_dir


def test_the_figure_is_what_its_script_writes(tmp_path):
    folder = data_dir("assets") / "crowd"

    subprocess.run([sys.executable, "-B", folder / "generate.py", tmp_path], check=True)

    written, kept = (mm.load(each / "figure.glb") for each in (tmp_path, folder))
    assert written.clips == kept.clips
    for new, old in zip(written.parts, kept.parts, strict=True):
        for clip in range(len(kept.clips) + 1):
            assert new.skinned.posed(clip, 0.3) == pytest.approx(
                old.skinned.posed(clip, 0.3), abs=1e-4
            )
