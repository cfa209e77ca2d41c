"""What is drawn is what is picked. Each instance has a red of its own, which a pick must match."""

import ast
import inspect
import textwrap

import numpy as np
import pytest

from manymesh.resources import data_dir
from manymesh.testing.pictures import pixels

WIDTH, HEIGHT = 160, 120
RED_STEP = 8

HARNESS = f"""
import builtins
import numpy as np, manymesh as mm

scene = mm.Scene(background="#000")
PANE = mm.Mesh(
    [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [(0, 1, 2), (0, 2, 3)],
    uvs=[(0, 0), (1, 0), (1, 1), (0, 1)],
)

def coded(first, count=1, alpha=1):
    colors = np.outer(np.arange(first, first + count), ({RED_STEP} / 255, 0, 0, 0))
    return {{"name": str(first), "color": colors + (0, 0, 0, alpha)}}

def unlit(**more):
    return mm.Material(light_mode="unlit", **more)

def show(source, orthographic, instancing):
    for instances in scene.sets[::-1]:
        scene.remove(instances)
    scene.camera = mm.Camera()
    scene.camera.look_at((0, 0, 0), eye=(0, 0, 6 / np.tan(np.radians(25))))  # 10 px to a unit.
    scene.camera.orthographic, mm.page.renderer.instancing = orthographic, instancing
    exec(source, globals())
    build(scene)

def pick(x, y):
    return mm.page.renderer.pick({WIDTH / 2} + 10 * x, {HEIGHT / 2} - 10 * y)

def codes(points):
    hits = [mm.page.renderer.pick(x, y) for x, y in points]
    return [int(hit.name) + hit.index if hit else 0 for hit in hits]

builtins.requests, builtins.codes, builtins.pick, builtins.scene = [], codes, pick, scene

@scene.on_frame
def step(t, dt):
    while requests:
        show(*requests.pop())
"""

mm = PANE = coded = unlit = None  # What the scene functions below find in the page.


@pytest.fixture(scope="module")
def page(module_pages):
    beside = {"figure.glb": (data_dir("assets") / "crowd/figure.glb").read_bytes()}
    return module_pages.script(HARNESS, {"t": 1}, beside=beside, size=(WIDTH, HEIGHT))


def show(page, build, orthographic=False, instancing=True):
    source = textwrap.dedent(inspect.getsource(build)).replace(build.__name__, "build", 1)
    page.python(f"requests.append({(source, orthographic, instancing)!r})")
    page.step(0)


def answer(page, expression):
    return ast.literal_eval(page.python(f"repr({expression})"))


def hooks(scene):
    sway = "position.x += 3.0 * time * float(gl_InstanceID + 1);"
    scene.add(
        PANE, position=[(-7, 4, 0), (-5, 4, 0)], material=unlit(vertex_hook=sway), **coded(1, 2)
    )
    ring = unlit(color_hook="if (length(uv - 0.5) < hole) discard;")
    holes = {"attributes": {"hole": [0.2, 0.4]}, "material": ring, "scale": 2}
    scene.add(PANE, position=[(-5, 0, 1), (0, 0, 1)], **holes, **coded(3, 2))
    scene.add(PANE, position=(-2.5, 0, 0), scale=(4, 1, 1), material=unlit(), **coded(5))
    own = unlit(vertex_hook="position.y += up;", object_uniforms={"up": lambda n: 3 * n + 3})
    scene.add(PANE, position=[(5, -4, 0)] * 2, material=own, **coded(6, 2))
    texels = np.full((2, 2, 4), 255, np.uint8) * np.eye(2, dtype=np.uint8)[..., None]
    checks = unlit(texture=mm.Texture(pixels=texels), alpha_mode="cutout", filter="nearest")
    scene.add(PANE, position=(-5, -4, 0), scale=(2, 1.5, 1), material=checks, **coded(8))
    drop = unlit(vertex_hook="position.y -= 2.0;", bounds_margin=2)
    scene.draw(mm.Model([mm.Part(PANE, drop)]), position=[(0, -2, 0)], **coded(9))


def paths(scene):
    def row(first, count):
        return np.outer(np.arange(count), (2.2, 0, 0)) + first

    pane = mm.Model([mm.Part(PANE, unlit())])
    scales = [(1, 1, 1), (-1, 1, 1), (1, 1, 1)]
    scene.add(pane, position=row((-6.5, 4.5, 0), 3), scale=scales, **coded(1, 3))
    scene.add(pane, position=row((1, 4.5, 0), 3), scale=scales, **coded(4, 3, alpha=0.99))
    scene.draw(pane, position=row((-6.5, 2, 0), 2), **coded(7, 2))
    scene.draw(pane, position=row((1, 2, 0), 2), **coded(9, 2))
    twice = np.array([np.eye(4)] * 2)
    twice[1, 1, 3] = -2.2
    pair = mm.Model([mm.Part(PANE, unlit(), placements=twice)])
    scene.add(pair, position=row((-6.5, -0.5, 0), 2), **coded(11, 2))
    scene.add([pair, pane], mesh=[1, 0], position=row((-1.5, -0.5, 0), 2), **coded(13, 2))
    hiding = scene.add(pane, position=[(6, -1, 2), (6, -1, 0), (6, -1, 1)], **coded(15, 3))
    hiding.visible[0], hiding.draw_limit = False, 2
    scene.add(PANE, position=(4, -4, 0), material=unlit(), lod=[(pair, 500)], **coded(18))


