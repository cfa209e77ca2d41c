"""What the page gives up for a small device."""

import pytest

import manymesh as mm
from manymesh.app import canvas
from manymesh.app.panels import Panels


def reduced(app):
    return " ".join(Panels(app.session).contents("scene")["reduced"])


def test_the_pixel_ratio_is_capped_by_memory_unless_that_is_lifted(app):
    def ratio():
        assert app.canvas_px == app.session.showing.renderer.size
        return app.session.showing.renderer.pixel_ratio

    app.session.resize(1200, 2400, 3.0)
    app.session.navigate("")
    assert (ratio(), reduced(app)) == (3, "")
    app.scene.bloom = True
    app.session.frame(0)
    capped = ratio()
    pixels = app.canvas_px[0] * app.canvas_px[1]
    assert pixels * canvas.target_bytes_per_pixel(app.scene) == pytest.approx(256e6, rel=0.01)
    assert 2 < capped < 3 and "target_mb=0 lifts" in reduced(app)
    assert app.session.showing.renderer.pick(200, 400).key == 0
    for limit_mb, expected in (0, 3), (1, 1):
        app.session.set_control("target_mb", limit_mb)
        assert ratio() == expected


@pytest.mark.parametrize("msaa", [0, 2, 4])
@pytest.mark.parametrize("bloom", [False, True])
def test_the_estimate_covers_the_frame_graphs_targets(msaa, bloom):
    scene = mm.Scene(msaa=msaa, bloom=bloom)
    renderer = mm.Renderer(mm.testing.MockGL(), size=(64, 64))
    renderer.render(scene)
    storage = [spec.sized((64, 64)) for spec in renderer._stages.main.graph.storage]
    real = sum(
        (8 if spec.format == "rgba16f" else 4) * max(spec.samples, 1) * spec.size[0] * spec.size[1]
        for spec in storage
    )
    estimate = canvas.target_bytes_per_pixel(scene) - canvas._CANVAS_BYTES_PER_PIXEL
    assert real / 64**2 <= estimate <= 1.4 * real / 64**2
