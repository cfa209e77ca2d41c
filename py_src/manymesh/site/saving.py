"""`scene.save`: a scene from this process, as a file."""

import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from manymesh.model.detail import can_simplify, fewest_copies
from manymesh.scene.contents import Member
from manymesh.scene.scene import Scene, contents_of
from manymesh.scene.sets.models import model_count
from manymesh.site.cache import write_atomically
from manymesh.site.carried import PAGE_SUFFIXES
from manymesh.site.export import as_page
from manymesh.site.site import Site, Subject
from manymesh.wire.archive import SUFFIX, Written, write_archive

_CALLER = 4  # How far up the user's line is, from `_warn`.


def save(scene: Scene, given: str | os.PathLike[str]) -> None:
    path = Path(given).expanduser()
    if path.suffix.lower() == ".glb":
        return _save_glb(scene, path)
    if path.suffix.lower() not in (SUFFIX, *PAGE_SUFFIXES):
        raise ValueError(
            f"save writes a {SUFFIX}, an .html or a .glb file; got {os.fspath(given)!r}"
        )
    written = write_archive(scene, path.name)
    data = written.data
    if path.suffix.lower() != SUFFIX:
        with as_subject(written.data, path.stem) as subject:
            members = contents_of(scene).members.values()
            site = Site(subject, may_simplify=any(map(_is_heavy, members)))
            data = as_page(site, path.stem, wanted=set())
    write_atomically(path, data)
    _warn(scene, written, path)


def _save_glb(scene: Scene, path: Path) -> None:
    from manymesh.site.glb.write import write_glb

    data, lost = write_glb(scene)
    write_atomically(path, data)
    if lost:
        warnings.warn(f"{path.name} cannot hold {'; '.join(lost)}", stacklevel=_CALLER)


@contextmanager
def as_subject(archive: bytes, title: str) -> Iterator[Subject]:
    """What a page needs in order to show a `.mmscene` that is in no file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, (title.lstrip(".") or "scene") + SUFFIX)
        path.write_bytes(archive)
        yield Subject.named(path)


def _is_heavy(member: Member) -> bool:
    """Whether it will get automatic levels of detail."""
    (model, _), *given = member.levels
    parts = (part for part in model.parts if can_simplify(part.mesh, part.material))
    triangles = sum(part.mesh.primitives * part.copies for part in parts)
    fewest = fewest_copies(triangles / max(model_count(model), 1))
    return member.instances.auto_lod and not given and len(member.instances) >= fewest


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
