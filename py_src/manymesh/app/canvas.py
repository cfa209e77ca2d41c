"""How many pixels the canvas gets: the screen's, as far as memory for render targets allows."""

import math

from manymesh.app.host import Host
from manymesh.app.showing import Showing
from manymesh.scene.scene import Scene, contents_of

_CANVAS_SAMPLES = 4
# Colour and depth for each sample, then the resolved picture and the one on the screen.
_CANVAS_BYTES_PER_PIXEL = _CANVAS_SAMPLES * (4 + 4) + 2 * 4


class Canvas:
    def __init__(self, host: Host) -> None:
        self.screen_px, self.screen_ratio = (1, 1), 1.0  # The room that there is.
        self.size_px, self.pixel_ratio = (1, 1), 1.0
        self.fitted_for: object = None  # A scene's effects.
        self._host = host

    def fit(self, showing: Showing) -> None:
        width_px, height_px = self.screen_px
        share = _affordable_share(
            showing.scene, self.screen_px, self.screen_ratio, showing.target_mb
        )
        size_px = max(1, round(width_px * share)), max(1, round(height_px * share))
        if size_px != self.size_px or self.fitted_for is None:
            self._host.size_canvas(*size_px)
        self.size_px, self.pixel_ratio = size_px, self.screen_ratio * share
        self.fitted_for = contents_of(showing.scene).effects
        self._host.show_behind(*map(float, showing.scene.background))
        showing.resize(self.size_px, self.pixel_ratio)


def target_bytes_per_pixel(scene: Scene) -> int:
    """An upper estimate, since the canvas must be sized before the first frame's graph exists."""
    layers = scene.ambient_occlusion + scene.outline
    if not (scene.bloom or layers or scene.passes or scene.msaa != _CANVAS_SAMPLES):
        return _CANVAS_BYTES_PER_PIXEL
    color_bytes = 8 + 8 if scene.bloom else 4  # Bloom draws the colour and its glow as floats.
    color_bytes += 4 * layers
    drawn = max(scene.msaa, 1) * (color_bytes + 4)
    is_copied = scene.msaa > 1 or scene.ambient_occlusion
    resolved = color_bytes + 4 * bool(scene.passes or layers) if is_copied else 0
    own = 3 * bool(scene.bloom) + 10 * scene.ambient_occlusion + 8 * len(scene.passes)
    return int(_CANVAS_BYTES_PER_PIXEL + drawn + resolved + own)


def _affordable_share(scene: Scene, size_px: tuple[int, int], ratio: float, limit_mb: int) -> float:
    """How much of the screen's pixel ratio fits the limit. One pixel for each CSS pixel does."""
    needed_bytes = target_bytes_per_pixel(scene) * size_px[0] * size_px[1]
    share = math.sqrt(limit_mb * 1e6 / needed_bytes) if limit_mb else 1
    return min(1.0, max(share, 1 / ratio))
