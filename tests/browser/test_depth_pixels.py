"""Ambient occlusion, eye-dome lighting and outlines on a real context."""

import math
from pathlib import Path

import numpy as np
import pytest
from test_effects_pixels import BOTH_PATHS, LOSE_AND_RESTORE, NEW_CANVAS
from test_effects_pixels import shoot as shoot

from manymesh.model.color import linear_from_srgb

BUILD = """
def sky_lit(background="#000", **effects):
    scene = mm.Scene(background, ambient_occlusion=True, **effects)
    light = scene.light
    light.sun_intensity, light.sky_intensity, light.ground_color = 0, 0.7, "#fff"
    return scene

def round_mesh(steps=48):
    down, around = np.meshgrid(np.linspace(0, np.pi, steps), np.linspace(0, 2 * np.pi, steps))
    xyz = np.stack([np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)], -1)
    at = np.arange(steps * steps).reshape(steps, steps)[:-1, :-1].reshape(-1, 1)
    faces = np.vstack([at + (0, steps, 1), at + (1, steps, steps + 1)])
    return mm.Mesh(xyz.reshape(-1, 3), faces, normals=xyz.reshape(-1, 3))

def ball_on_floor(
    eye, target, unit=1, origin=0, floor=40, mesh=False, orthographic=False, up="y", crowd=0,
    color="#fff", **effects,
):
    def world(xyz):
        xyz = np.multiply(xyz, unit)
        return (np.roll(xyz, 1, -1) if up == "z" else xyz) + origin

    scene = sky_lit(up=up, **effects)
    turn = FLAT if up == "y" else (0, 0, 0, 1)
    scene.add(CARD, position=world((0, 0, 0)), rotation=turn, scale=floor * unit, color=color)
    if mesh:
        scene.add(round_mesh(), position=world((0, 1, 0)), scale=unit, color="#f00")
    else:
        scene.add_points(world([(0, 1, 0)]), radius=unit, color="#f00")
    if crowd:  # They make the scene heavy, and lie beneath the floor.
        scene.add(round_mesh(), position=world([(0, -1, 0)] * crowd), scale=unit / 100)
    scene.camera.look_at(world(target), eye=world(eye))
    scene.camera.orthographic = orthographic
    return scene

def grains(side, **effects):
    xyz = np.stack(np.meshgrid(*[np.arange(side) - (side - 1) / 2] * 3), -1).reshape(-1, 3)
    xyz = xyz[(xyz < 0).any(axis=1)]
    scene = mm.Scene("#000", **effects)
    scene.add_points(xyz + np.random.default_rng(0).uniform(-0.25, 0.25, xyz.shape), radius=0.55)
    scene.camera.look_at((0, 0, 0), eye=np.full(3, 1.25 * side))
    return scene
"""
BESIDE = {"eye": (1.5, 3, 3.7), "target": (0, 0.5, 0)}
OUT_OF_VIEW = {"eye": (2.3, 1.2, 0.4), "target": (2.3, 0, 0)}


@pytest.fixture(scope="module")
def page(module_pages):
    page = module_pages.bare()
    page.page.evaluate(NEW_CANVAS)
    page.python(Path(__file__).with_name("effects_stage.py").read_text() + BUILD)
    return page


def light_of(picture):
    """The linear green."""
    return linear_from_srgb(picture / 255)[..., 1]


def open_sky_on_floor(eye, target, floor=40, orthographic=False, **_):
    """The closed form at each pixel, which pixels show the floor, and if any shows the ball."""
    eye, ball = np.array(eye, float), np.array([0, 1, 0])
    distance = math.dist(eye, target)
    ahead = (target - eye) / distance
    right = np.cross(ahead, (0, 1, 0))
    right /= np.linalg.norm(right)
    pixel = math.tan(math.radians(25)) / 90
    y, x = np.mgrid[:180, :320] + 0.5
    aside = ((x - 160)[..., None] * right + (90 - y)[..., None] * np.cross(right, ahead)) * pixel
    starts, rays = (
        (eye + aside * distance, ahead + 0 * aside) if orthographic else (eye, ahead + aside)
    )
    rays = rays / np.linalg.norm(rays, axis=-1, keepdims=True)
    points = starts - rays * (starts[..., 1] / np.minimum(rays[..., 1], -1e-3))[..., None]
    miss = np.linalg.norm(np.cross(ball - starts, rays), axis=-1)
    is_floor = (miss > 1 + 2 * pixel * distance) & (rays[..., 1] < -0.05)
    is_floor &= abs(points).max(axis=-1) < 0.47 * floor
    return 1 - np.linalg.norm(points - ball, axis=-1) ** -3.0, is_floor, miss.min() < 1


