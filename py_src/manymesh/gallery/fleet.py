"""Robot arms that reach for a light, which you can drag. A frame sends only joint values."""

import math
from typing import Any

import numpy as np

import manymesh as mm
from manymesh.gallery.shapes import grid_mesh, sphere
from manymesh.resources import data_dir

p = mm.params(count=mm.Range(1000, 0, 100_000), waves=mm.Range(1.0, 0, 1))

SHOULDER_HEIGHT, LIMB = 0.3, 0.5  # As in arm.urdf.
SPACING, CLEARING = 0.5, 1.5
COLORS = ["#ffe9b8", "#ffb03a", "#f2543d", "#b5338a", "#5a4fd0", "#2f9fd8", "#bfeee6"]


def ground_height(radius: np.ndarray) -> np.ndarray:
    """A shallow bowl, so that the far arms show above the near ones."""
    return np.asarray(0.3 * (np.hypot(radius, 7) - 7))


# They stand as the seeds of a sunflower do.
radius = np.hypot(SPACING * np.sqrt(np.arange(p.count)), CLEARING)
bearing = np.arange(p.count) * math.pi * (3 - math.sqrt(5))
rim = float(radius.max(initial=CLEARING))
bases = np.column_stack([radius * np.cos(bearing), radius * np.sin(bearing), ground_height(radius)])

scene = mm.Scene(up="z", background="#171a26", shadows=True, bloom=True)
scene.light.sun_direction, scene.light.sun_intensity = (-0.5, -0.45, 0.75), 0.9
scene.camera.fov_degrees = 40
scene.camera.look_at((0, 0.7, 1.05), eye=(0.5, -8.2, 4.7))
fleet: Any = scene.add(
    mm.load(data_dir("assets") / "fleet/arm.urdf").with_material(metallic=0.15, roughness=0.4),
    name="arms",
    position=bases,
    color=mm.colormap(radius, COLORS, CLEARING, rim) if p.count else None,
)

out, around = np.meshgrid(np.linspace(0, 1, 48) ** 2 * 4 * rim, np.linspace(0, -math.tau, 65))
bowl = np.stack([out * np.cos(around), out * np.sin(around), ground_height(out)], axis=-1)
bowl[:, 0, :2] = 1e-3 * bowl[:, 1, :2]  # A ring with no size would have no normal.
scene.add(grid_mesh(bowl, np.ones((65, 48, 4))), name="ground", color="#343a52")

glow = mm.Material(color="black", emissive="#ffe2a8", emissive_strength=6, cast_shadow=False)
light = scene.add(
    sphere(32, 16), name="light", material=glow, scale=0.28, position=(0, 0, 1.5), draggable=True
)


@scene.on_frame
def reach(t: float, dt: float) -> None:
    x, y, z = (light.position - bases - (0, 0, SHOULDER_HEIGHT)).T
    away = np.hypot(x, y)
    eager = 0.5 + 0.5 * np.cos(p.waves * (1.15 * (away - CLEARING) - 1.6 * t))
    # Two equal limbs and the line to the wrist make an isosceles triangle.
    bend = np.arccos(np.minimum(0.4 + 0.57 * eager, np.hypot(away, z) / (3 * LIMB)))
    sight = np.arctan2(away, z).clip(max=2)
    lean = sight - 0.55 * (away > CLEARING / 2)
    fleet.joints = {
        "swivel": np.arctan2(y, x),
        "shoulder": lean - bend,
        "elbow": 2 * bend,
        "wrist": sight - lean - bend,
        "grip": 0.06 * eager,
    }
