"""Writes warehouse.csv: an invented day, in minutes since the doors opened."""

import csv
import random
from pathlib import Path

rng = random.Random(1)
racks = [
    (1.5 * bay, 0.5 + 1.15 * level, 4.5 * aisle)
    for bay in range(24)
    for level in range(3)
    for aisle in range(4)
]
rng.shuffle(racks)
racks.sort(key=lambda place: -place[1])  # The floor is filled first.

rows = []
for number in range(240):
    lorry, slot = divmod(number, 24)
    pallet, rack, arrival = f"P{number + 1:03}", racks.pop(), 40 * lorry
    dock = (3 + 14 * (lorry % 2) + 1.5 * (slot % 8), 0.5, 19 + 1.5 * (slot // 8))
    rows += [(arrival, pallet, "arrive", *dock), (arrival + 12 + slot, pallet, "move", *rack)]
    if rng.random() < 0.4:
        rows.append((arrival + rng.randrange(60, 200), pallet, "leave", *rack))

with Path(__file__).with_name("warehouse.csv").open("w", encoding="utf-8", newline="") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["minute", "pallet", "event", "x", "y", "z"])
    writer.writerows([*row[:3], *(f"{metres:g}" for metres in row[3:])] for row in sorted(rows))
