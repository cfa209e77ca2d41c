"""Writes a scene as a static site."""

import json
import shutil
from pathlib import Path, PurePosixPath

from manymesh.site.cache import write_atomically
from manymesh.site.errors import CommandError
from manymesh.site.folders import EXPORT_RECORD, MAX_FILES, list_folder
from manymesh.site.notices import third_party_notices
from manymesh.site.site import Site, Subject


def export(scene: str | Path, folder: Path) -> str:
    """Returns a report of what went in."""
    subject = Subject.named(scene)
    earlier = _earlier_files(folder)
    if subject.mount and subject.mount.folder.is_relative_to(folder.resolve()):
        raise CommandError(f"{scene} is inside {folder}, so export would overwrite it")
    left_out = _left_out(subject)
    site = Site(subject)
    files = site.static_files() | {"THIRD_PARTY_NOTICES.txt": third_party_notices()}
    if taken := [url for url in files if url not in earlier and (folder / url).exists()]:
        raise CommandError(f"{folder / taken[0]} was not made by export; move it away first")

    # Recorded first, so that an interrupted export is still known as ours.
    _record(folder, earlier | set(files))
    for url in earlier:
        _remove(folder, url)
    for url, content in files.items():
        target = folder / url
        target.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            target.write_bytes(content)
        else:
            shutil.copyfile(content, target)
    _record(folder, set(files))

    sizes = {url: (folder / url).stat().st_size for url in sorted(files)}
    own = {url: size for url, size in sizes.items() if url.startswith("scene/")}
    lines = ["Included:", *(f"  {_size(size):>9}  {url}" for url, size in own.items())]
    groups: dict[str, list[int]] = {}
    for url in sizes.keys() - own.keys():
        groups.setdefault(url.partition("/")[0] + "/" if "/" in url else "", []).append(sizes[url])
    for name, members in sorted(groups.items()):
        label = name or "the page and its notices"
        lines.append(f"  {_size(sum(members)):>9}  {label} ({_count(len(members))})")
    if left_out:
        lines += ["Left out:", *(f"  {name} ({why})" for name, why in left_out.items())]
    if not site.runtime.compiled:
        lines.append("Python is included as source. With Node or Chromium it would start faster.")
    lines.append(f"Wrote {_count(len(sizes))}, {_size(sum(sizes.values()))}, to {folder}")
    return "\n".join(lines)


def _left_out(subject: Subject) -> dict[str, str]:
    if subject.mount is None or subject.mount.only:
        return {}
    listing = list_folder(subject.mount.folder)
    if not listing.complete:
        raise CommandError(
            f"{subject.mount.folder} holds over {MAX_FILES:,} files, and export would publish "
            "them all; move the scene and what it needs into a folder of their own"
        )
    return listing.left_out


def _earlier_files(folder: Path) -> set[str]:
    """What an earlier export wrote there. Nothing else in the folder is ever touched."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return set()
    try:
        urls = {str(url) for url in json.loads((folder / EXPORT_RECORD).read_bytes())["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        raise CommandError(
            f"{folder} exists and was not made by manymesh export; choose a new or empty folder"
        ) from None
    return {url for url in urls if (folder / url).resolve().is_relative_to(folder.resolve())}


def _record(folder: Path, urls: set[str]) -> None:
    write_atomically(folder / EXPORT_RECORD, json.dumps({"files": sorted(urls)}, indent=1).encode())


def _remove(folder: Path, url: str) -> None:
    (folder / url).unlink(missing_ok=True)
    for parent in PurePosixPath(url).parents[:-1]:
        if (folder / parent).is_dir() and not any((folder / parent).iterdir()):
            (folder / parent).rmdir()


def _count(files: int) -> str:
    return "1 file" if files == 1 else f"{files:,} files"


def _size(size_bytes: int) -> str:
    return f"{size_bytes / 1e6:.1f} MB" if size_bytes >= 1e6 else f"{size_bytes / 1e3:.1f} kB"
