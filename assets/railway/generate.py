"""Writes the railway's models: `python assets/railway/generate.py [FOLDER]`. Needs Pillow."""

import random
import sys
from pathlib import Path

from landscape_models import landscape
from lineside_models import lineside
from PIL import Image
from train_model import train

MATERIALS = """\
# Written by generate.py. Most colours are on the vertices.
newmtl paint
Kd 1 1 1
newmtl ballast
Kd 1 1 1
map_Kd ballast.png
newmtl glass
Kd 0.1 0.17 0.24
d 0.22
newmtl window
Kd 0.16 0.24 0.33
newmtl lamp
Kd 1 1 1
"""


def ballast() -> Image.Image:
    """Gravel 5 m wide under two sleepers."""
    gravel = [(176, 163, 147), (187, 174, 157), (165, 153, 140), (196, 184, 166)]
    sleeper, edge = 4, 5
    image = Image.new("P", (64, 32))
    image.putpalette([byte for rgb in (*gravel, (124, 94, 72), (144, 126, 108)) for byte in rgb])
    noise = random.Random(1)
    for y in range(32):
        for x in range(64):
            index = int(noise.random() * len(gravel))
            if 16 <= x < 48 and y % 16 < 7:
                index = sleeper if y % 16 < 6 else edge
            image.putpixel((x, y), index)
    return image


def generate(folder: Path) -> None:
    for build in (train, lineside, landscape):
        (folder / f"{build.__name__}.obj").write_bytes(build().text().encode())
    (folder / "railway.mtl").write_bytes(MATERIALS.encode())
    ballast().save(folder / "ballast.png", optimize=True)


if __name__ == "__main__":
    generate(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
