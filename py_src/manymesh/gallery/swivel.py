"""Camera drift that a link can repeat."""

from manymesh.scene.camera import Camera


class Swivel:
    """Turns a camera to an angle, on top of whatever the user has dragged.

    Adding up `camera.orbit(rate * dt, 0)` would depend on when the page was opened.
    """

    def __init__(self, camera: Camera) -> None:
        self._camera, self._home, self._yaw_rad = camera, camera.state(), 0.0

    def turn_to(self, yaw_rad: float) -> None:
        if self._camera.state() == self._home:  # The user has reset the view.
            self._yaw_rad = 0.0
        self._camera.orbit(yaw_rad - self._yaw_rad, 0)
        self._yaw_rad = yaw_rad
