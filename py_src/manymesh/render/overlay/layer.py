"""All that lies over the main picture: the guides, the scene's 2D elements, and their insets."""

from typing import TYPE_CHECKING

from manymesh.gpu.device import Device
from manymesh.gpu.recording import Recording
from manymesh.gpu.target_pool import TargetPool
from manymesh.render import due
from manymesh.render.aim import Aim
from manymesh.render.frame import Frame, Output
from manymesh.render.overlay.painter import Painter
from manymesh.render.picture import Picture
from manymesh.render.view import View
from manymesh.render.viewpoint import Viewpoint
from manymesh.scene.camera import Camera

if TYPE_CHECKING:
    from manymesh.render.guides.layout import GuideLayout


class OverlayLayer:
    def __init__(self, device: Device, targets: TargetPool, aim: Aim) -> None:
        self.painter = Painter(device, targets)
        self.guides: GuideLayout | None = None
        self.insets: list[Picture] = []
        self.follows_view = False  # If not, what was last laid out holds for any camera.
        self._device, self._targets, self._aim = device, targets, aim

    def note_scene(self, frame: Frame) -> int:
        """Comes before the view is found, since guides take room from a scene that is framed."""
        if not (frame.contents.guides or frame.contents.keys):
            self.guides = None
            return 0
        if self.guides is None:
            from manymesh.render.guides.layout import GuideLayout

            self.guides = GuideLayout(self.painter.measure_text)
        has_edits = bool(frame.due & due.ROWS)
        self.guides.note_frame(frame.scene, has_edits)
        if not (has_edits and self.follows_view):
            return 0
        frame.unfinished |= due.OVERLAY  # A large scene is measured once it has come to rest.
        return due.OVERLAY

    def lay_out(self, frame: Frame) -> int:
        painter, guides = self.painter, self.guides
        grid = frame.grid
        axes, keys, frame.grid = guides.lay_out(frame) if guides else ([], [], None)
        frame.covered = guides.covered if guides else ()
        painter.lay_out(frame, axes, keys)
        painter.upload(frame)
        self.follows_view = painter.follows_view or bool(guides and guides.follows_view)
        frame.stats.images_pending += painter.images_pending
        if painter.images_pending or not painter.is_idle:
            frame.unfinished |= due.OVERLAY
        had_insets = bool(self.insets)
        while len(self.insets) < len(painter.insets):
            self.insets.append(Picture(self._device, self._targets, is_inset=True))
        while len(self.insets) > len(painter.insets):
            self.insets.pop().release()
        if self.insets or had_insets:
            return due.VIEW | due.TABLE | due.EFFECTS
        raised = due.VIEW | due.TABLE if grid or frame.grid else 0
        return raised | due.TABLE if self.painter.is_outdated(frame) else raised

    def aim_insets(self, frame: Frame, is_private: bool) -> None:
        for picture, (_, size_px) in zip(self.insets, self.painter.insets, strict=True):
            picture.is_private = is_private
            picture.aim(frame, size_px)

    def look_through_insets(self, frame: Frame) -> list[Viewpoint]:
        for picture, (camera, size_px) in zip(self.insets, self.painter.insets, strict=True):
            if camera.orthographic:
                self._aim.hold_in_depth(camera, frame.scene)
            picture.look(frame, camera, View.of(camera, size_px))
        return [viewpoint for picture in self.insets for viewpoint in picture.viewpoints]

    def inset_outputs(self, frame: Frame) -> list[tuple[Camera, tuple[int, int], Output]]:
        """Each inset's camera and size, and where it is to be drawn."""
        outputs = []
        for (camera, size_px), target in zip(
            self.painter.insets, self.painter.record(frame)[1], strict=True
        ):
            if camera.orthographic:
                self._aim.hold_in_depth(camera, frame.scene)
            framebuffer = self._targets.framebuffer([target.view()])
            outputs.append((camera, size_px, Output(framebuffer, (0, 0, *target.size))))
        return outputs

    def record(self, frame: Frame) -> list[Recording]:
        recordings: list[Recording] = []
        outputs = self.inset_outputs(frame) if self.insets else []
        for picture, (_, _, output) in zip(self.insets, outputs, strict=True):
            recordings += picture.record(frame, output)
        return [*recordings, self.painter.record(frame)[0]]
