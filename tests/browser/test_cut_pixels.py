"""Cuts on a real context, held to a ray tracer of boxes and balls."""

import base64
import textwrap
from pathlib import Path

import numpy as np
import pytest
from test_effects_pixels import NEW_CANVAS

COLORS = np.array([(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0), (0, 255, 255)])
# A small solid lies within the first, and the last is wholly beyond the slab.
CENTRES = np.array([(-7, 0, 0), (-7, 0.4, 0), (0, 0, -0.5), (7, 1, 0.5), (3.5, -5, -5)])
HALVES = np.array([3, 1, 2.5, 2, 1.5])
EYE = np.array([3, 5, 22])
PLANES = {
    "one": [((0, 0, 0.2), (0.1, 0.2, 1))],
    "slab": [((0, 0, 0.2), (0, 0, 1)), ((0, 0, -0.2), (0, 0, -1))],
    "corner": [((0, 0, 0.2), (0, 0, 1)), ((0, 0.7, 0), (0, 1, 0)), ((-8, 0, 0), (-1, 0, 0))],
}
BUILD = """
def solids(kind, planes, unit=1, origin=0, orthographic=False):
    scene = mm.Scene("#000", msaa=0)
    own = {"position": np.multiply(CENTRES, unit) + origin, "color": np.divide(COLORS, 255)}
    own["unlit"] = True
    size = 2 * unit * np.array(HALVES)[:, None]
    if kind == "balls":
        scene.add_points(own.pop("position"), radius=size[:, 0] / 2, **own)
    elif kind == "placed":  # Lying off its model's origin, turned and mirrored.
        placement = [[0, 0, 0.5, 0], [0, 0.5, 0, 0], [0.5, 0, 0, 0], [0, 0, 0, 1]]
        mesh = mm.Mesh(BOX.positions * 2 + (0, 4, 0), BOX.indices)
        placement[1][3] = -2
        scene.add(mm.Model([mm.Part(mesh, placements=[placement])]), scale=size, **own)
    elif kind == "many":
        small = mm.Mesh(BOX.positions / 4, BOX.indices)
        which = np.array([1, 2, 1, 2, 1])
        scene.add([CARD, BOX, small], mesh=which, scale=size * which[:, None] ** 2, **own)
    else:
        scene.add(BOX, scale=size, **own)
    for point, normal in planes:
        scene.cut(np.multiply(point, unit) + origin, normal)
    scene.camera.look_at((origin,) * 3, eye=np.multiply(EYE, unit) + origin)
    scene.camera.orthographic = orthographic
    return scene
"""


@pytest.fixture(scope="module")
def page(module_pages):
    page = module_pages.bare()
    page.page.evaluate(NEW_CANVAS)
    page.python(Path(__file__).with_name("effects_stage.py").read_text())
    shared = {name: globals()[name].tolist() for name in ("COLORS", "CENTRES", "HALVES", "EYE")}
    page.python(f"globals().update({shared})\n{BUILD}")
    return page


def shoot(page, code, instancing=True):
    data = page.python(f"{textwrap.dedent(code)}\nshoot(scene, instancing={instancing})")
    assert page.take_errors() == []
    return np.frombuffer(base64.b64decode(data), np.uint8).reshape(180, 320, 3).astype(int)


def traced(kind, planes, orthographic):
    """Which solid each pixel shows, or -1; and the point on it."""
    back = EYE / np.linalg.norm(EYE)
    right = np.cross((0, 1, 0), back) / np.hypot(back[0], back[2])
    down, across = (np.indices((180, 320)) + 0.5 - [[[90]], [[160]]]) * np.tan(np.radians(25)) / 90
    aside = across[..., None] * right - down[..., None] * np.cross(back, right)
    start = EYE + aside * np.linalg.norm(EYE) * orthographic
    step = aside * (not orthographic) - back
    depths = []
    for centre, half in zip(CENTRES, HALVES, strict=True):
        if kind == "balls":
            along = ((centre - start) * step).sum(-1) / (step**2).sum(-1)
            inside = half**2 - ((start + step * along[..., None] - centre) ** 2).sum(-1)
            reach = np.sqrt(inside.clip(0) / (step**2).sum(-1))
            enter, leave = along - reach, along + reach
        else:
            ends = (centre + np.reshape([-half, half], (2, 1, 1, 1)) - start) / step
            enter, leave = ends.min(axis=0).max(-1), ends.max(axis=0).min(-1)
        for point, normal in planes:
            depth, slope = (point - start) @ normal / (step @ normal), step @ normal
            enter = np.where(slope < 0, np.maximum(enter, depth), enter)
            leave = np.where(slope > 0, np.minimum(leave, depth), leave)
        depths.append(np.where(enter < leave, enter + 1e-9 * half, 1e9))
    nearest = np.min(depths, axis=0)
    return np.where(nearest < 1e9, np.argmin(depths, axis=0), -1), start + step * nearest[..., None]


