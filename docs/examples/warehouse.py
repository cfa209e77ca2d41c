"""A warehouse's day, replayed from CSV under an upload budget. Click a pallet for its history."""

import csv
from collections import deque
from pathlib import Path

import trimesh

import manymesh as mm

p = mm.params(speed=mm.Range(20, 1, 600))  # Minutes of the day per second.
mm.page.defaults(budget=1024)  # Bytes per frame: a lorry's load takes a few frames to appear.
with Path(__file__).with_name("warehouse.csv").open(encoding="utf-8-sig", newline="") as file:
    events = deque(sorted(csv.DictReader(file), key=lambda row: float(row["minute"])))
history = {}

scene = mm.Scene(background="#dfe3e8", shadows=True)
scene.add(trimesh.creation.box((40, 0.2, 30)), position=(17, -0.1, 10), color="#b4bac2")
pallets = scene.add(trimesh.creation.box((1.2, 1, 1)), position=[], name="pallets")
scene.camera.look_at((18, 0, 13), eye=(27, 32, 46))


@scene.on_frame
def replay(t, dt):
    while events and float(events[0]["minute"]) <= t * p.speed:
        row = events.popleft()
        key, place = [row["pallet"]], [float(row[axis]) for axis in "xyz"]
        history.setdefault(row["pallet"], []).append(row)
        if row["event"] == "arrive":
            pallets.append(keys=key, position=place, color="#e89a3c")
        elif row["event"] == "move":
            pallets.update(pallets.ids_of(key), position=place, color="#4a86c8")
        else:
            pallets.remove(pallets.ids_of(key))


@scene.on_click
def show_history(hit):
    if hit and hit.set is pallets:
        mm.page.table("History", history[hit.key])
