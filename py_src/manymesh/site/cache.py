"""The user's cache folder, which several processes may fill at once."""

import errno
import hashlib
import os
import shutil
import stat
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def cache_dir() -> Path:
    if chosen := os.environ.get("MANYMESH_CACHE"):
        return Path(chosen).expanduser().absolute()
    if sys.platform == "win32":
        parent = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local")
    elif sys.platform == "darwin":
        parent = Path.home() / "Library/Caches"
    else:
        parent = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return parent / "manymesh"


def write_atomically(path: Path, data: bytes) -> None:
    """Readers see the old file or the whole new one, even if this process is killed.

    Otherwise it acts as a plain write: it follows a link, and respects and keeps permissions.
    """
    if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device is not replaced.
        path.write_bytes(data)
        return
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists():
            _start_like(partial, target)
        partial.write_bytes(data)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def _start_like(partial: Path, old: Path) -> None:
    """Makes `partial` empty, so that no byte of it is ever open to more people than `old` is."""
    with old.open("r+b") as file:  # A rename alone would replace a file that we may not write.
        status = os.fstat(file.fileno())
    if not status.st_mode & 0o222:  # The administrator may open anything.
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    partial.touch(0o600)
    if sys.platform != "win32":
        for owner, group in (-1, status.st_gid), (status.st_uid, -1):
            with suppress(OSError):  # Few may give a file away.
                os.chown(partial, owner, group)
    with suppress(OSError):  # Some file systems have no modes.
        partial.chmod(stat.S_IMODE(status.st_mode))


@contextmanager
def staging(parent: Path, prefix: str) -> Iterator[Path]:
    """A temporary folder for files that will be moved out of it.

    Not `mkdtemp`: on Windows its files stay closed to everyone else, wherever they are moved.
    """
    folder = parent / f"{prefix}{uuid.uuid4().hex[:12]}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def say(message: str) -> None:
    """Progress goes to stderr, which leaves stdout to the command's result."""
    print(message, file=sys.stderr, flush=True)


def printable(line: str) -> str:
    """Names from files must not steer the terminal, nor fail in its encoding."""
    text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
