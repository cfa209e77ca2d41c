"""A million trees and rocks with levels of detail. A and D steer; W and S change the speed."""

import numpy as np

import manymesh as mm
from manymesh.gallery.shapes import grid_mesh, grid_normals, height_in_cells
from manymesh.resources import data_dir

p = mm.params(
    count=mm.Range(1_000_000, 0, 4_000_000),
    view_distance=mm.Range(1100, 200, 4000),
    time_of_day=mm.Range(15.6, 0.0, 24.0),
    speed=mm.Range(30, 0, 200),
    far_from_origin=False,
    seed=0,
)
rng = np.random.default_rng(p.seed)
ASSETS = data_dir("assets") / "world"
TILES, TILE_CELLS, CELL = 6, 64, 28.0
CELLS = TILES * TILE_CELLS
HALF = CELLS * CELL / 2
ORIGIN = np.array([1e7, 0, 1e7]) * p.far_from_origin
TREE_LINE = 135.0

ticks = np.linspace(-HALF, HALF, CELLS + 1)
x, z = np.meshgrid(ticks, ticks)


def noise(wavelength: float, octaves: int) -> np.ndarray:
    """Products of sines along x and z, so that each octave is one small matrix product."""
    total = np.zeros_like(x)
    for octave in range(octaves):
        frequency = rng.uniform(0.3, 1.3, (2, 5, 1)) * 2 * np.pi * 2**octave / wavelength
        along_z, along_x = np.sin(frequency * ticks + rng.uniform(0, 2 * np.pi, (2, 5, 1)))
        total += along_z.T @ along_x * 0.45**octave
    return np.asarray(total / total.std())


relief = noise(1900, 5)
coast = np.clip((HALF - np.maximum(abs(x), abs(z))) / 400, 0, 1)
heights = (50 + 36 * relief + 22 * np.maximum(relief - 0.3, 0) ** 2) * coast - 18
points = np.stack([x, heights, z], axis=-1)
normals = grid_normals(points)
woods, season = noise(700, 3), noise(900, 3)

scene = mm.Scene(shadows=True, sky=True, fog=(0.45 * p.view_distance, p.view_distance))
scene.light.time_of_day = p.time_of_day
scene.light.sun_intensity *= 1.3
scene.camera.fov_degrees, scene.camera.near, scene.camera.far = 50, 2.0, p.view_distance

# The ground comes in tiles, so that those out of view are culled.
shades = "8cb450 7caa48 6f9e42 5c8e3c 55843c 5f8044 7c8458 8a8474 a09c94 f4f6fa"
ground = mm.colormap(heights + 3 * season, [f"#{shade}" for shade in shades.split()], 0, 185)
sandiness = np.clip((7 - heights) / 6, 0, 1)[..., None]
ground += sandiness * (np.array([0.86, 0.81, 0.62, 1]) - ground)
ground = ground.clip(0, 1)
for row, column in np.ndindex(TILES, TILES):
    tile = np.s_[
        row * TILE_CELLS : (row + 1) * TILE_CELLS + 1,
        column * TILE_CELLS : (column + 1) * TILE_CELLS + 1,
    ]
    corner = points[tile][0, 0]
    mesh = grid_mesh(points[tile] - corner, ground[tile], normals[tile])
    scene.add(mesh, name="ground", position=ORIGIN + corner)

