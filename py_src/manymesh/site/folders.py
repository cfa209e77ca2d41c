"""Decides which files of a folder the page may see. Serving and exporting share this rule."""

import os
import unicodedata
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

EXPORT_RECORD = "manymesh-export.json"
MAX_FILES = 20_000

_TOOL_FOLDERS = {"__pycache__", "node_modules", "__MACOSX"}
# What `python -m venv .` leaves among the user's own files.
_VENV_PARTS = {"pyvenv.cfg", "bin", "include", "lib", "lib64", "share", "Include", "Lib", "Scripts"}
_REASON_BY_MARKER = {
    "pyvenv.cfg": "virtual environment",
    "conda-meta": "virtual environment",
    EXPORT_RECORD: "exported site",
}


@dataclass(frozen=True)
class File:
    path: Path
    size_bytes: int
    stamp: str  # Changes when the file does.

    @classmethod
    def at(cls, path: Path) -> "File":
        status = path.stat()
        return cls(path, status.st_size, f"{status.st_mtime_ns:x}-{status.st_size:x}")


@dataclass
class Listing:
    files: dict[str, File] = field(default_factory=dict)  # By relative path, with "/", in NFC.
    left_out: dict[str, str] = field(default_factory=dict)  # The reason, by relative path.
    complete: bool = True


def typed(name: str) -> str:
    """macOS stores accents apart from their letters, but nobody types them so."""
    return unicodedata.normalize("NFC", name)


def find_file(root: Path, name: str) -> File | None:
    """One file, if `list_folder` would list it."""
    try:
        path = (root / name).resolve(strict=True)
        return None if _reason_against_link(path, root.resolve(), ()) else File.at(path)
    except (OSError, RuntimeError):
        return None


def list_folder(root: Path) -> Listing:
    """Breadth first, so that a huge folder loses its deepest files and not the scene's own."""
    root = root.resolve()
    listing = Listing()
    venv_parts = _VENV_PARTS if (root / "pyvenv.cfg").exists() else set()
    pending: deque[tuple[str, tuple[Path, ...]]] = deque([("", (root,))])
    while pending:
        prefix, trail = pending.popleft()
        try:
            with os.scandir(trail[-1]) as found:
                entries = sorted(found, key=lambda entry: entry.name)
        except OSError as error:
            listing.left_out[prefix] = error.strerror or "unreadable"
            continue
        stored = {entry.name for entry in entries}
        for entry in entries:
            spelling = entry.name if typed(entry.name) in stored else typed(entry.name)
            name, path = prefix + spelling, Path(entry.path)
            try:
                if name in venv_parts:
                    reason: str | None = "virtual environment"
                # A junction on Windows is a link, but says that it is a folder.
                elif entry.is_symlink() or (entry.is_dir() and path.resolve() != path):
                    path = path.resolve(strict=True)
                    reason = _reason_against_link(path, root, trail)
                else:
                    reason = _reason_against(path, is_folder=entry.is_dir())
                if reason or (reason := _reason_against_name(entry.name)):
                    listing.left_out[name] = reason
                elif entry.is_dir():
                    pending.append((name + "/", (*trail, path)))
                elif entry.is_file():
                    listing.files[name] = File.at(path)
            except (OSError, RuntimeError):  # RuntimeError is a loop of links.
                listing.left_out[name] = "unreadable"
            if len(listing.files) + len(pending) >= MAX_FILES:
                listing.complete = False
                return listing
    return listing


def _reason_against_name(name: str) -> str | None:
    if name.startswith("."):
        return "hidden"
    if name.endswith("~"):
        return "editor's backup"
    if any("\ud800" <= character <= "\udfff" for character in name):
        return "its name is not valid Unicode"
    return None


def _reason_against(path: Path, *, is_folder: bool) -> str | None:
    if not is_folder:
        return None
    if path.name in _TOOL_FOLDERS:
        return "made by a tool"
    return next((why for name, why in _REASON_BY_MARKER.items() if (path / name).exists()), None)


def _reason_against_link(target: Path, root: Path, trail: tuple[Path, ...]) -> str | None:
    if not target.is_relative_to(root):
        return "a link that leads out of the folder"
    if target in trail:
        return "a link to a folder above itself"
    while target != root:
        if _reason_against_name(target.name) or _reason_against(target, is_folder=target.is_dir()):
            return "a link to something that is left out"
        target = target.parent
    return None
