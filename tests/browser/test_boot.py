"""web/boot.js: the runtime, the files that download on first use, and watching for changes."""

import codecs
import shutil
import unicodedata

import pytest

from manymesh.site import bundles, bytecode
from manymesh.site.cache import cache_dir, sha256, write_atomically
from manymesh.site.driver import PageError
from manymesh.site.site import Site, Subject

EVERY_BYTE = bytes(range(256)) * 4
FILES = {
    "plain.bin": EVERY_BYTE,
    "utf8.csv": codecs.BOM_UTF8 + "é,1\r\n".encode() + EVERY_BYTE,
    "excel.csv": "é,🚋\0\r\n".encode("utf-8-sig"),
    "twice.csv": "\ufeffé".encode("utf-8-sig"),
    "utf16.csv": "é,1\r\n".encode("utf-16"),
    "utf16be.csv": codecs.BOM_UTF16_BE + "é,1".encode("utf-16-be"),
    "declared.xml": b'<?xml version="1.0" encoding="UTF-8"?>' + EVERY_BYTE,
    "empty.txt": b"",
    unicodedata.normalize("NFD", "été/café.txt"): b"from a Mac",
    "modèles/50% #1 & ?.obj": b"odd name",
}
WATCH = "window.changes = []; site.watch((paths) => changes.push(...paths))"


@pytest.fixture(scope="module")
def page(module_pages, tmp_path_factory):
    """A live page whose script names no file, so that none is fetched beforehand."""
    folder = tmp_path_factory.mktemp("boot")
    for name, data in {**FILES, "scene.py": b"", "unread.log": b"1", "gone.bin": b"1"}.items():
        write_atomically(folder / name, data)
    page = module_pages.bare(folder / "scene.py", live=True)
    page.folder = folder
    return page


def requested(page):
    return " ".join(page.page.evaluate("performance.getEntries().map((entry) => entry.name)"))


def test_start_up_leaves_the_other_wheels_alone_until_they_are_imported(page):
    page.python("import numpy as np, manymesh; np.unique(np.random.default_rng(0).random(3))")
    assert page.python("import sys; sys.version_info[:2], np.__version__") == [[3, 14], "2.6.0rc1"]
    assert not page.python("any(m in sys.modules for m in ('trimesh', 'chardet'))")
    assert "trimesh" not in requested(page) and "-rest.zip" not in requested(page)

    assert page.python("import trimesh; float(trimesh.creation.box().volume)") == 1
    assert page.python("import webcolors; webcolors.name_to_hex('teal')") == "#008080"
    assert "trimesh.zip" in requested(page)


def test_the_trimmed_numpy_serves_ordinary_scripts(page):
    results = page.python("""
        import io, numpy as np, numpy.typing, numpy.testing
        from numpy.lib import recfunctions, stride_tricks
        saved = io.BytesIO()
        np.savez_compressed(saved, a=[7])
        saved.seek(0)
        [float(value) for value in (
            np.fft.fft([3, 4]).real[0], np.linalg.solve([[2]], [14])[0], np.median([1, 7, 9]),
            np.polynomial.Polynomial([1, 2])(3), np.ma.masked_less([-1, 7], 0).sum(),
            np.genfromtxt(["a,b", "1,7"], delimiter=",", names=True)["b"], np.load(saved)["a"][0],
            np.char.str_len("1234567"), np.random.RandomState(0).randint(7, 8),
            np.linalg.svd(np.eye(2) * 7)[1][0], np.polyfit([0, 1], [0, 7], 1)[0].round(6),
        )]
    """)
    assert results == [7] * 11


def test_the_deferred_standard_library_imports(page):
    code = "import tomllib, xml.etree.ElementTree as x; tomllib.loads(x.XML('<a>n=7</a>').text)"
    assert page.python(code) == {"n": 7}


def test_a_file_downloads_on_first_read_with_its_exact_bytes(page):
    assert page.python("import os; os.path.getsize('/scene/plain.bin')") == len(EVERY_BYTE)
    assert not [name for name in ("plain.bin", "excel", "utf16") if name in requested(page)]

    for name, data in FILES.items():
        code = "import hashlib; hashlib.sha256(open('/scene/' + name, 'rb').read()).hexdigest()"
        assert page.python(code, name=name) == sha256(data), name


