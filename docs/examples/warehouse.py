"""A warehouse's day, replayed from CSV under an upload budget. Click a pallet for its history."""

from collections import deque

import trimesh

import manymesh as mm

p = mm.params(speed=mm.Range(20, 1, 600))  # Minutes of the day per second.
mm.page.defaults(budget=1024)  # Bytes per frame: a lorry's load takes a few frames to appear.
table = mm.load_table("warehouse.csv")
rows = [{name.lower(): cell for name, cell in table.row(i).items()} for i in range(len(table))]
events = deque(sorted(range(len(rows)), key=lambda i: float(rows[i]["minute"])))
history = {}

scene = mm.Scene(background="#dfe3e8", shadows=True)
scene.add(trimesh.creation.box((40, 0.2, 30)), position=(17, -0.1, 10), color="#b4bac2")
pallets = scene.add(trimesh.creation.box((1.2, 1, 1)), position=[], name="pallets")
scene.camera.look_at((18, 0, 13), eye=(27, 32, 46))


@scene.on_frame
def replay(t, dt):
    while events and float(rows[events[0]]["minute"]) <= t * p.speed:
        index = events.popleft()
        row, key, place = rows[index], [rows[index]["pallet"]], table.fields["position"][index]
        history.setdefault(row["pallet"], []).append(row)
        if row["event"] == "arrive":
            pallets.append(keys=key, position=place, color="#e89a3c")
        elif row["event"] == "move":
            pallets.update(pallets.ids_of(key), position=place, color="#4a86c8")
        elif row["event"] == "leave":
            pallets.remove(pallets.ids_of(key))
        else:
            raise ValueError(f"{row} is not an arrive, move or leave event")


@scene.on_click
def show_history(hit):
    if hit and hit.set is pallets:
        mm.page.table("History", history[hit.key])
