"""What the address says, so that whoever follows it sees what this page shows."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from manymesh.app.address import SETTINGS, Query, format_query, parse_query
from manymesh.app.playback import time_in_link
from manymesh.app.showing import Showing
from manymesh.app.view import View
from manymesh.scene.panels.page import VIEW_MODES
from manymesh.scene.panels.params import PAGE_NAMES, Parameter, ParameterError, Parameters

if TYPE_CHECKING:
    from manymesh.scene.cuts import Plane

_TINT = Parameter.of("tint", [each or "none" for each in VIEW_MODES])


class Fragment(NamedTuple):
    """The part after `#`. What it leaves out is the script's to choose."""

    view: View | None = None
    tint: str | None = None
    notice: str = ""  # About what was damaged, and is left out.
    planes: "tuple[Plane, ...] | None" = None  # Of the cuts.
    data: Mapping[str, str] = {}  # Colourings and filters, which only the scene can check.

    @classmethod
    def parse(cls, text: str) -> "Fragment":
        given, view, tint, notice = parse_query(text.removeprefix("#")), None, None, ""
        try:
            view = View.parse(text)
        except ValueError as error:
            notice = f"The camera in the address is ignored: {error}."
        try:
            tint = _TINT.read(given["tint"]) if "tint" in given else None
        except ParameterError as error:
            notice = f"The tint in the address is ignored: {error}."
        planes = None
        if "cut" in given:
            from manymesh.app.cut_link import read_planes

            try:
                planes = read_planes(given["cut"])
            except ValueError as error:
                notice = f"The cuts in the address are ignored: {error}."
        data = {name: text for name, text in given.items() if name.startswith(("color", "filter"))}
        return cls(view, tint, notice, planes, data)

    def give_tint_to(self, showing: Showing) -> None:
        tint = self.tint or showing.run.page.requests.view_mode
        showing.renderer.view_mode = None if tint == "none" else tint


class Link:
    """`query` has every value that was chosen, and the address only those that the scene takes.

    The others wait for a run that takes them again, as when a broken manifest has been mended.
    """

    def __init__(self) -> None:
        self.query: Query = {}
        self.start_view(is_chosen=False)

    def start_view(self, is_chosen: bool) -> None:
        self.view_is_chosen = is_chosen  # By the user.
        # A pause or a control may have stopped a camera that the script was moving. The link then
        # holds the view, until the script moves on: it will do the same for the link's receiver.
        self.holds_view = False
        self._view: View | None = None  # As of the last address.

    def changed(self, parameter: Parameter, value: object) -> Query:
        query = {**self.query, parameter.name: parameter.text(value)}
        if value == parameter.default:
            del query[parameter.name]
        return query

    def pause(self, paused: bool, showing: Showing | None) -> None:
        self.query = {key: text for key, text in self.query.items() if key not in ("paused", "t")}
        self.holds_view |= paused
        if paused:
            self.query["paused"] = "1"
        if paused and showing and showing.scene.time != showing.start_s:
            self.query["t"] = time_in_link(showing.scene)

    def lets_view_go(self, showing: Showing) -> bool:
        """After a frame of a playing page."""
        self.holds_view = View.of(showing.scene.camera) == self._view
        return not self.holds_view

    def parts(self, showing: Showing | None) -> tuple[str, str]:
        """The query and the fragment."""
        if showing is None:
            return format_query(self.query), ""
        params, tint = showing.run.params, showing.renderer.view_mode
        query = {name: text for name, text in self.query.items() if _takes(params, name, text)}
        self._view, fragment = View.of(showing.scene.camera), []
        is_held = self.holds_view and not showing.has_own_view
        if showing.scene.camera.placed and (self.view_is_chosen or is_held):
            fragment.append(self._view.fragment)
        if tint != showing.run.page.requests.view_mode:
            fragment.append(f"tint={tint or 'none'}")
        if (planes := showing.planes_by_hand) is not None:
            from manymesh.app.cut_link import planes_fragment

            fragment.append(planes_fragment(planes, showing.scene.camera.distance))
        if showing.choices:
            fragment += showing.choices.fragment()
        return format_query(query), "&".join(fragment)


def _takes(params: Parameters, name: str, text: str) -> bool:
    if name not in params.declared:
        return name in PAGE_NAMES or name in SETTINGS
    try:
        params.declared[name].read(text)
    except ParameterError:
        return False
    return True
