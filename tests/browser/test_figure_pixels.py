"""Measures points, spheres, lines and arrows on the screen. A unit at z = 0 is 10 pixels."""

import ast
import inspect
import textwrap

import numpy as np
import pytest

from manymesh.testing.pictures import pixels

WIDTH, HEIGHT = 160, 120
X, Y = WIDTH // 2, HEIGHT // 2

HARNESS = """
import builtins
import numpy as np, manymesh as mm

scene = mm.Scene()
PANE = mm.Mesh([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [(0, 1, 2), (0, 2, 3)])

def show(source, arguments, orthographic, instancing, culling, msaa):
    for instances in scene.sets:
        scene.remove(instances)
    scene.background, scene.msaa, scene.shadows, scene.fog = "#000", msaa, False, None
    scene.light, scene.camera = mm.Scene().light, mm.Camera()
    scene.camera.look_at((0, 0, 0), eye=(0, 0, 6 / np.tan(np.radians(25))))
    scene.camera.orthographic = orthographic
    mm.page.renderer.instancing, mm.page.renderer.culling = instancing, culling
    exec(source, globals())
    build(scene, *arguments)

def picked(points):
    hits = [mm.page.renderer.pick(x, y) for x, y in points]
    return repr([hit and (hit.name, hit.index) for hit in hits])

builtins.requests, builtins.picked = [], picked

@scene.on_frame
def step(t, dt):
    while requests:
        show(*requests.pop())
"""

mm = PANE = None  # What the scene functions below find in the page.


@pytest.fixture(scope="module")
def page(module_pages):
    return module_pages.script(HARNESS, size=(WIDTH, HEIGHT))


@pytest.fixture
def picture(page):
    def draw(build, *arguments, orthographic=False, instancing=True, culling=True, msaa=4):
        source = textwrap.dedent(inspect.getsource(build))
        request = source, arguments, orthographic, instancing, culling, msaa
        page.python(f"requests.append({request!r})")
        page.step(0)
        return pixels(page.screenshot()).astype(int)

    return draw


def ink(image):
    """How much of each pixel is covered by white, on black."""
    return image[..., 1] / 255


def diameter(covered):
    return 2 * np.sqrt(covered.sum() / np.pi)


both_projections = pytest.mark.parametrize("orthographic", [False, True])


@both_projections
@pytest.mark.parametrize("instancing", [True, False])
def test_a_point_has_its_size_at_any_depth_and_is_round_and_smooth(
    picture, orthographic, instancing
):
    def build(scene):
        xyz = [(-4, 0, 0), (0, 0, -30), (2.5, 0, 5)]
        scene.add_points(xyz, size_px=[4, 20, 9], color="white")

    covered = ink(picture(build, orthographic=orthographic, instancing=instancing))
    left, middle, right = covered[:, :60], covered[:, 60:95], covered[:, 95:]
    assert [*map(diameter, (left, middle, right))] == pytest.approx([4, 20, 9], abs=0.3)
    assert covered[Y, X + 8] == 1 and covered[Y + 8, X + 8] == 0
    assert ((middle > 0) & (middle < 1)).sum() > 30


@both_projections
@pytest.mark.parametrize("msaa", [4, 0])
def test_a_line_has_its_width_at_any_depth_and_slope(picture, orthographic, msaa):
    def build(scene):
        paths = [[(-30, 3, 0), (30, 3, 0)], [(-9, 0, -20), (9, 0, 8)], [(-4, -5, 0), (4, -2, 0)]]
        scene.add_lines(paths, width_px=[1, 6, 3], color="white")

    covered = ink(picture(build, orthographic=orthographic, msaa=msaa))[:, X - 20 : X + 20]
    flat, receding, sloped = covered[:45], covered[45:70], covered[70:]
    assert flat.sum(axis=0) == pytest.approx(1, abs=0.1 if msaa else 1)
    assert receding.sum(axis=0) == pytest.approx(6, abs=0.1)
    assert sloped.sum(axis=0).mean() == pytest.approx(3 * np.hypot(8, 3) / 8, abs=0.15)


@pytest.mark.parametrize("alpha", [1, 0.5])
@pytest.mark.parametrize("steps", [1, 40])
def test_joins_have_no_notch_and_are_blended_once(picture, alpha, steps):
    def build(scene, alpha, steps):
        corners = np.array([(-6, -3, 0), (-2, 4, 0), (0, -4, 0), (6, 1, 0)], float)
        path = np.linspace(corners[:-1], corners[1:], steps, endpoint=False).swapaxes(0, 1)
        scene.add_lines([*path.reshape(-1, 3), corners[-1]], width_px=12, color=(1, 1, 1, alpha))

    corners = np.array([(-60, 30), (-20, -40), (0, 40), (60, -10)]) + np.array([X, Y])
    points = np.linspace(corners[:-1], corners[1:], 300).reshape(-1, 2)
    rows, columns = np.indices((HEIGHT, WIDTH))[..., None] + 0.5
    distance = np.hypot(columns - points[:, 0], rows - points[:, 1]).min(axis=2)
    covered = ink(picture(build, alpha, steps))
    assert covered[distance < 5.3].min() > alpha - 0.02
    assert covered[distance > 6.8].max() == 0
    # Where a finely divided line doubles back, it crosses itself, and does show twice.
    assert (covered > alpha + 0.02).sum() <= (0 if steps == 1 else 450)