@pytest.mark.parametrize(
    ("kind", "planes", "more"),
    [
        *((kind, planes, {}) for kind in ("boxes", "balls") for planes in PLANES),
        ("boxes", "corner", {"orthographic": True, "instancing": False}),
        ("balls", "slab", {"orthographic": True, "unit": 1e-10}),
        ("boxes", "one", {"unit": 1e-10}),
        ("boxes", "slab", {"unit": 1e9}),
        ("placed", "corner", {"origin": 6e6}),
        ("many", "slab", {}),
    ],
    ids=str,
)
def test_caps_and_picks_are_where_a_ray_tracer_has_them(page, kind, planes, more):
    more, planes = dict(more), PLANES[planes]
    instancing = more.pop("instancing", True)
    image = shoot(page, f"scene = solids({kind!r}, {planes}, **{more})", instancing)
    shown, points = traced(kind, planes, more.get("orthographic", False))
    around = np.array([np.roll(shown, (y, x), (0, 1)) for y in (-1, 0, 1) for x in (-1, 0, 1)])
    is_plain = (around == shown).all(axis=0)
    wanted = np.vstack([COLORS, (0, 0, 0)])[shown]
    assert {*shown[is_plain].tolist()} >= {0, 1, 2, 3}  # So that the scene tests something.
    assert (abs(image - wanted).max(axis=2)[is_plain] > 1).sum() == 0
    pixels = np.argwhere(is_plain & (shown >= 0))[::397].tolist()
    hits = page.python(
        f"[[h.index, *h.point] for y, x in {pixels} for h in [renderer.pick(x + 0.5, y + 0.5)]]"
    )
    for (y, x), (index, *point) in zip(pixels, hits, strict=True):
        assert index == shown[y, x]
        point = np.subtract(point, more.get("origin", 0)) / more.get("unit", 1)
        assert point == pytest.approx(points[y, x], abs=1e-5)


def test_a_shadow_follows_its_cut_and_a_cap_is_lit(page):
    def shaded(image):
        return np.flatnonzero(image[90, :, 1] < image[0, 0, 1] - 30)

    code = "scene = ground(); scene.add(BOX, position=(0, 2, 0), scale=(1, 4, 1), color='#f00')"
    whole = shaded(shoot(page, code))
    image = shoot(page, "cut = scene.cut((0, 3, 0), (0, 1, 0))")
    assert shaded(image)[0] - whole[0] == pytest.approx(10, abs=1)
    assert image[90, 160].tolist() == [image[0, 0, 0], 0, 0]  # It faces up, as the ground does.
    assert shaded(shoot(page, "cut.point = 0, 1, 0"))[0] - whole[0] == pytest.approx(30, abs=1)
    assert not len(shaded(shoot(page, "cut.whole = True")))
    assert shaded(shoot(page, "scene.remove(cut)")).tolist() == whole.tolist()


def test_a_cut_along_faces_keeps_them_and_what_lies_on_it(page):
    code = """
    scene = facing(msaa=0)
    scene.add(BOX, position=[(0, 0, -1), (0, 0, 1)], scale=2, color=["#f00", "#0f0"], unlit=True)
    scene.add(CARD, position=(4, 0, 0), scale=2, color="#00f", unlit=True)
    scene.add_points([(-4, 0, 0), (-6, 0, 0.01)], size_px=6, color="#ff0")
    scene.add_lines([(0, 4, -1), (0, 4, 0), (0, 2, 3)], width_px=4, color="#0ff")
    scene.cut((0, 0, 0), (0, 0, 1))
    """
    image = shoot(page, code)
    assert (image[82:98, 152:168] == (255, 0, 0)).all()
    assert (image[82:98, 192:208] == (0, 0, 255)).all()
    assert [image[y, x].tolist() for y, x in [(90, 120), (90, 100), (52, 160), (59, 160)]] == [
        [255, 255, 0],
        [0, 0, 0],
        [0, 255, 255],
        [0, 0, 0],
    ]


def test_a_selected_instance_of_any_kind_is_magenta(page):
    code = """
    scene = facing()
    xs = np.array([(-3, 0, 0), (3, 0, 0)])
    scene.add(BOX, position=xs + (0, 6, 0), scale=2, color="#0f0")
    scene.add(BOX, position=xs + (0, 3, 0), scale=2, color="#00ff00e0")
    scene.add_points(xs, size_px=8, color="#0f0")
    scene.add_points(xs - (0, 3, 0), radius=1, color="#0f0")
    scene.add_lines([[(x, -5, 0), (x, -7, 0)] for x in (-3, 3)], width_px=6, color="#0f0")
    """
    before = shoot(page, code)
    image = shoot(page, "renderer.select([(160, 0), (320, 0), (320, 180), (160, 180)])")
    assert (image[:, :160] == before[:, :160]).all()
    for red, green, blue in image[30:151:30, 190]:
        assert min(red, blue) > 140
        assert green < 40
    assert (shoot(page, "renderer.select([])") == before).all()
