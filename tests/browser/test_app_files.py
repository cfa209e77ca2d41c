"""Files that reach the page by a drop, a picker or a link."""

import io
import struct
import zipfile
from urllib.parse import urlencode

import numpy as np
import pytest
from app_scenes import BESIDE, SCRIPT, SQUARE, middle, query
from playwright.sync_api import expect

import manymesh as mm

expect.set_options(timeout=60_000)

PAINTED = {
    "a.obj": "mtllib a b.mtl\nusemtl paint\n" + SQUARE,
    "a b.mtl": "newmtl paint\nKd 1 0 0\n",
}


@pytest.fixture(scope="module")
def page(module_pages):
    files = {f"models/{name}": text.encode() for name, text in PAINTED.items()}
    opened = module_pages.script(SCRIPT, {"ui": 1}, beside=BESIDE, files=files, size=(760, 420))
    opened.requests = []
    opened.page.on("request", lambda request: opened.requests.append(request.url))
    return opened


def drop(page, *paths):
    """A real drag, so that folders arrive as folders."""
    devtools = page.page.context.new_cdp_session(page.page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in "dragEnter", "dragOver", "drop":
        devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 200, "y": 200, "data": data})


def follow(page, **params):
    page.page.evaluate(
        """(search) => {
          history.pushState(null, "", search);
          dispatchEvent(new PopStateEvent("popstate"));
        }""",
        "?" + urlencode({"paused": 1, **params}),
    )
    return page.step(0)


def shown(page, name):
    expect(page.page.locator(".mm-name")).to_have_text(name)
    expect(page.page.get_by_role("alert")).to_be_hidden()
    return page.page.locator(".mm-body").inner_text()


def test_a_dropped_folder_opens_and_nothing_is_requested(page, tmp_path):
    (tmp_path / "<car>/sub").mkdir(parents=True)
    for name, text in PAINTED.items():
        (tmp_path / "<car>/sub" / name).write_text(text)
    page.requests.clear()
    drop(page, tmp_path / "<car>")
    assert "missing" not in shown(page, "<car>")
    assert (query(page), page.requests) == ("?scene=viewer&paused=1&ui=1", [])


def test_a_dropped_scene_file_opens_and_a_cut_off_one_leaves_it_showing(page, tmp_path):
    (tmp_path / "square.obj").write_text(SQUARE)
    scene = mm.Scene()
    scene.add(mm.load(tmp_path / "square.obj"), position=[[0, 0, 0]], color="lime", unlit=True)
    scene.save(saved := tmp_path / "my town.mmscene")
    drop(page, saved)
    shown(page, "my town")
    page.step(0)
    assert middle(page) == [0, 255, 0]

    (cut := tmp_path / "cut.mmscene").write_bytes(saved.read_bytes()[:-40])
    drop(page, cut)
    expect(page.page.get_by_role("alert")).to_contain_text("it is cut short")
    page.page.get_by_label("Hide the error").click()
    page.step(0)
    assert middle(page) == [0, 255, 0]


def test_the_picker_takes_several_files_or_a_zip_and_lists_problems(page):
    def pick(files):
        given = [{"name": n, "mimeType": "", "buffer": data} for n, data in files.items()]
        with page.page.expect_file_chooser() as choosing:
            page.page.get_by_label("Open files").click()
        choosing.value.set_files(given)

    pick({"a.obj": PAINTED["a.obj"].encode()})
    assert "'a b.mtl' is missing" in shown(page, "a.obj")
    pick({name: text.encode() for name, text in PAINTED.items()})
    assert "missing" not in shown(page, "2 files")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for name, text in PAINTED.items():
            packed.writestr(f"top/{name}", text)
    pick({"car.zip": archive.getvalue()})
    assert "missing" not in shown(page, "car.zip")
    # Only the files on show are kept.
    assert page.python("import os; len(os.listdir('/opened'))") == 1


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("cut.obj", "v 0 0 0\nf 1 2 3\n", "cut.obj: line 2"),
        ("cut.zip", "PK", "cut.zip: this is not a zip"),
        ("code.py", "import js; js.window.ran = True", "code.py"),
    ],
)
def test_a_bad_file_gives_a_message_and_the_scene_stays(page, tmp_path, name, text, message):
    follow(page, count=2)
    (tmp_path / name).write_text(text)
    drop(page, tmp_path / name)
    expect(page.page.get_by_role("alert")).to_contain_text(message)
    assert (page.step(1)["instances_drawn"], query(page)) == (2, "?paused=1&count=2")
    assert not page.page.evaluate("window.ran")


