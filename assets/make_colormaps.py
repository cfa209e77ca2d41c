"""Writes py_src/manymesh/scene/colors/colormap_tables.py from the installed Matplotlib."""

import textwrap
from pathlib import Path

import matplotlib
import numpy as np

RAMPS = "viridis plasma inferno magma cividis turbo coolwarm RdBu Spectral Blues Reds YlOrRd"
SETS = "tab10 tab20 Set1 Set2 Set3 Dark2 Paired"
HEAD = '''"""Matplotlib's colour maps, as RGB bytes in hex. Made by assets/make_colormaps.py.

viridis, plasma, inferno and magma are by Stefan van der Walt, Nathaniel Smith and Eric Firing
(CC0); cividis by Jamie Nunez, Christopher Anderton and Ryan Renslow; turbo by Anton Mikhailov
(Copyright 2019 Google LLC, Apache 2.0); coolwarm by Kenneth Moreland; and tab10 and tab20 by
Tableau. The rest are ColorBrewer's: this product includes color specifications and designs
developed by Cynthia Brewer (http://colorbrewer.org/).
"""
'''


def table(title: str, names: str) -> str:
    lines = [f"\n{title} = {{"]
    for name in names.split():
        colors = matplotlib.colormaps[name]
        digits = np.rint(colors(np.arange(colors.N))[:, :3] * 255).astype(np.uint8).tobytes().hex()
        rows = (f'        "{row}"' for row in textwrap.wrap(digits, 84))
        lines += [f'    "{name}": (', *rows, "    ),"]
    return "\n".join([*lines, "}  # fmt: skip\n"])


if __name__ == "__main__":
    path = Path(__file__).parents[1] / "py_src/manymesh/scene/colors/colormap_tables.py"
    path.write_text(HEAD + table("RAMPS", RAMPS) + table("SETS", SETS))
