"""Draws the casters as the sun sees them, and tells the receivers where to look."""

import numpy as np

from manymesh.render.passes.cascades import fit_cascades
from manymesh.render.passes.graph import Handle
from manymesh.render.passes.run import PassRun
from manymesh.render.passes.settings import amount
from manymesh.render.view import View

_CASTERS = frozenset({"DEPTH_ONLY"})


def draw_shadows(run: PassRun, shadow_map: Handle) -> None:
    context, camera, light = run._context, run._output.camera, run.scene.light
    target = run.view(shadow_map).target
    width_px, tile_px = target.size
    eye, bounds = camera.eye, context.bounds()
    if bounds is None:
        bounds = np.array([eye, eye])
    reach = amount("shadows", run.scene.shadows)
    cascades = fit_cascades(eye, camera.target, light.sun_direction, bounds, tile_px, reach)

    # The Shadow block of shaders/shadow.glsl. A lone cascade fills both places.
    block = np.empty(44, np.float32)
    for place, cascade in enumerate((cascades[0], cascades[-1])):
        block[place * 16 : place * 16 + 16] = cascade.clip_from(eye).T.ravel()
        block[32 + place * 2 : 34 + place * 2] = cascade.radii_from_depth
        block[36 + place] = 2 * cascade.radius / tile_px
    block[38:] = 1 / width_px, 1 / tile_px, *light.sun_direction, len(cascades)
    context.encoder.write_buffer(run._shared.shadow_block, block)

    placing = [(each.center.tobytes(), each.clip_from_center.tobytes()) for each in cascades]
    holds = placing, context.content_version
    if target.holds == holds:
        return
    framebuffer, _ = run._destination([shadow_map])
    for place, cascade in enumerate(cascades):
        view = View(tuple(cascade.center.tolist()), cascade.clip_from_center)
        casters = context.queue(view, _CASTERS)
        viewport = place * tile_px, 0, tile_px, tile_px
        # A clear ignores the viewport, so the first one serves both cascades.
        with context.encoder.begin_pass(
            "shadows", framebuffer, viewport, clear_depth=place == 0
        ) as render_pass:
            casters.draw_opaque(render_pass)
    target.holds = holds
