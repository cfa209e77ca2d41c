"""The viewer's scene for resource packs: a train on a test track, or one object."""

import math
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, takewhile

import numpy as np

import manymesh as mm
from manymesh import rail
from manymesh.gallery.viewer.model import describe
from manymesh.gallery.viewer.parts import Row, car_rows, false_conditions, show_rows
from manymesh.model.problems import FormatError
from manymesh.rail import stock
from manymesh.rail.mtr import Pack

_MOST_CARS = 16
_NONE, _PLAIN, _STOCK_CAB = "(none)", "(plain)", "(cab)"
_DAY_HOURS, _NIGHT_HOURS = 10.0, 23.0
_STRAIGHT_METRES, _RADIUS_METRES = 160.0, 70.0
_HEAD_METRES = 140.0  # Where the train's head stands at first, on the near straight.


@dataclass
class _Ride:
    """What a change of cars or rails must not reset."""

    doors: float
    distance: float = _HEAD_METRES
    time: float = 0.0
    subject: str = ""  # What the camera was last set up for.
    point: tuple[float, ...] = (0, 0, 0)  # The camera moves with this point and heading.
    heading_rad: float = 0.0


def _choices(names: dict[str, str], first: str) -> dict[str, str]:
    """A control's choices. The first is its default."""
    return {first: names[first]} | names


def _labels(names: dict[str, str]) -> dict[str, str]:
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
        return stock.track_style() if id == _PLAIN else None if id == _NONE else pack.rails[id]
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


def _choose_cars(pack: Pack) -> list[str]:
    suggested = pack.suggest_train()
    count = mm.params(cars=mm.Range(len(suggested), 0, _MOST_CARS)).cars
    names = _labels(pack.vehicles.names) or {_STOCK_CAB: "manymesh's own cab"}
    defaults = suggested or [next(iter(names))]
    if count > len(defaults):  # More of the middle car, which keeps a cab at each end.
        middle = len(defaults) // 2
        defaults[middle:middle] = [defaults[middle]] * (count - len(defaults))
    choices = {f"car{n}": _choices(names, id) for n, id in enumerate(defaults[:count], 1)}
    return list(vars(mm.params(**choices)).values())


def _choose_rails(pack: Pack, has_train: bool) -> dict[str, rail.RailStyle | None]:
    names = _labels(pack.rails.names)
    p = mm.params(rail=_choices(names | {_PLAIN: "plain track"}, _default_rail(pack, has_train)))
    ids, reverse = [p.rail], False
    if names:
        more = mm.params(rail2=_choices({_NONE: "none"} | names, _NONE), reverse_rails=False)
        ids, reverse = [p.rail, more.rail2], more.reverse_rails
    styles = {id: _style(pack, id) for id in ids if id != _NONE}
    return {id: style and replace(style, reverse=reverse) for id, style in styles.items()}


def _test_track(scene: mm.Scene, styles: Iterable[rail.RailStyle]) -> rail.Track:
    """An oval whose far side has a hump and a swerve, so that a car meets every kind of curve."""
    turn, swerve_degrees = rail.Arc(_RADIUS_METRES, 180), 12.0
    swerve = [rail.Arc(_RADIUS_METRES, swerve_degrees * way) for way in (1, -2, 1)]
    ramp_metres = (
        _STRAIGHT_METRES - 4 * _RADIUS_METRES * math.sin(math.radians(swerve_degrees))
    ) / 2
    near, up, down = rail.Line(_STRAIGHT_METRES), *(rail.Line(ramp_metres, rise=y) for y in (2, -2))
    return rail.Track(scene, [near, turn, up, *swerve, down, turn], list(styles))


