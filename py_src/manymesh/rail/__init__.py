"""Track and trains, built on the public scene API. Units are metres, and Y is up."""

from manymesh.rail.car import Car, CarPart, Condition, Stage
from manymesh.rail.doors import DOOR_SECONDS, Door, DoorCurve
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
    "Stage",
    "Track",
    "Trains",
    "Wheel",
]
