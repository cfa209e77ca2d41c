"""200 trains of 8 cars on 100 km of track. railway_spec.py hands the same to three.js."""

import json
import math
from pathlib import Path

import numpy as np
import probe

import manymesh as mm
from manymesh import rail
from manymesh.rail import stock

SPEC = json.loads(Path(__file__).with_name("workloads.json").read_text())
VIEW = SPEC["railway"]
TRAINS, SECTORS, SECTOR_METRES = 200, 50, 2000

scene = mm.Scene(background=SPEC["background"])
probe.set_view(scene, SPEC, VIEW)

left, right = rail.Arc(600, 40), rail.Arc(500, 360 / SECTORS - 40)
descent = rail.Line(SECTOR_METRES - 500 - left.length - right.length, rise=-4)
pieces = [rail.Line(500, rise=4), left, descent, right] * SECTORS
track = rail.Track(scene, pieces, [stock.track_style(), stock.catenary_style()])

cars = [stock.cab(), *[stock.coach()] * 6, stock.cab().turned()]
liveries = mm.colormap(np.arange(TRAINS) % 7, ["#d83a34", "#f0b030", "#2f78c8"])
trains = rail.Trains(scene, track, [cars] * TRAINS, color=liveries)
start_metres = 30 + np.arange(TRAINS) * track.length / TRAINS
metres_per_second = 4.0 + np.arange(TRAINS) % 26
door_phase = 0.9 + np.arange(TRAINS) * 0.37


@scene.on_frame
def frame(t, dt):
    (radius, height), turn = VIEW["eye"], VIEW["first_turn_rad"] + t * VIEW["turn_rad_per_second"]
    eye = (math.sin(turn) * radius, height, math.cos(turn) * radius)
    scene.camera.look_at(VIEW["target"], eye=eye)
    # Every wheel, door and pantograph moves in every frame.
    trains.draw(start_metres + metres_per_second * t, doors=0.5 + 0.45 * np.sin(door_phase + t))
