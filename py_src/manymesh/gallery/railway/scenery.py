"""What stands on the railway scene's islands. Every island is the same, so they share sets."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import manymesh as mm
from manymesh import rail
from manymesh.gallery.railway.route import STATIONS, VIADUCT
from manymesh.gallery.railway.terrain import LIGHTHOUSE, Terrain, far_mountains, smoothstep
from manymesh.model.color import parse_colors
from manymesh.resources import data_dir

Floats = NDArray[np.float64]

_PINES = ["#2f7a55", "#3a8a58", "#276a52", "#4a9556"]
_LEAVES = ["#6fae45", "#8cbf48", "#5a9e48", "#a9c44c", "#e9b53e", "#e58a35"]
_SHRUBS = ["#4f9444", "#6fae45", "#3f8a4c", "#5a9e48", "#8cbf48", "#b4c24a", "#d9a83e"]
_WALLS = ["#fbf3e2", "#fbf3e2", "#f6d27a", "#f2a58a", "#a9d0dc", "#f7e3b8", "#e8826a"]
_CLOTHES = ["#e8503a", "#f4c542", "#3a86c8", "#f6efe0", "#3f9f84", "#a060b0"]
_SHADOWLESS = ("cloud", "head", "rock", "rotor", "sheep", "turbine", "boat")  # Not worth a draw.
_GLOW = {"window": 2.0, "lamp": 7.0}
_UP = np.array([0.0, 1.0, 0.0])


def _yaw(angles: Any) -> Floats:
    half = np.asarray(angles, np.float64)[..., None] / 2
    turned: Floats = np.sin(half) * (0, 1, 0, 0) + np.cos(half) * (0, 0, 0, 1)
    return turned


def _heading(frames: Floats) -> Floats:
    return np.arctan2(frames[..., 0, 2], frames[..., 2, 2])


def _load_groups() -> tuple[dict[str, mm.Model], dict[str, mm.Model]]:
    """Every group of the scenery's models, and those with windows or lamps as they are at night."""
    by_day, by_night = {}, {}
    for file in ("landscape.obj", "lineside.obj"):
        model = mm.load(data_dir("assets") / "railway" / file)
        lit = {
            each: each.replace(emissive="#ffbe6a", emissive_strength=_GLOW[each.name])
            for each in model.materials
            if each.name in _GLOW
        }
        for name, group in model.groups.items():
            by_day[name] = mm.Model(group.parts, name)
            if name in _SHADOWLESS:
                by_day[name] = by_day[name].with_material(cast_shadow=False)
            if lit.keys() & group.materials:
                parts = [replace(p, material=lit.get(p.material, p.material)) for p in group.parts]
                by_night[name] = mm.Model(parts, name)
    return by_day, by_night