def test_a_line_takes_colours_by_vertex_and_breaks_at_nan(picture):
    def build(scene):
        path = [(-7, 0, 0), (-1, 0, 0), (np.nan,) * 3, (1, 0, 0), (7, 0, 0)]
        scene.add_lines(path, width_px=4, color=["#f00", "#00f", "#fff", "#0f0", "#0f0"])

    row = picture(build)[Y]
    assert (
        row[X - 70, 0] > 245 and row[X - 11, 2] > 245 and abs(row[X - 40] - (188, 0, 188)).max() < 8
    )
    assert not row[X - 6 : X + 6].any() and row[X + 40].tolist() == [0, 255, 0]


def test_a_line_that_passes_the_eye_is_cut_and_keeps_its_width(picture):
    def build(scene):
        paths = [[(0, -1, -50), (0, -1, 500)], [(1, 1, 20), (-1, 1, 40)]]
        scene.add_lines(paths, width_px=4, color="white")

    covered = ink(picture(build))
    assert not covered[: Y - 2].any()
    assert covered[Y + 5 :].sum(axis=1) == pytest.approx(4, abs=0.1)


def test_a_line_that_passes_the_eye_fades_into_fog_at_its_far_end(picture):
    def build(scene):
        scene.fog = 5, 12
        scene.add_lines([(0, -1, -50), (0, -1, 500)], width_px=4, color="white")

    covered = ink(picture(build))[:, X]
    assert covered[Y + 3] == 0 and covered[Y + 35 :].min() == 1


def test_a_line_on_a_slope_is_not_cut_by_it(picture):
    def build(scene):
        scene.add(PANE, direction=(0, 1, 1.2), scale=5, color="#f00", unlit=True)
        scene.add_lines([(-3, 0, 0), (3, 0, 0)], width_px=8, color="white")

    assert ink(picture(build))[:, X].sum() == pytest.approx(8, abs=0.1)


@both_projections
def test_a_sphere_looks_like_a_fine_mesh_with_depth_light_shadow_and_fog(picture, orthographic):
    def build(scene, traced):
        from manymesh.gallery.shapes import sphere

        scene.shadows, scene.fog, scene.light.sun_direction = True, (10, 30), (1, 0.6, 1)
        scene.add(PANE, scale=9, position=(0, 0, -1.5), color="#8c8")
        xyz, radius = [(-1, 0, 0), (1.5, 0.5, 1), (5, -3, 2)], np.array([2.5, 2, 1])
        colors = ["#f55", "#59f", "#fff"]
        if traced:
            scene.add_points(xyz, radius=radius, color=colors)
        else:
            scene.add(sphere(96, 48), position=xyz, scale=radius[:, None], color=colors)

    traced, meshed = (picture(build, each, orthographic=orthographic) for each in (True, False))
    differences = abs(traced - meshed).max(axis=2)
    assert (differences > 6).mean() < 0.025 and differences.mean() < 1  # Only along the edges.


@both_projections
def test_a_sphere_has_its_radius_and_an_arrow_its_length(picture, orthographic):
    def build(scene):
        scene.add_points([(0, 0, 0)], radius=2, unlit=True)
        scene.add_arrows([(-7, 4, 0), (0, 4, 0)], [(5, 0, 0), (0, 0, 0)], thickness=2, unlit=True)
        scene.add_segments(
            [(3, -4, 0), (-3, -4, 0)], [(-1, -4, 0), (-3, -4, 0)], radius=0.3, unlit=True
        )

    covered = ink(picture(build, orthographic=orthographic))
    spread = 1 if orthographic else 1 / np.cos(np.arcsin(2 / 6 * np.tan(np.radians(25))))
    assert diameter(covered[35:85]) == pytest.approx(40 * spread, abs=0.3)
    arrow, segment = (np.flatnonzero(band.any(axis=0)) for band in (covered[:35], covered[85:]))
    assert (arrow[0], arrow[-1]) == pytest.approx((X - 70, X - 21), abs=2.1)
    assert (segment[0], segment[-1]) == pytest.approx((X - 10, X + 29), abs=1.1)
    assert covered[85:, X].sum() == pytest.approx(6, abs=0.5)


