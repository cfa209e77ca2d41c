"""What a page needs, by URL. `serve` answers from this and `export` writes it out."""

import codecs
import contextlib
import functools
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from manymesh.formats.readers import root_of
from manymesh.resources import data_dir
from manymesh.site import bundles, fetch, pins
from manymesh.site.cache import sha256
from manymesh.site.decoders import DECODERS, can_fetch, decoders_named, module_of
from manymesh.site.errors import CommandError
from manymesh.site.folders import File, list_folder, typed
from manymesh.site.links import model_files
from manymesh.site.uses import Uses, find_uses

# For files that the scene only may use. The rest are fetched when Python first opens them.
_PREFETCH_FILES = 200
_PREFETCH_BYTES = 16 << 20
# The page compiles this much edited source sooner than a compiler could start.
_UNCOMPILED_BYTES = 150_000
_ENCODING_BY_BOM = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16le",
    codecs.BOM_UTF16_BE: "utf-16be",
}
_THREE_PATH_BY_URL = {f"vendor/three/{Path(path).name}": path for path in pins.THREE.sha256_by_path}
POSTER = "poster.jpg"
_ZIP_OF = {name: f"{name}_decoder.zip" for name in DECODERS} | {"simplifier": "simplifier.zip"}
_DECODER_BY_URL = {f"runtime/{file}": name for name, file in _ZIP_OF.items()}
_PYODIDE_URL = f"runtime/pyodide-{pins.PYODIDE.version}/"


@dataclass(frozen=True)
class Mount:
    """A native folder that appears in the page's file system."""

    url: str  # Ends with "/", like `target`.
    folder: Path
    target: str
    only: str | None = None  # A file's name, if all but it and what it uses stays private.
    fixed: Mapping[str, File] | None = None  # By relative path, in place of a look at the folder.

    def files(self) -> dict[str, File]:
        files = self.fixed
        if files is None and self.only:
            files = model_files(self.folder, self.only)
        elif files is None:
            files = list_folder(self.folder).files
        return {self.url + name: file for name, file in files.items()}


@dataclass(frozen=True)
class Subject:
    """What the page shows: a script, a gallery scene, a model or pack, or else the gallery."""

    mount: Mount | None = None
    script: str | None = None  # A path in the page, like `opened`.
    gallery_scene: str | None = None
    opened: str | None = None
    source: Path | None = None  # The script that runs, if it is known beforehand.
    watches: str | None = None  # The title of a scene in another process.

    @classmethod
    def watching(cls, title: str = "scene") -> "Subject":
        return cls(watches=title)

    @classmethod
    def named(cls, name: str | Path | None) -> "Subject":
        if name is None:
            return cls()
        from manymesh.gallery import SCENES

        path = Path(name).expanduser()
        if isinstance(name, str) and name in SCENES and not path.is_file():
            return cls(gallery_scene=name, source=SCENES[name])
        if not path.exists():
            raise CommandError(
                f"{name} is neither a file, a folder nor a gallery scene ({', '.join(SCENES)})"
            )
        path = path.resolve()
        if path.match("assets/mtr/*.json*"):  # It stands for its pack.
            path = path.parents[2]
        inside = f"scene/{typed(path.name)}"
        if path.is_dir():
            return cls(Mount(f"{inside}/", path, f"/{inside}/"), opened=f"/{inside}")
        if path.name.startswith("."):
            raise CommandError(f"{name} is a dotfile, and those are never served; rename it")
        if path.suffix.lower() == ".py":
            return cls(Mount("scene/", path.parent, "/scene/"), script=f"/{inside}", source=path)
        root = root_of(path)  # A robot's package keeps its name, by which the page finds it.
        url = "scene/" if root == path.parent else f"scene/{typed(root.name)}/"
        entry = path.relative_to(root).as_posix()
        return cls(Mount(url, root, f"/{url}", entry), opened=f"/{url}{typed(entry)}")

    def with_only(self, files: Mapping[str, File]) -> "Subject":
        return replace(self, mount=replace(self.mount, fixed=files)) if self.mount else self

    @property
    def entry(self) -> str:
        """The script or the opened file, as a path from the mount's folder; else ""."""
        path = self.script or self.opened or ""
        return (
            path.removeprefix(self.mount.target) if self.mount and self.mount.target in path else ""
        )

    @property
    def title(self) -> str:
        return self.gallery_scene or (self.script or self.opened or "gallery").rpartition("/")[2]


