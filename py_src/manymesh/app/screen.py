"""Between the world and the canvas, for what the shell draws over the picture."""

import numpy as np

from manymesh.app.gestures import Point
from manymesh.app.showing import Showing
from manymesh.model.transform import Array
from manymesh.render.view import View


class Screen:
    """As the camera is now. Its pixels are CSS ones, from the canvas's top left."""

    def __init__(self, showing: Showing) -> None:
        renderer = showing.renderer
        self.view, self._ratio = View.of(showing.scene.camera, renderer.size), renderer.pixel_ratio
        self.size_px = np.divide(renderer.size, self._ratio)

    def place_of(self, point: Array) -> Point | None:
        """None if it is behind the eye."""
        clip = self.view.to_clip(point)
        if not clip[3] > 0:
            return None
        x, y = self._px_of(clip).tolist()
        return x, y

    def ray(self, place: Point) -> tuple[Array, Array]:
        """Its start, and its step for each unit of depth."""
        x, y = 2 * (place / self.size_px) - 1
        return self.view.ray(x, -y)

    def units_per_px(self, point: Array) -> float:
        return float(self.view.to_clip(point)[3] * self._ratio / self.view.focal_px)

    def path(self, segments: Array) -> str:
        """An SVG path of (N, 2, 3) segments, less what is nearer than the camera can see."""
        lines = []
        for ends in self.view.to_clip(segments):
            past_near = ends[:, 3] if self.view.orthographic else ends[:, 2] + ends[:, 3]
            if past_near.min() < 0 <= past_near.max():
                share = past_near[0] / (past_near[0] - past_near[1])
                ends[past_near.argmin()] = ends[0] + share * (ends[1] - ends[0])
            if past_near.max() >= 0:
                lines.append("M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*self._px_of(ends).ravel()))
        return "".join(lines)

    def _px_of(self, clip: Array) -> Array:
        places: Array = (clip[..., :2] / clip[..., 3:] * (1, -1) + 1) * self.size_px / 2
        return places
