"""A closed set of files. Readers reach other files only through one, so no reference escapes."""

import os
import posixpath
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from manymesh.formats import limits
from manymesh.formats.steps import note_heavy_work
from manymesh.formats.text import DOS_CODE_PAGES, decode
from manymesh.model.problems import FormatError

if TYPE_CHECKING:
    from zipfile import ZipInfo

_HEAVY_BYTES = 4 * 2**20


def _clean(name: str) -> str | None:
    """The name as a relative POSIX path, or None if it leads outside."""
    path = posixpath.normpath(name.replace("\\", "/"))
    return None if path.split("/")[0] in ("", ".", "..") or "\0" in path else path


def folded(name: str) -> str:
    # macOS stores accents apart from their letters.
    return unicodedata.normalize("NFC", name).casefold()


def _is_junk(name: str) -> bool:
    return any(
        word.startswith(".") or word.lower() in ("__macosx", "thumbs.db", "desktop.ini")
        for word in name.split("/")
    )


def _zip_names(entries: list["ZipInfo"], label: str) -> list[str]:
    """Names that are not marked as UTF-8 are that from macOS, and in a DOS code page otherwise."""
    unmarked = [info for info in entries if not info.flag_bits & 0x800]
    # Together, they tell more about their code page than each does alone.
    written = "\n".join(info.orig_filename.replace("\n", " ") for info in unmarked)
    decoded = decode(written.encode("cp437", "replace"), label, DOS_CODE_PAGES).split("\n")
    names = dict(zip(unmarked, decoded, strict=False))
    return [names.get(info, info.filename) for info in entries]


class FileSet:
    """Files by POSIX path from a root. Build one with `folder`, `zip` or `of`."""

    def __init__(self, readers: Mapping[str, Callable[[], bytes]], label: str) -> None:
        limits.check(label, len(readers), limits.FILES, "files")
        self.label = label
        cleaned = ((_clean(name.lstrip("/\\")), reader) for name, reader in readers.items())
        self._readers = {name: reader for name, reader in cleaned if name and not _is_junk(name)}

    @staticmethod
    def folder(path: str | Path) -> "FileSet":
        return _Folder(Path(path))

    @staticmethod
    def of(files: Mapping[str, bytes], label: str = "files") -> "FileSet":
        return FileSet({name: partial(bytes, data) for name, data in files.items()}, label)

    @staticmethod
    def zip(archive: bytes | str | Path, label: str = "archive") -> "FileSet":
        import io
        import zipfile

        if not isinstance(archive, bytes):
            label = Path(archive).name
            archive = read_file(Path(archive), label)
        limits.check(label, len(archive), limits.FILE_BYTES, "bytes")
        try:
            opened = zipfile.ZipFile(io.BytesIO(archive))
        except Exception as error:  # zipfile has no one type for a damaged directory.
            raise FormatError(label, f"this is not a zip, or it is cut short ({error})") from None
        listed = zip(_zip_names(opened.infolist(), label), opened.infolist(), strict=True)
        entries = {name: info for name, info in listed if not name.endswith(("/", "\\"))}
        unpacked_bytes = sum(info.file_size for info in entries.values())
        limits.check(label, unpacked_bytes, limits.UNPACKED_BYTES, "unpacked bytes")

        def unpack(info: zipfile.ZipInfo) -> bytes:
            limits.check(info.filename, info.file_size, limits.FILE_BYTES, "bytes")
            if info.flag_bits & 1:
                raise FormatError(info.filename, f"{label} has a password; unpack it first")
            # Only Deflate's reader stops at a given size, should the stated size be untrue.
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise FormatError(info.filename, f"{label} is not packed by Deflate; zip it again")
            try:
                with opened.open(info) as stream:
                    return stream.read(info.file_size + 1)
            except Exception as error:
                raise FormatError(info.filename, f"it is damaged in {label} ({error})") from None

        return FileSet({name: partial(unpack, info) for name, info in entries.items()}, label)

    @cached_property
    def names(self) -> list[str]:
        return sorted(self._readers)

    def __contains__(self, name: str) -> bool:
        return self.find(name) == name

    def find(self, name: str) -> str | None:
        """The stored spelling of a name, whatever its letter case and slashes."""
        path = _clean(name)
        return None if path is None else self._stored(path)

    def resolve(self, reference: str, beside: str) -> str | None:
        """The file that `beside` means by `reference`.

        Exporters write paths of their author's machine, so ever shorter tails are tried too.
        """
        folder = posixpath.dirname(beside)
        words = reference.strip().strip('"').replace("\\", "/").split("/")[-32:]
        tails = ["/".join(words[start:]) for start in range(len(words))]
        for tail in (*tails, f"textures/{words[-1]}", f"../textures/{words[-1]}"):
            if found := self.find(posixpath.join(folder, tail)):
                return found
        return self._only_file_named(words[-1])

    def read(self, name: str) -> bytes:
        found = self.find(name)
        if found is None:
            raise FormatError(name, f"there is no such file in {self.label}")
        if len(data := self._read(found)) > _HEAVY_BYTES:
            note_heavy_work()
        return data

    def under(self, prefix: str) -> "FileSet":
        """The files below one folder, with that folder as their root."""
        start = prefix.strip("/") + "/"
        if start in ("/", "./"):
            return self
        inside = (name for name in self.names if name.startswith(start))
        return FileSet(
            {name.removeprefix(start): partial(self._read, name) for name in inside}, self.label
        )

    @cached_property
    def _by_folded(self) -> dict[str, str]:
        return {folded(name): name for name in reversed(self.names)}

    @cached_property
    def _by_basename(self) -> dict[str, str | None]:
        found: dict[str, str | None] = {}
        for name in self.names:
            basename = folded(posixpath.basename(name))
            found[basename] = None if basename in found else name
        return found

    def _stored(self, path: str) -> str | None:
        return path if path in self._readers else self._by_folded.get(folded(path))

    def _only_file_named(self, basename: str) -> str | None:
        return self._by_basename.get(folded(basename))

    def _read(self, name: str) -> bytes:
        data = self._readers[name]()
        limits.check(name, len(data), limits.FILE_BYTES, "bytes")
        return data


