"""Surfaces as the real shaders draw them."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from test_one_file import canvas, double_click

import manymesh as mm
from manymesh.testing.pictures import pixels

WAVE = Path(__file__).parents[2] / "docs/examples/wave.py"
SCRIPT = """
import builtins, numpy as np, manymesh as mm
scene = mm.Scene("black", msaa=0)
scene.camera.look_at((0, 0, 0), eye=(0, 0, 1))
scene.camera.fov_degrees, scene.camera.orthographic = 90, True
# It covers 200 pixels each way, and the keys lie to the right of it.
square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float) - (2, 0, 0)
sheet = scene.add_surface(square, [(0, 1, 2, 3)], unlit=True, data={"x": [0.0, 1, 1, 0]})
vars(builtins).update(scene=scene, sheet=sheet, np=np, mm=mm)
"""
ACROSS = (np.arange(200) + 0.5) / 200


@pytest.fixture(scope="module")
def page(module_pages):
    return module_pages.script(SCRIPT, size=(600, 200))


def after(page, code):
    page.python(code), page.step(0)
    return pixels(page.screenshot())[:, :200, :3].astype(int)


def is_mapped(seen, values, *how, **named):
    """Within one level of the bar."""
    return abs(seen - mm.colormap(values, *how, **named)[:, :3] * 255).max() <= 4


def test_each_pixel_blends_its_values_and_then_maps_them(page):
    row = after(page, "sheet.color_by('x')")[70]
    assert is_mapped(row, ACROSS, "viridis", 0, 1)
    told = page.python("hit = mm.page.renderer.pick(50, 20); [hit.face, round(hit.value, 4)]")
    assert told == [0, 0.25]

    row = after(page, "sheet.data['x'] = [1, 100, 100, 1]; sheet.color_by('x', 'magma', log=True)")
    assert is_mapped(row[70, 10:], np.log10(1 + 99 * ACROSS[10:]), "magma", 0, 2)

    seen = after(page, "sheet.filter({'x': (25.75, 75.25)})")
    assert np.flatnonzero(seen[70].any(axis=1)).tolist() == [*range(50, 150)]
    assert page.python("mm.page.renderer.pick(40, 20)") is None

    page.python("sheet.filter(); sheet.data['x'] = [3, np.nan, np.nan, 3]")
    seen = after(page, "sheet.color_by('x', None, 0, 3)")
    assert is_mapped(seen[:, :100].reshape(-1, 3), [1.0], "viridis", 0, 1)
    assert (seen[:, 100:] == 128).all()

    page.python("sheet.animate(data={'x': [[0, 0, 0, 0], [0, 4, 4, 0]]}, fps=1); scene.seek(0.25)")
    assert is_mapped(after(page, "sheet.color_by('x')")[70], ACROSS, "viridis", 0, 4)
    page.python("sheet.animate(); scene.seek(0)")


def test_categories_are_never_blended_and_edges_leave_out_a_quad_s_diagonal(page):
    colors = {"a": "red", "b": "lime", "c": "blue", "d": "yellow"}
    seen = after(page, f"sheet.data['kind'] = [*'abcd']; sheet.color_by('kind', {colors})")
    corners = seen[[190, 190, 10, 10], [10, 190, 190, 10]].tolist()
    assert corners == [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 0]]
    assert sorted(corners) == np.unique(seen.reshape(-1, 3), axis=0).tolist()

    kept = after(page, "sheet.filter({'kind': ['b', 'c']})")
    assert (kept == seen * (seen[..., :1] == 0)).all()

    seen = after(page, "sheet.filter(); sheet.color_by(None); sheet.edges = 'red'")
    assert (seen[1:-1, 1:-1] == 255).all()
    assert (abs(seen[[0, -1, 100, 100], [100, 100, 0, -1]] - (255, 128, 128)) <= 2).all()

    seen = after(page, "sheet.edges = False; sheet.color = ['red', 'blue', 'blue', 'red']")
    assert seen[100, [0, -1]].argmax(axis=1).tolist() == [0, 2]


def test_a_column_s_colours_multiply_a_texture_as_an_instance_s_do(page):
    seen = after(
        page,
        """
        scene.remove(sheet)
        image = mm.Texture(pixels=np.uint8([[(255, 0, 255), (0, 255, 255)]]))
        material = mm.Material(texture=image, filter="nearest", light_mode="unlit")
        uvs = [(0, 0), (1, 0), (1, 1), (0, 1)]
        other = scene.add_surface(sheet.vertices, sheet.faces, uvs=uvs, material=material)
        other.data["x"] = 1.0
        other.color_by("x", ["yellow", "yellow"])
        """,
    )
    assert seen[100, [50, 150]].tolist() == [[255, 0, 0], [0, 255, 0]]


def test_the_wave_plays_in_a_file_that_is_opened_offline(manymesh_browser, tmp_path, monkeypatch):
    assert len(WAVE.read_text().splitlines()) <= 15
    monkeypatch.chdir(tmp_path)
    made = runpy.run_path(str(WAVE))
    params = {"paused": 1, "ui": 0}
    page, asked = double_click(manymesh_browser, tmp_path / "wave.html", params, size=(480, 300))
    with page:
        page.ready()
        pictures, hits = [], []
        for frames in 0, 20:
            page.step(frames)
            pictures.append(canvas(page)[:, :380, :3].astype(int))
            read = "hit = mm.page.renderer.pick(240, 170); [*hit.point, hit.value, hit.face]"
            hits.append(page.python(f"import manymesh as mm\n{read}"))
        page.page.mouse.move(240, 170), page.step(0)
        page.page.get_by_text("height: ").wait_for()

    assert (abs(pictures[0] - pictures[1]).max(axis=2) > 40).sum() > 3000 and not asked
    for (x, y, z, value, face), phase in zip(hits, (0, np.pi / 3), strict=True):
        r = np.hypot(x, z)
        assert value == pytest.approx(y, abs=1e-5)
        assert y == pytest.approx(np.cos(1.5 * r - phase) * np.exp(-r / 6), abs=0.03)
        assert abs(made["frames"][0, made["faces"][face]][:, ::2] - (x, z)).max() < 0.23