def test_edited_lines_look_like_new_ones(picture):
    def build(scene, is_edited):
        paths = [[(-6, y, 0), (0, y + 1, 0), (6, y, 0)] for y in (-4, -1, 2, 4)]
        if not is_edited:
            scene.add_lines([paths[0][:2], paths[3]], width_px=[6, 2], color=["red", "white"])
            return
        lines = scene.add_lines(paths, color="white")
        mm.page.renderer.render(scene)
        lines.update(lines.ids[0], paths=paths[0][:2], width_px=6, color="red")
        lines.visible[1] = False
        lines.remove(lines.ids[2])

    edited = picture(build, True)
    assert edited.any() and (edited == picture(build, False)).all()


def test_culling_keeps_what_reaches_in_from_beyond_the_edge(picture):
    def build(scene):
        scene.add_lines([(-8.5, -3, 0), (-8.5, -2.99, 0)], width_px=30, color="white")
        scene.add_lines([(-1, 6.3, 0), (1, 6.3, 0)], width_px=12, color="white")

    culled = picture(build)
    assert culled[Y + 30, 3].all() and culled[1, X].all()
    assert (culled == picture(build, culling=False)).all()


@both_projections
def test_a_pick_finds_what_is_drawn_there(page, picture, orthographic):
    def build(scene):
        scene.add_points([(-5, 3, 2), (0, 0, 2)], size_px=14, color=["#100", "#200"])
        scene.add_points([(-3, -1, 0), (1, 0, -3)], radius=2, color=["#300", "#400"], unlit=True)
        paths = [[(-7, -2, 1), (7, 2, 1), (2, -5, 0)], [(3, 4, -5), (3, 1, 40)]]
        scene.add_lines(paths, width_px=10, color=["#500", "#600"])

    red = picture(build, orthographic=orthographic)[..., 0]
    around = np.lib.stride_tricks.sliding_window_view(red, (3, 3))
    rows, columns = np.nonzero(np.ptp(around, axis=(2, 3)) == 0)
    rows, columns = rows[::67] + 1, columns[::67] + 1
    found = page.python(f"picked({(np.column_stack([columns, rows]) + 0.5).tolist()})")
    kinds = [None, *((name, row) for name in ("points", "spheres", "lines") for row in (0, 1))]
    assert ast.literal_eval(found) == [kinds[level // 17] for level in red[rows, columns]]
    assert len(set(red[rows, columns])) >= 6


def test_a_models_own_points_and_lines_keep_their_size_under_scale(picture):
    def build(scene):
        from manymesh.model.shapes import Lines, Points

        dots = mm.Part(Points([(-1, 1, 0), (1, 1, 0)]), mm.Material(size_px=10))
        stroke = mm.Part(Lines([(0, 0, 0), (1, 0, 0)]), mm.Material(size_px=4))
        scene.add(mm.Model([dots, stroke]), scale=(-4, 3, 1))

    covered = ink(picture(build))
    assert diameter(covered[:45, :X]) == pytest.approx(10, abs=0.3) and covered[30, X + 40] == 1
    assert (
        covered[45:, X - 20].sum() == pytest.approx(4, abs=0.1) and not covered[45:, X + 5 :].any()
    )


@both_projections
@pytest.mark.parametrize("color", ["#fff", "#fffc"])
def test_a_short_arrow_stays_visible_and_no_longer_than_four_pixels(picture, orthographic, color):
    def build(scene, color):
        lengths = [(0.9, 0, 0), (0.3, 0, 0), (0.001, 0, 0), (0, 0, 0)]
        at = [(0, 4.5, 0), (0, 1.5, 0), (0, -1.5, 0), (0, -4.5, 0)]
        scene.add_arrows(at, lengths, unlit=True, color=color)

    bands = np.split(ink(picture(build, color, orthographic=orthographic)), 4)
    assert [band.sum() > 3 for band in bands] == [True, True, True, False]
    assert [band.any(axis=0).sum() for band in bands] == pytest.approx([9, 4, 4, 0], abs=1)


def test_labels_and_text_suit_a_white_background_and_a_dark_one(picture):
    def build(scene, background):
        scene.background = background
        scene.overlay.label("HIH", (0, 2, 0), size=24)
        scene.overlay.label("HIH", (0, -2, 0), size=24, color="#f00")
        scene.overlay.text("HIH", 5, 90, size=24)

    for band in np.split(picture(build, "#fff"), 3):
        assert band.min() < 60 and (band < 200).any(axis=2).sum() < 400  # Letters, and no plate.
    label, _, text = np.split(picture(build, "#223"), 3)
    assert label.max() == text.max() == 255 and label.min() < 20
