"""Which tool is in hand, and what the shell is to show of it."""

import json

from manymesh.app.session import Session
from manymesh.app.tools.cutting import Cutting
from manymesh.app.tools.measuring import Measuring
from manymesh.app.tools.selecting import Selecting, select
from manymesh.app.tools.tool import Tool
from manymesh.render.inspect.selection import read_request

_TOOLS = {"look": Tool, "lasso": Selecting, "box": Selecting, "cut": Cutting, "measure": Measuring}


class Toolbox:
    def __init__(self, session: Session) -> None:
        self._session, self._name = session, ""
        self._tools: dict[type[Tool], Tool] = {}  # Each keeps its state while another is in hand.

    @property
    def tool(self) -> Tool | None:
        showing = self._session.showing
        if not (self._name and showing) or showing.draws_itself:
            return None
        if (kind := _TOOLS[self._name]) not in self._tools:
            self._tools[kind] = kind(self._session, showing)
        self._tools[kind].name = self._name
        return self._tools[kind]

    def choose(self, name: str) -> None:
        """An empty name puts them all away."""
        self._name = name
        if not name:
            self._tools = {}

    def forget(self) -> None:
        """Those of a scene that is no longer shown."""
        showing = self._session.showing
        self._tools = {kind: each for kind, each in self._tools.items() if each.showing is showing}

    def press(self, label: str) -> None:
        for button in self.tool.buttons() if self.tool else ():
            if button.label == label:
                button.press()

    def state(self) -> str:
        if (tool := self.tool) is None:
            return json.dumps({"status": "", "buttons": [], "shapes": []})
        measuring = self._tools.get(Measuring, tool)  # A measurement stays on show.
        shapes = [shape for each in dict.fromkeys([measuring, tool]) for shape in each.shapes()]
        buttons = [(each.label, each.is_on) for each in tool.buttons()]
        return json.dumps({"status": tool.status(), "buttons": buttons, "shapes": shapes})

    def select(self, request: str) -> int | str:
        """Takes a polygon and a mode as JSON. Returns how many are selected, or what is wrong."""
        polygon, mode = json.loads(request)
        try:
            corners = read_request(polygon, mode)
        except ValueError as error:
            return str(error)
        return select(self._session, corners, mode)
