"""What the toolbox asks of a tool."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from manymesh.app.gestures import Point
from manymesh.app.session import Session
from manymesh.app.showing import Showing


class Drag(Protocol):
    def move(self, place: Point) -> None: ...
    def end(self, cancelled: bool) -> None: ...


class Shape(NamedTuple):
    """Drawn over the picture. web/shapes.js and page.css know the looks."""

    look: str
    path: str = ""  # In SVG's terms.
    place: Point | None = None  # Of a dot, or of the text.
    text: str = ""


class Button(NamedTuple):
    label: str
    press: Callable[[], object]
    is_on: bool | None = None  # None unless it is a switch.


class Tool:
    """It lasts for as long as one run of the script. As it stands, it does nothing."""

    name = ""  # By which it was last chosen, since a tool may have several forms.

    def __init__(self, session: Session, showing: Showing) -> None:
        self.session, self.showing = session, showing

    def grab(self, place: Point, modifier: str) -> Drag | None:
        """None leaves the drag to the camera. `modifier` is "shift", "alt" or nothing."""
        return None

    def click(self, place: Point) -> bool:
        """Returns whether it has taken the click."""
        return False

    def shapes(self) -> list[Shape]:
        return []

    def buttons(self) -> list[Button]:
        return []

    def status(self) -> str:
        return ""
