"""Where a camera that frames its scene by itself is, when a program moves it from there."""

from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from manymesh.scene.editing import one_edit

_ASPECT = 16 / 9  # That of a screenshot.

# A camera does not know its scene: it may be shared, swapped, copied or saved.
_scenes: WeakSet[Any] = WeakSet()
# By camera: its state at the time, and the target and eye that a page showed for it.
shown: WeakKeyDictionary[Any, tuple[Any, Any, Any]] = WeakKeyDictionary()


@one_edit
def add_scene(scene: Any) -> None:
    _scenes.add(scene)


def start_from_page(camera: Any) -> None:
    state, target, eye = shown.get(camera, (None, None, None))
    if not camera.placed and state == camera.state():
        camera.resume(target, eye)


@one_edit
def start_from_scene(camera: Any) -> None:
    """Places it as a page has shown it, or else as a picture would."""
    start_from_page(camera)
    for scene in _scenes:
        if not camera.placed and scene.camera is camera and (box := scene.bounds()) is not None:
            from manymesh.scene.fit import fit_scene

            fit_scene(scene, scene._contents, box, _ASPECT)  # noqa: SLF001 (scene.py imports this)
            camera.take_bounds(box)
