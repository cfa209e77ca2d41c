"""Sets that cross in pieces, in the real page: from a file, from `show`, and too large for it."""

import contextlib

import numpy as np
import pytest
from app_scenes import visit

import manymesh as mm
from manymesh.site.driver import PageError
from manymesh.testing.pictures import pixels

COUNT = 600_000
WATCH = """
window.drawn = [];
setInterval(() => { try { drawn.push(manymesh.stats().instances_drawn); } catch {} }, 10);
"""


@pytest.fixture(scope="module")
def scene():
    """The view holds only a corner, whose rows come last, so that frames are quick."""
    scene, rng = mm.Scene("black", msaa=0), np.random.default_rng(0)
    position = np.column_stack([np.linspace(-99, 1, COUNT), rng.uniform(-1, 1, COUNT)])
    scene.add_points(position, color=rng.integers(99, 256, (COUNT, 3), np.uint8), size_px=1)
    scene.camera.look_at((0, 0, 0), eye=(0, 0, 3))
    return scene


def test_a_file_and_a_process_give_one_whole_picture(scene, pages, tmp_path, assert_picture):
    scene.save(tmp_path / "strip.mmscene")
    page = pages.open(tmp_path / "strip.mmscene", {"adapt": 0}, init_script=WATCH)
    stats, from_file = page.stats(), page.screenshot()
    assert stats["finished"] and not stats["pending"]
    assert 0 < min(filter(None, page.page.evaluate("drawn"))) < stats["instances_drawn"]
    assert pixels(from_file).any(axis=2).mean() > 0.2

    with contextlib.closing(scene.show(open=False)) as view:
        page = pages.open(view.url, {"adapt": 0})
        assert (
            page.python("import manymesh as mm; len(mm.page.cache['mirror'].scene.sets[0])")
            == COUNT
        )
        assert_picture(page.screenshot(), from_file)


def test_a_scene_that_cannot_fit_says_its_size_and_the_limit_and_the_page_lives_on(pages):
    script = """
    import numpy as np, manymesh as mm
    p = mm.params(count=mm.Range(5_000_000, 0, 10**9))
    scene = mm.Scene()
    (position := np.zeros((p.count, 3), np.float32))[-1] = 1
    scene.add_points(position)
    """
    small = "Object.defineProperty(navigator, 'deviceMemory', { value: 0.5 });"
    page = pages.script(script, init_script=small, wait=False)
    with pytest.raises(PageError, match=r"5,000,000 instances need about 0\.5 GiB.* 0\.25 GiB"):
        page.ready()
    with pytest.raises(Exception, match=r"ran out of memory.* one array under 2 GiB"):
        visit(page, "?paused=1&count=1000000000")
    visit(page, "?paused=1&count=10")
    assert page.stats()["instances_drawn"] == 10


def test_bytes_text_and_decoders_cross_whole_once_the_heap_is_past_2_gib(pages):
    page = pages.script("import manymesh as mm; scene = mm.Scene()")
    found = page.python("""
import js, numpy as np
from manymesh.formats.machine import _browser_module
ballast = [np.empty(2**30, np.uint8) for _ in range(2)]  # Never touched, so it takes no memory.
for size in 2**20, 2**14:
    while (last := np.empty(size, np.uint8)).ctypes.data < 2**31:
        ballast.append(last)
text, data = "0123456789" * 10_000, bytes(range(256)) * 400
(there := js.Uint8Array.new(len(data))).assign(data)
back = there.to_bytes()
exports = js.WebAssembly.Module.exports(_browser_module("laz"))
[min(map(id, (text, data, back))) > 2**31, js.String(text) == text, back == data, len(exports) > 0]
""")
    assert found == [True] * 4
