"""A million trees and rocks with levels of detail. A and D steer; W and S change the speed."""

import numpy as np

import manymesh as mm
from manymesh.gallery.shapes import grid_mesh, grid_normals, height_in_cells
from manymesh.gallery.swivel import Swivel
from manymesh.resources import data_dir

p = mm.params(
    count=mm.Range(1_000_000, 0, 4_000_000),
    view_distance=mm.Range(1100, 200, 4000),
    far_from_origin=False,
    seed=mm.Range(0, 0, np.inf),
)
live = mm.live_params(
    time_of_day=mm.Range(15.6, 0.0, 24.0),
    speed=mm.Range(30.0, 0, 400),
    # Where the flight was last steered, and when. Steering sets these, so a link holds the flight.
    heading=mm.Range(34.0, 0, 360),
    east=0.0,
    south=0.0,
    since=0.0,
)
rng = np.random.default_rng(p.seed)
ASSETS = data_dir("assets") / "world"
TILES, TILE_CELLS, CELL = 6, 64, 28.0
CELLS = TILES * TILE_CELLS
HALF = CELLS * CELL / 2
ORIGIN = np.array([1e7, 0, 1e7]) * p.far_from_origin
TREE_LINE = 135.0
CIRCLE_RADIUS, CLEARANCE, BLOCK_CELLS = 1800.0, 25.0, 8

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

# The flight starts over the lake nearest to the middle, and keeps above the highest ground nearby.
lake = np.argmin(np.hypot(x, z) + 1e5 * (heights > -8))
start = np.array([x.flat[lake], z.flat[lake]])
BLOCKS = CELLS // BLOCK_CELLS
peaks = np.pad(heights[:-1, :-1].reshape((BLOCKS, BLOCK_CELLS) * 2).max(axis=(1, 3)).clip(0), 1)
ceiling = np.lib.stride_tricks.sliding_window_view(peaks, (2, 2)).max(axis=(2, 3)) + CLEARANCE


def safe_height(place: np.ndarray) -> float:
    whole, part = np.divmod(((place + HALF) / (CELL * BLOCK_CELLS)).clip(0, BLOCKS - 1e-6), 1)
    (column, row), (u, v) = whole.astype(int), part**2 * (3 - 2 * part)
    return float([1 - v, v] @ ceiling[row : row + 2, column : column + 2] @ [1 - u, u])


def flight_at(t: float, speed: float) -> tuple[np.ndarray, float]:
    """Left alone, it flies a circle towards the middle. Returns x and z, and the heading."""
    place, heading = start + np.array([live.east, live.south]), np.radians(live.heading)

    def left_of(heading: float) -> np.ndarray:
        return np.array([np.cos(heading), -np.sin(heading)])

    radius = np.copysign(CIRCLE_RADIUS, -place @ left_of(heading))
    turned = heading + speed * (t - live.since) / radius
    return place + radius * (left_of(heading) - left_of(turned)), turned


def target_over(place: np.ndarray) -> np.ndarray:
    return np.asarray(ORIGIN + np.insert(place, 1, safe_height(place)))


scene.camera.look_at(target_over(start), eye=target_over(start) + np.array([0, 24, -110]))
swivel, flown_speed, lit_for = Swivel(scene.camera), live.speed, None


def steer(t: float, dt: float) -> None:
    global flown_speed

    def held(key: str) -> bool:
        return not scene.keys_down.isdisjoint((key, key.upper()))

    if faster := dt * (held("w") - held("s")):
        live.speed = round(min(max(live.speed + 60 * faster, 0.0), 400.0), 1)
    turn = 0.7 * dt * (held("a") - held("d"))
    if turn or live.speed != flown_speed:
        place, heading = flight_at(round(t, 3), flown_speed)
        live.east, live.south = (place - start).round(2).tolist()
        live.heading = round(float(np.degrees(heading + turn)) % 360, 2)
        live.since, flown_speed = round(t, 3), live.speed


@scene.on_frame
def fly(t: float, dt: float) -> None:
    global lit_for
    if lit_for != live.time_of_day:
        scene.light.time_of_day = lit_for = live.time_of_day
        scene.light.sun_intensity *= 1.3
    steer(t, dt)
    place, heading = flight_at(t, live.speed)
    swivel.turn_to(heading)
    scene.camera.follow(target_over(place))
    hint = "A, D: steer    W, S: speed    drag: look around"
    with scene.overlay.pose(anchor="bottom"):
        scene.overlay.text(hint, 0, -14, size=13, background="#0007", align="bottom")
