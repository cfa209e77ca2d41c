import subprocess
import sys

from manymesh.resources import data_dir


def test_the_models_are_what_their_script_writes(tmp_path):
    folder = data_dir("assets") / "railway"

    subprocess.run([sys.executable, "-B", folder / "generate.py", tmp_path], check=True)

    for name in ("train.obj", "lineside.obj", "landscape.obj", "railway.mtl"):
        assert (tmp_path / name).read_text() == (folder / name).read_text(), name
