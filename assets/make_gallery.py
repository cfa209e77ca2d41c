"""Writes the models and textures in asteroids/, grass/, world/ and fleet/.

It needs NumPy and Pillow.

python assets/make_gallery.py
"""

from itertools import combinations
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

HERE = Path(__file__).resolve().parent
NOTICE = "# Written by assets/make_gallery.py"


def rgb(css):
    return np.array(list(bytes.fromhex(css[1:]))) / 255


def gradient(values, colors):
    stops = np.array([rgb(color) for color in colors.split()])
    at = np.linspace(0, 1, len(stops))
    return np.stack([np.interp(values, at, channel) for channel in stops.T], axis=-1)


def numbers(row):
    return " ".join(f"{round(float(value), 4) + 0:g}" for value in row)


def write(path, lines):
    (HERE / path).parent.mkdir(exist_ok=True)
    (HERE / path).write_text("\n".join([NOTICE, *lines, ""]), encoding="utf-8")


def write_faceted(path, sections, header=()):
    """`sections` maps an OBJ statement to flat triangles, (T, 3, 3) or with colours (T, 3, 6)."""
    lines, written = list(header), 0
    for statement, triangles in sections.items():
        lines.append(statement)
        for triangle in triangles:
            normal = np.cross(triangle[1, :3] - triangle[0, :3], triangle[2, :3] - triangle[0, :3])
            lines += [f"v {numbers(corner)}" for corner in triangle]
            lines.append(f"vn {numbers(normal / np.linalg.norm(normal))}")
            lines.append("f " + " ".join(f"{written * 3 + k}//{written + 1}" for k in (1, 2, 3)))
            written += 1
    write(path, lines)


# Shapes


def lump(corners, seed, stretch=(1, 1, 1), roughness=0.2, at=(0, 0, 0)):
    """The convex hull of jittered points on a sphere, as outward triangles."""
    rng = np.random.default_rng(seed)
    height = 1 - 2 * (np.arange(corners) + 0.5) / corners
    angle = np.arange(corners) * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - height**2)
    points = np.stack([ring * np.cos(angle), height, ring * np.sin(angle)], axis=1)
    points = (points + rng.uniform(-roughness, roughness, points.shape)) * stretch + at
    hull = []
    for triple in combinations(range(corners), 3):
        a, b, c = points[list(triple)]
        side = (points - a) @ np.cross(b - a, c - a)
        if side.max() < 1e-9:
            hull.append([a, b, c])
        elif side.min() > -1e-9:
            hull.append([a, c, b])
    return np.array(hull)


def cone(sides, radius, bottom, top, turn=0.0):
    angle = turn + np.arange(sides + 1) * 2 * np.pi / sides
    rim = np.stack([radius * np.cos(angle), np.full(sides + 1, bottom), -radius * np.sin(angle)], 1)
    return np.stack([rim[:-1], rim[1:], np.tile([0, top, 0], (sides, 1))], axis=1)


def painted(triangles, low, high=None):
    """Adds vertex colours that run from `low` at the bottom to `high` at the top."""
    height = triangles[..., 1]
    fraction = (height - height.min()) / np.ptp(height)
    return np.concatenate([triangles, gradient(fraction, f"{low} {high or low}")], axis=-1)


# Asteroids


def sphere_directions(width, height):
    longitude, polar = np.meshgrid(
        (np.arange(width) + 0.5) / width * 2 * np.pi, (np.arange(height) + 0.5) / height * np.pi
    )
    ring = np.sin(polar)
    return np.stack([ring * np.cos(longitude), np.cos(polar), -ring * np.sin(longitude)], axis=-1)


def noise(points, seed, frequency, octaves=5):
    """Smooth noise of about unit variance: a sum of plane waves, so it has no seam on a sphere."""
    rng = np.random.default_rng(seed)
    total = np.zeros(points.shape[:-1])
    for octave in range(octaves):
        for wave in rng.normal(size=(12, 3)) * frequency * 2**octave:
            total += np.sin(points @ wave + rng.uniform(0, 2 * np.pi)) * 0.6**octave
    return total / total.std()


def save_jpeg(path, colors, quality):
    pixels = (np.clip(colors, 0, 1) * 255).round().astype(np.uint8)
    Image.fromarray(pixels).save(HERE / path, quality=quality, optimize=True, subsampling=0)


