"""50,000 sleepers at survey coordinates, with Z up. Click one to flag it."""

import numpy as np
import trimesh

import manymesh as mm

START = (500_000, 5_400_000, 120)  # Easting, northing and height, in metres.
chainage = np.arange(50_000) * 0.6
bearing = 0.5 * np.sin(chainage / 150)  # Anticlockwise from grid east.
steps = 0.6 * np.stack([np.cos(bearing), np.sin(bearing), 0.01 * np.cos(chainage / 900)], axis=1)

scene = mm.Scene(background="#5d6b52", up="z")
sleepers = scene.add(
    trimesh.creation.box((0.26, 2.6, 0.2)),
    position=np.cumsum(steps, axis=0) + START,
    rotation=np.stack([0 * bearing, 0 * bearing, np.sin(bearing / 2), np.cos(bearing / 2)], axis=1),
    color="#d8d4c8",
)
scene.camera.look_at(sleepers.position[20], eye=np.add(START, (-2, -6, 5)))


@scene.on_click
def flag(hit):
    if hit:
        sleepers.color[hit.id] = "red"
        print(f"sleeper at chainage {chainage[hit.index]:.1f} m")
