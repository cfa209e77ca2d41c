"""The instancing lab: one grid of quads drawn in three ways, and five ways to break it."""

import manymesh as mm
from manymesh.gallery.lab.grid import FAULTS, STEPS
from manymesh.gallery.lab.report import Lab
from manymesh.gl.protocol import GL

p = mm.live_params(step=STEPS, fault=FAULTS, count=mm.Range(100, 1, 20_000))

scene = mm.Scene()
lab: Lab = mm.page.cache.setdefault("lab", Lab())
mm.page.cache["dispose"] = lab.dispose


@mm.page.on_draw
def draw(gl: GL, width_px: int, height_px: int) -> dict[str, int]:
    return lab.frame(gl, (width_px, height_px), p.step, p.fault, p.count)