def make_asteroids():
    rock = lump(22, seed=4, stretch=(0.9, 0.62, 0.72))
    icy = rock.mean(axis=1) @ [0.6, 0.7, 0.3] > 0.3
    sections = {"usemtl stone": rock[~icy], "usemtl ice": rock[icy]}
    write_faceted("asteroids/rock.obj", sections, ["mtllib rock.mtl", "o rock"])
    write(
        "asteroids/rock.mtl", ["newmtl stone", "Kd 0.78 0.72 0.68", "newmtl ice", "Kd 0.9 0.96 1"]
    )

    at = sphere_directions(1024, 512)
    storm_distance = np.linalg.norm((at - [0.42, 0.33, 0.845]) * [1, 2.1, 1], axis=-1)
    latitude = at[..., 1] + 0.011 * noise(at * [1, 3, 1], 1, 3.5)
    latitude += 0.07 * np.exp(-((storm_distance / 0.2) ** 2)) * np.sin(storm_distance * 42)
    bands = noise(latitude[..., None] * np.ones(3), 7, 4.0)
    bands = 0.52 + 0.2 * (bands - bands.mean()) + 0.025 * noise(at * [1, 5, 1], 8, 5)
    clouds = gradient(bands, "#5a2f2b #a5552f #d8904f #ecc48a #f7e8c8 #b9cbd0")
    polar = np.clip((np.abs(latitude) - 0.72) * 3.5, 0, 0.85)[..., None]
    save_jpeg("asteroids/planet.jpg", clouds * (1 - polar) + rgb("#54708c") * polar, 85)

    band = np.exp(-(((at @ [0.55, 0.78, -0.12] + 0.05 * noise(at, 2, 1.5, 3)) / 0.55) ** 2))
    glow = band * np.clip(0.56 + 0.15 * noise(at, 3, 2.0, 6), 0, 1)
    violet = gradient(glow, "#03040b #0c0d24 #23184a #542a66 #a8587e")
    teal = gradient(glow, "#03040b #061226 #0b2846 #175070 #5a9aa8")
    blend = np.clip(0.5 + 0.4 * noise(at, 5, 1.2, 3), 0, 1)[..., None]
    save_jpeg("asteroids/nebula.jpg", violet * blend + teal * (1 - blend), 92)


# Grass

CARD_PX, OVERSAMPLE = (128, 256), 4


def draw_blade(draw, root, tip, height, width, colors):
    """A tapering, curved blade. Positions are fractions of the card, from its bottom left."""
    steps = np.linspace(0, 1, 48)
    x = (root + (tip - root) * steps**2) * CARD_PX[0] * OVERSAMPLE
    y = (1 - height * steps) * CARD_PX[1] * OVERSAMPLE
    half = width / 2 * (1 - steps**2.5 * 0.92) * CARD_PX[0] * OVERSAMPLE
    shades = gradient(steps * height, colors) * 255
    for i in range(len(steps) - 1):
        for side, shade in ((-1, 1.0), (1, 0.86)):
            outline = [(x[k], y[k]) for k in (i, i + 1)]
            outline += [(x[k] + side * half[k], y[k]) for k in (i + 1, i)]
            draw.polygon(outline, fill=tuple((shades[i] * shade).astype(int)))


def draw_flower(draw, petals, petal_color, heart_color, size):
    unit = CARD_PX[0] * OVERSAMPLE
    centre = np.array([0.52, 0.3]) * unit
    outline = np.linspace(0, 2 * np.pi, 24)
    oval = np.stack([0.55 + 0.45 * np.cos(outline), min(0.42, 1.7 / petals) * np.sin(outline)], 1)
    for index, angle in enumerate(np.arange(petals) * 2 * np.pi / petals):
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        points = centre + oval @ turn * [1, 0.8] * size * unit
        fill = tuple((rgb(petal_color) * (255 - 22 * (index % 2))).astype(int))
        draw.polygon([tuple(point) for point in points], fill=fill)
    heart = np.array([1, 0.8]) * size * unit * 0.28
    draw.ellipse([*(centre - heart), *(centre + heart)], fill=heart_color)


