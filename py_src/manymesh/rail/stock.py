"""Ready-made track styles and cars, from the models in assets/railway."""

from manymesh.formats.load import kept_until_reload, load
from manymesh.model.material import Material
from manymesh.model.model import Model
from manymesh.rail.car import Car, CarPart
from manymesh.rail.doors import Door
from manymesh.rail.motion import Keyframes, Wheel
from manymesh.rail.pieces import RailStyle
from manymesh.resources import data_dir

__all__ = ["cab", "catenary_style", "coach", "track_style"]

_SALOON_METRES, _NOSE_METRES = 18.0, 5.0
_DOORWAYS_Z, _LEAF_METRES = (-5.4, 5.4), 0.72
_WHEEL_RADIUS = 0.44
_CABIN = Material("cabin", emissive="#ffb860", emissive_strength=0.27)


@kept_until_reload
def _model(name: str) -> Model:
    return load(data_dir("assets") / "railway" / f"{name}.obj")


@kept_until_reload
def track_style() -> RailStyle:
    """Ballast, sleepers and rails, whose tops are at the track's height."""
    groups = _model("lineside").groups
    return RailStyle(Model(groups["ballast"].parts + groups["rails"].parts, "track"), 4, fit=True)


@kept_until_reload
def catenary_style() -> RailStyle:
    """Overhead wires, on masts to the right of the track."""
    return RailStyle(_model("lineside").groups["catenary"], 26, fit=True, name="catenary")


def _saloon(middle_z: float) -> list[CarPart]:
    model, at = _model("train"), (0, 0, middle_z)
    parts = [
        CarPart(model, "livery", at=at, livery=True),
        CarPart(model, "shell", at=at),
        CarPart(model, "interior", at=at, stage="interior", material=_CABIN),
        CarPart(model, "glass", at=at, stage="exterior_translucent"),
    ]
    for way in (-1, 1):
        parts.append(
            CarPart(
                model,
                "door",
                at=[(0, 0, middle_z + z + way * _LEAF_METRES / 2) for z in _DOORWAYS_Z],
                flipped=[(0, 0, middle_z + z - way * _LEAF_METRES / 2) for z in _DOORWAYS_Z],
                motion=Door(z=way * 0.68, x=0.07, curve="plug_slow_2"),
            )
        )
    return parts


def _bogie() -> list[CarPart]:
    model, axles = _model("train"), [(0, _WHEEL_RADIUS, z) for z in (-1.15, 1.15)]
    wheel = Wheel(_WHEEL_RADIUS, pivot=(0, 0, 0))
    return [CarPart(model, "bogie"), CarPart(model, "wheelset", at=axles, motion=wheel)]


@kept_until_reload
def coach() -> Car:
    """A car of 18 m with two doors a side. Its body takes the train's colour."""
    return Car(
        _saloon(0),
        _SALOON_METRES,
        bogies=(-6.4, 6.4),
        bogie_parts=_bogie(),
        padding=(0.35, 0.35),
        name="coach",
    )


@kept_until_reload
def cab() -> Car:
    """The coach with a nose, lamps and a pantograph. End a train with `cab().turned()`."""
    model, at = _model("train"), (0, 0, -_NOSE_METRES / 2)
    white = Material("headlight", color="#fff6dc", emissive="#ffedc0", emissive_strength=5)
    red = Material("tail light", color="#801010", emissive="#ff2010", emissive_strength=4)
    bob = Keyframes([0, 13, 26], position=[(0, 0, 0), (0, -0.04, 0), (0, 0, 0)], driver="distance")
    parts = [
        *_saloon(at[2]),
        CarPart(model, "nose_livery", at=at, livery=True),
        CarPart(model, "nose", at=at),
        CarPart(model, "headlights", at=at, material=white, condition="on_route_forwards"),
        CarPart(model, "tail_lights", at=at, material=red, condition="on_route_backwards"),
        CarPart(model, "pantograph", at=at, motion=bob),
    ]
    return Car(
        parts,
        _SALOON_METRES + _NOSE_METRES,
        bogies=(-5.0, 8.9),
        bogie_parts=_bogie(),
        padding=(0.1, 0.35),
        name="cab",
    )
