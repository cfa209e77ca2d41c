"""Writes a scene as a static site."""

import base64
import html
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from manymesh.resources import data_dir
from manymesh.site.bundles import BUNDLE_BY_MODULE, likely_bundles
from manymesh.site.cache import say, sha256, staging, write_atomically
from manymesh.site.carried import one_page
from manymesh.site.errors import CommandError
from manymesh.site.folders import EXPORT_RECORD
from manymesh.site.notices import third_party_notices
from manymesh.site.publishing import Candidates, Selection
from manymesh.site.site import POSTER, Site, Subject
from manymesh.site.trial import POSTER_SIZE, Trial, check_imports, check_syntax, try_out

_STAGING = ".manymesh-export-"
_MOST_LISTED = 40


def export(
    scene: str | Path,
    folder: Path,
    *,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    in_browser: bool = False,
    url: str = "",
) -> str:
    """Returns a report of what went in. A failure leaves `folder` as it was.

    `in_browser` tries the scene first, which also gives its poster and the files to prefetch.
    `url` is where the site will be, for link previews.
    """
    subject = Subject.named(scene)
    earlier = _earlier_files(folder)
    if subject.mount and subject.mount.folder.is_relative_to(folder.resolve()):
        raise CommandError(f"{scene} is inside {folder}, so export would overwrite it")
    site, selection, trial = checked_site(subject, include, exclude, in_browser)
    site.poster_stamp = sha256(trial.poster)[:12] if trial.poster else None
    files = site.static_files() | {"THIRD_PARTY_NOTICES.txt": third_party_notices(site.decoders)}
    if trial.poster:
        files[POSTER] = trial.poster
    files["index.html"] = _index(files["index.html"], subject.title, site.poster_stamp, url)
    if taken := [name for name in files if _is_in_the_way(folder, name, earlier)]:
        raise CommandError(f"{folder / taken[0]} was not made by export; move it away first")
    _write(files, folder, earlier)

    sizes = {name: (folder / name).stat().st_size for name in sorted(files)}
    lines = _inventory(sizes, selection.left_out) + _remarks(site, selection, trial)
    lines.append(f"Wrote {_count(len(sizes))}, {_size(sum(sizes.values()))}, to {folder}")
    return "\n".join(lines)


def export_page(
    scene: str | Path,
    path: Path,
    *,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    in_browser: bool = False,
) -> str:
    """As `export`, but to one HTML file. The trial also says which Python modules it needs."""
    subject = Subject.named(scene)
    site, selection, trial = checked_site(subject, include, exclude, in_browser)
    scripts = (file.path for name, file in selection.files.items() if name.endswith(".py"))
    imported = likely_bundles("\n".join(each.read_text("ascii", "ignore") for each in scripts))
    if trial.fetched is None:  # The readers may turn out to need these.
        imported |= {BUNDLE_BY_MODULE[name] for name in ("chardet", "json5")}
    wanted = (trial.fetched or set()) | {f"runtime/{name}" for name in imported}
    data = as_page(site, subject.title, wanted, trial.poster)
    write_atomically(path, data)

    sizes = {f"scene/{name}": file.size_bytes for name, file in sorted(selection.files.items())}
    lines = _inventory(sizes, selection.left_out) + _remarks(site, selection, trial)
    return "\n".join([*lines, f"Wrote {_size(len(data))} to {path}"])


def as_page(site: Site, title: str, wanted: set[str], poster: bytes | None = None) -> bytes:
    """The site as one HTML file. `wanted` is as for `carried.packs`."""
    image = poster and _poster_tag(f"data:image/jpeg;base64,{base64.b64encode(poster).decode()}")
    index = _index(data_dir("web") / "index.html", title, None, "")
    return one_page(site, index.replace(b"<body>", f"<body>{image or ''}".encode(), 1), wanted)


def checked_site(
    subject: Subject, include: Sequence[str], exclude: Sequence[str], in_browser: bool
) -> tuple[Site, Selection, Trial]:
    """A site of only the files to publish. Raises if its scene is found not to start."""
    candidates = Candidates(subject, include, exclude)
    selection, trial = candidates.select(), Trial(why_not="a browser was not asked for")
    if in_browser:
        # With nothing prefetched, it asks for just what it needs.
        tried = Site(subject.with_only(candidates.for_trial()), prefetched=set())
        say("Trying the scene in a browser")
        with _blaming(subject):
            trial = try_out(tried)
        read = (url for url in trial.fetched or () if url.startswith("scene/"))
        selection = candidates.select([url.removeprefix("scene/") for url in read])
    site = Site(subject.with_only(selection.files), prefetched=trial.fetched)
    if subject.script and subject.source and not trial.poster:
        with _blaming(subject):
            check_syntax(subject.source)
            trial.warnings += check_imports(selection.files, subject.entry)
    return site, selection, trial


