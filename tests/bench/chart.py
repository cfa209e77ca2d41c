"""Draws the ratios of a results file as an SVG: python tests/bench/chart.py RESULTS.json OUT.svg"""

import json
import math
import sys
from html import escape
from pathlib import Path

from report import figure, ratio_text

WIDTH, LEFT, RIGHT, TOP, ROW = 990, 110, 470, 64, 30
INK, FAINT, MET, MISSED = "#1f2430", "#68707f", "#2b7bba", "#d9822b"


def text(x, y, content, anchor="start", fill=INK):
    return (
        f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}" fill="{fill}">{escape(content)}</text>'
    )


def chart(results):
    rows = {name: row for name, row in results.items() if "target" in row}
    largest = max([1, *(max(row["ratio"], row["target"]) for row in rows.values())])
    step = 0.5 * math.ceil(largest / 3)
    ticks = [step * index for index in range(math.ceil(largest / step) + 1)]
    bottom = TOP + ROW * len(rows)

    def x_of(ratio):
        return LEFT + (RIGHT - LEFT) * ratio / ticks[-1]

    shapes = [
        f'<rect width="{WIDTH}" height="{bottom + 52}" rx="8" fill="#fff"/>',
        text(16, 26, "manymesh's time divided by the peer's. Shorter is faster."),
        text(16, 45, "The mark on each row is its target; a missed one is orange.", fill=FAINT),
    ]
    for tick in ticks:
        stroke = FAINT if tick == 1 else "#e3e6eb"
        shapes.append(f'<path d="M{x_of(tick):.1f} {TOP}V{bottom}" stroke="{stroke}"/>')
        shapes.append(text(x_of(tick), bottom + 17, f"{tick:g}×", "middle", FAINT))
    for index, (name, row) in enumerate(rows.items()):
        y = TOP + ROW * index
        width, fill = x_of(row["ratio"]) - LEFT, MET if row["met"] else MISSED
        times = f"{figure(row['ours'])} ms against {figure(row['peer'])}, {row['peer_name']}"
        shapes += [
            text(LEFT - 10, y + 19, name, "end"),
            f'<rect x="{LEFT}" y="{y + 7}" width="{width:.1f}" height="16" rx="2" fill="{fill}"/>',
            f'<path d="M{x_of(row["target"]):.1f} {y + 3}v24" stroke="{INK}" stroke-width="2"/>',
            text(RIGHT + 50, y + 19, f"{ratio_text(row['ratio'])}×", "end"),
            text(RIGHT + 60, y + 19, times.removesuffix(", whole buffer"), fill=FAINT),
        ]
    shapes.append(
        text(16, bottom + 40, results.get("machine", {}).get("rasteriser", ""), fill=FAINT)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 52}" role="img" '
        'font-family="system-ui, sans-serif" font-size="12.5">\n'
        "<title>manymesh beside the JavaScript engines</title>\n" + "\n".join(shapes) + "\n</svg>\n"
    )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    Path(sys.argv[2]).write_text(chart(json.loads(Path(sys.argv[1]).read_bytes())), "utf-8")