class Scenery:
    """Adds everything that stands still; `draw` queues the rest."""

    def __init__(
        self, scene: mm.Scene, centre: rail.Track, origins: Floats, seed: int, train_length: float
    ) -> None:
        self._scene, self._centre, self._origins, self._seed = scene, centre, origins, seed
        self._rng = np.random.default_rng(seed)
        self._models, self._night_models = _load_groups()
        self._terrain = Terrain(centre, seed)
        self._clearings: list[Floats] = []
        self._switched: list[tuple[mm.InstanceSet, mm.InstanceSet]] = []
        shallows, sea = self._terrain.water()
        self._add(self._terrain.land(), np.zeros((1, 3)))
        self._add(shallows, np.zeros((1, 3)))
        self._scene.add(sea, position=[(0, 0, 0)], name="sea")
        self._viaduct()
        self._stations(train_length)
        self._villages()
        self._add("lighthouse", np.array([(LIGHTHOUSE[0], 11, LIGHTHOUSE[1])]))
        self.draw = self._moving_things()
        self._nature()
        self._horizon()
        self.switch_lights(False)

    def switch_lights(self, on: bool) -> None:
        self._clouds.light = (0 if on else 12, 15)  # Daylight shines through them.
        for by_day, by_night in self._switched:
            by_day.shown, by_night.shown = not on, on

    def _add(
        self, model: str | mm.Model, position: Floats, yaw: Any = None, **fields: Any
    ) -> mm.InstanceSet:
        """The same instances on every island. Fields are tuples, or arrays with a row each."""
        drawn = self._models[model] if isinstance(model, str) else model
        if yaw is not None:
            fields["rotation"] = _yaw(np.zeros(len(position)) + yaw)
        for name, value in fields.items():
            if isinstance(value, np.ndarray):
                fields[name] = np.tile(value, (len(self._origins), 1))
        everywhere = (self._origins[:, None] + position).reshape(-1, 3)
        added = self._scene.add(drawn, position=everywhere, **fields)
        if lit := self._night_models.get(drawn.name):
            self._switched.append((added, self._scene.add(lit, position=everywhere, **fields)))
        return added

    def _tints(self, palette: list[str], count: int) -> Any:
        return parse_colors(palette)[self._rng.integers(len(palette), size=count)]

    def _turns(self, count: int) -> Floats:
        return self._rng.uniform(0, 2 * np.pi, count)

    def _viaduct(self) -> None:
        frames = self._centre.matrix(np.arange(*VIADUCT, 16.0) + 4)
        self._add("viaduct", frames[:, :3, 3], _heading(frames), light=(2, 15))

    def _stations(self, length: float) -> None:
        middles = np.array(list(STATIONS.values()))[:, None]

        def both_sides(offsets: Any, out: Any = 0.0) -> tuple[Floats, Floats]:
            """Positions and headings on the running lines, or `out` metres to their right."""
            frames = self._centre.matrix((middles + offsets).ravel())
            aside = frames[:, :3, 0] * (2.3 + out)
            heading, middle = _heading(frames), frames[:, :3, 3]
            return np.vstack([middle - aside, middle + aside]), np.append(heading, heading + np.pi)

        def spaced(step: float, reach: float) -> Floats:
            count = max(1, int(reach / step))
            return (np.arange(count) - (count - 1) / 2) * step

        self._add("platform", *both_sides(spaced(6, length + 14)), light=(9, 15))
        self._add("lamp", *both_sides(spaced(18, length + 18)))
        self._add("shelter", *both_sides(spaced(36, min(length, 80))), light=(11, 15))
        crowd = self._rng.uniform(-0.48, 0.48, 14) * length
        out = self._rng.uniform(2.8, 4.6, (len(crowd) * len(middles), 1))
        feet = both_sides(crowd, out)[0] + 1.1 * _UP
        turns = self._turns(len(feet))
        self._add("person", feet, turns, color=self._tints(_CLOTHES, len(feet)), light=(10, 15))
        self._add("head", feet, turns, light=(10, 15))
        frames = self._centre.matrix(middles.ravel())
        halls = frames[:, :3, 3] + frames[:, :3, 0] * 13.5 + 0.4 * _UP
        self._add("hall", halls, _heading(frames), light=(6, 15))
        self._add("hall_walls", halls, _heading(frames), color="#f6d9a0", light=(8, 15))
        self._clearings += [halls + frames[:, :3, 2] * end for end in (-6, 6)]

    def _is_clear(self, points: Floats, radius: float) -> Any:
        taken = np.concatenate(self._clearings)
        gaps = (points[:, :1] - taken[:, 0]) ** 2 + (points[:, 2:] - taken[:, 2]) ** 2
        return gaps.min(axis=1) > radius**2

    def _villages(self) -> None:
        ground, rng = self._terrain, self._rng
        fit = (ground.flatness > 0.85) & (ground.middles[:, 1] > 2.5)
        fit &= (ground.inland > 19) | (ground.inland < -34)
        bay_head = self._centre.position(sum(VIADUCT) / 2) + np.array([-95, 0, -75])
        sites = [*self._centre.position(list(STATIONS.values())), bay_head]
        homes: list[Floats] = []
        along, towers = [], []
        for site in sites:
            near = np.exp(-(((ground.middles - site)[:, ::2] / 58) ** 2).sum(axis=1))
            points, triangles = ground.scatter(rng, fit * near * (0.25 + (ground.inland > 0)), 64)
            first = len(homes)
            for point, triangle in zip(points, triangles, strict=True):
                if self._is_clear(point[None], 12.5)[0]:
                    self._clearings.append(point[None])
                    homes.append(point)
                    along.append(ground.along[triangle])
            towers.append(first + int(np.argmax([home[1] for home in homes[first:]])))
        position = np.array(homes) + 0.4 * _UP
        yaw = _heading(self._centre.matrix(along)) + rng.normal(0, 0.12, len(homes))
        yaw += rng.integers(2, size=len(homes)) * np.pi / 2
        kinds = rng.choice(["cottage", "house"], len(homes))
        kinds[[*towers[:2], towers[-1]]] = "tower"
        for kind in ("cottage", "house", "tower"):
            rows = kinds == kind
            self._add(kind, position[rows], yaw[rows], light=(4, 15))
            if kind != "tower":
                tints = self._tints(_WALLS, rows.sum())
                self._add(f"{kind}_walls", position[rows], yaw[rows], color=tints, light=(6, 15))

    def _nature(self) -> None:
        ground, rng = self._terrain, self._rng
        height = ground.middles[:, 1]
        # The seaward side is left open, so that nothing stands between the camera and the trains.
        room = (ground.inland > 17) + 0.12 * (ground.inland < -30) * (height < 9)
        fertile = room * (height > 3) * smoothstep(64, 46, height) * (ground.flatness > 0.68)
        lowland = smoothstep(42, 18, height)
        for name, weights, count, palette in (
            ("pine", fertile * (0.03 + ground.woods) * (1.25 - lowland), 1100, _PINES),
            ("tree", fertile * (0.25 + ground.woods) * lowland, 560, _LEAVES),
        ):
            points = ground.scatter(rng, weights, count)[0]
            points = points[self._is_clear(points, 8)]
            self._add(
                name,
                points,
                self._turns(len(points)),
                scale=rng.uniform(0.7, 1.35, (len(points), 1)),
                color=self._tints(palette, len(points)),
                lod=[(self._models[f"distant_{name}"], 14), (None, 2)],
            )
        # For one island, choosing levels would cost more than drawing these.
        vanishing = [(None, 3)] if len(self._origins) > 1 else []
        rocks = ground.scatter(rng, (height < 2) * (ground.woods + 0.1), 170)[0]
        sizes = rng.uniform(1, 1.9, (len(rocks), 1)) ** 2
        tints = self._tints(["#a3948a", "#b5a89a", "#8e8482"], len(rocks))
        self._add("rock", rocks, self._turns(len(rocks)), scale=sizes, color=tints, lod=vanishing)
        verges = (np.abs(ground.inland + 24) < 11) * (height > 2.5) * (0.25 + ground.woods)
        bushes = ground.scatter(rng, verges, 420)[0]
        sizes, tints = rng.uniform(0.6, 1.6, (len(bushes), 1)), self._tints(_SHRUBS, len(bushes))
        bush = mm.Model(self._models["rock"].parts, "bush")
        self._add(bush, bushes, self._turns(420), scale=sizes, color=tints, lod=vanishing)
        meadow = (ground.woods < 0.1) * (ground.flatness > 0.93) * (height > 4)
        sheep = ground.scatter(rng, meadow * (np.abs(ground.inland) > 15) + 1e-9, 110)[0]
        self._add("sheep", sheep, self._turns(len(sheep)), lod=vanishing)

    def _moving_things(self) -> Callable[[float], None]:
        ground = self._terrain
        sites = np.array([(235, 75), (280, 25), (305, -40), (-290, -110), (-300, 90)])
        nearest = ((ground.middles[:, ::2] - sites[:, None]) ** 2).sum(axis=2).argmin(axis=1)
        feet = ground.middles[nearest]
        self._add("turbine", feet)
        self._clearings.append(feet)
        hubs = (self._origins[:, None] + feet + np.array([0, 40.1, 2.3])).reshape(-1, 3)
        moorings = np.array(
            [(-50, 0, 78), (-62, 0, 158), (-75, 0, 225), (40, 0, 290), (520, 0, -260)]
        )
        moorings = (self._origins[:, None] + moorings).reshape(-1, 3)
        spin, drift = self._turns(len(hubs)), self._turns(len(moorings))
        rotor, boat = self._models["rotor"], self._models["boat"]

        def animate(time: float) -> None:
            half = (spin + 0.9 * time)[:, None] / 2
            turned = np.sin(half) * (0, 0, 1, 0) + np.cos(half) * (0, 0, 0, 1)
            self._scene.draw(rotor, position=hubs, rotation=turned, name="rotor")
            angle = (drift + 0.05 * time)[:, None]
            circling = moorings + np.sin(angle) * (12, 0, 0) + np.cos(angle) * (0, 0, 12)
            heading = _yaw(angle[:, 0] + np.pi / 2)
            self._scene.draw(boat, position=circling, rotation=heading, name="boat")

        return animate

    def _horizon(self) -> None:
        rng, reach = self._rng, np.abs(self._origins).max()

        def round_about(count: int, near: float, far: float) -> Floats:
            angles = (np.arange(count) + rng.uniform(0, 0.8, count)) * 2 * np.pi / count
            away = reach * 1.5 + rng.uniform(near, far, (count, 1))
            ring: Floats = np.column_stack([np.sin(angles), 0 * angles, np.cos(angles)]) * away
            return ring

        self._scene.add(
            far_mountains(self._seed),
            position=round_about(13, 1700, 2600),
            rotation=_yaw(self._turns(13)),
            scale=rng.uniform((420, 110, 380), (800, 330, 600), (13, 3)),
            name="far mountains",
        )
        reach = 0
        clouds = round_about(30, 450, 1700) + rng.uniform(150, 300, (30, 1)) * _UP
        self._clouds = self._add(
            "cloud", clouds, self._turns(30), scale=rng.uniform(22, 52, (30, 1))
        )
