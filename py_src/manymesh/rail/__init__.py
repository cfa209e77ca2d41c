"""Track and trains, built on the public scene API. Units are metres, and Y is up."""

from manymesh.rail.car import Car, CarPart, Stage
from manymesh.rail.conditions import Condition, Timing
from manymesh.rail.doors import DOOR_SECONDS, Door, DoorCurve
from manymesh.rail.fittings import Route
from manymesh.rail.motion import Keyframes, Wheel
from manymesh.rail.pieces import Arc, Line, RailStyle
from manymesh.rail.track import Track
from manymesh.rail.trains import Trains

__all__ = [
    "DOOR_SECONDS",
    "Arc",
    "Car",
    "CarPart",
    "Condition",
    "Door",
    "DoorCurve",
    "Keyframes",
    "Line",
    "RailStyle",
    "Route",
    "Stage",
    "Timing",
    "Track",
    "Trains",
    "Wheel",
]