def _add_ground(scene: mm.Scene, height: float) -> None:
    corners = [(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]
    material = mm.Material("ground", "#77856a", cast_shadow=False)
    ground = mm.Model([mm.Part(mm.Mesh(corners, [(0, 1, 2), (0, 2, 3)]), material)], "ground")
    scene.add(ground, position=[(0, height, 0)], scale=2000)


def _set_night(scene: mm.Scene, night: bool) -> None:
    hours = _NIGHT_HOURS if night else _DAY_HOURS
    if scene.light.time_of_day != hours:
        scene.light.time_of_day = hours


def _instancing() -> bool:
    return bool(getattr(mm.page.renderer, "instancing", True))


def _show_object(pack: Pack, id: str) -> mm.Scene:
    scene, live = mm.Scene(sky=True), mm.live_params(night=False)
    ride = mm.page.cache.setdefault("ride", _Ride(doors=0.0))
    model = None
    with suppress(FormatError):  # Among the pack's problems already.
        model = pack.objects[id]
        scene.add(model, position=[(0, 0, 0)])
        mm.page.table("Object", describe(model))

    rows = [Row(pack.objects.parts(id)[0], model)]
    show_rows("Parts", rows)

    @scene.on_frame
    def frame(t: float, dt: float) -> None:
        _set_night(scene, live.night)
        show_rows("Parts", rows, instancing=_instancing())
        if ride.subject != f"object {id}":
            ride.subject, scene.camera.placed = f"object {id}", False

    return scene


def _carry_camera(scene: mm.Scene, track: rail.Track, ride: _Ride, car_metres: float) -> None:
    """Moves the camera with the first car, keeping whatever view the user chose."""
    behind, point, ahead = track.position(ride.distance - car_metres / 2 + np.array([-30, 0, 30]))
    heading_rad = math.atan2(ahead[0] - behind[0], ahead[2] - behind[2])
    camera = scene.camera
    if ride.subject != "track":
        bearing, reach = heading_rad + math.radians(42), max(9.0, 1.15 * car_metres)
        width_px, height_px = getattr(mm.page.renderer, "size", (16, 9))
        reach *= max(1.0, 1.3 * height_px / width_px)  # Further back on an upright screen.
        target = point + np.array([0, 1.5 if car_metres else 0, 0])
        camera.look_at(
            target, target + reach * np.array([math.sin(bearing), 0.2, math.cos(bearing)])
        )
    elif tuple(point) != ride.point:
        turn_rad = heading_rad - ride.heading_rad
        (x, y, z), cos, sin = camera.target - ride.point, math.cos(turn_rad), math.sin(turn_rad)
        camera.follow(point + np.array([x * cos + z * sin, y, z * cos - x * sin]))
        camera.orbit(turn_rad, 0)
    ride.subject, ride.point, ride.heading_rad = "track", tuple(point), heading_rad


def _show_train(pack: Pack) -> mm.Scene:
    ids = _choose_cars(pack)
    chosen = _choose_rails(pack, has_train=bool(pack.vehicles))
    live = mm.live_params(
        speed_kmh=mm.Range(0, 0, 160), doors=False, backwards=False, at_depot=False, night=False
    )
    ride: _Ride = mm.page.cache.setdefault("ride", _Ride(doors=float(live.doors)))

    scene = mm.Scene(sky=True, shadows=True, fog=(300, 1500))
    scene.camera.fov_degrees = 40
    styles = [style for style in chosen.values() if style]
    track = _test_track(scene, styles)
    lowest = min((style.model.bounds[0, 1] + style.y_offset for style in styles), default=0.0)
    _add_ground(scene, min(lowest, 0.0) - 0.05)
    cars = [pack.vehicles[id] if id in pack.vehicles else stock.cab() for id in ids]
    trains = rail.Trains(scene, track, [cars] if cars else [])

    labels = _labels(pack.vehicles.names)
    tables = {f"Car: {labels[id]}": car_rows(pack, id) for id in ids if id in labels}
    rail_rows = [
        Row(replace(pack.rails.parts(id)[0], groups=(id,)), style.model if style else None)
        for id, style in chosen.items()
        if id in pack.rails
    ]
    if rail_rows:
        tables["Rails"] = rail_rows
    listed: tuple[object, ...] = ()
    clicked: str | None = None

    def list_parts() -> None:
        nonlocal listed
        false = false_conditions(ride.doors > 0, live.backwards, live.at_depot)
        if listed != (false, _instancing(), clicked):
            listed = (false, _instancing(), clicked)
            for index, (title, rows) in enumerate(tables.items()):
                show_rows(title, rows, false, _instancing(), clicked, folded=index > 0)

    @scene.on_click
    def mark_part(hit: mm.Hit | None) -> None:
        nonlocal clicked
        clicked = None if hit is None else hit.name if hit.set else hit.group
        list_parts()

    @scene.on_frame
    def frame(t: float, dt: float) -> None:
        seconds, ride.time = t - ride.time, t
        ride.distance += seconds * live.speed_kmh / 3.6 * (-1 if live.backwards else 1)
        travel = abs(seconds) / rail.DOOR_SECONDS
        ride.doors = min(1.0, ride.doors + travel) if live.doors else max(0.0, ride.doors - travel)
        _set_night(scene, live.night)
        _carry_camera(scene, track, ride, cars[0].length if cars else 0.0)
        trains.draw(
            ride.distance,
            doors=ride.doors,
            opening=live.doors,
            backwards=live.backwards,
            at_depot=live.at_depot,
        )
        list_parts()

    list_parts()
    _carry_camera(scene, track, replace(ride, subject=""), cars[0].length if cars else 0.0)
    return scene


def show_pack(pack: Pack) -> mm.Scene:
    severities = Counter(problem.severity for problem in pack.problems)
    found = [f"{count} {severity}{'s' * (count > 1)}" for severity, count in severities.items()]
    contents = {"Vehicles": pack.vehicles.names, "Rails": pack.rails.names}
    contents |= {"Objects": pack.objects.names}
    counts = {kind: str(len(names)) for kind, names in contents.items() if names}
    mm.page.table("Pack", counts | {"Problems": ", ".join(found) or "none"})
    id = _NONE
    if pack.objects:
        default = _NONE if pack.vehicles or pack.rails else next(iter(pack.objects))
        names = {_NONE: "none"} | _labels(pack.objects.names)
        id = mm.params(object=_choices(names, default)).object
    scene = _show_object(pack, id) if id in pack.objects else _show_train(pack)
    mm.page.problems(pack.problems)
    return scene