sea = grid_mesh(points[::16, ::16] * [1.5, 0, 1.5], np.ones((CELLS // 16 + 1,) * 2 + (4,)))
SHEEN = "color.rgb = mix(color.rgb, vec3(0.55, 0.7, 0.85), pow(1.0 - abs(to_eye.y), 4.0));"
scene.add(sea, name="sea", position=ORIGIN, material=mm.Material(color="#2f7896", color_hook=SHEEN))


def plant(name: str, count: int, density: np.ndarray, tint: np.ndarray, **limits_px: float) -> None:
    """Scatters a model over dry land. `limits_px` says below what size each coarser level shows."""
    dry = np.minimum.reduce(
        [heights[:-1, :-1], heights[1:, :-1], heights[:-1, 1:], heights[1:, 1:]]
    )
    weight = (density[:-1, :-1] * (dry > 1.5)).ravel() + 1e-12
    cell = np.repeat(np.arange(CELLS**2), rng.multinomial(count, weight / weight.sum()))
    row, column = np.divmod(cell, CELLS)
    u, v, size, shade, half_turn = rng.random((5, count), np.float32)
    y = height_in_cells(heights, row, column, u, v)
    rotation = np.zeros((count, 4), np.float32)
    rotation[:, 1], rotation[:, 3] = half_turn, np.sqrt(1 - half_turn**2)
    levels = mm.load(ASSETS / f"{name}.obj").groups
    scene.add(
        levels["near"],
        name=name,
        position=ORIGIN + np.column_stack([ticks[column] + u * CELL, y, ticks[row] + v * CELL]),
        rotation=rotation,
        scale=(0.75 + 0.8 * size**2)[:, None],
        color=tint[row, column, :3] * (0.8 + 0.2 * shade[:, None]),
        lod=[(levels.get(level), below_px) for level, below_px in limits_px.items()],
    )


forest = np.clip(woods + 0.9, 0.03, 1.5) * np.clip((TREE_LINE - heights) / 30, 0, 1)
lowland = np.clip((62 - heights) / 45, 0.02, 0.9)
broadleaves, boulders = p.count * 3 // 10, p.count // 10
autumn = mm.colormap(season, ["#4f8c38", "#74a83c", "#b4bc3c", "#f0b030", "#e06a28"], -1.6, 1.9)
needles = mm.colormap(season, ["#c8e0e0", "#ffffd8"])
plant("pine", p.count - broadleaves - boulders, forest * (1 - lowland), needles, middle=36, far=16)
plant("broadleaf", broadleaves, forest * lowland, autumn, middle=36, far=10)
plant("boulder", boulders, 1.03 - normals[..., 1], np.ones_like(needles), far=10, hidden=2)


class Flight:
    """Carries the camera's target over the land. Dragging still orbits around it."""

    def __init__(self) -> None:
        # Start over the lake nearest to the middle.
        start = np.argmin(np.hypot(x, z) + 1e5 * (heights > -8))
        self.place = np.array([x.flat[start], 0.0, z.flat[start]])
        self.heading, self.speed = 0.6, float(p.speed)
        self.place[1] = self.safe_height()

    def safe_height(self) -> float:
        column, row = ((self.place[[0, 2]] + HALF) / CELL).clip(7, CELLS - 7).astype(int)
        return float(max(heights[row - 7 : row + 8, column - 7 : column + 8].max(), 0) + 25)

    def advance(self, dt: float) -> None:
        def held(*keys: str) -> bool:
            return not scene.keys_down.isdisjoint(keys)

        near_the_edge = abs(self.place[[0, 2]]).max() > HALF - 900
        outwards = self.place[0] * np.sin(self.heading) + self.place[2] * np.cos(self.heading) > 0
        turn = (0.7 * (held("a", "A") - held("d", "D")) or 0.4 * (near_the_edge and outwards)) * dt
        self.speed = min(max(self.speed + 60 * dt * (held("w", "W") - held("s", "S")), 0), 400)
        self.heading += turn
        self.place += self.speed * dt * np.array([np.sin(self.heading), 0, np.cos(self.heading)])
        self.place[1] += (self.safe_height() - self.place[1]) * min(0.8 * dt, 1)
        scene.camera.follow(ORIGIN + self.place)
        scene.camera.orbit(turn, 0)


flight = Flight()
behind = np.array([-np.sin(flight.heading), 0.22, -np.cos(flight.heading)]) * 110
scene.camera.look_at(ORIGIN + flight.place, eye=ORIGIN + flight.place + behind)


@scene.on_frame
def fly(t: float, dt: float) -> None:
    flight.advance(dt)
    hint = "A, D: steer    W, S: speed    drag: look around"
    with scene.overlay.pose(anchor="bottom"):
        scene.overlay.text(hint, 0, -14, size=13, background="#0007", align="bottom")
