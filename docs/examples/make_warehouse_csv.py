"""Writes warehouse.csv: an invented day, in minutes since the doors opened."""

import csv
import random
from pathlib import Path

rng = random.Random(1)
places = [(1.5 * bay, 0.5, 1.2 * (row + row // 2)) for bay in range(24) for row in range(10)]
rng.shuffle(places)

rows = []
for number in range(240):
    lorry, slot = divmod(number, 24)
    pallet, place, arrival = f"P{number + 1:03}", places.pop(), 40 * lorry
    dock = (3 + 14 * (lorry % 2) + 1.5 * (slot % 8), 0.5, 19 + 1.5 * (slot // 8))
    rows += [(arrival, pallet, "arrive", *dock), (arrival + 12 + slot, pallet, "move", *place)]
    if rng.random() < 0.4:
        rows.append((arrival + rng.randrange(60, 200), pallet, "leave", *place))

with Path(__file__).with_name("warehouse.csv").open("w", encoding="utf-8", newline="") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["minute", "pallet", "event", "x", "y", "z"])
    writer.writerows([*row[:3], *(f"{metres:g}" for metres in row[3:])] for row in sorted(rows))
