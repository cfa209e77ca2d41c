"""A site as bytes, for a page that has no server. web/carried.js is the other end."""

import contextlib
import html
import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from manymesh.resources import data_dir
from manymesh.site import bundles
from manymesh.site.notices import third_party_notices
from manymesh.site.site import Site

PAGE_SUFFIXES = (".html", ".htm")

# Base 85 is a sixteenth shorter than base 64. With no "<", no text can end its own element.
_DIGITS = bytes(code for code in range(ord("("), ord("~")) if code != ord("<"))
_PIECE_BYTES = 1 << 22  # A browser limits the length of a string.
_NOTICES_TAG = '<template id="third-party-notices">'
_UNSTARTED = (
    "Starting. If this stays, open this file in a web browser with JavaScript on. "
    "A preview in a mail program cannot run it."
)


def packs(site: Site, wanted: Collection[str]) -> list[list[bytes]]:
    """The runtime, then the rest, each in pieces.

    Of Python's deferred bundles, only those come that are fetched early or whose URLs are `wanted`.
    """
    files = {url: _read(each) for url, each in site.static_files(lean=True).items()}
    manifest = json.loads(files["site.json"])
    if "las" in site.decoders:  # laspy imports this.
        wanted = {*wanted, f"runtime/{bundles.BUNDLE_BY_MODULE['multiprocessing']}"}
    for url in {f"runtime/{name}" for name in bundles.BUNDLE_BY_MODULE.values()}:
        _, _, is_early = manifest["files"][url]
        if not (is_early or url in wanted):
            del files[url], manifest["files"][url]
    files["site.json"] = json.dumps(manifest).encode()
    runtime = {url: files.pop(url) for url in [*files] if url.startswith("runtime/")}
    return [list(_pieces(bundles.pack(each))) for each in (runtime, files)]


def loader() -> str:
    """The JavaScript module that opens those."""
    return (data_dir("web") / "carried.js").read_text(encoding="utf-8")


def one_page(site: Site, index: bytes, wanted: Collection[str]) -> bytes:
    """`index` with the site written into it."""
    text = re.sub(r' *<link rel="(module)?preload".*\n', "", index.decode())
    text = re.sub(r'(?s)(<p id="unstarted">).*?(</p>)', rf"\1{_UNSTARTED}\2", text)
    source = json.dumps(loader()).replace("<", "\\u003c")
    opening = (
        f'import(URL.createObjectURL(new Blob([{source}], {{ type: "text/javascript" }})))'
        '.then((loader) => loader.openSiteInPage()).then((load) => load("manymesh.js"))'
    )
    before, start, after = text.rpartition("<script>")
    notices = html.escape(third_party_notices(site.decoders).decode(errors="replace"), quote=False)
    parts = [f"{before}{_NOTICES_TAG}\n{notices}</template>\n".encode()]
    for number, pieces in enumerate(packs(site, wanted)):
        tag = f'<script type="text/plain" data-pack="{number}">'.encode()
        parts += [tag + _base85(piece) + b"</script>\n" for piece in pieces]
    parts.append((start + after.replace('import("./manymesh.js")', opening, 1)).encode())
    return b"".join(parts)


def is_carried_page(path: Path) -> bool:
    """Whether `one_page` wrote it. Such a page holds other files, which nothing else can see."""
    if path.suffix.lower() not in PAGE_SUFFIXES:
        return False
    with contextlib.suppress(OSError), path.open("rb") as file:
        return _NOTICES_TAG.encode() in file.read(_PIECE_BYTES)  # It follows the poster.
    return False


def _read(file: Path | bytes) -> bytes:
    return file if isinstance(file, bytes) else file.read_bytes()


def _pieces(data: bytes) -> Iterator[bytes]:
    return (data[start : start + _PIECE_BYTES] for start in range(0, len(data), _PIECE_BYTES))


def _base85(data: bytes) -> bytes:
    """The first digit counts the zeros that fill the last word."""
    import numpy as np  # Only here, since a site is served and exported with nothing installed.

    filling = -len(data) % 4
    words = np.frombuffer(data + bytes(filling), "<u4")
    digits = words[:, None] // 85 ** np.arange(4, -1, -1, dtype=np.uint32) % 85
    values = bytes([filling]) + bytes(digits.astype(np.uint8).data)
    return values.translate(_DIGITS.ljust(256))
