"""Decides which files are published: those that the scene needs, and those that are asked for."""

import fnmatch
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from manymesh.formats.readers import MODEL_SUFFIXES
from manymesh.site.cache import say
from manymesh.site.carried import is_carried_page
from manymesh.site.errors import CommandError
from manymesh.site.folders import MAX_FILES, File, Listing, list_folder, typed
from manymesh.site.site import Subject
from manymesh.site.uses import Uses, find_uses, pack_files

LARGE_BYTES = 25_000_000  # The lowest limit among the common free hosts.

_UNUSED = "the scene does not use it"
_KEY_NAME = re.compile(
    r"""(?xi) .*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|ovpn|env|tfstate|tfvars)
    | id_(rsa|dsa|ecdsa|ed25519)[\w-]* | _?netrc | kubeconfig | htpasswd | kaggle\.json
    # A word alone is not enough: secret_door.obj is a model.
    | (.*[\W_])? (credentials?|secrets?|passwords?|token|(api|access|private)[_-]?keys?
      |service[_-]?account) ([_-][^.]*)?
      (\.(json|ya?ml|toml|ini|cfg|conf|txt|csv|xlsx?|ods|xml|py|pickle))?
    """
)
_KEY_TEXT = re.compile(
    rb"PRIVATE KEY( BLOCK)?-----|PuTTY-User-Key-File|aws_secret_access_key"
    rb'|"(client_secret|refresh_token)"'
)
_SNIFFED_BYTES = 16_384
_MOST_NAMED = 5


@dataclass
class Selection:
    """Paths are from the scene's folder."""

    files: dict[str, File]
    left_out: dict[str, str]  # The reason, for a file or for a whole folder.
    warnings: list[str]


class Candidates:
    """The files of a scene's folder that could be published."""

    def __init__(self, subject: Subject, include: Sequence[str], exclude: Sequence[str]) -> None:
        if subject.mount is None and (include or exclude):
            raise CommandError("--include and --exclude need a script, a model or a folder")
        self._subject = subject
        self._listing = listing = list_folder(subject.mount.folder) if subject.mount else Listing()
        self._needed = {subject.entry} if subject.script else _opened_files(subject, listing)
        pages = (name for name, file in listing.files.items() if is_carried_page(file.path))
        self._barred = dict.fromkeys(pages, "exported page")
        self._barred |= dict.fromkeys(_matching(listing.files, exclude, "--exclude"), "--exclude")
        if subject.entry in self._barred:
            raise CommandError(f"--exclude would leave out {subject.entry} itself")
        self._allowed = {n: file for n, file in listing.files.items() if n not in self._barred}
        self._included = _matching(listing.files, include, "--include")
        self._included_by_name = set(map(_as_listed, include))

    def for_trial(self) -> dict[str, File]:
        """A script may read anything. The viewer would try every spreadsheet that it finds."""
        return self._allowed if self._subject.script else self.select().files

    def select(self, read: Collection[str] = ()) -> Selection:
        """`read` is what the scene read in its trial. Raises if a key would be published."""
        subject, listing = self._subject, self._listing
        uses = Uses(self._needed, set(), set())
        if subject.script and subject.mount:
            starts = {*self._needed, *read, *self._included}
            uses = find_uses(subject.mount.folder, self._allowed, starts)
        wanted = uses.named | self._included
        files = {name: file for name, file in self._allowed.items() if name in wanted}
        for name, file in files.items():
            if name not in self._included_by_name and _looks_like_a_key(file):
                raise CommandError(
                    f"{name} looks like a key or a credential, so nothing was written. "
                    "Give its path to --exclude, or to --include if everyone may read it."
                )
        reasons = dict.fromkeys(listing.files.keys() - files.keys(), _UNUSED) | self._barred
        warnings = [*_large(files)]
        if doubtful := sorted((uses.matched | uses.nearby) - files.keys()):
            more = len(doubtful) - _MOST_NAMED
            names = ", ".join(doubtful[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0)
            warnings.append(f"the script may open {names}; if so, add that with --include")
        if subject.script and not listing.complete:
            warnings.append(f"only the first {MAX_FILES:,} files of its folder were looked at")
        return Selection(files, listing.left_out | _gathered(reasons, files), warnings)


def _opened_files(subject: Subject, listing: Listing) -> set[str]:
    """What the viewer needs in order to show a file or a folder."""
    mount, entry = subject.mount, subject.entry
    if mount is None:
        return set()
    if entry and not entry.lower().endswith(MODEL_SUFFIXES):
        return {entry}
    from manymesh.formats.files import FileSet, Joined
    from manymesh.formats.opening import find_model, find_table, gather
    from manymesh.formats.steps import finish
    from manymesh.model.problems import FormatError
    from manymesh.rail.mtr import load_pack
    from manymesh.rail.mtr.layout import is_pack, with_archives
    from manymesh.rail.mtr.log import Log

    try:
        source = gather(mount.folder / (mount.only or ""))
        if not entry and is_pack(source.files):
            load_pack(source.files)  # Raises if it cannot be opened.
            archives = with_archives(source.files, Log())
            packed = {typed(name) for files, name in archives if name and is_pack(files)}
            return packed | pack_files(listing.files, listing.files)
        noting = Joined(FileSet.folder(mount.folder))
        finish(find_model(source._replace(files=noting)))
        table, _ = find_table(source)
    except FormatError as error:
        raise CommandError(str(error)) from None
    return set(map(typed, noting.used | ({table.name} if table else set())))


def _looks_like_a_key(file: File) -> bool:
    with file.path.open("rb") as stream:
        head = stream.read(_SNIFFED_BYTES)
    return bool(_KEY_NAME.fullmatch(file.path.name) or _KEY_TEXT.search(head))


def _as_listed(given: str) -> str:
    return typed(str(PurePosixPath(given.replace("\\", "/"))))


def _matching(names: Collection[str], patterns: Sequence[str], option: str) -> set[str]:
    """A pattern is for a path from the scene's folder, or for the name of any file or folder."""
    found = set()
    for given in patterns:
        pattern = _as_listed(given)
        forms = [pattern] if "/" in pattern else [pattern, f"*/{pattern}"]
        forms += [f"{each}/*" for each in forms]
        matches = {name for form in forms for name in fnmatch.filter(names, form)}
        matches |= {pattern} if pattern in names else set()  # It may have brackets in it.
        if not matches:  # A misspelt --exclude would publish what it was meant to keep back.
            say(f"Warning: {option} {given} matches no file that could be published.")
        found |= matches
    return found


def _gathered(reasons: dict[str, str], others: Iterable[str]) -> dict[str, str]:
    """Names a folder in place of its files, where it holds none of the others."""
    mixed = {str(parent) for name in others for parent in PurePosixPath(name).parents}
    gathered = {}
    for name, reason in sorted(reasons.items()):
        whole = [each for each in PurePosixPath(name).parents[:-1] if str(each) not in mixed]
        gathered[f"{whole[-1]}/" if whole else name] = reason
    return gathered


def _large(files: dict[str, File]) -> Iterable[str]:
    for name, file in files.items():
        if file.size_bytes > LARGE_BYTES:
            yield f"{name} is very large ({file.size_bytes / 1e6:,.0f} MB); some hosts refuse that"
