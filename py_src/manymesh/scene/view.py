"""What `scene.show` returns."""

import copy

from manymesh.scene.camera import Camera
from manymesh.scene.contents import Contents


class View:
    """This one does nothing: a script that runs in the page is shown already."""

    url = ""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents

    @property
    def camera(self) -> Camera:
        """A copy of the camera, as the viewer last left it."""
        return copy.copy(self._contents.camera)

    def wait(self) -> None:
        """Blocks until Ctrl+C or `close`."""

    def close(self) -> None:
        """Stops showing the scene. Its pages keep their last picture."""

    def __repr__(self) -> str:
        return f"<View {self.url}>"
