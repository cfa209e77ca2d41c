"""The box around a scene, for those who can do with an old one. Measuring it reads every row."""

from manymesh.model.transform import Array
from manymesh.scene.scene import Scene, contents_of


class SceneBox:
    def __init__(self) -> None:
        self.is_outdated = True  # Its owner sets this when instances have changed.
        self._box: Array | None = None
        self._occasion: object = None

    def of(self, scene: Scene, occasion: object = None) -> Array | None:
        """Measures anew only for another `occasion`, or when sets have come or gone."""
        contents = contents_of(scene)
        occasion = id(contents), contents.next_number, len(contents.members), occasion
        if self.is_outdated and (occasion != self._occasion or self._box is None):
            self._box, self._occasion, self.is_outdated = scene.bounds(), occasion, False
        return self._box
