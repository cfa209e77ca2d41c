"""Colourings and filters as the real shaders draw them."""

import numpy as np

import manymesh as mm
from manymesh.testing.pictures import pixels

LONG = 613196570357137407
SCRIPT = f"""
import numpy as np, manymesh as mm
scene = mm.Scene("black")
tile = mm.Mesh([(-.4, -.4, 0), (.4, -.4, 0), (.4, .4, 0), (-.4, .4, 0)], [(0, 1, 2), (0, 2, 3)])
xs = np.arange(-4, 8, dtype=np.int64)
table = {{"id": {LONG} + xs, "t": 1.7e9 + xs * 1e-6, "kind": np.resize(["a", "b", ""], 12)}}
at = lambda y: np.column_stack([xs - 3.5, xs * 0 + y, xs * 0])
sets = mm.page.cache["sets"] = [
    scene.add(tile, position=at(2), unlit=True, data=table),
    scene.add([tile, tile], mesh=xs % 2, position=at(1), unlit=True, data=table),
    scene.add(tile, position=at(0), unlit=True, color="#fffffffe", data=table),
    scene.add_points(at(-1), size_px=12, data=table),
    scene.add_lines(at(-2)[:, None] + [(-.3, 0, 0), (.3, 0, 0)], width_px=12, data=table),
]
for each in sets:
    each.remove(each.ids[1:4]), each.remove(each.ids[:1])
sets[0].append(position=(0, 9, 0)), sets[0].append(position=(0, 9, 0))
sets[0].remove(sets[0].ids[-2]), sets[0].position  # Which leaves a gap among the ids.
scene.camera.look_at((0, 0, 0), eye=(0, 0, 5))
scene.camera.fov_degrees, scene.camera.orthographic = 90, True
"""


def test_every_kind_of_set_is_coloured_filtered_and_picked_exactly(pages):
    page, xs = pages.script(SCRIPT, size=(800, 200)), np.arange(8)

    def after(call):
        (
            page.python(f"import manymesh as mm\nfor each in mm.page.cache['sets']: each.{call}"),
            page.step(),
        )
        return pixels(page.screenshot())[60:160:20, 330:490:20, :3].astype(int)

    def are(seen, colors, shown=True):
        return abs(seen - colors[:, :3] * 255 * np.reshape(shown, (-1, 1))).max() < 2

    ramp = mm.colormap(xs, "magma", 2, 6)
    assert are(after(f"color_by('id', 'magma', {LONG + 2}, {LONG + 6})"), ramp)
    assert are(after(f"filter({{'id': ({LONG + 3}, {LONG + 5})}})"), ramp, abs(xs - 4) < 2)
    shown = (xs >= 2) & (xs % 3 != 0)
    assert are(after("filter({'t': (1.7e9 + 2e-6, None), 'kind': ['a', None]})"), ramp, shown)
    assert are(after("color_by('kind')"), mm.colormap(np.resize(["b", "", "a"], 8)), shown)
    for y in range(60, 160, 20):
        picks = f"[(hit := mm.page.renderer.pick(x, {y})) and hit.index for x in (370, 390)]"
        assert page.python(f"import manymesh as mm\n{picks}") == [2, None]