@contextmanager
def _blaming(subject: Subject) -> Iterator[None]:
    try:
        yield
    except CommandError as error:
        raise CommandError(
            f"{subject.title} does not start; nothing was written.\n{error}"
        ) from None


def _index(page: Path | bytes, title: str, poster_stamp: str | None, url: str) -> bytes:
    """The poster is in the page itself, so that it waits for no script."""
    text = (page if isinstance(page, bytes) else page.read_bytes()).decode()
    properties: dict[str, object] = {"title": title, "type": "website"}
    if url:
        properties["url"] = url = url.removesuffix("index.html").rstrip("/") + "/"
    head, body = [f"<title>{html.escape(title)} · manymesh</title>"], ""
    if poster_stamp:
        poster = f"{POSTER}?v={poster_stamp}"
        width, height = POSTER_SIZE
        properties |= {"image": url + POSTER, "image:width": width, "image:height": height}
        head.append('<meta name="twitter:card" content="summary_large_image" />')
        head.append(f'<link rel="preload" as="image" href="{poster}" fetchpriority="high" />')
        body = _poster_tag(poster)
    for name, value in properties.items():
        head.append(f'<meta property="og:{name}" content="{html.escape(str(value))}" />')
    text = text.replace("<body>", f"<body>{body}", 1)
    return text.replace("<title>manymesh</title>", "\n    ".join(head), 1).encode()


def _poster_tag(url: str) -> str:
    return f'<img class="mm-poster" elementtiming="poster" src="{url}" alt="" />'


def _remarks(site: Site, selection: Selection, trial: Trial) -> list[str]:
    lines = []
    if not site.runtime.compiled:
        lines.append("Python is included as source. With Node or Chromium it would start faster.")
    if trial.why_not:
        lines.append(f"Left out the poster, and did not try the scene: {trial.why_not}")
    return lines + [f"Warning: {each}" for each in (*selection.warnings, *trial.warnings)]


def _write(files: dict[str, Path | bytes], folder: Path, earlier: set[str]) -> None:
    """Copies everything aside first, since that is what can fail; the rest is renaming."""
    nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    with staging(nearest, _STAGING) as scratch:
        staged = {url: scratch / str(number) for number, url in enumerate(files)}
        for url, content in files.items():
            if isinstance(content, bytes):
                staged[url].write_bytes(content)
            else:
                shutil.copyfile(content, staged[url])
        # Recorded first, so that an interrupted export is still known as ours.
        _record(folder, earlier | set(files))
        for url in earlier - files.keys():
            _remove(folder, url)
        for url, path in staged.items():
            (folder / url).parent.mkdir(parents=True, exist_ok=True)
            path.replace(folder / url)
    _record(folder, set(files))


def _inventory(sizes: dict[str, int], left_out: dict[str, str]) -> list[str]:
    own = {url: size for url, size in sizes.items() if url.startswith("scene/")}
    lines = ["Included:"] * bool(sizes) + [
        *(f"  {_size(size):>9}  {url}" for url, size in own.items())
    ]
    groups: dict[str, list[int]] = {}
    for url in sizes.keys() - own.keys():
        groups.setdefault(url.partition("/")[0] + "/" if "/" in url else "", []).append(sizes[url])
    for name, members in sorted(groups.items()):
        label = name or "the page and its notices"
        lines.append(f"  {_size(sum(members)):>9}  {label} ({_count(len(members))})")
    names_by_reason: dict[str, list[str]] = {}
    for name, why in left_out.items():
        names_by_reason.setdefault(why, []).append(name)
    lines += ["Left out:"] * bool(left_out)
    for why, names in names_by_reason.items():
        lines += [f"  {name} ({why})" for name in names[:_MOST_LISTED]]
        lines += [f"  and {len(names) - _MOST_LISTED:,} more"] * (len(names) > _MOST_LISTED)
    return lines


def _earlier_files(folder: Path) -> set[str]:
    """What an earlier export wrote there. Nothing else in the folder is ever touched."""
    if not folder.exists() or (
        folder.is_dir() and all(each.name.startswith(_STAGING) for each in folder.iterdir())
    ):
        return set()
    try:
        urls = {str(url) for url in json.loads((folder / EXPORT_RECORD).read_bytes())["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        raise CommandError(
            f"{folder} exists and was not made by manymesh export; choose a new or empty folder"
        ) from None
    return {url for url in urls if (folder / url).resolve().is_relative_to(folder.resolve())}


def _is_in_the_way(folder: Path, url: str, earlier: set[str]) -> bool:
    """A folder of the earlier export's own files makes way for a file of its name."""
    above = (folder / each for each in PurePosixPath(url).parents)
    there = [*above, folder / url, *(folder / url).rglob("*")]
    files = (each for each in there if each.is_file())
    return any(each.relative_to(folder).as_posix() not in earlier for each in files)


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
