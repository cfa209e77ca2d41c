"""The files that a page has open, and its copies of those that were dropped or downloaded."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from manymesh.app.jar import RememberedJar
    from manymesh.gallery.viewer.files import OpenFiles


class Opened:
    """The shell reads again whatever it has copied here, for as long as the copy exists."""

    def __init__(self) -> None:
        self.files: OpenFiles | None = None
        self._copies: set[Path] = set()

    @property
    def paths(self) -> list[Path]:
        return self.files.paths if self.files else []

    @cached_property
    def jar(self) -> "RememberedJar":
        from manymesh.app.jar import RememberedJar  # Only the viewer needs it.

        return RememberedJar()

    def take_copy(self, folder: str | None) -> None:
        """The folder is deleted once nothing in it is open."""
        if folder:
            self._copies.add(Path(folder))

    def keep(self, files: "OpenFiles | None") -> None:
        before, self.files = self.paths, files
        paths = self.paths
        closed = [each for each in before if each not in paths]
        for copy in list(self._copies):
            if any(each.is_relative_to(copy) for each in paths):
                for path in closed:
                    if path.is_relative_to(copy):
                        delete(path)
            else:
                self._copies.remove(copy)
                delete(copy)


def open_files(paths: Sequence[Path]) -> "OpenFiles":
    """As they are now."""
    from manymesh.gallery.viewer.files import OpenFiles

    return OpenFiles.of(*paths)


def delete(path: Path) -> None:
    import shutil

    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
