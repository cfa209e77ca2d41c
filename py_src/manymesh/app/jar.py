"""MTR's jar, which a pack's author opens once. The shell keeps its folder in the browser."""

from functools import cached_property
from pathlib import Path

from manymesh.formats.files import FileSet, read_file

FOLDER = Path("/remembered")


class RememberedJar:
    @cached_property
    def files(self) -> FileSet | None:
        """Opened once, since the jar is large and is the same at every reload."""
        path = next(FOLDER.glob("*.jar"), None)
        try:
            return None if path is None else FileSet.zip(path)
        except ValueError:  # The browser's copy is damaged, and the next one will replace it.
            return None

    def remember(self, opened: Path) -> bool:
        """Keeps the jar if it is among the opened files. Returns whether that is all they were."""
        paths = sorted(opened.glob("*.jar")) if opened.is_dir() else [opened]
        for path in paths if FOLDER.is_dir() else ():
            if path.suffix == ".jar" and (files := _usable(path)):
                self.forget()
                (FOLDER / path.name).write_bytes(read_file(path, path.name))
                self.files = files
                return path == opened
        return False

    def forget(self) -> None:
        for path in FOLDER.glob("*.jar"):
            path.unlink()
        self.files = None


def _usable(path: Path) -> FileSet | None:
    from manymesh.rail.mtr.layout import has_trains, is_mtr_jar

    try:
        files = FileSet.zip(path)
    except ValueError:  # The viewer will say why.
        return None
    return files if is_mtr_jar(files) and has_trains(files) else None
