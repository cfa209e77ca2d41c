"""The pack viewer's controls: which cars and rails, and what their displays say."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import islice, takewhile

import manymesh as mm
from manymesh import rail
from manymesh.model.problems import FormatError
from manymesh.rail import stock
from manymesh.rail.mtr import Pack

NONE = "(none)"
_PLAIN, _STOCK_CAB = "(plain)", "(cab)"
_MOST_CARS = 16


def choices(names: dict[str, str], first: str) -> dict[str, str]:
    """A control's choices. The first is its default."""
    return {first: names[first]} | names


def labels(names: dict[str, str]) -> dict[str, str]:
    """Names that differ from one another, without the opening words that all of them share."""
    uses = Counter(names.values())
    columns = zip(*(name.split()[:-1] for name in uses), strict=False)
    shared = len(list(takewhile(lambda words: len(words) > len(set(words)) == 1, columns)))
    return {
        id: " ".join(name.split()[shared:]) + (f" ({id})" if uses[name] > 1 else "")
        for id, name in names.items()
    }


def _style(pack: Pack, id: str) -> rail.RailStyle | None:
    try:
        return stock.track_style() if id == _PLAIN else None if id == NONE else pack.rails[id]
    except FormatError:  # Among the pack's problems already.
        return None


def _default_rail(pack: Pack, has_train: bool) -> str:
    """Packs also use rails for platforms, walls and wires, on which no train can stand."""
    for id in islice(pack.rails, 20):
        if style := _style(pack, id):
            (left, _, _), (right, top, _) = style.model.bounds
            if not has_train or (left < -0.3 and right > 0.3 and top + style.y_offset < 0.8):
                return id
    return _PLAIN


def choose_cars(pack: Pack) -> list[str]:
    suggested = pack.suggest_train()
    count = mm.params(cars=mm.Range(len(suggested), 0, _MOST_CARS)).cars
    names = labels(pack.vehicles.names) or {_STOCK_CAB: "manymesh's own cab"}
    defaults = suggested or [next(iter(names))]
    if count > len(defaults):  # More of the middle car, which keeps a cab at each end.
        middle = len(defaults) // 2
        defaults[middle:middle] = [defaults[middle]] * (count - len(defaults))
    menus = {f"car{n}": choices(names, id) for n, id in enumerate(defaults[:count], 1)}
    return list(vars(mm.params(**menus)).values())


def choose_rails(pack: Pack, has_train: bool) -> dict[str, rail.RailStyle | None]:
    names = labels(pack.rails.names)
    p = mm.params(rail=choices(names | {_PLAIN: "plain track"}, _default_rail(pack, has_train)))
    ids, reverse = [p.rail], False
    if names:
        more = mm.params(rail2=choices({NONE: "none"} | names, NONE), reverse_rails=False)
        ids, reverse = [p.rail, more.rail2], more.reverse_rails
    styles = {id: _style(pack, id) for id in ids if id != NONE}
    return {id: style and replace(style, reverse=reverse) for id, style in styles.items()}


def choose_route(pack: Pack) -> Callable[[], rail.Route | None]:
    """Gives the route as it is typed now. A pack without displays gets no such controls."""
    if not any(part.type == "DISPLAY" for id in pack.vehicles for part in pack.vehicles.parts(id)):
        return lambda: None
    live = mm.live_params(
        destination="Central", route_number="42", next_station="Harbour", route_color="#d8262c"
    )
    return lambda: rail.Route(
        live.destination,
        number=live.route_number,
        station=live.next_station,
        color=live.route_color,
    )