def test_drops_add_up_and_a_reload_reads_them_all_but_not_one_that_was_refused(page, tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    def expect_drawn(copies):
        page.step(0)
        shown(page, "a.obj")
        assert page.stats()["instances_drawn"] == copies

    follow(page, count=1)
    listed = page.page.get_by_label("What is open").get_by_role("listitem")
    drop(page, save("t.csv", "x,y,z\n0,0,0\n3,0,0\n-3,0,0"))
    shown(page, "t.csv")
    for count, (name, text) in enumerate(PAINTED.items(), 2):
        drop(page, save(name, text))
        expect(listed).to_have_count(count)
    expect_drawn(3)
    red, green, _ = middle(page)
    assert red > 100 > 5 * green

    drop(page, save("photo.jpg", "?"))
    expect(page.page.get_by_role("alert")).to_contain_text("photo.jpg")
    save("a.obj", PAINTED["a.obj"] + "v 0 2 0\nf 3 5 4\n")
    save("t.csv", "x,y,z\n0,0,0\n1,0,0")
    page.page.get_by_label("Reload resources").click()
    expect_drawn(2)
    assert page.stats()["triangles"] == 2 * 3

    page.page.get_by_label("Close t.csv").click()
    (tmp_path / "t.csv").unlink()
    page.page.get_by_label("Reload resources").click()
    expect_drawn(1)


def test_a_clicks_answer_comes_into_view_on_a_desktop_and_on_a_phone(page, tmp_path):
    def click_and_see(text):
        page.page.locator("canvas").click()
        expect(page.page.get_by_role("cell", name=text, exact=True)).to_be_in_viewport(ratio=1)

    (tmp_path / "wall.obj").write_text(SQUARE)
    (tmp_path / "t.csv").write_text("owner,x,y,z\nAnn,0,0,0")
    drop(page, tmp_path / "wall.obj", tmp_path / "t.csv")
    shown(page, "2 files")
    for tab, text in ("inspect", "id"), ("scene", "Ann"):
        page.page.click(f"[data-tab={tab}]")
        for scrolled_px in 0, 9999:
            page.page.locator(".mm-body").evaluate("(it, px) => (it.scrollTop = px)", scrolled_px)
            click_and_see(text)
    page.page.set_viewport_size({"width": 360, "height": 640})
    expect(page.page.locator(".mm-body")).to_be_hidden()
    click_and_see("Ann")
    drop(page, tmp_path / "t.csv")
    expect(page.page.get_by_label("Close t.csv", exact=True)).to_be_in_viewport(ratio=1)
    page.page.set_viewport_size({"width": 760, "height": 420})


def test_a_link_opens_a_file_of_the_site_with_its_companions(page):
    follow(page, model="square.obj")
    shown(page, "square.obj")
    follow(page, model="models/a.obj")
    assert "missing" not in shown(page, "a.obj")
    assert query(page) == "?paused=1&model=models/a.obj"


def test_a_link_to_another_site_or_to_code_is_refused(page):
    follow(page, count=1)
    page.requests.clear()
    # The test's own server under its other name is another origin.
    elsewhere = page.base.replace("127.0.0.1", "localhost") + "models/a.obj"
    schemeless = elsewhere.removeprefix("http:")
    for link in elsewhere, schemeless, schemeless.replace("/", "\\"), "data:,v 0 0 0":
        assert follow(page, model=link)["instances_drawn"] == 1
        expect(page.page.get_by_role("alert")).to_contain_text(f"{link} is not a file of this site")
    assert page.requests == []
    assert follow(page, pack="scene.py")["instances_drawn"] == 1
    expect(page.page.get_by_role("alert")).to_contain_text("scene.py: this kind of file")
    follow(page, pack="none.zip")
    expect(page.page.get_by_role("alert")).to_contain_text("none.zip: the server answered 404")


def test_a_long_read_shows_its_progress(page, tmp_path):
    faces = (f"v {x} 0 0\nv {x + 1} 0 0\nv {x} 1 0\nf -3 -2 -1\n" for x in range(20_000))
    (tmp_path / "long.obj").write_text("".join(faces))
    page.python("import manymesh.app.pauses as pauses; pauses._INTERVAL_S = 0")
    page.page.evaluate(
        """() => {
          const bar = document.querySelector("[role=progressbar]");
          const seen = (window.seen = new Set());
          window.watching = setInterval(() => seen.add(bar.ariaValueNow));
        }"""
    )
    drop(page, tmp_path / "long.obj")
    shown(page, "long.obj")
    seen = page.page.evaluate("clearInterval(watching), [...seen].filter(Boolean).map(Number)")
    assert len(seen) >= 2
    assert seen == sorted(seen)


def test_the_page_runs_its_tasks_within_a_large_read_that_has_no_steps(page, tmp_path):
    rows = np.zeros(90_000, [("normal", "f4", 3), ("corners", "f4", (3, 3)), ("spare", "u2")])
    rows["corners"] = np.eye(3) + np.arange(len(rows))[:, None, None]
    (tmp_path / "large.stl").write_bytes(bytes(80) + struct.pack("<I", len(rows)) + rows.tobytes())
    page.page.evaluate("window.tasks = 0; window.counting = setInterval(() => tasks++)")
    page.python("""
import js, sys
from manymesh.app import pauses
from manymesh.formats import shading
pauses._INTERVAL_S, weld, counts = 0.02, shading.weld, []
def counted(*arguments):
    pauses._INTERVAL_S, before = 0, js.tasks
    welded = weld(*arguments)
    pauses._INTERVAL_S, shading.weld = 0.1, weld
    counts.append(js.tasks - before)
    return welded
shading.weld = counted
""")
    drop(page, tmp_path / "large.stl")
    shown(page, "large.stl")
    page.page.evaluate("clearInterval(counting)")
    assert page.python("counts[0]") > 0
    assert page.python("sys.monitoring.get_tool(pauses._TOOL)") is None
