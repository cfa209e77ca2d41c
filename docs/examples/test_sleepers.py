"""Run with plain `pytest`: no browser is needed."""

from pathlib import Path

import manymesh as mm


def test_recolouring_three_sleepers_uploads_only_those_three():
    scene = mm.testing.load_scene(Path(__file__).with_name("sleepers.py"))
    (sleepers,) = scene.sets
    gl = mm.testing.MockGL()
    renderer = mm.Renderer(gl, size=(640, 360))
    renderer.render(scene)
    sleepers.color[sleepers.ids[7]] = "blue"
    bytes_for_one = renderer.render(scene).uploaded_bytes
    received_before = gl.buffer_bytes_received

    sleepers.color[sleepers.ids[[10, 20_000, 49_999]]] = "red"
    stats = renderer.render(scene)

    assert 0 < bytes_for_one <= 128
    assert stats.uploaded_bytes == 3 * bytes_for_one
    assert gl.buffer_bytes_received - received_before == 3 * bytes_for_one
    assert renderer.render(scene).uploaded_bytes == 0
