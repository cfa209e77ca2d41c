"""The railway scene's island and sea, shaped round the line."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import manymesh as mm
from manymesh import rail
from manymesh.gallery.railway.route import VIADUCT
from manymesh.model.color import parse_colors

Floats = NDArray[np.float64]

LIGHTHOUSE = (322.0, 272.0)
_CELL = 10.0
_PEAKS = [(-240, -85, 80, 72), (-110, -120, 58, 60), (150, -120, 88, 92), (265, 50, 22, 70)]
_SEA_FLOOR = -8.0
_SEA = {0.0: "#a6e6d4", 1.2: "#55cdc4", 3.5: "#2aa5b8", -_SEA_FLOOR: "#1d74a3"}

_RIPPLES = """
vec2 bent = uv + 1.3 * sin(uv.yx * 0.23 + time * 0.4) + 5.0 * sin(uv.yx * 0.041);
float swell = sin(bent.x * 0.42 + bent.y * 0.55 + time);
float waves = swell * sin(bent.x * 0.19 - bent.y * 0.11 - time * 0.4);
waves += 0.45 * sin(bent.x * 1.3 + bent.y * 0.9 + 1.5 * swell - time * 1.4);
waves *= 1.0 - smoothstep(0.3, 2.5, fwidth(uv.x) + fwidth(uv.y));
float grazing = clamp(1.0 - to_eye.y + 0.035 * waves, 0.0, 1.0);
grazing *= grazing;
grazing *= grazing;
float surf = color.r + 0.035 * sin(color.r * 45.0 - time * 1.3) + 0.02 * waves;
color.rgb = mix(color.rgb * 1.25, vec3(0.62, 0.9, 1.15), 0.42 * grazing * grazing);
color.rgb = mix(color.rgb, vec3(1.0), 0.8 * smoothstep(0.26, 0.3, surf));
color.rgb += 0.16 * smoothstep(1.05, 1.3, waves);
"""


def smoothstep(low: Any, high: Any, value: Any) -> Any:
    share = np.clip((value - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)


def noise(xz: Floats, wavelength: float, seed: int) -> Floats:
    """Smooth values from about -1 to 1."""
    rng = np.random.default_rng([seed, int(wavelength)])
    angles = rng.uniform(0, np.pi) + np.arange(5) * 2.4
    waves = np.array([np.cos(angles), np.sin(angles)]) * rng.uniform(4, 9, 5) / wavelength
    values: Floats = np.sin(xz @ waves + rng.uniform(0, 7, 5)).sum(axis=1) / 2.8
    return values


def _mix(base: Floats, color: Any, share: Any) -> Floats:
    mixed: Floats = base + (parse_colors(color) - base) * np.asarray(share, np.float64)[:, None]
    return mixed


def _grid(xs: Floats, zs: Floats, jitter: float, seed: int) -> tuple[Floats, Any]:
    xz = np.stack(np.meshgrid(xs, zs, indexing="ij"), axis=-1).reshape(-1, 2)
    xz += np.random.default_rng(seed).uniform(-jitter, jitter, xz.shape)
    corner = np.arange(len(xz)).reshape(len(xs), -1)[:-1, :-1].reshape(-1, 1, 1)
    row = len(zs)
    return xz, (corner + np.array([[0, 1, row], [row, 1, row + 1]])).reshape(-1, 3)


def _upward_normals(corners: Floats) -> Floats:
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    unit: Floats = normals / np.linalg.norm(normals, axis=1, keepdims=True)
    return unit


def _faceted(corners: Floats, colors: Floats, name: str, **material: Any) -> mm.Model:
    mesh = mm.Mesh(
        corners.reshape(-1, 3),
        np.arange(corners.size // 3).reshape(-1, 3),
        normals=_upward_normals(corners).repeat(3, axis=0),
        colors=np.clip(colors, 0, 1).repeat(3, axis=0),
    )
    return mm.Model([mm.Part(mesh, mm.Material(name, **material))], name)


class Terrain:
    """Flat-shaded land. Its arrays describe each triangle, for choosing what stands on it."""

    def __init__(self, centre: rail.Track, seed: int) -> None:
        self._seed = seed
        xz, triangles = _grid(
            np.arange(-570, 590, _CELL), np.arange(-470, 440, _CELL), _CELL * 0.27, seed
        )
        inland, rail_height, along = self._nearest_track(centre, xz)
        heights = self._heights(centre, xz, inland, rail_height)
        self._xz, self._vertex_heights, self._triangles = xz, heights, triangles
        land = triangles[heights[triangles].max(axis=1) > 0]
        self.corners = np.column_stack([xz[:, 0], heights, xz[:, 1]])[land]
        self.middles = self.corners.mean(axis=1)
        self.inland = inland[land].mean(axis=1)  # Metres from the line; negative to seaward.
        self.along = along[land[:, 0]]
        self.flatness = _upward_normals(self.corners)[:, 1]
        self.woods = smoothstep(-0.15, 0.35, noise(self.middles[:, ::2], 170, seed))

    @staticmethod
    def _nearest_track(centre: rail.Track, xz: Floats) -> tuple[Floats, Floats, Floats]:
        coarse = np.arange(0, centre.length, 24.0)
        flat = centre.position(coarse)[:, ::2]
        along = coarse[((flat**2).sum(axis=1) - 2 * xz @ flat.T).argmin(axis=1)]
        frames = centre.matrix(coarse)[(along / 24).astype(np.intp)]
        offset = xz - frames[:, ::2, 3]
        along += np.clip((offset * frames[:, ::2, 2]).sum(axis=1), -12, 12)
        nearest = centre.position(along)
        side = np.sign((offset * frames[:, ::2, 0]).sum(axis=1))
        return np.hypot(*(xz - nearest[:, ::2]).T) * side, nearest[:, 1], along

    def _heights(self, centre: rail.Track, xz: Floats, inland: Floats, rails: Floats) -> Floats:
        def mound(x: float, z: float, radius: float) -> Any:
            return np.exp(-((xz - (x, z)) ** 2).sum(axis=1) / radius**2)

        broad, ridges, fine = (noise(xz, length, self._seed) for length in (260, 110, 42))
        peaks = sum(height * mound(x, z, radius) ** 0.85 for x, z, height, radius in _PEAKS)
        hills = 16 + 4 * broad + peaks * (1.08 - 0.3 * np.abs(ridges) + 0.05 * fine)
        shore = 27 + 1.5 * rails + 7 * broad + 7 * ridges
        coast = (rails + fine) * (1 - smoothstep(10, shore, -inland)) + 1.2
        coast += (_SEA_FLOOR - 1.2) * smoothstep(shore * 0.8, shore + 80, -inland)
        heights = np.where(inland > 0, rails + (hills - rails) * smoothstep(8, 115, inland), coast)
        heights += (11 - heights) * smoothstep(0.05, 0.85, mound(*LIGHTHOUSE, 26))
        heights += (rails - 1.0 - heights) * (1 - smoothstep(14, 26, np.abs(inland)))
        x, _, z = centre.position(sum(VIADUCT) / 2)
        bay = np.hypot((xz[:, 0] - x) / 124, np.minimum(xz[:, 1] - z, 0) / 175) + 0.05 * ridges
        bed = -2.6 + fine * 0.8 - 5.4 * smoothstep(-20, 130, xz[:, 1] - z)
        lowered: Floats = heights + np.minimum(bed - heights, 0) * smoothstep(1.0, 0.45, bay)
        return lowered

    def land(self) -> mm.Model:
        xz, height = self.middles[:, ::2], self.middles[:, 1]
        grain = np.random.default_rng(self._seed).uniform(-1, 1, len(xz))
        patches = noise(xz, 75, self._seed)
        colors = np.tile(parse_colors("#8fbb4e").astype(np.float64), (len(xz), 1))
        colors = _mix(colors, "#bfcb5c", smoothstep(-0.1, 0.9, patches))
        colors = _mix(colors, "#5b9548", 0.8 * self.woods)
        colors = _mix(colors, "#9aa262", smoothstep(42, 60, height))
        colors = _mix(colors, "#a3948a", smoothstep(0.76, 0.64, self.flatness + 0.03 * grain))
        colors = _mix(colors, "#958d90", smoothstep(56, 66, height + 5 * grain))
        colors = _mix(colors, "#fbfbff", height + 7 * patches + 4 * grain > 76)
        colors = _mix(colors, "#f0dca8", smoothstep(3.2, 2.0, height + 0.5 * grain))
        colors[:, :3] *= 1 + 0.022 * grain[:, None]
        return _faceted(self.corners, colors, "island")

    def water(self) -> tuple[mm.Model, mm.Model]:
        """The shallows round one island, and the open sea just beneath them."""
        material = mm.Material("water", color_hook=_RIPPLES, cast_shadow=False)
        palette = parse_colors(list(_SEA.values()))

        def surface(name: str, xz: Floats, y: float, depth: Floats, triangles: Any) -> mm.Model:
            colors = np.stack([np.interp(depth, list(_SEA), tone) for tone in palette.T], axis=1)
            points = np.column_stack([xz[:, 0], np.full(len(xz), y), xz[:, 1]])
            normals = np.tile([0, 1, 0], (len(xz), 1))
            mesh = mm.Mesh(points, triangles, normals, uvs=xz, colors=colors)
            return mm.Model([mm.Part(mesh, material)], name)

        heights = self._vertex_heights[self._triangles]
        shallow = (heights.min(axis=1) < 0) & (heights.max(axis=1) > _SEA_FLOOR + 0.05)
        steps = np.linspace(-16_000, 16_000, 17)
        xz, triangles = _grid(steps, steps, 0, 0)
        return (
            surface("shallows", self._xz, 0, -self._vertex_heights, self._triangles[shallow]),
            surface("sea", xz, -0.5, np.full(len(xz), -_SEA_FLOOR), triangles),
        )

    def scatter(self, rng: np.random.Generator, weights: Any, count: int) -> tuple[Floats, Any]:
        """Points on the ground, as dense as each triangle's weight, and their triangles."""
        chosen = rng.choice(len(weights), count, p=weights / np.sum(weights))
        shares = rng.dirichlet((1, 1, 1), count)
        return (self.corners[chosen] * shares[:, :, None]).sum(axis=1), chosen


def far_mountains(seed: int) -> mm.Model:
    """A craggy isle of radius 1 and height about 1, for the horizon."""
    steps = np.linspace(-1, 1, 17)
    xz, triangles = _grid(steps, steps, 0.04, seed)
    dome = smoothstep(1.0, 0.0, np.hypot(*xz.T))
    heights = dome * (1.1 - 0.55 * np.abs(noise(xz * 100, 95, seed))) - 0.04
    corners = np.column_stack([xz[:, 0], heights, xz[:, 1]])[triangles]
    corners = corners[corners[:, :, 1].max(axis=1) > 0]
    height = corners[:, :, 1].mean(axis=1)
    colors = np.tile(parse_colors("#5f8f62").astype(np.float64), (len(corners), 1))
    colors = _mix(_mix(colors, "#8a8a98", smoothstep(0.2, 0.5, height)), "#fbfbff", height > 0.68)
    return _faceted(corners, colors, "far mountains", cast_shadow=False)
