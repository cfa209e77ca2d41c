#!/usr/bin/env python3
"""Sets up whatever the tests need, then runs pytest with the given arguments.

python3 tests/run.py                  every test
python3 tests/run.py tests/unit -x    some of them
"""

import ctypes.util
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# The reference pictures come from Mesa's llvmpipe.
MESA = ["libegl1", "libgles2", "libgl1", "libgl1-mesa-dri"]
FIREFOX = ["firefox-esr", "xvfb", "xauth", "libpci3"]
WEBKIT = ["webkit2gtk-driver", "xvfb", "xauth"]  # It brings MiniBrowser.
# Installed without its dependencies. Those include SciPy, which would hide any use of it by us.
ORACLE = "yourdfpy==0.0.60"

sys.path.insert(0, str(ROOT / "py_src"))
from manymesh.site.chromium import find_chromium  # noqa: E402
from manymesh.site.errors import CommandError  # noqa: E402


def run(*command, **options):
    print("+", *command, file=sys.stderr, flush=True)
    return subprocess.run(command, **options).returncode == 0


def install_python_packages():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    pins = project["optional-dependencies"]["dev"]
    installed = VENV / "manymesh-dev.txt"
    if PYTHON.exists() and installed.exists() and installed.read_text().split() == [*pins, ORACLE]:
        return
    if not PYTHON.exists() and not run(sys.executable, "-m", "venv", VENV):
        shutil.rmtree(VENV, ignore_errors=True)
        raise CommandError("could not make .venv (on Debian or Ubuntu: apt install python3-venv)")
    if not run(PYTHON, "-m", "ensurepip", stdout=subprocess.DEVNULL):
        raise CommandError(".venv has no pip; delete it and run this again")
    install = PYTHON, "-m", "pip", "install", "--quiet"
    if not (run(*install, *pins) and run(*install, "--no-deps", ORACLE)):
        raise CommandError("could not install the test tools into .venv")
    installed.write_text("\n".join([*pins, ORACLE]))


def install_with_apt(wanted):
    if not (wanted and shutil.which("apt-get")):
        return
    if os.geteuid() == 0:
        env = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        run("apt-get", "update", "-qq", env=env)
        for packages in wanted:  # Apart, since not every distribution has them all.
            install = ("apt-get", "install", "-y", "-qq", "--no-install-recommends")
            run(*install, *packages, env=env, stdout=subprocess.DEVNULL)
    else:
        names = " ".join(name for packages in wanted for name in packages)
        print(f"For the full tests: sudo apt-get install {names}", file=sys.stderr)


def install_npm_packages(folder):
    lock, installed = folder / "package-lock.json", folder / "node_modules/installed-lock.json"
    if installed.exists() and installed.read_bytes() == lock.read_bytes():
        return
    install_with_apt([] if shutil.which("npm") else [["nodejs", "npm"]])
    if not (npm := shutil.which("npm")):
        raise CommandError("this needs npm, which is not on the PATH; install Node")
    if not run(npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund", cwd=folder):
        raise CommandError(f"npm could not install the packages of {folder}")
    shutil.copyfile(lock, installed)


def install_browsers():
    wanted = []
    if sys.platform == "linux":
        if not (ctypes.util.find_library("EGL_mesa") and ctypes.util.find_library("GLESv2")):
            wanted.append(MESA)
        if not find_chromium():
            wanted.append(["chromium", "fonts-dejavu-core"])
        if not (shutil.which("firefox-esr") or shutil.which("firefox")) or not shutil.which(
            "xvfb-run"
        ):
            wanted.append(FIREFOX)
        if not shutil.which("WebKitWebDriver"):
            wanted.append(WEBKIT)
    install_with_apt(wanted)
    if not find_chromium() and not run(PYTHON, "-m", "playwright", "install", "chromium"):
        raise CommandError("could not install Chromium; set MANYMESH_CHROMIUM to one")


if __name__ == "__main__":
    try:
        install_python_packages()
        install_browsers()
    except CommandError as error:
        sys.exit(f"tests/run.py: {error}")
    sys.exit(subprocess.call([PYTHON, "-m", "pytest", *sys.argv[1:]], cwd=ROOT))
