"""Runs tests/unit again inside the page, where NumPy's default integer has 32 bits."""

import os
import re
from pathlib import Path

from manymesh.site import fetch
from manymesh.site.pins import Wheel
from manymesh.site.site import Mount

ROOT = Path(__file__).resolve().parents[2]
PYTEST_WHEELS = [
    Wheel("pytest", "9.2.0", "07acdcf88ec174f907dc01af70bf52d49b014bbab03faeeade31c96b18c2e588"),
    Wheel("pluggy", "1.7.0", "7dd7b0d8832ba3cb632c306926ded123429211b83641b35dc5c41ad2d34f9bec"),
    Wheel("iniconfig", "2.3.1", "9121e2c1fdb355232495be3194c8dfe87ccc2d5dee45947b78e68f499790d7a7"),
    Wheel("packaging", "26.4", "81383611a09c1bc0b08b76e0fd5829d7c6824c65b27a6aee339da133f4233ea2"),
    Wheel("pygments", "2.21.1", "25abec17e464ad42ce80606a0f2f9d9097c59868e168ec41f28620c1d74f15e6"),
]
RUN_PYTEST = """
    import contextlib, glob, io, os, shlex, sys

    sys.path += glob.glob("/wheels/*/*.whl")
    os.environ.update(environment)
    os.chdir("/")
    import pytest

    report = io.StringIO()
    with contextlib.redirect_stdout(report):
        status = pytest.main(
            ["-q", "--tb=short", "--capture=sys", "-p", "no:cacheprovider", *shlex.split(selection)]
        )
    int(status), report.getvalue()
"""


def test_the_unit_tests_pass_in_pyodide(pages, capsys):
    mounts = [
        Mount("tests/", ROOT / "tests", "/tests/"),
        Mount("project/", ROOT, "/", only="pyproject.toml"),
    ]
    for pin in PYTEST_WHEELS:
        folder = f"wheels/{pin.name}/"
        mounts.append(Mount(folder, fetch.wheel(pin).parent, f"/{folder}", only=pin.filename))
    environment = {}
    if corpus := os.environ.get("MANYMESH_CORPUS"):
        mounts.append(Mount("corpus/", Path(corpus), "/corpus/"))
        environment["MANYMESH_CORPUS"] = "/corpus"
    selection = os.environ.get("MANYMESH_PYODIDE_TESTS", "tests/unit")

    page = pages.bare(mounts=mounts)
    status, report = page.python(RUN_PYTEST, environment=environment, selection=selection)

    assert status == 0, report
    counts = re.findall(r"(\d+) (passed|skipped)", report.splitlines()[-1])
    with capsys.disabled():
        print(" [in Pyodide,", ", ".join(f"{word} {n}" for n, word in counts), end="] ")
