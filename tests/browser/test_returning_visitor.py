"""A site that is exported again, in a browser that still holds the earlier one."""

import io
import os

from app_scenes import centre
from PIL import Image
from playwright.sync_api import expect
from test_commands import plain_host

from manymesh.site import export
from manymesh.site.trial import Trial
from manymesh.testing.pictures import pixels


def test_the_poster_is_that_of_the_latest_export(pages, tmp_path, monkeypatch):
    def publish(color, width_px):
        Image.new("RGB", (width_px, 8), color).save(jpeg := io.BytesIO(), "JPEG")
        monkeypatch.setattr(export, "try_out", lambda site: Trial(jpeg.getvalue()))
        export.export("lab", tmp_path / "site", in_browser=True)

    (tmp_path / "blank.html").write_text('<link rel="icon" href="data:,">')
    publish("red", 8)
    for name in "index.html", "poster.jpg":  # A browser keeps an old file for long, unasked.
        os.utime(tmp_path / "site" / name, (1e9, 1e9))
    with plain_host(tmp_path) as host:
        page = pages.open(host, path="blank.html", wait=False)
        # Python never starts, so the poster stays.
        page.page.add_init_script("WebAssembly.instantiateStreaming = () => new Promise(() => {})")
        page.page.goto(host + "site/")
        poster = page.page.locator(".mm-poster")
        expect(poster).to_have_js_property("naturalWidth", 8)
        page.page.goto(host + "blank.html")
        publish("blue", 16)
        page.page.goto(host + "site/")
        expect(poster).to_have_js_property("naturalWidth", 16)
        assert centre(pixels(page.screenshot()))[2] > 250
