"""The colours of the view modes, in linear RGB."""

import colorsys

from manymesh.scene.reasons import DrawPath

Tint = tuple[float, float, float]

PATH_TINTS = {
    DrawPath.INSTANCED: (0.05, 0.75, 0.15),
    DrawPath.SORTED: (0.05, 0.3, 1.0),
    DrawPath.PER_OBJECT: (1.0, 0.12, 0.03),
}
PENDING_TINT, SENT_TINT = (1.0, 0.12, 0.03), (0.25, 1.0, 0.2)  # As in shaders/light/tint.glsl.


def batch_tint(number: int) -> Tint:
    return colorsys.hsv_to_rgb(number * 0.618 % 1, 0.95, 0.9)