def motion(scene):
    movers = scene.add(PANE, position=np.zeros((2, 3)), material=unlit(), **coded(1, 2))
    movers.animate(position=[[(-9, 4, 0), (0, 9, 0)], [(-3, 4, 0), (-12, -9, 0)]], fps=0.5)
    scene.add(
        PANE, position=[(0, -2, 0)] * 2, parent=movers, material=unlit(), scale=0.6, **coded(3, 2)
    )
    figure = mm.load("figure.glb").with_material(light_mode="unlit", color="white", texture=None)
    bare = [part for part in figure.parts if part.mesh.colors is None]
    walking = {"clip": "walk", "phase": [0, 0.4], "scale": 5, "rotation": (0, 1, 0, 1)}
    scene.add(mm.Model(bare), position=[(0, -5, 0), (5, -5, 0)], **walking, **coded(5, 2))


def figures(scene):
    scene.add_points([(-6, 4, 0), (-3, 4, 2)], size_px=[30, 14], **coded(1, 2))
    scene.add_points([(1, 4, 0), (4, 4, 0)], size_px=20, **coded(3, 2, alpha=0.99))
    scene.add_points([(-5, 0, 0), (-3, 0, -1)], radius=1.5, unlit=True, **coded(5, 2))
    zigzag = np.array([(0, 0, 0), (3, 1, 0), (6, 0, 0)])
    scene.add_lines([zigzag, zigzag - (0, 2, 0)], width_px=10, **coded(7, 2))
    scene.add_lines([zigzag - (3, 5, 0)], width_px=10, **coded(9, alpha=0.99))


@pytest.mark.parametrize(("orthographic", "instancing"), [(False, True), (True, False)])
@pytest.mark.parametrize(
    ("build", "drawn"),
    [(hooks, range(10)), (paths, [*range(15), 16, 18]), (motion, range(7)), (figures, range(10))],
)
def test_a_pick_finds_what_is_drawn(page, build, drawn, orthographic, instancing):
    show(page, build, orthographic, instancing)
    codes = np.rint(pixels(page.screenshot())[..., 0] / RED_STEP).astype(int)
    is_inside = np.ptp(np.lib.stride_tricks.sliding_window_view(codes, (3, 3)), axis=(2, 3)) == 0
    rows, columns = np.add(np.nonzero(is_inside), 1)
    assert sorted({*codes[rows, columns].tolist()}) == [*drawn]

    # A few pixels of each instance, and more of the background, where it would be without a hook.
    counts = np.bincount(codes[rows, columns])
    rng = np.random.default_rng(0)
    is_tried = rng.random(len(rows)) * counts[codes[rows, columns]] < 6
    is_tried[::400] = True
    points = np.column_stack([columns, rows])[is_tried] + 0.5

    assert answer(page, f"codes({points.tolist()})") == codes[rows, columns][is_tried].tolist()


def test_a_hit_is_exact_far_away_and_names_its_group(page):
    def far_away(scene):
        parts = [
            mm.Part(PANE, group=name, placements=np.eye(4)[None] + np.eye(4, k=3)[None] * x)
            for name, x in (("left", -2), ("right", 2))
        ]
        scene.add(mm.Model(parts), position=(1e7, 3, 0.125))
        scene.add_points([(1e7, 0, 0), (1e7 + 0.375, -3, 0)], size_px=0.1)
        scene.add(PANE, position=(1e7, -3, -1), name="wall")
        lifting = mm.Material(vertex_hook="position.z += 0.5;")
        scene.add(PANE, position=(1e7 + 5, 0, 0), material=lifting)
        scene.camera.look_at((1e7, 0, 0), eye=(1e7, 0, scene.camera.eye[2]))

    show(page, far_away, orthographic=True)

    assert answer(page, "[pick(x, 3).group for x in (-2, 2)]") == ["left", "right"]
    assert answer(page, "pick(2.25, 3.5).point") == pytest.approx(
        (1e7 + 2.25, 3.5, 0.125), abs=1e-8
    )
    assert answer(page, "pick(5, 0.5).point") == pytest.approx((1e7 + 5, 0.5, 0.5), abs=1e-5)
    # A hairline point can be reached from 2 pixels away, even over a surface.
    assert answer(page, "pick(0.375, -2.8).point") == (1e7 + 0.375, -3, 0)
    assert answer(page, "[pick(0.2, 0).index, pick(0.4, 0), pick(0.375, -2.6).name]") == [
        0,
        None,
        "wall",
    ]


def test_a_pick_in_a_large_set_draws_little_and_follows_removals_at_once(page):
    def crowd(scene):
        xy = np.indices((300, 300)).reshape(2, -1).T * 0.25 - 37.5
        scene.add(PANE, position=np.column_stack([xy, np.zeros(len(xy))]), scale=0.1, name="crowd")
        scene.add(PANE, position=(0, 0, -1), scale=9, name="wall", color="red")

    show(page, crowd, orthographic=True)
    before = page.screenshot()

    assert answer(page, "pick(1, 2).index") == 154 * 300 + 158
    page.python("scene.sets[0].remove(pick(1, 2).id)")
    assert answer(page, "[pick(1, 2).name, pick(1, 2.25).index]") == ["wall", 154 * 300 + 158]
    page.step(0)
    changed = np.argwhere((pixels(page.screenshot()) != pixels(before)).any(axis=2))
    assert abs(changed - (HEIGHT / 2 - 20, WIDTH / 2 + 10)).max() <= 2
