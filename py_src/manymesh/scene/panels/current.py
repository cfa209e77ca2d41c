"""`mm.page`, `mm.params` and `mm.live_params`, and the scene that each call of theirs goes to."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from manymesh.scene.cells import Cell, current_cell
from manymesh.scene.editing import one_edit
from manymesh.scene.panels.page import Page
from manymesh.scene.panels.params import Parameters, Values

_WHICH_SCENE = (
    "there are several scenes, so mm.page and mm.live_params cannot tell which is meant. "
    "Write scene.page.note(...), scene.page.live_params(...) and so on."
)

script_page: Page | None = None  # Set by the script runner, which shows only one scene.
callback_page: ContextVar[Page | None] = ContextVar("callback_page", default=None)


class _Pages:
    """Those of one process, or of one visitor of a notebook."""

    def __init__(self) -> None:
        self._cache: dict[Any, Any] = {}
        self._made: WeakKeyDictionary[Page, Cell] = WeakKeyDictionary()  # The oldest first.
        self._unclaimed: Page | None = None  # From while there was no scene.
        self._waiting: dict[Cell, Page] = {}  # Of running cells that may yet make a scene.
        # By cell: live parameters that its scene got from other cells, and so will its next.
        self._lent: dict[str, dict[str, Parameters]] = {}

    def new(self, cell: Cell) -> Page:
        page = Page(cache=self._cache)
        for earlier, maker in [*self._made.items()]:
            if cell.run.repeats(maker.run):
                del self._made[earlier]
        if not self._newest(cell):
            self._lend(self._unclaimed, cell)
            page.controls.update(self._lent.get(cell.run.cell or "", {}))
        for waiting in self._unclaimed, self._waiting.pop(cell, None):
            if waiting:
                waiting.take_back()
                page.absorb(waiting)
        self._unclaimed = None
        self._made[page] = cell
        return page

    def current(self, cell: Cell) -> Page:
        if page := self._newest(cell) or self._waiting.get(cell):
            return page
        pages = [] if cell.kind == "script" else self._pages()
        if not pages:
            self._unclaimed = self._unclaimed or Page(cache=self._cache)
            return self._unclaimed
        only = pages[0] if len(pages) == 1 else None
        if cell.kind == "thread":
            if only is None:
                raise RuntimeError(_WHICH_SCENE)
            return only
        # The only scene shows the calls at once, and gives them up if the cell makes another.
        page = self._waiting[cell] = Page(cache=self._cache, echo=only)
        cell.at_end.append(partial(self._end_waiting, cell, only))
        if only is None:
            is_lost = one_edit(lambda: page.version > 0 and not self._newest(cell))
            cell.say_at_end(f"manymesh: {_WHICH_SCENE}", is_lost)
        return page

    @one_edit
    def _end_waiting(self, cell: Cell, only: Page | None) -> None:
        page = self._waiting.pop(cell, None)
        if only and only in self._made:
            self._lend(page, self._made[only])

    def _newest(self, cell: Cell) -> Page | None:
        return next((page for page, by in reversed([*self._made.items()]) if by is cell), None)

    def _pages(self) -> list[Page]:
        if len(self._made) > 1:
            gc.collect()  # A scene that nothing refers to does not count.
        return [page for page, maker in self._made.items() if not maker.is_outdated]

    def _lend(self, page: Page | None, to: Cell) -> None:
        if page and to.run.cell:
            self._lent.setdefault(to.run.cell, {}).update(page.controls)


def _pages_of(cell: Cell) -> _Pages:
    if "pages" not in cell.session:
        cell.session["pages"] = _Pages()
    pages: _Pages = cell.session["pages"]
    return pages


@one_edit
def new_page() -> Page:
    """For a new scene."""
    if script_page:
        return Page(script_page.opened, script_page.cache, script_page.parameters)
    if callback_page.get():
        return Page()
    cell = current_cell()
    return _pages_of(cell).new(cell)


@one_edit
def current_page() -> Page:
    if page := script_page or callback_page.get():
        return page
    cell = current_cell()
    return _pages_of(cell).current(cell)


@contextmanager
def unseen() -> Iterator[None]:
    """For scenes that are not the user's: `mm.page` never leads to one that is made within."""
    token = callback_page.set(Page())
    try:
        yield
    finally:
        callback_page.reset(token)


class _CurrentPage:
    def __getattr__(self, name: str) -> Any:
        return getattr(current_page(), name)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"mm.page.{name} cannot be set; see mm.page.defaults()")


page: Page = _CurrentPage()  # type: ignore[assignment]


def params(**defaults: Any) -> Values:
    """Declares parameters and gives their values. Changing one reruns the script.

    Each default gives the type: a bool, a number, text, a "#rrggbb" colour, a `Range`, or
    choices, as a list or as a dict of labels, with the default first.
    """
    owner = script_page and script_page.parameters
    return (owner or Parameters({})).declare(defaults, live=False)


def live_params(**defaults: Any) -> Values:
    """As `params`, but a change only updates the attribute, and calls `scene.on_change`.

    Assigning to the attribute moves the control.
    """
    return current_page().live_params(**defaults)
