"""10,000 buildings, no two alike, as one set of many meshes. Click one to change its mesh."""

import numpy as np

import manymesh as mm
from manymesh.gallery.swivel import Swivel

p = mm.params(count=mm.Range(10_000, 1, 40_000), seed=mm.Range(0, 0, np.inf), drift=True)
LOT_M, STREET_M, LOTS_PER_BLOCK = 24.0, 13.0, 4
random = np.random.default_rng(p.seed)

# The lots nearest to the centre, in blocks, less those in the river.
reach = int(np.sqrt(p.count) * 0.65) + 8
lots = np.indices((2 * reach, 2 * reach)).reshape(2, -1).T - reach
ground_m = (lots + 0.5) * LOT_M + (lots // LOTS_PER_BLOCK + 0.5) * STREET_M
is_dry = abs(ground_m[:, 1] - 330 - 130 * np.sin(ground_m[:, 0] / 330)) > 62
ground_m = ground_m[is_dry][np.argsort(np.hypot(*ground_m[is_dry].T))[: p.count]]
downtown = np.exp(-((np.hypot(*ground_m.T) / 330) ** 2))
height_m = (7 + 75 * downtown) * random.lognormal(0, 0.3 + 0.15 * downtown)
is_house = (height_m < 11)[:, None]

# A building is five rings of four corners: the foot, a ledge's two edges, the eaves and the top.
square = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])
outline = square * random.uniform(7, 10.5, (p.count, 1, 2)) + random.normal(0, 0.5, (p.count, 4, 2))
ledge, inset = random.uniform(0.2, 0.7, (p.count, 1)), random.uniform(0.6, 0.9, (p.count, 1))
inset, ones = np.where(is_house, 0.98, inset), np.ones((p.count, 1))
widths = np.hstack([ones, ones, inset, inset, inset * np.where(is_house, 0.15, 0.8)])
levels = np.hstack([0 * ones, ledge, ledge, ones, np.where(is_house, 1.45, 1.01)])
rings = np.empty((p.count, 5, 4, 3), np.float32)
rings[..., ::2] = outline[:, None] * widths[:, :, None, None]
rings[..., 1] = (levels * height_m[:, None])[:, :, None]

sides = [(4 * r + c, 4 * r + (c + 1) % 4) for r in range(4) for c in range(4)]
quads = np.array([(a, b, b + 4, a + 4) for a, b in sides] + [(16, 17, 18, 19)])
corners = rings.reshape(p.count, 20, 3)[:, quads]
normals = np.cross(corners[:, :, 2] - corners[:, :, 0], corners[:, :, 3] - corners[:, :, 1])
normals /= np.linalg.norm(normals, axis=2, keepdims=True)
is_wall = np.isin(np.arange(len(quads)) // 4, (0, 2))[:, None]
along_m = np.linalg.norm((corners - corners[:, :, :1])[..., ::2], axis=3)
uvs = np.stack([np.where(is_wall, along_m, -1 - is_house[:, None]), corners[..., 1]], axis=3)
triangles = (4 * np.arange(len(quads))[:, None] + (0, 1, 2, 0, 2, 3)).reshape(-1, 3)
vertices = (
    each.reshape(p.count, 4 * len(quads), -1) for each in (corners, normals.repeat(4, 1), uvs)
)
meshes = [mm.Mesh(xyz, triangles, normal, uv) for xyz, normal, uv in zip(*vertices, strict=True)]

# u is metres along a wall, -1 on a flat roof and -2 on a tiled one. Far windows fade to their mean.
WINDOWS = """
vec2 cell = uv / vec2(2.8, 3.3);
vec2 glass = step(abs(fract(cell) - 0.5), vec2(0.3));
float pane = mix(glass.x * glass.y, 0.36, min(1.2 * length(fwidth(cell)), 1.0));
color.rgb = uv.x < -1.5 ? color.rgb * vec3(0.72, 0.27, 0.17)
    : uv.x < -0.5 ? color.rgb * 0.7 : mix(color.rgb, vec3(0.07, 0.12, 0.19), 0.85 * pane);
"""
PAINTS = np.array(["#f3e9d8", "#e8d2b4", "#dcdfe3", "#c9d6df", "#e9c9b1", "#f6f3ec"])

scene = mm.Scene(sky=True, shadows=True, fog=(800, 2500))
scene.light.sun_direction = (0.66, 0.52, 0.2)
scene.camera.fov_degrees = 38
scene.camera.look_at((0, 45, 60), eye=(270, 215, 720))
swivel = Swivel(scene.camera)
city = scene.add(
    meshes,
    name="buildings",
    position=np.insert(ground_m, 1, 0, axis=1),
    color=random.choice(PAINTS, p.count),
    material=mm.Material(color_hook=WINDOWS),
)
RIVER = """
float off = abs(uv.y - 330.0 - 130.0 * sin(uv.x / 330.0));
color.rgb = off < 40.0 ? vec3(0.08, 0.22, 0.33) : off < 52.0 ? vec3(0.16, 0.27, 0.1) : color.rgb;
"""
edge_m = 8000.0 * square
land = mm.Mesh(np.insert(edge_m, 1, 0, axis=1), triangles[:2], uvs=edge_m)
scene.add(
    land, name="ground", material=mm.Material(color="#77787a", color_hook=RIVER, cast_shadow=False)
)


@scene.on_frame
def drift(t: float, dt: float) -> None:
    if p.drift:
        swivel.turn_to(0.03 * t)


@scene.on_click
def rebuild(hit: mm.Hit | None) -> None:
    if hit and hit.set is city:
        city.update(hit.id, mesh=random.integers(min(p.count, 300)), color="#ffb347")
