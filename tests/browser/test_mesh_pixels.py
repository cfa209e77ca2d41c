"""What the mesh shader puts on the screen, on both paths."""

import inspect
import textwrap

import numpy as np
import pytest

from manymesh.model.color import srgb_from_linear
from manymesh.testing.pictures import pixels

WIDTH, HEIGHT = 160, 120

# Scenes are built and drawn inside one page, so that each costs a frame and not a start-up.
HARNESS = """
import numpy as np, manymesh as mm

scene = mm.Scene(background="#000000")
corners = np.indices((2, 2, 2)).reshape(3, -1).T - 0.5
quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
fan = np.array([(0, 1, 2), (0, 2, 3)])
CUBE = mm.Mesh(corners[np.ravel(quads)], np.concatenate([fan + 4 * n for n in range(6)]))
SQUARE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float)
PANE = mm.Mesh(SQUARE, fan, uvs=[(0, 1), (1, 1), (1, 0), (0, 0)])

def show(source, instancing, culling, arguments):
    for instances in scene.sets:
        scene.remove(instances)
    scene.light = mm.Scene().light
    scene.camera.look_at((0, 0, 0), eye=(0, 0, 5))
    mm.page.renderer.instancing, mm.page.renderer.culling = instancing, culling
    exec(source, globals())
    queued[:] = [build(scene, *arguments)]

queued, requests = [None], []

@scene.on_frame
def step(t, dt):
    while requests:
        show(*requests.pop())
    if queued[0]:
        queued[0]()

import builtins
builtins.requests = requests
"""

# What the scene functions below find in the page.
mm = CUBE = PANE = SQUARE = fan = None


@pytest.fixture(scope="module")
def page(module_pages):
    return module_pages.script(HARNESS, size=(WIDTH, HEIGHT))


@pytest.fixture
def picture(page):
    def draw(build, *arguments, instancing=True, culling=True):
        source = textwrap.dedent(inspect.getsource(build))
        source += f"\nbuild = {build.__name__}"
        page.python(f"requests.append({(source, instancing, culling, arguments)!r})")
        page.step(0)
        return pixels(page.screenshot()).astype(int)

    return draw