class _Folder(FileSet):
    """Looks at the disk only where asked, since a model may lie in a very large folder."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self.label = self._root.name
        self._listings: dict[Path, dict[str, list[str]]] = {}

    @cached_property
    def names(self) -> list[str]:
        found: list[str] = []
        for folder, subfolders, basenames in os.walk(self._root):
            subfolders[:] = [name for name in subfolders if not _is_junk(name)]
            paths = (Path(folder, name) for name in basenames if not _is_junk(name))
            found += [path.relative_to(self._root).as_posix() for path in paths if self._has(path)]
            limits.check(self.label, len(found), limits.FILES, "files")
        return sorted(found)

    def _has(self, path: Path) -> bool:
        return os.path.isfile(path) and path.resolve().is_relative_to(self._root)

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for name in sorted(os.listdir(folder)):
                listing.setdefault(folded(name), []).append(name)
        return self._listings[folder]

    def _stored(self, path: str) -> str | None:
        here = self._root
        for word in path.split("/"):
            try:
                spellings = self._listing(here)[folded(word)]
            except (OSError, KeyError):
                return None
            here /= word if word in spellings else spellings[0]
        return here.relative_to(self._root).as_posix() if self._has(here) else None

    def _only_file_named(self, basename: str) -> str | None:
        return None

    def _read(self, name: str) -> bytes:
        return read_file(self._root / name, name)


class Joined(FileSet):
    """A model's files with those opened later, which win. It notes which of them were read."""

    def __init__(self, first: FileSet, later: Sequence[FileSet] = ()) -> None:
        self.label, self._first, self._later = first.label, first, list(reversed(later))
        self.used: set[str] = set()

    @cached_property
    def names(self) -> list[str]:
        return sorted({name for files in (self._first, *self._later) for name in files.names})

    def _find_later(self, reference: str) -> str | None:
        return next(filter(None, (files.resolve(reference, "") for files in self._later)), None)

    def resolve(self, reference: str, beside: str) -> str | None:
        return self._find_later(reference) or self._first.resolve(reference, beside)

    def _stored(self, path: str) -> str | None:
        return self._find_later(path) or self._first.find(path)

    def _read(self, name: str) -> bytes:
        self.used.add(name)
        return next((each for each in self._later if name in each), self._first).read(name)


def read_file(path: Path, name: str) -> bytes:
    try:
        limits.check(name, path.stat().st_size, limits.FILE_BYTES, "bytes")
        return path.read_bytes()
    except OSError as error:
        raise FormatError(name, f"it cannot be read ({error.strerror})") from None
