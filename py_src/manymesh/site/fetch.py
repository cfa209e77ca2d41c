"""Fetches pinned packages into the cache, once, and checks them on every use."""

import http.client
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import urllib.request
import venv
from collections.abc import Callable
from pathlib import Path

from manymesh.site import pins
from manymesh.site.cache import cache_dir, say, sha256, write_atomically
from manymesh.site.errors import CommandError
from manymesh.site.pins import PYTHON_VERSION, NpmPackage, Wheel

_CDN = "https://cdn.jsdelivr.net/npm"
_TIMEOUT_S = 600
# These settings of pip are about the user's own environment, and `_store` checks the hash.
# A variable overrules a configuration file, unless it is empty.
_PIP_SETTINGS = {
    "PIP_CONSTRAINT": os.devnull,
    "PIP_REQUIREMENT": os.devnull,
    "PIP_REQUIRE_HASHES": "0",
    "PIP_REQUIRE_VIRTUALENV": "0",
}
_CERTIFICATE = re.compile(r"(?i:certificate)|_CERT\b|\bCERT_")  # As Python, pip and npm word it.


def npm_package(package: NpmPackage) -> Path:
    """Returns the folder that holds the package's pinned files."""
    folder = cache_dir() / "npm" / f"{package.name}-{package.version}"
    missing = [
        path for path, pin in package.sha256_by_path.items() if not _holds(folder / path, pin)
    ]
    if not missing:
        return folder
    say(f"Fetching {package.name} {package.version} into {folder}")
    failures = []
    for source in (_from_npm, _from_cdn):
        try:
            for path, data in source(package, missing).items():
                _store(folder / path, data, package.sha256_by_path[path])
            return folder
        except CommandError as error:
            failures.append(error)
    raise _not_fetched(package, failures)


def wheel(pin: Wheel) -> Path:
    """Returns the wheel's file."""
    return _first_of({pin: _from_pip})[1]


def numpy_wheel() -> tuple[Wheel, Path]:
    """Either of the two builds that the page can use."""
    return _first_of({pins.NUMPY: _from_pip, pins.NUMPY_OF_PYODIDE: _from_pyodide})


def _first_of(sources: dict[Wheel, Callable[[Wheel], bytes]]) -> tuple[Wheel, Path]:
    folder = cache_dir() / "wheels"
    for pin in sources:
        if _holds(folder / pin.filename, pin.sha256):
            return pin, folder / pin.filename
    failures = []
    for pin, source in sources.items():
        say(f"Fetching {pin.name} {pin.version} into {folder}")
        try:
            _store(folder / pin.filename, source(pin), pin.sha256)
            return pin, folder / pin.filename
        except CommandError as error:
            failures.append(error)
    raise _not_fetched(next(iter(sources)), failures)


def _from_pip(pin: Wheel) -> bytes:
    python, abi, platform = pin.tag.split("-")
    with tempfile.TemporaryDirectory() as scratch:
        command = [
            *_pip(Path(scratch)),
            *("download", "--no-deps", "--only-binary=:all:", "--dest", scratch),
            *("--implementation", python[:2], "--python-version", PYTHON_VERSION),
            *("--abi", abi, "--platform", platform),
            f"{pin.name}=={pin.version}",
        ]
        _run("pip download", command, env=os.environ | _PIP_SETTINGS)
        downloaded = Path(scratch, pin.filename)
        if not downloaded.exists():
            raise CommandError(f"pip did not deliver {pin.filename}")
        return downloaded.read_bytes()


def _from_pyodide(pin: Wheel) -> bytes:
    root = _mirror().removesuffix("/npm")
    return _download(f"{root}/pyodide/v{pins.PYODIDE.version}/full/{pin.filename}")


def _not_fetched(pin: NpmPackage | Wheel, failures: list[CommandError]) -> CommandError:
    causes = "".join(f"  {each}\n" for each in failures)
    advice = "The first run needs the network; check the connection and run the command again."
    if _CERTIFICATE.search(causes):
        advice = (
            "The server answered, but its certificate is not trusted here. With python.org's "
            "Python on macOS, run its Install Certificates.command. Behind a proxy that inspects "
            "traffic, point SSL_CERT_FILE, PIP_CERT and NODE_EXTRA_CA_CERTS at its certificate."
        )
    return CommandError(f"could not fetch {pin.name} {pin.version}:\n{causes}{advice}")


def _holds(path: Path, pin: str) -> bool:
    return path.is_file() and sha256(path.read_bytes()) == pin


def _store(path: Path, data: bytes, pin: str) -> None:
    if (found := sha256(data)) != pin:
        raise CommandError(f"{path.name} has SHA-256 {found}, not the pinned {pin}; discarded it")
    write_atomically(path, data)


def _from_npm(package: NpmPackage, paths: list[str]) -> dict[str, bytes]:
    npm = shutil.which("npm")
    if npm is None:
        raise CommandError("npm is not installed")
    with tempfile.TemporaryDirectory() as scratch:
        spec = f"{package.name}@{package.version}"
        _run("npm pack", [npm, "pack", "--ignore-scripts", spec], cwd=scratch)
        try:
            with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
                members = {path: archive.extractfile(f"package/{path}") for path in paths}
                return {path: member.read() if member else b"" for path, member in members.items()}
        except (StopIteration, KeyError, tarfile.TarError) as error:
            raise CommandError(f"npm pack gave an unusable archive: {error!r}") from None


def _from_cdn(package: NpmPackage, paths: list[str]) -> dict[str, bytes]:
    folder = f"{_mirror()}/{package.name}@{package.version}"
    return {path: _download(f"{folder}/{path}") for path in paths}


def _mirror() -> str:
    return (os.environ.get("MANYMESH_CDN") or _CDN).rstrip("/")


def _download(url: str) -> bytes:
    say(f"  {url}")
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            return bytes(response.read())
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise CommandError(f"{url}: {error}") from None


def _pip(scratch: Path) -> list[str]:
    """Environments made by uv or pipx have no pip of their own."""
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    if on_path := shutil.which("pip3") or shutil.which("pip"):
        return [on_path]
    if importlib.util.find_spec("ensurepip") is None:
        raise CommandError("pip is not installed (on Debian or Ubuntu: apt install python3-pip)")
    builder = venv.EnvBuilder(with_pip=True, symlinks=os.name != "nt")
    builder.create(scratch / "pip")
    return [builder.ensure_directories(scratch / "pip").env_exe, "-m", "pip"]


def _run(
    name: str, command: list[str], cwd: str | None = None, env: dict[str, str] | None = None
) -> None:
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIMEOUT_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise CommandError(f"{name} failed: {error}") from None
    if done.returncode != 0:
        lines = done.stderr.splitlines()
        # pip gives the cause first, and ends as if the package did not exist.
        cause = [line for line in lines[:-5] if _CERTIFICATE.search(line)][:1]
        raise CommandError(f"{name} failed: " + "\n    ".join([*cause, *lines[-5:]]))
