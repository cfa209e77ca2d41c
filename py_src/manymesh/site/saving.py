"""`scene.save`: a scene from this process, as a file."""

import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from manymesh.scene.scene import Scene, contents_of
from manymesh.site.cache import write_atomically
from manymesh.site.carried import PAGE_SUFFIXES
from manymesh.site.export import as_page
from manymesh.site.site import Site, Subject
from manymesh.wire.archive import SUFFIX, Written, write_archive

_CALLER = 4  # How far up the user's line is, from `_warn`.


def save(scene: Scene, given: str | os.PathLike[str]) -> None:
    path = Path(given).expanduser()
    if path.suffix.lower() not in (SUFFIX, *PAGE_SUFFIXES):
        raise ValueError(f"save writes a {SUFFIX} or an .html file; got {os.fspath(given)!r}")
    written = write_archive(scene, path.name)
    data = written.data
    if path.suffix.lower() != SUFFIX:
        with as_subject(written.data, path.stem) as subject:
            data = as_page(Site(subject), path.stem, wanted=set())
    write_atomically(path, data)
    _warn(scene, written, path)


@contextmanager
def as_subject(archive: bytes, title: str) -> Iterator[Subject]:
    """What a page needs in order to show a `.mmscene` that is in no file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, (title.lstrip(".") or "scene") + SUFFIX)
        path.write_bytes(archive)
        yield Subject.named(path)


def _warn(scene: Scene, written: Written, path: Path) -> None:
    callbacks = contents_of(scene).callbacks
    has_callbacks = callbacks.fixed_steps or any(callbacks.handlers.values()) or scene.page.buttons
    if lost := [*(["the callbacks"] if has_callbacks else []), *written.left_behind]:
        message = (
            f"{path.name} holds the scene as it is now, and no code. It does not keep "
            f"{', or '.join(lost)}. To keep them, run: manymesh export SCRIPT FILE.html"
        )
        warnings.warn(message, stacklevel=_CALLER)
    if written.as_text:
        message = f"{path.name} holds each {' and '.join(written.as_text)} only as its text"
        warnings.warn(message, stacklevel=_CALLER)
