"""A pack's author edits a file and reloads, and opens MTR's jar once."""

import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect
from test_app_files import drop, follow

sys.path.insert(0, str(Path(__file__).parents[1] / "unit"))
from mtr_kit import MANIFEST, PROPERTIES, clean_files, jar_files, repaint_files, written, zipped

expect.set_options(timeout=60_000)

IS_SAVED = "() => __driver.pyodide.FS.lookupPath('/remembered').node.mount.idbPersistState === 0"


def with_group(name):
    files = clean_files()
    files[PROPERTIES]["parts"][0]["names"].append(name)
    return files


@pytest.fixture(scope="module")
def page(module_pages, tmp_path_factory):
    linked = tmp_path_factory.mktemp("site") / "linked.zip"
    opened = module_pages.open("viewer", {"ui": 1}, files={"linked.zip": linked}, size=(800, 420))
    opened.linked = linked
    return opened


def reload(page):
    page.page.get_by_label("Reload resources").click()


def lists(page, text):
    expect(page.page.locator(".mm-body")).to_contain_text(text)
    page.step(0)


@pytest.mark.parametrize("kind", ["zip", "folder"])
def test_what_was_dropped_is_read_afresh_even_if_it_was_refused(page, tmp_path, kind):
    def save(files):
        written({"my.zip": zipped(files)} if kind == "zip" else files, tmp_path)

    save({MANIFEST: "{[]"})
    drop(page, tmp_path / "my.zip" if kind == "zip" else tmp_path)
    expect(page.page.get_by_role("alert")).to_contain_text("not valid JSON")
    for name in (f"first_{kind}", f"second_{kind}_name"):
        save(with_group(name))
        reload(page)
        lists(page, f"'{name}' is not a group")
    expect(page.page.get_by_role("status")).to_be_hidden()


def test_a_linked_pack_is_downloaded_afresh(page):
    page.linked.write_bytes(zipped(with_group("stale")))
    follow(page, pack="linked.zip", night=1)
    lists(page, "'stale'")
    page.linked.write_bytes(zipped(with_group("fresher")))
    reload(page)
    lists(page, "'fresher'")
    assert "night=1" in page.page.url


def pick(page, path):
    page.page.locator("input[type=file]").first.set_input_files(path)


def test_a_picked_pack_says_why_it_is_not_and_the_jar_outlasts_the_page(page, tmp_path):
    written({"green.zip": zipped(repaint_files()), "mtr.jar": zipped(jar_files())}, tmp_path)
    pick(page, tmp_path / "green.zip")
    lists(page, "open MTR 4's jar")
    reload(page)
    expect(page.page.get_by_role("status")).to_contain_text("Pick them again")

    pick(page, tmp_path / "mtr.jar")
    lists(page, "door_overlay")
    expect(page.page.locator(".mm-name")).to_contain_text("green.zip")
    page.page.wait_for_function(IS_SAVED)
    page.linked.write_bytes(zipped(repaint_files()))
    page.page.goto(f"{page.base}?pack=linked.zip&paused=1")
    page.ready()
    lists(page, "door_overlay")
