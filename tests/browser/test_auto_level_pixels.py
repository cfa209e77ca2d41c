"""Automatic levels of detail look like the real mesh, and their simplifier comes when needed."""

from pathlib import Path

import numpy as np
import trimesh

import manymesh as mm
from manymesh.testing.pictures import pixels

KIT = Path(__file__).parents[1] / "unit/level_kit.py"
SCRIPT = """
import builtins
import numpy as np, manymesh as mm
from level_kit import ball

scene = builtins.scene = mm.Scene(background="#000")
scene.add(ball(), position=np.zeros((100, 3)))
scene.camera.look_at((0, 0, -12), eye=(0, 9, 9))
plain = ball(bumps=0.15)
bands = np.where(plain.positions[:, 1:2] > 0.3, (1, 0.2, 0.1, 1), (0.2, 0.5, 1, 1))
squares = (np.indices((8, 8, 3)).sum(axis=0) % 2 * 200 + 40).astype(np.uint8)
KINDS = {
    "colours": {"model": ball(bumps=0.15, colors=bands)},
    "texture": {"material": mm.Material(texture=mm.Texture(pixels=squares))},
    "mirrored": {"scale": (-1, 1.5, 1)},
    "glass": {"material": mm.Material(color="#8cf8", alpha_mode="blend", double_sided=True)},
    "many meshes": {"model": [plain, ball(40)], "mesh": np.arange(150) % 2},
}

def show(kind):
    for each in (*scene.sets, *scene.cuts):
        scene.remove(each)
    column, row = np.divmod(np.arange(150), 15)
    position = np.column_stack([3.0 * column - 14, 0 * row, -3.0 * row])
    scene.add(**{"model": plain, "position": position, "lod": False, **KINDS.get(kind, {})})
    scene.shadows = kind == "shadows"
    if kind == "cut":
        scene.cut((0, 0.2, 0), (0, 1, 0))

builtins.show = show
"""


def block_means(image):
    return image[..., :3].reshape(len(image) // 8, 8, -1, 8, 3).mean(axis=(1, 3))


def test_levels_look_like_the_real_mesh(pages):
    page = pages.script(
        SCRIPT, {"draw_budget": 0}, beside={KIT.name: KIT.read_text()}, size=(320, 200)
    )
    fetched = "performance.getEntriesByType('resource').some((e) => e.name.includes('simplifier'))"
    assert not page.page.evaluate(fetched)

    for kind in "colours", "texture", "mirrored", "glass", "many meshes", "shadows", "cut":
        blocks, triangles = [], []
        for change in f"show({kind!r})", "scene.sets[0].auto_lod = True":
            page.python(change)
            page.step(0)
            blocks.append(block_means(pixels(page.screenshot())))
            triangles.append(page.python("scene.stats.triangles"))
        differences = abs(blocks[0] - blocks[1])[blocks[0].any(axis=2)]
        assert len(differences) > 300
        assert triangles[1] < triangles[0] * (0.6 if kind == "texture" else 0.5), kind
        assert differences.mean() < 1.5, kind

    assert page.page.evaluate(fetched)


def test_a_saved_page_carries_the_simplifier_only_if_it_needs_it(manymesh_browser, tmp_path):
    scene, path = mm.Scene(), tmp_path / "balls.html"
    ball = trimesh.creation.icosphere(4)
    balls = scene.add(ball, position=np.random.default_rng(0).uniform(-99, 99, (40, 3)))
    scene.save(path)
    assert "meshoptimizer" not in path.read_text("utf-8")

    balls.append(position=-balls.position)
    scene.save(path)
    assert "meshoptimizer" in path.read_text("utf-8")
    with manymesh_browser.open(path.as_uri(), {"paused": 1}, offline=True, size=(320, 200)) as page:
        stats = page.ready().page.evaluate("manymesh.stats()")
    assert stats["finished"] and stats["instances_drawn"] == 80
    assert stats["triangles"] < 80 * 5120 / 20
