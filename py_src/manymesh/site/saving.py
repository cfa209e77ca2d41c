"""`scene.save`: a scene from this process, as a file."""

import os
import warnings
from pathlib import Path

from manymesh.scene.scene import Scene, contents_of
from manymesh.site.cache import write_atomically
from manymesh.wire.archive import SUFFIX, Written, write_archive

_CALLER = 4  # How far up the user's line is, from `_warn`.


def save(scene: Scene, given: str | os.PathLike[str]) -> None:
    path = Path(given).expanduser()
    if path.suffix.lower() != SUFFIX:
        raise ValueError(f"save writes a {SUFFIX} file; got {os.fspath(given)!r}")
    written = write_archive(scene, path.name)
    write_atomically(path, written.data)
    _warn(scene, written, path)


def _warn(scene: Scene, written: Written, path: Path) -> None:
    callbacks = contents_of(scene).callbacks
    has_callbacks = callbacks.fixed_steps or any(callbacks.handlers.values())
    if lost := [*(["the callbacks"] if has_callbacks else []), *written.left_behind]:
        message = (
            f"{path.name} holds the scene as it is now, and no code. It does not keep "
            f"{', or '.join(lost)}. To keep them, run: manymesh export SCRIPT FILE.html"
        )
        warnings.warn(message, stacklevel=_CALLER)
    if written.as_text:
        message = f"{path.name} holds each {' and '.join(written.as_text)} only as its text"
        warnings.warn(message, stacklevel=_CALLER)
