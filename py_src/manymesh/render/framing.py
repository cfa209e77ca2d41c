"""Places a camera that its scene has left to the renderer."""

from typing import TYPE_CHECKING

from manymesh.scene.scene import Scene, contents_of

if TYPE_CHECKING:
    from manymesh.render.guides.layout import GuideLayout


def meet_scene(
    scene: Scene, size_px: tuple[int, int], ratio: float, guides: "GuideLayout | None"
) -> None:
    """For a camera that `wants_bounds`. One that is not placed frames the scene."""
    camera = scene.camera
    if guides and not camera.placed:
        guides.frame_scene(scene, size_px, ratio)
    if (box := scene.bounds()) is None:
        return
    if not camera.placed:
        from manymesh.scene.fit import fit_scene  # Many scripts place their camera.

        fit_scene(scene, contents_of(scene), box, size_px[0] / size_px[1])
    camera.take_bounds(box)
