"""From a camera to its view, which may depend on the scene's box."""

import math
from typing import TYPE_CHECKING

from manymesh.render import due
from manymesh.render.frame import Frame
from manymesh.render.framing import meet_scene
from manymesh.render.scene_box import SceneBox
from manymesh.render.view import View
from manymesh.scene.camera import Camera
from manymesh.scene.scene import Scene

if TYPE_CHECKING:
    from manymesh.render.guides.layout import GuideLayout


class Aim:
    def __init__(self) -> None:
        self._source: object = None
        self._depth_box = SceneBox()

    def main_view(self, frame: Frame, guides: "GuideLayout | None") -> View:
        """The frame's own, unless the camera now sees otherwise."""
        scene, camera, size_px = frame.scene, frame.contents.camera, frame.output[1][2:]
        self._depth_box.is_outdated |= bool(frame.due & due.ROWS)
        if camera.wants_bounds:
            meet_scene(scene, size_px, frame.options.pixel_ratio, guides)
            # The feed has not seen it move, so it would not see it being put back.
            frame.unfinished |= 0 if camera.wants_bounds else due.CAMERA
        state = camera.state()
        source = frame, state, size_px, camera.orthographic and self.hold_in_depth(camera, scene)
        if source == self._source:
            return frame.view
        view, frame.distance = View.of(camera, size_px), math.dist(state[0], state[1])
        self._source = source
        return view

    def hold_in_depth(self, camera: Camera, scene: Scene) -> tuple[float, float]:
        """Parallel rays need a nearest and a farthest depth. The closer in, the more that takes."""
        camera.hold_in_depth(self._depth_box.of(scene, math.frexp(scene.camera.distance)[1]))
        return camera.clip_range()
