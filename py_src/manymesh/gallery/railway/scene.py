"""Trains that circle an island, stop at its stations and open their doors.

Each island has two tracks and room for eight trains; more trains bring more islands.
"""

import math

import numpy as np

import manymesh as mm
from manymesh import rail
from manymesh.gallery.railway import route
from manymesh.gallery.railway.scenery import Scenery
from manymesh.rail import stock

p = mm.params(trains=mm.Range(6, 1, 400), cars=mm.Range(4, 1, 12), seed=mm.Range(0, 0, math.inf))
live = mm.live_params(time_of_day=mm.Range(16.8, 0, 24, step=0.1), follow=True, signs=True)

TRAINS_PER_ISLAND, ISLAND_SPACING = 8, 1400
LIVERIES = ["#e23b2e", "#f2b632", "#1f9e96", "#2f6fd0", "#f07a2e", "#7a52b8", "#3f9a4a"]

scene = mm.Scene(sky=True, shadows=True, bloom=True, fog=(220, 4200))

# Islands fill a grid from its middle outwards.
cells = sorted(np.ndindex(15, 15), key=lambda cell: math.dist(cell, (7, 7)))
islands = max(1, math.ceil(p.trains / TRAINS_PER_ISLAND))
origins = np.array([(x - 7, 0, z - 7) for x, z in cells[:islands]], float) * ISLAND_SPACING

centre_line = route.centre_line()
centre = route.lay(scene, centre_line)
styles = [stock.track_style(), stock.catenary_style()]
lines = [route.running_line(centre_line, reverse) for reverse in (False, True)]
tracks = [[route.lay(scene, line, styles, origin) for line in lines] for origin in origins]

consist = [stock.cab(), *[stock.coach()] * (p.cars - 2), stock.cab().turned()][: p.cars]
number = np.arange(p.trains)
island, way = number // TRAINS_PER_ISLAND, number % 2
trains = rail.Trains(
    scene,
    [tracks[a][b] for a, b in zip(island, way, strict=True)],
    [consist] * p.trains,
    color=np.array(LIVERIES)[number % len(LIVERIES)],
)
train_length = trains.lengths[0]
scenery = Scenery(scene, centre, origins, p.seed, train_length)

# The trains of one track keep the same timetable, evenly spread over it.
timetables, head_start = [], np.zeros(p.trains)
for reverse, track in enumerate(tracks[0]):
    stations = route.station_distances(centre, track, bool(reverse))
    timetables.append(route.Timetable(stations, track.length, train_length))
    sharing = np.bincount(island[reverse::2], minlength=islands)[island[reverse::2]]
    share = number[reverse::2] % TRAINS_PER_ISLAND // 2 / sharing + island[reverse::2] * 0.37
    first = timetables[-1].time_at(track.length - 640 if reverse else 478)
    head_start[reverse::2] = first + share * timetables[-1].period

signs = centre.position(list(route.STATIONS.values())) + np.array([0, 15, 0])
distance, doors = np.zeros(p.trains), np.zeros((p.trains, 2))


# The line's heading, smoothed, by compass bearing from the island's middle.
behind, here, ahead = centre.position(
    np.linspace(0, centre.length, 400) + np.c_[[-90, 0, 90]]
).swapaxes(1, 2)
bearings = np.unwrap(np.arctan2(*here[::2]))
headings = np.unwrap(np.arctan2(*(ahead - behind)[::2]))


def heading_near(point: np.ndarray) -> float:
    bearing = bearings[0] + (math.atan2(point[0], point[2]) - bearings[0]) % math.tau
    return float(np.interp(bearing, bearings, headings))


def follow(head: float) -> None:
    """Travels and turns with the first train, keeping the angle that the user chose."""
    target = tracks[0][0].position(head - 19) + np.array([0, 4, 0])
    turn = heading_near(target) - heading_near(scene.camera.target)
    scene.camera.follow(target)
    scene.camera.orbit(turn, 0)


def set_time_of_day(hours: float) -> None:
    light = scene.light
    light.time_of_day = hours
    # Turned, so that the evening sun and then the moon light the viaduct's seaward side.
    x, y, z = light.sun_direction
    way = -1 if 6 <= hours % 24 <= 18 else 1
    light.sun_direction = (0.45 * x - 0.9 * z * way, y, 0.45 * z + 0.9 * x * way)
    exposure = 1.38 - 0.55 * y  # A low sun grazes the ground, and would leave it dim.
    light.sun_intensity *= exposure
    light.sky_intensity *= exposure
    scenery.switch_lights(abs(hours - 12) > 5.3)


scene.camera.fov_degrees = 40
scene.camera.look_at((-40, 0, 140), eye=(-1, 5.5, 176))
follow(timetables[0].at(head_start[:1])[0][0])


def draw_journey(time: float) -> None:
    station, standing, progress = timetables[0].leg(time)
    overlay = scene.overlay
    with overlay.pose(anchor="bottom", translate=(-130, -70)):
        overlay.rect(0, 0, 260, 58, "#141c2acc", radius=12)
        overlay.text(
            "NOW AT" if standing else "NEXT STOP", 16, 24, size=10, color="#b8c4d6", align="left"
        )
        overlay.text(station, 244, 23, size=16, color="#ffffff", align="right", bold=True)
        overlay.bar(station, progress, 16, 40, 228, 5, color="#ffb454", background="#ffffff30")


@scene.on_frame
def run(t: float, dt: float) -> None:
    if scene.light.time_of_day != live.time_of_day % 24:
        set_time_of_day(live.time_of_day)
    for reverse, timetable in enumerate(timetables):
        # Platforms are on the right.
        distance[reverse::2], doors[reverse::2, 1] = timetable.at(head_start[reverse::2] + t)
    trains.draw(distance, doors=doors, light=(5, 15))
    scenery.draw(t)
    if live.follow:
        follow(distance[0])
    if live.signs:
        scene.overlay.label(list(route.STATIONS), signs, size=13, bold=True, max_distance=330)
        draw_journey(head_start[0] + t)
