"""An upload budget at work. The land is replaced every few seconds, far more than one frame may
send, while three swells are edited at a higher priority and so keep moving. Try `budget`."""

from typing import Any

import numpy as np

import manymesh as mm
from manymesh.gallery.shapes import column

p = mm.params(side=mm.Range(90, 4, 1000), seed=mm.Range(0, 0, np.inf))
live = mm.live_params(period=mm.Range(4.0, 0.5, 20.0), swells=True)
mm.page.defaults(budget=8192, view_mode="uploads")

ticks = np.linspace(-1, 1, p.side)
x, z = (grid.ravel() for grid in np.meshgrid(ticks, ticks))
spacing = 2 / (p.side - 1)


def land(number: int) -> np.ndarray:
    waves = np.random.default_rng([p.seed, number]).normal(0, 3.2, (7, 3))
    height = sum(np.sin(a * x + b * z + phase) for a, b, phase in waves)
    return np.asarray(0.17 + 0.15 * np.tanh(height / 3))


def swells(t: float) -> np.ndarray:
    height = np.zeros_like(x)
    for phase in (0.0, 2.1, 4.2):
        along, across = 0.7 * np.sin(0.5 * t + phase), 0.7 * np.cos(0.35 * t + 1.7 * phase)
        height += 0.2 * np.maximum(1 - ((x - along) ** 2 + (z - across) ** 2) / 0.1**2, 0) ** 2
    return height


def fields(rows: np.ndarray | slice, height: np.ndarray) -> dict[str, Any]:
    width = np.full_like(height[rows], 0.86 * spacing)
    return {
        "scale": np.column_stack([width, height[rows], width]),
        "color": mm.colormap(height[rows], ["#27405e", "#5f88ac", "#e8f0f8"], 0.02, 0.36),
    }


scene = mm.Scene(background="#10141c")
scene.light.sun_direction = (-0.5, 0.75, 0.45)
scene.camera.fov_degrees = 38
scene.camera.look_at((0, -0.12, 0), eye=(1.8, 2.1, 2.85))

land_number, ground = 0, land(0)
staged = ground.copy()
pillars = scene.add(
    column(), name="pillars", position=np.column_stack([x, 0 * x, z]), **fields(np.s_[:], ground)
)


def stage(changed: np.ndarray, height: np.ndarray, priority: int) -> None:
    rows = np.flatnonzero(changed)
    pillars.update(pillars.ids[rows], priority=priority, **fields(rows, height))
    staged[rows] = height[rows]


def edit(t: float) -> None:
    global land_number, ground
    if (number := max(int(t / live.period), 0)) != land_number:
        land_number, ground = number, land(number)
        stage(staged != ground, ground, priority=0)
    height = ground + swells(t) * live.swells
    stage(staged != height, height, priority=1000)


@scene.on_frame
def advance(t: float, dt: float) -> None:
    renderer = mm.page.renderer
    if renderer and scene.stats is None:
        # A link opens on land that has already arrived: the moments before are sent whole.
        budget, renderer.upload_budget = renderer.upload_budget, None
        for frames_ago in (2, 1):
            edit(t - frames_ago / 60)
            renderer.render(scene)
        renderer.upload_budget = budget
    edit(t)


@scene.on_frame
def report(t: float, dt: float) -> None:
    stats, renderer = scene.stats, mm.page.renderer
    if stats is None:
        return
    budget = renderer.upload_budget if renderer else None
    if dt:
        mm.page.chart("Bytes per frame", {"sent": stats.uploaded_bytes}, limit=budget, unit="B")
    overlay = scene.overlay
    with overlay.pose(anchor="bottom"):
        overlay.rect(-150, -64, 300, 50, "#0008", radius=8)
        overlay.text(f"{stats.pending:,} pending", -138, -56, size=13, color="#ff7040")
        sent = f"{stats.uploaded_bytes:,} bytes just sent"
        overlay.text(sent, 138, -56, size=13, color="#89ff7c", align="top-right")
        overlay.bar("pending", stats.pending / len(pillars), -138, -31, 276, 6, "#ff7040")