def test_a_name_is_found_however_its_accents_are_stored_or_typed(page):
    for form in "NFC", "NFD":
        path = unicodedata.normalize(form, "/scene/été/café.txt")
        assert page.python("open(path).read()", path=path) == "from a Mac"


def test_a_failed_download_is_an_os_error_and_can_be_tried_again(page):
    (page.folder / "gone.bin").rename(page.folder / "away.bin")
    with pytest.raises(Exception, match="OSError"):
        page.python("open('/scene/gone.bin').read()")

    (page.folder / "away.bin").rename(page.folder / "gone.bin")
    assert page.python("open('/scene/gone.bin').read()") == "1"


def test_changes_are_mounted_before_they_are_announced(page):
    def changes(count):
        page.page.wait_for_function(f"changes.length >= {count}", polling=20)
        return set(page.page.evaluate("changes.splice(0)"))

    page.page.evaluate(WATCH)
    (page.folder / "unread.log").write_text("nobody has read this, so nothing need run again")
    write_atomically(page.folder / "scene.py", b"saved = True")
    write_atomically(page.folder / "new/helper.py", b"added = True")
    assert changes(2) == {"/scene/scene.py", "/scene/new/helper.py"}
    assert page.python("open('/scene/scene.py').read()") == "saved = True"
    assert page.python("open('/scene/unread.log').read()").startswith("nobody")

    shutil.rmtree(page.folder / "new")
    assert changes(1) == {"/scene/new/helper.py"}
    assert not page.python("import os; os.path.exists('/scene/new')")


@pytest.mark.parametrize(
    ("file", "answer"),
    [
        ("pyodide.asm.wasm", {"status": 404}),
        ("pyodide.asm.wasm", {"body": "<h1>Not here</h1>"}),
        ("pyodide.asm.mjs", {"status": 500}),
        ("numpy.pack", {"body": "<h1>Not here</h1>"}),
    ],
)
def test_a_failed_start_up_download_shows_on_the_page(pages, file, answer):
    page = pages.open("cubes", path="blank.html", files={"blank.html": b" "}, wait=False)
    page.page.route(f"**/{file}*", lambda route: route.fulfill(**answer))
    page.page.goto(page.base + "?scene=cubes")

    with pytest.raises(PageError, match=f"Could not download .*{file}"):
        page.ready()
    assert file in page.page.inner_text("body")


def test_a_gl_error_fails_the_test_that_opened_the_page(manymesh_browser):
    html = b'<script>document.createElement("canvas").getContext("webgl2").enable(1)</script>'
    opened = manymesh_browser.open(Site(Subject(), more_files={"a.html": html}), path="a.html")

    with pytest.raises(PageError, match="INVALID_ENUM"), opened:
        pass


def test_without_node_chromium_compiles_the_bytecode(page, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "node" else which(name))
    if bytecode.find_chromium() is None:
        pytest.skip("needs a Chromium on PATH or in MANYMESH_CHROMIUM")

    compiled = bytecode.compile_sources({"good.py": b"n = 6 * 7", "bad.py": b"def"})

    assert compiled["bad.py"] == b""
    code = "import marshal; exec(marshal.loads(bytes.fromhex(pyc)[16:])); n"
    assert page.python(code, pyc=compiled["good.py"].hex()) == 42


def test_with_no_way_to_compile_the_page_runs_from_source(pages, tmp_path, monkeypatch, capsys):
    bundles.runtime()
    for name in ("npm", "wheels"):
        shutil.copytree(cache_dir() / name, tmp_path / name)
    monkeypatch.setenv("MANYMESH_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(bytecode, "find_chromium", lambda: None)

    page = pages.bare()

    assert "ships as source" in capsys.readouterr().err
    assert page.python("import numpy; numpy.__file__").endswith("numpy/__init__.py")


def test_a_file_system_that_works_in_another_way_is_named(page):
    message = page.page.evaluate(
        """async () => {
          const { checkFiles } = await import("./internals.js");
          try {
            checkFiles({ ...__driver.pyodide.FS, lookupPath: () => ({ node: {} }) });
          } catch (error) {
            return error.message;
          }
        }"""
    )
    assert message.startswith("This Pyodide keeps its files in another way")


def test_a_numpy_that_keeps_its_addresses_elsewhere_is_named(page):
    page.python("from manymesh.gl import internals")
    with pytest.raises(Exception, match=r"NumPy 2.* does not keep an array's address"):
        page.python("internals.check(lambda field: field)")
