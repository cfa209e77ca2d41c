"""An airborne survey of a wooded valley. Raise `count` to 30,000,000, and go down to the trees."""

import numpy as np

import manymesh as mm

p = mm.params(
    count=mm.Range(1_000_000, 0, 30_000_000),
    size_px=mm.Range(2.0, 1, 6),
    seed=mm.Range(0, 0, np.inf),
)
CELLS, SIDE_M, RELIEF_M = 512, 1200.0, 420.0
TILE, TILES = 256, 9  # The treetops repeat: so many cells, so many times along a side.
PIECE = 1 << 16  # Points that are made at once, which keeps the temporaries in the cache.
SUN = np.array([-0.66, 0.6, 0.45])
rng = np.random.default_rng(p.seed)


def noise(waves: int) -> np.ndarray:
    """From -1 to 1 on the grid's corners, with about so many bumps along a side."""
    knots, along = rng.uniform(-1, 1, (waves + 2, waves + 2)), np.linspace(0, waves, CELLS + 1)
    first, blend = along.astype(int), along % 1
    blend = blend * blend * (3 - 2 * blend)
    for _ in range(2):
        knots = knots.T[:, first] * (1 - blend) + knots.T[:, first + 1] * blend
    return knots


def light_on(heights: np.ndarray, cell_m: float) -> np.ndarray:
    south, east = np.gradient(heights, cell_m)
    facing = (SUN[1] - SUN[0] * east - SUN[2] * south) / np.sqrt(1 + east**2 + south**2)
    return np.asarray(0.36 + 0.85 * facing.clip(0))


def land() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The height, the lit colour and how well trees grow, at each corner of the grid."""
    z, x = np.meshgrid(*[np.linspace(-1, 1, CELLS + 1)] * 2, indexing="ij")
    ridges = sum((1 - abs(noise(3 << octave))) * 0.47**octave for octave in range(6)) / 1.9
    valley = np.tanh((1.7 * (x + 0.2 * np.sin(3 * z + 0.5))) ** 2)
    share = ridges**2 * (0.1 + 0.9 * valley) * (0.78 - 0.3 * z)
    heights = RELIEF_M * np.maximum(share - 0.06, 0)
    rough = (share + 0.04 * noise(60) * (heights > 0)) * (heights > 0) + 0.02 * (heights > 0)
    stops = [0, 0.02, 0.09, 0.3, 0.46, 0.58, 0.64]
    paints = [(48, 110, 150), (196, 184, 140), (128, 160, 78), (150, 152, 92), (134, 118, 104)]
    paints += [(146, 140, 138), (240, 244, 250)]
    colors = np.array([np.interp(rough, stops, channel) for channel in zip(*paints, strict=True)])
    woods = (5 * (noise(14) + 0.35 * noise(50) + 0.3)).clip(0, 1) * (heights > 3) * (rough < 0.33)
    return heights, colors * light_on(heights, SIDE_M / CELLS), woods


def treetops() -> tuple[np.ndarray, np.ndarray]:
    """The height and the lit colour of a tile of conifers."""
    heights, tints, near = np.zeros((TILE, TILE)), np.ones((TILE, TILE)), np.arange(-10, 11)
    for row, column, size, tint in rng.uniform((0, 0, 0.6, 0.8), (TILE, TILE, 1, 1.3), (330, 4)):
        place = np.ix_((int(row) + near) % TILE, (int(column) + near) % TILE)
        cone = 17 * size - 1.7 * np.hypot(near[:, None], near)
        tints[place] = np.where(cone > heights[place], tint, tints[place])
        heights[place] = np.maximum(heights[place], cone)
    lit = light_on(heights, SIDE_M / TILE / TILES) * tints * (0.55 + heights / 14)
    return heights, np.multiply.outer((52, 104, 58), lit)


def records(heights: np.ndarray, colors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By cell, with each colour as one word, so that a point reads it in one step."""
    rgba = np.full((heights.size, 4), 255, np.uint8)
    rgba[:, :3] = colors.reshape(3, -1).T.clip(0, 255)
    return heights.astype(np.float32).ravel(), rgba.view(np.uint32).ravel()


def scan(count: int) -> dict[str, np.ndarray]:
    heights, colors, woods = land()
    (ground, ground_color), (crowns, crown_color) = records(heights, colors), records(*treetops())
    growth = woods.astype(np.float32).ravel()
    position, color = np.empty((count, 3), np.float32), np.empty(count, np.uint32)
    for start in range(0, count, PIECE):
        rows = slice(start, min(start + PIECE, count))
        u, v = rng.random((2, rows.stop - start), np.float32) * np.float32(CELLS - 0.001)
        east, south = u - np.floor(u), v - np.floor(v)
        cell = v.astype(np.intp) * (CELLS + 1) + u.astype(np.intp)
        a, b, c, d = (ground.take(cell + step) for step in (0, 1, CELLS + 1, CELLS + 2))
        north = a + (b - a) * east
        across, down = (
            (each * (TILE * TILES / CELLS)).astype(np.intp) & TILE - 1 for each in (u, v)
        )
        crown = down * TILE + across
        lift = crowns.take(crown) * growth.take(cell)
        position[rows, 0], position[rows, 2] = u * (SIDE_M / CELLS), v * (SIDE_M / CELLS)
        position[rows, 1] = north + (c + (d - c) * east - north) * south + lift
        color[rows] = np.where(lift > 1, crown_color.take(crown), ground_color.take(cell))
    return {"position": position, "color": color.view(np.uint8).reshape(-1, 4)}


scene = mm.Scene(background="#121821")
scene.add_points(**scan(p.count), size_px=p.size_px, name="survey")
scene.camera.fov_degrees = 40
scene.camera.look_at((600, 0, 640), eye=(900, 720, 1950))