def errors_beside_a_ball(shoot, case, **options):
    """The share of open sky that each pixel of the floor shows, less the true one."""
    shaded = shoot(f"scene = ball_on_floor(**{case})", **options)
    plain = shoot("scene.ambient_occlusion = False")
    expected, is_floor, _ = open_sky_on_floor(**case)
    return light_of(shaded)[is_floor] / light_of(plain)[is_floor] - expected[is_floor]


@pytest.mark.parametrize(
    "case",
    [
        {},
        {"mesh": True, "unit": 1e-9, "msaa": 0},
        {"unit": 1e7, "up": "z", "color": "#777", "orthographic": True},
        {"origin": 6e6, "shadows": True, "bloom": True},
        {"floor": 9e4, "eye": (1.4, 1.7, 3.3)},
        {"crowd": 100},
        OUT_OF_VIEW,
    ],
    ids=str,
)
def test_beside_a_ball_the_floor_gets_the_true_share_of_the_sky(shoot, case):
    expected, is_floor, shows_ball = open_sky_on_floor(**BESIDE | case)
    assert shows_ball == (case is not OUT_OF_VIEW) and expected[is_floor].min() < 0.75

    errors = errors_beside_a_ball(shoot, BESIDE | case)

    assert abs(errors).max() < 0.04 and abs(errors.mean()) < 0.01


def test_the_ball_gets_the_sky_above_its_horizon(shoot):
    view = {"eye": (0, 1, 6), "target": (0, 1, 0), "orthographic": True}
    shaded = shoot(f"scene = ball_on_floor(**{view}, floor=400)")
    plain = shoot("scene.ambient_occlusion = False")

    rows = np.arange(61, 119)
    normal_y = (90 - rows - 0.5) / 90 * 6 * math.tan(math.radians(25))
    shown, whole = (linear_from_srgb(each[rows, 160] / 255)[:, 0] for each in (shaded, plain))
    assert shown / whole == pytest.approx((1 + normal_y) / 2, abs=0.04)


def test_while_things_move_the_estimate_is_near_the_truth_at_any_scale(shoot):
    expected, is_floor, _ = open_sky_on_floor(**BESIDE)
    is_near = expected[is_floor] < 0.8
    small, large = (
        errors_beside_a_ball(shoot, BESIDE | {"unit": unit}, finish=False) for unit in (1e-9, 1e7)
    )

    assert abs(small - large).mean() < 0.001
    assert abs(small[is_near].mean()) < 0.05 and abs(small[is_near]).mean() < 0.1
    assert abs(small).mean() < 0.04


def test_the_octant_that_is_cut_from_a_block_of_grains_is_plain_to_see(shoot):
    def contrast(picture):
        """Of the two outer walls to the two inner ones, which the sun meets at the same angles."""
        grey = picture[..., 1].astype(float)
        return grey[72:96, 148:172].mean() / grey[125:145, 145:175].mean()

    flat = shoot("scene = grains(20)")
    moving = shoot("scene.ambient_occlusion = True", finish=False)
    still = shoot("")

    assert contrast(flat) > 0.95 and contrast(moving) < 0.9 and contrast(still) < 0.8


