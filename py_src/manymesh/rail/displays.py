"""Draws the displays of a fleet, given where its cars are and what their routes say."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from manymesh.model.color import linear_from_srgb
from manymesh.model.lettering import Lettering
from manymesh.model.material import Material
from manymesh.model.model import Mesh, Model, Part
from manymesh.rail.car import Car
from manymesh.rail.checks import Floats, Indices
from manymesh.rail.conditions import Moment
from manymesh.rail.fittings import Display, Route
from manymesh.rail.signage import DISC, Mark, marks
from manymesh.scene.reasons import Reason

if TYPE_CHECKING:
    from manymesh.scene.scene import Scene

_LIFT = 1 / 320  # As in MTR, which keeps the text off the face behind it.
_DISC_CORNERS = 32
_KEPT_TEXTS = 256
_PLAIN = Material("display", light_mode="unlit", cast_shadow=False)
# A cutout, since blended text would be sorted behind the windscreen's depth and vanish.
_TEXT = _PLAIN.replace(
    alpha_mode="cutout",
    alpha_cutoff=0.3,
    wrap_u="clamp",
    wrap_v="clamp",
    vertex_hook="uv.x = mix(rail_window.x, rail_window.y, uv.x);",
    color_hook="color.rgb = rail_ink;",  # Filtering would mix in the black of the clear texels.
)


class _Panels(NamedTuple):
    """One display, on every car of one kind."""

    name: str
    display: Display
    is_turned: bool
    cars: Indices


@cache
def _unit_mesh(is_disc: bool) -> Mesh:
    """It fills the square from (0, 0) to (1, -1)."""
    angles = np.linspace(0, 2 * np.pi, _DISC_CORNERS, endpoint=False)
    disc = 0.5 + np.column_stack([np.cos(angles), -np.sin(angles)]) / 2
    uvs = disc if is_disc else np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
    fan = [(0, corner, corner + 1) for corner in range(1, len(uvs) - 1)]
    return Mesh(uvs @ [(1, 0, 0), (0, -1, 0)], fan, uvs=uvs)


def _panel_from_mark(mark: Mark) -> list[list[float]]:
    return [
        [mark.width, 0, 0, mark.left],
        [0, mark.height, 0, -mark.top],
        [0, 0, mark.height, _LIFT],
        [0, 0, 0, 1],
    ]


class Displays:
    def __init__(self, cars: Sequence[Car], train_of_car: Indices) -> None:
        cars_of: dict[Car, list[int]] = {}
        for index, car in enumerate(cars):
            cars_of.setdefault(car, []).append(index)
        self._train_of_car = train_of_car
        self._panels = [
            _Panels(car.name, display, car.is_turned, np.array(indices, np.intp))
            for car, indices in cars_of.items()
            for display in car.displays
        ]
        self._materials: dict[str, Material] = {}
        self._models: dict[tuple[str, str, str], Model] = {}

    def __bool__(self) -> bool:
        return bool(self._panels)

    def draw(
        self, scene: "Scene", world_from_car: Floats, now: Moment, routes: Sequence[Route | None]
    ) -> None:
        """`routes` has one entry for all trains, or one for each."""
        if len(self._models) > _KEPT_TEXTS:
            self._materials, self._models = {}, {}
        # Trains that say the same share a number: twice their route's, plus 1 at a platform.
        distinct = list(dict.fromkeys([None, *routes]))
        number_of = {route: number for number, route in enumerate(distinct)}
        numbers = np.where(now.at_depot, 0, [number_of[route] for route in routes])
        saying = 2 * numbers + (now.opening & (now.doors > 0))
        for name, display, is_turned, cars in self._panels:
            gate = display.gate.on_car(is_turned)
            trains = self._train_of_car[cars]
            shown = np.broadcast_to(gate.holds(now), saying.shape)[trains]
            if not shown.any():
                scene.skip(f"{name}/{display.group}", Reason.CONDITION_FALSE, f"no train is {gate}")
            for number in set(saying[trains[shown]].tolist()):
                chosen = cars[shown & (saying[trains] == number)]
                world_from_panel = world_from_car[chosen, None] @ display.car_from_panel
                route, at_platform = distinct[number // 2], bool(number % 2)
                laid_out = marks(display.style, display.size, route, at_platform, now.time)
                self._queue(scene, name, display.group, world_from_panel, laid_out)

    def _queue(
        self, scene: "Scene", name: str, group: str, world_from_panel: Floats, laid_out: list[Mark]
    ) -> None:
        def look(mark: Mark) -> tuple[object, ...]:
            return mark.shape, mark.text, mark.color, mark.window

        for _, alike in groupby(laid_out, look):
            first, *_ = run = list(alike)
            matrix = world_from_panel.reshape(-1, 1, 4, 4) @ list(map(_panel_from_mark, run))
            ink = linear_from_srgb(np.array([first.color[:3]]))
            scene.draw(
                self._model(group, first),
                name=name,
                matrix=matrix.reshape(-1, 4, 4),
                color=first.color,
                attributes={"rail_window": [first.window], "rail_ink": ink} if first.text else None,
            )

    def _model(self, group: str, mark: Mark) -> Model:
        key = group, mark.shape, mark.text
        if key not in self._models:
            if mark.text and mark.text not in self._materials:
                texture = Lettering(text=mark.text)
                self._materials[mark.text] = _TEXT.replace(name=mark.text, texture=texture)
            material = self._materials[mark.text] if mark.text else _PLAIN
            self._models[key] = Model(
                [Part(_unit_mesh(mark.shape == DISC), material, group)], group
            )
        return self._models[key]
