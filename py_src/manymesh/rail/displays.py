"""Draws the displays of a fleet, given where its cars are and what their routes say."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from manymesh.model.color import linear_from_srgb
from manymesh.model.lettering import Lettering
from manymesh.model.material import Material
from manymesh.model.model import Mesh, Model, Part
from manymesh.rail.car import Car
from manymesh.rail.checks import Floats, Indices
from manymesh.rail.conditions import Gate, Moment
from manymesh.rail.fittings import DisplayStyle, Route
from manymesh.rail.signage import DISC, Mark, marks, moves
from manymesh.scene.reasons import Reason

if TYPE_CHECKING:
    from manymesh.scene.scene import Scene

_LIFT = 1 / 320  # As in MTR, which keeps the text off the face behind it.
_DISC_CORNERS = 32
_KEPT_TEXTS = 256
_HIDDEN = -1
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


class _Kind(NamedTuple):
    """Panels that are equal in these show the same."""

    group: str
    size: tuple[float, float]
    style: DisplayStyle
    gate: Gate


class _Draw(NamedTuple):
    model: Model
    cars: Indices
    car_from_mark: Floats
    fields: dict[str, Any]


@dataclass
class _Panels:
    """All of one kind in the fleet, and how they were last laid out."""

    name: str
    cars: Indices
    car_from_panel: Floats
    laid_out_for: object = None
    draws: Sequence[_Draw] = ()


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
        found: dict[_Kind, list[tuple[int, Floats]]] = {}
        for index, car in enumerate(cars):
            for each in car.displays:
                kind = _Kind(each.group, each.size, each.style, each.gate.on_car(car.is_turned))
                found.setdefault(kind, []).append((index, each.car_from_panel))
        self._panels = {
            kind: _Panels(
                " + ".join(dict.fromkeys(cars[index].name for index, _ in uses)),
                np.array([index for index, matrices in uses for _ in matrices], np.intp),
                np.concatenate([matrices for _, matrices in uses]),
            )
            for kind, uses in found.items()
        }
        self._train_of_car = train_of_car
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
        for kind, panels in self._panels.items():
            shown = np.where(kind.gate.holds(now), saying, _HIDDEN)
            wanted = distinct, shown.tobytes(), now.time if moves(kind.style) else None
            if wanted != panels.laid_out_for:
                panels.laid_out_for = wanted
                panels.draws = list(self._lay_out(kind, panels, shown, distinct, now.time))
            for model, cars, car_from_mark, fields in panels.draws:
                matrix = world_from_car[cars] @ car_from_mark
                scene.draw(model, name=panels.name, matrix=matrix, **fields)
            if not panels.draws and shown.max() == _HIDDEN:
                detail = f"no train is {kind.gate}"
                scene.skip(f"{panels.name}/{kind.group}", Reason.CONDITION_FALSE, detail)

    def _lay_out(
        self,
        kind: _Kind,
        panels: _Panels,
        shown: Indices,
        routes: Sequence[Route | None],
        time: float,
    ) -> Iterator[_Draw]:
        saying = shown[self._train_of_car[panels.cars]]
        for number in set(saying.tolist()) - {_HIDDEN}:
            rows = saying == number
            laid_out = marks(kind.style, kind.size, routes[number // 2], bool(number % 2), time)
            for _, alike in groupby(laid_out, attrgetter("shape", "text", "color", "window")):
                first, *_ = run = list(alike)
                matrices = panels.car_from_panel[rows, None] @ list(map(_panel_from_mark, run))
                fields: dict[str, Any] = {"color": first.color}
                if first.text:
                    ink = linear_from_srgb(np.array([first.color[:3]]))
                    fields = {"attributes": {"rail_window": [first.window], "rail_ink": ink}}
                model, cars = self._model(kind.group, first), panels.cars[rows].repeat(len(run))
                yield _Draw(model, cars, matrices.reshape(-1, 4, 4), fields)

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
