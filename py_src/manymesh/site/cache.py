"""The user's cache folder, which several processes may fill at once."""

import hashlib
import os
import sys
import uuid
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
    """Readers see the old file or the whole new one, even if this process is killed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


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