def test_only_light_from_the_sky_is_taken_and_only_by_solid_things(shoot):
    """A roof hangs low over the whole floor, and behind the camera."""
    plain = shoot("""
        scene = mm.Scene("#102030", shadows=True)
        scene.light.sun_direction = (0, 1, 0)
        scene.camera.fov_degrees = 90
        scene.camera.look_at((0, 0, 0), eye=(0, 9, 0))
        flat = {"rotation": FLAT, "scale": 4}
        lamp = mm.Material(color="#000", emissive="#c86432")
        scene.add(CARD, position=(-12, 0, 0), color="#c86432", unlit=True, **flat)
        scene.add(CARD, position=(-6, 0, 0), material=lamp, **flat)
        scene.add(CARD, position=[(0, 0, 0), (6, 0, 0)], **flat)
        scene.add(CARD, position=(6, 0.1, 0), color=(1, 0, 0, 0.5), unlit=True, **flat)
        scene.add_points([(12, 0, 0)], size_px=20, color="#3264c8")
        roof = scene.add(CARD, position=(0, 10, 0), rotation=FLAT, scale=900)
    """)
    shaded = shoot("scene.ambient_occlusion = True")
    unlit, glowing, lit, behind_glass, point, nothing = shaded[
        90, [40, 100, 160, 220, 280, 310]
    ].tolist()

    assert (
        unlit == glowing == [200, 100, 50] and point == [50, 100, 200] and nothing == [16, 32, 48]
    )
    assert plain[90, 160].min() > 150 and max(lit) < 20
    assert behind_glass == pytest.approx([128, 0, 0], abs=10)

    fogged = shoot("scene.fog = (0, 18)")
    fog_alone = shoot("scene.ambient_occlusion = False; scene.light.sky_intensity = 0")
    assert int(fogged[90, 160, 1]) == pytest.approx(int(fog_alone[90, 160, 1]), abs=6)

    open_air = shoot(
        "scene.fog = None; scene.light.sky_intensity = 0.35; cut = scene.cut((0, 5, 0), (0, 1, 0))"
    )
    assert (shoot("scene.ambient_occlusion = True") == open_air).all()
    through_glass = shoot("scene.remove(cut); roof.color = (1, 1, 1, 0.9)")
    assert (through_glass == open_air).all()


def test_the_holes_of_a_cutout_let_the_sky_through_and_shadows_keep_the_sun(shoot):
    code = """
        scene = sky_lit()
        scene.camera.look_at((0, 0, 0), eye=(0, 1, 0.1))
        scene.add(CARD, rotation=FLAT, scale=3)
        half = mm.Texture(pixels=np.array([[[255] * 4, [0] * 4]], np.uint8))
        holed = mm.Material(texture=half, alpha_mode="cutout", filter="nearest")
        scene.add(CARD, position=(0, 1.1, 0), rotation=FLAT, scale=200, material=holed)
        scene.light.sun_intensity, scene.light.sun_direction = 0.3 * 2**0.5, (1, 1, 0)
    """
    assert light_of(shoot(code))[90, 160] == pytest.approx((0.7 + 0.3) / 2, abs=0.04)
    assert light_of(shoot("scene.shadows = True"))[90, 160] == pytest.approx(
        0.7 / 2 + 0.3, abs=0.03
    )


def test_the_caps_of_a_cut_are_open_to_the_sky(shoot):
    picture = shoot("""
        scene = sky_lit()
        scene.camera.fov_degrees = 90
        scene.camera.look_at((0, 0, 0), eye=(0, 0, 9))
        scene.add(BOX, position=(-4, 0, 0), scale=4)
        scene.add_points([(4, 0, 0)], radius=3, color="#fff")
        scene.cut((0, 0, 0), (0, 0, 1))
    """)

    assert light_of(picture)[85:95, [115, 120, 200, 205]] == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize("effects", ["", "msaa=0, bloom=True, shadows=True"])
def test_under_a_draw_budget_a_draft_looks_alike_and_the_end_is_the_same(page, shoot, effects):
    whole = shoot(f"scene = grains(8, ambient_occlusion=True, outline=True, {effects})")
    plain = shoot("scene.ambient_occlusion = scene.outline = False")
    try:
        code = "scene.ambient_occlusion = scene.outline = True; renderer.draw_budget = 800"
        draft = shoot(code, finish=False)
        assert page.python("renderer.drafted")
        assert (shoot("renderer.draw_budget = 4000") == whole).all()
    finally:
        page.python("renderer.draw_budget = None")

    def brightness(picture):
        return picture[60:130, 130:190].mean()

    assert abs(brightness(draft) - brightness(whole)) < (brightness(plain) - brightness(whole)) / 2


def test_the_frames_of_a_video_do_not_flicker(shoot):
    first = shoot(f"scene = ball_on_floor(**{BESIDE}, floor=12)")
    # Straight round the ball, so that all that may differ is the way in which the sky is sampled.
    turned = shoot("scene.camera.orbit(0.02, 0)")

    differences = abs(first.astype(int) - turned)[60:150, 100:220, 1]
    assert differences.mean() < 0.6 and np.percentile(differences, 99) <= 2