def centre(image):
    return image[HEIGHT // 2, WIDTH // 2]


def assert_same(first, second):
    assert first.any(axis=2).mean() > 0.02
    assert (abs(first - second).max(axis=2) > 2).mean() < 0.002


both_paths = pytest.mark.parametrize("instancing", [True, False])


@both_paths
def test_an_unlit_colour_reaches_the_screen_unchanged(picture, instancing):
    def build(scene):
        scene.add(PANE, color="#0b80f4", unlit=True)

    assert centre(picture(build, instancing=instancing)).tolist() == [0x0B, 0x80, 0xF4]


def test_every_8_bit_level_survives_the_trip_through_linear_light(picture):
    def build(scene):
        scene.camera.eye = (0, 0, 60 / np.tan(np.radians(25)))  # A unit is a pixel.
        cells = np.indices((16, 16, 1)).reshape(3, -1).T
        grays = np.arange(256)[:, None].repeat(3, axis=1) / 255
        scene.add(PANE, position=(cells - (0, 8, 0)) * (4, -4, 0), scale=2, color=grays, unlit=True)

    assert picture(build)[28:92:4, 80:144:4, 0].T.ravel().tolist() == list(range(256))


@both_paths
@pytest.mark.parametrize(("side", "expected"), [(1, (32, 64, 128)), (-1, (128, 64, 32))])
def test_panes_of_two_meshes_blend_back_to_front(picture, instancing, side, expected):
    def build(scene, side):
        material = mm.Material(double_sided=True, light_mode="unlit")
        colors = [(0, 0, 1, 0.5), (1, 0, 0, 0.5)]
        scene.add(PANE, position=[(0, 0, 1), (0, 0, -1)], color=colors, material=material)
        scene.add(mm.Mesh(SQUARE, fan), color=(0, 1, 0, 0.5), material=material)
        scene.camera.eye = (0, 0, 5 * side)

    assert abs(centre(picture(build, side, instancing=instancing)) - expected).max() <= 2


@both_paths
@pytest.mark.parametrize("way", ["scale", "shear", "mirror", "placement"])
def test_normals_are_right_under_any_transform(picture, instancing, way):
    def build(scene, way):
        scene.light.sun_direction, scene.light.sun_intensity = (0, 0, 1), 1
        scene.light.sky_intensity = 0
        ramp = mm.Mesh(SQUARE + np.outer(SQUARE[:, 0], (0, 0, 1)), fan)  # z = x
        steeper = np.diag([-1.0 if way == "mirror" else 1.0, 1, 3, 1])  # To z = 3x.
        if way == "shear":
            steeper[2] = 2, 0, 1, 0
        if way == "placement":
            scene.add(mm.Part(ramp, placements=[steeper]))
        elif way == "shear":
            scene.add(ramp, matrix=steeper)
        else:
            scene.add(ramp, scale=np.diag(steeper)[:3])

    expected = 255 * srgb_from_linear(1 / np.sqrt(10))
    assert abs(centre(picture(build, way, instancing=instancing)) - expected).max() <= 1


def test_mirrored_instances_face_outwards(picture):
    def build(scene, sign):
        scale = [(1, 1, 1), (sign, 1, 1), (sign, sign, 1), (sign, sign, sign)]
        position = [(x, 0, 0) for x in (-2.1, -0.7, 0.7, 2.1)]
        scene.add(CUBE, position=position, rotation=(0.3, 0.4, 0, 0.8), scale=scale)

    assert_same(picture(build, -1), picture(build, 1))


@both_paths
def test_textures_stand_the_right_way_up_and_cut_out(picture, instancing):
    def build(scene):
        texels = [[(255, 0, 0, 255), (0, 255, 0, 255)], [(0, 0, 255, 255), (255, 255, 255, 0)]]
        texture = mm.Texture(pixels=np.array(texels, np.uint8))
        material = mm.Material(texture=texture, alpha_mode="cutout", filter="nearest")
        scene.add(PANE, material=material, unlit=True)

    quadrants = picture(build, instancing=instancing)[48:73:24, 68:93:24]
    assert quadrants.tolist() == [[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [0, 0, 0]]]


def test_mipmaps_average_a_far_checker_in_linear_light(picture):
    def build(scene):
        checker = (np.indices((512, 512, 3))[:2].sum(axis=0) % 2 * 255).astype(np.uint8)
        scene.add(PANE, material=mm.Material(texture=mm.Texture(pixels=checker)), unlit=True)

    assert abs(picture(build)[50:70, 70:90] - 188).max() <= 2


@both_paths
def test_layers_vertex_colours_and_light_levels(picture, instancing):
    def build(scene):
        paints = [mm.Texture(pixels=np.array([[rgb]], np.uint8)) for rgb in np.eye(3) * 255]
        row = [(x, 1.2, 0) for x in (-2, 0, 2)]
        material = mm.Material(texture=paints)
        scene.add(PANE, position=row, scale=0.5, layer=[2, 0, 1], material=material, unlit=True)
        tinted = mm.Mesh(SQUARE, fan, colors=[(1, 0.5, 0, 1)] * 4)
        scene.add(tinted, scale=0.4, unlit=True)
        scene.light.block_color = "#ff8000"
        row = [(x, -1.2, 0) for x in (-2, 0, 2)]
        scene.add(PANE, position=row, scale=0.5, light=[(0, 0), (15, 0), (0, 15)])

    image = picture(build, instancing=instancing)
    assert image[29, 29:132:51].tolist() == [[0, 0, 255], [255, 0, 0], [0, 255, 0]]
    assert abs(centre(image) - (255, 128, 0)).max() <= 1
    dark, lamp, day = image[91, 29:132:51]
    assert not dark.any() and abs(lamp - (255, 128, 0)).max() <= 1 and day.min() > 180


def test_neither_culling_nor_the_path_changes_a_hooked_picture(picture):
    def build(scene):
        rng = np.random.default_rng(0)
        material = mm.Material(
            vertex_hook="position.y *= 1.0 + float(gl_InstanceID % 3) * gain;",
            color_hook="color.rg *= vec2(heat, float(gl_InstanceID % 2));",
            uniforms={"gain": 0.5},
            bounds_margin=0.5,
        )
        rocks = scene.add(
            CUBE,
            position=rng.uniform(-40, 40, (6000, 3)) * (1, 0.05, 1),  # No two faces share a plane.
            attributes={"heat": rng.random(6000)},
            material=material,
        )
        rocks.remove(rocks.ids[::7])
        rocks.draw_limit = 4000
        scene.camera.eye = (0, 14, 14)

    culled = picture(build)
    assert (culled == picture(build, culling=False)).all()
    assert_same(culled, picture(build, instancing=False))


@pytest.mark.parametrize("way", ["retained", "wide", "queued"])
def test_cubes_at_ten_million_look_as_they_do_at_the_origin(picture, way):
    def build(scene, way, offset):
        position = np.indices((6, 4, 1)).reshape(3, -1).T / 10 + offset
        scene.camera.look_at(np.add((0.25, 0.15, 0), offset), np.add((0.313, 0.2, 0.7), offset))
        if way == "queued":
            return lambda: scene.draw(CUBE, position=position, scale=0.05)
        scene.add(CUBE, position=[*position, *[(0, 0, 900)] * (way == "wide")], scale=0.05)

    assert_same(picture(build, way, 1e7), picture(build, way, 0))


def test_scattered_edits_land_where_they_belong(picture):
    def build(scene, edit_later):
        grid = np.indices((40, 30, 1)).reshape(3, -1).T / 8 - (2.5, 1.8, 0)
        rocks = scene.add(PANE, position=grid, scale=0.05, color="navy")
        some = np.random.default_rng(0).permutation(1200)[:200]
        if edit_later:
            mm.page.renderer.render(scene)
        rocks.update(rocks.ids[some], position=grid[some] + 0.03, color=mm.colormap(some))

    assert (picture(build, True) == picture(build, False)).all()


def test_indices_above_65535_draw(picture):
    def build(scene):
        scene.add(mm.Mesh([*np.zeros((65_534, 3)), *SQUARE], fan + 65_534), unlit=True)

    assert (picture(build)[40:80, 60:100] == 255).all()


def test_placements_draw_as_separate_instances_would(picture):
    def build(scene, placed):
        placements = np.tile(np.diag([0.1, 0.1, 0.1, 1]), (300, 1, 1))
        placements[:, :2, 3] = np.indices((20, 15)).reshape(2, -1).T / 8 - 1
        placements[::100, 0, 0] *= -1
        cars = np.tile(np.eye(4), (2, 1, 1))
        cars[:, 0, 3] = -1.6, 1.2
        if placed:
            scene.add(mm.Part(CUBE, placements=placements), position=cars[:, :3, 3])
        else:
            scene.add(CUBE, matrix=(cars[:, None] @ placements).reshape(-1, 4, 4))

    assert_same(picture(build, True), picture(build, False))


def test_a_repeated_frame_follows_the_camera_also_after_the_heap_has_grown(page, picture):
    def build(scene):
        scene.add(CUBE, position=np.indices((3, 3, 1)).reshape(3, -1).T - 1, scale=0.4)
        scene.camera.look_at((0, 0, 0), eye=(0, 0, 9))
        return lambda: scene.camera.pan(0.0005, 0)

    first = picture(build)
    page.step(30)
    page.python("import numpy; numpy.ones(300_000_000, 'u1').size")
    page.step(30)
    repeated = pixels(page.screenshot()).astype(int)
    page.python("import manymesh; manymesh.page.renderer.reload()")
    page.step(0)
    assert (abs(repeated - first).max(axis=2) > 2).mean() > 0.01
    assert abs(repeated - pixels(page.screenshot())).mean() < 0.3
