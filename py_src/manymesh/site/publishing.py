"""Decides which of the files that a page may see are also published, and what to warn of."""

import fnmatch
import re
import shutil
import subprocess
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from manymesh.site.cache import say
from manymesh.site.errors import CommandError
from manymesh.site.folders import MAX_FILES, File, list_folder
from manymesh.site.site import Subject
from manymesh.site.uses import find_uses

LARGE_BYTES = 25_000_000  # The lowest limit among the common free hosts.

_SECRET = "it looks like a key or a credential"
_SECRET_NAME = re.compile(
    r"""(?xi) .*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|ovpn|env|tfstate|tfvars)
    | id_(rsa|dsa|ecdsa|ed25519)[\w-]* | _?netrc | kubeconfig | htpasswd
    # A word alone is not enough: secret_door.obj is a model.
    | (.*[\W_])? (credentials?|secrets?|passwords?|token|(api|access|private)[_-]?keys?
      |service[_-]?account) ([_-][^.]*)? (\.(json|ya?ml|toml|ini|cfg|conf|txt|csv|xml|py|pickle))?
    """
)
_SECRET_TEXT = re.compile(
    rb"PRIVATE KEY( BLOCK)?-----|PuTTY-User-Key-File|aws_secret_access_key"
    rb'|"(client_secret|refresh_token)"'
)
_SNIFFED_BYTES = 16_384
_CLONE_MARKER = "py_src/manymesh/__init__.py"
_CLONE_PARTS = (
    *("assets", "docs", "py_src", "shaders", "tests", "web"),
    *("LICENSE", "README.md", "pyproject.toml", "serve.py"),
)


@dataclass
class Selection:
    """Paths are from the scene's folder."""

    files: dict[str, File]
    left_out: dict[str, str]  # The reason, for a file or for a whole folder.
    warnings: list[str]


def select(subject: Subject, include: Sequence[str], exclude: Sequence[str]) -> Selection:
    mount, start = subject.mount, subject.entry
    if mount is None or mount.only:
        if include or exclude:
            raise CommandError("--include and --exclude need a script, a model or a folder")
        files = {start: File.at(mount.folder / mount.only)} if mount and mount.only else {}
        return Selection(files, {}, [*_large(files)])
    listing, reasons = list_folder(mount.folder), dict[str, str]()
    if start and not start.lower().endswith((".py", ".json")):  # A pack's JSON needs its folder.
        needed = _read_with_model(mount.folder, start)
        reasons = dict.fromkeys(listing.files.keys() - needed, "the model does not use it")
        listing.left_out = {name: why for name, why in listing.left_out.items() if name in needed}
    elif not listing.complete:
        raise CommandError(
            f"{mount.folder} holds over {MAX_FILES:,} files, and export would publish "
            "them all; move the scene and what it needs into a folder of their own"
        )
    elif _CLONE_MARKER in listing.files:
        # Every script imports manymesh, and the page has its own copy of that.
        others = {n: file for n, file in listing.files.items() if not n.startswith("py_src/")}
        needed = find_uses(others, start).named
        of_clone = {name for name in listing.files if name.partition("/")[0] in _CLONE_PARTS}
        reasons = dict.fromkeys(of_clone - needed, "part of manymesh's own clone")
    else:
        needed = find_uses(listing.files, start).named
    secrets = {n for n, file in listing.files.items() if n not in reasons and _is_secret(file)}
    reasons |= dict.fromkeys(secrets - needed, _SECRET)
    for name in _matching(listing.files, include, "--include"):
        reasons.pop(name, None)
    reasons |= dict.fromkeys(_matching(listing.files, exclude, "--exclude"), "--exclude")
    if start in reasons:
        raise CommandError(f"--exclude would leave out {start} itself")

    files = {name: file for name, file in listing.files.items() if name not in reasons}
    warnings = [f"{name} is published, though {_SECRET}" for name in sorted(secrets & files.keys())]
    if ignored := _ignored_by_git(mount.folder, files):
        listed = ", ".join(_gathered(dict.fromkeys(ignored, ""), files.keys() - ignored))
        warnings.append(f"git ignores {listed}, but export publishes that; see --exclude")
    warnings += _large(files)
    return Selection(files, listing.left_out | _gathered(reasons, files), warnings)


def _read_with_model(folder: Path, name: str) -> set[str]:
    """The model and the files that its reader asks for."""
    from manymesh.formats.files import FileSet, Joined
    from manymesh.formats.readers import MODEL_SUFFIXES, read_model
    from manymesh.formats.steps import finish
    from manymesh.model.problems import FormatError

    files = Joined(FileSet.folder(folder), [])
    if name.lower().endswith(MODEL_SUFFIXES):
        try:
            finish(read_model(files, name))
        except FormatError as error:
            raise CommandError(str(error)) from None
    return {name, *(unicodedata.normalize("NFC", each) for each in files.used)}


def _is_secret(file: File) -> bool:
    with file.path.open("rb") as stream:
        head = stream.read(_SNIFFED_BYTES)
    return bool(_SECRET_NAME.fullmatch(file.path.name) or _SECRET_TEXT.search(head))


def _matching(names: Collection[str], patterns: Sequence[str], option: str) -> set[str]:
    """A pattern is for a path from the scene's folder, or for the name of any file or folder."""
    found = set()
    for given in patterns:
        pattern = unicodedata.normalize("NFC", str(PurePosixPath(given.replace("\\", "/"))))
        forms = [pattern] if "/" in pattern else [pattern, f"*/{pattern}"]
        forms += [f"{each}/*" for each in forms]
        matches = {name for form in forms for name in fnmatch.filter(names, form)}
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
        gathered[f"{whole[-1]}/" if whole and reason != _SECRET else name] = reason
    return gathered


def _ignored_by_git(folder: Path, names: Iterable[str]) -> set[str]:
    git = shutil.which("git")
    if git is None:
        return set()
    command = [git, "check-ignore", "--stdin", "-z"]
    done = subprocess.run(command, cwd=folder, input="\0".join(names).encode(), capture_output=True)
    return set(done.stdout.decode().split("\0")) - {""}  # Outside a repository, it prints nothing.


def _large(files: dict[str, File]) -> Iterable[str]:
    for name, file in files.items():
        if file.size_bytes > LARGE_BYTES:
            yield f"{name} is very large ({file.size_bytes / 1e6:,.0f} MB); some hosts refuse that"