@pytest.mark.parametrize("view", ["", "unit=1e-9, orthographic=True"])
def test_eye_dome_lighting_shows_a_step_in_a_cloud_and_leaves_flat_parts_alone(shoot, view):
    picture = shoot(f"""
        def cloud(unit=1, orthographic=False):
            scene = facing(ambient_occlusion=True)
            xy = np.mgrid[-8:8:0.15, -6:6:0.15].reshape(2, -1).T
            scene.add_points(np.c_[xy, xy[:, 0] < 0] * unit, color="#c86432", size_px=4)
            scene.add_lines(np.multiply([(5, -6, 1), (5, 6, 1)], unit), color="#c86432")
            scene.camera.look_at((0, 0, 0), eye=(0, 0, 9 * unit))
            scene.camera.orthographic = orthographic
            return scene
        scene = cloud({view})
    """)
    red = picture[60:120, :, 0].mean(axis=0)

    assert (picture[60:120, 100:155] == (200, 100, 50)).all() and (red[170:200] == 200).all()
    assert red[160:164].min() < 150 and red[203:222].min() < 170


@BOTH_PATHS
@pytest.mark.parametrize("effects", ["", "msaa=0, bloom=True, ambient_occlusion=True"])
def test_outlines_part_touching_instances_of_one_colour(shoot, instancing, effects):
    picture = shoot(
        f"""
        scene = facing("#aaa", outline=True, {effects})
        look = {{"color": "#c86432", "unlit": True}}
        scene.add(CARD, position=[(-12, 0, 0), (-8, 0, 0)], scale=4, **look)
        scene.add(CARD, position=(-4, 0, 0), scale=4, **look)
        scene.draw(CARD, position=[(0, 0, 0)], scale=4, color="#c86432")
        scene.draw(CARD, position=[(4, 0, 0)], scale=4, color="#c86432")
        halves = [mm.Mesh(CARD.positions + (x, 0, 0), CARD.indices) for x in (0, 1)]
        sides = [mm.Material(color="#c86432", light_mode="unlit", double_sided=n) for n in (0, 1)]
        scene.add(mm.Model([*map(mm.Part, halves, sides)]), position=(8, 0, 0), scale=4)
        scene.add_points([(-1, 5, 0), (1, 5, 0)], radius=1.5, **look)
        scene.add_points([(-1, -5, 0), (1, -5, 0)], size_px=30, color="#c86432")
        scene.add_lines([(-14, -7.5, 0), (14, -7.5, 0)], color="#c86432")
        """,
        instancing=instancing,
        finish=False,
    )

    def lines_in(row):
        return np.flatnonzero(row[:, 0] < 90)

    assert lines_in(picture[90]) == pytest.approx([20, 60, 100, 140, 180, 220, 300], abs=1)
    assert picture[90, 40].tolist() == picture[164, 160].tolist() == [200, 100, 50]
    assert len(lines_in(picture[40, 150:170])) and len(lines_in(picture[140, 150:170]))


def test_an_outline_follows_the_pixel_ratio_and_fades_in_fog(shoot):
    code = """
        scene = facing("#fff", outline=True)
        scene.add(CARD, scale=6, rotation=(0, 0, 0.1, 1), unlit=True)
    """

    def ink(picture):
        """The width of the left edge's line in each row, in pixels."""
        return (255 - picture[75:105, :160, 0].astype(int)).sum(axis=1) / 255

    assert ink(shoot(code)) == pytest.approx(1, abs=0.35)
    assert ink(shoot("", pixel_ratio=2)) == pytest.approx(2, abs=0.5)
    assert ink(shoot("scene.fog = (1, 8)")).max() == 0


def test_a_shared_context_and_a_restored_one_show_the_same(page, shoot):
    own = shoot(f"scene = ball_on_floor(**{BESIDE}, floor=5, outline=True)")
    page.python("renderer.render(facing()); guest = mm.Renderer(gl, shared=True)")
    shared = shoot("", renderer="guest")
    page.python("guest.dispose(); renderer.render(scene); renderer.refine()")
    page.page.evaluate(LOSE_AND_RESTORE)

    assert (shoot("") == own).all()
    assert abs(shared.astype(int) - own).mean() < 0.5