def make_grass():
    lines = ["o blade", "vn 0 1 0"]
    # The card hugs the picture, since a clear pixel costs as much to shade as any other.
    for height, edges in ((0, (0.29, 0.71)), (0.74, (0, 1)), (1, (0.3, 0.74))):
        for u in edges:
            lines += [f"v {numbers((u / 2 - 0.25, height, 0))}", f"vt {u} {height}"]
    # Both sides are real faces, so that both keep the upward normal and are lit like the ground.
    for corners in ((1, 2, 4, 3), (3, 4, 6, 5), (3, 4, 2, 1), (5, 6, 4, 3)):
        lines.append("f " + " ".join(f"{corner}/{corner}/1" for corner in corners))
    write("grass/blade.obj", lines)

    green = "#27451c #4f8a2b #8fbf45 #d3e07a"
    flowers = {"daisy": (12, "#ffffff", "#f2b826", 0.2), "poppy": (5, "#f0402c", "#30181c", 0.22)}
    for name, flower in {"blade": None, **flowers}.items():
        size = (CARD_PX[0] * OVERSAMPLE, CARD_PX[1] * OVERSAMPLE)
        card = Image.new("RGBA", size, (0, 0, 0, 0))
        draw = ImageDraw.Draw(card)
        draw_blade(draw, 0.36, 0.04, 0.7, 0.11, green)
        draw_blade(draw, 0.64, 0.96, 0.78, 0.11, green)
        if flower:
            draw_blade(draw, 0.48, 0.52, 0.9, 0.06, green)
            draw_flower(draw, *flower)
        else:
            draw_blade(draw, 0.48, 0.62, 0.99, 0.13, green)
        pixels = np.array(card.resize(CARD_PX, Image.Resampling.BOX))
        # Filtering blends in the colour of clear pixels, and black would leave a dark fringe.
        row_colors = gradient(np.linspace(1, 0, CARD_PX[1]), green)[:, None] * 255
        pixels[..., :3] = np.where(pixels[..., 3:] == 0, row_colors, pixels[..., :3])
        Image.fromarray(pixels).save(HERE / f"grass/{name}.png", optimize=True)


# World: each model has one group per level of detail.


def make_world():
    needles, leaves, stone = ("#24503a", "#5f9455"), ("#8f8f80", "#ffffff"), ("#6b675f", "#b5b0a4")
    trunk = painted(cone(4, 0.42, -1, 7), "#4a3526")
    tiers = [(2.5, 1.5, 6.2), (1.9, 4.0, 8.2), (1.3, 6.4, 10.2)]
    crown = np.concatenate([cone(7, *tier, turn=tier[1]) for tier in tiers])
    pine = {
        "g near": np.concatenate([trunk, painted(crown, *needles)]),
        "g middle": painted(
            np.concatenate([cone(5, 2.5, 1, 7.5), cone(5, 1.7, 4.8, 10)]), *needles
        ),
        "g far": painted(cone(4, 2.7, 0.5, 10), *needles),
    }
    write_faceted("world/pine.obj", pine)

    # The leaves are pale, so that each instance's colour gives its season.
    boughs = [
        lump(16, 1, (2.9, 2.5, 2.9), at=(0, 5.4, 0)),
        lump(9, 2, (2, 1.7, 2), at=(1.7, 4, 0.9)),
    ]
    broadleaf = {
        "g near": np.concatenate([trunk, painted(np.concatenate(boughs), *leaves)]),
        "g middle": painted(lump(9, 1, (3.4, 3.3, 3.4), at=(0, 4.4, 0)), *leaves),
        "g far": painted(cone(4, 4, 1.5, 7.5), *leaves),
    }
    write_faceted("world/broadleaf.obj", broadleaf)

    boulder = {
        "g near": painted(lump(14, 3, (1.5, 1, 1.2), 0.25), *stone),
        "g far": painted(cone(4, 1.7, -0.6, 0.9), *stone),
    }
    write_faceted("world/boulder.obj", boulder)


# The robot arm


def write_rings(path, rings):
    """The closed solid through (R, V, 3) rings, which rise along Z."""
    numbered = np.arange(rings[..., 0].size).reshape(rings.shape[:2]) + 1
    ahead = np.roll(numbered, -1, axis=1)
    sides = np.stack([numbered[:-1], ahead[:-1], ahead[1:], numbered[1:]], axis=-1).reshape(-1, 4)
    faces = (f"f {numbers(face)}" for face in [*sides, numbered[0, ::-1], numbered[-1]])
    write(path, [*(f"v {numbers(point)}" for point in rings.reshape(-1, 3)), *faces])


def make_arm():
    """The two meshes that fleet/arm.urdf scales into its housings and its limbs."""
    angle = np.arange(16) * np.pi / 8
    circle = np.stack([np.cos(angle), np.sin(angle), 0 * angle], axis=1)
    levels = (0.8, -1), (1, -0.8), (1, 0.8), (0.8, 1)
    write_rings("fleet/drum.obj", np.array([circle * size + (0, 0, z) for size, z in levels]))
    corners = [(1, -0.6), (1, 0.6), (0.6, 1), (-0.6, 1)]
    section = np.pad([*corners, *np.negative(corners)], ((0, 0), (0, 1)))
    levels = (0.8, 0), (1, 0.25), (0.62, 1)
    write_rings("fleet/limb.obj", np.array([section * size + (0, 0, z) for size, z in levels]))


if __name__ == "__main__":
    make_asteroids()
    make_grass()
    make_world()
    make_arm()
