"""Tries a scene before it is published, and takes its poster."""

import ast
import sys
import sysconfig
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from manymesh.site import fetch, pins
from manymesh.site.bytecode import compile_sources
from manymesh.site.driver import Browser, PageTimeoutError, off_the_loop
from manymesh.site.errors import CommandError
from manymesh.site.folders import File
from manymesh.site.links import narrow_bytes
from manymesh.site.server import serving
from manymesh.site.site import Site

POSTER_SIZE = (1200, 630)  # What link previews ask for.
_POSTER_QUALITY = 80
_INSTEAD = (
    "It has NumPy, trimesh and the modules beside the script. To use other packages, "
    'end the script with scene.save("scene.html") and run it with python.'
)


@dataclass
class Trial:
    poster: bytes | None = None  # A JPEG of the first frame.
    fetched: set[str] | None = None  # The URLs that the scene read up to its first frame.
    warnings: list[str] = field(default_factory=list)
    why_not: str = ""  # If it could not be tried.


def check_syntax(script: Path) -> None:
    """For when there is no browser to say so."""
    data = script.read_bytes()
    if _syntax_error(data) is None:
        return
    from manymesh.formats.text import decode

    text = decode(data, script.name)  # As the page reads a script that is not UTF-8.
    error = _syntax_error(text)
    if error and sys.version_info < tuple(map(int, pins.PYTHON_VERSION.split("."))):
        # The page's Python may know syntax that this one does not.
        if (compile_sources({"scene.py": text.encode()}) or {}).get("scene.py"):
            return
    if error:
        raise CommandError(
            f'{type(error).__name__}: {error.msg}\nFile "{script.name}", line {error.lineno}\n'
            f"    {(error.text or '').strip()}"
        )


def _syntax_error(source: str | bytes) -> SyntaxError | None:
    try:
        compile(source, "scene", "exec", dont_inherit=True)
    except SyntaxError as error:
        return error
    except ValueError as error:  # Python 3.11's word for a zero byte.
        return SyntaxError(str(error))
    return None


def check_imports(files: Mapping[str, File], script: str) -> list[str]:
    """For when there is no browser to say so. Returns warnings of imports that may never run."""
    own = {word for name in files for word in name.removesuffix(".py").split("/")}
    available, warnings, modules = own | _modules_of_page(), [], [script]
    for name in modules:
        try:
            tree = ast.parse(narrow_bytes(files[name]).decode("utf-8-sig", "replace"))
        except (SyntaxError, ValueError):  # The page's Python may be newer.
            continue
        for module, line, is_certain in _imports(tree, True):
            if module.partition(".")[0] not in available:
                fault = f"{name}, line {line}, imports {module}, which the page does not have"
                if is_certain:
                    raise CommandError(f"{fault}. {_INSTEAD}")
                warnings.append(fault)
            elif is_certain:
                path = "/" + module.replace(".", "/")
                ends = (f"{path}.py", f"{path}/__init__.py")
                modules += [n for n in files if f"/{n}".endswith(ends) and n not in modules]
    return warnings


def _imports(node: ast.AST, is_certain: bool) -> Iterator[tuple[str, int, bool]]:
    """Each with its line. One under `try` or `if` is taken to be guarded, and is left out."""
    if isinstance(node, ast.Import):
        yield from ((each.name, node.lineno, is_certain) for each in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
        yield node.module, node.lineno, is_certain
    elif not isinstance(node, ast.Try | ast.If):
        for child in ast.iter_child_nodes(node):
            yield from _imports(child, is_certain and isinstance(node, ast.Module))


def _modules_of_page() -> set[str]:
    with zipfile.ZipFile(fetch.npm_package(pins.PYODIDE) / "python_stdlib.zip") as stdlib:
        in_python = {name.partition("/")[0].removesuffix(".py") for name in stdlib.namelist()}
    sources = {path.stem for path in Path(sysconfig.get_path("stdlib")).iterdir()}
    built_in = sys.stdlib_module_names - sources
    wheels = {wheel.name for wheel in (pins.NUMPY, *pins.PURE_WHEELS)}
    return in_python | built_in | wheels | {"manymesh", "js", "pyodide_js"}


def try_out(site: Site) -> Trial:
    """Raises PageError, with the page's own message, if the scene does not start."""
    return off_the_loop(lambda: _try_out(site))


class _Noting:
    def __init__(self, site: Site) -> None:
        self.site, self.urls = site, set[str]()

    def get(self, url: str) -> Path | bytes | None:
        self.urls.add(url)
        return self.site.get(url)


def _try_out(site: Site) -> Trial:
    try:
        browser = Browser()
    except CommandError as error:
        return Trial(why_not=str(error))
    # The page fetches these whether they are read or not.
    unasked = {url for url, (_, _, early, *_) in site.file_table().items() if early}
    noting, params = _Noting(site), {"paused": 1, "ui": 0}
    with browser, serving(noting) as url:
        page = browser.open(url, params, size=POSTER_SIZE)
        try:
            page.ready()
            fetched = noting.urls - unasked
            poster = page.page.screenshot(type="jpeg", quality=_POSTER_QUALITY)
            return Trial(poster, fetched, page.warnings())
        except PageTimeoutError as error:  # It may only be too heavy for a software rasteriser.
            return Trial(why_not=f"the scene was {error}")
        finally:
            page.close()