@dataclass
class Site:
    """Creating one fetches and compiles whatever the cache lacks."""

    subject: Subject
    live: bool = False  # Whether the page watches for changed files.
    more_mounts: tuple[Mount, ...] = ()
    more_files: dict[str, Path | bytes] = field(default_factory=dict)
    prefetched: set[str] | None = None  # URLs, in place of a guess from the script's text.
    poster_stamp: str | None = None  # In its URL, or a browser would keep showing an earlier one.
    may_simplify: bool = True  # False if its scene is known to need no levels of detail.

    def __post_init__(self) -> None:
        pyodide = fetch.npm_package(pins.PYODIDE)
        self._fixed = {
            _PYODIDE_URL + name: pyodide / name
            for name in ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm")
        }
        self._lock_info = json.loads((pyodide / "pyodide-lock.json").read_bytes())["info"]
        self.runtime = bundles.runtime()
        for name in self.runtime.sha256_by_name:
            self._fixed[f"runtime/{name}"] = self.runtime.folder / name
        self._pack_manymesh(_UNCOMPILED_BYTES)
        self._mounted: dict[str, File] = {}

        data = f"/{bundles.PACKAGE}/_data/"
        self._mounts = [Mount("assets/", data_dir("assets"), data + "assets/"), *self.more_mounts]
        if self.subject.mount:
            self._mounts.append(self.subject.mount)
        if self.live:  # These come in the package's pack, and are listed only to be watched.
            gallery = bundles.PACKAGE_DIR / "gallery"
            self._mounts.append(Mount("shaders/", data_dir("shaders"), data + "shaders/"))
            self._mounts.append(Mount("gallery/", gallery, f"/{bundles.PACKAGE}/gallery/"))

    def get(self, url: str) -> Path | bytes | None:
        """Only listed files are found, so no URL can lead anywhere else."""
        if url == "site.json":
            if self.live:  # Reloading the page picks up edits to manymesh itself.
                self._pack_manymesh(math.inf)
            return self._manifest()
        if url == "files.json":
            return json.dumps(self.file_table()).encode()
        if url == "runtime/manymesh.pack":
            return self._package
        if found := self.more_files.get(url) or self._fixed.get(url):
            return found
        if url in _DECODER_BY_URL:
            try:
                return bundles.decoder_bundle(_DECODER_BY_URL[url])
            except OSError as error:
                raise CommandError(str(error)) from None
        if url in _THREE_PATH_BY_URL:
            return fetch.npm_package(pins.THREE) / _THREE_PATH_BY_URL[url]
        if any(url.startswith(mount.url) for mount in self._mounts):
            file = self._mounted.get(url)
            if file is None or not _unchanged(file):
                file = self._scan().get(url)
        else:
            file = list_folder(data_dir("web")).files.get(url)
        return file.path if file else None

    @functools.cached_property
    def decoders(self) -> set[str]:
        """Those that an export takes. A served page can have any, fetched when it asks."""
        if self.subject.gallery_scene == "viewer":  # Its visitors bring the files.
            return set(DECODERS)
        files = self.subject.mount.files().values() if self.subject.mount else ()
        asked = (name for url, name in _DECODER_BY_URL.items() if url in (self.prefetched or ()))
        names = {*asked, *decoders_named(file.path for file in files)}
        is_untried = self.prefetched is None and not self.subject.gallery_scene
        # A page can do without it, so it is no reason to fail where there is no network.
        if is_untried and self.may_simplify and can_fetch("simplifier"):
            names.add("simplifier")
        return names

    def static_files(self, *, lean: bool = False) -> dict[str, Path | bytes]:
        """Everything that a plain file host needs. `lean` leaves out manymesh's Python sources."""
        web = list_folder(data_dir("web")).files
        self._pack_manymesh(0, lean)
        manifest = self._manifest(exported=True)
        return {
            **{url: file.path for url, file in web.items() if not url.startswith("demos/")},
            **self._fixed,
            **{url: bundles.decoder_bundle(name) for url, name in self._offered(True).items()},
            **{url: file.path for url, file in self._mounted.items()},
            "runtime/manymesh.pack": self._package,
            "site.json": manifest,
        }

    def _offered(self, exported: bool) -> dict[str, str]:
        """Decoders, by URL."""
        names = self.decoders if exported else DECODERS
        return {url: name for url, name in _DECODER_BY_URL.items() if name in names}

    def _pack_manymesh(self, leave_bytes: float, lean: bool = False) -> None:
        leave_bytes = leave_bytes if self.runtime.compiled else math.inf
        self._package = bundles.package_pack(leave_bytes=leave_bytes, lean=lean)

    def _scan(self) -> dict[str, File]:
        self._mounted = {url: file for m in self._mounts for url, file in m.files().items()}
        return self._mounted

    def _manifest(self, exported: bool = False) -> bytes:
        packs = [self._bundle_entry(name) for name in ("stdlib.pack", "numpy.pack")]
        packs.append(("runtime/manymesh.pack", len(self._package), sha256(self._package)[:12]))
        manifest = {
            "script": self.subject.script,
            "scene": self.subject.gallery_scene,
            "open": self.subject.opened,
            "watches": self.subject.watches,
            "live": self.live,
            "exported": exported,
            "poster": self.poster_stamp and [POSTER, self.poster_stamp],
            "pyodide": _PYODIDE_URL,
            "lockInfo": self._lock_info,
            "stdlib": f"/{bundles.STDLIB}",
            "wasmBytes": self._fixed[_PYODIDE_URL + "pyodide.asm.wasm"].stat().st_size,
            "packs": packs,
            "deferred": bundles.BUNDLE_BY_MODULE
            | {module_of(name): file for name, file in _ZIP_OF.items()},
            "mounts": {"runtime/": "/bundles/", **{m.url: m.target for m in self._mounts}},
            "files": self.file_table(exported),
        }
        return json.dumps(manifest, separators=(",", ":")).encode()

    def file_table(self, exported: bool = False) -> dict[str, list[Any]]:
        """Maps each URL to the arguments of a file in web/boot-files.js."""
        files = self._scan()
        script = ""
        if self.subject.source:
            with contextlib.suppress(OSError):  # An editor may be replacing it right now.
                script = self.subject.source.read_bytes().decode(errors="replace")
        uses = self._uses(files)
        early = self.prefetched
        if early is None:
            early = {f"runtime/{name}" for name in bundles.likely_bundles(script)}
            early |= self._early_urls(files, uses, script)
        table = {}
        for url, file in files.items():
            bom = "" if url in early else _bom_encoding(file)
            sought = any(url in each for each in uses)
            table[url] = [file.size_bytes, file.stamp, url in early or bom is None, sought, bom]
        for name in sorted(set(bundles.BUNDLE_BY_MODULE.values())):
            url, size_bytes, stamp = self._bundle_entry(name)
            table[url] = [size_bytes, stamp, url in early]
        for url, name in self._offered(exported).items():  # The size is known once it is fetched.
            table[url] = [0, DECODERS[name].version, url in early]
        return table

    def _bundle_entry(self, name: str) -> tuple[str, int, str]:
        size_bytes = (self.runtime.folder / name).stat().st_size
        return f"runtime/{name}", size_bytes, self.runtime.sha256_by_name[name][:12]

    def _uses(self, files: dict[str, File]) -> Uses:
        """By URL. All of an opened folder may be used."""
        mount, entry = self.subject.mount, self.subject.entry
        own = {url: file for url, file in files.items() if mount and url.startswith(mount.url)}
        if mount is None or not entry:
            return Uses(set(), set(own), set())
        if mount.only:
            return Uses(set(own), set(), set())
        by_name = {url.removeprefix(mount.url): file for url, file in own.items()}
        found = find_uses(mount.folder, by_name, [entry])
        return Uses(*({mount.url + name for name in names} for names in found))

    def _early_urls(self, files: dict[str, File], uses: Uses, script: str) -> set[str]:
        early, allowance_bytes = set(uses.named), _PREFETCH_BYTES
        by_size = sorted((files[url].size_bytes, url) for url in uses.matched)
        for size_bytes, url in by_size[:_PREFETCH_FILES]:
            if (allowance_bytes := allowance_bytes - size_bytes) >= 0:
                early.add(url)
        if self.subject.gallery_scene:
            assets = (url for url in files if url.startswith("assets/"))
            early |= {url for url in assets if url.split("/")[1].partition(".")[0] in script}
        return early


def _unchanged(file: File) -> bool:
    try:
        return File.at(file.path) == file and file.path.resolve() == file.path
    except OSError:
        return False


@functools.lru_cache(maxsize=1 << 16)
def _bom_encoding(file: File) -> str | None:
    """A page's synchronous request decodes a file that starts with a BOM, so the page has to
    encode it again. Gives "" if there is none, and None if that would not give the same bytes."""
    try:
        with file.path.open("rb") as stream:
            start = stream.read(3)
            for bom, encoding in _ENCODING_BY_BOM.items():
                if start.startswith(bom):
                    text = (start + stream.read()).decode(encoding)
                    return None if text[1:2] == "\ufeff" else encoding
    except UnicodeDecodeError:
        return None
    except OSError:
        pass
    return ""
