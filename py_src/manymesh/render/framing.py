"""Places a camera that its scene has left to the renderer."""

from typing import TYPE_CHECKING

from manymesh.scene.flat_data import face_flat_data
from manymesh.scene.scene import Scene

if TYPE_CHECKING:
    from manymesh.render.guides.layout import GuideLayout


def meet_scene(
    scene: Scene, size_px: tuple[int, int], ratio: float, guides: "GuideLayout | None"
) -> None:
    """For a camera that `wants_bounds`. One that is not placed frames the scene."""
    camera = scene.camera
    if not camera.placed:
        face_flat_data(scene)
    if guides and not camera.placed:
        guides.frame_scene(scene, size_px, ratio)
    if (bounds := scene.bounds()) is not None:
        camera.take_bounds(bounds, size_px[0] / size_px[1])
