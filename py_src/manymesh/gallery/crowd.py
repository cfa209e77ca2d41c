"""A fun run in a stadium. Every figure has its own clip, and no Python runs between frames."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

import manymesh as mm
from manymesh.gallery.shapes import grid_mesh
from manymesh.resources import data_dir

p = mm.params(count=mm.Range(1500, 0, 100_000), seed=mm.Range(0, 0, math.inf))
rng = np.random.default_rng(p.seed)

LANES, ROWS, KEYFRAMES = 8, 7, 97
ROW_DEPTH, ROW_RISE = 1.1, 0.55
METRES_PER_SECOND = {"walk": 1.5, "run": 3.6}  # At which each clip's feet keep to the ground.
SHIRTS = ["#e23b2e", "#f2b632", "#1f9e96", "#2f6fd0", "#f07a2e", "#f4f1ea", "#d9468f"]
SKINS = ["#5a3825", "#a66e48", "#f3cdae"]

inside = max(12.0, p.count / 100)  # The stadium grows with its crowd.
stands = inside + LANES + 1.5


def around(angle: np.ndarray, radius: np.ndarray | float, y: np.ndarray | float) -> np.ndarray:
    return np.stack(np.broadcast_arrays(radius * np.sin(angle), y, radius * np.cos(angle)), -1)


def facing(angle: np.ndarray) -> np.ndarray:
    return np.stack([0 * angle, np.sin(angle / 2), 0 * angle, np.cos(angle / 2)], -1)


def band(inner: tuple[float, float], outer: tuple[float, float], color: str) -> mm.Part:
    """A ring between two (radius, height) pairs."""
    angle = np.linspace(0, math.tau, 97)
    points = np.array([around(angle, *inner), around(angle, *outer)])
    return mm.Part(grid_mesh(points, np.ones((2, 97, 4))), mm.Material(color=color))


def stadium() -> mm.Model:
    edges = [(0.01, "#5d9e48")]
    for lane in inside + np.arange(LANES + 1):
        edges += [(lane - 0.04, "#f4f1ea"), (lane + 0.04, "#c2573c")]
    edges[-1] = edges[-1][0], "#5d9e48"
    ends = [*(radius for radius, _ in edges[1:]), stands]
    parts = [band((a, 0), (b, 0), color) for (a, color), b in zip(edges, ends, strict=True)]
    for row in range(ROWS):
        radius, top = stands + row * ROW_DEPTH, (row + 1) * ROW_RISE
        parts.append(band((radius, top - ROW_RISE), (radius, top), "#2c4a78"))
        parts.append(band((radius, top), (radius + ROW_DEPTH, top), "#c9c6bd"))
    back = stands + ROWS * ROW_DEPTH
    parts.append(band((back, ROWS * ROW_RISE), (back, 0), "#2c4a78"))
    return mm.Model(parts, "stadium")


def dressed(part: mm.Part) -> mm.Part:
    """An instance's colour would tint all of it, so shirt and skin each read an attribute."""
    name = part.material.name
    hook = f"color.rgb = pow({name}.rgb, vec3(2.2));" if name in ("shirt", "skin") else ""
    return replace(
        part, material=part.material.replace(vertex_hook=hook, metallic=None, roughness=None)
    )


def looks(count: int) -> dict[str, Any]:
    shirt = mm.colormap(rng.integers(len(SHIRTS), size=count), SHIRTS, 0, len(SHIRTS) - 1)
    colors = {"shirt": shirt, "skin": mm.colormap(rng.random(count), SKINS, 0, 1)}
    return {"attributes": colors, "phase": rng.uniform(0, 3, count)}


scene = mm.Scene(sky=True, shadows=True)
scene.light.time_of_day = 15.2
scene.camera.fov_degrees = 42
scene.camera.look_at((2, 1, -inside - 5), eye=(-inside * 0.6 - 5, 5.2, -inside * 0.8 + 1))
figure = mm.Model(map(dressed, mm.load(data_dir("assets") / "crowd/figure.glb").parts), "figure")

# Everyone finishes whole laps in the same time, so the keyframes loop.
count = p.count // 5
laps, lane = rng.choice([1, 2, 3], count), inside + rng.uniform(0.4, LANES - 0.4, count)
seconds = math.tau * (inside + LANES / 2) / METRES_PER_SECOND["walk"]
angle = rng.uniform(0, math.tau, count) + np.outer(np.linspace(0, math.tau, KEYFRAMES), laps)
clip = np.where(laps == 1, "walk", "run")
pace = np.where(laps == 1, METRES_PER_SECOND["walk"], METRES_PER_SECOND["run"])
speed = math.tau * lane * laps / seconds / pace
runners = scene.add(figure, name="runners", clip=clip, speed=speed, **looks(count))
if count:
    runners.animate(
        position=around(angle, lane, 0.0),
        rotation=facing(angle + math.pi / 2),
        times=np.linspace(0, seconds, KEYFRAMES),
    )

count = p.count - count
row, seats = np.arange(count) % ROWS, math.ceil(count / ROWS)
angle = (np.arange(count) // ROWS + rng.uniform(0, 0.6, count)) * math.tau / max(seats, 1)
spectators = scene.add(
    figure,
    name="spectators",
    position=around(angle, stands + (row + 0.5) * ROW_DEPTH, (row + 1) * ROW_RISE),
    rotation=facing(angle + math.pi + rng.normal(0, 0.25, count)),
    scale=rng.uniform(0.85, 1.05, (count, 1)),
    clip=rng.choice(["idle", "wave", "cheer"], count, p=[0.45, 0.3, 0.25]),
    speed=rng.uniform(0.8, 1.2, count),
    **looks(count),
)
scene.add(stadium())
scene.add(mm.Model([band((stands, -0.02), (40 * stands, -0.02), "#55913f")], "ground"))


@scene.on_click
def cheer(hit: mm.Hit | None) -> None:
    if hit and hit.set is spectators:
        near = np.linalg.norm(spectators.position - hit.point, axis=1) < 5
        spectators.update(spectators.ids[near], clip="cheer")
